//! The `shakedown` command.

mod commands;
mod signals;

use std::process::ExitCode;

use clap::Parser;

/// A Kubernetes control plane that starts in milliseconds, and a race hunter for controllers.
#[derive(Parser)]
#[command(version)]
enum Command {
    Serve(commands::serve::Serve),
}

#[tokio::main]
async fn main() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Serve(serve) => serve.execute().await,
    };
    outcome.unwrap_or_else(|error| {
        anstream::eprintln!("error: {error:#}");
        ExitCode::from(2)
    })
}

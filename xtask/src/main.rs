//! The project's chores: `cargo xtask --help`.

mod real_server;

mod tools;

use std::ffi::OsString;

use clap::Parser;

/// The project's chores. Each installs the programs it needs into `$SHAKEDOWN_TOOLS` (`~/.cache/shakedown`).
#[derive(Parser)]
enum Chore {
    /// Run a command with KUBECONFIG naming a fresh, real kube-apiserver
    RealServer {
        program: OsString,
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        arguments: Vec<OsString>,
    },
}

fn main() -> anyhow::Result<()> {
    match Chore::parse() {
        Chore::RealServer { program, arguments } => real_server::exec(&program, &arguments),
    }
}

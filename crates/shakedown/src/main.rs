//! The `shakedown` command.

mod cluster;
mod commands;
mod envtest;
mod output;
mod pause;
mod scenarios;
mod signals;
mod stress;
mod venue;

use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::{CommandFactory, Parser};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use shakedown_report::text;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// A Kubernetes control plane that starts in milliseconds, and a race hunter for controllers.
#[derive(Parser)]
#[command(
    version,
    after_help = "Examples:
  shakedown init                  # in an operator's project: writes shakedown.yaml
  shakedown hunt shakedown.yaml   # looks for races, and writes shakedown-out/report.html
  shakedown explain               # lists the pages of the manual

Exit status: 0 nothing found, 1 something found, 2 could not do the job."
)]
enum Command {
    Init(commands::init::Init),
    Hunt(commands::hunt::Hunt),
    Run(commands::run::Run),
    Replay(commands::replay::Replay),
    Explain(commands::explain::Explain),
    Merge(commands::merge::Merge),
    Stress(commands::stress::Stress),
    Serve(commands::serve::Serve),
    Exec(commands::exec::Exec),
    Envtest(commands::envtest::Envtest),
    Load(commands::load::Load),
    Schema(commands::schema::Schema),
    Completions(commands::completions::Completions),
}

fn main() -> ExitCode {
    allow_many_open_files();
    let resumed = shakedown_process::isolation::resume().context("cannot enter a user namespace");
    resumed.and_then(|()| start()).unwrap_or_else(|error| {
        anstream::eprintln!("error: {}", text::plain(&format!("{error:#}")));
        output::COULD_NOT.into()
    })
}

/// The usual 1,024 would let one run's connections use up the descriptors of all.
fn allow_many_open_files() {
    const ENOUGH: u64 = 65_536;
    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    let raised = current.map(|current| maximum.unwrap_or(ENOUGH).min(ENOUGH).max(current));
    // With fewer, most hunts still work.
    let _ = setrlimit(Resource::Nofile, Rlimit { current: raised, maximum });
}

#[tokio::main]
async fn start() -> Result<ExitCode> {
    match envtest::StandIn::invoked() {
        Some(stand_in) => stand_in.execute().await,
        None => execute(Command::parse()).await,
    }
}

async fn execute(command: Command) -> Result<ExitCode> {
    match command {
        Command::Init(init) => init.execute().await,
        Command::Hunt(hunt) => hunt.execute().await,
        Command::Run(run) => unless_stopped(run.execute()).await,
        Command::Replay(replay) => unless_stopped(replay.execute()).await,
        Command::Explain(explain) => explain.execute(),
        Command::Merge(merge) => merge.execute(),
        Command::Stress(stress) => stress.execute().await,
        Command::Serve(serve) => serve.execute().await,
        Command::Exec(exec) => exec.execute().await,
        Command::Envtest(envtest) => envtest.execute(),
        Command::Load(load) => load.execute().await,
        Command::Schema(schema) => schema.execute(),
        Command::Completions(completions) => completions.execute(Command::command()),
    }
}

/// A signal drops the job, which kills its processes and removes its folders.
async fn unless_stopped(job: impl Future<Output = Result<ExitCode>>) -> Result<ExitCode> {
    let stop = signals::stop_requested()?;
    tokio::select! {
        outcome = job => outcome,
        signal = stop => Ok(signals::status_after(signal)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_command_shows_examples_that_it_accepts() {
        let example = regex::Regex::new(r"\bshakedown ([^#>)\n]+)").unwrap();
        let program = Command::command();
        for command in program.get_subcommands().chain([&program]) {
            let help = command.get_after_help().map(ToString::to_string).unwrap_or_default();
            assert!(example.is_match(&help), "{command} has none");
            for words in example.find_iter(&help) {
                Command::try_parse_from(words.as_str().split_whitespace())
                    .unwrap_or_else(|error| panic!("{error}"));
            }
        }
    }
}

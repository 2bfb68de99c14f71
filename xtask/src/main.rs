//! The project's chores: `cargo xtask --help`.

mod real_server;

mod tools;

mod types;

use std::ffi::OsString;

use clap::Parser;

/// The project's chores. Each installs the programs it needs into `$SHAKEDOWN_TOOLS` (`~/.cache/shakedown`).
#[derive(Parser)]
enum Chore {
    /// Generate the tables of built-in types and resources, from Kubernetes' Go types and a real server
    Types {
        /// Write nothing, and fail if the tables are stale
        #[arg(long)]
        check: bool,
    },

    /// Run a command with KUBECONFIG naming a fresh, real kube-apiserver
    RealServer {
        program: OsString,
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        arguments: Vec<OsString>,
    },
}

fn main() -> anyhow::Result<()> {
    match Chore::parse() {
        Chore::Types { check } => types::generate(check),
        Chore::RealServer { program, arguments } => real_server::exec(&program, &arguments),
    }
}

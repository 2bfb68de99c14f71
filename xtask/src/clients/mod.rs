//! Real clients do ordinary work against `shakedown serve --bare`. Their inputs are in `xtask/clients`.

mod helm;
mod kubectl;
mod shell;

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use shakedown_objects::json;
use tempfile::TempDir;

use self::shell::Shell;
use crate::real_server::RealServer;
use crate::tools::{self, Daemon};

type Check = fn(&Shell) -> Result<()>;

/// Each runs in a namespace of its own.
const CHECKS: &[(&str, Check)] = &[
    ("kubectl-basics", kubectl::basics),
    ("kubectl-watch", kubectl::watch),
    ("kubectl-apply", kubectl::client_side_apply),
    ("kubectl-server-side-apply", kubectl::server_side_apply),
    ("kubectl-workload", kubectl::workload),
    ("kubectl-explain", kubectl::explain),
    ("kubectl-custom-resource", kubectl::custom_resource),
    ("kubectl-auth", kubectl::auth),
    ("helm-server-side", |shell| helm::release(shell, true)),
    ("helm-client-side", |shell| helm::release(shell, false)),
    ("python", python),
    ("go", go),
];

/// Runs the checks whose name contains `only`.
pub fn run(only: &str, real: bool, program: Option<PathBuf>) -> Result<()> {
    let checks: Vec<_> = CHECKS.iter().filter(|(name, _)| name.contains(only)).collect();
    ensure!(!checks.is_empty(), "no check has {only:?} in its name");
    let home = TempDir::with_prefix("clients-")?;
    if real {
        return run_checks(&checks, RealServer::start()?.kubeconfig(), home.path());
    }
    let kubeconfig = home.path().join("kubeconfig");
    let mut serve = Command::new(program.map_or_else(build_shakedown, Ok)?);
    let mut server = Daemon::start(
        serve.args(["serve", "--bare", "--kubeconfig"]).arg(&kubeconfig),
        home.path().join("log"),
    )?;
    server.wait_until(|| Ok(kubeconfig.exists()))?;
    run_checks(&checks, &kubeconfig, home.path())
}

fn run_checks(checks: &[&(&str, Check)], kubeconfig: &Path, home: &Path) -> Result<()> {
    let mut failed = 0;
    for (name, check) in checks {
        match Shell::new(kubeconfig, home).and_then(|shell| check(&shell)) {
            Ok(()) => println!("ok     {name}"),
            Err(error) => {
                println!("FAILED {name}: {error:#}");
                failed += 1;
            }
        }
    }
    ensure!(failed == 0, "{failed} of {} checks failed", checks.len());
    Ok(())
}

fn build_shakedown() -> Result<PathBuf> {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["build", "--quiet", "--bin=shakedown", "--message-format=json-render-diagnostics"]);
    let messages = tools::output(cargo.current_dir(tools::repository()))?;
    let mut messages = messages.split(|&byte| byte == b'\n').filter_map(|line| json::parse(line).ok());
    messages
        .find_map(|message| message["executable"].as_str().map(PathBuf::from))
        .context("cargo built no program")
}

fn input(name: &str) -> PathBuf {
    tools::repository().join("xtask/clients").join(name)
}

fn python(shell: &Shell) -> Result<()> {
    tools::run(shell.command(&tools::python("python")?).arg(input("python_client.py")).arg(&shell.namespace))
}

fn go(shell: &Shell) -> Result<()> {
    tools::run(shell.command(&tools::go_program("xtask/clients/go")?).arg(&shell.namespace))
}

//! Real clients do ordinary work against `shakedown serve`. Their inputs are in `xtask/clients`.

mod helm;
mod kubectl;
mod libraries;
mod shell;
mod workloads;

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use tempfile::TempDir;

use self::shell::Shell;
use crate::real_server::RealServer;
use crate::tools::{self, Daemon};

type Check = fn(&Shell) -> Result<()>;

/// These need only an API server, which they share. Each runs in a namespace of its own.
const SERVER_CHECKS: &[(&str, Check)] = &[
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
    ("fabric8", |shell| libraries::api(shell, libraries::fabric8)),
    ("node", |shell| libraries::api(shell, libraries::node)),
];

/// These need controllers and nodes, and each gets a cluster of its own.
const CLUSTER_CHECKS: &[(&str, Check)] = &[
    ("kubectl-rollout", workloads::rollout),
    ("kubectl-wait", workloads::wait),
    ("kubectl-drain", workloads::drain),
    ("kubectl-logs", workloads::logs),
    ("kubectl-exec-websocket", |shell| workloads::exec(shell, true)),
    ("kubectl-exec-spdy", |shell| workloads::exec(shell, false)),
    ("python-exec", workloads::python_exec),
    ("fabric8-exec", |shell| libraries::exec(shell, libraries::fabric8)),
    ("node-exec", |shell| libraries::exec(shell, libraries::node)),
    ("helm-wait", workloads::helm_wait),
];

/// Runs the checks whose name contains `only`. The real server has no nodes, so it gets only the server's checks.
pub fn run(only: &str, real: bool, program: Option<PathBuf>) -> Result<()> {
    let [of_server, of_cluster] = [SERVER_CHECKS, if real { &[] } else { CLUSTER_CHECKS }]
        .map(|checks| checks.iter().filter(|(name, _)| name.contains(only)).collect::<Vec<_>>());
    let total = of_server.len() + of_cluster.len();
    ensure!(total > 0, "no check has {only:?} in its name");
    let mut failed = 0;
    if real {
        let home = TempDir::with_prefix("clients-")?;
        failed += count_failures(&of_server, RealServer::start()?.kubeconfig(), home.path());
    } else {
        let program = program.map_or_else(tools::build_programs, Ok)?;
        failed += serve_and_count_failures(&program, &["--bare".as_ref()], &of_server)?;
        for check in of_cluster {
            failed += serve_and_count_failures(
                &program,
                &["--pods".as_ref(), input("pods.yaml").as_ref()],
                &[check],
            )?;
        }
    }
    ensure!(failed == 0, "{failed} of {total} checks failed");
    Ok(())
}

fn serve_and_count_failures(program: &Path, flags: &[&OsStr], checks: &[&(&str, Check)]) -> Result<usize> {
    let home = TempDir::with_prefix("clients-")?;
    let (mut serve, kubeconfig) = (Command::new(program), home.path().join("kubeconfig"));
    serve.arg("serve").args(flags).arg("--kubeconfig").arg(&kubeconfig);
    let mut server = Daemon::start(&mut serve, home.path().join("log"))?;
    server.wait_until(|| Ok(kubeconfig.exists()))?;
    Ok(count_failures(checks, &kubeconfig, home.path()))
}

fn count_failures(checks: &[&(&str, Check)], kubeconfig: &Path, home: &Path) -> usize {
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
    failed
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

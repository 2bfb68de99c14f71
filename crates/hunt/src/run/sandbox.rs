//! What the programs of one run get: private folders, free ports and an environment.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ffi::OsString;
use std::net::{Ipv4Addr, TcpListener};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::UNIX_EPOCH;
use std::{env, fs};

use shakedown_cluster::Client;
use shakedown_process::Process;
use tempfile::TempDir;

use crate::error::{Error, Result};
use crate::scenario::{Program, Scenario, expand};

/// How much of a program's output an error shows.
pub(super) const SHOWN_LINES: usize = 20;

/// Below the range from which the system hands out ports, so that no connection takes one in the meantime.
const PORTS: std::ops::Range<u16> = 15_000..32_000;

/// Under `TMPDIR`, where controller-runtime looks by default.
const CERTIFICATES: &str = "tmp/k8s-webhook-server/serving-certs";

/// What toolchains keep under the real home, and would otherwise fetch or build again.
const TOOLCHAIN_HOMES: [(&str, &str); 6] = [
    ("CARGO_HOME", ".cargo"),
    ("RUSTUP_HOME", ".rustup"),
    ("GOPATH", "go"),
    ("PYENV_ROOT", ".pyenv"),
    ("PYTHONUSERBASE", ".local"),
    ("XDG_CACHE_HOME", ".cache"),
];

pub(super) struct Sandbox<'a> {
    scenario: &'a Scenario,
    folder: TempDir,
    ports: RefCell<HashMap<(String, usize), u16>>,
}

impl<'a> Sandbox<'a> {
    pub fn new(scenario: &'a Scenario) -> Result<Self> {
        let create = || {
            let folder = tempfile::Builder::new().prefix("shakedown-").tempdir()?;
            ["run", "tmp", "home"].iter().try_for_each(|name| fs::create_dir(folder.path().join(name)))?;
            if let Some(serving) = &scenario.certificate {
                let certificates = folder.path().join(CERTIFICATES);
                fs::create_dir_all(&certificates)?;
                let files = [
                    ("tls.crt", &serving.certificate),
                    ("tls.key", &serving.key),
                    ("ca.crt", &serving.authority),
                ];
                files.iter().try_for_each(|(name, pem)| fs::write(certificates.join(name), pem))?;
            }
            // Any use of the folder moves this on.
            fs::File::open(folder.path().join("run"))?.set_modified(UNIX_EPOCH)?;
            Ok(folder)
        };
        Ok(Sandbox {
            scenario,
            folder: create().map_err(Error::machine("make a temporary folder"))?,
            ports: RefCell::default(),
        })
    }

    /// Whether anything has been put into `RUN_DIR`, even if it has gone again.
    pub fn run_dir_was_used(&self) -> bool {
        fs::metadata(self.folder.path().join("run")).and_then(|folder| folder.modified()).ok()
            != Some(UNIX_EPOCH)
    }

    pub fn kubeconfig(&self, client: &Client) -> Result<PathBuf> {
        let path = self.folder.path().join(format!("kubeconfig-{:x}", rand::random::<u64>()));
        client.write_kubeconfig(&path).map_err(Error::machine("write a kubeconfig"))?;
        Ok(path)
    }

    pub fn start(&self, program: &Program, kubeconfig: &Path, replica: usize) -> Result<Process> {
        let private = |name: &str| self.folder.path().join(name).into_os_string();
        let mut given =
            vec![("RUN_DIR", private("run")), ("TMPDIR", private("tmp")), ("HOME", private("home"))];
        given.extend([("KUBECONFIG", kubeconfig.into()), ("CERT_DIR", private(CERTIFICATES))]);
        if let Some(home) = env::home_dir() {
            let unset = TOOLCHAIN_HOMES.iter().filter(|(name, _)| env::var_os(name).is_none());
            given.extend(unset.map(|(name, folder)| (*name, home.join(folder).into())));
        }
        for name in ["NO_PROXY", "no_proxy"] {
            given.push((
                name,
                env::var(name).map_or("127.0.0.1".into(), |hosts| format!("127.0.0.1,{hosts}").into()),
            ));
        }
        let mut command = command(self.scenario, program, &given, |name| self.port(name, replica))?;
        // With these set, clients would prefer the cluster that shakedown itself runs in.
        command.env_remove("KUBERNETES_SERVICE_HOST").env_remove("KUBERNETES_SERVICE_PORT");
        spawn(program, command)
    }

    /// Fills in the ports and the variables of a text that belongs to a program.
    pub fn expand(&self, text: &str, program: &Program, replica: usize) -> Result<String> {
        expand(text, |name| lookup(name, program, &[], |name| self.port(name, replica)))
    }

    /// The same port for each mention of a name in one run, and another for each further replica.
    fn port(&self, name: &str, replica: usize) -> Option<u16> {
        static NEXT: LazyLock<AtomicUsize> = LazyLock::new(|| rand::random_range(0..PORTS.len()).into());
        let mut ports = self.ports.borrow_mut();
        let key = (name.to_owned(), replica);
        if !ports.contains_key(&key) {
            let mut candidates =
                PORTS.filter_map(|_| PORTS.clone().nth(NEXT.fetch_add(1, Ordering::Relaxed) % PORTS.len()));
            ports.insert(
                key.clone(),
                candidates.find(|port| TcpListener::bind((Ipv4Addr::LOCALHOST, *port)).is_ok())?,
            );
        }
        ports.get(&key).copied()
    }
}

/// Runs the scenario's `build`, if it has one, in the user's own environment.
pub(crate) async fn build(scenario: &Scenario) -> Result<()> {
    let Some(program) = &scenario.build else { return Ok(()) };
    let mut process = spawn(program, command(scenario, program, &[], |_| None)?)?;
    let status = process.finished().await.map_err(Error::machine("wait for the build"))?;
    if !status.success() {
        return Err(program
            .place
            .failed(format_args!("the build failed ({status})"), process.last_lines(SHOWN_LINES)));
    }
    Ok(())
}

fn command(
    scenario: &Scenario,
    program: &Program,
    given: &[(&str, OsString)],
    port: impl Fn(&str) -> Option<u16>,
) -> Result<Command> {
    let lookup = |name: &str| lookup(name, program, given, &port);
    let words = program.command.iter().map(|word| expand(word, lookup)).collect::<Result<Vec<_>>>()?;
    let executable =
        if words[0].contains('/') { scenario.folder.join(&words[0]) } else { PathBuf::from(&words[0]) };
    let mut command = Command::new(executable);
    command.args(&words[1..]).current_dir(&scenario.folder).envs(given.iter().cloned());
    for (name, value) in &program.env {
        command.env(name, expand(value, lookup)?);
    }
    Ok(command)
}

fn lookup(
    name: &str,
    program: &Program,
    given: &[(&str, OsString)],
    port: impl Fn(&str) -> Option<u16>,
) -> Result<String> {
    let value = match given.iter().find(|(known, _)| *known == name) {
        Some((_, value)) => Some(value.to_string_lossy().into_owned()),
        None if name.starts_with("PORT_") => port(name).map(|port| port.to_string()),
        None => env::var(name).ok(),
    };
    value.ok_or_else(|| program.place.mistake(format_args!("${{{name}}} is not set in the environment")))
}

fn spawn(program: &Program, command: Command) -> Result<Process> {
    Process::start(command).map_err(|error| {
        program.place.mistake(format_args!("cannot start `{}`: {error}", program.command[0]))
    })
}

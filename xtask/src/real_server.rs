//! A real kube-apiserver on loopback, with or without controllers: the specification that ours is held to.

use std::ffi::OsString;
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use shakedown_objects::{list, object, yaml};
use shakedown_parity::Setting;
use shakedown_remote::{Kubeconfig, Link};
use tempfile::TempDir;

use crate::tools::{self, Daemon};
use crate::upstream;

/// Names the kubeconfig of a real server that is already running, to be used instead of a new one.
const RUNNING_SERVER: &str = "SHAKEDOWN_REAL_KUBECONFIG";
/// The same, for one with a kube-controller-manager.
const RUNNING_WITH_CONTROLLERS: &str = "SHAKEDOWN_REAL_CONTROLLERS_KUBECONFIG";

/// A server that this process started is stopped, and its data removed, on drop.
pub struct RealServer {
    kubeconfig: PathBuf,
    started: Option<(Vec<Daemon>, TempDir)>,
}

impl RealServer {
    /// Returns once the server is ready. Installs the programs first if they are missing.
    pub fn start() -> Result<Self> {
        Self::start_as(Setting::Bare)
    }

    /// With controllers there is still no scheduler and no kubelet.
    pub fn start_as(setting: Setting) -> Result<Self> {
        let running = match setting {
            Setting::Bare => Self::running(RUNNING_SERVER),
            Setting::WithControllers => Self::running(RUNNING_WITH_CONTROLLERS),
            Setting::DualStack => None,
        };
        running.map_or_else(|| Self::launch(setting), Ok)
    }

    fn running(variable: &str) -> Option<Self> {
        env::var_os(variable).map(|kubeconfig| Self { kubeconfig: kubeconfig.into(), started: None })
    }

    /// Always a new one.
    pub fn launch(setting: Setting) -> Result<Self> {
        // Installing it is no part of the server's start.
        upstream::server("kube-apiserver")?;
        let folder = TempDir::with_prefix("real-server-")?;
        let kubeconfig = folder.path().join("kubeconfig");
        let [client_port, peer_port, port] = free_ports()?;
        let etcd = start_etcd(folder.path(), client_port, peer_port)?;
        let apiserver = start_apiserver(folder.path(), client_port, port, &kubeconfig, setting)?;
        let controllers = (setting == Setting::WithControllers)
            .then(|| start_controllers(folder.path(), &kubeconfig))
            .transpose()?;
        let daemons = controllers.into_iter().chain([apiserver, etcd]).collect();
        Ok(Self { kubeconfig, started: Some((daemons, folder)) })
    }

    /// An administrator's kubeconfig, with a token and the certificate authority inline.
    pub fn kubeconfig(&self) -> &Path {
        &self.kubeconfig
    }

    pub fn daemons(&self) -> &[Daemon] {
        self.started.as_ref().map_or(&[], |(daemons, _)| daemons)
    }
}

/// Runs a command with `KUBECONFIG` naming a real server.
pub fn exec(program: &OsString, arguments: &[OsString]) -> Result<()> {
    let server = RealServer::start()?;
    tools::run(Command::new(program).args(arguments).env("KUBECONFIG", server.kubeconfig()))
}

fn free_ports() -> Result<[u16; 3]> {
    // All are held at once, so that they differ.
    let bind = || TcpListener::bind("127.0.0.1:0");
    let [first, second, third] = [bind()?, bind()?, bind()?];
    Ok([first.local_addr()?.port(), second.local_addr()?.port(), third.local_addr()?.port()])
}

fn start_etcd(folder: &Path, client_port: u16, peer_port: u16) -> Result<Daemon> {
    let [client, peer] = [client_port, peer_port].map(|port| format!("http://127.0.0.1:{port}"));
    let mut command = Command::new(tools::go_program("xtask/etcd")?);
    command
        .current_dir(folder)
        .args(["--data-dir", "etcd", "--unsafe-no-fsync"])
        .args(["--listen-client-urls", &client, "--advertise-client-urls", &client])
        .args(["--listen-peer-urls", &peer, "--initial-advertise-peer-urls", &peer])
        .arg(format!("--initial-cluster=default={peer}"));
    let mut etcd = Daemon::start(&mut command, folder.join("etcd.log"))?;
    etcd.wait_until(|| Ok(TcpStream::connect(("127.0.0.1", client_port)).is_ok()))?;
    Ok(etcd)
}

fn start_apiserver(
    folder: &Path,
    etcd_port: u16,
    port: u16,
    kubeconfig: &Path,
    setting: Setting,
) -> Result<Daemon> {
    let token = format!("{:032x}", rand::random::<u128>());
    fs::write(folder.join("tokens.csv"), format!("{token},admin,admin,system:masters\n"))?;
    let mut command = Command::new(upstream::server("kube-apiserver")?);
    command
        .current_dir(folder)
        .arg(format!("--etcd-servers=http://127.0.0.1:{etcd_port}"))
        .args(["--bind-address=127.0.0.1", &format!("--secure-port={port}"), "--cert-dir=."])
        // A documentation address for the `kubernetes` Endpoints, which refuse loopback. Nothing dials it.
        .arg("--advertise-address=192.0.2.1")
        .args(["--token-auth-file=tokens.csv", "--authorization-mode=RBAC", "--allow-privileged"])
        .args([
            "--service-cluster-ip-range",
            setting.service_ranges(),
            "--disable-admission-plugins=ServiceAccount",
        ])
        .arg("--service-account-issuer=https://kubernetes.default.svc")
        // The server makes its serving key before it reads these, so that key can sign tokens too.
        .arg("--service-account-key-file=apiserver.key")
        .arg("--service-account-signing-key-file=apiserver.key");
    let mut apiserver = Daemon::start(&mut command, folder.join("apiserver.log"))?;
    apiserver.wait_until(|| Ok(folder.join("apiserver.key").exists()))?;

    let authority = BASE64_STANDARD.encode(fs::read(folder.join("apiserver.crt"))?);
    let cluster = object! {
        "server" => format!("https://127.0.0.1:{port}"),
        "certificate-authority-data" => authority,
    };
    let context = object! { "cluster" => "real", "user" => "admin" };
    let config = object! {
        "apiVersion" => "v1",
        "kind" => "Config",
        "current-context" => "real",
        "clusters" => list![object! { "name" => "real", "cluster" => cluster }],
        "contexts" => list![object! { "name" => "real", "context" => context }],
        "users" => list![object! { "name" => "admin", "user" => object! { "token" => token } }],
    };
    fs::write(kubeconfig, yaml::to_string(&config))?;

    wait_until_served(&mut apiserver, kubeconfig, "/readyz")?;
    Ok(apiserver)
}

fn start_controllers(folder: &Path, kubeconfig: &Path) -> Result<Daemon> {
    let mut command = Command::new(upstream::server("kube-controller-manager")?);
    command
        .current_dir(folder)
        .args(["--secure-port=0", "--leader-elect=false", "--kube-api-qps=2000", "--kube-api-burst=4000"])
        .args(["--service-account-private-key-file=apiserver.key", "--root-ca-file=apiserver.crt"])
        .arg("--kubeconfig")
        .arg(kubeconfig);
    let mut controllers = Daemon::start(&mut command, folder.join("controllers.log"))?;
    // No controller syncs before all have been started, so the work of one stands for the rest.
    wait_until_served(&mut controllers, kubeconfig, "/api/v1/namespaces/default/serviceaccounts/default")?;
    Ok(controllers)
}

pub fn link(kubeconfig: &Path) -> Result<Link> {
    Ok(Link::new(Kubeconfig::read(kubeconfig).map_err(anyhow::Error::msg)?))
}

/// The kubeconfig need not exist yet.
pub fn wait_until_served(daemon: &mut Daemon, kubeconfig: &Path, path: &str) -> Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    daemon.wait_until(|| Ok(kubeconfig.exists()))?;
    let link = link(kubeconfig)?;
    daemon.wait_until(|| Ok(runtime.block_on(link.get(path)).is_ok()))
}

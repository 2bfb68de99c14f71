//! Standing in for the programs that envtest starts. Each is a link to this one, which knows by its name.

mod apiserver;
mod effects;
mod etcd;
mod flags;

use std::net::{IpAddr, Ipv4Addr};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;
use std::{env, fs, future};

use anyhow::{Context, Result, bail};
use shakedown_cluster::{Cluster, VERSION_VARIABLE};
use shakedown_process::ScratchFolder;
use shakedown_process::on_path;
use shakedown_report::text;
use tokio::net::TcpListener;

use crate::signals;
use flags::Flags;

/// Tells envtest where its programs are.
pub const ASSETS: &str = "KUBEBUILDER_ASSETS";

#[derive(Clone, Copy)]
pub enum StandIn {
    Etcd,
    ApiServer,
}

impl StandIn {
    const ALL: [StandIn; 2] = [StandIn::Etcd, StandIn::ApiServer];

    fn name(self) -> &'static str {
        match self {
            StandIn::Etcd => "etcd",
            StandIn::ApiServer => "kube-apiserver",
        }
    }

    /// The one under whose name this process was started.
    pub fn invoked() -> Option<StandIn> {
        let program = PathBuf::from(env::args_os().next()?);
        StandIn::ALL.into_iter().find(|stand_in| program.ends_with(stand_in.name()))
    }

    /// Serves until signalled, or until its link is removed.
    pub async fn execute(self) -> Result<ExitCode> {
        let flags = Flags::parse(env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned()));
        // envtest searches the help for flags that it might pass, so none is listed.
        if ["help", "h", "version"].into_iter().any(|name| flags.get(name).is_some()) {
            let (version, name) = (env!("CARGO_PKG_VERSION"), self.name());
            anstream::println!(
                "shakedown {version}, standing in for {name}. See `shakedown envtest --help`."
            );
            return Ok(ExitCode::SUCCESS);
        }
        let stop = signals::stop_requested()?;
        let serving = async {
            match self {
                StandIn::Etcd => etcd::serve(&flags).await,
                StandIn::ApiServer => apiserver::serve(&flags).await,
            }
        };
        tokio::select! {
            outcome = serving => outcome?,
            _ = stop => {}
            () = link_removed() => {}
        }
        Ok(ExitCode::SUCCESS)
    }
}

/// A suite that panics never stops its servers. `exec` and `stress` remove their links, which ends them.
async fn link_removed() {
    let link = PathBuf::from(env::args_os().next().unwrap_or_default());
    if !link.is_symlink() {
        return future::pending().await;
    }
    while link.is_symlink() {
        tokio::time::sleep(Duration::from_millis(500)).await;
    }
}

/// Makes `folder` a value for [`ASSETS`], and gives its absolute path. Programs of other origin are never replaced.
pub fn install(folder: &Path) -> Result<PathBuf> {
    let folder = std::path::absolute(folder).context("cannot tell which folder is meant")?;
    fs::create_dir_all(&folder).with_context(|| format!("cannot make {}", folder.display()))?;
    let program = env::current_exe().context("cannot find this program")?;
    let links = StandIn::ALL.map(|stand_in| folder.join(stand_in.name()));
    let is_ours = |link: &Path| fs::read_link(link).is_ok_and(|to| to.file_name() == program.file_name());
    if let Some(foreign) = links.iter().find(|link| link.exists() && !is_ours(link)) {
        bail!("{} exists and is not shakedown's; remove it or name another folder", foreign.display());
    }
    for link in &links {
        replace_link(&program, link)?;
    }
    // envtest looks for kubectl in the same folder, and needs it only if a test runs it.
    let kubectl = folder.join("kubectl");
    if let Some(installed) = on_path("kubectl").filter(|_| !kubectl.exists()) {
        replace_link(&installed, &kubectl)?;
    }
    Ok(folder)
}

/// In one step, since a suite may be starting from this folder.
fn replace_link(target: &Path, link: &Path) -> Result<()> {
    let staged = link.with_extension(std::process::id().to_string());
    symlink(target, &staged)
        .and_then(|()| fs::rename(&staged, link))
        .with_context(|| format!("cannot make {}", link.display()))
}

fn warn(text: &str) {
    anstream::eprintln!("warning: {}", text::plain(text));
}

async fn listen(host: &str, port: &str) -> Result<TcpListener> {
    let port: u16 = port.parse().ok().with_context(|| format!("`{port}` is not a port"))?;
    let address = match host.trim_matches(['[', ']']).parse::<IpAddr>() {
        Ok(address) if address.is_loopback() => address,
        _ if host == "localhost" => Ipv4Addr::LOCALHOST.into(),
        _ => {
            warn(&format!("shakedown listens only on loopback, so it takes 127.0.0.1 for `{host}`"));
            Ipv4Addr::LOCALHOST.into()
        }
    };
    TcpListener::bind((address, port))
        .await
        .with_context(|| format!("cannot listen on port {port} of {address}"))
}

/// Points a command at the cluster and at the stand-ins, through files that last as long as the folder.
pub fn connect(command: &mut std::process::Command, cluster: &Cluster) -> Result<ScratchFolder> {
    let scratch = ScratchFolder::create().context("cannot make a temporary folder")?;
    let assets = install(scratch.path())?;
    let kubeconfig = assets.join("kubeconfig");
    cluster.administrator().write_kubeconfig(&kubeconfig).context("cannot write the kubeconfig")?;
    command
        .env("KUBECONFIG", kubeconfig)
        .env(ASSETS, assets)
        .env(VERSION_VARIABLE, cluster.kubernetes().to_string());
    Ok(scratch)
}

//! The two servers, each in processes of its own and behind a kubeconfig.

use std::any::Any;
use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::Result;
use shakedown_parity::Setting;
use shakedown_remote::Link;
use tempfile::TempDir;

use super::{meter, released};
use crate::real_server::{RealServer, link, wait_until_served};
use crate::tools::Daemon;
use crate::upstream;

/// It runs until it is dropped.
pub struct Peer {
    kubeconfig: PathBuf,
    processes: Vec<u32>,
    /// From the start of its first process to its first answer.
    pub startup: Duration,
    _running: Box<dyn Any>,
}

/// Seconds.
#[derive(Clone, Copy)]
pub struct Cost {
    pub cpu: f64,
    pub wall: f64,
}

impl Peer {
    pub fn ours(flags: &[&str]) -> Result<Peer> {
        let folder = TempDir::with_prefix("bench-")?;
        let (mut serve, kubeconfig) = (Command::new(released("shakedown")), folder.path().join("kubeconfig"));
        serve.args(["serve", "--kubernetes", &upstream::version().to_string()]);
        serve.args(flags).arg("--kubeconfig").arg(&kubeconfig);
        let mut daemon = Daemon::start(&mut serve, folder.path().join("log"))?;
        wait_until_served(&mut daemon, &kubeconfig, "/readyz")?;
        let (processes, startup) = (vec![daemon.id()], daemon.age());
        Ok(Peer { kubeconfig, processes, startup, _running: Box::new((daemon, folder)) })
    }

    /// kube-apiserver and etcd, with no controllers.
    pub fn real() -> Result<Peer> {
        let server = RealServer::launch(Setting::Bare)?;
        let startup = server.daemons().iter().map(Daemon::age).max().unwrap_or_default();
        let processes = server.daemons().iter().map(Daemon::id).collect();
        Ok(Peer {
            kubeconfig: server.kubeconfig().to_owned(),
            processes,
            startup,
            _running: Box::new(server),
        })
    }

    /// Ours with no controllers and then the real one, never both at a time.
    pub fn on_each<T>(work: impl Fn(&Peer) -> Result<T>) -> Result<[T; 2]> {
        let ours = work(&Peer::ours(&["--bare"])?)?;
        Ok([ours, work(&Peer::real()?)?])
    }

    pub fn link(&self) -> Result<Link> {
        link(&self.kubeconfig)
    }

    pub fn resident_mebibytes(&self) -> Result<f64> {
        self.processes.iter().copied().map(meter::resident_mebibytes).sum()
    }

    /// What the server spends while some work is done.
    pub async fn cost<T>(&self, work: impl Future<Output = Result<T>>) -> Result<(Cost, T)> {
        let cpu = || self.processes.iter().map(|process| Ok(meter::cpu(*process)?.own)).sum::<Result<f64>>();
        let (before, began) = (cpu()?, Instant::now());
        let outcome = work.await?;
        Ok((Cost { cpu: cpu()? - before, wall: began.elapsed().as_secs_f64() }, outcome))
    }
}

impl Cost {
    pub fn in_milliseconds_for_each_of(self, count: usize) -> Cost {
        Cost { cpu: self.cpu * 1e3 / count as f64, wall: self.wall * 1e3 / count as f64 }
    }
}

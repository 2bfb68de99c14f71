//! Serves the cluster as it was at a violation, until the user has looked around.

use std::io::stdin;
use std::thread;

use anyhow::{Context, Result};
use shakedown_cluster::Cluster;
use shakedown_objects::{Kubernetes, Str, Value};
use shakedown_report::text::shell_word;
use tokio::sync::oneshot;

use crate::output::Format;

pub async fn show(scene: Vec<(Str, Value)>, kubernetes: Kubernetes, format: Format) -> Result<()> {
    let cluster = Cluster::frozen(scene, kubernetes).await.context("cannot serve the paused cluster")?;
    let folder = shakedown_process::ScratchFolder::create()?;
    let kubeconfig = folder.path().join("kubeconfig");
    cluster.administrator().write_kubeconfig(&kubeconfig).context("cannot write the kubeconfig")?;
    format.say(&format!(
        "\nPaused at the violation. The cluster takes no writes. Look around from another terminal:\n\n  \
         export KUBECONFIG={}\n\nPress Enter to end.\n",
        shell_word(&kubeconfig)
    ))?;
    enter_pressed().await;
    Ok(())
}

/// With no input to read, only a signal ends the wait. The runtime would wait for a read of its own as it shut down.
async fn enter_pressed() {
    let (tell, told) = oneshot::channel();
    thread::spawn(|| tell.send(stdin().read_line(&mut String::new())));
    if !matches!(told.await, Ok(Ok(1..))) {
        std::future::pending().await
    }
}

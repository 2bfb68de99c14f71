//! Where the runs of `run`, `hunt` and `replay` take place.

use std::path::{Path, PathBuf};

use anstream::eprintln;
use anyhow::{Context, Result, anyhow, bail};
use shakedown_cluster::Terms;
use shakedown_hunt::{RealCluster, Scenario};
use shakedown_remote::Kubeconfig;
use shakedown_report::text::plain;

const WORKLOADS_SHOWN: usize = 3;

#[derive(clap::Args)]
#[command(next_help_heading = "On a real cluster")]
pub struct Venue {
    /// Run on the cluster of this file's current context, one run at a time, and remove what the runs made
    #[arg(long, value_name = "KUBECONFIG")]
    cluster: Option<PathBuf>,
    /// Use this context of the kubeconfig in place of its current one
    #[arg(long, value_name = "NAME", requires = "cluster")]
    context: Option<String>,
    /// Add simulated nodes and storage to a cluster that has no nodes
    #[arg(long, requires = "cluster")]
    simulated_nodes: bool,
    /// Use the cluster even if it holds other people's workloads. The controllers see them, but may not change them
    #[arg(long, requires = "cluster")]
    allow_other_workloads: bool,
    /// Let the runs change objects that they did not make. The old values are lost if shakedown is killed or cannot put them back
    #[arg(long, requires = "cluster")]
    risk_changing_other_objects: bool,
}

pub fn read_kubeconfig(paths: &Path, context: Option<&str>) -> Result<Kubeconfig> {
    Kubeconfig::read_context(paths, context).map_err(|cause| anyhow!("{}: {cause}", paths.display()))
}

/// Cleans up when it is dropped, so also after an error or a signal.
pub struct Stay(Option<RealCluster>);

impl Venue {
    pub async fn enter(&self) -> Result<Stay> {
        let Some(kubeconfig) = &self.cluster else { return Ok(Stay(None)) };
        let terms =
            Terms { simulates_nodes: self.simulated_nodes, allows_changes: self.risk_changing_other_objects };
        let connecting = RealCluster::connect(read_kubeconfig(kubeconfig, self.context.as_deref())?, terms);
        let cluster = connecting.await.with_context(|| kubeconfig.display().to_string())?;
        eprintln!("cluster: {}", plain(&cluster.to_string()));
        let workloads = cluster.other_workloads();
        if !workloads.is_empty() && !self.allow_other_workloads {
            let (shown, hidden) = workloads.split_at(workloads.len().min(WORKLOADS_SHOWN));
            let more = if hidden.is_empty() { String::new() } else { format!(", and {} more", hidden.len()) };
            bail!(
                "the cluster holds other people's workloads: {}{more}. The controllers under test would see them, \
                 and a write to one would end the run; to go on all the same, add --allow-other-workloads",
                shown.join(", ")
            );
        }
        if !cluster.has_controllers() {
            eprintln!(
                "  it shows no sign of a controller manager, so nothing will be collected or rolled out"
            );
        } else if !cluster.has_nodes() {
            eprintln!("  it has no nodes, so no pod will start; see --simulated-nodes");
        }
        Ok(Stay(Some(cluster)))
    }
}

impl Stay {
    pub fn admit(&self, scenario: Scenario) -> Result<Scenario> {
        Ok(match &self.0 {
            Some(cluster) => scenario.on(cluster)?,
            None => scenario,
        })
    }
}

impl Drop for Stay {
    fn drop(&mut self) {
        for left in self.0.iter().flat_map(RealCluster::close) {
            eprintln!("warning: left on the cluster: {}", plain(&left));
        }
    }
}

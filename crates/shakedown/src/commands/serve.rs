use std::fs;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::builder::PossibleValuesParser;
use shakedown_cluster::{Cluster, Kubernetes, Options, ServerConfig, ServiceRanges, controller_names};

use crate::cluster::{inherit_delays, server_config};
use crate::signals;

/// Run a cluster on loopback until signalled
#[derive(clap::Args)]
#[command(after_help = "Examples:
  shakedown serve --kubeconfig ./kubeconfig
  shakedown serve --kubeconfig ./kubeconfig --data-dir ./cluster   # survives a restart")]
pub struct Serve {
    /// Write an administrator's kubeconfig here once the cluster is ready. It replaces only one that shakedown wrote [default: a temporary file]
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    #[command(flatten)]
    cluster: ClusterFlags,
}

#[derive(clap::Args)]
pub struct ClusterFlags {
    /// Answer as this version of Kubernetes does, such as 1.36 [default: SHAKEDOWN_KUBERNETES, the data folder's, or the newest]
    #[arg(long, value_name = "VERSION")]
    kubernetes: Option<Kubernetes>,
    /// Keep the cluster in this folder, with its port and credentials, and go on from what is there
    #[arg(long, value_name = "DIR")]
    data_dir: Option<PathBuf>,
    /// Listen on this port [default: any free one, or the data folder's]
    #[arg(long, default_value_t = 0, hide_default_value = true)]
    port: u16,
    /// Accept client certificates that are signed by one of the PEM certificates in this file
    #[arg(long, value_name = "FILE")]
    client_ca_file: Option<PathBuf>,
    /// Give Services their addresses from this range. An IPv4 and an IPv6 one make the cluster dual-stack
    #[arg(long, value_name = "CIDR[,CIDR]", default_value_t = ServerConfig::default().service_cidr)]
    service_cidr: ServiceRanges,
    /// Run no built-in controllers, as in envtest
    #[arg(long)]
    bare: bool,
    /// Run all the built-in controllers but these
    #[arg(long, value_name = "NAME,...", value_delimiter = ',', value_parser = PossibleValuesParser::new(controller_names()))]
    without: Vec<String>,
    /// Script the outcomes, logs and exec answers of pods with a YAML list like a scenario's `pods`
    #[arg(long, value_name = "FILE")]
    pods: Option<PathBuf>,
}

impl ClusterFlags {
    pub async fn start(self) -> Result<Cluster> {
        let read = |path: &PathBuf| fs::read(path).with_context(|| format!("cannot read {}", path.display()));
        let client_authorities = self.client_ca_file.as_ref().map(read).transpose()?;
        let pod_rules = self.pods.as_deref().map(shakedown_hunt::pod_rules).transpose()?.unwrap_or_default();
        let server = ServerConfig { service_cidr: self.service_cidr, ..server_config() };
        let without = if self.bare { Options::bare().without } else { self.without };
        let options = Options {
            kubernetes: self.kubernetes,
            port: self.port,
            client_authorities,
            server,
            without,
            data_dir: self.data_dir,
        };
        let cluster = Cluster::start_with(options).await?;
        pod_rules.into_iter().for_each(|rule| cluster.pods().add(rule));
        inherit_delays(&cluster)?;
        Ok(cluster)
    }
}

impl Serve {
    pub async fn execute(self) -> Result<ExitCode> {
        let stop = signals::stop_requested()?;
        let unwritable = |path: &PathBuf| format!("cannot write {}", path.display());
        if let Some(path) = &self.kubeconfig {
            shakedown_gateway::check_kubeconfig_path(path).with_context(|| unwritable(path))?;
        }
        let cluster = self.cluster.start().await?;
        let scratch;
        let path = match self.kubeconfig {
            Some(path) => path,
            None => {
                scratch = shakedown_process::ScratchFolder::create()?;
                scratch.path().join("kubeconfig")
            }
        };
        cluster.administrator().write_kubeconfig(&path).with_context(|| unwritable(&path))?;
        anstream::eprintln!(
            "serving on https://{} with KUBECONFIG={}",
            cluster.gateway().address(),
            path.display()
        );
        stop.await;
        Ok(ExitCode::SUCCESS)
    }
}

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, anyhow};
use clap::builder::PossibleValuesParser;
use shakedown_cluster::{Cidr, Cluster, Options, PodRule, ServerConfig, controller_names};
use shakedown_objects::yaml;

use crate::{signals, stress};

/// Run a cluster on loopback until signalled
#[derive(clap::Args)]
pub struct Serve {
    /// Write an administrator's kubeconfig here once the cluster is ready [default: a temporary file]
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    #[command(flatten)]
    cluster: ClusterFlags,
}

#[derive(clap::Args)]
pub struct ClusterFlags {
    /// Listen on this port [default: any free one]
    #[arg(long, default_value_t = 0, hide_default_value = true)]
    port: u16,
    /// Accept client certificates that are signed by one of the PEM certificates in this file
    #[arg(long, value_name = "FILE")]
    client_ca_file: Option<PathBuf>,
    /// Give Services their addresses from this range
    #[arg(long, value_name = "CIDR", default_value_t = ServerConfig::default().service_cidr)]
    service_cidr: Cidr,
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

/// The defaults, with the texts for `kubectl explain` if this build has them.
pub fn server_config() -> ServerConfig {
    ServerConfig {
        #[cfg(feature = "descriptions")]
        descriptions: Some(shakedown_descriptions::definitions),
        ..ServerConfig::default()
    }
}

impl ClusterFlags {
    pub async fn start(self) -> Result<Cluster> {
        let read = |path: &PathBuf| fs::read(path).with_context(|| format!("cannot read {}", path.display()));
        let client_authorities = self.client_ca_file.as_ref().map(read).transpose()?;
        let pod_rules = self.pods.as_deref().map(read_pod_rules).transpose()?.unwrap_or_default();
        let server = ServerConfig { service_cidr: self.service_cidr, ..server_config() };
        let without = if self.bare { Options::bare().without } else { self.without };
        let options = Options { port: self.port, client_authorities, server, without };
        let cluster = Cluster::start_with(options)
            .await
            .with_context(|| format!("cannot serve on port {}", self.port))?;
        pod_rules.into_iter().for_each(|rule| cluster.pods().add(rule));
        stress::inherit_delays(&cluster)?;
        Ok(cluster)
    }
}

impl Serve {
    pub async fn execute(self) -> Result<ExitCode> {
        let stop = signals::stop_requested()?;
        let cluster = self.cluster.start().await?;
        let scratch;
        let path = match self.kubeconfig {
            Some(path) => path,
            None => {
                scratch = tempfile::Builder::new().prefix("shakedown-").tempdir()?;
                scratch.path().join("kubeconfig")
            }
        };
        cluster
            .actor("admin")
            .write_kubeconfig(&path)
            .with_context(|| format!("cannot write {}", path.display()))?;
        anstream::eprintln!(
            "serving on https://{} with KUBECONFIG={}",
            cluster.gateway().address(),
            path.display()
        );
        stop.await;
        Ok(ExitCode::SUCCESS)
    }
}

fn read_pod_rules(path: &Path) -> Result<Vec<PodRule>> {
    let file = path.display();
    let text = fs::read_to_string(path).with_context(|| format!("cannot read {file}"))?;
    let mut rules = Vec::new();
    for document in
        yaml::parse_all(&text).map_err(|error| anyhow!("{file}:{}: {}", error.line, error.cause))?
    {
        let listed: Vec<PodRule> = serde_path_to_error::deserialize(serde_json::to_value(&document.value)?)
            .map_err(|error| {
            anyhow!("{file}:{}: {error}", document.lines.of(&error.path().to_string()))
        })?;
        rules.extend(listed);
    }
    Ok(rules)
}

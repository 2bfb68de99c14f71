use std::num::NonZero;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use shakedown_load::Options;
use shakedown_remote::Link;
use shakedown_report::text::plain;

use crate::output::Format;
use crate::signals;
use crate::venue::read_kubeconfig;

/// Load an API server with the check-ins of many nodes, and check its answers
#[derive(clap::Args)]
#[command(after_help = "Example:
  shakedown load --cluster ./kubeconfig --iterations 20")]
pub struct Load {
    /// The cluster of this file's current context. It must have no Node called node-0, node-1 and so on
    #[arg(long, visible_alias = "kubeconfig", value_name = "KUBECONFIG")]
    cluster: PathBuf,
    /// Use this context of the kubeconfig in place of its current one
    #[arg(long, value_name = "NAME")]
    context: Option<String>,
    /// Each reads and writes one Node without a pause
    #[arg(long, value_name = "N", default_value = "400")]
    workers: NonZero<u16>,
    /// The Nodes beyond a worker's first stay idle
    #[arg(long, value_name = "N", default_value = "6")]
    nodes_per_worker: NonZero<u16>,
    /// Each lists all Nodes every second and a half
    #[arg(long, value_name = "N", default_value_t = 5)]
    listers: u16,
    /// Each watches all Nodes
    #[arg(long, value_name = "N", default_value_t = 50)]
    watchers: u16,
    /// Check-ins of each worker
    #[arg(long, value_name = "N", default_value = "10000")]
    iterations: NonZero<usize>,
    /// The most requests in a second
    #[arg(long, value_name = "N", default_value = "10000")]
    rate: NonZero<u32>,
    /// What is sent and accepted
    #[arg(long, value_enum, default_value_t)]
    encoding: Encoding,
    /// Leave the Nodes in the cluster
    #[arg(long)]
    keep_nodes: bool,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
enum Encoding {
    #[default]
    Protobuf,
    Json,
}

impl Load {
    fn options(&self) -> Options {
        let mut options = Options::default();
        (options.workers, options.nodes_per_worker) =
            (self.workers.get().into(), self.nodes_per_worker.get().into());
        (options.listers, options.watchers) = (self.listers.into(), self.watchers.into());
        (options.iterations, options.rate) = (self.iterations.get(), self.rate.get());
        (options.in_protobuf, options.keeps_nodes) = (self.encoding == Encoding::Protobuf, self.keep_nodes);
        options
    }

    pub async fn execute(self) -> Result<ExitCode> {
        let config = read_kubeconfig(&self.cluster, self.context.as_deref())?;
        let cluster = format!("{} at {}", config.context, config.server);
        anstream::eprintln!("loading: {}", plain(&cluster));

        let (stop, mut signal) = (signals::stop_requested()?, 0);
        let report =
            shakedown_load::run(Link::new(config), self.options(), async { signal = stop.await }).await;
        let Some(report) = report.context(cluster)? else { return Ok((128 + signal).into()) };
        self.format.say(&plain(&report.to_string()))?;
        self.format.conclude(&serde_json::to_value(&report)?, !report.errors.is_empty())
    }
}

//! The parts of `shakedown stress`.

mod failure;
mod job;
mod tally;

use std::io;
use std::sync::Arc;

use shakedown_cluster::{Cluster, Delays};

pub use job::Job;
pub use tally::Tally;

/// Gives a cluster the delays of the stress run that this process is part of, if there is one.
pub fn inherit_delays(cluster: &Cluster) -> io::Result<()> {
    if let Some(delays) = Delays::from_environment()? {
        cluster.gateway().set_rule(Arc::new(delays));
    }
    Ok(())
}

//! What the clusters of `serve`, `exec`, `stress` and envtest have in common.

use std::io;
use std::sync::Arc;

use shakedown_cluster::{Cluster, Delays, ServerConfig};

/// The defaults, with the texts for `kubectl explain` if this build has them.
pub fn server_config() -> ServerConfig {
    ServerConfig {
        #[cfg(feature = "descriptions")]
        descriptions: Some(shakedown_descriptions::definitions),
        ..ServerConfig::default()
    }
}

/// Gives a cluster the delays of the stress run that this process is part of, if there is one.
pub fn inherit_delays(cluster: &Cluster) -> io::Result<()> {
    if let Some(delays) = Delays::from_environment()? {
        cluster.gateway().set_rule(Arc::new(delays));
    }
    Ok(())
}

//! A cluster that shows objects exactly as they are given, and changes none.

use std::io;

use shakedown_apiserver::{ApiServer, Archive, Contents, Write};
use shakedown_gateway::Gateway;
use shakedown_objects::{Kubernetes, Str, Value};

use crate::{Cluster, Options};

struct Refusing;

impl Archive for Refusing {
    fn keep(&mut self, _: &Write) -> io::Result<()> {
        Err(io::Error::other("this cluster is a frozen copy"))
    }
}

impl Cluster {
    /// Each object is as it was stored, and comes with its resource as `plural.group`.
    pub async fn frozen(objects: Vec<(Str, Value)>, kubernetes: Kubernetes) -> io::Result<Cluster> {
        let mut options = Options::default();
        options.server.features.kubernetes = kubernetes;
        let listener = options.listen()?;
        let revision = objects.iter().filter_map(|(_, object)| object.resource_version().parse().ok()).max();
        let new = ApiServer::start(options.server.clone()).await.contents();
        let contents = Contents { revision: revision.unwrap_or(new.revision), objects, ..new };
        let server = ApiServer::resume(options.server, contents, Box::new(Refusing)).await?;
        Ok(Cluster {
            gateway: Gateway::start(listener, server.clone(), None)?,
            server,
            lasting: None,
            pods: Default::default(),
            containers: Default::default(),
            webhooks: Default::default(),
            workloads: Default::default(),
        })
    }
}

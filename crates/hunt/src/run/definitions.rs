//! The CRDs of a scenario's setup, as its first run has established them.
//!
//! To check and to default their schemas is most of what a setup costs, so later runs take copies.

use std::collections::HashMap;

use parking_lot::Mutex;
use shakedown_objects::Value;

use super::cluster::Cluster;
use crate::model::world::DEFINITION;

const COLLECTION: &str = "customresourcedefinitions.apiextensions.k8s.io";

/// By their positions in the setup.
#[derive(Default)]
pub(crate) struct Definitions(Mutex<HashMap<usize, Value>>);

impl Definitions {
    /// Gives it as it is stored, or `None` if the manifest at that position has to be applied.
    pub(super) async fn copy(&self, position: usize, cluster: &Cluster) -> Option<Value> {
        let known = self.0.lock().get(&position).cloned()?;
        cluster.embedded()?.server().adopt_definition(&known).await
    }

    pub(super) fn note(&self, position: usize, applied: &Value, cluster: &Cluster) {
        let server = cluster.embedded().filter(|_| applied.kind() == DEFINITION).map(|it| it.server());
        let established = server.and_then(|server| server.object(COLLECTION, "", applied.name()));
        self.0.lock().extend(established.map(|definition| (position, definition)));
    }
}

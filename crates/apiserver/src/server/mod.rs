//! The state of one server, which every request borrows.

mod compiled;
mod extensions;
mod grants;
pub(crate) mod jwt;
mod tokens;

use std::collections::BTreeSet;

pub(crate) use extensions::KnownExtensions;
pub(crate) use grants::{Grant, Held, KnownGrants, Missing};
use parking_lot::Mutex;
use shakedown_objects::Value;
pub(crate) use tokens::Tokens;

use self::compiled::{CompiledConditions, CompiledPolicies};
use crate::host::Config;
use crate::registry::Registry;
use crate::store::Store;

pub(crate) struct Server {
    pub config: Config,
    pub store: Store,
    pub registry: Registry,
    pub tokens: Tokens,
    pub grants: KnownGrants,
    pub policies: CompiledPolicies,
    pub mutating_policies: CompiledPolicies,
    pub extensions: KnownExtensions,
    pub conditions: CompiledConditions,
    /// Those that are in use or reserved. An address is taken by its IPAddress object.
    pub node_ports: Mutex<BTreeSet<i64>>,
}

impl Server {
    pub fn new(config: Config, store: Store, tokens: Tokens) -> Self {
        Server {
            registry: Registry::default(),
            config,
            store,
            tokens,
            grants: KnownGrants::default(),
            policies: CompiledPolicies::default(),
            mutating_policies: CompiledPolicies::default(),
            extensions: KnownExtensions::default(),
            conditions: CompiledConditions::default(),
            node_ports: Mutex::default(),
        }
    }

    /// A stored object of a collection, such as `priorityclasses.scheduling.k8s.io`.
    pub fn object(&self, collection: &str, namespace: &str, name: &str) -> Option<Value> {
        self.store.get(collection, namespace, name).map(|stored| stored.value.clone())
    }

    /// The stored objects of a collection, in one namespace or, for `""`, in all.
    pub fn objects(&self, collection: &str, namespace: &str) -> Vec<Value> {
        self.store.list(collection, namespace).objects.iter().map(|stored| stored.value.clone()).collect()
    }
}

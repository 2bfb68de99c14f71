//! What is known of the aggregated API servers.

use std::collections::BTreeMap;
use std::sync::atomic::AtomicBool;

use parking_lot::RwLock;
use shakedown_objects::Str;
use shakedown_objects::builtin::ResourceFacts;
use tokio::sync::{Mutex, watch};

#[derive(Default)]
pub(crate) struct KnownExtensions {
    /// What each listed at its last check, by the name of its APIService. One that failed that check is not here.
    pub available: RwLock<BTreeMap<Str, Vec<ResourceFacts>>>,
    /// Asks for another check.
    pub doubt: watch::Sender<()>,
    /// Whether the task that makes those checks has been started.
    pub are_followed: AtomicBool,
    /// Held during a check, so that an older result never replaces a newer one.
    pub turn: Mutex<()>,
}

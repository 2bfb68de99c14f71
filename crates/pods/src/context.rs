//! What all the pods of a run share.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use shakedown_apiserver::ApiServer;
use shakedown_objects::Value;
use shakedown_process::Process;
use shakedown_system::tracer::Tracing;
use shakedown_workloads::PodRules;

pub struct Settings {
    /// For volumes and the like. It is the caller's to remove.
    pub store: PathBuf,
    /// Programs run in a private copy of it.
    pub working_folder: PathBuf,
    /// The one folder of the machine's that they can write to.
    pub shared_folder: PathBuf,
    /// What they get besides this process's environment.
    pub env: Vec<(&'static str, OsString)>,
    /// Names that lead to the network of the caller.
    pub hosts: Vec<String>,
}

/// Something that the scenario does not provide for.
pub enum Notice {
    /// A name outside the cluster was looked up, by that pod or else from the caller's network.
    UnknownName { pod: Option<Value>, name: String },
    /// No canned answer fits a request.
    UnknownRequest { pod: Value, port: u16, method: String, path: String },
}

/// Whoever keeps the run's time and its history.
pub trait Overseer: Send + Sync {
    /// For a program of that pod which starts now.
    fn tracing(&self, pod: &Value) -> Option<Tracing>;

    fn follow(&self, process: &Process);

    fn note(&self, notice: Notice);
}

pub(crate) struct Context {
    pub settings: Settings,
    pub server: ApiServer,
    pub rules: PodRules,
    pub overseer: Arc<dyn Overseer>,
    /// When an object last changed, by the cluster's clock.
    pub changed_at: Arc<Mutex<Duration>>,
}

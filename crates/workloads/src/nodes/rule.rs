//! What some pods do, as data.

use std::collections::BTreeMap;
use std::path::PathBuf;

use regex::Regex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use shakedown_objects::Value;

/// What a rule leaves out is decided by earlier rules.
#[derive(Clone, Debug, Default)]
pub struct PodRule {
    /// The pods that it is about have all these labels.
    pub labels: BTreeMap<String, String>,
    pub outcome: Option<Outcome>,
    /// The first that fits a command answers it.
    pub exec: Vec<Exec>,
    /// What each of its containers has printed.
    pub logs: Option<String>,
    /// These two need a scenario with a private network.
    pub program: Option<PodProgram>,
    pub http: Vec<HttpAnswer>,
}

impl PodRule {
    pub fn matches(&self, labels: &Value) -> bool {
        self.labels.iter().all(|(key, value)| labels[key.as_str()] == value.as_str())
    }
}

/// Without a rule, a pod that always restarts runs, and any other succeeds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    /// It turns Ready and stays so.
    Run,
    /// Its containers exit with 0.
    Succeed,
    /// Its containers exit with 1. A pod that restarts them ends up in `CrashLoopBackOff`.
    Fail,
    /// It runs, and is not Ready.
    Unready,
    /// Its containers are never created.
    Pending,
}

/// What befalls one pod, whatever its outcome.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Trouble {
    /// Its containers exit with 1, once. They are restarted, or with `restartPolicy: Never` the pod fails.
    Crash,
    /// It runs, and is not Ready.
    Unready,
    /// Unless it has started already, it stays Pending because an image cannot be pulled.
    Pending,
    /// Its kubelet evicts it for lack of memory, and leaves it as Failed.
    Failed,
    /// It stays Ready, and every connection to it or from it fails.
    Unreachable,
}

#[derive(Clone, Debug, Default)]
pub struct Exec {
    /// Is given the words of the command, with a space between each two. Without it, any command fits.
    pub command: Option<Regex>,
    pub stdout: String,
    pub stderr: String,
    pub status: u8,
    /// In place of those, these words and then the command's run beside the pod's program.
    pub run: Option<Vec<String>>,
}

/// A local program that stands in for a container.
#[derive(Clone, Debug, Default)]
pub struct PodProgram {
    pub executable: PathBuf,
    pub arguments: Vec<String>,
    pub env: BTreeMap<String, String>,
    /// By default the first.
    pub container: Option<String>,
    /// The container's own follow its `arguments`.
    pub takes_container_args: bool,
}

#[derive(Clone, Debug, Default)]
pub struct HttpAnswer {
    pub port: u16,
    /// Without these, any will do.
    pub method: Option<String>,
    pub path: Option<String>,
    pub status: u16,
    pub content_type: &'static str,
    pub body: String,
}

//! What pods do, since nothing runs in them.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use shakedown_clock::Clock;
use shakedown_objects::Value;
use tokio::sync::watch;

use super::fleet;

/// What a rule leaves as `None` is decided by earlier rules.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct PodRule {
    /// The pods that it is about have all these labels.
    #[serde(rename = "match")]
    pub labels: BTreeMap<String, String>,
    pub outcome: Option<Outcome>,
    /// The answer to any `exec`.
    pub exec: Option<Exec>,
    /// What each of its containers has printed.
    pub logs: Option<String>,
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
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Exec {
    pub stdout: String,
    pub stderr: String,
    pub status: u8,
}

/// The rules of one cluster. Of those that match a pod, the latest wins.
#[derive(Clone, Debug, Default)]
pub struct PodRules(watch::Sender<Rules>);

#[derive(Debug, Default)]
pub(crate) struct Rules {
    all: Vec<PodRule>,
    /// By the UID of the pod.
    troubles: BTreeMap<String, Trouble>,
    lost_nodes: BTreeSet<String>,
    are_slow: bool,
    /// When the last stage that a pod is waiting for is due.
    changing_until: Duration,
}

impl PodRules {
    /// It applies to the pods that exist already, too.
    pub fn add(&self, rule: PodRule) {
        self.0.send_modify(|rules| rules.all.push(rule));
    }

    /// What the latest rule that matches the pod, and has an opinion, says.
    pub fn decide<T>(&self, pod: &Value, opinion: impl Fn(&PodRule) -> Option<T>) -> Option<T> {
        let matches = |rule: &&PodRule| {
            rule.labels.iter().all(|(key, value)| pod.labels()[key.as_str()] == value.as_str())
        };
        self.0.borrow().all.iter().rev().filter(matches).find_map(opinion)
    }

    /// Replaces a pod's trouble. The kubelet need not have seen the pod yet.
    ///
    /// A crash waits for the pod to run, and ends by itself. `None` calls off one that has not yet happened.
    pub fn trouble(&self, pod_uid: &str, trouble: Option<Trouble>) {
        self.0.send_if_modified(|rules| match trouble {
            Some(trouble) => rules.troubles.insert(pod_uid.to_owned(), trouble) != Some(trouble),
            None => rules.troubles.remove(pod_uid).is_some(),
        });
    }

    /// Takes a trouble away, unless another has taken its place.
    pub fn end_trouble(&self, pod_uid: &str, trouble: Trouble) {
        self.0.send_if_modified(|rules| {
            rules.troubles.get(pod_uid) == Some(&trouble) && rules.troubles.remove(pod_uid).is_some()
        });
    }

    /// The kubelet of a lost node does nothing until it is back. Only a simulated node can be lost.
    pub fn set_node_lost(&self, node: &str, is_lost: bool) {
        self.0.send_if_modified(|rules| match is_lost {
            true => fleet::is_simulated_node(node) && rules.lost_nodes.insert(node.to_owned()),
            false => rules.lost_nodes.remove(node),
        });
    }

    /// Slow pods take some seconds to start and to stop, as real ones do. By default they take no time.
    pub fn set_slow(&self, are_slow: bool) {
        self.0.send_if_modified(|rules| {
            if !are_slow {
                rules.changing_until = Duration::ZERO;
            }
            std::mem::replace(&mut rules.are_slow, are_slow) != are_slow
        });
    }

    /// Whether a slow pod is starting or stopping.
    pub fn are_changing(&self, clock: &Clock) -> bool {
        self.0.borrow().changing_until > clock.elapsed()
    }

    pub fn is_node_lost(&self, node: &str) -> bool {
        self.0.borrow().lost_nodes.contains(node)
    }

    pub(super) fn trouble_of(&self, pod: &Value) -> Option<Trouble> {
        self.0.borrow().troubles.get(pod.uid()).copied()
    }

    pub(super) fn are_slow(&self) -> bool {
        self.0.borrow().are_slow
    }

    pub(super) fn note_a_change_at(&self, due: Duration) {
        self.0.send_if_modified(|rules| {
            rules.changing_until = rules.changing_until.max(due);
            false
        });
    }

    pub(crate) fn subscribe(&self) -> watch::Receiver<Rules> {
        self.0.subscribe()
    }
}

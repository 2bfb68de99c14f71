//! All that steers the simulated nodes of one cluster.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Weak};
use std::time::Duration;

use shakedown_clock::Clock;
use shakedown_objects::Value;
use tokio::sync::watch;

use super::addresses;
use super::rule::{Exec, PodRule, Trouble};
use super::runtime::Runtime;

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
    runtime: Option<Weak<dyn Runtime>>,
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
        self.0.borrow().all.iter().rev().filter(|rule| rule.matches(pod.labels())).find_map(opinion)
    }

    /// What answers a command in a pod.
    pub fn exec(&self, pod: &Value, command: &[String]) -> Option<Exec> {
        let fits = |exec: &&Exec| exec.command.as_ref().is_none_or(|it| it.is_match(&command.join(" ")));
        self.decide(pod, |rule| rule.exec.iter().find(fits).cloned())
    }

    /// Whether anything can listen at a pod's address.
    pub fn answers(&self, pod: &Value) -> bool {
        self.decide(pod, |rule| (rule.program.is_some() || !rule.http.is_empty()).then_some(())).is_some()
    }

    pub fn set_runtime(&self, runtime: Weak<dyn Runtime>) {
        self.0.send_modify(|rules| rules.runtime = Some(runtime));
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
            true => addresses::is_simulated_node(node) && rules.lost_nodes.insert(node.to_owned()),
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

    pub(super) fn runtime(&self) -> Option<Arc<dyn Runtime>> {
        self.0.borrow().runtime.as_ref()?.upgrade()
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

//! All that is known of one run. It is plain data, so what reads it can be tested without running anything.

use std::any::{Any, TypeId};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use shakedown_gateway::Credential;
use shakedown_objects::Str;
use shakedown_objects::route::Verb;

use super::call::{Call, Interest};
use super::entries::{Arrival, Entry, History};
use super::obligation::Obligation;
use crate::model::catalog::Catalog;
use crate::model::error::Error;
use crate::model::secrets::Secrets;
use crate::model::violation::{Miss, Point};
use crate::model::world::Change;
use crate::plan::Plan;

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Record {
    pub plan: Plan,
    pub history: History,
    /// The UIDs of the objects that the setup made.
    pub set_up: BTreeSet<String>,
    /// The requests before the history begins, by actor, verb and resource.
    pub earlier_requests: Vec<(Str, Verb, Str, usize)>,
    pub catalog: Catalog,
    /// `None` if the run took all its steps, or ended where it missed its goal.
    pub halt: Option<Halt>,
    /// What a forced reconcile changed once the run had missed its goal. That is not part of the history.
    pub aftermath: Option<Vec<Change>>,
    /// What the controllers owe in place of the baseline's state, if a fault has changed the cluster itself.
    pub obligation: Option<Obligation>,
    pub printed: Vec<Printed>,
    /// The same for the helpers and the programs of pods.
    #[serde(default)]
    pub printed_by_others: Vec<Printed>,
    pub conduct: Conduct,
    #[serde(skip)]
    pub secrets: Secrets,
    #[serde(skip)]
    pub readings: Mutex<HashMap<TypeId, Arc<dyn Any + Send + Sync>>>,
}

/// What ended a run before its time. Whether that is the controller's fault is for the checks to say.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum Halt {
    /// The last entry broke an `always` rule.
    RuleBroken,
    /// A step waits, or is refused, and the cluster is at rest.
    Stuck {
        step: usize,
        details: Vec<String>,
        miss: Miss,
        recovers_when_forced: Option<bool>,
    },
    /// `deed` is what it does: `panics`. It may live on after that.
    Exited {
        controller: String,
        deed: String,
        output: String,
    },
    HotLoop {
        controller: String,
        request: String,
        times: usize,
        miss: Miss,
    },
    /// `symptom` is what it does: `makes no request within 10s of its restart`.
    Hung {
        controller: String,
        symptom: String,
        output: String,
    },
    /// The run shows nothing either way.
    Spoilt(Error),
}

/// What one replica printed in a run.
#[derive(Serialize, Deserialize)]
pub(crate) struct Printed {
    pub controller: String,
    /// The controller's, with a number if it has several replicas.
    pub name: String,
    pub process: Option<Credential>,
    /// Each with its time since the run began.
    pub lines: Vec<(Duration, String)>,
}

/// What a run notices that its history does not hold.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Conduct {
    /// For the position of each step, and for the end: how long after the last step that acted the cluster had its
    /// last news before it, or the wait came true.
    pub took: BTreeMap<usize, Duration>,
    /// Why its programs cannot be on a virtual clock, if that has ended it.
    pub obstacle: Option<String>,
    /// How long after the last step or fault it reached its goal by itself, though it had given up on that.
    pub recovered_after: Option<Duration>,
    /// It ended before it had passed the baseline's [interim](super::Baseline::interim).
    pub is_within_the_interim: bool,
    /// A controller keeps state outside the cluster.
    pub used_run_dir: bool,
    /// Who has been sent events of what, on watches that are older than the history too.
    pub watched: BTreeSet<Interest>,
    /// The controllers for which SIGTERM is not just another SIGKILL.
    pub catching_termination: BTreeSet<String>,
    /// The steps that applied an object which was being deleted.
    pub applied_to_deleted: BTreeSet<usize>,
    /// The `always` rules that a fault has broken by itself, and that were not checked from then on.
    pub waived_rules: BTreeSet<String>,
    /// What was dialled or looked up in vain, each with the lines to add.
    #[serde(default)]
    pub unanswered: Vec<String>,
    /// The programs of pods that are not well.
    #[serde(default)]
    pub ailments: Vec<String>,
    /// A controller made requests, and did not answer at its `ready` or its `serves` in time.
    #[serde(default)]
    pub has_a_closed_port: bool,
    /// For each fault that has ended, the next step that could have gone first.
    pub could_span: BTreeMap<usize, usize>,
}

impl Record {
    /// Makes a reading once, and keeps it by its type. A baseline run is asked the same for every plan.
    pub fn reading<T: Any + Send + Sync>(&self, make: impl FnOnce() -> T) -> Arc<T> {
        let known = self.readings.lock().get(&TypeId::of::<T>()).cloned();
        let reading = known.unwrap_or_else(|| {
            let made = Arc::new(make());
            self.readings.lock().insert(TypeId::of::<T>(), made.clone());
            made
        });
        reading.downcast().expect("it is kept by its type")
    }

    /// The name of the process under test that made a request.
    pub fn replica(&self, call: &Call) -> Option<&str> {
        let replica = self.printed.iter().find(|replica| replica.process == call.process);
        replica.map(|replica| replica.name.as_str())
    }

    /// Whether it took all its steps, and then came to rest in a state that is right.
    pub fn is_complete(&self) -> bool {
        self.history.rests().any(|(_, point, arrival)| point == Point::End && *arrival == Arrival::Reached)
    }

    /// The faults that met their requests, in the order in which they did.
    pub fn struck_plan(&self) -> Plan {
        let struck = |entry: &Entry| match entry {
            Entry::Struck { fault, .. } => self.plan.0.get(*fault).cloned(),
            _ => None,
        };
        Plan(self.history.entries().iter().filter_map(struck).collect())
    }

    /// The position of the first fault that never met its request, or did not come off.
    pub fn first_not_injected(&self) -> Option<usize> {
        (0..self.plan.0.len()).find(|fault| !self.history.has_injected(*fault))
    }
}

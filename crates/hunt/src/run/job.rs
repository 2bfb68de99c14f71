//! What a run is asked to do, and why it may stop.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;

use super::definitions::Definitions;
use crate::history::{Baseline, Halt, History};
use crate::model::error::Error;
use crate::model::violation::Point;
use crate::plan::Plan;
use crate::scenario::Scenario;

/// Is shown the history whenever it has grown.
pub(crate) type Follower = Box<dyn FnMut(&History)>;

pub(crate) struct Job {
    pub scenario: Arc<Scenario>,
    pub manner: Manner,
    pub definitions: Arc<Definitions>,
    pub follower: Option<Box<dyn Fn() -> Follower + Send>>,
}

#[derive(Clone)]
pub(crate) enum Manner {
    /// Each step starts once the cluster has settled.
    Baseline { ordinal: usize, stay: Stay },
    /// Each step starts once the cluster is where the baseline has it, or when a fault wants it to.
    Faulted {
        plan: Plan,
        /// Its faults are independent of each other.
        is_a_pack: bool,
        baseline: Arc<Baseline>,
        known: Arc<KnownSymptoms>,
        /// At these points it waits out its patience, even if a miss there is known or may be right.
        patient_at: BTreeSet<Point>,
    },
}

/// What a baseline run does at its points of rest. On the virtual clock, each also looks ahead from the last.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Stay {
    Brief,
    /// The same, but it does not look ahead.
    Fleeting,
    /// It stays at that one for the scenario's patience, and ends there.
    Lingering(Point),
    /// It forces two reconciles at each.
    Forcing,
}

impl Manner {
    pub fn plan(&self) -> Plan {
        if let Manner::Faulted { plan, .. } = self { plan.clone() } else { Plan::default() }
    }

    pub fn is_a_pack(&self) -> bool {
        matches!(self, Manner::Faulted { is_a_pack: true, .. })
    }

    pub(super) fn must_be_patient_at(&self, point: Point) -> bool {
        matches!(self, Manner::Faulted { patient_at, .. } if patient_at.contains(&point))
    }

    /// Whether another run has waited out that miss in vain, which spares this one the wait.
    pub(super) fn is_a_known_finding(&self, point: Point, symptom: &str) -> bool {
        self.fate(symptom) == Some(Fate::Finding) && !self.must_be_patient_at(point)
    }

    pub(super) fn is_harmless(&self, symptom: &str) -> bool {
        self.fate(symptom) == Some(Fate::Harmless)
    }

    fn fate(&self, symptom: &str) -> Option<Fate> {
        let Manner::Faulted { known, .. } = self else { return None };
        known.fates.lock().get(symptom).copied()
    }

    /// Baseline runs start at different dates and times, so that what comes from the clock is seen to vary.
    pub(super) fn head_start(&self) -> Duration {
        const STEP: Duration = Duration::from_millis(52_637_413);
        const MOST: Duration = Duration::from_hours(48);
        let Manner::Baseline { ordinal, .. } = self else { return Duration::ZERO };
        Duration::from_nanos_u128(STEP.as_nanos() * *ordinal as u128 % MOST.as_nanos())
    }

    /// `None` in a baseline run.
    pub fn baseline(&self) -> Option<&Baseline> {
        if let Manner::Faulted { baseline, .. } = self { Some(baseline) } else { None }
    }
}

/// The misses that one run has waited out, so that no other has to.
#[derive(Default)]
pub(crate) struct KnownSymptoms {
    fates: Mutex<HashMap<String, Fate>>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Fate {
    /// A run that is in this state is where a control run gets to.
    Harmless,
    /// A run that began to wait in this state never reached its goal.
    Finding,
}

impl KnownSymptoms {
    pub fn note(&self, symptom: &str, fate: Fate) {
        self.fates.lock().insert(symptom.to_owned(), fate);
    }
}

/// Why a run ends before its last step has come to rest.
pub(super) enum Stop {
    /// Its history says why.
    Over,
    Halted(Box<Halt>),
    /// Its programs cannot be on a virtual clock, for this reason.
    Unfit(String),
    Failed(Error),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Stop::Failed(error)
    }
}

impl From<Halt> for Stop {
    fn from(halt: Halt) -> Self {
        Stop::Halted(halt.into())
    }
}

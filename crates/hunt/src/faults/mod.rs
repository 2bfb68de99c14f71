//! What can go wrong around a controller. Each family of faults is one file, and one entry of [`FAMILIES`].

pub(crate) mod asked;
mod behaviour;
mod site;
mod trail;

mod broken_watch;
mod crash;
mod deletion;
mod drift;
mod error;
mod eviction;
mod fast_pod;
mod foreign_metadata;
mod gap;
mod hold;
mod lag;
mod late_write;
mod lost_reply;
mod node_loss;
mod outage;
mod pause;
mod refusal;
mod restart;
mod rewind;
mod sick_pod;
mod spec_change;
mod webhook;

use std::time::Duration;

use shakedown_objects::Str;

pub(crate) use behaviour::{
    Behaviour, Family, INTERNAL_ERROR, Lever, Mishap, Moment, Packing, Phase, PodFilter, Span, Subject,
    Symptoms, Varied, Voice,
};
pub(crate) use crash::at_a_connection;
pub(crate) use site::{Setting, Site, Terrain, Worth};
pub(crate) use spec_change::likeliest_changes;
pub(crate) use trail::{Trail, Wait};

use crate::history::{Debt, History, Interest, Obligation, Tolerance};
use crate::model::THIRD_PARTY;
use crate::model::error::Result;
use crate::plan::{Fault, Occasion, Plan};
use crate::scenario::{Scenario, out_of_reach};

/// From the commonest in production to the rarest.
pub(crate) static FAMILIES: &[&Family] = &[
    &spec_change::FAMILY,
    &hold::FAMILY,
    &lag::FAMILY,
    &crash::FAMILY,
    &error::FAMILY,
    &restart::FAMILY,
    &eviction::FAMILY,
    &fast_pod::FAMILY,
    &sick_pod::FAMILY,
    &broken_watch::FAMILY,
    &lost_reply::FAMILY,
    &gap::FAMILY,
    &refusal::FAMILY,
    &outage::FAMILY,
    &drift::FAMILY,
    &foreign_metadata::FAMILY,
    &deletion::FAMILY,
    &node_loss::FAMILY,
    &webhook::FAMILY,
    &late_write::FAMILY,
    &rewind::FAMILY,
    &pause::FAMILY,
];

/// A step that goes first while a request is held. Users know it, and turn it off, by a name of its own.
pub(crate) const EARLY_STEP: &str = "early step";

/// The names of the plans with two faults, and with more.
pub const COMBINATIONS: [&str; 2] = ["pair", "triple"];

pub(crate) fn key_of(name: &str) -> String {
    name.replace(' ', "-")
}

/// The keys of a scenario's `disturbances`.
pub fn fault_keys() -> impl Iterator<Item = String> {
    [EARLY_STEP].into_iter().chain(FAMILIES.iter().map(|family| family.name)).map(key_of)
}

/// How many faults a plan has, and the rank of the rarest with whether it is a long one.
pub(crate) type Rarity = (usize, Option<(usize, bool)>);

impl Fault {
    /// Refuses a fault that was read from a file and is not known.
    pub(crate) fn check(&self) -> Result<(), String> {
        let family = FAMILIES.iter().find(|family| family.saved_as.contains(&self.kind.name()));
        let family = family.ok_or_else(|| format!("there is no fault `{}`", self.kind.name()))?;
        if self.at.is_at_rest() && family.at_rest.is_none() {
            return Err(format!("`{}` needs a request, and cannot strike at rest", self.kind.name()));
        }
        if !self.at.is_at_rest() && family.packing == Packing::InOneWrite {
            return Err(format!("`{}` can only strike at rest", self.kind.name()));
        }
        if matches!(self.at, Occasion::Connection(_)) && self.kind != at_a_connection() {
            return Err(format!("`{}` cannot strike at a connection", self.kind.name()));
        }
        (family.read)(&self.kind).map(drop)
    }

    /// Its family's position among [`FAMILIES`].
    pub(crate) fn rank(&self) -> usize {
        let is_its_own = |family: &&Family| family.saved_as.contains(&self.kind.name());
        FAMILIES.iter().position(is_its_own).expect("a plan is checked when it is read")
    }

    pub(crate) fn family(&self) -> &'static Family {
        FAMILIES[self.rank()]
    }

    pub(crate) fn behaviour(&self) -> Box<dyn Behaviour> {
        (self.family().read)(&self.kind).expect("a plan is checked when it is read")
    }

    pub(crate) fn phases(&self) -> Vec<Phase> {
        self.behaviour().phases(&self.at)
    }

    pub fn name(&self) -> &'static str {
        let is_early_step = self.family().span == Span::IsAnEarlyStep && self.through_step.is_some();
        if is_early_step { EARLY_STEP } else { self.family().name }
    }

    pub(crate) fn is_on_in(&self, scenario: &Scenario) -> bool {
        let names = [self.name()].into_iter().chain(self.through_step.map(|_| EARLY_STEP));
        names.map(key_of).all(|key| scenario.allows(&key))
    }

    pub(crate) fn length(&self) -> Option<Duration> {
        self.seconds.map(|seconds| Duration::from_secs(seconds.into()))
    }

    pub(crate) fn restarts(&self) -> bool {
        self.phases().iter().any(Phase::restarts)
    }

    /// Whether its request is refused with nothing stored, so that a controller has to send it again.
    pub(crate) fn calls_for_a_retry(&self) -> bool {
        let refuses = |lever: &Lever| matches!(lever, Lever::Fail(_) | Lever::Refuse(_) | Lever::Overtake);
        self.behaviour().moment() == Moment::Before && self.phases()[0].levers.iter().any(refuses)
    }

    /// Whether its write is stored, though the controller is told that it has failed.
    pub(crate) fn hides_a_write(&self) -> bool {
        let is_of = |family: &Family| family.name == self.family().name;
        is_of(&lost_reply::FAMILY)
            || is_of(&late_write::FAMILY)
            || is_of(&refusal::FAMILY) && !self.calls_for_a_retry()
    }

    /// The actor that it happens to.
    pub(crate) fn victim(&self) -> Str {
        self.behaviour().watcher().unwrap_or(self.at.actor()).clone()
    }

    /// The subject of its words.
    pub(crate) fn agent(&self) -> Str {
        if self.behaviour().befalls_the_cluster() { THIRD_PARTY.into() } else { self.victim() }
    }

    /// What it keeps an actor from hearing of.
    pub(crate) fn deafens(&self) -> Option<Interest> {
        self.phases().into_iter().flat_map(|phase| phase.levers).find_map(|lever| match lever {
            Lever::Lag(interest) | Lever::Rewind { of: interest, .. } => Some(interest),
            _ => None,
        })
    }
}

impl Plan {
    /// The name of its one fault, or of its size.
    pub fn name(&self) -> &'static str {
        match self.0.as_slice() {
            [] => "baseline",
            [only] => only.name(),
            [_, _] => COMBINATIONS[0],
            _ => COMBINATIONS[1],
        }
    }

    /// Of two plans that show one bug, the lesser makes the more convincing story.
    pub(crate) fn rarity(&self) -> Rarity {
        (self.0.len(), self.0.iter().map(|fault| (fault.rank(), fault.seconds.is_some())).max())
    }

    /// The same order of events, but `actor` starts afresh wherever it would have gone on with what it knew.
    pub(crate) fn with_fresh_data_for(&self, actor: &str) -> Plan {
        let refreshed = |fault: &Fault| match fault.victim() == actor {
            true => Some(Fault { kind: fault.behaviour().with_fresh_data()?, ..fault.clone() }),
            false => Some(fault.clone()),
        };
        Plan(self.0.iter().filter_map(refreshed).collect())
    }

    /// Only the first fault of a plan may leave one.
    pub(crate) fn debt(&self) -> Option<Debt> {
        self.0.first().and_then(|first| first.behaviour().debt(&first.at))
    }

    pub(crate) fn obligation(&self, history: &History) -> Option<Obligation> {
        // A run ends with its spec changes, even if the server has refused them.
        let debt =
            self.debt().filter(|it| history.has_injected(0) || matches!(it, Debt::Conformance { .. }))?;
        Some(Obligation { since: history.strike(0)?.0, debt })
    }

    /// The [gentler](Behaviour::gentler) form of its first fault, by itself.
    pub(crate) fn gentler(&self) -> Option<Plan> {
        let first = self.0.first()?;
        Some(Plan(vec![Fault { kind: first.behaviour().gentler()?, ..first.clone() }]))
    }

    /// What its faults excuse in a history.
    pub(crate) fn tolerances(&self, history: &History) -> Vec<Tolerance> {
        let injected = self.0.iter().enumerate().filter(|(position, _)| history.has_injected(*position));
        let of_one = |(position, fault): (usize, &Fault)| {
            Some(fault.behaviour().tolerances(&Trail::of(fault, position, history)?))
        };
        injected.filter_map(of_one).flatten().collect()
    }

    /// Refuses a plan that needs the requests of an actor which the gateway does not see.
    pub(crate) fn check_reach(&self, scenario: &Scenario) -> Result<()> {
        for fault in &self.0 {
            let pasts =
                fault.phases().into_iter().flat_map(|phase| phase.levers).filter_map(|lever| match lever {
                    Lever::Rewind { before, .. } => Some(before.request.actor),
                    _ => None,
                });
            let mut actors = [fault.victim(), fault.at.actor().clone()].into_iter().chain(pasts);
            if let Some(actor) = actors.find(|actor| scenario.is_out_of_reach(actor)) {
                return Err(scenario.place.mistake(format_args!(
                    "the plan's {} cannot be made: {}; a hunt there may find another way to the same flaw",
                    fault.name(),
                    out_of_reach(&actor)
                )));
            }
        }
        Ok(())
    }
}

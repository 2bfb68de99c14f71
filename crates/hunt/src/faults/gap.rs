//! From a write on, a controller hears nothing of that resource. Its watch then expires, and it must list again.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};
use shakedown_objects::route::Verb;
use shakedown_objects::{Str, wire};

use super::behaviour::{Behaviour, Family, Lever, Moment, Packing, Phase, Span, Voice, read};
use super::lag::hears_nothing;
use super::site::{Site, Worth};
use super::trail::{Trail, Wait};
use crate::history::{Call, Entry, Tolerance, Tolerated};
use crate::model::world;
use crate::plan::{FaultKind, Occasion};

pub(super) static FAMILY: Family = Family {
    name: "gap",
    saved_as: &["gap"],
    read: read::<Gap>,
    offers,
    at_rest: None,
    absent: |_| "no controller watches a resource that changes",
    span: Span::Promising,
    at_length: None,
    leaves_no_trace: false,
    packing: Packing::OnceInAStep,
    turns: 4,
    page: |symptoms| symptoms.unless_it_overwrites("missed-event"),
};

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
enum Gap {
    Gap { watcher: Str },
}

fn offers(site: &Site) -> Vec<(FaultKind, Worth)> {
    let tested = site.watchers().filter(|watcher| site.terrain.scenario.tests(watcher));
    tested.map(|watcher| (FaultKind::of(&Gap::Gap { watcher: watcher.clone() }), Worth::Major)).collect()
}

impl Gap {
    fn is_about(&self, trail: &Trail, call: &Call) -> bool {
        let Gap::Gap { watcher } = self;
        call.interest().is_some_and(|(actor, resource)| actor == *watcher && resource == trail.at.resource())
    }
}

impl Behaviour for Gap {
    fn moment(&self) -> Moment {
        Moment::Alongside
    }

    fn phases(&self, at: &Occasion) -> Vec<Phase> {
        let Gap::Gap { watcher } = self;
        vec![
            Phase::first([Lever::Lag((watcher.clone(), at.resource())), Lever::Pass]),
            Phase::then([Lever::Expire], "finds that its watch has expired, and must list again"),
        ]
    }

    fn blow(&self, at: &Occasion, voice: Voice) -> String {
        hears_nothing(at, voice)
    }

    /// client-go backs off for about a second first, and watches again once it has the list.
    fn awaits(&self, trail: &Trail) -> Option<Wait> {
        let (mut expired, mut renewed) = (0, 0);
        for entry in &trail.history.entries()[*trail.phases.get(1)?..] {
            let (Entry::Event { request, .. } | Entry::Response { request, code: 200, .. }) = entry else {
                continue;
            };
            let call = trail.history.call(*request).filter(|call| self.is_about(trail, call));
            match (entry, call.and_then(|call| call.verb())) {
                (Entry::Event { frame, .. }, Some(_)) => {
                    expired += usize::from(wire::event(frame).is_some_and(|(sort, _)| sort == "ERROR"))
                }
                (_, Some(Verb::Watch)) => renewed += 1,
                _ => {}
            }
        }
        (renewed < expired.max(1)).then_some(Wait::Surely("it never watches again"))
    }

    /// A gap can hide the whole life of an object that the controller made itself. Nearly every controller then
    /// needs its periodic resync.
    fn tolerances(&self, trail: &Trail) -> Vec<Tolerance> {
        let (Gap::Gap { watcher }, history) = (self, trail.history);
        let (mut made, mut tolerances) = (HashSet::new(), Vec::new());
        for (position, change) in history.changes_in(trail.phase(0)) {
            let object = change.subject();
            if change.before.is_none() && history.cause(change).is_some_and(|call| self.is_about(trail, call))
            {
                made.insert(object.uid());
            } else if change.after.is_none() && made.contains(object.uid()) {
                let kind = object.kind();
                tolerances.push(Tolerance {
                    of: Tolerated::SlowRecovery,
                    objects: [world::stable_label(object)].into(),
                    span: history.until_rest(position),
                    why: format!("{watcher} needs a resync if a {kind} that it made comes and goes while its watch is broken"),
                    habit: Some("needs-resync"),
                });
            }
        }
        tolerances
    }

    fn with_fresh_data(&self) -> Option<FaultKind> {
        None
    }

    fn watcher(&self) -> Option<&Str> {
        let Gap::Gap { watcher } = self;
        Some(watcher)
    }
}

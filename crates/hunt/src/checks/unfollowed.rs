//! Which children have not followed a change of their parent's spec.
//!
//! An object with a past differs from a new one in many harmless ways: revisions, restart times, records of what was. So a
//! difference counts only if the spec decides that field, or if something has been lost.

use std::collections::HashSet;

use base64::prelude::{BASE64_STANDARD, Engine};
use shakedown_objects::nesting::deeper;
use shakedown_objects::{Value, json, wire};
use shakedown_specs::content;

use super::case::Case;
use super::naming::Authors;
use super::outcome::Outcome;
use crate::history::{Baseline, Record, Tolerated};
use crate::model::state::{Difference, Expectation, What, masked_fields};
use crate::model::world;

/// They hold data, or stand for work that was done with an earlier spec.
const KEPT: [&str; 5] = ["PersistentVolumeClaim", "PersistentVolume", "Job", "ReplicaSet", "Revision"];
const SHORTEST_HASH: usize = 5;

pub(super) struct Comparison<'a> {
    pub case: &'a Case<'a>,
    pub baseline: &'a Baseline,
    /// Knows what varies by itself in the baseline.
    pub expected: &'a Expectation,
    /// What varies by itself with the other spec.
    pub noise: Vec<Difference>,
}

fn is_at_the_place_of(one: &Difference, other: &Difference) -> bool {
    one.object == other.object && one.field() == other.field()
}

fn is_extra(difference: &Difference) -> bool {
    matches!(difference.what, What::Count { expected, found, .. } if found > expected)
}

fn is_lost(difference: &Difference) -> bool {
    match &difference.what {
        What::Count { found, .. } => *found == 0,
        What::Field { field, found, .. } => found.is_none() && !field.contains("metadata."),
    }
}

fn holds(whole: &Value, part: &Value) -> bool {
    let mut within = whole.entries().map(|(_, it)| it).chain(whole.items());
    whole == part || within.any(|it| deeper(|| holds(it, part)))
}

/// A default that the server has taken from another field, as a pull policy from an image's tag, stays when that changes.
fn is_a_default(difference: &Difference, outcomes: [&Outcome; 2]) -> bool {
    let (Some(field), label) = (difference.field(), difference.object.label()) else { return false };
    let births = outcomes.map(|Outcome { record: Record { history, .. }, .. }| {
        let birth =
            history.changes().find(|it| it.before.is_none() && world::stable_label(it.subject()) == label)?;
        let sent = wire::body(&history.cause(birth)?.body);
        Some([&sent, birth.subject()].map(|object| masked_fields(object).contains_key(field)))
    });
    births.contains(&Some([false, true]))
        && !births.contains(&Some([true, true]))
        && !field.contains("metadata.")
}

fn has_a_hash(name: &str) -> bool {
    let is_one = |word: &str| {
        let has = |is: fn(&u8) -> bool| word.as_bytes().iter().any(is);
        word.len() >= SHORTEST_HASH
            && (has(u8::is_ascii_digit) || word.bytes().all(|it| it.is_ascii_hexdigit()))
    };
    name.split(['-', '.']).skip(1).any(is_one)
}

impl Comparison<'_> {
    /// `wanted` has had the new spec from the start, and `from` the old one.
    pub fn unfollowed(&self, from: Option<&Outcome>, found: &Outcome, wanted: &Outcome) -> Vec<Difference> {
        let between = |one: &Outcome, other: &Outcome| {
            self.expected.changes(one.present.snapshot(), other.present.snapshot())
        };
        let (wrong, due) =
            (between(wanted, found), from.map(|from| between(wanted, from)).unwrap_or_default());
        let is_of_the_spec = |difference: &Difference| match &difference.what {
            What::Field { expected: Some(text), .. }
                if due.iter().any(|it| is_at_the_place_of(it, difference)) =>
            {
                json::parse(text.as_bytes()).is_ok_and(|value| holds(&content(&wanted.object), &value))
                    && !difference.nature().contains("annotations")
            }
            _ => false,
        };
        // An object that neither spec gives by itself shows that the controller keeps such objects as a history.
        let histories = HashSet::<_>::from_iter(
            wrong
                .iter()
                .filter(|it| is_extra(it) && from.is_some() && !due.contains(it))
                .map(|it| &it.object.kind),
        );
        let counts = |it: &&Difference| {
            (due.contains(it) || is_lost(it) || is_of_the_spec(it))
                && !histories.contains(&it.object.kind)
                && self.is_of_a_child(it, found, wanted)
                && !self.is_noise(it, found)
                && !self.is_kept(it, found)
                && !is_a_default(it, [from.unwrap_or(found), wanted])
        };
        wrong.iter().filter(counts).cloned().collect()
    }

    fn is_of_a_child(&self, difference: &Difference, found: &Outcome, wanted: &Outcome) -> bool {
        let label = difference.object.label();
        let is_theirs = |outcome: &&Outcome| {
            let authors = Authors::of(outcome.record, self.case.scenario);
            authors.made_by_a_controller.contains(&label)
                || authors.of_the_user.contains(&label) && authors.of_a_controller.contains(&label)
        };
        let is_set_by_others = |field: &str| field.starts_with("status") || field == "spec.nodeName";
        label != world::stable_label(&found.object)
            && !difference.field().is_some_and(is_set_by_others)
            && [found, wanted].iter().any(is_theirs)
    }

    fn is_noise(&self, difference: &Difference, found: &Outcome) -> bool {
        difference.is_of_a_mask()
            || self.noise.iter().any(|it| {
                is_at_the_place_of(it, difference)
                    || it.field().is_none() && it.object.kind == difference.object.kind
            })
            || self.baseline.has_a_rhythm_for(difference)
            || self.case.tolerates(Tolerated::Difference, &difference.object.label(), found.span.end)
    }

    fn is_kept(&self, difference: &Difference, found: &Outcome) -> bool {
        let (kind, object) = (&difference.object.kind.1, found.present.living(&difference.object.label()));
        let is_done = object.is_some_and(|it| kind == "Pod" && it.at("spec.restartPolicy") != "Always");
        let is_generated = || kind == "Secret" && object.is_some_and(|it| !self.is_a_copy(it, found));
        KEPT.iter().any(|kept| kind.ends_with(kept)) && kind != "CronJob"
            || is_done
            || difference.nature().starts_with("spec.volumeClaimTemplates")
            || is_extra(difference) && (has_a_hash(&difference.object.name) || is_generated())
    }

    /// Whether a Secret holds only what the user has written somewhere.
    fn is_a_copy(&self, secret: &Value, Outcome { record, .. }: &Outcome) -> bool {
        let authors = Authors::of(record, self.case.scenario);
        let versions = record.history.start.iter().chain(record.history.changes().map(|it| it.subject()));
        let given =
            Vec::from_iter(versions.filter(|it| authors.of_the_user.contains(&world::stable_label(it))));
        secret["data"].entries().all(|(_, encoded)| {
            let plain = BASE64_STANDARD.decode(encoded.text()).unwrap_or_default();
            let forms = [encoded.clone(), String::from_utf8_lossy(&plain).as_ref().into()];
            given.iter().any(|object| forms.iter().any(|form| holds(&content(object), form)))
        })
    }
}

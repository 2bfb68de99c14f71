//! One request gets an answer that is common in production, and that a plain 500 does not stand for.

use serde::{Deserialize, Serialize};
use shakedown_cluster::Refusal;
use shakedown_objects::route::Verb;

use super::behaviour::{Behaviour, Family, Lever, Moment, Packing, Phase, Span, TIMED_OUT, Voice, read};
use super::site::{Site, Worth};
use super::trail::{Trail, Wait};
use crate::plan::{FaultKind, Occasion};

pub(super) static FAMILY: Family = Family {
    name: "refusal",
    saved_as: &["over-quota", "denied", "unavailable", "stored-then-error", "stored-then-timeout"],
    read: read::<Answer>,
    offers,
    at_rest: None,
    absent: |_| "no controller writes",
    span: Span::Ordinary,
    at_length: None,
    leaves_no_trace: false,
    packing: Packing::Freely,
    turns: 2,
    page: |symptoms| symptoms.unless_it_overwrites("outage"),
};

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
enum Answer {
    OverQuota,
    /// By an admission webhook.
    Denied,
    Unavailable,
    /// With `Retry-After`, so client-go sends the write again by itself.
    StoredThenError,
    /// kube-rs sends the write again after this one.
    StoredThenTimeout,
}

fn offers(site: &Site) -> Vec<(FaultKind, Worth)> {
    if !site.is_a_tested_write() {
        return Vec::new();
    }
    let (request, is_first) = (&site.sighting.request, site.circumstances.is_first_of_its_sort);
    let (is_whole, creates) = (request.subresource.is_empty(), site.circumstances.creates);
    let once = |worth| if is_first { worth } else { Worth::Pruned };
    let is_counted = request.verb == Verb::Create && is_whole && !request.namespace.is_empty();
    let offers = [
        (Answer::OverQuota, is_counted, Worth::major_if(is_first, Worth::Minor)),
        (Answer::Denied, is_whole, once(Worth::Major)),
        (Answer::Unavailable, true, once(Worth::Minor)),
        (Answer::StoredThenError, true, Worth::major_if(creates, once(Worth::Minor))),
        (Answer::StoredThenTimeout, creates, Worth::Minor),
    ];
    let possible = offers.into_iter().filter(|(_, is_possible, _)| *is_possible);
    possible.map(|(answer, _, worth)| (FaultKind::of(&answer), worth)).collect()
}

impl Behaviour for Answer {
    fn moment(&self) -> Moment {
        match self {
            Answer::OverQuota | Answer::Denied | Answer::Unavailable => Moment::Before,
            Answer::StoredThenError | Answer::StoredThenTimeout => Moment::After,
        }
    }

    fn phases(&self, _: &Occasion) -> Vec<Phase> {
        vec![Phase::first([match self {
            Answer::OverQuota => Lever::Refuse(Refusal::Quota),
            Answer::Denied => Lever::Refuse(Refusal::Webhook),
            Answer::Unavailable => Lever::Refuse(Refusal::Unavailable),
            Answer::StoredThenError => Lever::Refuse(Refusal::StorageDown),
            Answer::StoredThenTimeout => Lever::Fail(TIMED_OUT),
        }])]
    }

    fn blow(&self, at: &Occasion, voice: Voice) -> String {
        let stored = |code| format!("gets a {code} for {}, though it is stored", voice.stored_write(at));
        match self {
            Answer::OverQuota => format!("gets a 403 from a quota for {}", at.deed()),
            Answer::Denied => format!("gets a 400 from an admission webhook for {}", at.deed()),
            Answer::Unavailable => format!("gets a 503 with Retry-After for {}", at.deed()),
            Answer::StoredThenError => stored(500),
            Answer::StoredThenTimeout => stored(TIMED_OUT),
        }
    }

    fn awaits(&self, trail: &Trail) -> Option<Wait> {
        trail.awaits_a_retry(|_| true)
    }

    fn with_fresh_data(&self) -> Option<FaultKind> {
        Some(FaultKind::of(self))
    }
}

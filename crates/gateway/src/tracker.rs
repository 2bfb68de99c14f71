//! Counts requests, springs traps on chosen ones, and measures how many overlap.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use parking_lot::Mutex;
use shakedown_objects::Str;
use shakedown_objects::route::Verb;

use crate::trap::{self, Action, Moment, Trap};
use crate::{Call, Verdict};

/// Which requests are meant. What is `None` may be anything.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Filter {
    pub actor: Option<Str>,
    pub verb: Option<Verb>,
    /// `pods`, or `statefulsets.apps`.
    pub resource: Option<Str>,
    /// `Some("")` means the object itself.
    pub subresource: Option<Str>,
}

impl Filter {
    /// One actor's requests with one verb, for a resource and any of its subresources.
    pub fn new(actor: &str, verb: Verb, resource: &str) -> Self {
        Filter {
            actor: Some(actor.into()),
            verb: Some(verb),
            resource: Some(resource.into()),
            subresource: None,
        }
    }

    /// The narrowest filter that covers a call. Only actors' requests for resources are tracked.
    fn of(call: &Call) -> Option<Self> {
        let (actor, route) = call.actor.as_ref().zip(call.route.as_ref())?;
        Some(Filter {
            subresource: Some(route.subresource.clone()),
            ..Filter::new(actor, route.verb, &route.qualified_resource())
        })
    }

    fn covers(&self, narrow: &Filter) -> bool {
        fn allows<T: PartialEq>(wanted: &Option<T>, found: &Option<T>) -> bool {
            wanted.is_none() || wanted == found
        }
        allows(&self.actor, &narrow.actor)
            && allows(&self.verb, &narrow.verb)
            && allows(&self.resource, &narrow.resource)
            && allows(&self.subresource, &narrow.subresource)
    }
}

/// Counting a request and deciding its fate are one step under one lock, so among any number of concurrent
/// requests exactly one is the nth.
#[derive(Default)]
pub struct Tracker(Mutex<State>);

#[derive(Default)]
struct State {
    counts: HashMap<Filter, usize>,
    traps: Vec<Trap>,
    overlaps: Vec<(Filter, Duration, Overlap)>,
}

fn count(counts: &HashMap<Filter, usize>, filter: &Filter) -> usize {
    counts.iter().filter(|(sort, _)| filter.covers(sort)).map(|(_, count)| count).sum()
}

impl Tracker {
    /// How many such requests have come since the gateway started, failed ones included.
    pub fn count(&self, filter: &Filter) -> usize {
        count(&self.0.lock().counts, filter)
    }

    /// The same for each actor, verb and resource that has had a request.
    pub fn counts(&self) -> Vec<(Str, Verb, Str, usize)> {
        let row = |(sort, count): (&Filter, &usize)| {
            Some((sort.actor.clone()?, sort.verb?, sort.resource.clone()?, *count))
        };
        self.0.lock().counts.iter().filter_map(row).collect()
    }

    /// Answers one request with an error, and keeps it from the server: the one with which the count reaches
    /// `nth`, or the next if it has already.
    pub fn fail_nth(&self, filter: Filter, nth: usize, code: u16) {
        let State { counts, traps, .. } = &mut *self.0.lock();
        let spared = nth.saturating_sub(count(counts, &filter) + 1);
        let covers = Box::new(move |call: &Call| Filter::of(call).is_some_and(|sort| filter.covers(&sort)));
        traps.push(Trap { covers, moment: Moment::BeforeServer, spared, action: Action::Fail(code) });
    }

    /// Of several that are due for one request, the one that was set first takes it.
    pub fn set_trap(&self, trap: Trap) {
        self.0.lock().traps.push(trap);
    }

    /// From now on, holds each such request for `delay`, and records how many are in flight together.
    pub fn measure_overlap(&self, filter: Filter, delay: Duration) -> Overlap {
        let overlap = Overlap::default();
        self.0.lock().overlaps.push((filter, delay, overlap.clone()));
        overlap
    }

    /// Counts a request. It waits only if its overlap is being measured.
    pub(crate) async fn admit(&self, call: &Arc<Call>) -> Admission {
        let (mut admission, sort, mut longest_delay) = (Admission::default(), Filter::of(call), None);
        {
            let State { counts, traps, overlaps } = &mut *self.0.lock();
            admission.verdict = trap::spring(traps, Moment::BeforeServer, call);
            let Some(sort) = sort else { return admission };
            *counts.entry(sort.clone()).or_default() += 1;
            for (_, delay, overlap) in overlaps.iter().filter(|(filter, ..)| filter.covers(&sort)) {
                overlap.enter();
                admission.overlaps.push(overlap.clone());
                longest_delay = longest_delay.max(Some(*delay));
            }
        }
        if let Some(delay) = longest_delay {
            tokio::time::sleep(delay).await;
        }
        admission
    }

    /// The verdict of a trap, once the server has acted.
    pub(crate) fn dismiss(&self, call: &Arc<Call>) -> Option<Verdict> {
        trap::spring(&mut self.0.lock().traps, Moment::BeforeReply, call)
    }
}

#[derive(Clone, Default)]
pub struct Overlap(Arc<Gauge>);

#[derive(Default)]
struct Gauge {
    in_flight: AtomicUsize,
    peak: AtomicUsize,
}

impl Overlap {
    /// The most requests that have been in flight together.
    pub fn peak(&self) -> usize {
        self.0.peak.load(Ordering::SeqCst)
    }

    fn enter(&self) {
        self.0.peak.fetch_max(self.0.in_flight.fetch_add(1, Ordering::SeqCst) + 1, Ordering::SeqCst);
    }
}

/// A request is in flight for as long as this lives.
#[derive(Default)]
pub(crate) struct Admission {
    /// That of a trap.
    pub verdict: Option<Verdict>,
    overlaps: Vec<Overlap>,
}

impl Drop for Admission {
    fn drop(&mut self) {
        for overlap in &self.overlaps {
            overlap.0.in_flight.fetch_sub(1, Ordering::SeqCst);
        }
    }
}

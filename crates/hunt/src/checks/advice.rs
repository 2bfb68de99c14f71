//! Habits that are no race, and invite one or load the server. They never fail a hunt.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use shakedown_objects::route::{RequestId, Route, Verb};

use crate::history::{Call, Entry, History, Precondition};
use crate::model::world;
use crate::scenario::Scenario;

/// Beyond the one with which each watch begins.
const LISTS_THAT_ARE_A_HABIT: isize = 3;
/// So many of one read while nothing changes, over so long, are more than a burst of events explains.
const POLLING: (usize, Duration) = (5, Duration::from_secs(1));

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Advice {
    /// `no-op-write`, `unguarded-status`, `unguarded-delete`, `repeated-list`, `polling`, `needs-resync` or
    /// `unrepaired-drift`.
    pub habit: String,
    pub text: String,
}

impl Advice {
    pub(crate) fn new(habit: &str, text: String) -> Advice {
        Advice { habit: habit.to_owned(), text }
    }

    /// What the controllers do in a run without faults.
    pub(crate) fn of(history: &History, scenario: &Scenario) -> BTreeSet<Advice> {
        let effective: HashSet<RequestId> = history.changes().filter_map(|change| change.origin).collect();
        let (mut advice, mut lists, mut watches) = (BTreeSet::new(), HashMap::new(), HashMap::new());
        let mut idle_reads: HashMap<String, (usize, Duration)> = HashMap::new();
        // Over a day, any periodic requeue would look like polling.
        let end = if history.leaps() > 0 { history.end_of_steps() } else { history.len() };
        for (position, entry) in history.entries()[..end].iter().enumerate() {
            let (request, succeeded) = match entry {
                Entry::Response { request, code, .. } => (*request, *code < 300),
                Entry::Change(change) if !world::is_chatter_object(change.subject()) => {
                    idle_reads.clear();
                    continue;
                }
                _ => continue,
            };
            let known = history.call(request).and_then(|call| of_interest(call, history, scenario));
            let (Some((call, actor, route)), time) = (known, history.time(position)) else { continue };
            let (resource, precondition) = (&route.resource, Precondition::of(call));
            let mut say = |habit, text: String| advice.insert(Advice::new(habit, format!("{actor} {text}")));
            let edits = matches!(route.verb, Verb::Update | Verb::Patch) && succeeded;
            if edits && !effective.contains(&request) {
                say("no-op-write", format!("sends writes of {resource} that change nothing"));
            }
            // An apply names the fields that its author owns, and leaves the others alone.
            if edits && route.subresource == "status" && !call.is_apply && !precondition.guards_content() {
                say("unguarded-status", format!("writes the status of {resource} with no precondition"));
            }
            if route.verb == Verb::Delete && succeeded && !precondition.uid && !precondition.version {
                say("unguarded-delete", format!("deletes {resource} by name, with no UID precondition"));
            }
            let line = format!("{:?} {}?{}", call.process, call.line, call.query);
            if matches!(route.verb, Verb::Get | Verb::List) {
                let (count, first) = idle_reads.entry(line.clone()).or_insert((0, time));
                *count += 1;
                if *count >= POLLING.0 && time - *first >= POLLING.1 {
                    say("polling", format!("polls {resource} while nothing changes; a watch would tell it"));
                }
            }
            match route.verb {
                Verb::List => *lists.entry((actor, resource, call.process, line)).or_insert(0) += 1,
                Verb::Watch => *watches.entry((resource, call.process)).or_insert(0) += 1,
                _ => {}
            }
        }
        advice.extend(lists.into_iter().filter_map(|((actor, resource, process, _), count)| {
            let text = format!("{actor} lists {resource} again and again; a cache would spare the server");
            let unwatched = count - watches.get(&(resource, process)).unwrap_or(&0);
            (unwatched >= LISTS_THAT_ARE_A_HABIT).then_some(Advice::new("repeated-list", text))
        }));
        advice
    }
}

fn of_interest<'a>(
    call: &'a Call,
    history: &History,
    scenario: &Scenario,
) -> Option<(&'a Call, &'a str, &'a Route)> {
    let (actor, route) = call.actor.as_deref().zip(call.route.as_ref())?;
    (scenario.tests(actor) && !call.is_dry_run() && !history.is_chatter(route))
        .then_some((call, actor, route))
}

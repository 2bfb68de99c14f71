//! Habits that are no race, and invite one or load the server. They never fail a hunt.

use std::collections::{BTreeMap, HashMap, HashSet};

use shakedown_gateway::{Call, Traffic};
use shakedown_objects::route::{RequestId, Route, Verb, query_pairs};

use crate::history::{Entry, History};
use crate::precondition::Precondition;
use crate::scenario::Scenario;
use crate::world;

/// An informer lists once, and a second time may be chance.
const LISTS_THAT_ARE_A_HABIT: usize = 3;
/// So many of one read while nothing changes are more than a burst of events explains.
const READS_THAT_ARE_POLLING: usize = 8;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Advice {
    /// `no-op-write`, `unguarded-status`, `unguarded-delete`, `repeated-list`, `polling` or `needs-resync`.
    pub habit: &'static str,
    pub text: String,
}

impl Advice {
    pub(crate) fn needs_resync(actor: &str, kind: &str) -> Advice {
        let text = format!(
            "{actor} needs a resync if a {kind} that it made comes and goes while its watch is broken"
        );
        Advice { habit: "needs-resync", text }
    }

    /// What the controllers do in a run that nothing disturbs.
    pub(crate) fn of(calm: &History, scenario: &Scenario) -> Vec<Advice> {
        let effective: HashSet<RequestId> = calm.changes().filter_map(|change| change.origin).collect();
        let (mut lists, mut idle_reads) = (HashMap::<String, usize>::new(), HashMap::<String, usize>::new());
        let mut advice = BTreeMap::new();
        for entry in &calm.entries {
            let (request, code) = match entry {
                Entry::Traffic(Traffic::Response { request, code, .. }) => (request, *code),
                Entry::Change(change) if !world::is_chatter_object(world::subject(change)) => {
                    idle_reads.clear();
                    continue;
                }
                _ => continue,
            };
            let Some((call, actor, route)) = calm.call(*request).and_then(|call| of_interest(call, scenario))
            else {
                continue;
            };
            let tally = |counts: &mut HashMap<String, usize>| {
                let count =
                    counts.entry(format!("{:?} {call}?{}", call.credential, call.query())).or_default();
                *count += 1;
                *count
            };
            let (resource, succeeded, precondition) = (&route.resource, code < 300, Precondition::of(call));
            let mut say =
                |habit, text: String| advice.insert((habit, actor, resource), format!("{actor} {text}"));
            let edits = matches!(route.verb, Verb::Update | Verb::Patch) && succeeded;
            if edits && !effective.contains(request) {
                say("no-op-write", format!("sends writes of {resource} that change nothing"));
            }
            // An apply names the fields that its author owns, and leaves the others alone.
            let is_apply = call.content_type().contains("apply-patch");
            if edits && route.subresource == "status" && !is_apply && !precondition.guards_content() {
                say("unguarded-status", format!("writes the status of {resource} with no precondition"));
            }
            if route.verb == Verb::Delete && succeeded && !precondition.uid && !precondition.version {
                say("unguarded-delete", format!("deletes {resource} by name, with no UID precondition"));
            }
            if route.verb == Verb::List && tally(&mut lists) >= LISTS_THAT_ARE_A_HABIT {
                say(
                    "repeated-list",
                    format!("lists {resource} again and again; a cache would spare the server"),
                );
            }
            if matches!(route.verb, Verb::Get | Verb::List)
                && tally(&mut idle_reads) >= READS_THAT_ARE_POLLING
            {
                say("polling", format!("polls {resource} while nothing changes; a watch would tell it"));
            }
        }
        advice.into_iter().map(|((habit, ..), text)| Advice { habit, text }).collect()
    }
}

fn of_interest<'a>(call: &'a Call, scenario: &Scenario) -> Option<(&'a Call, &'a str, &'a Route)> {
    let (actor, route) = call.actor.as_deref().zip(call.route.as_ref())?;
    let is_dry = query_pairs(call.query()).any(|(key, _)| key == "dryRun");
    (scenario.tests(actor) && !is_dry && !world::is_chatter(&route.group, &route.resource))
        .then_some((call, actor, route))
}

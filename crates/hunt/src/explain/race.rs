//! Which kind of race a violation most likely is, so that a finding can name the page with its cure.

use shakedown_objects::Value;
use shakedown_objects::route::Verb;

use crate::checks::lost_update;
use crate::faults::{Lever, Symptoms};
use crate::history::{History, Precondition};
use crate::model::pods::claims;
use crate::model::violation::Violation;
use crate::model::world::Change;
use crate::plan::{Fault, Plan};
use crate::scenario::Scenario;

/// `None` without a fault, which makes no race.
pub(crate) fn page(
    scenario: &Scenario,
    plan: &Plan,
    history: &History,
    violation: &Violation,
) -> Option<String> {
    // Whatever led up to a plain restart, it is the restart that the controller failed to bear.
    let is_a_restart = |fault: &&Fault| {
        fault.phases().last().is_some_and(|last| matches!(last.levers[..], [Lever::Restart]))
    };
    let decisive = plan.0.iter().find(is_a_restart).or(plan.0.iter().max_by_key(|fault| fault.rank()))?;
    let culprit = history.changes().find(|change| Some(change.revision) == violation.evidence.culprit);
    let name = match culprit {
        _ if violation.check == lost_update::CHECK.name => "lost-update",
        Some(change) if shares_a_claim(change, history) => "unfenced-resource",
        _ => (decisive.family().page)(Symptoms {
            overwrites: culprit.is_some_and(|change| overwrites(change, history, scenario)),
            recovers_when_forced: violation.recovers_when_forced == Some(true),
        }),
    };
    Some(format!("docs/races/{name}.md"))
}

/// Whether a change is of a pod that mounts a claim which another unfinished pod mounts too.
fn shares_a_claim(culprit: &Change, history: &History) -> bool {
    let (world, pod) = (history.world_at(Some(culprit.revision)), culprit.subject());
    let mounted = claims(pod);
    world.all().any(|other| other.uid() != pod.uid() && !claims(other).is_disjoint(&mounted))
}

/// Whether a controller wrote with no precondition, or put back what another had changed.
fn overwrites(culprit: &Change, history: &History, scenario: &Scenario) -> bool {
    let author = history.author(culprit).filter(|author| scenario.tests(author));
    let (Some(author), Some(call)) = (author, history.cause(culprit)) else {
        return false;
    };
    let Some((before, after)) = culprit.versions() else { return false };
    let edits = call.route.as_ref().is_some_and(|route| matches!(route.verb, Verb::Update | Verb::Patch));
    let earlier = history.changes().take_while(|change| change.revision < culprit.revision);
    let mut of_others = earlier.filter(|change| history.author(change) != Some(author));
    let undoes = |change: &Change| {
        let theirs = change.versions();
        theirs.is_some_and(|theirs| theirs.1.uid() == after.uid() && reverts((before, after), theirs))
    };
    edits && (!Precondition::of(call).guards_content() || of_others.any(undoes))
}

/// Each is a value before and after a change.
fn reverts(ours: (&Value, &Value), theirs: (&Value, &Value)) -> bool {
    let within = |key: &str| reverts((&ours.0[key], &ours.1[key]), (&theirs.0[key], &theirs.1[key]));
    ours.0 != ours.1 && (ours == (theirs.1, theirs.0) || ours.0.entries().any(|(key, _)| within(key)))
}

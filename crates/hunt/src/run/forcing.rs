//! Which objects a forced reconcile touches.

use std::collections::HashSet;

use shakedown_objects::Value;

use super::stage::Stage;
use crate::history::Record;
use crate::model::USER;
use crate::model::world::DEFINITION;

/// The paths of the user's objects, of the kinds that a controller reads.
pub(super) fn paths(stage: &Stage, record: &Record) -> Vec<String> {
    let (history, present) = (stage.journal.read(), &stage.observer.present);
    let written = history.changes().filter(|change| history.is_by(USER, change));
    let uids: HashSet<&str> =
        written.map(|it| it.subject().uid()).chain(record.set_up.iter().map(String::as_str)).collect();
    let tested = history
        .calls_from(0)
        .filter(|call| call.actor.as_ref().is_some_and(|actor| stage.scenario.tests(actor)));
    let kinds: HashSet<&str> = tested
        .filter_map(|call| Some(present.catalog.of_route(call.route.as_ref()?)?.kind.as_str()))
        .collect();
    let is_meant =
        |it: &&Value| uids.contains(it.uid()) && kinds.contains(it.kind()) && it.kind() != DEFINITION;
    let meant = Vec::from_iter(present.world.all().filter(is_meant));
    drop(history);
    meant
        .into_iter()
        .filter(|object| stage.cluster.is_the_runs_own(object))
        .filter_map(|object| present.path_of(object))
        .collect()
}

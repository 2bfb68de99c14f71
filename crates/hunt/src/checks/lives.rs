//! When the objects of a run came, and which of them a controller has deleted.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use shakedown_objects::route::Verb;
use shakedown_objects::{Str, Value};

use crate::history::Record;
use crate::model::world;
use crate::scenario::Scenario;

pub(super) struct Deletion {
    pub actor: Str,
    pub position: usize,
    pub revision: u64,
    pub object: Value,
    /// The object as it was created, and whether a controller under test did that.
    pub birth: Option<(Value, bool)>,
}

/// By the objects' stable labels.
#[derive(Default)]
pub(super) struct Lives {
    pub births: HashMap<String, Vec<Value>>,
    /// Those that the controllers under test have asked for.
    pub deletions: BTreeMap<String, Vec<Deletion>>,
}

impl Lives {
    pub fn of(record: &Record, scenario: &Scenario) -> Arc<Lives> {
        record.reading(|| {
            let (history, ignored, mut lives) = (&record.history, record.ignored(scenario), Lives::default());
            let (mut living, mut births) = (HashMap::<String, HashSet<&str>>::new(), HashMap::new());
            for (position, change) in history.changes_in(0..history.len()) {
                let (object, call) = (change.subject(), history.cause(change));
                let tested = call.and_then(|call| call.actor.as_ref()).filter(|actor| scenario.tests(actor));
                let label = world::stable_label(object);
                if change.before.is_none() {
                    lives.births.entry(label.clone()).or_default().push(object.clone());
                    births.insert(object.uid(), (object.clone(), tested.is_some()));
                }
                let namesakes = living.entry(label.clone()).or_default();
                if change.after.as_ref().is_some_and(|after| !after.is_being_deleted()) {
                    namesakes.insert(object.uid());
                    continue;
                }
                namesakes.remove(object.uid());
                // The server deletes some objects along with another, as a Service's Endpoints.
                let is_its_delete = call.and_then(|call| call.route.as_ref()).is_some_and(|route| {
                    (matches!(route.verb, Verb::Delete | Verb::DeleteCollection)
                        || route.subresource == "eviction")
                        && record.catalog.of_route(route).is_some_and(|facts| facts.kind == object.kind())
                });
                let begins_the_end = change.before.as_ref().is_some_and(|before| !before.is_being_deleted());
                // To remove a spare with a generated name is to clean up.
                if let Some(actor) = tested.cloned()
                    && is_its_delete
                    && begins_the_end
                    && namesakes.is_empty()
                    && !ignored.covers(&world::kind_of(object), "")
                {
                    let birth = births.remove(object.uid());
                    let deletion = Deletion {
                        actor,
                        position,
                        revision: change.revision,
                        object: object.clone(),
                        birth,
                    };
                    lives.deletions.entry(label).or_default().push(deletion);
                }
            }
            lives
        })
    }

    pub fn deleted(&self, label: &str) -> usize {
        self.deletions.get(label).map_or(0, Vec::len)
    }
}

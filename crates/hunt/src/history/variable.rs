//! The custom resources whose specs a hunt can vary, as a baseline run shows them.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use shakedown_objects::{Str, Value};
use shakedown_specs::{Change, content, status};

use super::inventory::Inventory;
use super::record::Record;
use crate::model::USER;
use crate::model::world::{self, DEFINITION};
use crate::scenario::Scenario;

/// An object at a point of rest where it is still as the user has created it. So a run that creates it with another spec
/// differs from this one in nothing else.
pub(crate) struct Variable {
    /// The step that acted last.
    pub step: usize,
    /// The controller that works on it.
    pub keeper: Str,
    pub object: Value,
    pub changes: Vec<Change>,
    pub is_first_of_its_kind: bool,
}

impl Variable {
    pub fn all_in(record: &Record, scenario: &Scenario) -> Arc<Vec<Variable>> {
        record.reading(|| {
            let (history, course) = (&record.history, record.course(scenario));
            let of_the_user = history.changes().filter(|it| history.is_by(USER, it));
            let edits =
                Vec::from_iter(of_the_user.filter(|it| it.versions().is_some()).map(|it| it.subject()));
            let edits_of =
                |object: &Value| Vec::from_iter(edits.iter().filter(|it| it.uid() == object.uid()));

            let mut places = BTreeMap::<String, Vec<(&Inventory, &Str, &Value)>>::new();
            for rest in course.rests.iter().filter(|rest| scenario.rests_freely_after(rest.step)) {
                for (keeper, object) in &rest.parents {
                    let label = world::stable_label(object);
                    let is_as_created =
                        edits_of(object).iter().all(|edit| edit.revision() > object.revision());
                    if is_as_created && scenario.creates_before(rest.point, &label) {
                        places.entry(label).or_default().push((rest, keeper, object));
                    }
                }
            }

            let mut kinds = HashSet::new();
            let all = history.start.iter().chain(history.changes().map(|it| it.subject()));
            let definitions = Vec::from_iter(all.filter(|it| it.kind() == DEFINITION));
            let variables = places.into_values().filter_map(|places| {
                let (rest, keeper, object) = places.into_iter().min_by_key(|(rest, _, object)| {
                    (status::bad_signs(&object["status"]).len(), Reverse(rest.children.len()))
                })?;
                let versions = definitions.iter().map(|it| shakedown_specs::version_of(object, it));
                let mut changes = shakedown_specs::changes(object, versions.rev().find(|it| it.is_set())?);
                // The scenario's own changes are the surest to make sense.
                let own = edits_of(object)
                    .into_iter()
                    .filter_map(|it| Change::between(&content(object), &content(it)));
                changes.splice(..0, own);
                let is_first_of_its_kind = kinds.insert(object.kind());
                let (keeper, object) = (keeper.clone(), object.clone());
                Some(Variable { step: rest.step, keeper, object, changes, is_first_of_its_kind })
            });
            variables.collect()
        })
    }
}

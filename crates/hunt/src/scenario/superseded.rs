//! A controller may never see a step that the next one overtakes. It is then right to end up as if the user had
//! gone straight to the later one.

use std::ops::RangeInclusive;

use shakedown_objects::nesting::deeper;
use shakedown_objects::{Value, patch};

use super::{Action, Manifest, Scenario, Step};
use crate::model::catalog::{Address, Catalog};
use crate::model::target::Target;

/// The scenario with the writes to each object within a stretch folded into one, or `None` if that changes nothing.
pub(crate) fn without_superseded(
    scenario: &Scenario,
    stretch: &RangeInclusive<usize>,
    catalog: &Catalog,
) -> Option<Scenario> {
    let address = |step: &Step| match &step.action {
        Action::Apply(manifests) if manifests.len() == 1 => {
            catalog.address(&Target::of(&manifests[0].object)).ok()
        }
        Action::Patch { target, .. } | Action::Delete(target) => catalog.address(target).ok(),
        _ => None,
    };
    let existed_before = |object: &Address| {
        let in_setup = scenario.setup.iter().any(|manifest| {
            catalog.address(&Target::of(&manifest.object)).is_ok_and(|found| found == *object)
        });
        let last = scenario
            .steps
            .iter()
            .rfind(|step| step.number < *stretch.start() && address(step).as_ref() == Some(object));
        last.map_or(in_setup, |step| !matches!(step.action, Action::Delete(_)))
    };

    let (mut steps, mut folded_any) = (Vec::<Step>::new(), false);
    for step in &scenario.steps {
        let mut step = step.clone();
        if stretch.contains(&step.number) {
            // These waits may be for what is folded away, and a baseline run settles anyway.
            if step.awaited().is_some() {
                continue;
            }
            let object = address(&step).filter(|_| !step.refused);
            let same_object = |earlier: &Step| {
                stretch.contains(&earlier.number) && object.is_some() && address(earlier) == object
            };
            if let Some(position) = steps.iter().rposition(same_object)
                && let Some(action) = fold(&steps[position].action, &step.action)
            {
                let earlier = steps.remove(position);
                folded_any = true;
                let made_and_unmade =
                    matches!((&earlier.action, &action), (Action::Apply(_), Action::Delete(_)));
                if made_and_unmade && !object.as_ref().is_some_and(existed_before) {
                    continue;
                }
                step.action = action;
            }
        }
        steps.push(step);
    }
    folded_any.then(|| Scenario { steps, ..scenario.clone() })
}

/// One action with the effect of two on the same object. A deletion is never superseded.
fn fold(earlier: &Action, later: &Action) -> Option<Action> {
    Some(match (earlier, later) {
        (Action::Apply(_) | Action::Patch { .. }, Action::Delete(_))
        | (Action::Apply(_), Action::Apply(_)) => later.clone(),
        (Action::Apply(manifests), Action::Patch { merge, .. }) => {
            let object = patch::merge(&manifests[0].object, merge).ok()?;
            Action::Apply(vec![Manifest { object, place: manifests[0].place.clone() }])
        }
        (Action::Patch { merge: first, .. }, Action::Patch { target, merge }) => {
            Action::Patch { target: target.clone(), merge: compose(first, merge) }
        }
        (Action::Patch { merge, .. }, Action::Apply(manifests)) => {
            let object =
                patch::merge(&Value::Map(Default::default()), &compose(merge, &manifests[0].object)).ok()?;
            Action::Apply(vec![Manifest { object, place: manifests[0].place.clone() }])
        }
        _ => return None,
    })
}

/// Two merge patches as one. Unlike applying one to the other, this keeps the nulls.
fn compose(first: &Value, second: &Value) -> Value {
    if first.as_map().is_none() || second.as_map().is_none() {
        return second.clone();
    }
    let mut both = first.clone();
    second
        .entries()
        .for_each(|(key, value)| both[key.as_str()] = deeper(|| compose(&first[key.as_str()], value)));
    both
}

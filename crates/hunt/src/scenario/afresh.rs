//! A scenario in which an object is created with the spec that a run has changed it to.

use shakedown_objects::Value;

use super::{Action, Manifest, Scenario, Step};
use crate::model::violation::Point;
use crate::model::world;

fn is_of(manifest: &Manifest, label: &str) -> bool {
    world::label_of(&manifest.object) == label
}

impl Scenario {
    fn steps_before(&self, point: Point) -> impl Iterator<Item = &Step> {
        self.steps.iter().filter(move |step| Point::BeforeStep(step.number) < point)
    }

    /// Whether one manifest, and no second, has applied the object with that label by then.
    pub(crate) fn creates_before(&self, point: Point, label: &str) -> bool {
        let applied = self.steps_before(point).flat_map(|step| match &step.action {
            Action::Apply(manifests) if !step.refused => manifests.as_slice(),
            _ => &[],
        });
        self.setup.iter().chain(applied).filter(|manifest| is_of(manifest, label)).count() == 1
    }

    /// Up to a point, with all but the metadata of one object replaced. It has no rules, which are about the old spec.
    pub(crate) fn creating_afresh(&self, label: &str, replacement: &Value, point: Point) -> Scenario {
        let steps = self.steps_before(point).filter(|step| step.awaited().is_none()).cloned().collect();
        let mut afresh = Scenario { steps, always: Vec::new(), eventually: Vec::new(), ..self.clone() };
        let applied = afresh.steps.iter_mut().flat_map(|step| match &mut step.action {
            Action::Apply(manifests) if !step.refused => manifests.as_mut_slice(),
            _ => &mut [],
        });
        for Manifest { object, .. } in afresh.setup.iter_mut().chain(applied).filter(|it| is_of(it, label)) {
            let metadata = object["metadata"].clone();
            *object = replacement.clone();
            object.set("metadata", metadata);
        }
        afresh
    }
}

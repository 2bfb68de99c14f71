//! The user changes a field of a custom resource in a way that the scenario does not, and later puts it back.

use serde::{Deserialize, Serialize};
use shakedown_objects::Value;
use shakedown_specs::{Change, Sort};

use super::behaviour::{
    Behaviour, Family, Lever, Moment, Packing, Phase, Span, Subject, Varied, Voice, read,
};
use super::site::{Setting, Worth};
use crate::history::{Baseline, Debt, NewValue, Variable};
use crate::model::world;
use crate::plan::{AtRest, Fault, FaultKind, Occasion, Plan};
use crate::scenario::Scenario;

pub(super) static FAMILY: Family = Family {
    name: "spec change",
    saved_as: &["change-spec"],
    read: read::<SpecChange>,
    offers: |_| Vec::new(),
    at_rest: Some(at_rest),
    absent: |scenario| match scenario.cluster {
        None => "no controller works on a custom resource with a field to change",
        Some(_) => "it is not tried on a real cluster",
    },
    span: Span::Ordinary,
    at_length: None,
    leaves_no_trace: false,
    packing: Packing::InOneWrite,
    turns: 8,
    page: |_| "spec-change",
};

const LIKELIEST: usize = 6;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
enum SpecChange {
    ChangeSpec {
        /// Its stable label.
        object: String,
        field: String,
        /// As in a `patch` step.
        merge: Value,
        #[serde(default)]
        value: NewValue,
    },
}

fn worth(change: &Change) -> Worth {
    match (change.sort, change.is_of_a_set_field, change.depth()) {
        (Sort::Bad | Sort::Reference, true, ..=3) => Worth::Major,
        (Sort::Bad | Sort::Reference, ..) => Worth::Minor,
        (_, true, ..=3) | (Sort::Scale | Sort::Image | Sort::Plain, false, 1) => Worth::Prime,
        // Keys that stay behind in a child are the commonest bug of all.
        (Sort::Plain, false, ..=3)
            if change.merge.at(&change.field).entries().any(|(key, _)| key.contains('/')) =>
        {
            Worth::Prime
        }
        (_, true, _) | (Sort::Scale | Sort::Image | Sort::Plain, false, ..=2) | (_, false, 1) => Worth::Major,
        _ => Worth::Minor,
    }
}

fn at_rest(setting: &Setting) -> Vec<(FaultKind, Worth)> {
    let (scenario, baseline) = (setting.terrain.scenario, setting.terrain.baseline);
    // On a real cluster, other operators and kubelets would act on values that the user never chose.
    if scenario.cluster.is_some() {
        return Vec::new();
    }
    let variables = Variable::all_in(&baseline.runs[0], scenario);
    let here = variables.iter().filter(|it| it.step == setting.inventory.step && it.keeper == *setting.actor);
    let offers = here.flat_map(|variable| {
        let most = if variable.is_first_of_its_kind { Worth::Prime } else { Worth::Major };
        safe_changes(variable, baseline)
            .map(move |change| (kind_of(variable, change), worth(change).max(most)))
    });
    offers.collect()
}

/// A plan is saved, so it holds no secret.
fn safe_changes<'a>(variable: &'a Variable, baseline: &Baseline) -> impl Iterator<Item = &'a Change> {
    variable.changes.iter().filter(|change| !baseline.secrets.show_in(&change.merge.to_string()))
}

fn kind_of(variable: &Variable, Change { field, merge, sort, .. }: &Change) -> FaultKind {
    let value = match sort {
        Sort::Bad => NewValue::Bad,
        Sort::DoubtfulRemoval => NewValue::PerhapsRequired,
        _ => NewValue::Fitting,
    };
    let (object, field, merge) = (world::stable_label(&variable.object), field.clone(), merge.clone());
    FaultKind::of(&SpecChange::ChangeSpec { object, field, merge, value })
}

/// The likeliest changes of an object in one write, to see whether its controller follows any.
pub(crate) fn likeliest_changes(label: &str, scenario: &Scenario, baseline: &Baseline) -> Plan {
    let variables = Variable::all_in(&baseline.runs[0], scenario);
    let faults =
        variables.iter().filter(|it| world::stable_label(&it.object) == label).flat_map(|variable| {
            let at =
                Occasion::Rest(AtRest { at_rest_after_step: variable.step, actor: variable.keeper.clone() });
            let likeliest =
                safe_changes(variable, baseline).filter(|it| it.sort <= Sort::Text).take(LIKELIEST);
            likeliest.map(move |it| Fault {
                kind: kind_of(variable, it),
                at: at.clone(),
                through_step: None,
                seconds: None,
            })
        });
    Plan(faults.collect())
}

impl Behaviour for SpecChange {
    fn moment(&self) -> Moment {
        Moment::Alongside
    }

    fn phases(&self, _: &Occasion) -> Vec<Phase> {
        let SpecChange::ChangeSpec { object, merge, .. } = self;
        vec![Phase::first([Lever::Vary { object: object.clone(), merge: merge.clone() }, Lever::Pass])]
    }

    fn befalls_the_cluster(&self) -> bool {
        true
    }

    fn blow(&self, _: &Occasion, _: Voice) -> String {
        let SpecChange::ChangeSpec { object, field, merge, value } = self;
        match value {
            NewValue::Bad => format!("has the user set {field} of {object} to a bad value"),
            _ if removes(merge) => format!("has the user remove {field} of {object}"),
            _ => format!("has the user change {field} of {object}"),
        }
    }

    fn debt(&self, _: &Occasion) -> Option<Debt> {
        let SpecChange::ChangeSpec { object, value, .. } = self;
        Some(Debt::Conformance { object: object.clone(), value: *value })
    }

    fn subject(&self, _: &Occasion) -> Subject {
        let SpecChange::ChangeSpec { object, .. } = self;
        Subject::of_the_object(object)
    }

    fn varied(&self) -> Option<Varied<'_>> {
        let SpecChange::ChangeSpec { object, field, value, .. } = self;
        Some(Varied { object, field, needs_the_run: *value != NewValue::Fitting })
    }

    fn with_fresh_data(&self) -> Option<FaultKind> {
        Some(FaultKind::of(self))
    }
}

fn removes(merge: &Value) -> bool {
    merge.is_null()
        || merge.as_map().is_some() && !merge.is_empty() && merge.entries().all(|(_, it)| removes(it))
}

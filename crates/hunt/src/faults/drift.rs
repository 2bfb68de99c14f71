//! Somebody deletes what a controller has made, empties one of its maps, or changes one of its fields.

use serde::{Deserialize, Serialize};
use shakedown_cluster::Incident;
use shakedown_objects::{Value, list, object};

use super::behaviour::{Behaviour, Family, Lever, Moment, Packing, Phase, Span, Subject, Voice, read};
use super::site::{Setting, Site, Worth};
use crate::history::Debt;
use crate::model::world::{self, DEFINITION};
use crate::plan::{FaultKind, Occasion};

pub(super) static FAMILY: Family = Family {
    name: "drift",
    saved_as: &["delete-child", "empty-map", "change-field"],
    read: read::<Drift>,
    offers,
    at_rest: Some(at_rest),
    absent: |_| "no controller creates an object that lasts",
    span: Span::Ordinary,
    at_length: None,
    leaves_no_trace: false,
    packing: Packing::Never,
    turns: 2,
    page: |_| "missed-event",
};

/// Each names its object by its stable label.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
enum Drift {
    DeleteChild { object: String },
    EmptyMap { object: String, field: String },
    ChangeField { object: String, field: String },
}

/// To delete one of these loses more than a controller could make again. Pods have faults of their own.
const SPARED: [&str; 5] = [DEFINITION, "Namespace", "PersistentVolume", "PersistentVolumeClaim", "Pod"];
const MAPS: [&str; 4] =
    ["data", "metadata.labels", "metadata.annotations", "spec.template.metadata.annotations"];
/// What people edit by hand. Another value that the server accepts is known for each.
const FIELDS: [&str; 5] = ["spec.replicas", "spec.template.spec.containers", "spec.ports", "rules", "data"];

/// On a real cluster, other operators and kubelets would act on values that the user never chose.
fn drifts_of(child: &Value, is_real: bool) -> impl Iterator<Item = Drift> {
    let (object, is_spared) = (world::stable_label(child), SPARED.contains(&child.kind()));
    // The server refuses nearly every change of these.
    let is_fixed = is_real || child.kind() == "Job" || child["immutable"].is_true();
    let maps = MAPS.into_iter().filter(|field| !is_fixed && !child.at(field).is_empty());
    let fields =
        FIELDS.into_iter().chain(["spec"]).filter(|field| !is_fixed && changed(child, field).is_some());
    let mut drifts = vec![Drift::DeleteChild { object: object.clone() }];
    drifts.extend(
        fields.take(2).map(|field| Drift::ChangeField { object: object.clone(), field: field.into() }),
    );
    drifts.extend(maps.map(|field| Drift::EmptyMap { object: object.clone(), field: field.into() }));
    drifts.into_iter().filter(move |_| !is_spared)
}

/// What a merge patch puts in place of a field, to give it another value.
fn changed(object: &Value, field: &str) -> Option<Value> {
    let mut value = object.at(field).clone();
    match field {
        "spec.replicas" => value = (value.as_int()? + 1).into(),
        "spec.template.spec.containers" => {
            value.items_mut().first_mut()?.set("image", "example.com/drifted:1")
        }
        "spec.ports" => {
            let port = value.items_mut().first_mut()?;
            port.set("port", port["port"].as_int()? % 65_535 + 1);
        }
        "rules" => {
            value.items_mut().first_mut().filter(|rule| rule["verbs"].is_set())?.set("verbs", list!["watch"])
        }
        // This is base64 as well, as a Secret needs it.
        "data" => {
            let (key, _) = object.at(field).entries().find(|(_, it)| it.as_str().is_some())?;
            value = object! { key.as_str() => "ZHJpZnRlZA==" };
        }
        // Of a custom resource, only numbers and switches have a next value.
        _ if object.api_version().contains('.') && !object.api_version().contains("k8s.io") => {
            let next = |it: &Value| {
                it.as_int().map(|it| Value::from(it + 1)).or(it.as_bool().map(|it| (!it).into()))
            };
            let (key, next) = value.entries().find_map(|(key, it)| Some((key.clone(), next(it)?)))?;
            value = object! { key.as_str() => next };
        }
        _ => return None,
    }
    Some(value)
}

fn patch_of(field: &str, value: Value) -> Value {
    field.rsplit('.').fold(value, |value, key| {
        let mut patch = object! {};
        patch[key] = value;
        patch
    })
}

fn at_rest(setting: &Setting) -> Vec<(FaultKind, Worth)> {
    let offer = |(position, drift): (usize, Drift)| {
        (FaultKind::of(&drift), if position == 0 { Worth::Prime } else { Worth::Major })
    };
    setting
        .children()
        .flat_map(|child| drifts_of(child, setting.terrain.scenario.cluster.is_some()).enumerate().map(offer))
        .collect()
}

/// Before its maker has even heard that it is there.
fn offers(site: &Site) -> Vec<(FaultKind, Worth)> {
    let drifts = site
        .new_child()
        .into_iter()
        .flat_map(|child| drifts_of(child, site.terrain.scenario.cluster.is_some()))
        .take(2);
    drifts.map(|drift| (FaultKind::of(&drift), Worth::Minor)).collect()
}

impl Drift {
    fn object(&self) -> &String {
        let (Drift::DeleteChild { object }
        | Drift::EmptyMap { object, .. }
        | Drift::ChangeField { object, .. }) = self;
        object
    }
}

impl Behaviour for Drift {
    fn moment(&self) -> Moment {
        Moment::After
    }

    fn phases(&self, at: &Occasion) -> Vec<Phase> {
        let lever = match self {
            Drift::DeleteChild { object } => {
                Lever::upon(object, |_, path| Some(Incident::Deletion { path, in_foreground: false }))
            }
            Drift::EmptyMap { object, field } => {
                let merge = patch_of(field, Value::Null);
                Lever::upon(object, move |_, path| Some(Incident::Edit { path, merge }))
            }
            Drift::ChangeField { object, field } => {
                let field = field.clone();
                Lever::upon(object, move |it, path| {
                    Some(Incident::Edit { path, merge: patch_of(&field, changed(it, &field)?) })
                })
            }
        };
        Phase::before_its_request_goes_on(at, [lever])
    }

    fn befalls_the_cluster(&self) -> bool {
        true
    }

    fn blow(&self, at: &Occasion, _: Voice) -> String {
        let deed = match self {
            Drift::DeleteChild { object } => format!("deletes {object}"),
            Drift::EmptyMap { object, field } => format!("empties {field} of {object}"),
            Drift::ChangeField { object, field } => format!("changes {field} of {object}"),
        };
        format!("{deed} behind the controller's back {}", at.timing_for_others())
    }

    fn debt(&self, _: &Occasion) -> Option<Debt> {
        Some(Debt::Repair(self.object().clone()))
    }

    fn subject(&self, _: &Occasion) -> Subject {
        Subject::of_the_object(self.object())
    }

    fn with_fresh_data(&self) -> Option<FaultKind> {
        Some(FaultKind::of(self))
    }
}

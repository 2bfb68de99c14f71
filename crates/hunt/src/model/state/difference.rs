//! How two states differ.

use std::collections::{BTreeMap, BTreeSet};

use super::fields::{Fields, IS_A_LOG, IS_SCENERY, LAST};
use super::snapshot::Identity;
use crate::model::masks::TIME;
use crate::model::target::label;
use crate::model::text::shortened;

pub(super) type Grouped = BTreeMap<Identity, Vec<Fields>>;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Difference {
    pub object: Identity,
    pub what: What,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum What {
    /// With the labels of its owners.
    Count {
        expected: usize,
        found: usize,
        owners: Vec<String>,
    },
    Field {
        field: String,
        expected: Option<String>,
        found: Option<String>,
    },
}

/// Missing and extra objects come first.
pub(super) fn compare(expected: &Grouped, found: &Grouped) -> Vec<Difference> {
    let (mut differences, untouched) = (Vec::new(), [Fields::new()]);
    for object in expected.keys().chain(found.keys()).collect::<BTreeSet<_>>() {
        let listed = [expected, found].map(|state| state.get(object).map(Vec::as_slice));
        let is_scenery = listed.iter().flatten().any(|versions| versions[0].contains_key(IS_SCENERY));
        let [expected, found] =
            listed.map(|versions| versions.unwrap_or(if is_scenery { &untouched } else { &[] }));
        // A rollout more is a restart more. How the earlier ones went, or that one was saved, does no harm.
        if found.len() <= expected.len() && expected.iter().all(|fields| is_a_past_rollout(object, fields)) {
            continue;
        }
        let mut note = |what| differences.push(Difference { object: object.clone(), what });
        if expected.len() != found.len() {
            let owners = owners(object, expected.iter().chain(found));
            note(What::Count { expected: expected.len(), found: found.len(), owners });
            continue;
        }
        for (expected, found) in expected.iter().zip(found).filter(|(expected, found)| expected != found) {
            for field in expected.keys().chain(found.keys()).collect::<BTreeSet<_>>() {
                if expected.get(field) != found.get(field)
                    && field != IS_SCENERY
                    && counts(field, [expected, found])
                {
                    let [expected, found] = [expected, found].map(|fields| fields.get(field).cloned());
                    note(What::Field { field: field.clone(), expected, found });
                }
            }
        }
    }
    differences.sort_by_key(|difference| difference.field().is_some());
    differences
}

fn is_a_past_rollout(object: &Identity, fields: &Fields) -> bool {
    let has_an_owner = |kind: &str| fields.keys().any(|it| it.contains(&format!("ownerReferences[{kind}/")));
    match object.kind.1.as_str() {
        "ControllerRevision" => has_an_owner("StatefulSet") || has_an_owner("DaemonSet"),
        "ReplicaSet" => has_an_owner("Deployment") && fields.get("spec.replicas").is_some_and(|it| it == "0"),
        _ => false,
    }
}

/// Of a log of conditions only the last counts, and of any other conditions all but their order and their prose.
fn counts(field: &str, versions: [&Fields; 2]) -> bool {
    let Some((list, _)) = field.split_once("conditions[") else {
        return !field.ends_with("deployment.kubernetes.io/revision");
    };
    let is_a_log = versions.iter().any(|fields| fields.contains_key(&format!("{list}conditions{IS_A_LOG}")));
    is_a_log == field.ends_with(LAST) && !field.ends_with("].message")
}

fn owners<'a>(object: &Identity, versions: impl Iterator<Item = &'a Fields>) -> Vec<String> {
    let owner = |field: &'a String| {
        let (kind, name) =
            field.strip_prefix("metadata.ownerReferences[")?.strip_suffix("].uid")?.split_once('/')?;
        Some([label(kind, &object.namespace, name), label(kind, "", name)])
    };
    versions.flat_map(Fields::keys).filter_map(owner).flatten().collect()
}

impl Difference {
    pub fn field(&self) -> Option<&str> {
        if let What::Field { field, .. } = &self.what { Some(field) } else { None }
    }

    /// Whether it is about a time stamp.
    pub fn is_of_a_time(&self) -> bool {
        matches!(&self.what, What::Field { expected, found, .. } if [expected, found].into_iter().flatten().any(|it| it == TIME))
    }

    /// Whether it is about a value that is not known for what it is.
    pub fn is_of_a_mask(&self) -> bool {
        let is_one = |value: &String| {
            value.starts_with('<') && !value.starts_with("<secret ") && !value.contains(" of ")
        };
        matches!(&self.what, What::Field { expected, found, .. } if [expected, found].into_iter().flatten().any(is_one))
    }

    /// The owners of an object that is missing or extra.
    pub fn owners(&self) -> &[String] {
        if let What::Count { owners, .. } = &self.what { owners } else { &[] }
    }

    /// What is wrong with the object, without values: `missing`, `extra`, or a field up to its first index.
    pub fn nature(&self) -> &str {
        match &self.what {
            What::Count { expected, found, .. } => {
                if found < expected {
                    "missing"
                } else {
                    "extra"
                }
            }
            What::Field { field, .. } => field.split_inclusive(']').next().unwrap_or(field),
        }
    }

    /// `elsewhere` says where the expected state was seen: `in a baseline run`.
    pub fn in_words(&self, elsewhere: &str) -> String {
        let object = self.object.label();
        match &self.what {
            What::Count { found: 0, .. } => format!("{object} is missing"),
            What::Count { expected: 0, .. } => format!("{object} exists, but not {elsewhere}"),
            What::Count { expected, found, .. } => {
                format!("there are {found} of {object}, but {expected} {elsewhere}")
            }
            What::Field { field, expected, found } => {
                let [expected, found] =
                    [expected, found].map(|value| value.as_deref().map_or("absent".into(), shortened));
                format!("{object}: {field} is {found}, but {expected} {elsewhere}")
            }
        }
    }
}

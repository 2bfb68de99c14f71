//! The built-in functions. Each takes one resource and says how to edit it.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail, ensure};

use super::yaml::{Edit, Node};

const CLUSTER_SCOPED: &[&str] = &[
    "ClusterRole",
    "ClusterRoleBinding",
    "CustomResourceDefinition",
    "IngressClass",
    "MutatingWebhookConfiguration",
    "Namespace",
    "Node",
    "PersistentVolume",
    "PriorityClass",
    "StorageClass",
    "ValidatingWebhookConfiguration",
];

pub type Values = BTreeMap<String, String>;

/// One pass over every resource.
pub enum Pass {
    Setters(Values),
    Namespace(String),
    Label { key: String, value: String },
    RequireLabel(String),
}

/// The passes of the function that an image names by its last path segment.
pub fn passes(image: &str, mut values: Values) -> Result<Vec<Pass>> {
    let name = image.rsplit('/').next().unwrap_or(image);
    Ok(match name.split([':', '@']).next().unwrap_or(name) {
        "apply-setters" => vec![Pass::Setters(values)],
        "set-namespace" => {
            vec![Pass::Namespace(values.remove("namespace").context("set-namespace needs a namespace")?)]
        }
        "set-labels" => values.into_iter().map(|(key, value)| Pass::Label { key, value }).collect(),
        "require-labels" => values.into_keys().map(Pass::RequireLabel).collect(),
        _ => bail!("unknown function {image:?}"),
    })
}

impl Pass {
    pub fn edits(&self, text: &str, resource: &Node) -> Result<Vec<Edit>> {
        let edit = match self {
            Self::Setters(values) => return apply_setters(text, resource, values),
            Self::Namespace(_) if CLUSTER_SCOPED.contains(&resource.text(&["kind"])) => None,
            Self::Namespace(namespace) => resource.set(text, &["metadata", "namespace"], namespace)?,
            Self::Label { key, value } => resource.set(text, &["metadata", "labels", key], value)?,
            Self::RequireLabel(key) => {
                ensure!(resource.get(&["metadata", "labels", key]).is_some(), "the label {key} is missing");
                None
            }
        };
        Ok(edit.into_iter().collect())
    }
}

fn apply_setters(text: &str, resource: &Node, values: &Values) -> Result<Vec<Edit>> {
    let mut edits = Vec::new();
    for scalar in resource.scalars() {
        if let Some(pattern) = scalar.comment(text).and_then(|comment| comment.strip_prefix("kpt-set:"))
            && let Some(value) = fill(pattern.trim(), values)?
            && value != scalar.text(&[])
        {
            edits.push(scalar.replace(&value));
        }
    }
    Ok(edits)
}

/// The pattern with each `${name}` filled in, or `None` if none of its names has a value.
fn fill(pattern: &str, values: &Values) -> Result<Option<String>> {
    let (mut filled, mut rest) = (String::new(), pattern);
    let (mut any_known, mut unknown) = (false, None);
    while let Some((before, after)) = rest.split_once("${")
        && let Some((name, after)) = after.split_once('}')
    {
        match values.get(name) {
            Some(value) => {
                filled.extend([before, value]);
                any_known = true;
            }
            None => unknown = Some(name),
        }
        rest = after;
    }
    match unknown {
        _ if !any_known => Ok(None),
        Some(name) => bail!("the setter {name} of {pattern} has no value"),
        None => Ok(Some(filled + rest)),
    }
}

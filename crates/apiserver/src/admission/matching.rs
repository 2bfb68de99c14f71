//! Whether a request is one that a policy, a binding or a webhook asks to see, and in what form it is shown.

use std::sync::Arc;

use shakedown_objects::selector::LabelSelector;
use shakedown_objects::{Value, object};

use crate::conversion;
use crate::operation::Action;
use crate::operation::Operation;
use crate::resource::Resource;
use crate::scale::scale_of;

/// A write, as admission sees it.
pub(super) struct Attempt<'a> {
    pub operation: &'a Operation<'a>,
    pub action: Action,
    pub object: Option<&'a Value>,
    pub old: Option<&'a Value>,
}

/// The version of the resource that a rule names.
#[derive(Clone)]
pub(super) enum Version {
    Requested,
    /// Another one that is served from the same storage.
    Equivalent(Arc<Resource>),
}

impl Version {
    pub fn of<'a>(&'a self, requested: &'a Resource) -> &'a Resource {
        if let Version::Equivalent(other) = self { other } else { requested }
    }
}

/// An attempt in one version of its resource.
pub(super) struct Shown {
    pub object: Value,
    pub old: Value,
    /// An `AdmissionRequest` without its objects.
    pub request: Value,
}

fn lists(list: &Value, wanted: &str) -> bool {
    list.texts().any(|listed| listed == "*" || listed == wanted)
}

pub(super) fn selects(selector: &Value, object: &Value) -> bool {
    LabelSelector::from_value(selector).is_ok_and(|selector| selector.matches(object.labels()))
}

impl Attempt<'_> {
    fn is_of_namespace(&self) -> bool {
        self.operation.resource.collection == "namespaces"
    }

    /// Empty in the deletion of a collection.
    pub fn name(&self) -> &str {
        match self.operation.name {
            _ if self.operation.options.is_collective => "",
            "" => self.object.map_or("", Value::name),
            name => name,
        }
    }

    /// A Namespace counts as being in itself.
    pub fn namespace(&self) -> &str {
        if self.is_of_namespace() { self.name() } else { self.operation.namespace }
    }

    /// For a `MatchResources`. One without rules takes every resource.
    pub fn matches(&self, criteria: &Value) -> Option<Version> {
        let by_rules = |list: &str| self.matches_rules(&criteria[list], &criteria["matchPolicy"]);
        let version = if criteria["resourceRules"].is_empty() {
            Version::Requested
        } else {
            by_rules("resourceRules")?
        };
        (by_rules("excludeResourceRules").is_none() && self.matches_selectors(criteria)).then_some(version)
    }

    pub fn matches_selectors(&self, criteria: &Value) -> bool {
        let (of_namespace, of_object) = (&criteria["namespaceSelector"], &criteria["objectSelector"]);
        let namespace = || match self.object {
            Some(namespace) if self.is_of_namespace() && self.operation.subresource.is_empty() => {
                namespace.clone()
            }
            _ => self.operation.server.object("namespaces", "", self.namespace()).unwrap_or_default(),
        };
        let mut objects =
            self.object.into_iter().chain(self.old).map(|object| self.as_subresource(object.clone()));
        let is_outside = self.namespace().is_empty() && !self.is_of_namespace();
        (of_namespace.is_empty() || is_outside || selects(of_namespace, &namespace()))
            && (of_object.is_empty() || objects.any(|object| selects(of_object, &object)))
    }

    pub fn matches_rules(&self, rules: &Value, match_policy: &Value) -> Option<Version> {
        let requested = self.operation.resource;
        let fitting: Vec<_> =
            rules.items().iter().filter(|rule| self.fits_apart_from_version(rule)).collect();
        let names = |rule: &Value, resource: &Resource| {
            lists(&rule["apiGroups"], &resource.facts.group)
                && lists(&rule["apiVersions"], &resource.facts.version)
        };
        if fitting.iter().any(|rule| names(rule, requested)) {
            return Some(Version::Requested);
        }
        if fitting.is_empty() || *match_policy == "Exact" {
            return None;
        }
        let mut others = self.operation.server.registry.all();
        others.retain(|other| other.collection == requested.collection);
        let other = fitting.iter().find_map(|rule| others.iter().find(|other| names(rule, other)));
        other.cloned().map(Version::Equivalent)
    }

    fn fits_apart_from_version(&self, rule: &Value) -> bool {
        let Operation { resource, subresource, .. } = *self.operation;
        let covers = |entry: &str| {
            let (plural, sub) = entry.split_once('/').unwrap_or((entry, ""));
            (plural == "*" || plural == resource.facts.plural) && (sub == "*" || sub == subresource)
        };
        rule["resources"].texts().any(covers)
            && lists(&rule["operations"], self.verb_and_options().0)
            && rule["scope"] != if resource.facts.namespaced { "Cluster" } else { "Namespaced" }
            && (rule["resourceNames"].is_empty()
                || rule["resourceNames"].texts().any(|listed| listed == self.name()))
    }

    fn verb_and_options(&self) -> (&'static str, &'static str) {
        match self.action {
            Action::Create => ("CREATE", "CreateOptions"),
            Action::Update => ("UPDATE", "UpdateOptions"),
            Action::Delete => ("DELETE", "DeleteOptions"),
        }
    }

    /// A write to `scale` arrives here as one to the whole object.
    fn as_subresource(&self, object: Value) -> Value {
        let paths = self
            .operation
            .resource
            .strategy()
            .scale_paths()
            .filter(|_| self.operation.subresource == "scale");
        paths.map_or_else(|| object.clone(), |paths| scale_of(&object, paths))
    }

    /// Fails only if a conversion webhook does.
    pub async fn shown_in(&self, version: &Version) -> Result<Shown, String> {
        let (caller, requested) = (self.operation.caller(), self.operation.resource);
        let resource = version.of(requested);
        let [object, old] = [self.object, self.old].map(|object| {
            let mut object = object?.clone();
            // Validation has yet to refuse a custom object that names another kind.
            if requested.custom_kind().is_some() {
                object.set("kind", &requested.facts.kind);
            }
            Some(self.as_subresource(object))
        });
        Ok(Shown {
            object: conversion::between(caller, requested, resource, object.into()).await?,
            old: conversion::between(caller, requested, resource, old.into()).await?,
            request: self.request(resource),
        })
    }

    fn request(&self, shown: &Resource) -> Value {
        let operation = self.operation;
        let given = |text: &str| Value::from((!text.is_empty()).then_some(text));
        let kind = |resource: &Resource| {
            let facts = &resource.facts;
            match resource.subresource(operation.subresource).filter(|sub| !sub.version.is_empty()) {
                Some(sub) => {
                    object! { "group" => &sub.group, "version" => &sub.version, "kind" => &sub.kind }
                }
                None => {
                    let kind =
                        resource.subresource(operation.subresource).map_or(&facts.kind, |sub| &sub.kind);
                    object! { "group" => &facts.group, "version" => &facts.version, "kind" => kind }
                }
            }
        };
        let path = |Resource { facts, .. }: &Resource| {
            object! { "group" => &facts.group, "version" => &facts.version, "resource" => &facts.plural }
        };
        let ((verb, options_kind), mut options) = (self.verb_and_options(), operation.options.given.clone());
        options.set("apiVersion", "meta.k8s.io/v1");
        options.set("kind", options_kind);
        object! {
            "kind" => kind(shown),
            "resource" => path(shown),
            "subResource" => given(operation.subresource),
            "requestKind" => kind(operation.resource),
            "requestResource" => path(operation.resource),
            "requestSubResource" => given(operation.subresource),
            "name" => given(self.name()),
            "namespace" => given(self.namespace()),
            "operation" => verb,
            "userInfo" => operation.user.info(),
            "dryRun" => operation.options.dry_run,
            "options" => options,
        }
    }
}

//! The objects of a cluster at one point of its history.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use shakedown_objects::builtin::ResourceFacts;
use shakedown_objects::route::{RequestId, qualified};
use shakedown_objects::{Str, Value, split_api_version};

use crate::model::catalog::Catalog;
use crate::model::masks::stable_name;
use crate::model::target::label;

pub(crate) const API_SERVICE: &str = "APIService";
pub(crate) const DEFINITION: &str = "CustomResourceDefinition";

/// A group and a kind.
pub(crate) type Kind = (Str, Str);

pub(crate) fn kind_of(object: &Value) -> Kind {
    (split_api_version(object.api_version()).0.into(), object.kind().into())
}

/// The kind under which a resource's objects are stored.
pub(crate) fn stored_kind(facts: &ResourceFacts) -> Kind {
    let stored_as = shakedown_kinds::builtin(&facts.api_version(), &facts.kind).traits().stored_as;
    (stored_as.map_or(facts.group.clone(), |stored| split_api_version(stored).0.into()), facts.kind.clone())
}

pub(crate) fn label_of(object: &Value) -> String {
    label(object.kind(), object.namespace(), object.name())
}

pub(crate) fn kind_in(label: &str) -> &str {
    label.split_once('/').map_or(label, |(kind, _)| kind)
}

/// A label that another run could share.
pub(crate) fn stable_label(object: &Value) -> String {
    label(object.kind(), object.namespace(), &stable_name(object))
}

/// One write, in the version that is stored.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Change {
    pub revision: u64,
    /// `None` if the object was created.
    pub before: Option<Value>,
    /// `None` if the object was removed.
    pub after: Option<Value>,
    /// The request that caused it, if that passed the gateway.
    pub origin: Option<RequestId>,
}

impl Change {
    /// The object that it is about.
    pub fn subject(&self) -> &Value {
        self.after.as_ref().or(self.before.as_ref()).expect("a change has an object")
    }

    /// The object before and after, if it was neither created nor removed.
    pub fn versions(&self) -> Option<(&Value, &Value)> {
        self.before.as_ref().zip(self.after.as_ref())
    }
}

/// Events and Leases change all the time and say nothing of a controller's work. An IPAddress is the server's own
/// note of a Service, which comes and goes with it.
pub(crate) fn is_chatter(group: &str, kind_or_plural: &str) -> bool {
    matches!(
        (group, kind_or_plural),
        ("" | "events.k8s.io", "Event" | "events")
            | ("coordination.k8s.io", "Lease" | "leases")
            | ("networking.k8s.io", "IPAddress" | "ipaddresses")
    )
}

pub(crate) fn is_chatter_object(object: &Value) -> bool {
    is_chatter(split_api_version(object.api_version()).0, object.kind())
        || crate::model::lease::resource(object).is_some()
}

#[derive(Clone, Default)]
pub(crate) struct World(BTreeMap<Kind, BTreeMap<(Str, Str), Value>>);

impl World {
    pub fn new(objects: impl IntoIterator<Item = Value>) -> Self {
        let mut world = World::default();
        objects.into_iter().for_each(|object| world.put(&object, Some(&object)));
        world
    }

    pub fn apply(&mut self, change: &Change) {
        self.put(change.subject(), change.after.as_ref());
    }

    fn put(&mut self, subject: &Value, object: Option<&Value>) {
        let (objects, key) = (
            self.0.entry(kind_of(subject)).or_default(),
            (subject.namespace().into(), subject.name().into()),
        );
        match object {
            Some(object) => objects.insert(key, object.clone()),
            None => objects.remove(&key),
        };
    }

    pub fn all(&self) -> impl Iterator<Item = &Value> {
        self.0.values().flat_map(BTreeMap::values)
    }

    /// Every object, with the resource under which it is stored.
    pub fn contents(&self, catalog: &Catalog) -> Vec<(Str, Value)> {
        let of_kind = |(kind, objects): (&Kind, &BTreeMap<_, Value>)| {
            let facts = catalog.0.iter().find(|facts| stored_kind(facts) == *kind)?;
            let resource = qualified(&facts.plural, &kind.0);
            Some(objects.values().map(|object| (resource.clone(), object.clone())).collect::<Vec<_>>())
        };
        self.0.iter().filter_map(of_kind).flatten().collect()
    }

    pub fn objects(&self, facts: &ResourceFacts) -> impl Iterator<Item = Value> {
        self.0
            .get(&stored_kind(facts))
            .into_iter()
            .flat_map(BTreeMap::values)
            .map(|object| served(facts, object))
    }

    pub fn get(&self, facts: &ResourceFacts, namespace: &str, name: &str) -> Option<Value> {
        Some(served(facts, self.0.get(&stored_kind(facts))?.get(&(namespace.into(), name.into()))?))
    }
}

/// A stored object in the version that was asked for.
pub(crate) fn served(facts: &ResourceFacts, stored: &Value) -> Value {
    let mut object = stored.clone();
    shakedown_kinds::builtin(&facts.api_version(), &facts.kind).to_served(&mut object);
    object
}

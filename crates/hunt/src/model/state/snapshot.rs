//! The state of a cluster in a form that another run could share.

use std::collections::HashMap;

use shakedown_objects::{Str, Value};

use super::aliases::Aliases;
use super::fields::{self, Fields, IS_SCENERY};
use crate::model::FOREIGN_KEY;
use crate::model::catalog::Catalog;
use crate::model::error::{Place, Result};
use crate::model::target::label;
use crate::model::world::{self, Kind, World};

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Identity {
    pub kind: Kind,
    pub namespace: Str,
    /// Masked, so several objects may share it.
    pub name: String,
}

impl Identity {
    pub fn label(&self) -> String {
        label(&self.kind.1, &self.namespace, &self.name)
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Snapshot(pub(super) Vec<(Identity, Fields)>);

impl Snapshot {
    /// `scenery` holds the objects that the cluster came with, by UID. Only what has changed in them counts.
    pub fn take(world: &World, scenery: &HashMap<Str, Value>, ignored: &Ignored) -> Self {
        let is_untouched = |object: &Value| {
            scenery.get(object.uid()).is_some_and(|it| it.resource_version() == object.resource_version())
        };
        let objects = || world.all().filter(|object| !is_untouched(object));
        let aliases = Aliases::of(objects());
        let describe = |object: &Value| {
            let kind = world::kind_of(object);
            let mut fields = fields::fields(object, &aliases);
            if let Some(original) = scenery.get(object.uid()) {
                for (field, value) in fields::fields(original, &aliases) {
                    match fields.remove(&field) {
                        Some(own) if own == value => {}
                        own => drop(fields.insert(field, own.unwrap_or("<removed>".to_owned()))),
                    }
                }
                fields.insert(IS_SCENERY.to_owned(), String::new());
            }
            fields.retain(|field, _| {
                !field.ends_with(FOREIGN_KEY) && (ignored.0.is_empty() || !ignored.covers(&kind, field))
            });
            let name = aliases.mask(object.name(), object).into_owned();
            (Identity { kind, namespace: aliases.mask(object.namespace(), object).into(), name }, fields)
        };
        let counts = |object: &&Value| {
            !world::is_chatter_object(object) && !ignored.covers(&world::kind_of(object), "")
        };
        Snapshot(objects().filter(counts).map(describe).collect())
    }
}

/// What the built-in checks leave out: kinds, each with one of its fields or with `""` for all.
#[derive(Clone, Default)]
pub(crate) struct Ignored(Vec<(Kind, String)>);

impl Ignored {
    /// The scenario's entries whose kinds the cluster serves, and the mistake of the first that it does not.
    pub fn resolve(entries: &[(String, Place)], catalog: &Catalog) -> (Self, Result<()>) {
        let (mut ignored, mut outcome) = (Vec::new(), Ok(()));
        for (entry, place) in entries {
            // A kind may hold dots too, so the longest start that is one wins.
            let cuts = entry.rmatch_indices('.').map(|(dot, _)| (&entry[..dot], &entry[dot + 1..]));
            let mut readings = [(entry.as_str(), "")].into_iter().chain(cuts);
            match readings.find_map(|(kind, field)| Some((catalog.resolve(kind).ok()?, field))) {
                Some((facts, field)) => ignored.push((world::stored_kind(facts), field.to_owned())),
                None => {
                    let kind = entry.split('.').next().unwrap_or(entry);
                    outcome =
                        outcome.and(catalog.resolve(kind).map(drop).map_err(|error| place.mistake(error)));
                }
            }
        }
        (Ignored(ignored), outcome)
    }

    /// Whether a field is left out or, for `""`, the whole kind.
    pub fn covers(&self, kind: &Kind, field: &str) -> bool {
        let within = |start: &str| {
            start.is_empty()
                || field
                    .strip_prefix(start)
                    .is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
        };
        world::is_chatter(&kind.0, &kind.1)
            || self.0.iter().any(|(ignored, start)| ignored == kind && within(start))
    }
}

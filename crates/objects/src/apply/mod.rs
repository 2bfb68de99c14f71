//! Server-side apply, and the record in `metadata.managedFields` of who owns which field.
//!
//! Every write goes through a [`FieldManager`], so the cost follows the size of the change: equal subtrees
//! are skipped, shared ones without a look inside, and field sets stay in their stored form.

mod check;
mod compare;
mod error;
mod field_set;
mod fields;
mod last_applied;
mod merge;
mod node;
mod overlay;
mod owners;
mod prune;
mod scale;
mod step;
#[cfg(test)]
mod tests;
mod version;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::sync::LazyLock;

pub use error::{ApplyError, Conflict, Conflicts};
pub use overlay::overlay;
pub use scale::{lend_to_scale, return_from_scale};
pub use version::{Version, Versions};

use crate::patch::{ANY_MAP, PatchError, cannot_unmarshal};
use crate::{Feature, Str, Value};
use check::{Duplicates, check};
use compare::Changes;
use field_set::FieldSet;
use owners::{Operation, Owner, Owners};

/// The fields that identify an object or that the server keeps, which nobody owns.
static UNOWNED: LazyLock<FieldSet> = LazyLock::new(|| {
    let metadata = [
        "name",
        "namespace",
        "creationTimestamp",
        "selfLink",
        "uid",
        "generation",
        "managedFields",
        "resourceVersion",
    ];
    let leaf = |name| (step::field(name), FieldSet::leaf());
    let metadata = (step::field("metadata"), FieldSet::new(true, metadata.map(leaf)));
    FieldSet::new(false, [leaf("apiVersion"), leaf("kind"), metadata])
});

/// One manager's write through one endpoint.
pub struct FieldManager<'a> {
    pub manager: &'a str,
    pub subresource: &'a str,
    /// The time of the write, as [`crate::format_time`] gives it.
    pub now: &'a str,
    /// The version of the request, and of every object that is passed in.
    pub version: &'a Version,
    pub other_versions: &'a dyn Versions,
    /// What stands for an object that does not exist yet: its `apiVersion`, `kind` and zero values.
    pub blank: &'a Value,
    /// Whether the schema can have changed since the object was last written.
    pub schema_evolves: bool,
}

impl FieldManager<'_> {
    /// Credits the manager with what `object` changes in `live`, and takes that from everyone else.
    ///
    /// A client may rewrite the record, except through a subresource. An object that has none stays without
    /// one until it is applied to. One that does not fit its schema lost its record before 1.37.
    pub fn update(&self, live: Option<&Value>, object: &mut Value) {
        let stored = live.unwrap_or(self.blank);
        let sent = &object["metadata"]["managedFields"];
        let is_rewritten = self.subresource.is_empty() && *sent != stored["metadata"]["managedFields"];
        let rewritten = match sent.as_list().filter(|_| is_rewritten) {
            None => None,
            Some([]) => Some(Owners::default()),
            Some([only]) if only.entries().all(|(_, value)| value.is_empty()) => Some(Owners::default()),
            Some(entries) => Owners::parse(entries).map(|owners| self.coarsened(owners, stored)),
        };
        let owners = rewritten.unwrap_or_else(|| self.owners_of(stored));
        object["metadata"].set("managedFields", &stored["metadata"]["managedFields"]);
        if live.is_some() && owners.0.is_empty() {
            return owners.write_to(object);
        }
        let is_convertible =
            [stored, &*object].into_iter().all(|object| self.check_convertible(object, &owners).is_ok());
        match is_convertible.then(|| self.updated(owners, self.manager, stored, object)).flatten() {
            None if Feature::MisfitsKeepTheirOwners.is_on() => {}
            updated => updated.unwrap_or_default().write_to(object),
        }
    }

    /// Merges a configuration into `live`, removes what the manager has stopped asking for, and records
    /// the new owners. The result has yet to be decoded and defaulted.
    pub fn apply(
        &self,
        live: Option<&Value>,
        configuration: &Value,
        force: bool,
    ) -> Result<Value, ApplyError> {
        let root = self.version.root();
        self.check_configuration(configuration)?;
        let live = live.unwrap_or(self.blank);
        let mut owners = self.owners_of(live);
        if owners.0.is_empty() {
            owners = self
                .updated(owners, "before-first-apply", self.blank, live)
                .ok_or_else(|| self.misfit(live))?;
        }
        self.check_convertible(live, &owners).map_err(PatchError::unclassified)?;
        let claimed = self.version.tracked(fields::claimed(configuration, root));
        let mut applier = self.owner(self.manager, Operation::Apply, claimed);
        let previous = owners.take(&applier);

        let mut object = merge::merge(live, configuration, root);
        let has_dropped_fields = |previous: &&Owner| {
            previous.api_version != applier.api_version
                || !previous.fields.difference(&applier.fields).is_empty()
        };
        if let Some(previous) = previous.as_ref().filter(has_dropped_fields) {
            owners.0.retain(|owner| self.at(live, &owner.api_version).is_some());
            object = self.prune(&object, previous, owners.0.iter().chain([&applier])).unwrap_or(object);
        }

        let changes = self.version.changes(live, &object).ok_or_else(|| self.misfit(&object))?;
        let overwritten = self.dispossess(&mut owners, &changes, live, &object);
        if !force {
            self.refuse_conflicts(overwritten, live)?;
        }
        if object == *live {
            applier.time = previous.map(|previous| previous.time).unwrap_or_default();
        }
        applier.fields = applier.fields.difference(&UNOWNED);
        owners.0.push(applier);
        owners.write_to(&mut object);
        if self.manager == last_applied::MANAGER {
            last_applied::refresh(&mut object, configuration);
        }
        Ok(object)
    }

    /// The real server cannot compare an object at another owner's version if two items of a list share a key.
    fn check_convertible(&self, object: &Value, owners: &Owners) -> Result<(), String> {
        let mut others: BTreeSet<_> = owners.0.iter().map(|owner| &owner.api_version).collect();
        others.remove(&self.version.api_version);
        others.into_iter().filter_map(|api_version| self.at(object, api_version)).try_for_each(
            |(object, version)| {
                let checked = |duplicates| check(&object, version.root(), duplicates);
                checked(Duplicates::Refused)
                    .or_else(|cause| checked(Duplicates::Allowed).map_or(Ok(()), |()| Err(cause)))
            },
        )
    }

    fn updated(&self, mut owners: Owners, manager: &str, old: &Value, new: &Value) -> Option<Owners> {
        let changes = self.version.changes(old, new)?;
        self.dispossess(&mut owners, &changes, old, new);
        let written = changes.written.difference(&UNOWNED);
        if !written.is_empty() {
            owners.credit(self.owner(manager, Operation::Update, written));
        }
        owners.fold_oldest_updaters();
        Some(owners)
    }

    /// Takes every changed field from its owners. Returns them with just the fields that were overwritten.
    /// Owners at a version that no longer exists are dropped.
    fn dispossess(&self, owners: &mut Owners, changes: &Changes, old: &Value, new: &Value) -> Vec<Owner> {
        let mut by_version = BTreeMap::from([(self.version.api_version.clone(), Some(changes.clone()))]);
        let mut overwritten = Vec::new();
        for owner in &mut owners.0 {
            let changes = by_version.entry(owner.api_version.clone()).or_insert_with_key(|api_version| {
                let ((old, version), (new, _)) = (self.at(old, api_version)?, self.at(new, api_version)?);
                Some(version.changes(&old, &new).unwrap_or_default())
            });
            let Some(Changes { written, removed }) = changes else {
                owner.fields = FieldSet::EMPTY;
                continue;
            };
            let lost = owner.fields.intersection(written);
            owner.fields = owner.fields.difference(&lost).difference(removed);
            if !lost.is_empty() {
                overwritten.push(Owner { fields: lost, ..owner.clone() });
            }
        }
        owners.drop_empty();
        overwritten
    }

    fn refuse_conflicts(&self, mut overwritten: Vec<Owner>, live: &Value) -> Result<(), ApplyError> {
        let may_upgrade = self.manager == last_applied::MANAGER && !overwritten.is_empty();
        let free = may_upgrade.then(|| last_applied::still_as_applied(live, self.version.root()));
        let free = free.flatten().unwrap_or_default();
        overwritten.sort_by_cached_key(Owner::rank);
        let conflicts = overwritten.iter().flat_map(|owner| {
            let fields = owner.fields.difference(&free).paths().into_iter();
            fields.map(|field| Conflict { owner: owner.description(), field })
        });
        let conflicts: Vec<_> = conflicts.collect();
        if conflicts.is_empty() { Ok(()) } else { Err(ApplyError::Conflicts(Conflicts(conflicts))) }
    }

    fn check_configuration(&self, configuration: &Value) -> Result<(), PatchError> {
        if configuration.is_set() && configuration.as_map().is_none() {
            let cause = cannot_unmarshal(configuration, ANY_MAP);
            return Err(PatchError::bad_request(format!(
                "error decoding {}: error unmarshaling JSON: while decoding JSON: {cause}",
                crate::reworded(37, "patch", "YAML")
            )));
        }
        if configuration.api_version() != self.version.api_version
            || configuration.kind() != self.blank.kind()
        {
            return Err(PatchError::bad_request(format!(
                "invalid object type: {}",
                configuration.shown_type()
            )));
        }
        if configuration["metadata"]["managedFields"].as_list().is_some() {
            return Err(PatchError::bad_request("metadata.managedFields must be nil"));
        }
        check(configuration, self.version.root(), Duplicates::Refused)
            .map_err(|cause| untyped("patch", configuration, &cause))
    }

    /// The error for a stored object that no longer fits its schema.
    fn misfit(&self, object: &Value) -> PatchError {
        untyped(
            "live",
            object,
            &check(object, self.version.root(), Duplicates::Allowed).err().unwrap_or_default(),
        )
    }

    fn owners_of(&self, live: &Value) -> Owners {
        if self.schema_evolves { self.coarsened(Owners::of(live), live) } else { Owners::of(live) }
    }

    fn coarsened(&self, mut owners: Owners, live: &Value) -> Owners {
        for owner in &mut owners.0 {
            let version = self.at(live, &owner.api_version).map(|(_, version)| version);
            if let Some(fields) = version.and_then(|version| fields::coarsened(&owner.fields, version.root()))
            {
                owner.fields = fields;
            }
        }
        owners
    }

    /// An object of this kind, at any version, at `api_version`.
    fn at(&self, object: &Value, api_version: &str) -> Option<(Value, Version)> {
        if api_version == self.version.api_version {
            let is_converted = object.api_version() == api_version;
            let object = if is_converted {
                object.clone()
            } else {
                self.other_versions.convert(object, api_version)?.0
            };
            return Some((object, self.version.clone()));
        }
        self.other_versions.convert(object, api_version)
    }

    fn owner(&self, manager: &str, operation: Operation, fields: FieldSet) -> Owner {
        Owner {
            manager: if manager.is_empty() { Str::new_static("unknown") } else { manager.into() },
            operation,
            api_version: self.version.api_version.clone(),
            subresource: self.subresource.into(),
            time: self.now.into(),
            fields,
        }
    }
}

/// Restores the old record if its times are all that a write would change, so that the write stores nothing.
pub fn ignore_mere_times(object: &mut Value, old: &Value) {
    let (entries, old_entries) = (object.at("metadata.managedFields"), old.at("metadata.managedFields"));
    let is_alike = |(entry, old): (&Value, &Value)| {
        field_set::by_key(entry.entries(), old.entries())
            .all(|(key, value, old)| key == "time" || value == old)
    };
    let count = entries.items().len();
    if entries != old_entries
        && count == old_entries.items().len()
        && entries.items().iter().zip(old_entries.items()).all(is_alike)
    {
        let mut restored = object.clone();
        restored["metadata"].set("managedFields", old_entries);
        if restored == *old {
            *object = restored;
        }
    }
}

/// The error for a configuration that fits the schema and whose result still cannot be decoded.
pub fn undecodable(configuration: &Value, cause: impl Display) -> PatchError {
    let (identity, object_type) = (identity_of(configuration), configuration.shown_type());
    PatchError::unclassified(format!(
        "failed to convert new object ({identity}) to proper version: \
         unable to convert unstructured object to {object_type}: {cause}"
    ))
}

fn identity_of(object: &Value) -> String {
    format!("{}/{}; {}", object.namespace(), object.name(), object.shown_type())
}

fn untyped(role: &str, object: &Value, cause: &str) -> PatchError {
    PatchError::unclassified(format!(
        "failed to create typed {role} object ({}): {cause}",
        identity_of(object)
    ))
}

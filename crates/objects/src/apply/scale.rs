//! Ownership of the replica count, which a `Scale` shares with the object that it stands for.

use super::field_set::FieldSet;
use super::owners::{Owner, Owners};
use crate::{Str, Value};

const SCALE_VERSION: &str = "autoscaling/v1";
const SCALE_PATH: &str = "spec.replicas";

/// Gives a `Scale` an entry for each owner of its parent's replica count.
///
/// `replicas_path` gives the count's dotted path at each `apiVersion` of the parent that has one.
pub fn lend_to_scale(parent: &Value, scale: &mut Value, replicas_path: &dyn Fn(&str) -> Option<String>) {
    let owners =
        Owners::of(parent).0.into_iter().filter(|owner| !owned_count(owner, replicas_path).is_empty());
    let lent =
        |owner| Owner { api_version: SCALE_VERSION.into(), fields: FieldSet::of_path(SCALE_PATH), ..owner };
    Owners(owners.map(lent).collect()).write_to(scale);
}

/// Carries what a write did to the owners of a `Scale` over to its parent.
///
/// As on the real server, an updater is not recognised at the `Scale`'s `apiVersion`. If it still owns the count,
/// it gets a second entry for that. New entries have no time.
pub fn return_from_scale(parent: &mut Value, scale: &Value, replicas_path: &dyn Fn(&str) -> Option<String>) {
    let (mut owners, mut scale_owners) = (Owners::of(parent), Owners::of(scale));
    for owner in &mut owners.0 {
        let count = owned_count(owner, replicas_path);
        if !count.is_empty() && scale_owners.take(owner).is_none() {
            owner.fields = owner.fields.difference(&count);
        }
    }
    let count = replicas_path(parent.api_version()).map(|path| FieldSet::of_path(&path)).unwrap_or_default();
    for scaler in scale_owners.0 {
        if !scaler.fields.intersection(&FieldSet::of_path(SCALE_PATH)).is_empty() {
            let (api_version, time) = (parent.api_version().into(), Str::default());
            owners.0.push(Owner { api_version, time, fields: count.clone(), ..scaler });
        }
    }
    owners.write_to(parent);
}

fn owned_count(owner: &Owner, replicas_path: &dyn Fn(&str) -> Option<String>) -> FieldSet {
    let count = replicas_path(&owner.api_version).map(|path| FieldSet::of_path(&path));
    owner.fields.intersection(&count.unwrap_or_default())
}

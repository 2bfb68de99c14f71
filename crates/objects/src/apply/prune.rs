//! Removing what an applier no longer asks for.

use std::collections::BTreeMap;

use super::FieldManager;
use super::field_set::FieldSet;
use super::fields::{claimed, with_enclosing, without};
use super::owners::Owner;
use super::version::Version;
use crate::Value;

impl FieldManager<'_> {
    /// Removes the fields of `previous`, the applier's last entry, that none of `owners` holds.
    /// Fields that nobody ever owned, such as defaults, go only with the struct or item that they are in.
    pub(super) fn prune<'o>(
        &self,
        merged: &Value,
        previous: &Owner,
        owners: impl Iterator<Item = &'o Owner>,
    ) -> Option<Value> {
        let mut owned = BTreeMap::<&str, FieldSet>::new();
        for owner in owners {
            let fields = owned.entry(&owner.api_version).or_default();
            *fields = fields.union(&owner.fields);
        }
        let (whole, version) = self.at(merged, &previous.api_version)?;
        let last = with_enclosing(&previous.fields, version.root());

        // Start from the object without anything that the applier had, and give back what is still owned.
        let mut needed = without(&whole, &last, version.root());
        let first = owned.remove_entry(previous.api_version.as_str());
        for (api_version, fields) in first.into_iter().chain(owned) {
            let (whole, version) = self.at(merged, api_version)?;
            let kept = present(&self.at(&needed, api_version)?.0, &version);
            let kept = kept.union(&with_enclosing(&fields, version.root()));
            needed = without(&whole, &present(&whole, &version).difference(&kept), version.root());
        }

        let needed = present(&self.at(&needed, &previous.api_version)?.0, &version);
        let dropped = present(&whole, &version).difference(&needed).intersection(&last);
        Some(self.at(&without(&whole, &dropped, version.root()), &self.version.api_version)?.0)
    }
}

fn present(object: &Value, version: &Version) -> FieldSet {
    with_enclosing(&claimed(object, version.root()), version.root())
}

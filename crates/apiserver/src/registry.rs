//! Which resources are served: the built-in ones, shared by the process, and this cluster's custom ones.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::RwLock;
use shakedown_kinds::custom::version_priority;
use shakedown_objects::{PerVersion, Str, builtin};

use crate::resource::Resource;

static BUILTIN: PerVersion<Vec<Arc<Resource>>> =
    PerVersion::new(|| builtin::resources().iter().map(|facts| Arc::new(Resource::builtin(facts))).collect());

#[derive(Default)]
pub(crate) struct Registry {
    /// The served versions of each CRD, by its name.
    custom: RwLock<BTreeMap<Str, Vec<Arc<Resource>>>>,
}

fn pick<'a>(
    among: &'a [Arc<Resource>],
    group: &str,
    version: &str,
    plural: &str,
) -> Option<&'a Arc<Resource>> {
    among.iter().find(|found| {
        found.facts.plural == plural && found.facts.group == group && found.facts.version == version
    })
}

/// A built-in resource that the server itself works with.
pub(crate) fn builtin(group: &str, version: &str, plural: &str) -> &'static Arc<Resource> {
    pick(BUILTIN.current(), group, version, plural)
        .expect("the server names only resources that are in the table")
}

/// Whether a path under this group is the built-in server's to refuse.
pub(crate) fn is_builtin_group(group: &str) -> bool {
    BUILTIN.current().iter().any(|resource| resource.facts.group == group)
}

pub(crate) fn is_builtin_collection(collection: &str) -> bool {
    BUILTIN.current().iter().any(|resource| resource.collection == collection)
}

/// A built-in version answers for all paths under it, and built-in storage is not shared.
fn is_shadowed(custom: &Resource) -> bool {
    is_builtin_collection(&custom.collection)
        || BUILTIN.current().iter().any(|resource| resource.api_version == custom.api_version)
}

impl Registry {
    pub fn find(&self, group: &str, version: &str, plural: &str) -> Option<Arc<Resource>> {
        pick(BUILTIN.current(), group, version, plural).cloned().or_else(|| {
            pick(self.custom.read().get(format!("{plural}.{group}").as_str())?, group, version, plural)
                .cloned()
        })
    }

    /// In the order of discovery: by group, and within one by preference of version.
    pub fn all(&self) -> Vec<Arc<Resource>> {
        let mut custom: Vec<_> = self.custom.read().values().flatten().cloned().collect();
        custom.sort_by_cached_key(|resource| {
            (resource.facts.group.clone(), version_priority(&resource.facts.version))
        });
        let mut all = BUILTIN.current().clone();
        for resource in custom {
            let last_of_group = all.iter().rposition(|other| other.facts.group == resource.facts.group);
            all.insert(last_of_group.map_or(all.len(), |last| last + 1), resource);
        }
        all
    }

    /// Replaces what a CRD serves. `versions` runs under the lock, so that the last caller sees the newest CRD.
    pub fn define(&self, definition: &str, versions: impl FnOnce() -> Vec<Arc<Resource>>) {
        let mut custom = self.custom.write();
        let mut versions = versions();
        versions.retain(|version| !is_shadowed(version));
        let replaced = if versions.is_empty() {
            custom.remove(definition)
        } else {
            custom.insert(definition.into(), versions)
        };
        replaced.iter().flatten().for_each(|resource| resource.retire());
    }
}

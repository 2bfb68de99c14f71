//! What a default API server lists in discovery.

use smol_str::format_smolstr;

use super::{fact, words};
use crate::version::lines_of;
use crate::{PerVersion, Str, split_api_version};

/// What discovery says of a resource at one version.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct ResourceFacts {
    pub group: Str,
    pub version: Str,
    pub plural: Str,
    pub singular: Str,
    pub kind: Str,
    pub namespaced: bool,
    pub verbs: Vec<Str>,
    pub short_names: Vec<Str>,
    pub categories: Vec<Str>,
    /// Empty for a resource that is not stored.
    pub storage_version_hash: Str,
    pub subresources: Vec<SubresourceFacts>,
}

/// A subresource, with the group, version and kind of its responses.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct SubresourceFacts {
    pub name: Str,
    pub group: Str,
    pub version: Str,
    pub kind: Str,
    pub verbs: Vec<Str>,
}

impl ResourceFacts {
    pub fn api_version(&self) -> Str {
        if self.group.is_empty() {
            self.version.clone()
        } else {
            format_smolstr!("{}/{}", self.group, self.version)
        }
    }
}

/// Every built-in resource. The core group comes first, and in each group its preferred version.
pub fn resources() -> &'static [ResourceFacts] {
    static RESOURCES: PerVersion<Vec<ResourceFacts>> =
        PerVersion::new(|| read(include_str!("resources.txt")));
    RESOURCES.current()
}

fn read(table: &'static str) -> Vec<ResourceFacts> {
    let mut resources: Vec<ResourceFacts> = Vec::new();
    let (mut group, mut version) = ("", "");
    for line in lines_of(table) {
        let [keyword, name, kind, facts] = words(line);
        let one = |name, default| Str::new_static(fact(facts, name).unwrap_or(default));
        let many =
            |name| fact(facts, name).unwrap_or("").split_terminator(',').map(Str::new_static).collect();
        match keyword {
            "version" => (group, version) = split_api_version(name),
            "namespaced" | "global" => resources.push(ResourceFacts {
                group: Str::new_static(group),
                version: Str::new_static(version),
                plural: Str::new_static(name),
                singular: one("singularName", ""),
                kind: Str::new_static(kind),
                namespaced: keyword == "namespaced",
                verbs: many("verbs"),
                short_names: many("shortNames"),
                categories: many("categories"),
                storage_version_hash: one("storageVersionHash", ""),
                subresources: Vec::new(),
            }),
            "subresource" => {
                let resource = resources.last_mut().expect("a subresource follows its resource");
                resource.subresources.push(SubresourceFacts {
                    name: Str::new_static(name),
                    group: one("group", group),
                    version: one("version", version),
                    kind: Str::new_static(kind),
                    verbs: many("verbs"),
                });
            }
            _ => {}
        }
    }
    resources
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::builtin::Type;

    #[test]
    fn every_resource_has_its_types() {
        assert_eq!(resources()[0].api_version(), "v1");
        for resource in resources() {
            let has_type = |kind: &str| Type::of(&resource.api_version(), kind).is_some();
            assert!(has_type(&resource.kind), "{resource:?}");
            let is_listed = resource.verbs.iter().any(|verb| verb == "list");
            assert_eq!(has_type(&format!("{}List", resource.kind)), is_listed, "{resource:?}");
        }
    }

    #[test]
    fn subresources_name_their_responses() {
        let deployments = resources().iter().find(|resource| resource.plural == "deployments").unwrap();
        let responses: Vec<_> = (deployments.subresources.iter())
            .map(|it| format!("{}: {}/{} {}", it.name, it.group, it.version, it.kind))
            .collect();
        assert_eq!(responses, ["scale: autoscaling/v1 Scale", "status: apps/v1 Deployment"]);
    }
}

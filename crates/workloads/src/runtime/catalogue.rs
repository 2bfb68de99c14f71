//! The resources that hold objects, as discovery lists them, found without a request.

use std::collections::HashSet;

use shakedown_objects::{PerVersion, Str, Value, builtin, split_api_version};

use super::Resource;

#[derive(Clone, PartialEq)]
pub(crate) struct Served {
    /// At the version that is cheapest to read.
    pub resource: Resource,
    pub namespaced: bool,
    versions: Vec<Str>,
}

impl Served {
    pub fn builtin() -> &'static [Served] {
        static ALL: PerVersion<Vec<Served>> = PerVersion::new(|| {
            let mut seen = HashSet::new();
            let stored =
                builtin::resources().iter().filter(|facts| facts.verbs.iter().any(|verb| verb == "watch"));
            let preferred = stored.clone().filter(|facts| seen.insert((&facts.group, &facts.plural)));
            let describe = |facts: &builtin::ResourceFacts| Served {
                resource: Resource {
                    api_version: facts.api_version(),
                    kind: facts.kind.clone(),
                    plural: facts.plural.clone(),
                },
                namespaced: facts.namespaced,
                versions: stored
                    .clone()
                    .filter(|other| other.group == facts.group && other.plural == facts.plural)
                    .map(|other| other.version.clone())
                    .collect(),
            };
            preferred.map(describe).collect()
        });
        ALL.current()
    }

    /// What a CustomResourceDefinition serves, if anything.
    pub fn by(definition: &Value) -> Option<Served> {
        let (spec, names) = (&definition["spec"], definition.at("status.acceptedNames"));
        let served = spec["versions"].items().iter().filter(|version| version["served"].is_true());
        let read = served.clone().max_by_key(|version| version["storage"].is_true())?;
        (definition.condition("Established")["status"] == "True").then(|| Served {
            resource: Resource {
                api_version: format!("{}/{}", spec["group"].text(), read["name"].text()).into(),
                kind: names["kind"].text().into(),
                plural: names["plural"].text().into(),
            },
            namespaced: spec["scope"] == "Namespaced",
            versions: served.map(|version| version["name"].text().into()).collect(),
        })
    }

    pub fn group(&self) -> &str {
        split_api_version(&self.resource.api_version).0
    }

    /// Whether a reference, with its `apiVersion` and `kind`, is to an object of this resource.
    pub fn holds(&self, reference: &Value) -> bool {
        let (group, version) = split_api_version(reference.api_version());
        reference.kind() == self.resource.kind
            && group == self.group()
            && self.versions.iter().any(|served| served == version)
    }
}

//! From a kind as a person writes it to the resource that a cluster serves.

use shakedown_objects::Str;
use shakedown_objects::builtin::ResourceFacts;
use shakedown_objects::route::{self, Route, qualified};

use crate::model::error::suggestion;
use crate::model::target::{DEFAULT_NAMESPACE, Target};

/// What discovery lists, preferred versions first.
#[derive(Clone, Default, serde::Serialize, serde::Deserialize)]
pub(crate) struct Catalog(pub Vec<ResourceFacts>);

#[derive(Debug, thiserror::Error)]
pub(crate) enum KindError {
    #[error("unknown kind `{written}`{help}")]
    Unknown { written: String, help: String },
    #[error("the kind `{written}` is ambiguous; write {choices}")]
    Ambiguous { written: String, choices: String },
}

/// One object, or where one would be.
#[derive(Clone, PartialEq)]
pub(crate) struct Address {
    /// `plural.group`, or just the plural in the core group.
    pub resource: Str,
    pub namespace: String,
    pub name: String,
}

impl Catalog {
    pub fn resolve(&self, written: &str) -> Result<&ResourceFacts, KindError> {
        let noun = written.split('.').next().unwrap_or(written);
        let matches = |facts: &&ResourceFacts| {
            let nouns = [&facts.kind, &facts.plural, &facts.singular].into_iter().chain(&facts.short_names);
            is_written_as(written, nouns.map(Str::as_str), &facts.group, &facts.version)
        };
        let mut found: Vec<&ResourceFacts> = self.0.iter().filter(matches).collect();
        found.dedup_by_key(|facts| (facts.group.clone(), facts.plural.clone()));
        match found.as_slice() {
            [only] => Ok(only),
            [] => {
                let others = self.0.iter().map(|facts| facts.kind.as_str()).filter(|kind| *kind != noun);
                let help = suggestion(noun, others).unwrap_or_else(|| "; is its CRD in `setup`?".to_owned());
                Err(KindError::Unknown { written: written.to_owned(), help })
            }
            several => {
                let spell =
                    |facts: &&ResourceFacts| format!("`{}.{}.{}`", facts.kind, facts.version, facts.group);
                let choices = several.iter().map(spell).collect::<Vec<_>>().join(" or ");
                Err(KindError::Ambiguous { written: written.to_owned(), choices })
            }
        }
    }

    pub fn of_route(&self, route: &Route) -> Option<&ResourceFacts> {
        self.0.iter().find(|facts| facts.group == route.group && facts.plural == route.resource)
    }

    pub fn address(&self, target: &Target) -> Result<Address, KindError> {
        let facts = self.resolve(&target.kind)?;
        let (namespace, name) = (namespace_of(facts, target).to_owned(), target.name.clone());
        Ok(Address { resource: qualified(&facts.plural, &facts.group), namespace, name })
    }

    pub fn path(&self, target: &Target) -> Result<String, KindError> {
        let facts = self.resolve(&target.kind)?;
        Ok(route::path(&facts.api_version(), &facts.plural, namespace_of(facts, target), &target.name))
    }
}

/// Takes what kubectl takes: a kind, plural, singular or short name, then `.group` or `.version.group`.
pub(crate) fn is_written_as<'a>(
    written: &str,
    nouns: impl IntoIterator<Item = &'a str>,
    group: &str,
    version: &str,
) -> bool {
    let (noun, qualifier) = written.split_once('.').unzip();
    nouns.into_iter().any(|known| known.eq_ignore_ascii_case(noun.unwrap_or(written)))
        && qualifier
            .is_none_or(|qualifier| qualifier == group || qualifier.split_once('.') == Some((version, group)))
}

pub(crate) fn namespace_of<'a>(facts: &ResourceFacts, target: &'a Target) -> &'a str {
    match (facts.namespaced, target.namespace.as_str()) {
        (false, _) => "",
        (true, "") => DEFAULT_NAMESPACE,
        (true, namespace) => namespace,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn resolve(written: &str) -> String {
        match Catalog(shakedown_objects::builtin::resources().to_vec()).resolve(written) {
            Ok(facts) => format!("{} {}", facts.api_version(), facts.kind),
            Err(error) => error.to_string(),
        }
    }

    #[test]
    fn kinds_are_written_as_for_kubectl() {
        for written in ["sts", "statefulsets", "StatefulSet", "statefulset.apps", "StatefulSet.v1.apps"] {
            assert_eq!(resolve(written), "apps/v1 StatefulSet");
        }
        assert_eq!(resolve("hpa"), "autoscaling/v2 HorizontalPodAutoscaler");
        assert_eq!(resolve("Event.events.k8s.io"), "events.k8s.io/v1 Event");
        assert_eq!(resolve("Event.v1."), "v1 Event");
    }

    #[test]
    fn a_kind_that_is_not_one_resource_says_what_to_write() {
        assert_eq!(
            resolve("Event"),
            "the kind `Event` is ambiguous; write `Event.v1.` or `Event.v1.events.k8s.io`"
        );
        assert_eq!(resolve("ConfigMpa"), "unknown kind `ConfigMpa`; did you mean `ConfigMap`?");
    }
}

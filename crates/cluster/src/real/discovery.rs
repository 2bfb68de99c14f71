//! Which resources the real server has.

use std::io;

use futures::future::try_join_all;
use http::Method;
use shakedown_objects::builtin::ResourceFacts;
use shakedown_objects::route::{self, qualified};
use shakedown_objects::{Str, Value, split_api_version};
use shakedown_remote::Link;

pub(super) const API_SERVICES: &str = "apiservices.apiregistration.k8s.io";

/// Every resource at every version, preferred versions first. A group whose own server is down is left out.
pub(super) async fn discover(link: &Link) -> io::Result<Vec<ResourceFacts>> {
    let groups = link.get("/apis").await?;
    let versions = groups["groups"].items().iter().flat_map(|group| group["versions"].items());
    let paths = versions.map(|version| format!("/apis/{}", version["groupVersion"].text()));
    let ask = async |path: String| link.ask(Method::GET, &path, &Value::Null).await;
    let answers = try_join_all(["/api/v1".to_owned()].into_iter().chain(paths).map(ask)).await?;
    Ok(answers.iter().flat_map(|answer| listed_in(&answer.body)).collect())
}

fn listed_in(list: &Value) -> impl Iterator<Item = ResourceFacts> {
    let (group, version) = split_api_version(list["groupVersion"].text());
    let (parts, resources): (Vec<&Value>, _) =
        list["resources"].items().iter().partition(|entry| entry["name"].text().contains('/'));
    resources.into_iter().map(move |entry| {
        let status = format!("{}/status", entry["name"].text());
        let has_status = parts.iter().any(|part| part["name"] == status.as_str());
        ResourceFacts {
            plural: entry["name"].text().into(),
            singular: entry["singularName"].text().into(),
            namespaced: entry["namespaced"].is_true(),
            verbs: entry["verbs"].texts().map(Str::from).collect(),
            ..facts(group, version, entry, has_status)
        }
    })
}

/// What a CRD serves. The stored version comes first, since reading that needs no conversion webhook.
pub(super) fn defined_by(definition: &Value) -> Vec<ResourceFacts> {
    let (spec, names) = (&definition["spec"], definition.at("status.acceptedNames"));
    let is_established = definition.condition("Established")["status"] == "True";
    let mut versions: Vec<_> = spec["versions"]
        .items()
        .iter()
        .filter(|version| is_established && version["served"].is_true())
        .collect();
    versions.sort_by_key(|version| !version["storage"].is_true());
    let describe = |version: &Value| ResourceFacts {
        namespaced: spec["scope"] == "Namespaced",
        verbs: vec!["watch".into()],
        ..facts(
            spec["group"].text(),
            version["name"].text(),
            names,
            version.at("subresources.status").is_set(),
        )
    };
    versions.into_iter().map(describe).collect()
}

/// Of the subresources, only the status is of interest.
fn facts(group: &str, version: &str, names: &Value, has_status: bool) -> ResourceFacts {
    let (group, version, kind) = (Str::from(group), Str::from(version), Str::from(names.kind()));
    let status = has_status.then(|| shakedown_objects::builtin::SubresourceFacts {
        name: "status".into(),
        group: group.clone(),
        version: version.clone(),
        kind: kind.clone(),
        verbs: Vec::new(),
    });
    ResourceFacts {
        group,
        version,
        plural: names["plural"].text().into(),
        singular: names["singular"].text().into(),
        kind,
        namespaced: false,
        verbs: Vec::new(),
        short_names: names["shortNames"].texts().map(Str::from).collect(),
        categories: names["categories"].texts().map(Str::from).collect(),
        storage_version_hash: Str::default(),
        subresources: status.into_iter().collect(),
    }
}

/// The name under which a resource's objects are kept. Both groups of events serve the same objects.
pub(super) fn collection(group: &str, plural: &str) -> Str {
    qualified(plural, if group == "events.k8s.io" { "" } else { group })
}

/// With no name, the collection. With no namespace, all namespaces or none.
pub(super) fn path(facts: &ResourceFacts, namespace: &str, name: &str) -> String {
    route::path(&facts.api_version(), &facts.plural, namespace, name)
}

//! Everything that is not a resource: discovery, the version and health.

use std::sync::Arc;

use bytes::Bytes;
use http::{HeaderValue, Request};
use shakedown_objects::builtin::{ResourceFacts, SubresourceFacts};
use shakedown_objects::route::Verb;
use shakedown_objects::{Str, Value, list, object};

use crate::definitions::as_discovered;
use crate::dispatch::unknown_path;
use crate::error::{ApiError, Result};
use crate::http::{Encoding, Media, Query, Response, reply};
use crate::resource::Resource;
use crate::server::Server;

/// The resources of one group, or of one of its versions.
type Run<'a> = &'a [Arc<Resource>];

pub(crate) fn answer(server: &Server, request: &Request<Bytes>) -> Result<Response> {
    let segments: Vec<&str> = request.uri().path().trim_matches('/').split('/').collect();
    match segments.as_slice() {
        ["healthz" | "livez" | "readyz", ..] => return Ok(health(request, segments[0])),
        ["openapi", rest @ ..] => return Ok(crate::openapi::answer(server, request, rest)),
        ["version"] => return Ok(reply::object(200, Encoding::Json, &version())),
        ["api" | "apis", ..] | [""] => {}
        _ => return Ok(reply::page_not_found()),
    }
    let resources: Vec<_> =
        server.registry.all().into_iter().map(|resource| as_discovered(server, resource)).collect();
    let mut groups = resources.chunk_by(|left, right| left.facts.group == right.facts.group);
    let core = groups.next().expect("the core group comes first");
    let groups: Vec<Run> = groups.collect();
    let group = |name: &str| groups.iter().copied().find(|group| group[0].facts.group == name);

    let document = match (segments.as_slice(), Media::aggregated_discovery(request)) {
        (["api"], Some(encoding)) => return Ok(aggregated(&[core], encoding)),
        (["apis"], Some(encoding)) => return Ok(aggregated(&groups, encoding)),
        ([""], _) => Some(root_paths(&groups)),
        (["api"], _) => Some(core_versions(server)),
        (["apis"], _) => Some(typed(
            "APIGroupList",
            object! { "groups" => groups.iter().map(|group| describe_group(group)).collect::<Value>() },
        )),
        (["apis", name], _) => group(name).map(|group| typed("APIGroup", describe_group(group))),
        (["api", version], _) => resource_list(core, version),
        (["apis", name, version], _) => group(name).and_then(|group| resource_list(group, version)),
        _ => None,
    };
    let Some(document) = document else {
        return unknown_path(if segments[0] == "apis" { segments[1] } else { "" });
    };
    if !matches!(request.method().as_str(), "GET" | "HEAD") {
        return Err(ApiError::method_not_allowed());
    }
    Ok(reply::object(200, Media::negotiate(request, true, Verb::Get)?.encoding, &document))
}

fn health(request: &Request<Bytes>, endpoint: &str) -> Response {
    match Query::parse(request.uri().query().unwrap_or("")).get("verbose") {
        Some(_) => reply::text(200, format!("[+]ping ok\n{endpoint} check passed\n")),
        None => reply::text(200, "ok"),
    }
}

fn version() -> Value {
    object! {
        "major" => "1",
        "minor" => "34",
        "emulationMajor" => "1",
        "emulationMinor" => "34",
        "minCompatibilityMajor" => "1",
        "minCompatibilityMinor" => "33",
        "gitVersion" => "v1.34.3+shakedown",
        "gitCommit" => "",
        "gitTreeState" => "",
        "buildDate" => "1970-01-01T00:00:00Z",
        "goVersion" => "",
        "compiler" => "rustc",
        "platform" => format!("{}/{}", std::env::consts::OS, std::env::consts::ARCH),
    }
}

fn typed(kind: &str, mut document: Value) -> Value {
    document.set("apiVersion", "v1");
    document.set("kind", kind);
    document
}

fn versions(group: Run<'_>) -> impl Iterator<Item = Run<'_>> {
    group.chunk_by(|left, right| left.facts.version == right.facts.version)
}

fn given(text: &Str) -> Option<&Str> {
    (!text.is_empty()).then_some(text)
}

fn listed(texts: &[Str]) -> Option<Value> {
    (!texts.is_empty()).then(|| texts.iter().collect())
}

fn root_paths(groups: &[Run]) -> Value {
    let fixed = [
        "/api",
        "/api/v1",
        "/apis",
        "/apis/",
        "/healthz",
        "/livez",
        "/openapi/v2",
        "/openapi/v3",
        "/readyz",
        "/version",
    ];
    let mut paths: Vec<String> = fixed.map(String::from).into();
    for group in groups {
        paths.push(format!("/apis/{}", group[0].facts.group));
        paths.extend(versions(group).map(|version| format!("/apis/{}", version[0].api_version)));
    }
    paths.sort();
    object! { "paths" => paths.into_iter().collect::<Value>() }
}

fn core_versions(server: &Server) -> Value {
    let address =
        object! { "clientCIDR" => "0.0.0.0/0", "serverAddress" => server.config.address.to_string() };
    object! { "kind" => "APIVersions", "versions" => list!["v1"], "serverAddressByClientCIDRs" => list![address] }
}

fn describe_group(group: Run) -> Value {
    let describe = |version: Run| object! { "groupVersion" => &version[0].api_version, "version" => &version[0].facts.version };
    let versions: Value = versions(group).map(describe).collect();
    object! { "name" => &group[0].facts.group, "preferredVersion" => &versions[0], "versions" => &versions }
}

/// The group and version of a subresource's kind, where they are not its parent's.
fn foreign<'a>(facts: &ResourceFacts, subresource: &'a SubresourceFacts) -> Option<(&'a Str, &'a Str)> {
    let own = subresource.group == facts.group && subresource.version == facts.version;
    (!own).then_some((&subresource.group, &subresource.version))
}

fn resource_list(group: Run, version: &str) -> Option<Value> {
    let resources = versions(group).find(|resources| resources[0].facts.version == version)?;
    let mut entries = Vec::new();
    for facts in resources.iter().map(|resource| &resource.facts) {
        entries.push(object! {
            "name" => &facts.plural,
            "singularName" => &facts.singular,
            "namespaced" => facts.namespaced,
            "kind" => &facts.kind,
            "verbs" => listed(&facts.verbs),
            "shortNames" => listed(&facts.short_names),
            "categories" => listed(&facts.categories),
            "storageVersionHash" => given(&facts.storage_version_hash),
        });
        entries.extend(facts.subresources.iter().map(|subresource| {
            let (group, version) = foreign(facts, subresource).unzip();
            object! {
                "name" => format!("{}/{}", facts.plural, subresource.name),
                "singularName" => "",
                "namespaced" => facts.namespaced,
                "group" => group.and_then(given),
                "version" => version,
                "kind" => &subresource.kind,
                "verbs" => listed(&subresource.verbs),
            }
        }));
    }
    let mut list = typed(
        "APIResourceList",
        object! { "groupVersion" => &resources[0].api_version, "resources" => entries },
    );
    if resources[0].facts.group.is_empty() {
        list.remove("apiVersion");
    }
    Some(list)
}

fn aggregated(groups: &[Run], encoding: Encoding) -> Response {
    let describe_version = |resources: Run| {
        object! {
            "version" => &resources[0].facts.version,
            "resources" => resources.iter().map(|resource| aggregated_resource(resource)).collect::<Value>(),
            "freshness" => "Current",
        }
    };
    let items = groups.iter().map(|group| {
        object! {
            "metadata" => object! { "name" => given(&group[0].facts.group) },
            "versions" => versions(group).map(describe_version).collect::<Value>(),
        }
    });
    let (encoding, body) = encoding.encode(&object! {
        "apiVersion" => "apidiscovery.k8s.io/v2",
        "kind" => "APIGroupDiscoveryList",
        "metadata" => object! {},
        "items" => items.collect::<Value>(),
    });
    let mut response = reply::bytes(200, encoding.name(), body);
    let content_type = format!("{};g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList", encoding.name());
    response
        .headers_mut()
        .insert("content-type", HeaderValue::try_from(content_type).expect("it is plain text"));
    response
}

fn aggregated_resource(resource: &Resource) -> Value {
    let facts = &resource.facts;
    // Built-in kinds leave out their own group and version.
    let own = resource.custom_kind().map(|_| (&facts.group, &facts.version));
    let response_kind = |place: Option<(&Str, &Str)>, kind: &Str| {
        let (group, version) = place.or(own).map_or(("", ""), |(group, version)| (group, version));
        object! { "group" => group, "version" => version, "kind" => kind }
    };
    let subresources = facts.subresources.iter().map(|subresource| {
        object! {
            "subresource" => &subresource.name,
            "responseKind" => response_kind(foreign(facts, subresource), &subresource.kind),
            "verbs" => listed(&subresource.verbs),
        }
    });
    object! {
        "resource" => &facts.plural,
        "responseKind" => response_kind(None, &facts.kind),
        "scope" => if facts.namespaced { "Namespaced" } else { "Cluster" },
        "singularResource" => &facts.singular,
        "verbs" => listed(&facts.verbs),
        "shortNames" => listed(&facts.short_names),
        "categories" => listed(&facts.categories),
        "subresources" => (!facts.subresources.is_empty()).then(|| subresources.collect::<Value>()),
    }
}

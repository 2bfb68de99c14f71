//! Everything that is not a resource: discovery and the version, and the way to health and OpenAPI.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use bytes::Bytes;
use http::{HeaderValue, Method, Request};
use shakedown_objects::builtin::{ResourceFacts, SubresourceFacts};
use shakedown_objects::route::Route;
use shakedown_objects::{Str, Value, list, object};

use crate::definitions::as_discovered;
use crate::error::{ApiError, Result};
use crate::health;
use crate::http::{Encoding, Media, Query, Response, header, reply};
use crate::resource::Resource;
use crate::routing::unknown_path;
use crate::server::Server;

/// The resources of one group, or of one of its versions.
type Run<'a> = &'a [Arc<Resource>];

pub(crate) fn answer(server: &Server, request: &Request<Bytes>) -> Result<Response> {
    let path = request.uri().path();
    if let Some(response) = health::answer(path, &Query::of(request)) {
        return Ok(response);
    }
    // What could be read as a resource comes here only with a method that no resource has.
    if let Some(route) = Route::parse("GET", path, "")
        && server.registry.find(&route.group, &route.version, &route.resource).is_some()
    {
        return Err(ApiError::method_not_allowed());
    }
    let segments: Vec<&str> =
        path.strip_prefix('/').unwrap_or(path).trim_end_matches('/').split('/').collect();
    match segments.as_slice() {
        ["openapi", rest @ ..] => return Ok(crate::openapi::answer(server, request, rest)),
        ["version"] => {
            only_get(request)?;
            Media::check_known(request, &[Encoding::Json.name()])?;
            return Ok(reply::object(200, Encoding::Json, &version()));
        }
        ["version", ..] => return Err(ApiError::no_such_path()),
        ["metrics", ..] => return Err(ApiError::not_implemented("metrics")),
        ["api" | "apis", ..] | ["" | "index.html"] => {}
        _ => return Ok(reply::page_not_found()),
    }
    let resources: Vec<_> =
        server.registry.all().into_iter().map(|resource| as_discovered(server, resource)).collect();
    let mut groups = resources.chunk_by(|left, right| left.facts.group == right.facts.group);
    let core = groups.next().expect("the core group comes first");
    let groups: Vec<Run> = groups.collect();
    let group = |name: &str| groups.iter().copied().find(|group| group[0].facts.group == name);

    let document = match (segments.as_slice(), Media::aggregated_discovery(request)) {
        (["api"], Some(encoding)) => return Ok(aggregated(request, &[core], encoding)),
        (["apis"], Some(encoding)) => return Ok(aggregated(request, &groups, encoding)),
        (["" | "index.html"], _) => Some(root_paths(&groups)),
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
    only_get(request)?;
    // The groups are described by the aggregator, which has no router in front of it.
    if !matches!(segments.as_slice(), ["apis"] | ["apis", _]) {
        Media::check_known(
            request,
            &Encoding::offered(true).iter().map(|encoding| encoding.name()).collect::<Vec<_>>(),
        )?;
    }
    Ok(reply::object(200, Media::plain(request)?, &document))
}

fn only_get(request: &Request<Bytes>) -> Result<()> {
    if request.method() == Method::GET { Ok(()) } else { Err(ApiError::method_not_allowed()) }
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
    let fixed = "/.well-known/openid-configuration /api /api/v1 /apis /apis/ /openapi/v2 /openapi/v3 \
        /openapi/v3/ /openid/v1/jwks /version";
    let mut paths: Vec<String> = fixed.split(' ').map(String::from).collect();
    for endpoint in health::ENDPOINTS {
        paths.push(format!("/{endpoint}"));
        paths.extend(health::checks(endpoint).iter().map(|check| format!("/{endpoint}/{check}")));
    }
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

fn aggregated(request: &Request<Bytes>, groups: &[Run], encoding: Encoding) -> Response {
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
    let mut hasher = DefaultHasher::new();
    body.hash(&mut hasher);
    let tag = format!("\"{:016X}\"", hasher.finish());
    let mut response = if header(request, "if-none-match") == tag {
        reply::bytes(304, encoding.name(), Bytes::new())
    } else {
        reply::bytes(200, encoding.name(), body)
    };
    let content_type = format!("{};g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList", encoding.name());
    let headers =
        [("content-type", &*content_type), ("etag", &tag), ("vary", "Accept"), ("cache-control", "public")];
    for (name, value) in headers {
        response.headers_mut().insert(name, HeaderValue::from_str(value).expect("it is plain text"));
    }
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

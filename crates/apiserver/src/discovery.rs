//! Everything that is not a resource: discovery and the version, and the way to health and OpenAPI.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use bytes::Bytes;
use http::{HeaderValue, Method, Request};
use shakedown_objects::builtin::{ResourceFacts, SubresourceFacts};
use shakedown_objects::route::Route;
use shakedown_objects::{Kubernetes, Str, Value, list, object};

use crate::aggregation::Registration;
use crate::definitions::as_discovered;
use crate::error::{ApiError, Result};
use crate::health;
use crate::http::{Encoding, Media, Query, Response, header, reply};
use crate::resource::Resource;
use crate::routing::unknown_path;
use crate::server::Server;

/// One version of one group.
struct Listing<'a> {
    group: &'a str,
    version: &'a str,
    /// `None` for an aggregated server that is not available.
    resources: Option<Vec<&'a ResourceFacts>>,
    is_builtin: bool,
}

impl Listing<'_> {
    fn api_version(&self) -> String {
        format!("{}/{}", self.group, self.version).trim_start_matches('/').to_owned()
    }
}

/// The versions of one group, from the preferred one.
type Group<'a> = &'a [Listing<'a>];

/// By group. The aggregated servers come after the others, and in the order of their priorities.
fn listings<'a>(
    own: &'a [Arc<Resource>],
    others: &'a [Registration],
    available: &'a BTreeMap<Str, Vec<ResourceFacts>>,
) -> Vec<Listing<'a>> {
    let versions =
        own.chunk_by(|left, right| left.api_version == right.api_version).map(|resources| Listing {
            group: &resources[0].facts.group,
            version: &resources[0].facts.version,
            resources: Some(resources.iter().map(|resource| &resource.facts).collect()),
            is_builtin: resources[0].custom_kind().is_none(),
        });
    let (mut all, mut others) = (Vec::from_iter(versions), Vec::from_iter(others));
    others.sort_by_key(|other| -other.0.at("spec.versionPriority").int());
    for other in others {
        let (group, version) = (other.group(), other.version());
        if all.iter().all(|it| (it.group, it.version) != (group, version)) {
            let resources = available.get(other.0.name()).map(Vec::from_iter);
            let position = all.iter().rposition(|it| it.group == group).map_or(all.len(), |last| last + 1);
            all.insert(position, Listing { group, version, resources, is_builtin: false });
        }
    }
    all
}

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
            return Ok(reply::object(200, Encoding::Json, &version(server.config.features.kubernetes)));
        }
        ["version", ..] => return Err(ApiError::no_such_path()),
        ["metrics", ..] => return Err(ApiError::not_implemented("metrics")),
        ["api" | "apis", ..] | ["" | "index.html"] => {}
        _ => return Ok(reply::page_not_found()),
    }
    let resources: Vec<_> =
        server.registry.all().into_iter().map(|resource| as_discovered(server, resource)).collect();
    let (others, available) = (Registration::all(server), server.extensions.available.read());
    let listings = listings(&resources, &others, &available);
    let mut groups = listings.chunk_by(|left, right| left.group == right.group);
    let core = groups.next().expect("the core group comes first");
    let groups: Vec<Group> = groups.collect();
    let group = |name: &str| groups.iter().copied().find(|group| group[0].group == name);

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

fn version(kubernetes: Kubernetes) -> Value {
    object! {
        "major" => "1",
        "minor" => kubernetes.minor().to_string(),
        "emulationMajor" => "1",
        "emulationMinor" => kubernetes.minor().to_string(),
        "minCompatibilityMajor" => "1",
        "minCompatibilityMinor" => (kubernetes.minor() - 1).to_string(),
        "gitVersion" => format!("v{}+shakedown", kubernetes.release()),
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

fn given(text: &Str) -> Option<&Str> {
    (!text.is_empty()).then_some(text)
}

fn listed(texts: &[Str]) -> Option<Value> {
    (!texts.is_empty()).then(|| texts.iter().collect())
}

fn root_paths(groups: &[Group]) -> Value {
    let fixed = "/.well-known/openid-configuration /api /api/v1 /apis /apis/ /openapi/v2 /openapi/v3 \
        /openapi/v3/ /openid/v1/jwks /version";
    let mut paths: Vec<String> = fixed.split(' ').map(String::from).collect();
    for endpoint in health::ENDPOINTS {
        paths.push(format!("/{endpoint}"));
        paths.extend(health::checks(endpoint).iter().map(|check| format!("/{endpoint}/{check}")));
    }
    for group in groups {
        paths.push(format!("/apis/{}", group[0].group));
        paths.extend(group.iter().map(|version| format!("/apis/{}", version.api_version())));
    }
    paths.sort();
    object! { "paths" => paths.into_iter().collect::<Value>() }
}

fn core_versions(server: &Server) -> Value {
    let address =
        object! { "clientCIDR" => "0.0.0.0/0", "serverAddress" => server.config.address.to_string() };
    object! { "kind" => "APIVersions", "versions" => list!["v1"], "serverAddressByClientCIDRs" => list![address] }
}

fn describe_group(group: Group) -> Value {
    let describe = |it: &Listing| object! { "groupVersion" => it.api_version(), "version" => it.version };
    let versions: Value = group.iter().map(describe).collect();
    object! { "name" => group[0].group, "preferredVersion" => &versions[0], "versions" => &versions }
}

/// The group and version of a subresource's kind, where they are not its parent's.
fn foreign<'a>(facts: &ResourceFacts, subresource: &'a SubresourceFacts) -> Option<(&'a Str, &'a Str)> {
    let own = subresource.group == facts.group && subresource.version == facts.version;
    (!own).then_some((&subresource.group, &subresource.version))
}

fn resource_list(group: Group, version: &str) -> Option<Value> {
    let listing = group.iter().find(|listing| listing.version == version)?;
    let mut entries = Vec::new();
    for facts in listing.resources.as_ref()? {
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
    let mut list =
        typed("APIResourceList", object! { "groupVersion" => listing.api_version(), "resources" => entries });
    if listing.group.is_empty() {
        list.remove("apiVersion");
    }
    Some(list)
}

fn aggregated(request: &Request<Bytes>, groups: &[Group], encoding: Encoding) -> Response {
    let describe_version = |Listing { version, resources, is_builtin, .. }: &Listing| {
        let describe = |facts: &&ResourceFacts| aggregated_resource(facts, *is_builtin);
        object! {
            "version" => *version,
            "resources" => resources.as_ref().map(|all| all.iter().map(describe).collect::<Value>()),
            "freshness" => if resources.is_some() { "Current" } else { "Stale" },
        }
    };
    let items = groups.iter().map(|group| {
        object! {
            "metadata" => object! { "name" => Some(group[0].group).filter(|name| !name.is_empty()) },
            "versions" => group.iter().map(describe_version).collect::<Value>(),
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

fn aggregated_resource(facts: &ResourceFacts, is_builtin: bool) -> Value {
    // Built-in kinds leave out their own group and version.
    let own = (!is_builtin).then_some((&facts.group, &facts.version));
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

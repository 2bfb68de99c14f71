//! What a request's method and path ask for.

use std::borrow::Cow;
use std::fmt;

use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use crate::{Str, wire};

/// Names one request, so that the changes it causes can be traced to it. It travels as a request extension.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
pub struct RequestId(pub usize);

/// Marks a request with which the gateway only looks at what a client's would do. No admission webhook is asked
/// about it. It travels as a request extension, so no client can set it.
#[derive(Clone, Copy, Debug)]
pub struct Inspection;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verb {
    Get,
    List,
    Watch,
    Create,
    Update,
    Patch,
    Delete,
    DeleteCollection,
}

impl Verb {
    pub const ALL: [Verb; 8] = {
        use Verb::*;
        [Get, List, Watch, Create, Update, Patch, Delete, DeleteCollection]
    };

    pub fn as_str(self) -> &'static str {
        match self {
            Verb::Get => "get",
            Verb::List => "list",
            Verb::Watch => "watch",
            Verb::Create => "create",
            Verb::Update => "update",
            Verb::Patch => "patch",
            Verb::Delete => "delete",
            Verb::DeleteCollection => "deletecollection",
        }
    }

    pub fn writes(self) -> bool {
        !matches!(self, Verb::Get | Verb::List | Verb::Watch)
    }
}

impl fmt::Display for Verb {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.as_str())
    }
}

/// A request for a resource. Parts that it does not name are empty.
#[derive(Clone, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub struct Route {
    pub verb: Verb,
    pub group: Str,
    pub version: Str,
    pub resource: Str,
    pub namespace: Str,
    pub name: Str,
    /// Everything after the name.
    pub subresource: Str,
}

impl Route {
    /// `None` for what is not a resource (discovery, health) and for methods that no resource has.
    pub fn parse(method: &str, path: &str, query: &str) -> Option<Route> {
        let path = percent_decode_str(path).decode_utf8_lossy();
        let segments: Vec<&str> = path.strip_prefix('/')?.trim_end_matches('/').split('/').collect();
        let (group, version, rest) = match segments.as_slice() {
            ["api", version, rest @ ..] => ("", *version, rest),
            ["apis", group, version, rest @ ..] => (*group, *version, rest),
            _ => return None,
        };
        let (watch_path, rest) = rest.strip_prefix(&["watch"]).map_or((false, rest), |rest| (true, rest));
        let (namespace, rest) = match rest {
            ["namespaces", _] | ["namespaces", _, "status" | "finalize"] => ("", rest),
            ["namespaces", namespace, rest @ ..] => (*namespace, rest),
            _ => ("", rest),
        };
        let name = rest.get(1).copied().unwrap_or("");
        let verb = match (method, name.is_empty()) {
            ("GET", _) if watch_path => Verb::Watch,
            _ if watch_path => return None,
            ("GET" | "HEAD", true) if asks_to_watch(query) => Verb::Watch,
            ("GET" | "HEAD", true) => Verb::List,
            ("GET" | "HEAD", false) => Verb::Get,
            ("POST", _) => Verb::Create,
            ("PUT", _) => Verb::Update,
            ("PATCH", _) => Verb::Patch,
            ("DELETE", true) => Verb::DeleteCollection,
            ("DELETE", false) => Verb::Delete,
            _ => return None,
        };
        Some(Route {
            verb,
            group: group.into(),
            version: version.into(),
            resource: (*rest.first()?).into(),
            namespace: namespace.into(),
            name: name.into(),
            subresource: rest.get(2..).unwrap_or_default().join("/").into(),
        })
    }

    pub fn is_proxied(&self) -> bool {
        self.subresource.split('/').next() == Some("proxy")
    }

    /// Whether it reaches into a pod, and changes no object whatever its verb.
    pub fn enters_a_pod(&self) -> bool {
        self.group.is_empty()
            && (self.is_proxied() || ["exec", "portforward"].contains(&self.subresource.as_str()))
    }

    pub fn qualified_resource(&self) -> Str {
        qualified(&self.resource, &self.group)
    }

    /// Whether it is a watch with `sendInitialEvents=true`.
    pub fn is_streaming_list(&self, query: &str) -> bool {
        let asked = query_pairs(query).find(|(key, _)| key == "sendInitialEvents");
        self.verb == Verb::Watch && asked.is_some_and(|(_, value)| value == "true")
    }

    /// Whether it is a list with `resourceVersion=0`, streaming or not.
    pub fn allows_stale_list(&self, query: &str) -> bool {
        let first = |name: &str| query_pairs(query).find(|(key, _)| key == name).unwrap_or_default().1;
        (self.verb == Verb::List || self.is_streaming_list(query))
            && first("resourceVersion") == "0"
            && first("continue").is_empty()
    }

    /// Whether a request for this route asks for a dry run. The options in the body of a delete overrule the query.
    pub fn is_dry_run(&self, query: &str, body: &[u8]) -> bool {
        let in_query = query_pairs(query).any(|(key, _)| key == "dryRun");
        match self.verb {
            Verb::Delete | Verb::DeleteCollection if !body.is_empty() => {
                !wire::body(body)["dryRun"].is_empty()
            }
            _ if self.subresource == "eviction" => {
                in_query || !wire::body(body).at("deleteOptions.dryRun").is_empty()
            }
            _ => in_query,
        }
    }
}

/// With no name, the collection. With no namespace, all namespaces or none.
pub fn path(api_version: &str, plural: &str, namespace: &str, name: &str) -> String {
    let mut path = format!("/{}/{api_version}", if api_version.contains('/') { "apis" } else { "api" });
    let scope = ["namespaces", namespace].into_iter().filter(|_| !namespace.is_empty());
    for segment in scope.chain([plural, name]).filter(|segment| !segment.is_empty()) {
        path.push('/');
        path.extend(utf8_percent_encode(segment, NON_ALPHANUMERIC));
    }
    path
}

/// A resource or kind with its group: `jobs.batch`, or just `pods` in the core group.
pub fn qualified(noun: &str, group: &str) -> Str {
    if group.is_empty() { noun.into() } else { [noun, ".", group].into_iter().collect() }
}

/// How Kubernetes reads a boolean in a query: anything but `0` and `false` is true, even nothing.
pub fn query_flag(value: &str) -> bool {
    value != "0" && !value.eq_ignore_ascii_case("false")
}

/// The decoded pairs of a query. Go drops those that hold a semicolon or a broken escape.
pub fn query_pairs(query: &str) -> impl Iterator<Item = (Cow<'_, str>, Cow<'_, str>)> {
    let is_escape = |after: &str| after.bytes().take(2).filter(u8::is_ascii_hexdigit).count() == 2;
    let sound =
        query.split('&').filter(move |pair| !pair.contains(';') && pair.split('%').skip(1).all(is_escape));
    sound.flat_map(|pair| form_urlencoded::parse(pair.as_bytes()))
}

fn asks_to_watch(query: &str) -> bool {
    query_pairs(query).find(|(key, _)| key == "watch").is_some_and(|(_, value)| query_flag(&value))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(method: &str, path: &str, query: &str) -> Option<String> {
        let Route { verb, group, version, resource, namespace, name, subresource } =
            Route::parse(method, path, query)?;
        Some(format!("{verb} {group}|{version}|{namespace}|{resource}|{name}|{subresource}"))
    }

    #[test]
    fn paths_are_taken_apart() {
        let cases = [
            (
                "PUT",
                "/apis/apps/v1/namespaces/a/deployments/b/scale",
                "",
                "update apps|v1|a|deployments|b|scale",
            ),
            ("PUT", "/api/v1/namespaces/a/finalize", "", "update |v1||namespaces|a|finalize"),
            ("GET", "/api/v1/namespaces/", "watch=1", "watch |v1||namespaces||"),
            ("GET", "/api/v1/pods", "watch=false", "list |v1||pods||"),
            ("GET", "/api/v1/watch/namespaces/a/pods/b", "", "watch |v1|a|pods|b|"),
            ("DELETE", "/api/v1/nodes/a%3Ab", "", "delete |v1||nodes|a:b|"),
        ];
        for (method, path, query, expected) in cases {
            assert_eq!(read(method, path, query).as_deref(), Some(expected));
        }
        assert_eq!(read("GET", "/apis/apps/v1", ""), None);
    }
}

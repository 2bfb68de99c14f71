//! The operations on a resource. Clients read them to learn which patches and parameters it takes.

use http::StatusCode;
use shakedown_objects::builtin::Type;
use shakedown_objects::{Map, Value, list, object};

use super::definitions::{Definitions, group_version_kind, meta, name_of};
use super::dialect::Dialect;
use crate::http::Encoding;
use crate::resource::Resource;

const SELECTING: &str = "continue fieldSelector labelSelector limit resourceVersion resourceVersionMatch sendInitialEvents timeoutSeconds";
const WRITING: &str = "dryRun fieldManager fieldValidation";
const DELETING: &str = "dryRun gracePeriodSeconds orphanDependents propagationPolicy";
const PATCHES: [&str; 4] = [
    "application/json-patch+json",
    "application/merge-patch+json",
    "application/apply-patch+yaml",
    "application/strategic-merge-patch+json",
];

/// What a verb looks like in a document.
struct Action {
    method: &'static str,
    /// How the ID of its operation starts.
    prefix: &'static str,
    /// Lists of query parameters.
    parameters: &'static [&'static str],
    codes: &'static [&'static str],
}

impl Action {
    /// A watch is a parameter of a list, and has no operation.
    fn of(verb: &str) -> Option<Action> {
        let (method, prefix, parameters, codes): (_, _, &[_], &[_]) = match verb {
            "get" => ("get", "read", &[], &["200"]),
            "list" => ("get", "list", &[SELECTING, "allowWatchBookmarks watch"], &["200"]),
            "create" => ("post", "create", &[WRITING], &["200", "201", "202"]),
            "update" => ("put", "replace", &[WRITING], &["200", "201"]),
            "patch" => ("patch", "patch", &[WRITING, "force"], &["200", "201"]),
            "delete" => ("delete", "delete", &[DELETING], &["200", "202"]),
            "deletecollection" => ("delete", "delete", &[SELECTING, DELETING], &["200"]),
            _ => return None,
        };
        Some(Action { method, prefix, parameters, codes })
    }
}

/// One path, and the kind that is read and written there.
struct Endpoint<'a> {
    resource: &'a Resource,
    path: String,
    /// How the IDs of its operations end.
    noun: String,
    definition: String,
    group_version_kind: Value,
}

/// Adds a resource's paths, and the definitions that they name.
pub(super) fn add(paths: &mut Map, definitions: &mut Definitions, resource: &Resource) {
    let facts = &resource.facts;
    let root = super::group_version_path(resource);
    let (scope, scoped) = if facts.namespaced { ("/namespaces/{namespace}", "Namespaced") } else { ("", "") };
    let collection = format!("/{root}{scope}/{}", facts.plural);
    let noun = format!("{scoped}{}", facts.kind);
    let endpoint = |path: String, noun: String| Endpoint {
        resource,
        path,
        noun,
        definition: name_of(resource, &facts.kind),
        group_version_kind: group_version_kind(resource, &facts.kind),
    };

    for verb in &facts.verbs {
        let is_for_collection = matches!(verb.as_str(), "list" | "create" | "deletecollection");
        let path = if is_for_collection { collection.clone() } else { format!("{collection}/{{name}}") };
        endpoint(path, noun.clone()).add(paths, definitions, verb);
        if verb == "list" && facts.namespaced {
            let everywhere =
                endpoint(format!("/{root}/{}", facts.plural), format!("{}ForAllNamespaces", facts.kind));
            everywhere.add(paths, definitions, verb);
        }
    }
    for subresource in &facts.subresources {
        let name = &subresource.name;
        let mut endpoint =
            endpoint(format!("{collection}/{{name}}/{name}"), format!("{noun}{}", capitalized(name)));
        if subresource.kind != facts.kind || subresource.group != facts.group {
            let api_version = format!("{}/{}", subresource.group, subresource.version);
            // Streams and proxies have no type, and are not served.
            let Some(kind) = Type::of(api_version.trim_start_matches('/'), &subresource.kind) else {
                continue;
            };
            endpoint.definition = kind.openapi_name();
            // The scale of a custom resource goes by the name of its parent.
            if resource.go_type().is_some() {
                endpoint.group_version_kind = object! { "group" => &subresource.group, "version" => &subresource.version, "kind" => &subresource.kind };
            }
        }
        // A log is text, although discovery calls it a Pod.
        if name != "log" {
            subresource.verbs.iter().for_each(|verb| endpoint.add(paths, definitions, verb));
        }
    }
}

impl Endpoint<'_> {
    fn add(&self, paths: &mut Map, definitions: &mut Definitions, verb: &str) {
        let Some(action) = Action::of(verb) else { return };
        let dialect = definitions.dialect;
        let (group, version) = (group_word(self.resource), &self.resource.facts.version);
        let many = if verb == "deletecollection" { "Collection" } else { "" };
        let names = action.parameters.iter().flat_map(|names| names.split(' '));
        let mut operation = object! {
            "operationId" => format!("{}{}{}{many}{}", action.prefix, capitalized(&group), capitalized(version), self.noun),
            "tags" => list![format!("{group}_{version}")],
            "parameters" => names.map(|name| parameter(dialect, name, "query")).collect::<Value>(),
            "x-kubernetes-action" => if matches!(verb, "list" | "deletecollection") { verb } else { action.method },
            "x-kubernetes-group-version-kind" => &self.group_version_kind,
        };
        self.add_body(&mut operation, definitions, verb);
        self.add_responses(&mut operation, definitions, verb, action.codes);

        let item = paths.slot(&self.path);
        item.set(action.method, operation);
        let variables =
            self.path.split('/').filter_map(|segment| segment.strip_prefix('{')?.strip_suffix('}'));
        item.set("parameters", variables.map(|name| parameter(dialect, name, "path")).collect::<Value>());
    }

    fn add_body(&self, operation: &mut Value, definitions: &mut Definitions, verb: &str) {
        let is_builtin = self.resource.go_type().is_some();
        let (name, media_types, is_required): (_, &[&str], _) = match verb {
            "create" | "update" => (self.definition.clone(), &["*/*"], true),
            "patch" => (meta("Patch"), if is_builtin { &PATCHES } else { &PATCHES[..3] }, true),
            "delete" | "deletecollection" => (meta("DeleteOptions"), &["*/*"], false),
            _ => return,
        };
        let schema = definitions.refer(&name);
        let required = is_required.then_some(true);
        match definitions.dialect {
            Dialect::V2 => {
                operation.set("consumes", media_types.iter().copied().collect::<Value>());
                let body =
                    object! { "name" => "body", "in" => "body", "required" => required, "schema" => schema };
                operation["parameters"].push(body);
            }
            Dialect::V3 => {
                let content = content(media_types, &schema);
                operation.set("requestBody", object! { "content" => content, "required" => required });
            }
        }
    }

    fn add_responses(
        &self,
        operation: &mut Value,
        definitions: &mut Definitions,
        verb: &str,
        codes: &[&str],
    ) {
        let returns_object = self.resource.strategy().traits().delete_returns_object;
        let schema = definitions.refer(&match verb {
            "list" => name_of(self.resource, &self.resource.list_kind),
            "delete" if returns_object => self.definition.clone(),
            "delete" | "deletecollection" => meta("Status"),
            _ => self.definition.clone(),
        });
        let encodings = Encoding::offered(self.resource.go_type().is_some());
        let media_types: Vec<&str> = encodings.iter().map(|encoding| encoding.name()).collect();
        let response = match definitions.dialect {
            Dialect::V2 => {
                operation.set("produces", media_types.into_iter().collect::<Value>());
                object! { "schema" => schema }
            }
            Dialect::V3 => object! { "content" => content(&media_types, &schema) },
        };
        operation["responses"].set("401", object! { "description" => "Unauthorized" });
        for code in codes {
            let mut response = response.clone();
            response
                .set("description", code.parse::<StatusCode>().ok().and_then(|code| code.canonical_reason()));
            operation["responses"].set(code, response);
        }
    }
}

fn content(media_types: &[&str], schema: &Value) -> Map {
    let entry = object! { "schema" => schema };
    media_types.iter().map(|media_type| (*media_type, &entry)).collect()
}

fn parameter(dialect: Dialect, name: &str, place: &str) -> Value {
    let shape = match name {
        "allowWatchBookmarks" | "force" | "orphanDependents" | "sendInitialEvents" | "watch" => "boolean",
        "gracePeriodSeconds" | "limit" | "timeoutSeconds" => "integer",
        _ => "string",
    };
    let mut parameter =
        object! { "name" => name, "in" => place, "required" => (place == "path").then_some(true) };
    match dialect {
        Dialect::V2 => parameter.set("type", shape),
        Dialect::V3 => parameter.set("schema", object! { "type" => shape }),
    }
    parameter
}

/// The group as one word, from which client generators name their classes: `rbacAuthorization`.
fn group_word(resource: &Resource) -> String {
    let group = resource.facts.group.trim_end_matches(".k8s.io");
    let mut words = group.split(['.', '-']);
    let first = words.next().filter(|word| !word.is_empty()).unwrap_or("core");
    words.fold(first.to_owned(), |joined, word| joined + &capitalized(word))
}

fn capitalized(word: &str) -> String {
    let mut letters = word.chars();
    letters.next().map(|first| first.to_ascii_uppercase()).into_iter().chain(letters).collect()
}

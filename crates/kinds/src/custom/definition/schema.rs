//! Checks a version's schema, in stages. Each stage runs only where the earlier ones leave it something sound.

use std::sync::atomic::Ordering;

use shakedown_objects::{Feature, Path, Problems, Reason, Value, is_worded_as, quoted};

use super::{defaults, dialect, internal, rules, structure};
use crate::custom::compiled::Format;
use crate::custom::compiled::VersionSchema;

/// With a status subresource, `status` is checked alone, so the root may not tie it to anything else.
const ROOT_KEYWORDS_WITH_STATUS: &str = "Description Type Format Title Maximum ExclusiveMaximum Minimum \
    ExclusiveMinimum MaxLength MinLength Pattern MaxItems MinItems UniqueItems MultipleOf Required Items \
    Properties ExternalDocs Example XPreserveUnknownFields XValidations";

pub(super) fn of(version: &Value) -> &Value {
    &version["schema"]["openAPIV3Schema"]
}

/// `parent` is the path of the field that holds `openAPIV3Schema`.
pub(super) fn check(source: &Value, has_status: bool, parent: &Path, problems: &mut Problems) {
    if source.is_null() {
        return;
    }
    let path = parent.child("openAPIV3Schema");
    if has_status {
        check_root_with_status(source, &path, problems);
    }
    let schema = VersionSchema::of(source);
    if !schema.is_known_valid.load(Ordering::Relaxed) {
        let found = problems_of(&schema, &path);
        schema.is_known_valid.store(found.is_empty(), Ordering::Relaxed);
        problems.0.extend(found.0);
    }
}

fn check_root_with_status(root: &Value, path: &Path, problems: &mut Problems) {
    let condition = "at the root of the schema if the status subresource is enabled";
    let is_refused = |keyword: &&str| match *keyword {
        "Type" => root["type"] != "object",
        _ => ROOT_KEYWORDS_WITH_STATUS.split(' ').all(|allowed| allowed != *keyword),
    };
    match internal::keywords(root).find(is_refused) {
        None => {}
        Some("Type") => {
            let detail = format_args!("only \"object\" is allowed as the type {condition}");
            problems.invalid(&path.child("type"), &root["type"], detail);
        }
        Some(_) => {
            let detail = format_args!("only [{ROOT_KEYWORDS_WITH_STATUS}] fields are allowed {condition}");
            problems.add(Reason::Invalid, path, Some(internal::schema(root)), detail);
        }
    }
}

fn problems_of(schema: &VersionSchema, path: &Path) -> Problems {
    let (source, mut problems) = (&schema.source, Problems::default());
    if source["nullable"].is_true() {
        problems.forbidden(&path.child("nullable"), "nullable cannot be true at the root");
    }
    let is_readable = !nodes(source).into_iter().any(dialect::is_unreadable);
    let mut is_sound = false;
    if is_readable {
        let mut found = structure::check(source, path);
        if found.is_empty() {
            found = defaults::check(schema.root(), path);
        }
        is_sound = found.is_empty();
        problems.0.extend(found.0);
    }
    dialect::check(source, path, &mut problems);
    if is_sound {
        rules::check_compiled(schema.root(), path, &mut problems);
    } else if problems.is_empty() {
        // Every other unreadable keyword has a problem of its own.
        problems.invalid(path, "", "OpenAPIV3Schema 'schema' is not supported");
    }
    problems
}

pub(super) fn has_defaults(source: &Value) -> bool {
    nodes(source).iter().any(|node| node["default"].is_set())
}

/// What the schema says that will have no effect.
pub(super) fn warnings(source: &Value) -> Vec<String> {
    let find = || {
        let nodes = nodes(source);
        let checked = nodes.iter().filter(|node| node["type"] == "string" || Feature::NumericFormats.is_on());
        let formats = checked.filter_map(|it| {
            it["format"].as_str().filter(|name| Format::of(it["type"].text(), name).is_none())
        });
        let is_set_of = |items: &&str| {
            nodes
                .iter()
                .any(|node| node["x-kubernetes-list-type"] == "set" && node["items"]["type"] == *items)
        };
        let sets = ["array", "object"].into_iter().filter(|items| is_worded_as(37) && is_set_of(items)).map(|items| {
            format!(r#"x-kubernetes-list-type: set for items of type "{items}" is not supported by server-side apply or CEL validation rules"#)
        });
        formats.map(|format| format!("unrecognized format {}", quoted(format))).chain(sets).collect()
    };
    VersionSchema::of(source).warnings.get_or_init(find).clone()
}

/// The schema and every schema inside it.
fn nodes(source: &Value) -> Vec<&Value> {
    let (mut found, mut pending) = (Vec::new(), vec![source]);
    while let Some(node) = pending.pop() {
        if node.as_map().is_some() {
            found.push(node);
            pending.extend(["items", "additionalProperties", "not"].map(|keyword| &node[keyword]));
            pending.extend(["allOf", "anyOf", "oneOf"].into_iter().flat_map(|junctor| node[junctor].items()));
            pending.extend(node["properties"].entries().map(|(_, property)| property));
        }
    }
    found
}

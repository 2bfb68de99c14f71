//! A default must itself be something that the schema accepts.

use shakedown_objects::nesting::deeper;
use shakedown_objects::{Path, Problems, Value, list, object};

use crate::custom::checks::{self, rules::RuleRun};
use crate::custom::compiled::{Node, RESOURCE_FIELDS};
use crate::custom::shaping;

pub(super) fn check(root: &Node, path: &Path) -> Problems {
    let mut problems = Problems::default();
    check_node(root, None, path, &mut problems);
    problems
}

/// A place in the type or metadata of a resource.
#[derive(Clone, Copy)]
struct InMetadata<'a> {
    resource: &'a Node,
    /// Builds a resource that holds nothing but the given value, at this place.
    surround: &'a dyn Fn(Value) -> Value,
}

/// Like the real server, this does not look at the values of maps.
fn check_node(node: &Node, place: Option<InMetadata>, path: &Path, problems: &mut Problems) {
    if !node.holds.defaults {
        return;
    }
    let place = place.filter(|_| !node.schema.embedded_resource);
    if let Some(default) = &node.schema.default {
        check_default(node, default, place, &path.child("default"), problems);
    }
    let mut descend =
        |child: &Node, outer: Option<InMetadata>, wrap: &dyn Fn(Value) -> Value, path: &Path| {
            let surround =
                |value| outer.map_or(Value::Null, |outer| deeper(|| (outer.surround)(wrap(value))));
            let place = outer.map(|outer| InMetadata { surround: &surround, ..outer });
            deeper(|| check_node(child, place, path, problems));
        };
    if let Some(items) = &node.items {
        descend(items, place, &|item| list![item], &path.child("items"));
    }
    for (name, property) in &node.properties {
        let enters = node.schema.embedded_resource && RESOURCE_FIELDS.contains(&name.as_str());
        let place =
            if enters { Some(InMetadata { resource: node, surround: &|resource| resource }) } else { place };
        descend(
            property,
            place,
            &|value| object! { name.clone() => value },
            &path.child("properties").key(name),
        );
    }
}

fn check_default(
    node: &Node,
    default: &Value,
    place: Option<InMetadata>,
    path: &Path,
    problems: &mut Problems,
) {
    let mut found = match place {
        Some(place) => metadata_problems(default, place, path),
        None => {
            let mut pruned = default.clone();
            let mut unknown = Vec::new();
            shaping::prune(node, &mut pruned, &mut unknown);
            if !unknown.is_empty() {
                problems.invalid(path, default, "must not have unknown fields");
            }
            resource_problems(node, default.clone(), path)
        }
    };
    if found.is_empty() {
        checks::check_default_keywords(node, default, path, &mut found);
    }
    // A default may be what an update leaves alone, or what a create starts with.
    for old in [Some(default), None] {
        if found.is_empty() {
            found = RuleRun::strict(node, default, old, path).problems;
        }
    }
    problems.0.extend(found.0);
}

fn resource_problems(node: &Node, mut value: Value, path: &Path) -> Problems {
    let mut problems = Problems::default();
    shaping::decode_embedded(node, &mut value, path, &mut Vec::new(), &mut problems);
    problems.0.truncate(1);
    if problems.is_empty() {
        checks::check_embedded(node, &value, path, &mut problems);
    }
    problems
}

fn metadata_problems(default: &Value, place: InMetadata, path: &Path) -> Problems {
    let mut resource = (place.surround)(default.clone());
    resource.set_default("apiVersion", "validation/v1");
    resource.set_default("kind", "Validation");
    // An empty name makes it an embedded resource, whose paths start with a dot.
    let mut causes = resource_problems(place.resource, resource, &Path::new(""));
    causes.0.iter_mut().for_each(|cause| cause.field = cause.field.trim_start_matches('.').to_owned());
    let mut problems = Problems::default();
    if !causes.is_empty() {
        problems.invalid(path, default, format_args!("must result in valid metadata: {causes}"));
    }
    problems
}

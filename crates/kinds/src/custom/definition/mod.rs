//! The CustomResourceDefinition kind.

mod approval;
mod conversion;
mod defaults;
mod dialect;
mod internal;
mod rules;
mod schema;
mod spec;
mod structure;
mod version;

use shakedown_objects::{Path, Problems, Value, is_worded_as, list, object};

pub(super) use approval::{Approval, approval};
pub(super) use conversion::has_usable_authority;

use super::columns::{creation_column, name_column};
use super::compiled::VersionSchema;
use crate::table::Column;
use crate::{Strategy, Traits};

pub(super) struct Definition;

impl Strategy for Definition {
    fn traits(&self) -> Traits {
        Traits { has_generation: true, unconditional_update: false, ..Traits::COMMON }
    }

    fn default(&self, definition: &mut Value) {
        let spec = &mut definition["spec"];
        let kind = spec["names"]["kind"].text().to_owned();
        if !kind.is_empty() {
            spec["names"].set_default("singular", kind.to_lowercase());
            spec["names"].set_default("listKind", kind + "List");
        }
        spec.set_default("conversion", object! { "strategy" => "None" });
        if let Some(service) = spec.at_mut("conversion.webhook.clientConfig.service") {
            service.set_default("port", 443);
        }
        if definition["status"]["storedVersions"].is_empty() {
            note_storage_version(definition);
        }
    }

    fn prepare_create(&self, definition: &mut Value) {
        note_storage_version(definition);
        // Clusters that install the same definition then hold one copy of its schemas.
        for version in definition.each_mut("spec.versions") {
            if let Some(schema) = version.at_mut("schema.openAPIV3Schema") {
                *schema = VersionSchema::of(schema).source.clone();
            }
        }
    }

    fn prepare_update(&self, definition: &mut Value, _old: &Value) {
        self.prepare_create(definition);
    }

    fn validate_create(&self, definition: &Value, problems: &mut Problems) {
        spec::check_create(definition, problems);
    }

    fn validate_update(&self, definition: &Value, old: &Value, problems: &mut Problems) {
        spec::check_update(definition, old, problems);
    }

    fn validate_subresource(&self, _status: &str, definition: &Value, _old: &Value, problems: &mut Problems) {
        spec::check_accepted_names(definition, problems);
    }

    fn warnings(&self, definition: &Value, old: Option<&Value>) -> Vec<String> {
        let of = |definition: &Value| -> Vec<String> {
            definition["spec"]["versions"].items().iter().map(schema::of).flat_map(schema::warnings).collect()
        };
        let known = old.map(of).unwrap_or_default();
        of(definition).into_iter().filter(|warning| !known.contains(warning)).collect()
    }

    fn columns(&self) -> Vec<Column> {
        let (name, created) = (name_column(), creation_column("Created At"));
        if !is_worded_as(37) {
            return vec![name, created];
        }
        let column = |name, cell_type, about: &'static str| Column {
            description: about.into(),
            ..Column::typed(name, cell_type, "")
        };
        vec![
            name,
            column("Scope", "string", "Cluster/Namespaced"),
            column("Versions", "string", "Served versions"),
            created,
            column("Group", "string", "API group").wide(),
            column("Kind", "string", "CustomResource kind").wide(),
            column("ShortNames", "string", "Short names").wide(),
            column("Established", "boolean", "Established status").wide(),
        ]
    }

    fn cells(&self, definition: &Value) -> Value {
        let (name, spec, created) =
            (definition.name(), &definition["spec"], &definition["metadata"]["creationTimestamp"]);
        if !is_worded_as(37) {
            return list![name, created];
        }
        let label = |it: &Value| {
            format!("{}{}", it["name"].text(), if it["storage"].is_true() { "(storage)" } else { "" })
        };
        let mut versions =
            Vec::from_iter(spec["versions"].items().iter().filter(|it| it["served"].is_true()).map(label));
        versions.sort();
        let (short_names, is_established) = (
            Vec::from_iter(spec["names"]["shortNames"].texts()).join(","),
            super::is_true(definition, "Established"),
        );
        list![
            name,
            &spec["scope"],
            versions.join(","),
            created,
            &spec["group"],
            &spec["names"]["kind"],
            short_names,
            is_established
        ]
    }
}

/// The name of the version in which new writes are stored.
pub(super) fn storage_version(definition: &Value) -> Option<&str> {
    let versions = definition["spec"]["versions"].items();
    versions.iter().find(|version| version["storage"].is_true()).map(|version| version["name"].text())
}

/// Demands one value of a schema's keyword, because `cause` holds.
fn demand(node: &Value, keyword: &str, value: &str, cause: &str, path: &Path, problems: &mut Problems) {
    let (path, detail) = (path.child(keyword), format_args!("must be {value} if {cause}"));
    match &node[keyword] {
        Value::Null => problems.required(&path, detail),
        other if *other != value => problems.invalid(&path, other, detail),
        _ => {}
    }
}

fn note_storage_version(definition: &mut Value) {
    let Some(name) = storage_version(definition).map(Value::from) else { return };
    if !definition["status"]["storedVersions"].items().contains(&name) {
        definition["status"]["storedVersions"].push(name);
    }
}

fn check_choice(value: &Value, supported: &[&str], path: &Path, problems: &mut Problems) {
    if value.is_empty() { problems.required(path, "") } else { problems.one_of(path, value, supported) }
}

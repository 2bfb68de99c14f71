//! The CustomResourceDefinition kind.

use shakedown_objects::{Value, list, object};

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

    fn columns(&self) -> Vec<Column> {
        vec![name_column(), creation_column("Created At")]
    }

    fn cells(&self, definition: &Value) -> Value {
        list![definition.name(), &definition["metadata"]["creationTimestamp"]]
    }
}

/// The name of the version in which new writes are stored.
pub(super) fn storage_version(definition: &Value) -> Option<&str> {
    let versions = definition["spec"]["versions"].items();
    versions.iter().find(|version| version["storage"].is_true()).map(|version| version["name"].text())
}

fn note_storage_version(definition: &mut Value) {
    let Some(name) = storage_version(definition).map(Value::from) else { return };
    if !definition["status"]["storedVersions"].items().contains(&name) {
        definition["status"]["storedVersions"].push(name);
    }
}

//! One served version of a custom kind.

use std::sync::Arc;

use base64::Engine;
use shakedown_objects::builtin::{DecodeError, Decoded, ResourceFacts, SubresourceFacts};
use shakedown_objects::{Path, Problems, Schema, Str, Value};

use super::columns::PrinterColumns;
use super::compiled::{Node, VersionSchema};
use super::definition::storage_version;
use super::validation::{self, Demands, Write};
use super::{shaping, version_priority};
use crate::table::Column;
use crate::{ScalePaths, Strategy, Traits};

#[derive(Clone)]
pub struct CustomKind {
    facts: ResourceFacts,
    list_kind: String,
    deprecation_warning: Option<String>,
    /// This version's entry in `spec.versions`.
    declaration: Value,
    columns: PrinterColumns,
    served: Version,
    storage: Version,
    /// Served or not, since an object may have been stored in any.
    versions: Arc<[Version]>,
    /// `spec.conversion.webhook`, or null.
    webhook: Value,
}

#[derive(Clone)]
struct Version {
    api_version: Str,
    schema: Arc<VersionSchema>,
}

impl CustomKind {
    /// The versions that a stored definition serves: none until it is established.
    pub fn served_by(definition: &Value) -> Vec<CustomKind> {
        CustomKind::versions_of(definition, "served")
    }

    /// The version in which an established definition stores its objects, whether it is served or not.
    pub fn stored_by(definition: &Value) -> Option<CustomKind> {
        CustomKind::versions_of(definition, "storage").pop()
    }

    fn versions_of(definition: &Value, flag: &str) -> Vec<CustomKind> {
        let (spec, names) = (&definition["spec"], &definition["status"]["acceptedNames"]);
        let declarations = spec["versions"].items();
        let storage = declarations.iter().position(|declaration| declaration["storage"].is_true());
        let Some(storage) = storage.filter(|_| super::is_true(definition, "Established")) else {
            return Vec::new();
        };
        let versions: Arc<[Version]> = declarations
            .iter()
            .map(|declaration| Version {
                api_version: format!("{}/{}", spec["group"].text(), declaration["name"].text()).into(),
                schema: VersionSchema::of(&declaration["schema"]["openAPIV3Schema"]),
            })
            .collect();
        let flagged =
            declarations.iter().zip(&*versions).filter(|(declaration, _)| declaration[flag].is_true());
        flagged
            .map(|(declaration, version)| CustomKind {
                facts: facts(definition, declaration),
                list_kind: names["listKind"].text().to_owned(),
                deprecation_warning: deprecation_warning(spec, declaration),
                declaration: declaration.clone(),
                columns: PrinterColumns::new(declaration["additionalPrinterColumns"].items()),
                served: version.clone(),
                storage: versions[storage].clone(),
                versions: versions.clone(),
                webhook: spec["conversion"]["webhook"].clone(),
            })
            .collect()
    }

    /// `spec.conversion.webhook`. With one, objects must be converted before `to_served` and `to_storage`.
    pub fn conversion_webhook(&self) -> Option<&Value> {
        self.webhook.is_set().then_some(&self.webhook)
    }

    /// The `apiVersion` that is stored.
    pub fn storage_version(&self) -> &str {
        &self.storage.api_version
    }

    /// Fills in the defaults of the version in which the object was stored, as that version is now.
    pub fn default_stored(&self, object: &mut Value) {
        if let Some(stored) = self.versions.iter().find(|version| version.api_version == object.api_version())
        {
            shaping::fill_defaults(stored.schema.root(), object);
        }
    }

    pub fn facts(&self) -> &ResourceFacts {
        &self.facts
    }

    pub fn list_kind(&self) -> &str {
        &self.list_kind
    }

    /// This version's entry in the definition's `spec.versions`.
    pub fn declaration(&self) -> &Value {
        &self.declaration
    }

    /// The warning that every request to this version gets.
    pub fn deprecation_warning(&self) -> Option<&str> {
        self.deprecation_warning.as_deref()
    }

    /// The declared schema, completed by `apiVersion`, `kind` and `metadata` wherever it holds a resource.
    pub fn schema(&self) -> Arc<Schema> {
        self.served.schema.with_metadata()
    }

    /// The schema of any version that the definition has, served or not.
    pub fn schema_at(&self, api_version: &str) -> Option<Arc<Schema>> {
        let version = self.versions.iter().find(|version| version.api_version == api_version)?;
        Some(version.schema.with_metadata())
    }

    /// Takes in a request's object: metadata is typed, and what the schema does not declare is pruned.
    pub fn decode(&self, mut value: Value) -> Result<Decoded, DecodeError> {
        let mut unknown = Vec::new();
        let metadata = shaping::decode_metadata(&value["metadata"], &Path::new("metadata"), &mut unknown)?;
        value["metadata"] = metadata;
        if value.kind() != self.facts.kind {
            // Validation refuses it, and no other complaint should come first.
            return Ok(Decoded { value, unknown });
        }
        let in_metadata = unknown.len();
        shaping::prune(self.root(), &mut value, &mut unknown);
        unknown[in_metadata..].sort();
        let mut malformed = Problems::default();
        shaping::decode_embedded(self.root(), &mut value, &Path::ROOT, &mut unknown, &mut malformed);
        match malformed.0.first() {
            Some(problem) => Err(DecodeError::syntax(problem)),
            None => Ok(Decoded { value, unknown }),
        }
    }

    fn demands(&self) -> Demands<'_> {
        Demands {
            api_version: &self.served.api_version,
            kind: &self.facts.kind,
            root: self.root(),
            scale: &self.declaration["subresources"]["scale"],
        }
    }

    fn root(&self) -> &Node {
        self.served.schema.root()
    }
}

impl Version {
    /// Conversion without a webhook: the object is relabelled, and loses what this version does not declare.
    fn adopt(&self, object: &mut Value) {
        if object["metadata"].entries().any(|(_, value)| value.is_empty()) {
            object["metadata"]
                .as_map_mut()
                .into_iter()
                .for_each(|metadata| metadata.retain(|_, value| !value.is_empty()));
        }
        for texts in ["labels", "annotations"] {
            if object["metadata"][texts].entries().any(|(_, text)| text.is_null()) {
                let filled =
                    object["metadata"][texts].entries().map(|(key, text)| (key.clone(), text.text()));
                object["metadata"][texts] = Value::Map(filled.collect());
            }
        }
        if object.api_version() != self.api_version {
            object.set("apiVersion", &self.api_version);
        }
        let (root, mut dropped) = (self.schema.root(), Vec::new());
        shaping::prune(root, object, &mut dropped);
        shaping::decode_embedded(root, object, &Path::ROOT, &mut dropped, &mut Problems::default());
    }
}

impl Strategy for CustomKind {
    fn traits(&self) -> Traits {
        Traits { has_generation: true, unconditional_update: false, ..Traits::COMMON }
    }

    fn default(&self, object: &mut Value) {
        shaping::fill_defaults(self.root(), object);
    }

    fn prepare_subresource(&self, _subresource: &str, object: &mut Value, old: &Value) {
        let managed_fields = object["metadata"]["managedFields"].clone();
        object["metadata"] = old["metadata"].clone();
        object["metadata"].set("managedFields", managed_fields);
    }

    fn changes_generation(&self, object: &Value, old: &Value) -> bool {
        let [new, old] = [object, old].map(|object| object.entries().filter(|(key, _)| *key != "metadata"));
        !new.eq(old)
    }

    fn validate_create(&self, object: &Value, problems: &mut Problems) {
        self.demands().check(object, Write::Create, problems);
    }

    fn validate_change(
        &self,
        subresource: &str,
        object: &Value,
        old: &Value,
        problems: &mut Problems,
    ) -> Problems {
        let write = if subresource == "status" { Write::Status { old } } else { Write::Update { old } };
        self.demands().check(object, write, problems)
    }

    fn warnings(&self, object: &Value, old: Option<&Value>) -> Vec<String> {
        validation::finalizer_warnings(object, old)
    }

    fn selectable(&self, object: &Value, field: &str) -> Option<String> {
        let mut declared = self.declaration["selectableFields"].items().iter();
        declared.any(|declared| declared["jsonPath"].text().strip_prefix('.') == Some(field)).then(|| {
            match object.at(field) {
                Value::Null => String::new(),
                Value::String(text) => text.to_string(),
                other => other.to_string(),
            }
        })
    }

    fn columns(&self) -> Vec<Column> {
        self.columns.columns()
    }

    fn cells(&self, object: &Value) -> Value {
        self.columns.cells(object)
    }

    fn scale_paths(&self) -> Option<ScalePaths<'_>> {
        let path = |key: &str| self.declaration["subresources"]["scale"][key].text().strip_prefix('.');
        Some(ScalePaths {
            spec_replicas: path("specReplicasPath")?,
            status_replicas: path("statusReplicasPath")?,
            selector: path("labelSelectorPath"),
        })
    }

    fn to_storage(&self, object: &mut Value) {
        if self.served.api_version != self.storage.api_version {
            self.storage.adopt(object);
        }
    }

    fn to_served(&self, object: &mut Value) {
        if self.webhook.is_null() {
            self.default_stored(object);
        }
        self.served.adopt(object);
    }
}

fn facts(definition: &Value, declaration: &Value) -> ResourceFacts {
    let (spec, names) = (&definition["spec"], &definition["status"]["acceptedNames"]);
    let (group, kind) = (spec["group"].text(), names["kind"].text());
    let verbs = ["delete", "deletecollection", "get", "list", "patch", "create", "update", "watch"];
    let subresources =
        [("status", group, declaration["name"].text(), kind), ("scale", "autoscaling", "v1", "Scale")]
            .into_iter()
            .filter(|(name, ..)| declaration["subresources"][*name].is_set())
            .map(|(name, group, version, kind)| SubresourceFacts {
                name: name.into(),
                group: group.into(),
                version: version.into(),
                kind: kind.into(),
                verbs: ["get", "patch", "update"].map(Into::into).into(),
            });
    let stored_as = format!("{group}/{}/{kind}", storage_version(definition).unwrap_or_default());
    let digest = ring::digest::digest(&ring::digest::SHA256, stored_as.as_bytes());
    ResourceFacts {
        group: group.into(),
        version: declaration["name"].text().into(),
        plural: names["plural"].text().into(),
        singular: names["singular"].text().into(),
        kind: kind.into(),
        namespaced: spec["scope"] == "Namespaced",
        verbs: verbs.map(Into::into).into(),
        short_names: names["shortNames"].texts().map(Into::into).collect(),
        categories: names["categories"].texts().map(Into::into).collect(),
        storage_version_hash: base64::prelude::BASE64_STANDARD.encode(&digest.as_ref()[..8]).into(),
        subresources: subresources.collect(),
    }
}

fn deprecation_warning(spec: &Value, declaration: &Value) -> Option<String> {
    if !declaration["deprecated"].is_true() {
        return None;
    }
    if let Some(warning) = declaration["deprecationWarning"].as_str() {
        return Some(warning.to_owned());
    }
    let name = declaration["name"].text();
    let titled =
        |version: &str| format!("{}/{version} {}", spec["group"].text(), spec["names"]["kind"].text());
    let current = spec["versions"]
        .items()
        .iter()
        .filter(|other| other["served"].is_true() && !other["deprecated"].is_true());
    let best = current.map(|other| other["name"].text()).min_by_key(|other| version_priority(other));
    Some(match best.filter(|best| version_priority(best) < version_priority(name)) {
        Some(successor) => format!("{} is deprecated; use {}", titled(name), titled(successor)),
        None => format!("{} is deprecated", titled(name)),
    })
}

#[cfg(test)]
mod tests {
    use shakedown_objects::json;

    use super::*;

    #[test]
    fn a_read_copies_only_what_it_changes() {
        let definition = br#"{
            "spec": {"group": "a.b", "versions": [{"name": "v1", "served": true, "storage": true, "schema": {
                "openAPIV3Schema": {"type": "object", "properties": {
                    "size": {"type": "integer", "default": 1},
                    "labels": {"type": "object", "additionalProperties": {"type": "string", "default": "x"}}}}}}]},
            "status": {"conditions": [{"type": "Established", "status": "True"}]}}"#;
        let kind = CustomKind::served_by(&json::parse(definition).unwrap()).remove(0);
        let read = |stored: &Value| {
            let mut served = stored.clone();
            kind.to_served(&mut served);
            served
        };
        let is_shared =
            |left: &Value, right: &Value| left.as_map().unwrap().is_shared_with(right.as_map().unwrap());

        let stored = json::parse(br#"{"apiVersion": "a.b/v1", "gone": 1, "labels": {"a": "b"}}"#).unwrap();
        let served = read(&stored);
        assert_eq!(served.to_string(), r#"{"apiVersion":"a.b/v1","labels":{"a":"b"},"size":1}"#);
        assert!(is_shared(&served["labels"], &stored["labels"]));
        assert!(is_shared(&read(&served), &served));
    }
}

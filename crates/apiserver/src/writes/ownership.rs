//! Keeping `metadata.managedFields` for every write.

use shakedown_objects::apply::{ApplyError, FieldManager, Version, Versions};
use shakedown_objects::builtin::Type;
use shakedown_objects::{Feature, Value, object};

use crate::conversion;
use crate::error::{ApiError, Result};
use crate::operation::Operation;
use crate::resource::{Codec, Resource};
use shakedown_objects::now;

impl Operation<'_> {
    /// Credits the manager with what `object`, of the codec's type, changes in `old`.
    pub fn record_update(&self, codec: &Codec, old: Option<&Value>, object: &mut Value) {
        self.with_field_manager(codec, |manager| manager.update(old, object));
    }

    /// What a server-side apply makes of `old`, before it is decoded.
    pub fn merge_applied(
        &self,
        codec: &Codec,
        old: Option<&Value>,
        configuration: &Value,
        force: bool,
    ) -> Result<Value> {
        self.conversions.check()?;
        Ok(self.with_field_manager(codec, |manager| manager.apply(old, configuration, force))?)
    }

    /// Runs work that records owners, some of whom may have written in a version that only a webhook can convert to.
    pub(super) async fn converting<T>(&self, work: impl FnMut() -> T) -> T {
        self.conversions.supplying(self.caller(), self.resource, work).await
    }

    fn with_field_manager<T>(&self, codec: &Codec, work: impl FnOnce(FieldManager) -> T) -> T {
        let untracked = untracked(self.resource, self.subresource);
        work(FieldManager {
            manager: &self.options.manager,
            subresource: self.subresource,
            now: &now(),
            version: &Version { api_version: codec.api_version.into(), schema: codec.schema(), untracked },
            other_versions: self,
            blank: &codec.blank(),
            schema_evolves: codec.go_type.is_none(),
        })
    }
}

impl Versions for Operation<'_> {
    fn convert(&self, object: &Value, api_version: &str) -> Option<(Value, Version)> {
        let (mut object, untracked) = (object.clone(), untracked(self.resource, self.subresource));
        if let Some(kind) = self.resource.custom_kind() {
            // Otherwise the real server leaves nothing out at another version of a custom resource.
            let is_alike = self.subresource == "status" && Feature::StatusSparesOtherVersions.is_on();
            let version = Version {
                api_version: api_version.into(),
                schema: kind.schema_at(api_version)?,
                untracked: if is_alike { untracked } else { &[] },
            };
            if conversion::needs_webhook(self.resource) && object["metadata"].is_set() {
                object = self.conversions.recall(&object, api_version).unwrap_or(object);
            }
            object.set("apiVersion", api_version);
            return Some((object, version));
        }
        let kind = &self.resource.facts.kind;
        let (source, target) = (Type::of(object.api_version(), kind)?, Type::of(api_version, kind)?);
        let normalized = |go_type: &'static Type, object: Value| {
            go_type.decode(object.clone()).map_or(object, |decoded| decoded.value)
        };
        object = normalized(source, object);
        shakedown_kinds::builtin(object.api_version(), kind).to_storage(&mut object);
        shakedown_kinds::builtin(api_version, kind).to_served(&mut object);
        Some((
            normalized(target, object),
            Version { api_version: api_version.into(), schema: target.schema(), untracked },
        ))
    }
}

/// The fields that the real server does not track at an endpoint: roughly those that the endpoint ignores.
fn untracked(resource: &Resource, subresource: &str) -> &'static [&'static str] {
    let builtin_kind = if resource.custom_kind().is_none() { resource.facts.kind.as_str() } else { "" };
    match (subresource, builtin_kind) {
        ("", "CertificateSigningRequest") => &["spec", "status"],
        ("" | "finalize", _) if resource.subresource("status").is_some() => &["status"],
        ("approval", _) => &["spec", "status.certificate"],
        ("status", "CertificateSigningRequest") => &["spec", "status.conditions"],
        ("status", "Deployment") => &["spec", "metadata.labels"],
        ("status", "Pod") => &["spec", "metadata.deletionTimestamp", "metadata.ownerReferences"],
        (
            "status",
            "APIService"
            | "CustomResourceDefinition"
            | "FlowSchema"
            | "PriorityLevelConfiguration"
            | "ValidatingAdmissionPolicy"
            | "VolumeAttachment",
        ) => &["spec", "metadata"],
        ("status", "") if Feature::StatusOwnsNoMetadata.is_on() => &["spec", "metadata"],
        ("status", _) => &["spec"],
        _ => &[],
    }
}

impl From<ApplyError> for ApiError {
    fn from(error: ApplyError) -> Self {
        match error {
            ApplyError::Malformed(error) => error.into(),
            ApplyError::Conflicts(conflicts) => {
                let causes = conflicts.0.iter().map(|conflict| {
                    object! {
                        "reason" => "FieldManagerConflict",
                        "message" => format!("conflict with {}", conflict.owner),
                        "field" => &conflict.field,
                    }
                });
                ApiError::new(409, "Conflict", &conflicts)
                    .with_details(object! { "causes" => causes.collect::<Value>() })
            }
        }
    }
}

//! `PATCH`.

use shakedown_objects::patch::{self, PatchError};
use shakedown_objects::{Path, Problems, Value, apply, object, reworded};

use super::Call;
use crate::error::{ApiError, Result, Subject};
use crate::http::body::{self, Parsed};
use crate::http::{Response, content_type};
use crate::operation::{Operation, WriteOptions};
use crate::resource::Codec;

const CONVERTING: &str = "error converting YAML to JSON";

#[derive(Clone, Copy, PartialEq, Eq)]
enum PatchType {
    Json,
    Merge,
    Strategic,
    Apply,
}

pub(super) struct Patch<'a> {
    call: &'a Call<'a>,
    patch_type: PatchType,
    body: Parsed<'a>,
    pub options: WriteOptions,
}

pub(super) async fn answer(call: &Call<'_>) -> Result<Response> {
    let patch = Patch::read(call)?;
    let (operation, codec) = (call.operation(patch.options.clone()), call.resource.codec());
    call.reply(&operation.update_with_owners(|old| patch.applied_to(old, &operation, &codec)).await?)
}

impl<'a> Patch<'a> {
    pub fn read(call: &'a Call<'a>) -> Result<Self> {
        let builtin = call.resource.go_type().is_some();
        let patch_type = match content_type(call.request) {
            "application/json-patch+json" => PatchType::Json,
            "application/merge-patch+json" => PatchType::Merge,
            "application/strategic-merge-patch+json" if builtin => PatchType::Strategic,
            "application/apply-patch+yaml" => PatchType::Apply,
            _ if builtin => {
                let error = ApiError::new(415, "UnsupportedMediaType", "415: Unsupported Media Type");
                return Err(error.with_details(object! {}));
            }
            _ => {
                let accepted =
                    "application/json-patch+json, application/merge-patch+json, application/apply-patch+yaml";
                return Err(body::unsupported_media_type(accepted));
            }
        };
        let mut problems = Problems::default();
        if patch_type != PatchType::Apply && call.query.flag("force").is_some() {
            problems.forbidden(&Path::new("force"), "may not be specified for non-apply patch");
        }
        if patch_type == PatchType::Apply && call.query.text("fieldManager").is_empty() {
            problems.required(&Path::new("fieldManager"), "is required for apply patch");
        }
        let options = call.write_options("PatchOptions", problems)?;
        let bytes = body::bounded(call.request)?;
        let body = match patch_type {
            _ if let Some(parsed) = Parsed::handed(call.request) => Ok(parsed),
            PatchType::Apply => Parsed::yaml(bytes).map_err(|cause| {
                format!("error decoding {}: {CONVERTING}: {cause}", reworded(37, "patch", "YAML"))
            }),
            PatchType::Strategic => Parsed::json(bytes),
            _ => Parsed::json(bytes).map_err(|cause| format!("error decoding patch: {cause}")),
        };
        Ok(Patch { call, patch_type, body: body.map_err(ApiError::bad_request)?, options })
    }

    /// The patched object, decoded, with its defaults and its new owners.
    pub fn applied_to(&self, old: Option<&Value>, operation: &Operation, codec: &Codec) -> Result<Value> {
        let patch = &self.body.value;
        let may_create =
            operation.subresource.is_empty() || operation.resource.strategy().traits().created_by_update;
        let patched = match (self.patch_type, old) {
            (PatchType::Json, Some(old)) => patch::json(old, patch),
            (PatchType::Merge, Some(old)) => patch::merge(old, patch),
            (PatchType::Strategic, Some(old)) => patch::strategic(old, patch, &codec.schema()),
            (PatchType::Apply, _) if old.is_some() || may_create => {
                return self.merged_into(old, operation, codec);
            }
            _ => return Err(ApiError::not_found(operation.subject())),
        }?;
        let is_strategic = self.patch_type == PatchType::Strategic;
        let refuse = |cause: String| {
            let shown = if is_strategic { patch::go_printed(patch) } else { patched.to_string() };
            let mut problems = Problems::default();
            problems.invalid(&Path::new("patch"), shown, cause);
            ApiError::invalid(Subject { group: "", noun: "", name: "" }, &problems)
        };
        let mut decoded = codec
            .decode(patched.clone())
            .map_err(|error| refuse(if is_strategic { error.in_conversion() } else { error.to_string() }))?;
        if let Some(cause) = body::foreign_type(&patched, codec).filter(|_| !is_strategic) {
            return Err(refuse(cause));
        }
        if codec.go_type.is_some() {
            if !is_strategic && patched.api_version().is_empty() {
                // The real server reads such a document as a type that has none of these fields.
                decoded.value = codec.blank();
                decoded.unknown =
                    patched.entries().map(|(key, _)| key.to_string()).filter(|key| key != "kind").collect();
            }
            decoded.value.set("apiVersion", codec.api_version);
            decoded.value.set("kind", codec.kind);
        }
        self.call.validate_fields(self.complaints(&decoded.unknown), refuse)?;
        self.call.check_identity(&mut decoded.value)?;
        operation.record_update(codec, old, &mut decoded.value);
        operation.keep_empty_contents(&mut decoded.value, old, || patched);
        Ok(decoded.value)
    }

    /// What field validation says of the patch itself, and of the fields that the patched object should not have.
    fn complaints(&self, unknown: &[String]) -> Vec<String> {
        if self.patch_type != PatchType::Json {
            return self.body.complaints_then_unknown(unknown);
        }
        let of_object = unknown.iter().map(|path| body::unknown_field(path));
        let strays = self.body.value.items().iter().enumerate().flat_map(|(position, operation)| {
            let keys = operation.entries().map(|(key, _)| key.as_str());
            keys.filter(|key| !["op", "path", "from", "value"].contains(key))
                .map(move |key| format!("[{position}].{key}"))
        });
        let of_patch = self.body.complaints(&strays.collect::<Vec<_>>());
        of_patch.iter().map(|complaint| format!("json patch {complaint}")).chain(of_object).collect()
    }

    /// Server-side apply, which also creates.
    fn merged_into(&self, old: Option<&Value>, operation: &Operation, codec: &Codec) -> Result<Value> {
        let force = self.call.query.flag("force").unwrap_or(false);
        let mut merged = operation.merge_applied(codec, old, &self.body.value, force);
        if let Some(old) =
            old.filter(|_| operation.subresource == "scale" && operation.resource.custom_kind().is_some())
        {
            merged = unless_custom_scale_changes(old, merged, &self.body.value);
        }
        let mut object = codec
            .decode_applied(merged?)
            .map_err(|cause| apply::undecodable(&self.body.value, cause.in_conversion()))?;
        operation.keep_empty_contents(&mut object, old, || self.body.value.clone());
        let repeats = self.body.complaints(&[]);
        let refuse = |_| {
            ApiError::bad_request(format_args!(
                "error strict decoding {}: {CONVERTING}: {}",
                reworded(37, "patch", "YAML"),
                repeats.concat()
            ))
        };
        self.call.validate_fields(repeats.clone(), refuse)?;
        if old.is_none() && !object.uid().is_empty() {
            let cause = format!(
                "uid mismatch: the provided object specified uid {}, and no existing object was found",
                object.uid()
            );
            return Err(ApiError::conflict(operation.subject(), cause));
        }
        self.call.check_identity(&mut object)?;
        Ok(object)
    }
}

/// The real server fails at this, so a controller that tries it must fail here too.
fn unless_custom_scale_changes(old: &Value, merged: Result<Value>, configuration: &Value) -> Result<Value> {
    let (step, object) = if old.at("metadata.managedFields").is_null() {
        ("create manager for existing fields: failed to convert live object", &Value::Null)
    } else if merged.as_ref().is_ok_and(|merged| merged["spec"] != old["spec"]) {
        ("convert new object", configuration)
    } else {
        return merged;
    };
    Err(ApiError::unexplained(format_args!(
        "failed to {step} ({}/{}; autoscaling/v1, Kind=Scale) to proper version: \
         request to convert CR to an invalid group/version: autoscaling/v1",
        object.namespace(),
        object.name()
    )))
}

impl From<PatchError> for ApiError {
    fn from(PatchError { code, message }: PatchError) -> Self {
        match code {
            400 => ApiError::bad_request(message),
            413 => ApiError::new(code, "RequestEntityTooLarge", message),
            422 => ApiError::new(code, "Invalid", message).with_details(object! {}),
            _ => ApiError::unexplained(message),
        }
    }
}

//! From the object that a webhook or a policy has patched back to the one that is being written.

use shakedown_objects::builtin::Decoded;
use shakedown_objects::{Value, patch};

use super::matching::Version;
use crate::conversion;
use crate::error::{ApiError, Result};
use crate::operation::Operation;
use crate::resource::{Codec, Resource};
use crate::scale::set_replicas;

/// That of the object, or of what its subresource takes.
pub(super) fn codec_of<'a>(resource: &'a Resource, shown: &'a Value) -> Codec<'a> {
    let is_whole = shown.kind() == resource.facts.kind;
    if is_whole { resource.codec() } else { Codec::builtin(shown.api_version(), shown.kind()) }
}

/// With its defaults.
pub(super) fn decoded(resource: &Resource, shown: &Value, mut patched: Value) -> Result<Decoded, String> {
    if patched.as_map().is_none() {
        return Err(patch::cannot_unmarshal(&patched, "value of type map[string]interface {}"));
    }
    let codec = codec_of(resource, shown);
    if codec.go_type.is_some() {
        patched.set("apiVersion", codec.api_version);
        patched.set("kind", codec.kind);
    }
    codec.decode(patched).map_err(|cause| cause.to_string())
}

/// Undoes what was done to show the object to a webhook or a policy.
pub(super) async fn take_over(
    operation: &Operation<'_>,
    object: &mut Value,
    mut patched: Value,
    version: &Version,
) -> Result<()> {
    let Operation { resource, subresource, namespace, .. } = *operation;
    if let Some(paths) = resource.strategy().scale_paths().filter(|_| subresource == "scale") {
        set_replicas(object, paths, &patched);
        return Ok(());
    }
    if !namespace.is_empty() && ![namespace, ""].contains(&patched.namespace()) {
        return Err(ApiError::foreign_namespace());
    }
    patched["metadata"].set("namespace", &object["metadata"]["namespace"]);
    let converted = conversion::between(operation.caller(), version.of(resource), resource, patched).await;
    *object = converted.map_err(ApiError::unexplained)?;
    Ok(())
}

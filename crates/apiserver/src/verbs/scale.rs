//! The `scale` subresource: one shape for the replicas of any kind that has them.

use shakedown_kinds::table::{self, Column};
use shakedown_kinds::{ScalePaths, Strategy};
use shakedown_objects::route::Verb;
use shakedown_objects::{Feature, Path, Problems, Value, apply, list, metadata, names, split_api_version};

use super::patch::Patch;
use super::{Call, get};
use crate::error::{ApiError, Result, Subject};
use crate::http::Response;
use crate::operation::{Operation, WriteOptions};
use crate::scale::{scale_of, set_replicas};

/// What a patch sees as the count of a custom object that has none.
const UNSET: i64 = i32::MIN as i64;

pub(super) async fn answer(call: &Call<'_>) -> Result<Response> {
    let paths = call.resource.strategy().scale_paths().ok_or_else(ApiError::no_such_path)?;
    let codec = call.resource.scale_codec();
    let object = match call.route.verb {
        Verb::Update => {
            let options = call.write_options("UpdateOptions", Problems::default())?;
            let scale = call.body(&codec)?;
            let replaced = |old: &Value, operation: &Operation| {
                let mut scale = scale.clone();
                operation.record_update(&codec, Some(old), &mut scale);
                Ok(scale)
            };
            rescale(call, paths, options, replaced).await?
        }
        Verb::Patch => {
            let patch = Patch::read(call)?;
            let patched = |old: &Value, operation: &Operation| patch.applied_to(Some(old), operation, &codec);
            rescale(call, paths, patch.options.clone(), patched).await?
        }
        _ => call.resource.served(&get::read(call).await?.value),
    };
    if lacks_replicas(call, &object, paths) {
        return Err(ApiError::internal(format_args!(
            "the spec replicas field \".{}\" does not exist",
            paths.spec_replicas
        )));
    }
    Ok(call.renderer()?.other_kind(&Scale, &scale_of(&object, paths)))
}

struct Scale;

impl Strategy for Scale {
    fn columns(&self) -> Vec<Column> {
        vec![Column::NAME, Column::integer("Desired"), Column::integer("Available"), Column::AGE]
    }

    fn cells(&self, scale: &Value) -> Value {
        list![
            scale.name(),
            scale.at("spec.replicas").int(),
            scale.at("status.replicas").int(),
            table::age(scale)
        ]
    }
}

async fn rescale(
    call: &Call<'_>,
    paths: ScalePaths<'_>,
    options: WriteOptions,
    change: impl Fn(&Value, &Operation) -> Result<Value> + Sync,
) -> Result<Value> {
    let operation = call.operation(options);
    let replicas_path = |api_version: &str| replicas_path(call, api_version);
    let scaled = |old: Option<&Value>| {
        let mut object = old.ok_or_else(|| ApiError::not_found(call.subject()))?.clone();
        let mut old_scale = scale_of(&object, paths);
        if lacks_replicas(call, &object, paths) {
            old_scale["spec"].set("replicas", UNSET);
        }
        apply::lend_to_scale(&object, &mut old_scale, &replicas_path);
        let scale = change(&old_scale, &operation)?;
        check_uid(call, &operation, &scale, &object)?;
        check_scale(call, &scale, paths)?;

        set_replicas(&mut object, paths, &scale);
        if !scale.resource_version().is_empty() {
            object["metadata"].set("resourceVersion", scale.resource_version());
        }
        apply::return_from_scale(&mut object, &scale, &replicas_path);
        Ok(object)
    };
    Ok(operation.update_with_owners(scaled).await?.object)
}

/// A custom object may leave out the field that its scale is read from.
fn lacks_replicas(call: &Call, object: &Value, paths: ScalePaths) -> bool {
    call.resource.custom_kind().is_some() && object.at(paths.spec_replicas).is_null()
}

/// The count of a custom object is checked later, as a field of that object.
fn check_scale(call: &Call, scale: &Value, paths: ScalePaths) -> Result<()> {
    let (replicas, mut problems) = (scale.at("spec.replicas"), Problems::default());
    if call.resource.custom_kind().is_none() {
        if !Feature::UncheckedScaleMetadata.is_on() {
            metadata::validate_create(&scale["metadata"], true, names::dns_subdomain, &mut problems);
        }
        problems.non_negative(&Path::new("spec.replicas"), replicas);
    } else if replicas.int() == UNSET {
        let field = paths.spec_replicas;
        return Err(ApiError::bad_request(format_args!(
            "the spec replicas field \".{field}\" cannot be empty"
        )));
    }
    ApiError::unless_valid(Subject { group: "autoscaling", noun: "Scale", name: scale.name() }, &problems)
}

/// A UID in a scale is a precondition. The real server words its failure differently for a patch.
fn check_uid(call: &Call, operation: &Operation, scale: &Value, object: &Value) -> Result<()> {
    operation.check_uid(scale.uid(), Some(object)).map_err(|refusal| match call.route.verb {
        Verb::Patch => ApiError::conflict(
            Subject { noun: &format!("{}/scale", call.route.resource), ..call.subject() },
            format_args!(
                "Precondition failed: UID in precondition: {}, UID in object meta: {}",
                scale.uid(),
                object.uid()
            ),
        ),
        _ => refusal,
    })
}

/// Where another version of the resource keeps its replica count.
fn replicas_path(call: &Call, api_version: &str) -> Option<String> {
    let (group, version) = split_api_version(api_version);
    let resource = call.server.registry.find(group, version, &call.resource.facts.plural)?;
    Some(resource.strategy().scale_paths()?.spec_replicas.to_owned())
}

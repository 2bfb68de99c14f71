//! `DELETE`, of one object or of a collection.

use shakedown_objects::{Path, Problems, Value, object, reworded};

use super::Call;
use super::list::Page;
use super::options::check_dry_run;
use crate::error::{ApiError, Result, Subject};
use crate::http::{Response, body, reply};
use crate::operation::{Operation, WriteOptions};
use crate::resource::Codec;
use crate::writes::{DeleteOptions, Deleted, Propagation};

pub(super) async fn one(call: &Call<'_>) -> Result<Response> {
    let (options, write_options) = checked(&requested(call)?)?;
    let traits = call.resource.strategy().traits();
    warn_of_orphans(call, &options);
    match call.operation(write_options).delete(&options).await? {
        Deleted::Gone(object) if !traits.delete_returns_object => {
            let mut details = call.subject().details();
            details.set("uid", object.uid());
            let status = object! {
                "apiVersion" => "v1", "kind" => "Status", "metadata" => object! {}, "status" => "Success", "details" => details,
            };
            Ok(reply::object(200, call.media.encoding, &status))
        }
        Deleted::Gone(object) => Ok(call.renderer()?.object(200, &object)),
        Deleted::Pending(object) => {
            Ok(call.renderer()?.object(if options.accepts_later { 202 } else { 200 }, &object))
        }
    }
}

pub(super) async fn collection(call: &Call<'_>) -> Result<Response> {
    let (options, write_options) = checked(&requested(call)?)?;
    let write_options = WriteOptions { is_collective: true, ..write_options };
    warn_of_orphans(call, &options);
    let page = Page::read(call).await?;
    for stored in &page.items {
        let operation = Operation { name: stored.value.name(), ..call.operation(write_options.clone()) };
        match operation.delete(&options).await {
            Err(error) if error.code != 404 => return Err(error),
            _ => {}
        }
    }
    Ok(call.renderer()?.list(page.metadata, &page.items))
}

fn warn_of_orphans(call: &Call, options: &DeleteOptions) {
    if call.resource.collection == "jobs.batch" && options.propagation.is_none() {
        call.warnings.extend([
            "child pods are preserved by default when jobs are deleted; set propagationPolicy=Background to remove them or set propagationPolicy=Orphan to suppress this warning",
        ]);
    }
}

/// The `DeleteOptions` of the body or, if there is none, of the query.
fn requested(call: &Call) -> Result<Value> {
    if call.request.body().is_empty() {
        return Ok(object! {
            "gracePeriodSeconds" => call.query.integer("gracePeriodSeconds")?,
            "propagationPolicy" => call.query.get("propagationPolicy"),
            "orphanDependents" => call.query.flag("orphanDependents"),
            "dryRun" => call.query.all("dryRun").collect::<Value>(),
            "preconditions" => object! { "uid" => call.query.get("uid"), "resourceVersion" => call.query.get("resourceVersion") },
        });
    }
    let codec = Codec::builtin("v1", "DeleteOptions");
    let refuse = reworded::<fn(String) -> ApiError>(35, ApiError::bad_request, ApiError::unexplained);
    let options = body::parse(call.request, &codec, refuse)?.value;
    if !matches!(options.kind(), "" | "DeleteOptions") {
        let api_version = options["apiVersion"].as_str().unwrap_or("meta.k8s.io/v1");
        let scheme = "pkg/apis/meta/internalversion/scheme/register.go:27";
        return Err(refuse(body::unregistered(api_version, options.kind(), scheme)));
    }
    Ok(codec.decode(options).map_err(|error| refuse(error.to_string()))?.value)
}

pub(super) fn checked(options: &Value) -> Result<(DeleteOptions, WriteOptions)> {
    let (policy, path) = (&options["propagationPolicy"], Path::new("propagationPolicy"));
    let orphans = options["orphanDependents"].as_bool();
    let mut problems = Problems::default();
    if orphans.is_some() && policy.is_set() {
        problems.invalid(&path, policy, "orphanDependents and deletionPropagation cannot be both set");
    }
    let propagation = match (policy.as_str(), orphans) {
        (None, None) => None,
        (Some("Orphan"), _) | (None, Some(true)) => Some(Propagation::Orphan),
        (Some("Background"), _) | (None, Some(false)) => Some(Propagation::Background),
        (Some("Foreground"), _) => Some(Propagation::Foreground),
        (Some(_), _) => {
            problems.not_supported(&path, policy, &["Foreground", "Background", "Orphan", "nil"]);
            None
        }
    };
    check_dry_run(&options["dryRun"], &mut problems);
    ApiError::unless_valid(Subject::options("DeleteOptions"), &problems)?;
    let delete = DeleteOptions {
        grace_period: options["gracePeriodSeconds"].as_int(),
        propagation,
        uid: options.at("preconditions.uid").as_str().map(Into::into),
        resource_version: options.at("preconditions.resourceVersion").as_str().map(Into::into),
        accepts_later: orphans == Some(false),
    };
    let given = options.entries().filter(|(_, value)| !value.is_empty());
    let given = given.map(|(key, value)| (key.as_str(), value)).collect();
    let dry_run = !options["dryRun"].is_empty();
    Ok((delete, WriteOptions { dry_run, given: Value::Map(given), ..WriteOptions::default() }))
}

//! Taking objects from one version to another, which for some custom resources only a webhook can do.
//!
//! Everything that reads the store passes what it finds through here before [`Resource::served`].

mod answers;
mod memo;

use std::sync::Arc;

use shakedown_kinds::custom::CustomKind;
use shakedown_objects::route::qualified;
use shakedown_objects::{Value, object};

pub(crate) use memo::Memo;

use crate::error::{ApiError, Result};
use crate::host::CallOutcome;
use crate::resource::Resource;
use crate::store::Stored;
use crate::webhooks::{Caller, Review};

const TIMEOUT_SECONDS: u64 = 30;

/// Gives the objects that version. Those that need the webhook go in one call.
async fn convert(
    caller: Caller<'_>,
    resource: &Resource,
    objects: &mut [Value],
    api_version: &str,
) -> Result<(), String> {
    let foreign: Vec<_> = objects.iter_mut().filter(|object| object.api_version() != api_version).collect();
    let Some((first, (_, webhook))) = foreign.first().zip(webhook_of(resource)) else { return Ok(()) };
    let subject = format!("conversion webhook for {}", first.shown_type());
    let versions = &webhook["conversionReviewVersions"];
    let definition = qualified(&resource.facts.plural, &resource.facts.group);
    let review = Review::new(caller, &definition, "apiextensions.k8s.io", "ConversionReview", versions);
    let sent: Value = foreign.iter().map(|object| Value::clone(object)).collect();
    let request = object! { "desiredAPIVersion" => api_version, "objects" => sent };
    let answer = review.send(&webhook["clientConfig"], TIMEOUT_SECONDS, request).await;
    let converted = answer.and_then(|answer| answers::objects(&review, &answer));
    let converted = converted.map_err(|cause| format!("failed: {cause}"));
    let outcome = converted.and_then(|converted| take_over(foreign, converted, api_version));
    review.end(match &outcome {
        Ok(()) => CallOutcome::Allowed,
        Err(cause) => CallOutcome::Failed(cause.trim_start_matches("failed: ").to_owned()),
    });
    outcome.map_err(|cause| format!("{subject} {cause}"))
}

fn take_over(foreign: Vec<&mut Value>, converted: Vec<Value>, api_version: &str) -> Result<(), String> {
    if converted.len() != foreign.len() {
        return Err(format!("returned {} objects, expected {}", converted.len(), foreign.len()));
    }
    for (object, converted) in foreign.into_iter().zip(converted) {
        *object = answers::accepted(object, converted, api_version)
            .map_err(|cause| format!("returned invalid {cause}"))?;
    }
    Ok(())
}

fn webhook_of(resource: &Resource) -> Option<(&CustomKind, &Value)> {
    resource.custom_kind().and_then(|kind| Some((kind, kind.conversion_webhook()?)))
}

pub(crate) fn needs_webhook(resource: &Resource) -> bool {
    webhook_of(resource).is_some()
}

/// Stored objects as this version shows them.
pub(crate) async fn served(
    caller: Caller<'_>,
    resource: &Resource,
    mut objects: Vec<Value>,
) -> Result<Vec<Value>> {
    if let Some((kind, _)) = webhook_of(resource) {
        objects.iter_mut().for_each(|object| kind.default_stored(object));
        convert(caller, resource, &mut objects, &resource.api_version)
            .await
            .map_err(ApiError::unexplained)?;
    }
    objects.iter_mut().for_each(|object| resource.strategy().to_served(object));
    Ok(objects)
}

pub(crate) async fn served_one(caller: Caller<'_>, resource: &Resource, stored: &Value) -> Result<Value> {
    Ok(served(caller, resource, vec![stored.clone()]).await?.remove(0))
}

/// Where it takes a webhook, replaces revisions with copies that can be selected and rendered without one.
pub(crate) async fn make_readable(
    caller: Caller<'_>,
    resource: &Resource,
    items: &mut [Arc<Stored>],
) -> Result<()> {
    if needs_webhook(resource) {
        let objects = served(caller, resource, items.iter().map(|item| item.value.clone()).collect()).await?;
        for (item, object) in items.iter_mut().zip(objects) {
            *item = Arc::new(Stored::new(item.key.clone(), item.revision, object));
        }
    }
    Ok(())
}

pub(crate) async fn storable(caller: Caller<'_>, resource: &Resource, mut object: Value) -> Result<Value> {
    if let Some((kind, _)) = webhook_of(resource) {
        let converting = convert(caller, resource, std::slice::from_mut(&mut object), kind.storage_version());
        converting.await.map_err(ApiError::unexplained)?;
    }
    resource.strategy().to_storage(&mut object);
    Ok(object)
}

/// An object of one served version, in another that shares its storage.
pub(crate) async fn between(
    caller: Caller<'_>,
    from: &Resource,
    to: &Resource,
    mut object: Value,
) -> Result<Value, String> {
    if from.id == to.id || object.kind() != from.facts.kind {
        return Ok(object);
    }
    match webhook_of(from) {
        Some(_) => convert(caller, from, std::slice::from_mut(&mut object), &to.api_version).await?,
        None => from.strategy().to_storage(&mut object),
    }
    Ok(to.served(&object))
}

//! One call of one admission webhook, and what its answer means.

use base64::prelude::{BASE64_STANDARD, Engine};
use shakedown_objects::patch::cannot_unmarshal;
use shakedown_objects::{Value, quoted};

use super::fails_open;
use crate::admission::matching::Shown;
use crate::error::{ApiError, Result};
use crate::host::CallOutcome;
use crate::http::body::Parsed;
use crate::operation::Operation;
use crate::webhooks::Review;

const UNREACHED: &str = "failed to call webhook: ";

/// The JSON patch of a webhook that allows the request, which may be null.
///
/// A dry run is sent like any other, since `v1` takes only webhooks whose side effects allow that.
pub(super) async fn ask(
    operation: &Operation<'_>,
    hook: &Value,
    shown: &Shown,
    may_patch: bool,
) -> Result<Value> {
    let name = quoted(hook["name"].text());
    let review = Review::new(
        operation.caller(),
        hook["name"].text(),
        "admission.k8s.io",
        "AdmissionReview",
        &hook["admissionReviewVersions"],
    );
    let mut request = shown.request.clone();
    request["object"] = shown.object.clone();
    request["oldObject"] = shown.old.clone();
    let seconds = hook["timeoutSeconds"].int().unsigned_abs();
    let verdict = async {
        let answer = review.send(&hook["clientConfig"], seconds, request).await;
        let answer = answer.map_err(|cause| format!("{UNREACHED}{cause}"))?;
        check(&review, &answer, may_patch)
            .map_err(|cause| format!("received invalid webhook response: {cause}"))?;
        let response = &answer["response"];
        operation.warn(response["warnings"].texts().filter(|warning| !warning.is_empty()));
        match response["allowed"].is_true() {
            true if may_patch => patch(&review, response).map(Ok),
            true => Ok(Ok(Value::Null)),
            false => Ok(Err(denial(&name, &response["status"]))),
        }
    };
    let verdict: Result<Result<Value>, String> = verdict.await;
    review.end(match &verdict {
        Ok(Ok(patch)) if patch.is_empty() => CallOutcome::Allowed,
        Ok(Ok(_)) => CallOutcome::Patched,
        Ok(Err(_)) => CallOutcome::Denied,
        Err(cause) => CallOutcome::Failed(cause.trim_start_matches(UNREACHED).to_owned()),
    });
    verdict.unwrap_or_else(|cause| match fails_open(hook) {
        true => Ok(Value::Null),
        false => Err(ApiError::internal(format_args!("failed calling webhook {name}: {cause}"))),
    })
}

fn check(review: &Review, answer: &Value, may_patch: bool) -> Result<(), String> {
    let response = &answer["response"];
    if response.is_null() {
        return Err("webhook response was absent".into());
    }
    review.check_uid(answer)?;
    review.check_type(answer)?;
    let fault = match (may_patch, !response["patch"].is_empty(), response["patchType"].as_str()) {
        _ if !review.is_strict() => return Ok(()),
        (false, true, _) => "validating webhook may not return response.patch",
        (false, _, Some(_)) => "validating webhook may not return response.patchType",
        (_, true, None) => "webhook returned response.patch but not response.patchType",
        (_, false, Some(_)) => "webhook returned response.patchType but not response.patch",
        (_, _, Some("")) => r#"webhook returned invalid response.patchType of """#,
        _ => return Ok(()),
    };
    Err(fault.into())
}

fn patch(review: &Review, response: &Value) -> Result<Value, String> {
    if response["patch"].is_empty() {
        return Ok(Value::Null);
    }
    let undecodable = |cause: String| format!("received undecodable patch in webhook response: {cause}");
    let text =
        BASE64_STANDARD.decode(response["patch"].text()).map_err(|cause| undecodable(cause.to_string()))?;
    match (Parsed::json(&text).map_err(undecodable)?.value, response["patchType"].text()) {
        (patch, _) if patch.is_set() && patch.as_list().is_none() => {
            Err(undecodable(cannot_unmarshal(&patch, "value of type jsonpatch.Patch")))
        }
        (patch, other) if other != "JSONPatch" && review.is_strict() && !patch.is_empty() => {
            Err(format!("unsupported patch type {}", quoted(other)))
        }
        (patch, _) => Ok(patch),
    }
}

fn denial(name: &str, status: &Value) -> ApiError {
    let denied = format!("admission webhook {name} denied the request");
    let message = match [status["message"].text(), status["reason"].text()] {
        ["", ""] => format!("{denied} without explanation"),
        ["", why] | [why, _] => format!("{denied}: {why}"),
    };
    let code = status["code"].int().clamp(400, 999) as u16;
    let error = ApiError::new(code, "", message).with_details(status["details"].clone());
    ApiError { reason: status["reason"].text().into(), is_relayed: true, ..error }
}

//! ValidatingAdmissionPolicy: every policy that is bound judges the requests that it matches.

use shakedown_kinds::policies::{Failure, Policy, Review};
use shakedown_objects::{Value, list, object};

use super::matching::{Attempt, Shown};
use super::params::{self, BINDINGS, MUTATING_BINDINGS, MUTATING_POLICIES, POLICIES};
use crate::auth::reviews;
use crate::error::{ApiError, Result, Subject};
use crate::resource::Resource;

/// Policies cannot lock anyone out of changing policies, and do not see reviews of tokens and rights.
pub(super) fn is_exempt(resource: &Resource) -> bool {
    [POLICIES, BINDINGS, MUTATING_POLICIES, MUTATING_BINDINGS].contains(&&*resource.collection)
        || reviews::is_review(&resource.facts.group)
}

/// All policies are heard, for their warnings. The first denial is the answer.
pub(super) async fn admit(attempt: &Attempt<'_>) -> Result<()> {
    let server = attempt.operation.server;
    let bindings = server.objects(BINDINGS, "");
    if bindings.is_empty() || is_exempt(attempt.operation.resource) {
        return Ok(());
    }
    let mut outcome = Ok(());
    for policy in server.objects(POLICIES, "") {
        let bound: Vec<_> =
            bindings.iter().filter(|binding| binding["spec"]["policyName"] == policy.name()).collect();
        if !bound.is_empty() {
            outcome = outcome.and(hear(attempt, &policy, &bound).await);
        }
    }
    outcome
}

async fn hear(attempt: &Attempt<'_>, policy: &Value, bindings: &[&Value]) -> Result<()> {
    let (server, spec) = (attempt.operation.server, &policy["spec"]);
    let Some(version) = attempt.matches(&spec["matchConstraints"]) else { return Ok(()) };
    let misconfigured = |who: &str, part: &str, cause: String| match spec["failurePolicy"].text() {
        "Ignore" => Ok(()),
        _ => Err(denial(attempt, who, &format!("failed to configure {part}: {cause}"), None)),
    };
    let who = format!("ValidatingAdmissionPolicy '{}'", policy.name());
    let kind = spec.get("paramKind").map(|kind| params::resolve(server, kind)).transpose();
    let exists = |name: &str| server.object(POLICIES, "", name).is_some();
    let (kind, compiled) = match kind.and_then(|kind| Ok((kind, server.policies.get(policy, exists)?))) {
        Ok(parts) => parts,
        Err(cause) => return misconfigured(&who, "policy", cause),
    };

    let shown = match attempt.shown_in(&version).await {
        Ok(shown) => shown,
        Err(cause) => {
            return misconfigured(&who, "policy", format!("failed to convert object version: {cause}"));
        }
    };
    let mut outcome = Ok(());
    for binding in bindings {
        if attempt.matches(&binding["spec"]["matchResources"]).is_none() {
            continue;
        }
        let who = format!("{who} with binding '{}'", binding.name());
        outcome = outcome.and(
            match params::collect(attempt, kind.as_deref(), &binding["spec"]["paramRef"]).await {
                Ok(params) => act(attempt, &who, binding, judge(attempt, &compiled, &shown, &params)),
                Err(cause) => misconfigured(&who, "binding", cause),
            },
        );
    }
    outcome
}

fn judge(attempt: &Attempt, policy: &Policy, shown: &Shown, params: &[Value]) -> Vec<Failure> {
    params
        .iter()
        .flat_map(|params| with_review(attempt, shown, params, |review| policy.judge(review)))
        .collect()
}

/// Lends `work` all that expressions can see.
pub(super) fn with_review<T>(
    attempt: &Attempt,
    shown: &Shown,
    params: &Value,
    work: impl FnOnce(&Review) -> T,
) -> T {
    let operation = attempt.operation;
    let mut namespace = operation.server.object("namespaces", "", operation.namespace).unwrap_or_default();
    for hidden in ["apiVersion", "kind"] {
        namespace.remove(hidden);
    }
    let access = object! {
        "user" => &operation.user.name,
        "groups" => Value::from_iter(&operation.user.groups),
        "resourceAttributes" => object! {
            "group" => &operation.resource.facts.group,
            "resource" => &operation.resource.facts.plural,
            "subresource" => operation.subresource,
            "namespace" => attempt.namespace(),
            "name" => attempt.name(),
        },
    };
    let authorize = |_: &str, specs: &[Value]| Ok(reviews::decide(operation.server, &specs[0], None));
    let Shown { object, old, request } = shown;
    let (namespace, access, authorize) = (&namespace, &access, &authorize);
    work(&Review { object, old_object: old, params, request, namespace, access, authorize })
}

fn act(attempt: &Attempt, who: &str, binding: &Value, failures: Vec<Failure>) -> Result<()> {
    let takes = |action: &str| binding["spec"]["validationActions"].texts().any(|listed| listed == action);
    let warned = failures.iter().filter(|failure| takes("Warn") && !failure.always_denies);
    attempt.operation.warn(warned.map(|failure| format!("Validation failed for {who}: {}", failure.message)));
    match failures.iter().find(|failure| takes("Deny") || failure.always_denies) {
        Some(failure) => Err(denial(attempt, who, &failure.message, failure.reason.as_deref())),
        None => Ok(()),
    }
}

fn denial(attempt: &Attempt, who: &str, message: &str, reason: Option<&str>) -> ApiError {
    let message = format!("{who} denied request: {message}");
    let (code, reason) = match reason {
        Some("Forbidden") => (403, "Forbidden"),
        Some("RequestEntityTooLarge") => (413, "RequestEntityTooLarge"),
        _ => (422, "Invalid"),
    };
    let name = if attempt.name().is_empty() { "Unknown" } else { attempt.name() };
    let subject = Subject { name, ..attempt.operation.subject() };
    let mut error = ApiError { code, reason: reason.into(), ..ApiError::forbidden(subject, &message) };
    error.details["causes"] = list![object! { "message" => message }];
    error
}

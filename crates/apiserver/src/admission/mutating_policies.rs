//! MutatingAdmissionPolicy: every policy that is bound changes the requests that it matches, some of them twice.

use std::sync::Arc;

use shakedown_kinds::policies::{Patch, Policy};
use shakedown_objects::{Feature, Value, apply, object, patch, quoted};

use super::matching::{Attempt, Version};
use super::params::{self, MUTATING_BINDINGS, MUTATING_POLICIES};
use super::patching::{codec_of, decoded, take_over};
use super::policies::{is_exempt, with_review};
use crate::error::{ApiError, Result};
use crate::http::body::unknown_field;
use crate::operation::{Action, Operation};
use crate::resource::Resource;

pub(super) struct Policies<'a> {
    pub operation: &'a Operation<'a>,
    pub action: Action,
    pub old: Option<&'a Value>,
    /// Those that have been called, and ask to be called again after a change. `None` before the first round.
    pub reinvocable: Option<Vec<Invocation>>,
}

/// A policy, with one of its bindings and one of that binding's parameters.
pub(super) struct Invocation {
    who: String,
    policy: Arc<Policy>,
    version: Version,
    params: Value,
}

/// What denies the request, with the `reason` of its `Status`.
#[derive(Default)]
struct Failures(Vec<(&'static str, String)>);

impl Failures {
    fn add(&mut self, spec: &Value, who: &str, reason: &'static str, cause: String) {
        if spec["failurePolicy"] != "Ignore" {
            self.0.push((reason, format!("{who} denied request: {cause}")));
        }
    }
}

impl Policies<'_> {
    /// Tells whether any policy has patched the object.
    pub async fn round(&mut self, object: &mut Value) -> Result<bool> {
        let mut failures = Failures::default();
        let invocations = match self.reinvocable.take() {
            Some(reinvocable) => reinvocable,
            None => self.matching(object, &mut failures).await,
        };
        let (mut has_patched, mut reinvocable) = (false, Vec::new());
        for invocation in invocations {
            let is_called = self.invoke(&invocation, object, &mut failures).await?;
            has_patched |= is_called;
            if is_called && invocation.policy.spec["reinvocationPolicy"] == "IfNeeded" {
                reinvocable.push(invocation);
            }
        }
        self.reinvocable = Some(reinvocable);
        let Some((reason, message)) = failures.0.first() else { return Ok(has_patched) };
        let mut error = super::refusal(self.operation, object, String::new());
        (error.reason, error.message) = ((*reason).into(), message.clone());
        error.details["causes"] = failures.0.iter().map(|(_, it)| object! { "message" => it }).collect();
        Err(error)
    }

    fn attempt<'a>(&'a self, object: &'a Value) -> Attempt<'a> {
        Attempt { operation: self.operation, action: self.action, object: Some(object), old: self.old }
    }

    async fn matching(&self, object: &Value, failures: &mut Failures) -> Vec<Invocation> {
        let (server, attempt, mut invocations) = (self.operation.server, self.attempt(object), Vec::new());
        let bindings = server.objects(MUTATING_BINDINGS, "");
        if bindings.is_empty()
            || is_exempt(self.operation.resource)
            || !Feature::MutatingAdmissionPolicy.is_on()
        {
            return invocations;
        }
        for policy in server.objects(MUTATING_POLICIES, "") {
            let (name, spec) = (policy.name(), &policy["spec"]);
            let bound =
                Vec::from_iter(bindings.iter().filter(|binding| binding["spec"]["policyName"] == name));
            let Some(version) = attempt.matches(&spec["matchConstraints"]).filter(|_| !bound.is_empty())
            else {
                continue;
            };
            let kind = spec.get("paramKind").map(|kind| params::resolve(server, kind)).transpose();
            let exists = |name: &str| server.object(MUTATING_POLICIES, "", name).is_some();
            let (kind, policy) =
                match kind.and_then(|kind| Ok((kind, server.mutating_policies.get(&policy, exists)?))) {
                    Ok(parts) => parts,
                    Err(cause) => {
                        let cause = format!("failed to configure policy: {cause}");
                        failures.add(spec, &format!("policy {}", quoted(name)), "Forbidden", cause);
                        continue;
                    }
                };
            for binding in bound {
                if attempt.matches(&binding["spec"]["matchResources"]).is_none() {
                    continue;
                }
                let who = format!("policy '{name}' with binding '{}'", binding.name());
                let invocation = |params| Invocation {
                    who: who.clone(),
                    policy: policy.clone(),
                    version: version.clone(),
                    params,
                };
                match params::collect(&attempt, kind.as_deref(), &binding["spec"]["paramRef"]).await {
                    Ok(params) => invocations.extend(params.into_iter().map(invocation)),
                    Err(cause) => {
                        failures.add(spec, &who, "Forbidden", format!("failed to configure binding: {cause}"))
                    }
                }
            }
        }
        invocations
    }

    /// False if its match conditions do not hold.
    async fn invoke(
        &self,
        invocation: &Invocation,
        object: &mut Value,
        failures: &mut Failures,
    ) -> Result<bool> {
        let Invocation { who, policy, version, params } = invocation;
        let mut fail = |cause| failures.add(&policy.spec, who, "Invalid", cause);
        let attempt = self.attempt(object);
        let mut shown = attempt.shown_in(version).await.map_err(ApiError::internal)?;
        if !with_review(&attempt, &shown, params, |review| policy.applies(review))
            .map_err(&mut fail)
            .unwrap_or(false)
        {
            return Ok(false);
        }
        for position in 0..policy.spec["mutations"].items().len() {
            let patch = with_review(&attempt, &shown, params, |review| policy.patch(position, review));
            let resource = version.of(self.operation.resource);
            match patch.and_then(|patch| patched(resource, &shown.object, patch)) {
                Ok(patched) => shown.object = strictly_decoded(resource, &shown.object, patched)?,
                Err(cause) => fail(cause),
            }
        }
        take_over(self.operation, object, shown.object, version).await.map(|()| true)
    }
}

fn patched(resource: &Resource, shown: &Value, patch: Patch) -> Result<Value, String> {
    match patch {
        Patch::Json(operations) => match patch::json_with_cause(shown, &operations) {
            Err(cause) if cause.ends_with(patch::TEST_FAILED) => Ok(shown.clone()),
            patched => patched.map_err(|cause| format!("JSON Patch: {cause}")),
        },
        Patch::ApplyConfiguration(configuration) => {
            apply::overlay(shown, &configuration, &codec_of(resource, shown).schema())
                .map_err(|cause| format!("error applying patch: {cause}"))
        }
    }
}

/// A field that a custom resource lacks is only pruned.
fn strictly_decoded(resource: &Resource, shown: &Value, patched: Value) -> Result<Value> {
    let decoded = decoded(resource, shown, patched).map_err(ApiError::internal)?;
    if decoded.unknown.is_empty() || resource.custom_kind().is_some() {
        return Ok(decoded.value);
    }
    let complaints = Vec::from_iter(decoded.unknown.iter().map(|path| unknown_field(path)));
    Err(ApiError::internal(format_args!("strict decoding error: {}", complaints.join(", "))))
}

//! Admission webhooks: which of them see a request, and in what order.

mod mutation;
mod verdict;

use futures::stream::{FuturesUnordered, StreamExt};
use shakedown_objects::Value;

pub(super) use mutation::Mutation;

use super::matching::{Attempt, Shown, Version};
use super::policies;
use crate::error::{ApiError, Result, Subject};
use crate::operation::Operation;

const MUTATING: &str = "mutatingwebhookconfigurations.admissionregistration.k8s.io";
const VALIDATING: &str = "validatingwebhookconfigurations.admissionregistration.k8s.io";

/// In the order of their configurations' names. None can lock anyone out of changing admission.
fn hooks(operation: &Operation, collection: &str) -> Vec<Value> {
    let is_unseen = operation.is_internal() || operation.is_inspection;
    if is_unseen || operation.resource.facts.group == "admissionregistration.k8s.io" {
        return Vec::new();
    }
    let configurations = operation.server.objects(collection, "");
    configurations.iter().flat_map(|configuration| configuration["webhooks"].items()).cloned().collect()
}

fn fails_open(hook: &Value) -> bool {
    hook["failurePolicy"] == "Ignore"
}

/// The attempt as this webhook is to see it, if it is to.
async fn shown_to(attempt: &Attempt<'_>, hook: &Value) -> Result<Option<(Version, Shown)>> {
    let version = attempt.matches_rules(&hook["rules"], &hook["matchPolicy"]);
    let Some(version) = version.filter(|_| attempt.matches_selectors(hook)) else { return Ok(None) };
    let shown = attempt.shown_in(&version).await.map_err(ApiError::internal)?;
    match meets_conditions(attempt, &shown, &hook["matchConditions"]) {
        Ok(is_met) => Ok(is_met.then_some((version, shown))),
        Err(_) if fails_open(hook) => Ok(None),
        Err(cause) => {
            Err(ApiError::forbidden(Subject { name: attempt.name(), ..attempt.operation.subject() }, cause))
        }
    }
}

fn meets_conditions(attempt: &Attempt, shown: &Shown, conditions: &Value) -> Result<bool, String> {
    if conditions.is_empty() {
        return Ok(true);
    }
    let compiled = attempt.operation.server.conditions.get(conditions)?;
    policies::with_review(attempt, shown, &Value::Null, |review| compiled.applies(review))
}

/// All are called at once and heard to the end, for their warnings. The first refusal to arrive is the answer.
pub(super) async fn validate(attempt: &Attempt<'_>) -> Result<()> {
    let mut calls = FuturesUnordered::new();
    for hook in hooks(attempt.operation, VALIDATING) {
        if let Some((_, shown)) = shown_to(attempt, &hook).await? {
            calls.push(async move { verdict::ask(attempt.operation, &hook, &shown, false).await });
        }
    }
    let mut outcome = Ok(());
    while let Some(verdict) = calls.next().await {
        outcome = outcome.and(verdict.map(drop));
    }
    outcome
}

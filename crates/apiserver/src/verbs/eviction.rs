//! Evicting a pod: deleting it, if its disruption budget allows.

use shakedown_kinds::workloads::pod::has_ended;
use shakedown_objects::selector::LabelSelector;
use shakedown_objects::{Value, is_worded_as, list, object};

use super::{Call, delete};
use crate::error::{ApiError, Result, Subject};
use crate::http::{Response, body};
use crate::operation::Operation;
use crate::registry;
use crate::resource::Codec;
use crate::writes::DeleteOptions;
use shakedown_objects::now;

/// How many evictions a budget may have granted that its controller has not yet seen.
const MAX_UNCONFIRMED: usize = 2000;

pub(super) async fn answer(call: &Call<'_>) -> Result<Response> {
    let [current, retired] =
        ["policy/v1", "policy/v1beta1"].map(|version| Codec::builtin(version, "Eviction"));
    // Older clients still send the version that is no longer served anywhere else.
    let parsed = body::parse(call.request, &current, ApiError::bad_request);
    let is_retired = parsed.is_ok_and(|parsed| parsed.value.api_version() == retired.api_version);
    let (eviction, mut operation) = call.instruction(if is_retired { &retired } else { &current }).await?;
    let (options, asked) = delete::checked(&eviction["deleteOptions"])?;
    operation.options.dry_run |= asked.dry_run;

    let is_paid_for = match budget_to_spend(&operation, &call.stored()?.value)? {
        Some(budget) => spend(&operation, &budget).await.map(|()| true)?,
        None => false,
    };
    let mark = |pod: &mut Value| {
        operation.check_preconditions(pod, &options)?;
        // A pod that was free to go may have become ready since.
        if !is_paid_for && budget_to_spend(&operation, pod)?.is_some() {
            return Err(ApiError::modified(operation.subject()));
        }
        let condition = object! {
            "type" => "DisruptionTarget",
            "status" => "True",
            "reason" => "EvictionByEvictionAPI",
            "message" => "Eviction API: evicting",
        };
        pod.set_condition(condition);
        Ok(())
    };
    operation.amend(mark).await?;
    // The mark has moved the version on, and was made only if the version was right.
    operation.delete(&DeleteOptions { resource_version: None, ..options }).await?;
    Ok(call.carried_out())
}

/// The name of the budget that this eviction counts against, if it does.
fn budget_to_spend(operation: &Operation, pod: &Value) -> Result<Option<String>> {
    if has_ended(pod) || pod["status"]["phase"] == "Pending" || pod.is_being_deleted() {
        return Ok(None);
    }
    let mut budgets = operation.server.objects("poddisruptionbudgets.policy", operation.namespace);
    budgets.retain(|budget| {
        let selector = &budget["spec"]["selector"];
        selector.is_set()
            && LabelSelector::from_value(selector).is_ok_and(|selector| selector.matches(pod.labels()))
    });
    match budgets.as_slice() {
        [] => Ok(None),
        [budget] => {
            let (healthy, needed) =
                (budget["status"]["currentHealthy"].int(), budget["status"]["desiredHealthy"].int());
            let spares_unready = budget["spec"]["unhealthyPodEvictionPolicy"] == "AlwaysAllow"
                || (needed > 0 && healthy >= needed);
            let is_free = spares_unready && pod.condition("Ready")["status"] != "True";
            Ok((!is_free).then(|| budget.name().to_owned()))
        }
        _ => Err(ApiError::unexplained(
            "This pod has more than one PodDisruptionBudget, which the eviction subresource does not support.",
        )),
    }
}

async fn spend(eviction: &Operation<'_>, budget: &str) -> Result<()> {
    let budgets = registry::builtin("policy", "v1", "poddisruptionbudgets");
    let mut operation = Operation::internal(eviction.server, budgets, eviction.namespace, budget);
    (operation.subresource, operation.origin) = ("status", eviction.origin);
    operation.options.dry_run = eviction.options.dry_run;
    let spent = |old: Option<&Value>| {
        let mut budget = old.ok_or_else(|| ApiError::not_found(operation.subject()))?.clone();
        check_allowance(&budget)?;
        let status = &mut budget["status"];
        let (left, generation) =
            (status["disruptionsAllowed"].int() - 1, status["observedGeneration"].clone());
        status.set("disruptionsAllowed", left);
        status["disruptedPods"].set(eviction.name, now());
        if left == 0 {
            let exhausted = object! {
                "type" => "DisruptionAllowed",
                "status" => "False",
                "reason" => "InsufficientPods",
                "message" => "",
                "observedGeneration" => generation,
            };
            budget.set_condition(exhausted);
        }
        Ok(budget)
    };
    operation.update(spent).await.map(drop)
}

fn check_allowance(budget: &Value) -> Result<()> {
    let (name, status) = (budget.name(), &budget["status"]);
    let (why, retry_after) = if status["observedGeneration"].int() < budget["metadata"]["generation"].int() {
        ("is still being processed by the server.".to_owned(), Some(10))
    } else if status["disruptedPods"].entries().count() > MAX_UNCONFIRMED {
        let subject = Subject { group: "policy", noun: "poddisruptionbudget", name };
        return Err(ApiError::forbidden(
            subject,
            "DisruptedPods map too big - too many evictions not confirmed by PDB controller",
        ));
    } else if status["disruptionsAllowed"].int() == 0 {
        (why_none_is_allowed(budget), None)
    } else {
        return Ok(());
    };
    let cause = object! { "reason" => "DisruptionBudget", "message" => format!("The disruption budget {name} {why}") };
    let refusal = ApiError::new(
        429,
        "TooManyRequests",
        "Cannot evict pod as it would violate the pod's disruption budget.",
    );
    Err(refusal.with_details(object! { "causes" => list![cause], "retryAfterSeconds" => retry_after }))
}

fn why_none_is_allowed(budget: &Value) -> String {
    const REFUSAL: &str = "does not allow evicting pods currently";
    let [needed, healthy] = ["desiredHealthy", "currentHealthy"].map(|count| budget["status"][count].int());
    let condition = budget.condition("DisruptionAllowed");
    let message = condition["message"].as_str().filter(|it| !it.is_empty() && condition["status"] == "False");
    match (message, condition["reason"].text()) {
        (Some(message), "SyncFailed") if is_worded_as(35) => {
            format!("{REFUSAL} because it failed sync: {message}")
        }
        _ if healthy <= needed || !is_worded_as(35) => {
            format!("needs {needed} healthy pods and has {healthy} currently")
        }
        (Some(message), reason) => format!("{REFUSAL} ({reason}): {message}"),
        (None, _) => REFUSAL.to_owned(),
    }
}

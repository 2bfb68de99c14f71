//! ResourceQuota: a write must fit in each quota of its namespace, and is charged to it before it is stored.
//!
//! Only a quota's status counts, so without its controller a quota limits nothing.

use shakedown_kinds::platform::quantity;
use shakedown_kinds::usage::{self, Amounts};
use shakedown_objects::{Quantity, Value};

use crate::admission::refusal;
use crate::error::Result;
use crate::operation::Operation;
use crate::registry;

const QUOTAS: &str = "resourcequotas";

/// The last step of admission, and the only one that writes.
pub(super) async fn charge(operation: &Operation<'_>, object: &Value, old: Option<&Value>) -> Result<()> {
    let Operation { server, resource, namespace, subresource, .. } = *operation;
    if namespace.is_empty() || old.is_some() && !usage::can_change(&resource.collection, subresource) {
        return Ok(());
    }
    let charged = |quota: &Value| {
        with_charge(quota, &resource.collection, object, old)
            .map_err(|cause| refusal(operation, object, cause))
    };
    let mut to_charge = Vec::new();
    for quota in server.objects(QUOTAS, namespace) {
        if charged(&quota)? != quota && !operation.options.dry_run {
            to_charge.push(quota);
        }
    }
    for quota in &to_charge {
        let internal =
            Operation::internal(server, registry::builtin("", "v1", QUOTAS), namespace, quota.name());
        let status = Operation { subresource: "status", ..internal };
        let record = |quota: &mut Value| {
            let old = quota.clone();
            *quota = charged(&old)?;
            status.record_update(&status.resource.codec(), Some(&old), quota);
            Ok(())
        };
        match Box::pin(status.amend(record)).await {
            Err(gone) if gone.code == 404 => {}
            outcome => outcome?,
        }
    }
    Ok(())
}

/// The quota after a write, or why it refuses that.
fn with_charge(
    quota: &Value,
    collection: &str,
    object: &Value,
    old: Option<&Value>,
) -> Result<Value, String> {
    let (name, hard, used) = (quota.name(), quota.at("status.hard"), quota.at("status.used"));
    let names = hard.entries().map(|(name, _)| name.as_str());
    let limited = Vec::from_iter(names.filter(|name| usage::collection_of(name) == Some(collection)));
    let old = old.filter(|old| usage::is_in_scope(quota, old));
    let [after, before] =
        [Some(object), old].map(|it| it.map_or(Amounts::new(), |it| usage::of(collection, it)));
    if limited.is_empty() || !usage::is_in_scope(quota, object) || after == before {
        return Ok(quota.clone());
    }
    let lack =
        (collection == usage::PODS).then(|| usage::unspecified(&object["spec"], limited.iter().copied()));
    if let Some(lack) = lack.flatten() {
        return Err(format!("failed quota: {name}: {lack}"));
    } else if limited.iter().any(|resource| used[*resource].is_null()) {
        return Err(format!("status unknown for quota: {name}, resources: {}", limited.join(",")));
    }

    let growth =
        |resource: &str| Some(*after.get(resource)? - before.get(resource).copied().unwrap_or_default());
    let asked = limited.into_iter().filter_map(|resource| Some((resource, growth(resource)?)));
    let asked = Vec::from_iter(asked.filter(|(_, amount)| amount.sign() > 0));
    let total = |&(resource, amount): &(&str, Quantity)| quantity(&used[resource]) + amount;
    let exceeded = Vec::from_iter(asked.iter().filter(|it| total(it) > quantity(&hard[it.0])));
    if !exceeded.is_empty() {
        let shown = |of: Option<&Value>| {
            let amount = |(resource, asked): &&(&str, Quantity)| {
                format!("{resource}={}", of.map_or(*asked, |amounts| quantity(&amounts[*resource])))
            };
            Vec::from_iter(exceeded.iter().map(amount)).join(",")
        };
        let [asked, used, hard] = [None, Some(used), Some(hard)].map(shown);
        return Err(format!("exceeded quota: {name}, requested: {asked}, used: {used}, limited: {hard}"));
    }
    let mut charged = quota.clone();
    asked.iter().for_each(|it| charged["status"]["used"].set(it.0, total(it).to_string()));
    Ok(charged)
}

//! LimitRanges and ResourceQuotas.

use std::collections::{BTreeSet, HashSet};

use shakedown_objects::{Problems, Quantity, Value, is_worded_as, list, names};

use super::cells;
use super::resources;
use super::values::quantity;
use crate::field::{Field, inspect};
use crate::table::{Column, age};
use crate::{Strategy, Traits};

const BOUNDS: [&str; 5] = ["max", "min", "default", "defaultRequest", "maxLimitRequestRatio"];

/// A bound that may not exceed another, the one that is blamed, and the one whose value is shown.
const ORDER: [[&str; 4]; 6] = [
    ["min", "max", "min", "min"],
    ["min", "defaultRequest", "defaultRequest", "defaultRequest"],
    ["defaultRequest", "max", "defaultRequest", "defaultRequest"],
    ["defaultRequest", "default", "defaultRequest", "defaultRequest"],
    ["min", "default", "default", "min"],
    ["default", "max", "default", "max"],
];

pub(super) struct LimitRange;

impl Strategy for LimitRange {
    fn traits(&self) -> Traits {
        super::CREATED_BY_UPDATE
    }

    fn default(&self, range: &mut Value) {
        for limit in range.each_mut("spec.limits") {
            if limit["type"] == "Container" {
                for (from, to) in
                    [("max", "default"), ("default", "defaultRequest"), ("min", "defaultRequest")]
                {
                    limit[from]
                        .clone()
                        .entries()
                        .for_each(|(resource, amount)| limit[to].set_default(resource, amount));
                }
            }
            BOUNDS.iter().for_each(|bound| limit.get_mut(bound).into_iter().for_each(resources::round_up));
        }
    }

    fn validate_create(&self, range: &Value, problems: &mut Problems) {
        inspect(range, problems, |range| {
            let (limits, mut seen) = (range.child("spec.limits"), HashSet::new());
            for limit in limits.each() {
                let limit_type = limit.value["type"].text();
                limit.child("type").check(limit_type_name);
                if !seen.insert(limit_type) {
                    limit.child("type").repeats();
                }
                for name in BOUNDS {
                    let bound = limit.child(name);
                    if limit_type == "Pod" && name.starts_with("default") {
                        bound.forbid_if_set("may not be specified when `type` is 'Pod'");
                        continue;
                    }
                    for (resource, amount) in bound.each_entry() {
                        match limit_type {
                            "Pod" | "Container" => resources::validate_container_name(resource, &amount),
                            _ => resources::validate_name(resource, &amount),
                        }
                    }
                }
                if limit_type == "PersistentVolumeClaim"
                    && ["min", "max"].iter().all(|end| limit[*end]["storage"].is_null())
                {
                    let rule =
                        "either minimum or maximum storage value is required, but neither was provided";
                    limit.child("limits").required(rule);
                }
                let all: BTreeSet<_> =
                    BOUNDS.iter().flat_map(|bound| limit[*bound].entries()).map(|(key, _)| key).collect();
                all.into_iter().for_each(|resource| validate_bounds(&limit, resource));
            }
        });
    }

    fn columns(&self) -> Vec<Column> {
        cells::PLAIN.into()
    }

    fn cells(&self, range: &Value) -> Value {
        cells::plain(range)
    }
}

fn limit_type_name(name: &str) -> Vec<String> {
    let mut complaints = names::qualified_name(name);
    if complaints.is_empty()
        && !name.contains('/')
        && !matches!(name, "Pod" | "Container" | "PersistentVolumeClaim")
    {
        complaints.push("must be a standard limit type or fully qualified".to_owned());
    }
    complaints
}

fn validate_bounds(limit: &Field, resource: &str) {
    let amount = |bound: &str| limit[bound][resource].is_set().then(|| quantity(&limit[bound][resource]));
    let refuse = |blamed: &str, shown: &str, fault: String| {
        limit.child(blamed).key(resource).invalid_as(&limit[shown][resource], fault);
    };
    for [lower, upper, blamed, shown] in ORDER {
        if let Some((low, high)) = amount(lower).zip(amount(upper)).filter(|(low, high)| low > high) {
            let upper = if (lower, upper) == ("defaultRequest", "default") { "default limit" } else { upper };
            let [lower, upper] = [lower, upper].map(|bound| bound.replace("Request", " request"));
            refuse(blamed, shown, format!("{lower} value {low} is greater than {upper} value {high}"));
        }
    }
    const RATIO: &str = "maxLimitRequestRatio";
    if let Some(ratio) = amount(RATIO) {
        if ratio < Quantity::from(1) {
            refuse(RATIO, RATIO, format!("ratio {ratio} is less than 1"));
        }
        let span = amount("max").zip(amount("min")).map(|(max, min)| max.as_f64() / min.as_f64());
        if let Some(span) = span.filter(|span| ratio.as_f64() > *span) {
            refuse(RATIO, RATIO, format!("ratio {ratio} is greater than max/min = {span:.6}"));
        }
    }
    let may_differ = resources::is_native(resource) && !resource.starts_with("hugepages-");
    if let Some((default, request)) = amount("default").zip(amount("defaultRequest"))
        && default != request
        && !may_differ
    {
        let fault =
            format!("default value {default} must equal to defaultRequest value {request} in {resource}");
        refuse("defaultRequest", "defaultRequest", fault);
    }
}

const AMOUNT_LISTS: [&str; 3] = ["spec.hard", "status.hard", "status.used"];
const POD_SCOPES: [&str; 5] =
    ["Terminating", "NotTerminating", "BestEffort", "NotBestEffort", "CrossNamespacePodAffinity"];

pub(super) struct Quota;

impl Strategy for Quota {
    fn traits(&self) -> Traits {
        super::RETURNED
    }

    fn default(&self, quota: &mut Value) {
        AMOUNT_LISTS.iter().for_each(|list| quota.at_mut(list).into_iter().for_each(resources::round_up));
    }

    fn warnings(&self, quota: &Value, old: Option<&Value>) -> Vec<String> {
        let hard = &quota["spec"]["hard"];
        let warning = |resource: &str| {
            let (limit, names) =
                (format!("limits.{resource}"), [format!("requests.{resource}"), resource.to_owned()]);
            let names = &names[..if matches!(resource, "cpu" | "memory") { 2 } else { 1 }];
            let (request, asked) = names.iter().find_map(|name| Some((name, hard.get(name)?)))?;
            let most = hard.get(&limit).filter(|most| super::quantity(asked) > super::quantity(most))?;
            Some(format!(
                "ResourceQuota {request} ({}) should be less than {limit} ({})",
                asked.text(),
                most.text()
            ))
        };
        let resources = ["cpu", "memory", "storage", "ephemeral-storage"].into_iter();
        resources.filter(|_| old.is_none() && is_worded_as(35)).filter_map(warning).collect()
    }

    fn validate_create(&self, quota: &Value, problems: &mut Problems) {
        inspect(quota, problems, |quota| {
            let (hard, scopes) = (quota.child("spec.hard"), quota.child("spec.scopes"));
            validate_amounts(hard);
            for scope in scopes.texts() {
                if !is_scope(scope) {
                    scopes.invalid("unsupported scope");
                }
                misfits(scope, &hard).for_each(|_| scopes.invalid("unsupported scope applied to resource"));
            }
            conflicts(scopes.texts()).for_each(|_| scopes.invalid("conflicting scopes"));

            let expressions = quota.child("spec.scopeSelector.matchExpressions");
            for expression in expressions.each() {
                validate_expression(expressions.holding(&expression), &quota["spec"]["scopeSelector"], &hard);
            }
            for _ in conflicts(expressions.items().iter().map(|expression| expression["scopeName"].text())) {
                expressions.invalid_as(scopes.value, "conflicting scopes");
            }
        });
    }

    fn validate_update(&self, quota: &Value, old: &Value, problems: &mut Problems) {
        self.validate_create(quota, problems);
        inspect(quota, problems, |quota| {
            let [scopes, old] =
                [quota, old].map(|quota| quota["spec"]["scopes"].texts().collect::<HashSet<_>>());
            if scopes != old {
                quota.child("spec.scopes").invalid_as(&quota["spec"]["scopes"], "field is immutable");
            }
        });
    }

    fn validate_subresource(&self, _subresource: &str, quota: &Value, _old: &Value, problems: &mut Problems) {
        inspect(quota, problems, |quota| {
            AMOUNT_LISTS[1..].iter().for_each(|list| validate_amounts(quota.child(list)));
        });
    }

    fn columns(&self) -> Vec<Column> {
        cells::named(&["Request", "Limit", "Age"])
    }

    fn cells(&self, quota: &Value) -> Value {
        let usage = |of_limits: bool| {
            let chosen = quota["status"]["hard"]
                .entries()
                .filter(|(name, _)| name.starts_with("limits.") == of_limits);
            let used = |name: &str| cells::or(&quota["status"]["used"][name], "0");
            cells::joined(chosen.map(|(name, hard)| format!("{name}: {}/{}", used(name), hard.text())), ", ")
        };
        list![quota.name(), usage(false), usage(true), age(quota)]
    }
}

fn validate_amounts(amounts: Field) {
    for (resource, amount) in amounts.each_entry() {
        resources::validate_name(resource, &amount);
        if !resource.contains('/') && !is_standard(resource) {
            amount.invalid_as(resource, "must be a standard resource for quota");
        }
        resources::validate_amount(resource, &amount);
    }
}

fn is_standard(resource: &str) -> bool {
    resource != "storage" && resources::is_standard(resource)
}

fn is_scope(scope: &str) -> bool {
    POD_SCOPES.contains(&scope) || matches!(scope, "PriorityClass" | "VolumeAttributesClass")
}

/// The limited resources that a scope says nothing about.
fn misfits<'a>(scope: &'a str, hard: &'a Value) -> impl Iterator<Item = &'a str> {
    let fits = move |resource: &str| match scope {
        "BestEffort" => resource == "pods",
        "VolumeAttributesClass" => matches!(resource, "persistentvolumeclaims" | "requests.storage"),
        _ => {
            resource == "pods"
                || matches!(resource.rsplit('.').next(), Some("cpu" | "memory"))
                || !is_scope(scope)
        }
    };
    hard.entries()
        .map(|(resource, _)| resource.as_str())
        .filter(move |resource| is_standard(resource) && !fits(resource))
}

/// The scopes that come with their opposites.
fn conflicts<'a>(scopes: impl Iterator<Item = &'a str>) -> impl Iterator<Item = &'static str> {
    let scopes: HashSet<_> = scopes.collect();
    let has_both =
        move |scope: &&str| scopes.contains(scope) && scopes.contains(format!("Not{scope}").as_str());
    ["BestEffort", "Terminating"].into_iter().filter(has_both)
}

fn validate_expression(expression: Field, selector: &Value, hard: &Value) {
    let [scope, operator, values] = ["scopeName", "operator", "values"].map(|field| expression.child(field));
    if !is_scope(scope.text()) {
        scope.invalid("unsupported scope");
    }
    for _ in misfits(scope.text(), hard) {
        expression.holding(selector).invalid_struct("ScopeSelector", "unsupported scope applied to resource");
    }
    if POD_SCOPES.contains(&scope.text()) && *operator != "Exists" {
        let rule = "must be 'Exists' when scope is any of ResourceQuotaScopeTerminating, \
            ResourceQuotaScopeNotTerminating, ResourceQuotaScopeBestEffort, ResourceQuotaScopeNotBestEffort or \
            ResourceQuotaScopeCrossNamespacePodAffinity";
        operator.invalid(rule);
    }
    match operator.text() {
        "In" | "NotIn" => {
            values.require_because(
                "must be at least one value when `operator` is 'In' or 'NotIn' for scope selector",
            );
        }
        "Exists" | "DoesNotExist" if values.is_empty() => {}
        "Exists" | "DoesNotExist" => {
            values
                .invalid("must be no value when `operator` is 'Exist' or 'DoesNotExist' for scope selector");
        }
        _ => operator.invalid("not a valid selector operator"),
    }
}

//! Gives a ClusterRole with an `aggregationRule` the rules of the roles that it selects.

use http::Method;
use shakedown_objects::selector::LabelSelector;
use shakedown_objects::{Value, object};

use crate::runtime::{Api, CLUSTER_ROLES, Queue, Result, Tolerate};

pub(super) async fn run(api: Api) {
    let (roles, queue) = (api.cache(&CLUSTER_ROLES), Queue::<()>::new());
    let pending = queue.clone();
    roles.on_each(move |_| pending.add(()));
    let sync = async |()| -> Result {
        let stored = roles.list("");
        let mut outcome = Ok(());
        for (role, _) in settled(&stored).iter().zip(&stored).filter(|(role, stored)| role != stored) {
            outcome = outcome.and(apply_rules(&api, role).await);
        }
        outcome
    };
    queue.work(&api, &sync).await;
}

/// Roles aggregate one another, as `admin` does `edit`. Settling them first takes one write for each.
fn settled(stored: &[Value]) -> Vec<Value> {
    let mut roles = stored.to_vec();
    let aggregating: Vec<usize> =
        (0..roles.len()).filter(|&index| roles[index]["aggregationRule"].is_set()).collect();
    let mut before = Vec::new();
    for _ in 0..=aggregating.len() {
        before = roles.clone();
        for &index in &aggregating {
            let rules = gathered(&roles[index], &roles);
            if rules != roles[index]["rules"].items() {
                roles[index].set("rules", rules);
            }
        }
        if roles == before {
            return roles;
        }
    }
    // A ring of roles can hand rules round for ever, and is then left as it is.
    let passes = roles.iter().zip(&before).zip(stored);
    passes.map(|((role, before), stored)| if role == before { role } else { stored }.clone()).collect()
}

fn gathered(role: &Value, roles: &[Value]) -> Vec<Value> {
    let mut rules = Vec::new();
    let selectors = role.at("aggregationRule.clusterRoleSelectors").items();
    for selector in selectors.iter().filter_map(|selector| LabelSelector::from_value(selector).ok()) {
        let members =
            roles.iter().filter(|other| other.name() != role.name() && selector.matches(other.labels()));
        for rule in members.flat_map(|member| member["rules"].items()) {
            if !rules.contains(rule) {
                rules.push(rule.clone());
            }
        }
    }
    rules
}

async fn apply_rules(api: &Api, role: &Value) -> Result {
    let path = format!(
        "{}?force=true&fieldManager=clusterrole-aggregation-controller",
        CLUSTER_ROLES.path("", role.name())
    );
    let applied = object! {
        "apiVersion" => role.api_version(),
        "kind" => role.kind(),
        // With the UID, a role that has gone is not made again.
        "metadata" => object! { "name" => role.name(), "uid" => role.uid() },
        "rules" => &role["rules"],
    };
    api.write(&CLUSTER_ROLES, Method::PATCH, &path, "application/apply-patch+yaml", &applied)
        .await
        .tolerate(&[404])?;
    Ok(())
}

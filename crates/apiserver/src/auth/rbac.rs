//! Which rules a user is bound to, and what a rule allows.

use std::sync::Arc;

use shakedown_objects::Value;

use super::Access;
use crate::error::{ApiError, Result, Subject};
use crate::server::{Grant, Held, Missing, Server};
use crate::user::{self, User};

pub(crate) const GROUP: &str = "rbac.authorization.k8s.io";
const CLUSTER_BINDINGS: &str = "clusterrolebindings.rbac.authorization.k8s.io";
const BINDINGS: &str = "rolebindings.rbac.authorization.k8s.io";
const CLUSTER_ROLES: &str = "clusterroles.rbac.authorization.k8s.io";
const ROLES: &str = "roles.rbac.authorization.k8s.io";

/// What the user holds in a namespace or, for `""`, across the cluster.
pub(crate) fn grants(server: &Server, user: &User, namespace: &str) -> Held {
    // Taken first, so that a change during the search makes its result out of date.
    let revision = server.store.last_change_of(&[CLUSTER_BINDINGS, BINDINGS, CLUSTER_ROLES, ROLES]);
    server.grants.get(user, namespace, revision, || Arc::new(search(server, user, namespace)))
}

fn search(server: &Server, user: &User, namespace: &str) -> (Vec<Grant>, Missing) {
    let account = user::split_account_name(&user.name);
    let mut bindings = server.store.list(CLUSTER_BINDINGS, "").objects;
    if !namespace.is_empty() {
        bindings.extend(server.store.list(BINDINGS, namespace).objects);
    }
    let (mut grants, mut missing) = (Vec::new(), Missing::default());
    for binding in bindings.iter().map(|stored| &stored.value) {
        let Some(subject) =
            binding["subjects"].items().iter().find(|subject| is_user(subject, binding, user, account))
        else {
            continue;
        };
        match rules_of(server, binding) {
            Ok(rules) => grants.push(Grant { binding: binding.clone(), subject: subject.clone(), rules }),
            Err(error) if missing.0.contains(&error.message) => {}
            Err(error) => missing.0.push(error.message),
        }
    }
    (grants, missing)
}

/// The rules of the role that a binding refers to.
pub(crate) fn rules_of(server: &Server, binding: &Value) -> Result<Value> {
    let (collection, noun, namespace) = match binding["roleRef"]["kind"].text() {
        "Role" => (ROLES, "role", binding.namespace()),
        _ => (CLUSTER_ROLES, "clusterrole", ""),
    };
    let name = binding["roleRef"]["name"].text();
    let role = server.object(collection, namespace, name);
    Ok(role.ok_or_else(|| ApiError::not_found(Subject { group: GROUP, noun, name }))?["rules"].clone())
}

/// `account` is the user's namespace and name, if it is a service account.
fn is_user(subject: &Value, binding: &Value, user: &User, account: Option<(&str, &str)>) -> bool {
    let name = subject["name"].text();
    match subject["kind"].text() {
        "User" => user.name == name,
        "Group" => user.is_in(name),
        _ => account.is_some_and(|account| {
            account.1 == name && account.0 == Grant::account_namespace(subject, binding)
        }),
    }
}

pub(crate) fn allows(rule: &Value, access: &Access) -> bool {
    let lists = |list: &str, wanted: &str| rule[list].texts().any(|listed| listed == "*" || listed == wanted);
    if !lists("verbs", access.verb) {
        return false;
    }
    if let Some(path) = access.path {
        let covers =
            |url: &str| url == path || url.ends_with('*') && path.starts_with(url.trim_end_matches('*'));
        return rule["nonResourceURLs"].texts().any(covers);
    }
    let names = &rule["resourceNames"];
    lists("apiGroups", access.group)
        && (lists("resources", &access.full_resource())
            || !access.subresource.is_empty() && lists("resources", &format!("*/{}", access.subresource)))
        && (names.is_empty() || names.texts().any(|name| name == access.name))
}

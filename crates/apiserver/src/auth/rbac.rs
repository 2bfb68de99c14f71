//! Which rules a user is bound to, and what a rule allows.

use std::fmt;

use shakedown_objects::{Value, quoted};

use super::{Access, User, accounts};
use crate::error::{ApiError, Result, Subject};
use crate::server::Server;

pub(super) const GROUP: &str = "rbac.authorization.k8s.io";

/// The rules that one binding gives to one of its subjects.
pub(super) struct Grant {
    binding: Value,
    subject: Value,
    pub rules: Value,
}

/// Why bindings that name the user gave nothing.
#[derive(Default)]
pub(super) struct Missing(pub Vec<String>);

/// What the user holds in a namespace or, for `""`, across the cluster.
pub(super) fn grants(server: &Server, user: &User, namespace: &str) -> (Vec<Grant>, Missing) {
    let mut bindings = server.store.list("clusterrolebindings.rbac.authorization.k8s.io", "").objects;
    if !namespace.is_empty() {
        bindings.extend(server.store.list("rolebindings.rbac.authorization.k8s.io", namespace).objects);
    }
    let (mut grants, mut missing) = (Vec::new(), Missing::default());
    for binding in bindings.iter().map(|stored| &stored.value) {
        let Some(subject) =
            binding["subjects"].items().iter().find(|subject| is_user(subject, binding, user))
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
pub(super) fn rules_of(server: &Server, binding: &Value) -> Result<Value> {
    let (noun, namespace) = match binding["roleRef"]["kind"].text() {
        "Role" => ("role", binding.namespace()),
        _ => ("clusterrole", ""),
    };
    let name = binding["roleRef"]["name"].text();
    let role = server.object(&format!("{noun}s.{GROUP}"), namespace, name);
    Ok(role.ok_or_else(|| ApiError::not_found(Subject { group: GROUP, noun, name }))?["rules"].clone())
}

fn is_user(subject: &Value, binding: &Value, user: &User) -> bool {
    let name = subject["name"].text();
    match subject["kind"].text() {
        "User" => user.name == name,
        "Group" => user.is_in(name),
        _ => accounts::split_name(&user.name) == Some((account_namespace(subject, binding), name)),
    }
}

fn account_namespace<'a>(subject: &'a Value, binding: &'a Value) -> &'a str {
    subject["namespace"].as_str().unwrap_or(binding.namespace())
}

pub(super) fn allows(rule: &Value, access: &Access) -> bool {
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

impl fmt::Display for Grant {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Grant { binding, subject, .. } = self;
        let named = |object: &Value, name: &str, namespace: &str| match namespace {
            "" => format!("{} {}", object.kind(), quoted(name)),
            _ => format!("{} {}", object.kind(), quoted(&format!("{name}/{namespace}"))),
        };
        let home = if subject.kind() == "ServiceAccount" { account_namespace(subject, binding) } else { "" };
        write!(
            formatter,
            "{} of {} to {}",
            named(binding, binding.name(), binding.namespace()),
            named(&binding["roleRef"], binding["roleRef"]["name"].text(), ""),
            named(subject, subject["name"].text(), home)
        )
    }
}

impl fmt::Display for Missing {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0.as_slice() {
            [] => Ok(()),
            [only] => formatter.write_str(only),
            several => write!(formatter, "[{}]", several.join(", ")),
        }
    }
}

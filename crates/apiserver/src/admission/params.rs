//! The objects that a policy takes as parameters, and who may point a policy at them.

use std::sync::Arc;

use shakedown_objects::{Path, Problems, Value, split_api_version};

use super::matching::{Attempt, selects};
use crate::auth::Access;
use crate::conversion;
use crate::error::{ApiError, Result, Subject};
use crate::resource::Resource;
use crate::server::Server;
use crate::user::User;

pub(super) const POLICIES: &str = "validatingadmissionpolicies.admissionregistration.k8s.io";
pub(super) const BINDINGS: &str = "validatingadmissionpolicybindings.admissionregistration.k8s.io";
pub(super) const MUTATING_POLICIES: &str = "mutatingadmissionpolicies.admissionregistration.k8s.io";
pub(super) const MUTATING_BINDINGS: &str = "mutatingadmissionpolicybindings.admissionregistration.k8s.io";

/// The resource that a `paramKind` names.
pub(super) fn resolve(server: &Server, kind: &Value) -> Result<Arc<Resource>, String> {
    let is_named = |resource: &Arc<Resource>| {
        resource.api_version == kind.api_version() && resource.facts.kind == kind.kind()
    };
    server
        .registry
        .all()
        .into_iter()
        .find(is_named)
        .ok_or_else(|| format!("failed to find resource referenced by paramKind: '{}'", kind.shown_type()))
}

/// A policy judges once for each of these. Without a kind or a reference, that is once, with null.
pub(super) async fn collect(
    attempt: &Attempt<'_>,
    kind: Option<&Resource>,
    reference: &Value,
) -> Result<Vec<Value>, String> {
    let Some(resource) = kind.filter(|_| reference.is_set()) else { return Ok(vec![Value::Null]) };
    let namespace = match (resource.facts.namespaced, reference["namespace"].as_str(), attempt.namespace()) {
        (false, None, _) => "",
        (false, Some(_), _) => {
            return Err("paramRef.namespace must not be provided for a cluster-scoped `paramKind`".into());
        }
        (true, None, "") => {
            return Err(
                "cannot use namespaced paramRef in policy binding that matches cluster-scoped resources"
                    .into(),
            );
        }
        (true, Some(namespace), _) | (true, None, namespace) => namespace,
    };
    let server = attempt.operation.server;
    let mut found = match reference["name"].as_str() {
        Some(name) => Vec::from_iter(server.object(&resource.collection, namespace, name)),
        None => server.objects(&resource.collection, namespace),
    };
    found.retain(|object| reference.get("selector").is_none_or(|selector| selects(selector, object)));
    if found.is_empty() && reference["parameterNotFoundAction"] == "Deny" {
        return Err("no params found for policy binding with `Deny` parameterNotFoundAction".into());
    }
    conversion::served(attempt.operation.caller(), resource, found).await.map_err(|error| error.message)
}

/// A policy's messages can reveal its parameters, so whoever sets them must be able to read them.
pub(super) fn admit_reference(attempt: &Attempt) -> Result<()> {
    let (operation, Some(object)) = (attempt.operation, attempt.object) else { return Ok(()) };
    let spec = &object["spec"];
    let is_new = |field: &str| attempt.old.is_none_or(|old| old["spec"][field] != spec[field]);
    let (field, refusal) = match &*operation.resource.collection {
        POLICIES | MUTATING_POLICIES if spec["paramKind"].is_set() && is_new("paramKind") => {
            ("spec.paramKind", refuse_kind(operation.server, operation.user, &spec["paramKind"]))
        }
        bindings @ (BINDINGS | MUTATING_BINDINGS)
            if spec["paramRef"].is_set() && (is_new("paramRef") || is_new("policyName")) =>
        {
            let policies = if bindings == BINDINGS { POLICIES } else { MUTATING_POLICIES };
            ("spec.paramRef", refuse_reference(operation.server, operation.user, policies, spec))
        }
        _ => return Ok(()),
    };
    let mut problems = Problems::default();
    if let Some(refusal) = refusal {
        problems.forbidden(&Path::new(field), refusal);
    }
    ApiError::unless_valid(Subject::kind(&operation.resource.facts, operation.name), &problems)
}

/// What is unknown of the kind must be allowed for all.
fn may_read(server: &Server, user: &User, kind: &Value, access: Access) -> bool {
    let found = resolve(server, kind).ok();
    let group = if kind.is_set() { split_api_version(kind.api_version()).0 } else { "*" };
    let resource = found.as_ref().map_or("*", |resource| &resource.facts.plural);
    Access { group, resource, ..access }.decide(server, user).allowed
}

fn refuse_kind(server: &Server, user: &User, kind: &Value) -> Option<String> {
    let access = Access { verb: "get", namespace: "*", name: "*", ..Access::default() };
    (!may_read(server, user, kind, access)).then(|| {
        let (user, api_version, kind) = (as_go_struct(user), kind.api_version(), kind.kind());
        let needed = "must have \"get\" permission on all objects of the referenced paramKind";
        format!("user {user} {needed} (kind={kind}, apiVersion={api_version})")
    })
}

fn refuse_reference(server: &Server, user: &User, policies: &str, spec: &Value) -> Option<String> {
    let (policy_name, name) = (spec["policyName"].text(), spec["paramRef"]["name"].text());
    let policy = server.object(policies, "", policy_name).unwrap_or_default();
    let (kind, verb) = (&policy["spec"]["paramKind"], if name.is_empty() { "list" } else { "get" });
    let access = Access { verb, name, namespace: spec["paramRef"]["namespace"].text(), ..Access::default() };
    if may_read(server, user, kind, access) {
        return None;
    }
    let lack = format!("user {} does not have \"{verb}\" permission", as_go_struct(user));
    let unknown = if policy.is_null() {
        format!("get policy {policy_name}")
    } else if kind.is_set() && resolve(server, kind).is_err() {
        format!("resolve paramKind &{{{} {}}}", kind.api_version(), kind.kind())
    } else {
        return Some(format!("{lack} on the object referenced by paramRef"));
    };
    Some(format!(
        "unable to {unknown} to determine minimum required permissions and {lack} for all groups, versions and resources"
    ))
}

fn as_go_struct(user: &User) -> String {
    let extra: Vec<_> =
        user.extra.iter().map(|(key, values)| format!("{key}:[{}]", values.join(" "))).collect();
    format!("&{{{} {} [{}] map[{}]}}", user.name, user.uid, user.groups.join(" "), extra.join(" "))
}

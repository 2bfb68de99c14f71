//! The answers to questions about tokens and rights.

use shakedown_objects::{Path, Problems, Reason, Value, object, reworded};

use super::{Access, accounts, bearer, rbac};
use crate::error::{ApiError, Result, Subject};
use crate::server::Server;
use crate::user::User;

pub(crate) fn is_review(group: &str) -> bool {
    matches!(group, "authentication.k8s.io" | "authorization.k8s.io")
}

pub(crate) fn review_token(server: &Server, spec: &Value) -> Result<Value> {
    if spec["token"].is_empty() {
        return Err(ApiError::bad_request("token is required for TokenReview in authentication"));
    }
    let audiences = if spec["audiences"].is_empty() {
        vec![accounts::ISSUER]
    } else {
        spec["audiences"].texts().collect()
    };
    Ok(match bearer(server, spec["token"].text(), &audiences) {
        Ok((user, audiences)) => {
            object! { "authenticated" => true, "user" => user.info(), "audiences" => Value::from_iter(audiences) }
        }
        Err(error) => object! { "error" => error },
    })
}

pub(crate) fn review_rules(server: &Server, user: &User, namespace: &str) -> Result<Value> {
    if namespace.is_empty() {
        return Err(ApiError::bad_request("no namespace on request"));
    }
    let (grants, missing) = &*rbac::grants(server, user, namespace);
    let rules_with = |list: &str| -> Value {
        grants.iter().flat_map(|grant| grant.rules.items()).filter(|rule| !rule[list].is_empty()).collect()
    };
    Ok(object! {
        "resourceRules" => rules_with("resources"),
        "nonResourceRules" => rules_with("nonResourceURLs"),
        "evaluationError" => missing.to_string(),
    })
}

pub(crate) fn review_access(server: &Server, caller: &User, review: &Value) -> Result<Value> {
    let subject = Subject { group: "authorization.k8s.io", noun: "", name: "" };
    ApiError::unless_valid(subject, &validate_access(review))?;
    Ok(decide(server, &review["spec"], (review.kind() == "SelfSubjectAccessReview").then_some(caller)))
}

/// The `status` of an access review, for the caller or else for the user whom its `spec` names.
pub(crate) fn decide(server: &Server, spec: &Value, caller: Option<&User>) -> Value {
    let named = User {
        name: spec["user"].text().to_owned(),
        groups: spec["groups"].texts().map(str::to_owned).collect(),
        ..User::default()
    };
    let (resource, url) = (&spec["resourceAttributes"], &spec["nonResourceAttributes"]);
    let access = Access {
        verb: if url.is_set() { url } else { resource }["verb"].text(),
        group: resource["group"].text(),
        resource: resource["resource"].text(),
        subresource: resource["subresource"].text(),
        namespace: resource["namespace"].text(),
        name: resource["name"].text(),
        path: url.is_set().then(|| url["path"].text()),
    };
    let decision = access.decide(server, caller.unwrap_or(&named));
    object! { "allowed" => decision.allowed, "reason" => decision.reason }
}

fn validate_access(review: &Value) -> Problems {
    const URL: &str = "spec.nonResourceAttributes";
    let (spec, mut problems) = (&review["spec"], Problems::default());
    let (resource, url) = (&spec["resourceAttributes"], &spec["nonResourceAttributes"]);
    let refuse_url = |field: &str, rule: &str, problems: &mut Problems| {
        let [path, verb] = ["path", "verb"].map(|key| Value::from(url[key].text()));
        let shown = Some(format!(r#"{{"Path":{path},"Verb":{verb}}}"#));
        problems.add(Reason::Invalid, &Path::new(field), shown, rule);
    };
    const EXACTLY_ONE: &str = "exactly one of nonResourceAttributes or resourceAttributes must be specified";
    if resource.is_set() && url.is_set() {
        let (field, rule) = reworded(
            37,
            ("spec", EXACTLY_ONE),
            (URL, "cannot be specified in combination with resourceAttributes"),
        );
        refuse_url(field, rule, &mut problems);
    } else if resource.is_null() && url.is_null() {
        problems.invalid(
            &Path::new(reworded(37, "spec", "spec.resourceAttributes")),
            Value::Null,
            EXACTLY_ONE,
        );
    }
    if review.kind() != "SelfSubjectAccessReview" && spec["user"].is_empty() && spec["groups"].is_empty() {
        problems.invalid(&Path::new("spec.user"), "", "at least one of user or group must be specified");
    }
    let is_local = review.kind() == "LocalSubjectAccessReview";
    if review["metadata"]
        .entries()
        .any(|(key, value)| !matches!(key.as_str(), "namespace" | "managedFields") && value.is_set())
    {
        let rule = if is_local { "must be empty except for namespace" } else { "must be empty" };
        problems.invalid(&Path::new("metadata"), &review["metadata"], rule);
    }
    if is_local && resource.is_set() && resource["namespace"] != review.namespace() {
        let path = Path::new("spec.resourceAttributes.namespace");
        problems.invalid(&path, resource["namespace"].text(), "must match metadata.namespace");
    }
    if is_local && url.is_set() {
        refuse_url(URL, "disallowed on this kind of request", &mut problems);
    }
    problems
}

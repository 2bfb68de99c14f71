//! `authorizer.group('apps').resource('deployments').check('get').allowed()`.
//!
//! Each step fills in more of the `spec` of a SubjectAccessReview, and the host answers with its `status`.

use shakedown_objects::{Value, list, names, object};

use super::Table;
use crate::cost::Cost;
use crate::value::{Library, NO_OVERLOAD, Outcome, Val};

pub(super) const PATH_CHECK: &str = "kubernetes.authorization.PathCheck";
pub(super) const GROUP_CHECK: &str = "kubernetes.authorization.GroupCheck";
const RESOURCE_CHECK: &str = "kubernetes.authorization.ResourceCheck";
/// A complete review, which the evaluator puts to the host.
pub(crate) const QUESTION: &str = "question";
pub(crate) const DECISION: &str = "kubernetes.authorization.Decision";

pub(super) fn declare(table: &mut Table) {
    table.add("serviceAccount", "Authorizer.(string, string) -> Authorizer", Cost::Unit, service_account);
    table.add("path", "Authorizer.(string) -> PathCheck", Cost::Unit, |arguments| {
        require("path", &arguments[1])?;
        fill(arguments, "nonResourceAttributes.path", PATH_CHECK)
    });
    table.add("group", "Authorizer.(string) -> GroupCheck", Cost::Unit, |arguments| {
        fill(arguments, "resourceAttributes.group", GROUP_CHECK)
    });
    table.add("resource", "GroupCheck.(string) -> ResourceCheck", Cost::Unit, |arguments| {
        require("resource", &arguments[1])?;
        fill(arguments, "resourceAttributes.resource", RESOURCE_CHECK)
    });
    macro_rules! narrowing {
        ($name:literal, $inner:literal, $cost:expr) => {
            table.add($name, "ResourceCheck.(string) -> ResourceCheck", $cost, |arguments| {
                fill(arguments, concat!("resourceAttributes.", $name, $inner), RESOURCE_CHECK)
            });
        };
    }
    narrowing!("subresource", "", Cost::Unit);
    narrowing!("namespace", "", Cost::Unit);
    narrowing!("name", "", Cost::Unit);
    narrowing!("fieldSelector", ".rawSelector", Cost::Selector);
    narrowing!("labelSelector", ".rawSelector", Cost::Selector);
    table.add("check", "PathCheck.(string) -> Decision", Cost::Authorize, |arguments| {
        fill(arguments, "nonResourceAttributes.verb", QUESTION)
    });
    table.add("check", "ResourceCheck.(string) -> Decision", Cost::Authorize, |arguments| {
        fill(arguments, "resourceAttributes.verb", QUESTION)
    });

    let (test, text) = ("Decision.() -> bool", "Decision.() -> string");
    table.add("allowed", test, Cost::Unit, |status| Ok(review(&status[0])?["allowed"].is_true().into()));
    table.add("errored", test, Cost::Unit, |status| {
        Ok(review(&status[0])?["evaluationError"].is_set().into())
    });
    table.add("reason", text, Cost::Unit, |status| Ok(review(&status[0])?["reason"].text().into()));
    table.add("error", text, Cost::Unit, |status| Ok(review(&status[0])?["evaluationError"].text().into()));
}

fn review(value: &Val) -> Result<&Value, String> {
    if let Some(Library::Review(_, review)) = value.library() { Ok(review) } else { Err(NO_OVERLOAD.into()) }
}

fn require(name: &str, text: &Val) -> Result<(), String> {
    if text.text().trim().is_empty() { Err(format!("{name} must not be empty")) } else { Ok(()) }
}

/// Writes the argument at a dotted path of the receiver's review.
fn fill(arguments: &[Val], path: &str, next_type: &'static str) -> Outcome {
    let mut review = review(&arguments[0])?.clone();
    *path.split('.').fold(&mut review, |parent, key| &mut parent[key]) = arguments[1].text().into();
    Ok(Library::Review(next_type, review).into())
}

fn service_account(arguments: &mut [Val]) -> Outcome {
    let (namespace, name) = (arguments[1].text(), arguments[2].text());
    if !names::dns_subdomain(name).is_empty() {
        return Err("Invalid service account name".into());
    }
    if !names::dns_label(namespace).is_empty() {
        return Err("Invalid service account namespace".into());
    }
    let review = object! {
        "user" => format!("system:serviceaccount:{namespace}:{name}"),
        "groups" => list!["system:serviceaccounts", format!("system:serviceaccounts:{namespace}")],
    };
    Ok(Library::Review(arguments[0].type_name(), review).into())
}

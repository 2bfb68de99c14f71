//! Nobody may grant what they do not hold, unless they may `escalate` or `bind` the role.

use std::collections::{BTreeMap, BTreeSet};

use shakedown_objects::{Value, list, object, quoted};

use crate::auth::rbac::{self, GROUP};
use crate::auth::{Access, quoted_list};
use crate::error::{ApiError, Result, Subject};
use crate::operation::Operation;

/// A rule grants the product of its lists, so a small body can ask for more checks than can be made.
const MAX_PERMISSIONS: usize = 100_000;

pub(super) fn admit(operation: &Operation, object: &Value, old: Option<&Value>) -> Result<()> {
    let Operation { server, user, namespace, resource, .. } = *operation;
    if resource.facts.group != GROUP
        || user.is_administrator()
        || old.is_some_and(|old| is_cleanup(object, old))
    {
        return Ok(());
    }
    let may = |verb: &str, resource: &str, name: &str| {
        Access { verb, group: GROUP, resource, name, namespace, ..Access::default() }
            .decide(server, user)
            .allowed
    };
    let role = &object["roleRef"];
    let rules = if role.is_set() {
        if may("bind", &format!("{}s", role.kind().to_lowercase()), role["name"].text()) {
            return Ok(());
        }
        // The real server reports a missing role as a missing binding of that name.
        let missing = Subject::resource(&resource.facts, role["name"].text());
        rbac::rules_of(server, object).map_err(|_| ApiError::not_found(missing))?
    } else if may("escalate", &resource.facts.plural, operation.name) {
        return Ok(());
    } else {
        object["rules"].clone()
    };

    let refuse =
        |cause: String| ApiError::forbidden(Subject::resource(&resource.facts, object.name()), cause);
    confirm_held(operation, &rules).map_err(refuse)?;
    if [Some(object), old]
        .iter()
        .flatten()
        .any(|role| !role.at("aggregationRule.clusterRoleSelectors").is_empty())
    {
        let everything = list![
            object! { "verbs" => list!["*"], "apiGroups" => list!["*"], "resources" => list!["*"] },
            object! { "verbs" => list!["*"], "nonResourceURLs" => list!["*"] }
        ];
        confirm_held(operation, &everything).map_err(|_| {
            refuse("must have cluster-admin privileges to use the aggregationRule".to_owned())
        })?;
    }
    Ok(())
}

/// Whether an update touches only what the garbage collector must be free to change.
fn is_cleanup(object: &Value, old: &Value) -> bool {
    let mut rest = object.clone();
    for field in ["ownerReferences", "finalizers", "managedFields"] {
        rest["metadata"].set(field, &old["metadata"][field]);
    }
    rest == *old
}

fn confirm_held(operation: &Operation, rules: &Value) -> Result<(), String> {
    let Operation { server, user, namespace, .. } = *operation;
    let (grants, missing_roles) = &*rbac::grants(server, user, namespace);
    let held: Vec<&Value> = grants.iter().flat_map(|grant| grant.rules.items()).collect();
    let mut lacking: BTreeMap<String, Vec<&str>> = BTreeMap::new();
    for (count, (access, is_named)) in rules.items().iter().flat_map(permissions).enumerate() {
        if count == MAX_PERMISSIONS {
            return Err(format!("cannot check more than {MAX_PERMISSIONS} permissions for escalation"));
        }
        if !held
            .iter()
            .any(|rule| rbac::allows(rule, &access) && (is_named || rule["resourceNames"].is_empty()))
        {
            lacking.entry(describe(&access, is_named)).or_default().push(access.verb);
        }
    }
    if lacking.is_empty() {
        return Ok(());
    }
    // Verbs are gathered for a resource, but not for a URL.
    let lines = lacking.iter().flat_map(|(target, verbs)| {
        let per_line = if target.starts_with("NonResourceURLs") { 1 } else { verbs.len() };
        verbs.chunks(per_line).map(move |verbs| format!("\n{{{target}, Verbs:{}}}", quoted_list(verbs)))
    });
    let mut message = format!(
        "user {} (groups={}) is attempting to grant RBAC permissions not currently held:{}",
        quoted(&user.name),
        quoted_list(&user.groups),
        String::from_iter(lines.collect::<BTreeSet<_>>())
    );
    if !missing_roles.0.is_empty() {
        message += &format!("; resolution errors: [{missing_roles}]");
    }
    Err(message)
}

/// Each single thing that a rule allows, and whether it is limited to a name.
fn permissions(rule: &Value) -> impl Iterator<Item = (Access<'_>, bool)> {
    let resources = rule["apiGroups"].texts().flat_map(move |group| {
        rule["resources"].texts().map(move |full| {
            let parts = full.split_once('/').filter(|(_, subresource)| !subresource.is_empty());
            let (resource, subresource) = parts.unwrap_or((full, ""));
            Access { group, resource, subresource, ..Access::default() }
        })
    });
    let targets = resources.flat_map(move |access| {
        let unnamed = rule["resourceNames"].is_empty().then_some((access, false));
        rule["resourceNames"].texts().map(move |name| (Access { name, ..access }, true)).chain(unnamed)
    });
    let urls =
        rule["nonResourceURLs"].texts().map(|path| (Access { path: Some(path), ..Access::default() }, false));
    let targets = targets.chain(urls).take_while(move |_| !rule["verbs"].is_empty());
    targets.flat_map(move |(access, is_named)| {
        rule["verbs"].texts().map(move |verb| (Access { verb, ..access }, is_named))
    })
}

fn describe(access: &Access, is_named: bool) -> String {
    if let Some(path) = access.path {
        return format!("NonResourceURLs:[{}]", quoted(path));
    }
    let resource =
        format!("APIGroups:[{}], Resources:[{}]", quoted(access.group), quoted(&access.full_resource()));
    if is_named { format!("{resource}, ResourceNames:[{}]", quoted(access.name)) } else { resource }
}

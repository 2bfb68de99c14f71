//! Acting as another user, through the `Impersonate-*` headers.

use std::collections::BTreeMap;

use http::HeaderMap;
use percent_encoding::percent_decode_str;

use super::Access;
use crate::error::{ApiError, Result};
use crate::server::Server;
use crate::user;
use crate::user::User;

const AUTHENTICATION: &str = "authentication.k8s.io";

/// The user that the headers ask for, if they ask for one and `caller` may be every part of them.
pub(super) fn assumed(server: &Server, caller: &User, headers: &HeaderMap) -> Result<Option<User>> {
    if !headers.keys().any(|header| header.as_str().starts_with("impersonate-")) {
        return Ok(None);
    }
    let all = |header: &str| -> Vec<String> {
        headers
            .get_all(header)
            .iter()
            .map(|value| String::from_utf8_lossy(value.as_bytes()).into_owned())
            .collect()
    };
    let [name, uid] = ["impersonate-user", "impersonate-uid"]
        .map(|header| all(header).into_iter().next().unwrap_or_default());
    let groups = all("impersonate-group");
    let extra: BTreeMap<_, _> = headers
        .keys()
        .filter_map(|header| {
            let key = header.as_str().strip_prefix("impersonate-extra-")?;
            Some((percent_decode_str(key).decode_utf8_lossy().into_owned(), all(header.as_str())))
        })
        .collect();
    if name.is_empty() && groups.is_empty() && extra.is_empty() && uid.is_empty() {
        return Ok(None);
    }
    if name.is_empty() {
        return Err(ApiError::internal("requested groups, extras or a UID without impersonating a user"));
    }

    let require = |access: Access| Access { verb: "impersonate", ..access }.require(server, caller);
    let account = user::split_account_name(&name);
    require(match account {
        Some((namespace, name)) => {
            Access { resource: "serviceaccounts", namespace, name, ..Access::default() }
        }
        None => Access { resource: "users", name: &name, ..Access::default() },
    })?;
    groups.iter().try_for_each(|name| require(Access { resource: "groups", name, ..Access::default() }))?;
    let detail = Access { group: AUTHENTICATION, ..Access::default() };
    for (subresource, values) in &extra {
        values
            .iter()
            .try_for_each(|name| require(Access { resource: "userextras", subresource, name, ..detail }))?;
    }
    if !uid.is_empty() {
        require(Access { resource: "uids", name: &uid, ..detail })?;
    }

    let groups = match account {
        Some((namespace, _)) if groups.is_empty() => user::account_groups(namespace).into(),
        _ => groups,
    };
    Ok(Some(User { uid, extra, ..User::in_groups(&name, groups) }))
}

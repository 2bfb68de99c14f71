//! Acting as another user, through the `Impersonate-*` headers.

use std::collections::BTreeMap;

use bytes::Bytes;
use http::Request;
use percent_encoding::percent_decode_str;
use shakedown_objects::route::Route;
use shakedown_objects::{Feature, is_worded_as};

use super::Access;
use super::authorization::with_access;
use crate::error::{ApiError, Result};
use crate::server::Server;
use crate::user;
use crate::user::User;

const AUTHENTICATION: &str = "authentication.k8s.io";

/// The user that the headers ask for, if they ask for one and `caller` may be every part of them.
pub(super) fn assumed(
    server: &Server,
    caller: &User,
    request: &Request<Bytes>,
    route: Option<&Route>,
) -> Result<Option<User>> {
    let headers = request.headers();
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
        let fault = "requested groups, extras or a UID without impersonating a user";
        return Err(if is_worded_as(35) { ApiError::bad_request(fault) } else { ApiError::internal(fault) });
    }

    let account = user::split_account_name(&name);
    let wanted = Wanted { name: &name, uid: &uid, groups: &groups, extra: &extra };
    let unconstrained = || wanted.require("impersonate", "", server, caller);
    match wanted.mode().filter(|_| Feature::ConstrainedImpersonation.is_on()) {
        None => unconstrained()?,
        Some(mode) => {
            let may_act = |access: Access| {
                Access { verb: &format!("impersonate-on:{mode}:{}", access.verb), ..access }
                    .require(server, caller)
            };
            with_access(request, route, may_act)
                .and_then(|()| wanted.require(&format!("impersonate:{mode}"), AUTHENTICATION, server, caller))
                .or_else(|refusal| unconstrained().map_err(|_| refusal))?;
        }
    }
    let groups = match account {
        Some((namespace, _)) if groups.is_empty() => user::account_groups(namespace).into(),
        _ => groups,
    };
    Ok(Some(User { uid, extra, ..User::in_groups(&name, groups) }))
}

struct Wanted<'a> {
    name: &'a str,
    uid: &'a str,
    groups: &'a [String],
    extra: &'a BTreeMap<String, Vec<String>>,
}

impl Wanted<'_> {
    /// The word in the verbs that allow this identity for certain requests only.
    fn mode(&self) -> Option<&'static str> {
        let is_name_alone = self.uid.is_empty() && self.groups.is_empty() && self.extra.is_empty();
        match user::split_account_name(self.name) {
            Some(_) => is_name_alone.then_some("serviceaccount"),
            None => (!self.name.starts_with("system:node:")).then_some("user-info"),
        }
    }

    /// `group` is the API group of users, groups and service accounts.
    fn require(&self, verb: &str, group: &str, server: &Server, caller: &User) -> Result<()> {
        let who = Access { verb, group, ..Access::default() };
        let mut parts = vec![match user::split_account_name(self.name) {
            Some((namespace, name)) => Access { resource: "serviceaccounts", namespace, name, ..who },
            None => Access { resource: "users", name: self.name, ..who },
        }];
        parts.extend(self.groups.iter().map(|name| Access { resource: "groups", name, ..who }));
        let detail = Access { group: AUTHENTICATION, ..who };
        for (subresource, values) in self.extra {
            parts.extend(values.iter().map(|name| Access {
                resource: "userextras",
                subresource,
                name,
                ..detail
            }));
        }
        parts.extend((!self.uid.is_empty()).then_some(Access { resource: "uids", name: self.uid, ..detail }));
        parts.iter().try_for_each(|part| part.require(server, caller))
    }
}

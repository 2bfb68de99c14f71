//! The question that authorization answers: may this user do that?

use bytes::Bytes;
use http::Request;
use shakedown_objects::route::{Route, Verb};
use shakedown_objects::selector::FieldSelector;
use shakedown_objects::{quoted, reworded};

use super::{Access, rbac};
use crate::error::{ApiError, Result, Subject};
use crate::http::Query;
use crate::server::{Grant, Server};
use crate::user::User;

pub(crate) struct Decision {
    pub allowed: bool,
    /// Which binding allows it, or which roles were missing. Often empty.
    pub reason: String,
}

impl Access<'_> {
    pub fn decide(&self, server: &Server, user: &User) -> Decision {
        match self.grant(server, user) {
            Ok(grant) => {
                let reason = grant.map(|grant| format!("RBAC: allowed by {grant}")).unwrap_or_default();
                Decision { allowed: true, reason }
            }
            Err(reason) => Decision { allowed: false, reason },
        }
    }

    /// What allows it, which for an administrator is nothing; or else the reason for a refusal.
    fn grant(&self, server: &Server, user: &User) -> Result<Option<Grant>, String> {
        if user.is_administrator() {
            return Ok(None);
        }
        let (grants, missing) = &*rbac::grants(server, user, self.namespace);
        let allows = |grant: &&Grant| grant.rules.items().iter().any(|rule| rbac::allows(rule, self));
        let reason = || {
            if missing.0.is_empty() {
                String::new()
            } else {
                format!("{}RBAC: {missing}", reworded(37, "rbac: ", ""))
            }
        };
        grants.iter().find(allows).cloned().map(Some).ok_or_else(reason)
    }

    /// Refuses with a 403 unless the user may.
    pub fn require(&self, server: &Server, user: &User) -> Result<()> {
        let Err(reason) = self.grant(server, user) else { return Ok(()) };
        let target = match (self.path, self.namespace) {
            (Some(path), _) => format!("path {}", quoted(path)),
            (None, "") => format!("{} at the cluster scope", self.described_resource()),
            (None, namespace) => {
                format!("{} in the namespace {}", self.described_resource(), quoted(namespace))
            }
        };
        let refusal = format!("User {} cannot {} {target}", quoted(&user.name), self.verb);
        let refusal = refusal.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
        let cause = if reason.is_empty() { refusal } else { format!("{refusal}: {reason}") };
        Err(ApiError::forbidden(Subject { group: self.group, noun: self.resource, name: self.name }, cause))
    }

    fn described_resource(&self) -> String {
        format!("resource {} in API group {}", quoted(&self.full_resource()), quoted(self.group))
    }
}

pub(crate) fn authorize(
    server: &Server,
    user: &User,
    request: &Request<Bytes>,
    route: Option<&Route>,
) -> Result<()> {
    if user.is_administrator() {
        return Ok(());
    }
    with_access(request, route, |access| access.require(server, user))
}

/// Gives `decide` what a request asks to do.
pub(crate) fn with_access<T>(
    request: &Request<Bytes>,
    route: Option<&Route>,
    decide: impl FnOnce(Access) -> T,
) -> T {
    let Some(route) = route else {
        let verb = request.method().as_str().to_lowercase();
        return decide(Access { verb: &verb, path: Some(request.uri().path()), ..Access::default() });
    };
    // A list or watch of one name needs the right to that name alone.
    let query = Query::of(request);
    let selector = FieldSelector::parse(query.text("fieldSelector")).unwrap_or_default();
    let selected = selector.exact("metadata.name").filter(|_| matches!(route.verb, Verb::List | Verb::Watch));
    let access = Access {
        verb: route.verb.as_str(),
        group: &route.group,
        resource: &route.resource,
        subresource: route.subresource.split('/').next().unwrap_or(""),
        // A namespace counts as being inside itself.
        namespace: if route.resource == "namespaces" && route.namespace.is_empty() {
            &route.name
        } else {
            &route.namespace
        },
        name: selected.filter(|_| route.name.is_empty()).unwrap_or(&route.name),
        path: None,
    };
    decide(access)
}

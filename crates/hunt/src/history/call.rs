//! One request, as a record keeps it: without its credentials.

use bytes::Bytes;
use serde::{Deserialize, Serialize};
use shakedown_gateway::Credential;
use shakedown_objects::Str;
use shakedown_objects::route::{RequestId, Route, Verb, query_pairs};

use crate::model::target::DEFAULT_NAMESPACE;
use crate::model::{THIRD_PARTY, world};
use crate::plan::Request;

/// An actor, and a resource as `plural.group`.
pub(crate) type Interest = (Str, Str);

#[derive(Serialize, Deserialize)]
pub(crate) struct Call {
    pub id: RequestId,
    pub actor: Option<Str>,
    /// Tells apart the replicas of one actor.
    pub process: Option<Credential>,
    /// `None` for discovery and the like.
    pub route: Option<Route>,
    /// The method and the path.
    pub line: String,
    pub query: String,
    pub is_apply: bool,
    pub body: Bytes,
}

impl From<&shakedown_gateway::Call> for Call {
    fn from(call: &shakedown_gateway::Call) -> Self {
        Call {
            id: call.id,
            actor: call.actor.clone(),
            process: call.credential,
            route: call.route.clone(),
            line: call.to_string(),
            query: call.query().to_owned(),
            is_apply: call.content_type().contains("apply-patch"),
            body: call.body().clone(),
        }
    }
}

impl Call {
    pub fn verb(&self) -> Option<Verb> {
        self.route.as_ref().map(|route| route.verb)
    }

    pub fn is_by(&self, actor: &str) -> bool {
        self.actor.as_deref() == Some(actor)
    }

    pub fn interest(&self) -> Option<Interest> {
        Some((self.actor.clone()?, self.route.as_ref()?.qualified_resource()))
    }

    pub fn is_dry_run(&self) -> bool {
        self.route.as_ref().is_some_and(|route| route.is_dry_run(&self.query, &self.body))
    }

    pub fn allows_stale_list(&self) -> bool {
        self.route.as_ref().is_some_and(|route| route.allows_stale_list(&self.query))
    }

    pub fn is_streaming_list(&self) -> bool {
        self.route.as_ref().is_some_and(|route| route.is_streaming_list(&self.query))
    }

    /// A list of at most one item, by which a controller asks whether an optional kind is installed.
    pub fn is_a_probe(&self) -> bool {
        self.verb() == Some(Verb::List)
            && query_pairs(&self.query).any(|(key, it)| key == "limit" && it == "1")
    }

    pub fn is_discovery(&self) -> bool {
        self.route.is_none() && self.line.starts_with("GET /api")
    }

    /// `None` for requests at which no fault is injected.
    pub fn request(&self) -> Option<Request> {
        let (actor, route) = self.actor.as_ref().zip(self.route.as_ref())?;
        let Route { verb, group, resource, subresource, namespace, .. } = route;
        (actor != THIRD_PARTY && *verb != Verb::Watch && !world::is_chatter(group, resource)).then(|| {
            Request {
                actor: actor.clone(),
                verb: if route.enters_a_pod() { Verb::Get } else { *verb },
                resource: route.qualified_resource(),
                subresource: subresource.clone(),
                namespace: namespace.clone(),
            }
        })
    }

    /// With nothing of its body: `patch widgets/status shop/a`.
    pub fn in_words(&self) -> String {
        let Some(route) = &self.route else { return self.line.clone() };
        let joined = |parts: [&str; 2]| parts.join("/").trim_matches('/').to_owned();
        let resource = joined([&route.resource, &route.subresource]);
        let object = match (route.namespace.as_str(), route.name.as_str()) {
            ("" | DEFAULT_NAMESPACE, name) => name.to_owned(),
            (namespace, "") => format!("in {namespace}"),
            (namespace, name) => joined([namespace, name]),
        };
        let command = query_pairs(&self.query).filter(|(key, _)| key == "command").map(|(_, word)| word);
        let command = Some(Vec::from_iter(command).join(" ")).filter(|_| route.subresource == "exec");
        let command = command.map(|words| format!(" -- {words}")).unwrap_or_default();
        format!("{} {resource} {object}{command}", route.verb).trim_end().to_owned()
    }
}

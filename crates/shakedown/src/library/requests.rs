//! How a test says which requests it means.

use std::fmt;

use kube::Resource;
use shakedown_gateway::Call;
use shakedown_objects::route::{Route, Verb, qualified};
use shakedown_objects::{Str, json};

/// Which requests are meant. Each method narrows the choice. Discovery is never among them.
///
/// ```
/// use k8s_openapi::api::apps::v1::Deployment;
/// use shakedown::{Requests, Verb};
///
/// let requests = Requests::of::<Deployment>().by("operator").verb(Verb::Patch).subresource("scale");
/// assert_eq!(requests.to_string(), "patch of deployments.apps/scale by operator");
/// ```
#[derive(Clone, Debug, Default)]
pub struct Requests {
    pub(super) actor: Option<Str>,
    pub(super) verb: Option<Verb>,
    pub(super) resource: Option<Str>,
    subresource: Option<Str>,
    namespace: Option<Str>,
    name: Option<Str>,
}

impl Requests {
    /// Every request, those of the built-in controllers included.
    pub fn any() -> Self {
        Requests::default()
    }

    /// Those for one kind, in any version, and for its subresources.
    pub fn of<K: Resource<DynamicType = ()>>() -> Self {
        Requests::of_dynamic::<K>(&())
    }

    /// Like [`Requests::of`], for a `DynamicObject` and its `ApiResource`.
    pub fn of_dynamic<K: Resource>(kind: &K::DynamicType) -> Self {
        Requests { resource: Some(qualified(&K::plural(kind), &K::group(kind))), ..Requests::any() }
    }

    /// `test`, a name given to [`Cluster::client_for`](crate::Cluster::client_for), or a built-in controller.
    pub fn by(self, actor: &str) -> Self {
        Requests { actor: Some(actor.into()), ..self }
    }

    pub fn verb(self, verb: Verb) -> Self {
        Requests { verb: Some(verb), ..self }
    }

    /// Such as `status`. `""` means the object itself.
    pub fn subresource(self, subresource: &str) -> Self {
        Requests { subresource: Some(subresource.into()), ..self }
    }

    /// A list or a watch of all namespaces is in none.
    pub fn in_namespace(self, namespace: &str) -> Self {
        Requests { namespace: Some(namespace.into()), ..self }
    }

    /// A list, a watch and a create with `generateName` name no object.
    pub fn named(self, name: &str) -> Self {
        Requests { name: Some(name.into()), ..self }
    }

    /// Whether they are some actor's watches, of one kind or all.
    pub(super) fn are_whole_watches(&self) -> bool {
        self.verb.is_none_or(|verb| verb == Verb::Watch)
            && [&self.subresource, &self.namespace, &self.name].iter().all(|part| part.is_none())
    }

    pub(super) fn cover_call(&self, call: &Call) -> bool {
        describe(call).is_some_and(|(actor, route)| self.cover(&actor, &route))
    }

    pub(super) fn cover(&self, actor: &Str, route: &Route) -> bool {
        fn allows<T: PartialEq>(wanted: &Option<T>, found: &T) -> bool {
            wanted.as_ref().is_none_or(|wanted| wanted == found)
        }
        allows(&self.actor, actor)
            && allows(&self.verb, &route.verb)
            && allows(&self.resource, &route.qualified_resource())
            && allows(&self.subresource, &route.subresource)
            && allows(&self.namespace, &route.namespace)
            && allows(&self.name, &route.name)
    }
}

/// Who asks for what. A create has its object's name in the body.
pub(super) fn describe(call: &Call) -> Option<(Str, Route)> {
    let mut route = call.route.clone()?;
    if route.verb == Verb::Create && route.name.is_empty() {
        route.name = json::parse(call.body()).unwrap_or_default().name().into();
    }
    Some((call.actor.clone().unwrap_or_default(), route))
}

impl fmt::Display for Requests {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verb = self.verb.map_or("request", Verb::as_str);
        write!(formatter, "{verb} of {}", self.resource.as_deref().unwrap_or("anything"))?;
        let parts =
            [("/", &self.subresource), (" ", &self.name), (" in ", &self.namespace), (" by ", &self.actor)];
        for (before, part) in parts {
            if let Some(part) = part.as_ref().filter(|part| !part.is_empty()) {
                write!(formatter, "{before}{part}")?;
            }
        }
        Ok(())
    }
}

//! A server that fails some of its clients.

use shakedown_gateway::Call;
use shakedown_objects::Str;
use shakedown_objects::route::Verb;

use super::{Begun, Incidents, Ongoing, Scope};
use crate::Refusal;

fn is_for(call: &Call, resource: &Str) -> bool {
    call.route.as_ref().is_some_and(|route| route.qualified_resource() == *resource)
}

impl Scope {
    fn covers(&self, call: &Call) -> bool {
        let verb = call.route.as_ref().map(|route| route.verb);
        match self {
            Scope::Everything => true,
            Scope::Writes(resource) => verb.is_some_and(Verb::writes) && is_for(call, resource),
            Scope::Creates(resource) => verb == Some(Verb::Create) && is_for(call, resource),
            Scope::Watches => verb == Some(Verb::Watch),
            Scope::Discovery => verb.is_none(),
        }
    }
}

impl Incidents {
    pub(super) fn outage(&self, actors: Vec<Str>, scope: Scope, refusal: Refusal) -> Ongoing {
        let covers = move |call: &Call| {
            call.actor.as_ref().is_some_and(|actor| actors.contains(actor)) && scope.covers(call)
        };
        Ongoing::while_holding(self.gateway.refuse(covers, refusal))
    }

    pub(super) fn break_watches(&self, actor: &Str, resource: Option<Str>, error: Option<u16>) -> Begun {
        let is_meant = |watch: &Call| {
            watch.actor.as_ref() == Some(actor)
                && resource.as_ref().is_none_or(|resource| is_for(watch, resource))
        };
        match self.gateway.end_watches(is_meant, error) {
            0 => Err(format!("{actor} is not watching {}", resource.as_deref().unwrap_or("anything"))),
            _ => Ok(Ongoing::done()),
        }
    }
}

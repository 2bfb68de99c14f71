//! What befalls the cluster when a step asks for a fault. It is the same as in a hunt.

use shakedown_cluster::{Incident, Refusal, Scope, Trouble};
use shakedown_objects::route::qualified;
use shakedown_objects::{Str, Value};

use super::behaviour::Mishap;
use super::{broken_watch, sick_pod};
use crate::history::Present;
use crate::model::target::Target;
use crate::model::{FOREIGN_KEY, world};
use crate::scenario::{Ending, Scenario, SickPod, StepFault, webhook_delay};

/// A `*` at the end of a label stands for any text.
fn is_called(object: &Value, label: &str) -> bool {
    let own = world::label_of(object);
    label.strip_suffix('*').map_or(own == label, |start| own.starts_with(start))
}

/// Fails with the mistake that the step makes.
pub(crate) fn mishaps(
    fault: &StepFault,
    scenario: &Scenario,
    present: &Present,
) -> Result<Vec<Mishap>, String> {
    let actors = Vec::from_iter(scenario.controllers.iter().map(|it| Str::from(it.name.as_str())));
    let outage = |scope, refusal| Incident::Outage { actors: actors.clone(), scope, refusal };
    let resource = |kind: &str| {
        let facts = present.catalog.resolve(kind).map_err(|error| error.to_string());
        facts.map(|facts| qualified(&facts.plural, &facts.group))
    };
    let path = |object: &str| {
        let (kind, name) = object.split_once('/').unwrap_or_default();
        present.catalog.path(&Target::new(kind, name)).map_err(|error| error.to_string())
    };
    let pod = |name: &str| {
        let label = Target::new("Pod", name).to_string();
        present
            .world
            .all()
            .find(|it| is_called(it, &label) && !it.is_being_deleted())
            .ok_or(format!("there is no {label}"))
    };
    let node = |written: &str| match written.strip_prefix("Pod/") {
        Some(name) => pod(name).map(|pod| pod.at("spec.nodeName").text().to_owned()),
        None => Ok(written.to_owned()),
    };
    let incident = match fault {
        StepFault::Over => return Ok(vec![Mishap::Lift]),
        StepFault::Stop(_) => return Ok(Vec::new()),
        StepFault::Outage(of) => match of.as_str() {
            "all" => outage(Scope::Everything, Refusal::Unavailable),
            "discovery" => outage(Scope::Discovery, Refusal::Unavailable),
            "watches" => outage(Scope::Watches, Refusal::Unavailable),
            kind => outage(Scope::Writes(resource(kind)?), Refusal::StorageDown),
        },
        StepFault::Quota(kind) => outage(Scope::Creates(resource(kind)?), Refusal::Quota),
        StepFault::Denial(kind) => outage(Scope::Writes(resource(kind)?), Refusal::Webhook),
        StepFault::Watches(ending) => {
            let broken = |actor| Mishap::begin(broken_watch::incident(actor, *ending == Ending::Error));
            return Ok(actors.iter().map(broken).collect());
        }
        StepFault::Pod(SickPod { name, trouble: Trouble::Pending }) => {
            let label = Target::new("Pod", name).to_string();
            return Ok(vec![Mishap::KeepPending(Box::new(move |pod, _| is_called(pod, &label)))]);
        }
        StepFault::Pod(SickPod { name, trouble }) => sick_pod::incident(pod(name)?, *trouble),
        StepFault::LoseNode(written) => Incident::NodeLoss { node: node(written)? },
        StepFault::Drain(written) => Incident::Drain { node: node(written)? },
        StepFault::DeleteInForeground(object) => {
            Incident::Deletion { path: path(object)?, in_foreground: true }
        }
        StepFault::Finalizer(object) => {
            Incident::Finalizer { path: path(object)?, name: FOREIGN_KEY.to_owned() }
        }
        StepFault::Webhooks(written) => Incident::Webhooks { delay: webhook_delay(written)? },
    };
    Ok(vec![Mishap::begin(incident)])
}

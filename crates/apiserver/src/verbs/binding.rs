//! Assigning a pod to a node, through `pods/binding` or the older `bindings`.

use shakedown_objects::{Feature, Path, Problems, Value, object, quoted};

use super::Call;
use crate::admission;
use crate::error::{ApiError, Result, Subject};
use crate::http::Response;
use crate::operation::Operation;
use crate::registry;
use crate::resource::Codec;

pub(super) async fn answer(call: &Call<'_>) -> Result<Response> {
    let (mut binding, operation) = call.instruction(&Codec::builtin("v1", "Binding")).await?;
    validate_target(&binding["target"])?;
    if binding["target"].kind() == "Node" {
        admission::copy_topology(&operation, &binding["target"]["name"].clone(), &mut binding);
    }
    let pods = Operation { resource: registry::builtin("", "v1", "pods"), name: binding.name(), ..operation };
    pods.amend(|pod| {
        pods.check_uid(binding.uid(), Some(pod))?;
        if !binding.resource_version().is_empty() && binding.resource_version() != pod.resource_version() {
            return Err(ApiError::modified(pods.subject()));
        }

        bind(pod, &binding)
            .map_err(|cause| ApiError::conflict(Subject { noun: "pods/binding", ..pods.subject() }, cause))
    })
    .await?;
    Ok(call.carried_out())
}

fn validate_target(target: &Value) -> Result<()> {
    let mut problems = Problems::default();
    if !matches!(target.kind(), "" | "Node") {
        problems.not_supported(&Path::new("target.kind"), target.kind(), &["Node", "<empty>"]);
    }
    if target["name"].is_empty() {
        problems.required(&Path::new("target.name"), "");
    }
    if problems.is_empty() { Ok(()) } else { Err(ApiError::unexplained(problems)) }
}

fn bind(pod: &mut Value, binding: &Value) -> Result<(), String> {
    let (name, node) = (pod.name(), pod["spec"]["nodeName"].text());
    if pod.is_being_deleted() {
        return Err(format!("pod {name} is being deleted, cannot be assigned to a host"));
    } else if !node.is_empty() {
        return Err(format!("pod {name} is already assigned to node {}", quoted(node)));
    } else if !pod["spec"]["schedulingGates"].is_empty() {
        return Err(format!("pod {name} has non-empty .spec.schedulingGates"));
    }
    pod["spec"].set("nodeName", &binding["target"]["name"]);
    for (key, value) in binding.annotations().entries() {
        pod["metadata"]["annotations"].set(key, value);
    }
    for (key, value) in binding.labels().entries().filter(|_| Feature::PodTopologyLabelsAdmission.is_on()) {
        pod["metadata"]["labels"].set(key, value);
    }
    if Feature::ClearingNominatedNodeNameAfterBinding.is_on() {
        pod["status"].remove("nominatedNodeName");
    }
    pod.set_condition(object! { "type" => "PodScheduled", "status" => "True" });
    Ok(())
}

//! A pod's status.

use std::collections::HashSet;

use shakedown_objects::{Value, list, names, object};

use super::is_sidecar;
use super::{addresses, resources, security};
use crate::field::Field;

pub(super) const STATUS_LISTS: [&str; 3] =
    ["containerStatuses", "initContainerStatuses", "ephemeralContainerStatuses"];

pub(super) fn initial(spec: &Value) -> Value {
    let gated = object! {
        "type" => "PodScheduled",
        "status" => "False",
        "reason" => "SchedulingGated",
        "message" => "Scheduling is blocked due to non-empty scheduling gates",
        "lastTransitionTime" => shakedown_objects::now(),
    };
    object! {
        "phase" => "Pending",
        "qosClass" => resources::quality_of_service(spec),
        "conditions" => (!spec["schedulingGates"].is_empty()).then(|| list![gated]),
    }
}

/// Keeps what a writer that knows fewer fields would wipe.
pub(super) fn prepare(pod: &mut Value, old: &Value) {
    pod["metadata"].set("ownerReferences", &old["metadata"]["ownerReferences"]);
    let status = &mut pod["status"];
    status.set_default("qosClass", &old["status"]["qosClass"]);
    status.set_default("observedGeneration", &old["status"]["observedGeneration"]);
    status.remove("extendedResourceClaimStatus");
    for condition in status.each_mut("conditions") {
        condition.set_default(
            "observedGeneration",
            &old.condition(condition["type"].text())["observedGeneration"],
        );
    }
    for list in STATUS_LISTS {
        for container in status.each_mut(list) {
            container.remove("allocatedResourcesStatus");
        }
    }
}

pub(super) fn validate(status: &Field, old: &Value) {
    for condition in status.child("conditions").each() {
        validate_generation(&condition);
        condition.child("Type").holding(&condition["type"]).check(names::qualified_name);
    }
    status.child("nominatedNodeName").check_if_set(names::dns_subdomain);
    validate_generation(status);
    status.child("qosClass").immutable(&old["status"]["qosClass"]);
    for list in STATUS_LISTS {
        validate_restarts(&status.child(list), list, old);
    }
    validate_claims(&status.child("resourceClaimStatuses"), &old["spec"]);
    addresses::validate_pair(&status.child("podIPs"));
    let hosts = status.child("hostIPs");
    if !hosts.is_empty() && hosts[0]["ip"].text() != status["hostIP"].text() {
        hosts.item(0).child("ip").invalid("must be equal to `hostIP`");
    }
    addresses::validate_pair(&hosts);
    for list in STATUS_LISTS {
        for container in status.child(list).each() {
            let user = container.child("user.linux");
            security::validate_id(&user.child("uid"));
            security::validate_id(&user.child("gid"));
            user.child("supplementalGroups").each().for_each(|group| security::validate_id(&group));
        }
    }
}

fn validate_generation(holder: &Field) {
    if holder["observedGeneration"].int() < 0 {
        holder.child("observedGeneration").invalid("must be a non-negative integer");
    }
}

/// A container that has ended may start again only if the restart policy says so.
fn validate_restarts(statuses: &Field, list: &str, old: &Value) {
    let policy =
        if list == "ephemeralContainerStatuses" { "Never" } else { old["spec"]["restartPolicy"].text() };
    let sidecars = old["spec"]["initContainers"].items().iter().filter(|container| is_sidecar(container));
    let sidecars: HashSet<_> = sidecars.map(|container| container["name"].text()).collect();
    let is_final = |status: &&Value| {
        let end = &status["state"]["terminated"];
        let may_restart = policy == "Always" || (policy == "OnFailure" && end["exitCode"].int() != 0);
        end.is_set() && !may_restart && !sidecars.contains(status["name"].text())
    };
    let ended: HashSet<_> =
        old["status"][list].items().iter().filter(is_final).map(|status| status["name"].text()).collect();
    for status in statuses.each() {
        if ended.contains(status["name"].text()) && status["state"]["terminated"].is_null() {
            status.child("state").forbidden("may not be transitioned to non-terminated state");
        }
    }
}

fn validate_claims(statuses: &Field, spec: &Value) {
    let declared: HashSet<_> =
        spec["resourceClaims"].items().iter().map(|claim| claim["name"].text()).collect();
    let mut seen = HashSet::new();
    for status in statuses.each() {
        let name = status.child("name");
        if !declared.contains(name.text()) {
            name.invalid("must match the name of an entry in `spec.resourceClaims`");
        }
        if !seen.insert(status.value["name"].text()) {
            name.duplicate(name.text());
        }
        name.holding(&status["resourceClaimName"]).check_if_set(names::dns_subdomain);
    }
}

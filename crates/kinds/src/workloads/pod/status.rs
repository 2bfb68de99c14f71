//! A pod's status.

use std::collections::HashSet;

use shakedown_objects::{Feature, Value, list, names, object, reworded};

use super::{addresses, gates, resources, restarts, security};
use crate::field::Field;
use crate::gated;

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
    if Feature::PodsKeepTheirClaimStatuses.is_on() {
        for field in ["resourceClaimStatuses", "extendedResourceClaimStatus"] {
            status.set_default(field, &old["status"][field]);
        }
    }
    gated::drop(status, gates::OF_STATUS);
    for condition in status.each_mut("conditions") {
        condition.set_default(
            "observedGeneration",
            &old.condition(condition["type"].text())["observedGeneration"],
        );
    }
    for list in STATUS_LISTS {
        status
            .get_mut(list)
            .into_iter()
            .for_each(|containers| gated::drop(containers, gates::OF_CONTAINER_STATUS));
    }
}

pub(super) fn validate(status: &Field, old: &Value) {
    for condition in status.child("conditions").each() {
        validate_generation(&condition);
        condition.child("Type").holding(&condition["type"]).check(names::qualified_name);
    }
    if let Some(nominee) = status.optional("nominatedNodeName") {
        nominee.check(names::dns_subdomain);
        if old["spec"]["nodeName"].is_set() && Feature::ClearingNominatedNodeNameAfterBinding.is_on() {
            nominee.frozen(
                &old["status"]["nominatedNodeName"],
                "may not be set on pods that are already bound to a node",
            );
        }
    }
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
    let is_final = |status: &&Value| {
        let end = &status["state"]["terminated"];
        end.is_set()
            && (list == "ephemeralContainerStatuses"
                || !restarts::may_restart(&old["spec"], &status["name"], end["exitCode"].int()))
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
        status
            .child(reworded(36, "resourceClaimName", "name"))
            .holding(&status["resourceClaimName"])
            .check_if_set(names::dns_subdomain);
    }
}

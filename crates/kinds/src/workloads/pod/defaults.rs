//! What is filled into a pod or its template before it is validated.

use shakedown_objects::{Feature, Value, list, object};

use super::status::STATUS_LISTS;
use super::{CONTAINER_LISTS, image, resources};
use crate::platform::values::fill_part;
use crate::platform::{claims, storage_drivers};

/// The defaults that pods and templates share.
pub(in crate::workloads) fn default_spec(spec: &mut Value) {
    spec.set_default("dnsPolicy", "ClusterFirst");
    spec.set_default("restartPolicy", "Always");
    spec.set_default("securityContext", object! {});
    spec.set_default("terminationGracePeriodSeconds", 30);
    spec.set_default("schedulerName", "default-scheduler");
    spec.set_default("serviceAccountName", spec["serviceAccount"].clone());
    spec.set("serviceAccount", spec["serviceAccountName"].clone());
    for list in CONTAINER_LISTS {
        spec.each_mut(list).iter_mut().for_each(default_container);
    }
    spec.each_mut("volumes").iter_mut().for_each(default_volume);
    round_up(spec, &["overhead", "resources.limits", "resources.requests"]);
}

/// The defaults that a pod gets and a template does not.
pub(super) fn default_pod(pod: &mut Value) {
    let spec = &mut pod["spec"];
    default_spec(spec);
    spec.set_default("enableServiceLinks", true);
    if spec["terminationGracePeriodSeconds"].int() < 0 {
        spec.set("terminationGracePeriodSeconds", 1);
    }
    let host_network = spec["hostNetwork"].is_true();
    for list in ["containers", "initContainers"] {
        for container in spec.each_mut(list) {
            for (name, limit) in container.at("resources.limits").clone().entries() {
                container["resources"]["requests"].set_default(name, limit);
            }
            for port in container.each_mut("ports").iter_mut().filter(|_| host_network) {
                port.set_default("hostPort", port["containerPort"].clone());
            }
        }
    }
    if !Feature::PodLevelResourcesFixDefaulting.is_on() {
        resources::default_pod_level(spec);
    }
    if let Some(status) = pod.get_mut("status") {
        align_addresses(status);
        for list in STATUS_LISTS {
            for container in status.each_mut(list) {
                round_up(container, &["allocatedResources", "resources.limits", "resources.requests"]);
            }
        }
    }
}

/// Where `podIP` and `podIPs` disagree, the older field wins.
fn align_addresses(status: &mut Value) {
    let first = status["podIPs"][0]["ip"].clone();
    if status["podIP"].is_empty() {
        status.set("podIP", first);
    } else if status["podIP"] != first {
        status.set("podIPs", list![object! { "ip" => &status["podIP"] }]);
    }
}

fn default_container(container: &mut Value) {
    default_pull_policy(container, "imagePullPolicy", "image");
    container.set_default("terminationMessagePath", "/dev/termination-log");
    container.set_default("terminationMessagePolicy", "File");
    for port in container.each_mut("ports") {
        port.set_default("protocol", "TCP");
    }
    for source in container.each_mut("env").iter_mut().filter_map(|variable| variable.get_mut("valueFrom")) {
        default_field_reference(source);
        fill_part(source, "fileKeyRef", [("optional", false)]);
    }
    for name in ["livenessProbe", "readinessProbe", "startupProbe"] {
        if let Some(probe) = container.get_mut(name) {
            probe.set_default("timeoutSeconds", 1);
            probe.set_default("periodSeconds", 10);
            probe.set_default("successThreshold", 1);
            probe.set_default("failureThreshold", 3);
            default_handler(probe);
        }
    }
    for hook in ["lifecycle.postStart", "lifecycle.preStop"] {
        container.at_mut(hook).into_iter().for_each(default_handler);
    }
    round_up(container, &["resources.limits", "resources.requests"]);
}

fn default_pull_policy(holder: &mut Value, policy: &str, image: &str) {
    if holder[policy].is_null() {
        holder.set(policy, if image::is_latest(holder[image].text()) { "Always" } else { "IfNotPresent" });
    }
}

fn default_handler(handler: &mut Value) {
    fill_part(handler, "httpGet", [("path", "/"), ("scheme", "HTTP")]);
    fill_part(handler, "grpc", [("service", "")]);
}

fn default_field_reference(holder: &mut Value) {
    fill_part(holder, "fieldRef", [("apiVersion", "v1")]);
}

fn default_volume(volume: &mut Value) {
    if volume.entries().all(|(key, _)| key == "name") {
        volume.set("emptyDir", object! {});
    }
    for source in ["secret", "configMap", "downwardAPI", "projected"] {
        fill_part(volume, source, [("defaultMode", 0o644)]);
    }
    storage_drivers::default(volume);
    if let Some(image) = volume.get_mut("image") {
        default_pull_policy(image, "pullPolicy", "reference");
    }
    volume.each_mut("downwardAPI.items").iter_mut().for_each(default_field_reference);
    for source in volume.each_mut("projected.sources") {
        source.each_mut("downwardAPI.items").iter_mut().for_each(default_field_reference);
        fill_part(source, "serviceAccountToken", [("expirationSeconds", 3600)]);
    }
    if let Some(template) = volume.at_mut("ephemeral.volumeClaimTemplate") {
        claims::default_spec(&mut template["spec"]);
    }
}

/// Resources are counted in thousandths at the finest.
fn round_up(holder: &mut Value, lists: &[&str]) {
    for list in lists {
        holder.at_mut(list).into_iter().for_each(crate::platform::resources::round_up);
    }
}

//! Validation of containers: ordinary, init and ephemeral.

use std::collections::HashSet;

use shakedown_objects::{Feature, Value, names, reworded};

use super::volumes::Volumes;
use super::{environment, is_sidecar, mounts, probes, resources, restarts, security};
use crate::field::Field;

/// What the checks of a container need to know about its pod.
pub(super) struct Surroundings<'a> {
    pub spec: &'a Value,
    pub volumes: Volumes<'a>,
}

pub(super) fn validate_all(spec: &Field, pod: &Surroundings) {
    let mut names = HashSet::new();
    let mut claim_name = |container: &Field| {
        if !names.insert(container["name"].text().to_owned()) {
            container.child("name").duplicate(container["name"].text());
        }
    };
    let containers = spec.child("containers");
    containers.require();
    for container in containers.each() {
        validate_common(&container, pod);
        claim_name(&container);
        probes::validate(&container, pod.spec);
        restarts::validate(&container);
    }
    validate_host_ports(&containers);

    let init_containers = spec.child("initContainers");
    for container in init_containers.each() {
        validate_common(&container, pod);
        restarts::validate_of_init(&container);
        if !container["name"].is_empty() {
            claim_name(&container);
        }
        // Init containers run one at a time, so each has the host's ports to itself.
        validate_host_ports(&init_containers.holding(&shakedown_objects::list![container.value]));
        if is_sidecar(&container) {
            probes::validate(&container, pod.spec);
        } else {
            for name in ["lifecycle", "livenessProbe", "readinessProbe", "startupProbe"] {
                container
                    .child(name)
                    .forbid_if_set("may not be set for init containers without restartPolicy=Always");
            }
            for policy in container.child("resizePolicy").each() {
                if policy["restartPolicy"] == "RestartContainer"
                    && Feature::InPlacePodVerticalScalingInitContainers.is_on()
                {
                    policy
                        .child("restartPolicy")
                        .invalid("must not be set to 'RestartContainer' for non-sidecar initContainers");
                }
            }
        }
    }

    for container in spec.child("ephemeralContainers").each() {
        validate_common(&container, pod);
        validate_image_spacing(&container);
        claim_name(&container);
        validate_ephemeral(&container, pod.spec);
    }
}

/// Templates are let off this check.
pub(super) fn validate_image_spacing(container: &Field) {
    let image = container.child("image");
    if image.text() != image.text().trim() {
        image.invalid("must not have leading or trailing whitespace");
    }
}

fn validate_common(container: &Field, pod: &Surroundings) {
    container.child("name").require_and_check(names::dns_label);
    container.child("image").require();
    container.child("terminationMessagePolicy").one_of(&["File", "FallbackToLogsOnError"]);
    validate_ports(&container.child("ports"));
    environment::validate(container);
    mounts::validate(container, &pod.volumes);
    container.child("imagePullPolicy").one_of(&["Always", "IfNotPresent", "Never"]);
    resources::validate_container(&container.child("resources"), pod.spec);
    validate_resize_policy(&container.child("resizePolicy"), pod.spec);
    security::validate_container_context(&container.child("securityContext"), pod.spec);
}

fn validate_ephemeral(container: &Field, spec: &Value) {
    let mut targets = spec["containers"].items().iter().chain(spec["initContainers"].items());
    if let Some(target) = container.optional("targetContainerName")
        && !targets.any(|candidate| candidate["name"] == *target)
    {
        target.not_found();
    }
    let refused = [
        "ports",
        "resources",
        "resizePolicy",
        "restartPolicy",
        "restartPolicyRules",
        "livenessProbe",
        "readinessProbe",
        "startupProbe",
        "lifecycle",
    ];
    for name in refused.into_iter().filter(|name| *name != "resources" || !container["resources"].is_empty())
    {
        container.child(name).forbid_if_set("cannot be set for an Ephemeral Container");
    }
    for mount in container.child("volumeMounts").each() {
        mount.child("subPath").forbid_if_set("cannot be set for an Ephemeral Container");
        mount.child("subPathExpr").forbid_if_set("cannot be set for an Ephemeral Container");
    }
}

fn validate_ports(ports: &Field) {
    let mut seen = HashSet::new();
    for port in ports.each() {
        if let Some(name) = port.optional("name") {
            name.check(names::port_name);
            if names::port_name(name.text()).is_empty() && !seen.insert(port.value["name"].text()) {
                name.duplicate(name.value);
            }
        }
        match port.child("containerPort") {
            number if number.int() == 0 => number.required(""),
            number => number.between(1, 65535),
        }
        port.child("hostPort").between(1, 65535);
        port.child("protocol").one_of(&["SCTP", "TCP", "UDP"]);
    }
}

fn validate_host_ports(containers: &Field) {
    let mut taken = HashSet::new();
    for container in containers.each() {
        for port in container.child("ports").each() {
            let Some(number) = port.optional("hostPort") else { continue };
            let socket = format!("{}/{}/{}", port["protocol"].text(), port["hostIP"].text(), number.int());
            if let Some(socket) = taken.replace(socket) {
                number.duplicate(socket);
            }
        }
    }
}

fn validate_resize_policy(policies: &Field, spec: &Value) {
    let mut seen = HashSet::new();
    for policy in policies.each() {
        let resource = policy.value["resourceName"].text();
        if !seen.insert(resource) {
            policy.duplicate(resource);
        }
        for (key, supported) in
            [("resourceName", ["cpu", "memory"]), ("restartPolicy", ["NotRequired", "RestartContainer"])]
        {
            let part = policies.holding(&policy[key]);
            if part.require() {
                part.one_of(&supported);
            }
        }
        if spec["restartPolicy"] == "Never" && policy["restartPolicy"] != "NotRequired" {
            policies.invalid_as(
                policy["restartPolicy"].text(),
                format_args!(
                    "must be 'NotRequired' when {}`restartPolicy` is 'Never'",
                    reworded(36, "pod ", "")
                ),
            );
        }
    }
}

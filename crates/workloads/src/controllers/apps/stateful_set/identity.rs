//! What makes a pod the one of its ordinal.

use shakedown_objects::{Value, object};

use super::claims;
use crate::children::pod_from_template;
use crate::controllers::apps::history::template_of;

const NAME: &str = "statefulset.kubernetes.io/pod-name";
const INDEX: &str = "apps.kubernetes.io/pod-index";
const REVISION: &str = "controller-revision-hash";

pub(super) fn pod_name(set: &Value, ordinal: i64) -> String {
    format!("{}-{ordinal}", set.name())
}

/// `None` if the pod's name is not one that the set would give.
pub(super) fn ordinal_in(set: &Value, pod: &Value) -> Option<i64> {
    let (parent, digits) = pod.name().rsplit_once('-')?;
    let is_plain = digits == "0" || !digits.starts_with('0');
    digits.parse().ok().filter(|_| is_plain && parent == set.name())
}

pub(super) fn revision_of(pod: &Value) -> &str {
    pod.labels()[REVISION].text()
}

pub(super) fn labels(pod_name: &str, ordinal: i64) -> Value {
    object! { NAME => pod_name, INDEX => ordinal.to_string() }
}

pub(super) fn is_labelled(pod: &Value, ordinal: i64) -> bool {
    let labels = pod.labels();
    labels[NAME] == pod.name() && labels[INDEX].text().parse() == Ok(ordinal)
}

pub(super) fn new_pod(set: &Value, revision: &Value, ordinal: i64) -> Value {
    let name = pod_name(set, ordinal);
    let mut pod = pod_from_template(set, template_of(revision));
    let metadata = &mut pod["metadata"];
    metadata.set("name", &name);
    metadata["labels"].set(REVISION, revision.name());
    labels(&name, ordinal).entries().for_each(|(key, value)| metadata["labels"].set(key, value));

    let templates = claims::templates(set);
    let claimed = templates.iter().map(|template| {
        let source = object! { "claimName" => claims::name(template, &name) };
        object! { "name" => template.name(), "persistentVolumeClaim" => source }
    });
    let is_replaced = |volume: &Value| templates.iter().any(|template| volume["name"] == template.name());
    let own = pod.at("spec.volumes").items().iter().filter(|volume| !is_replaced(volume));
    let volumes: Value = claimed.chain(own.cloned()).collect();
    let spec = &mut pod["spec"];
    spec.set("volumes", volumes);
    spec.set("hostname", name);
    spec.set("subdomain", set.at("spec.serviceName"));
    pod
}

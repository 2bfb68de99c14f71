//! The Endpoints object of a Service.

use shakedown_objects::{Value, object};

use super::{
    address_of, grouped, hostname_of, labels_of, ports_of, publishes_unready, reference_to, selector_of,
    unless_empty, watch_services,
};
use crate::pods;
use crate::runtime::{Api, ENDPOINTS, Key, PODS, Result, Tolerate};

const MOST_ADDRESSES: usize = 1000;
const OVER_CAPACITY: &str = "endpoints.kubernetes.io/over-capacity";

pub(crate) async fn run(api: Api) {
    let ((services, queue), all) = (watch_services(&api), api.cache(&ENDPOINTS));
    let pending = queue.clone();
    // One that its user makes ahead of a Service is no reason to look.
    all.on_change(move |before, after| {
        if let (Some(gone), None) = (before, after) {
            pending.add(Key::of(gone));
        }
    });
    let sync = async |key: Key| -> Result {
        let stored = all.get(&key);
        let Some(service) = services.get(&key) else {
            let Some(stored) = stored else { return Ok(()) };
            return api.delete(&ENDPOINTS, &stored, Value::Null).await.tolerate(&[404]).map(drop);
        };
        let Some(selector) = selector_of(&service) else { return Ok(()) };
        let pods = pods::selected(&api.cache(&PODS), &key.namespace, &selector).await;

        let blank =
            || object! { "metadata" => object! { "namespace" => &key.namespace, "name" => &key.name } };
        let mut endpoints = stored.clone().unwrap_or_else(blank);
        fill(&mut endpoints, &service, &pods);
        match stored {
            // The namespace may be going or gone.
            None => api.create(&ENDPOINTS, &endpoints).await.tolerate(&[403, 404]).map(drop),
            Some(stored) if stored != endpoints => api.update(&ENDPOINTS, &endpoints).await.map(drop),
            Some(_) => Ok(()),
        }
    };
    queue.work(&api, &sync).await;
}

struct Member<'a> {
    is_unready: bool,
    address: &'a str,
    pod: &'a Value,
}

fn fill(endpoints: &mut Value, service: &Value, pods: &[Value]) {
    let (family, takes_all) = (service.at("spec.ipFamilies")[0].text(), publishes_unready(service));
    let members = pods.iter().filter(|pod| takes_all || !pod.is_being_deleted()).filter_map(|pod| {
        Some(Member {
            is_unready: !takes_all && !pods::is_ready(pod),
            address: address_of(pod, family)?,
            pod,
        })
    });
    let mut members: Vec<_> = members.collect();
    members.sort_by_key(|member| (member.is_unready, member.address));

    let metadata = &mut endpoints["metadata"];
    metadata.set("labels", labels_of(service));
    metadata["labels"].set("endpoints.kubernetes.io/managed-by", "endpoint-controller");
    let mut annotations = metadata["annotations"].clone();
    annotations.set(OVER_CAPACITY, (members.len() > MOST_ADDRESSES).then_some("truncated"));
    metadata.set("annotations", (!annotations.is_empty()).then_some(annotations));
    members.truncate(MOST_ADDRESSES);
    endpoints.set("subsets", unless_empty(subsets(service, &members)));
}

/// Ports that the same pods serve share a subset.
fn subsets(service: &Value, members: &[Member]) -> Vec<Value> {
    let offers = members.iter().enumerate().flat_map(|(position, member)| {
        let ports = if service.at("spec.ports").is_empty() {
            vec![Value::Null]
        } else {
            ports_of(service, member.pod)
        };
        ports.into_iter().map(move |port| (port, position))
    });
    let by_members = grouped(grouped(offers).into_iter().map(|(port, positions)| (positions, port)));
    let subset = |(positions, mut ports): (Vec<usize>, Vec<Value>)| {
        let addresses = |unready: bool| {
            let chosen = positions
                .iter()
                .map(|&position| &members[position])
                .filter(|member| member.is_unready == unready);
            let describe = |&Member { address, pod, .. }: &Member| {
                object! {
                    "ip" => address,
                    "hostname" => hostname_of(pod, service),
                    "nodeName" => pod.at("spec.nodeName"),
                    "targetRef" => reference_to(pod),
                }
            };
            unless_empty(chosen.map(describe).collect())
        };
        ports.retain(Value::is_set);
        object! { "addresses" => addresses(false), "notReadyAddresses" => addresses(true), "ports" => unless_empty(ports) }
    };
    by_members.into_iter().map(subset).collect()
}

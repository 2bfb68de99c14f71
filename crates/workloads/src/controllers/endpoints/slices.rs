//! The EndpointSlices of a Service.

use std::collections::BTreeMap;

use shakedown_objects::{Value, list, object};

use super::{
    address_of, grouped, hostname_of, labels_of, ports_of, publishes_unready, reference_to, selector_of,
    unless_empty, watch_services,
};
use crate::children::controller_reference;
use crate::pods;
use crate::runtime::{Api, Cache, ENDPOINT_SLICES, Key, NODES, PODS, Result, Tolerate, controller_of};

pub(super) const SERVICE_NAME: &str = "kubernetes.io/service-name";
pub(super) const MANAGED_BY: &str = "endpointslice.kubernetes.io/managed-by";
const MANAGER: &str = "endpointslice-controller.k8s.io";
const ZONE: &str = "topology.kubernetes.io/zone";
const MOST_PER_SLICE: usize = 100;

/// What the endpoints of one slice have in common.
#[derive(Clone, PartialEq)]
pub(super) struct Shape {
    pub family: Value,
    pub ports: Value,
}

pub(super) type Groups = Vec<(Shape, Vec<Value>)>;

pub(crate) async fn run(api: Api) {
    let ((services, queue), slices, nodes) =
        (watch_services(&api), api.cache(&ENDPOINT_SLICES), api.cache(&NODES));
    let pending = queue.clone();
    slices.on_each(move |slice| {
        if slice.labels()[MANAGED_BY] == MANAGER {
            pending.add(Key::new(slice.namespace(), controller_of(slice)["name"].text()));
        }
    });
    let (pending, all) = (queue.clone(), services.clone());
    nodes.on_change(move |before, after| {
        if before.map(|node| &node.labels()[ZONE]) != after.map(|node| &node.labels()[ZONE]) {
            all.list("").iter().for_each(|service| pending.add(Key::of(service)));
        }
    });
    let sync = async |key: Key| -> Result {
        let Some(service) = services.get(&key) else { return Ok(()) };
        let Some(selector) = selector_of(&service) else { return Ok(()) };
        let pods = pods::selected(&api.cache(&PODS), &key.namespace, &selector).await;
        let mut labels = labels_of(&service);
        labels.set(MANAGED_BY, MANAGER);
        publish(&api, &service, labels, wanted(&service, &pods, &nodes), MOST_PER_SLICE).await
    };
    queue.work(&api, &sync).await;
}

fn wanted(service: &Value, pods: &[Value], nodes: &Cache) -> Groups {
    let of_family = |family: &Value| {
        let groups = grouped(pods.iter().filter_map(|pod| {
            let endpoint = endpoint(service, pod, address_of(pod, family.text())?, nodes)?;
            let mut ports = ports_of(service, pod);
            ports.iter_mut().for_each(|port| port.set_default("name", ""));
            Some((Shape { family: family.clone(), ports: unless_empty(ports) }, endpoint))
        }));
        // An empty slice tells a Service without endpoints from one that has not been seen to yet.
        if groups.is_empty() {
            vec![(Shape { family: family.clone(), ports: Value::Null }, Vec::new())]
        } else {
            groups
        }
    };
    service.at("spec.ipFamilies").items().iter().flat_map(of_family).collect()
}

fn endpoint(service: &Value, pod: &Value, address: &str, nodes: &Cache) -> Option<Value> {
    let node_name = pod.at("spec.nodeName");
    let node =
        nodes.get(&Key::new("", node_name.text())).or(publishes_unready(service).then_some(Value::Null))?;
    let (serving, terminating, zone) = (pods::is_ready(pod), pod.is_being_deleted(), &node.labels()[ZONE]);
    let ready = publishes_unready(service) || (serving && !terminating);
    let preference = service.at("spec.trafficDistribution");
    let hint = |name: &Value, applies: bool| {
        (ready && applies && name.is_set()).then(|| list![object! { "name" => name }])
    };
    let hints = object! { "forZones" => hint(zone, preference.is_set()), "forNodes" => hint(node_name, preference == "PreferSameNode") };
    Some(object! {
        "addresses" => list![address],
        "conditions" => object! { "ready" => ready, "serving" => serving, "terminating" => terminating },
        "hostname" => hostname_of(pod, service),
        "nodeName" => node_name,
        "zone" => zone,
        "hints" => (!hints.is_empty()).then_some(hints),
        "targetRef" => reference_to(pod),
    })
}

/// Makes the slices that `owner` has under the manager named in `labels` hold exactly these groups.
pub(super) async fn publish(
    api: &Api,
    owner: &Value,
    mut labels: Value,
    groups: Groups,
    capacity: usize,
) -> Result {
    labels.set(SERVICE_NAME, owner.name());
    let mut stored = api.cache(&ENDPOINT_SLICES).controlled_by(owner);
    stored.retain(|slice| slice.labels()[MANAGED_BY] == labels[MANAGED_BY] && !slice.is_being_deleted());
    let (contents, mut spare) = pack(groups, stored, capacity);
    for Content { shape, endpoints, stored } in contents {
        // The family of a slice cannot be changed.
        let stored =
            stored.or_else(|| spare.extract_if(.., |slice| slice["addressType"] == shape.family).next());
        let mut slice = stored.clone().unwrap_or_else(|| {
            let metadata = object! {
                "namespace" => owner.namespace(),
                "generateName" => format!("{}-", owner.name()),
                "ownerReferences" => list![controller_reference(owner)],
            };
            object! { "metadata" => metadata, "addressType" => &shape.family }
        });
        slice["metadata"].set("labels", &labels);
        (slice["ports"], slice["endpoints"]) = (shape.ports, unless_empty(endpoints));
        match stored {
            Some(stored) if stored != slice => drop(api.update(&ENDPOINT_SLICES, &slice).await?),
            // The namespace may be going or gone.
            None if !owner.is_being_deleted() => {
                drop(api.create(&ENDPOINT_SLICES, &slice).await.tolerate(&[403, 404])?)
            }
            _ => {}
        }
    }
    for slice in spare {
        api.delete(&ENDPOINT_SLICES, &slice, Value::Null).await.tolerate(&[404])?;
    }
    Ok(())
}

struct Content {
    shape: Shape,
    endpoints: Vec<Value>,
    stored: Option<Value>,
}

fn identity(endpoint: &Value) -> (String, String) {
    (endpoint.at("targetRef.name").text().into(), endpoint["addresses"][0].text().into())
}

/// Shares out the endpoints, and gives the slices that are left over. An endpoint stays in the slice that it is in,
/// so that a reader never misses it and a change touches one slice.
fn pack(groups: Groups, mut stored: Vec<Value>, capacity: usize) -> (Vec<Content>, Vec<Value>) {
    let mut all = Vec::new();
    for (shape, endpoints) in groups {
        let mut unplaced: BTreeMap<_, _> =
            endpoints.into_iter().map(|endpoint| (identity(&endpoint), endpoint)).collect();
        let mut contents = Vec::new();
        stored.retain(|slice| {
            let fits = slice["addressType"] == shape.family && slice["ports"] == shape.ports;
            let present = slice["endpoints"].items().iter().filter(|_| fits);
            let endpoints: Vec<_> =
                present.filter_map(|endpoint| unplaced.remove(&identity(endpoint))).collect();
            let is_spare = endpoints.is_empty();
            contents.extend((!is_spare).then(|| Content {
                shape: shape.clone(),
                endpoints,
                stored: Some(slice.clone()),
            }));
            is_spare
        });
        let mut unplaced = unplaced.into_values();
        for content in &mut contents {
            content
                .endpoints
                .extend(unplaced.by_ref().take(capacity.saturating_sub(content.endpoints.len())));
            content.endpoints.sort_by_cached_key(identity);
        }
        while unplaced.len() > 0 || contents.is_empty() {
            contents.push(Content {
                shape: shape.clone(),
                endpoints: unplaced.by_ref().take(capacity).collect(),
                stored: None,
            });
        }
        all.extend(contents);
    }
    (all, stored)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn endpoints_stay_in_their_slices_and_new_ones_fill_the_gaps() {
        let endpoints = |addresses: &str| {
            addresses.split(' ').map(|address| object! { "addresses" => list![address] }).collect::<Vec<_>>()
        };
        let slice = |addresses| object! { "addressType" => "IPv4", "endpoints" => endpoints(addresses) };
        let shape = Shape { family: "IPv4".into(), ports: Value::Null };
        let (contents, spare) =
            pack(vec![(shape, endpoints("a b c d e"))], vec![slice("d x"), slice("y"), slice("b c")], 2);
        let packed: Vec<_> =
            contents.into_iter().map(|content| (content.endpoints, content.stored.is_some())).collect();
        assert_eq!(packed, [(endpoints("a d"), true), (endpoints("b c"), true), (endpoints("e"), false)]);
        assert_eq!(spare, [slice("y")]);
    }
}

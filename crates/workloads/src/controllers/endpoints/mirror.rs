//! Copies the Endpoints that a user keeps for a Service without a selector into EndpointSlices.

use shakedown_objects::{Value, list, object};

use super::slices::{Groups, MANAGED_BY, Shape, publish};
use super::{family_of, grouped, unless_empty};
use crate::runtime::{Api, ENDPOINT_SLICES, ENDPOINTS, Key, Queue, Result, SERVICES, controller_of};

const MANAGER: &str = "endpointslicemirroring-controller.k8s.io";
const MOST_PER_SLICE: usize = 1000;

pub(crate) async fn run(api: Api) {
    let (services, all, queue) = (api.cache(&SERVICES), api.cache(&ENDPOINTS), Queue::new());
    for cache in [&services, &all] {
        let pending = queue.clone();
        cache.on_each(move |object| pending.add(Key::of(object)));
    }
    let pending = queue.clone();
    api.cache(&ENDPOINT_SLICES).on_each(move |slice| {
        if slice.labels()[MANAGED_BY] == MANAGER {
            pending.add(Key::new(slice.namespace(), controller_of(slice)["name"].text()));
        }
    });
    let sync = async |key: Key| -> Result {
        // The garbage collector takes the slices of Endpoints that have gone.
        let Some(endpoints) = all.get(&key) else { return Ok(()) };
        let is_mirrored = endpoints.labels()["endpointslice.kubernetes.io/skip-mirror"] != "true"
            && services.get(&key).is_some_and(|service| service.at("spec.selector").is_empty());
        let mut labels = endpoints.labels().clone();
        labels.set(MANAGED_BY, MANAGER);
        let groups = if is_mirrored { wanted(&endpoints) } else { Groups::new() };
        publish(&api, &endpoints, labels, groups, MOST_PER_SLICE).await
    };
    queue.work(&api, &sync).await;
}

fn wanted(endpoints: &Value) -> Groups {
    let mut members = Vec::new();
    for subset in endpoints["subsets"].items() {
        let mut ports = subset["ports"].items().to_vec();
        ports.iter_mut().for_each(|port| port.set_default("name", ""));
        let ports = unless_empty(ports);
        for (list, ready) in [("addresses", true), ("notReadyAddresses", false)] {
            members.extend(subset[list].items().iter().map(|address| {
                let endpoint = object! {
                    "addresses" => list![&address["ip"]],
                    "conditions" => object! { "ready" => ready },
                    "hostname" => &address["hostname"],
                    "nodeName" => &address["nodeName"],
                    "targetRef" => &address["targetRef"],
                };
                (Shape { family: family_of(address["ip"].text()).into(), ports: ports.clone() }, endpoint)
            }));
        }
    }
    grouped(members)
}

//! Binds the default scheduler's pods to nodes. Where a pod goes never depends on timing, so runs end alike.

use std::collections::BTreeMap;

use shakedown_objects::{Value, object};

use super::needs::claim_fault;
use super::pod_status::set_condition;
use super::waiting::Awaited;
use crate::runtime::{Api, CLAIMS, Key, NODES, PODS, Queue, Result, Tolerate};
use crate::{placement, pods};

fn awaits_a_node(pod: &Value) -> bool {
    let spec = &pod["spec"];
    spec["nodeName"].is_empty()
        && spec["schedulerName"] == "default-scheduler"
        && spec["schedulingGates"].is_empty()
        && pods::is_active(pod)
}

pub(crate) async fn run(api: Api) {
    let (all_pods, nodes, queue) = (api.cache(&PODS), api.cache(&NODES), Queue::new());
    let claims = Awaited::new(api.cache(&CLAIMS), &queue);
    let pending = queue.clone();
    all_pods.on_change(move |_, pod| {
        pod.filter(|pod| awaits_a_node(pod)).into_iter().for_each(|pod| pending.add(Key::of(pod)))
    });
    let (pending, cached) = (queue.clone(), std::sync::Arc::downgrade(&all_pods));
    nodes.on_change(move |_, _| {
        let waiting = cached.upgrade().into_iter().flat_map(|cached| cached.list("")).filter(awaits_a_node);
        waiting.for_each(|pod| pending.add(Key::of(&pod)));
    });

    let sync = async |key: Key| -> Result {
        let Some(pod) = all_pods.get(&key).filter(awaits_a_node) else { return Ok(()) };
        let nodes = nodes.list("");
        match claim_fault(&claims, &pod).map_or_else(|| choose(&pod, &nodes), Err) {
            Ok(node) => {
                let binding = object! {
                    "metadata" => object! { "name" => pod.name(), "uid" => pod.uid() },
                    "target" => object! { "kind" => "Node", "name" => node },
                };
                api.client
                    .create(&format!("{}/binding", PODS.path(&key.namespace, &key.name)), &binding)
                    .await
                    .tolerate(&[404])?;
            }
            Err(reasons) => {
                let message = format!("0/{} nodes are available: {reasons}.", nodes.len());
                let mut unschedulable = pod.clone();
                set_condition(&mut unschedulable, "PodScheduled", Err(("Unschedulable", message)));
                if unschedulable != pod {
                    api.update_part(&PODS, "status", &unschedulable).await.tolerate(&[404])?;
                }
            }
        }
        Ok(())
    };
    queue.work(&api, &sync).await;
}

/// The first node that fits, or for pods with an index, the nodes in turn. Otherwise, why none fits.
fn choose<'a>(pod: &Value, nodes: &'a [Value]) -> Result<&'a str, String> {
    let mut reasons = BTreeMap::<String, usize>::new();
    let mut fitting = Vec::new();
    for node in nodes {
        match objection(&pod["spec"], node) {
            Some(reason) => *reasons.entry(reason).or_default() += 1,
            None => fitting.push(node.name()),
        }
    }
    if fitting.is_empty() {
        let reasons = reasons.iter().map(|(reason, count)| format!("{count} node(s) {reason}"));
        return Err(reasons.collect::<Vec<_>>().join(", "));
    }
    let index: usize = pod.labels()["apps.kubernetes.io/pod-index"].text().parse().unwrap_or(0);
    Ok(fitting[index % fitting.len()])
}

fn objection(spec: &Value, node: &Value) -> Option<String> {
    let cordon = object! { "key" => "node.kubernetes.io/unschedulable", "effect" => "NoSchedule" };
    if node.at("spec.unschedulable").is_true() && !placement::tolerates(spec, &cordon) {
        return Some("were unschedulable".to_owned());
    }
    if let Some(taint) = placement::untolerated_taint(spec, node, &["NoSchedule", "NoExecute"]) {
        return Some(format!("had untolerated taint {{{}: {}}}", taint["key"].text(), taint["value"].text()));
    }
    (!placement::selects(spec, node)).then(|| "didn't match Pod's node affinity/selector".to_owned())
}

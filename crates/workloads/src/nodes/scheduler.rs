//! Binds the default scheduler's pods to nodes. Nothing is left to chance, so that runs end alike.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::Mutex;
use shakedown_objects::{Value, object};

use super::addresses;
use super::crowds::Crowds;
use super::needs::claim_fault;
use super::pod_status::set_condition;
use super::waiting::Awaited;
use crate::runtime::{Api, CLAIMS, Key, NODES, PODS, Queue, Result, Tolerate, controller_of};
use crate::{placement, pods};

fn awaits_a_node(pod: &Value) -> bool {
    let spec = &pod["spec"];
    spec["nodeName"].is_empty()
        && spec["schedulerName"] == "default-scheduler"
        && spec["schedulingGates"].is_empty()
        && pods::is_active(pod)
}

/// One that has succeeded still does, or where a Job's next pod goes would depend on how soon that was.
fn takes_room(pod: &Value) -> bool {
    !pod.is_being_deleted() && pods::phase(pod) != "Failed"
}

pub(crate) async fn run(api: Api) {
    let (all_pods, nodes, queue) = (api.cache(&PODS), api.cache(&NODES), Queue::new());
    let claims = Awaited::new(api.cache(&CLAIMS), &queue);
    let crowds = Arc::<Mutex<Crowds>>::default();
    let (pending, counted) = (queue.clone(), crowds.clone());
    all_pods.on_change(move |before, after| {
        if let Some(gone) = before.filter(|before| after.is_none_or(|after| after.uid() != before.uid())) {
            counted.lock().put(gone, None);
        }
        match after {
            Some(pod) if awaits_a_node(pod) => pending.add(Key::of(pod)),
            Some(pod) => {
                counted.lock().put(pod, pod.at("spec.nodeName").as_str().filter(|_| takes_room(pod)))
            }
            None => {}
        }
    });
    let (pending, cached) = (queue.clone(), Arc::downgrade(&all_pods));
    nodes.on_change(move |_, _| {
        let waiting = cached.upgrade().into_iter().flat_map(|cached| cached.list("")).filter(awaits_a_node);
        waiting.for_each(|pod| pending.add(Key::of(&pod)));
    });

    let sync = async |key: Key| -> Result {
        let Some(pod) = all_pods.get(&key).filter(awaits_a_node) else { return Ok(()) };
        let nodes = nodes.list("");
        let choice = claim_fault(&claims, &pod).map_or_else(
            || {
                // It counts from now on, since its siblings are placed before the cache shows the binding.
                let mut crowds = crowds.lock();
                crowds.put(&pod, None);
                choose(&pod, &nodes, &crowds).inspect(|node| crowds.put(&pod, Some(node)))
            },
            Err,
        );
        match choice {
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

/// Of the nodes that fit, the first with the fewest of the pod's siblings, or for pods with an index, each in turn.
/// Otherwise, why none fits.
fn choose<'a>(pod: &Value, nodes: &'a [Value], crowds: &Crowds) -> Result<&'a str, String> {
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
    // No other node would ever start it.
    if fitting.iter().any(|node| addresses::is_simulated_node(node)) {
        fitting.retain(|node| addresses::is_simulated_node(node));
    }
    Ok(match index_of(pod) {
        Some(index) => fitting[index % fitting.len()],
        None => fitting.iter().min_by_key(|node| crowds.around(pod, node)).unwrap_or(&fitting[0]),
    })
}

/// From its label, or from a name such as `db-2` that its controller has chosen.
fn index_of(pod: &Value) -> Option<usize> {
    let is_named = controller_of(pod).is_set() && pod.at("metadata.generateName").is_empty();
    let in_name = || pod.name().rsplit_once('-').filter(|_| is_named).map(|(_, end)| end);
    let labels = ["apps.kubernetes.io/pod-index", "batch.kubernetes.io/job-completion-index"];
    labels.iter().find_map(|label| pod.labels()[*label].as_str()).or_else(in_name)?.parse().ok()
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

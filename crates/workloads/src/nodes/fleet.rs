//! The nodes themselves.

use std::time::Duration;

use shakedown_gateway::Client;
use shakedown_objects::{Features, Value, list, object};

use super::addresses::{NAMES, address, is_simulated_node};
use super::{Existing, PodRules};
use crate::runtime::{Api, Key, NODES, Queue, Result};

const HEARTBEAT: Duration = Duration::from_secs(10);
/// The reason in the conditions of a node that the controller manager has not heard from.
pub(crate) const GIVEN_UP: &str = "NodeStatusUnknown";

pub(crate) async fn register(api: &Api, existing: Existing) -> Result {
    for name in NAMES {
        let node = existing.or_create(api, &NODES, &node(name)).await?;
        // Admission taints each new node as not ready.
        let taints = node.at("spec.taints").items();
        let others: Value =
            taints.iter().filter(|taint| taint["key"] != "node.kubernetes.io/not-ready").collect();
        if others.items() != taints {
            let mut untainted = object! {};
            untainted["spec"]["taints"] = (!others.is_empty()).then_some(others).into();
            api.client.merge(&NODES.path("", name), &untainted).await?;
        }
    }
    Ok(())
}

/// A real controller manager takes a node for dead once its Lease has not moved for most of a minute.
pub(crate) async fn renew_leases(client: Client, rules: PodRules) {
    loop {
        for name in NAMES.into_iter().filter(|name| !rules.is_node_lost(name)) {
            let lease = object! {
                "apiVersion" => "coordination.k8s.io/v1",
                "kind" => "Lease",
                "metadata" => object! { "name" => name },
                "spec" => object! { "holderIdentity" => name, "renewTime" => format!("{:.6}", shakedown_clock::now()) },
            };
            let path = format!("/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases/{name}");
            // The next beat makes up for one that fails.
            let _ = client.apply(&path, &lease).await;
        }
        tokio::time::sleep(HEARTBEAT).await;
    }
}

/// Has each node that was given up say that it is well, as soon as it is not lost.
pub(super) async fn report_returns(api: &Api, rules: &PodRules) {
    let is_given_up =
        |node: &Value| node.condition("Ready")["reason"] == GIVEN_UP && is_simulated_node(node.name());
    let (nodes, queue) = (api.cache(&NODES), Queue::new());
    let pending = queue.clone();
    let look_at = move |node: &Value| {
        if is_given_up(node) {
            pending.add(Key::of(node));
        }
    };
    nodes.on_each(look_at.clone());
    let mut changed_rules = rules.subscribe();
    let follow_rules = async {
        while changed_rules.changed().await.is_ok() {
            NAMES.iter().filter_map(|name| nodes.get(&Key::new("", name))).for_each(|node| look_at(&node));
        }
    };
    let sync = async |key: Key| -> Result {
        if let Some(mut node) =
            nodes.get(&key).filter(|node| is_given_up(node) && !rules.is_node_lost(node.name()))
        {
            good_health().into_iter().for_each(|condition| node.set_condition(condition));
            api.update_part(&NODES, "status", &node).await?;
        }
        Ok(())
    };
    tokio::join!(queue.work(api, &sync), follow_rules);
}

fn good_health() -> [Value; 4] {
    let now = shakedown_objects::now();
    let condition = |(condition_type, status, reason): (&str, &str, &str)| {
        object! { "type" => condition_type, "status" => status, "reason" => reason, "lastHeartbeatTime" => &now, "lastTransitionTime" => &now }
    };
    let conditions = [
        ("MemoryPressure", "False", "KubeletHasSufficientMemory"),
        ("DiskPressure", "False", "KubeletHasNoDiskPressure"),
        ("PIDPressure", "False", "KubeletHasSufficientPID"),
        ("Ready", "True", "KubeletReady"),
    ];
    conditions.map(condition)
}

fn node(name: &str) -> Value {
    let room = object! { "cpu" => "1M", "memory" => "1Pi", "ephemeral-storage" => "1Pi", "pods" => "1M" };
    let labels = object! {
        "kubernetes.io/hostname" => name,
        "kubernetes.io/os" => "linux",
        "kubernetes.io/arch" => "amd64",
        "topology.kubernetes.io/zone" => name.replace("node", "zone"),
    };
    object! {
        "metadata" => object! { "name" => name, "labels" => labels },
        "status" => object! {
            "capacity" => &room,
            "allocatable" => &room,
            "conditions" => good_health().into_iter().collect::<Value>(),
            "addresses" => list![
                object! { "type" => "InternalIP", "address" => address(name).map(|address| address.to_string()) },
                object! { "type" => "Hostname", "address" => name },
            ],
            "nodeInfo" => object! {
                "architecture" => "amd64",
                "operatingSystem" => "linux",
                "kubeletVersion" => format!("v{}", Features::current().kubernetes.release()),
                "containerRuntimeVersion" => "shakedown://simulated",
            },
        },
    }
}

//! The nodes themselves.

use std::net::Ipv4Addr;
use std::time::Duration;

use shakedown_gateway::Client;
use shakedown_objects::{Value, list, object};

use super::Existing;
use crate::runtime::{Api, NODES, Result};

const NAMES: [&str; 3] = ["node-1", "node-2", "node-3"];
/// The range is reserved for benchmarks, so it leads nowhere.
const FIRST_POD_ADDRESS: u32 = Ipv4Addr::new(198, 18, 0, 1).to_bits();
const POD_ADDRESSES: u32 = (1 << 17) - 2;
const HEARTBEAT: Duration = Duration::from_secs(10);

/// `None` for a node that is not simulated. The range is reserved for documentation, so it leads nowhere.
pub(super) fn address(node: &str) -> Option<Ipv4Addr> {
    NAMES.iter().zip(11..).find(|(name, _)| **name == node).map(|(_, host)| Ipv4Addr::new(192, 0, 2, host))
}

pub(super) fn pod_address(serial: u32) -> Ipv4Addr {
    (FIRST_POD_ADDRESS + serial % POD_ADDRESSES).into()
}

pub(super) fn serial_of(pod_address: &str) -> Option<u32> {
    u32::from(pod_address.parse::<Ipv4Addr>().ok()?)
        .checked_sub(FIRST_POD_ADDRESS)
        .filter(|serial| *serial < POD_ADDRESSES)
}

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
pub(crate) async fn renew_leases(client: Client) {
    loop {
        for name in NAMES {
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

fn node(name: &str) -> Value {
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
            "conditions" => conditions.into_iter().map(condition).collect::<Value>(),
            "addresses" => list![
                object! { "type" => "InternalIP", "address" => address(name).map(|address| address.to_string()) },
                object! { "type" => "Hostname", "address" => name },
            ],
            "nodeInfo" => object! {
                "architecture" => "amd64",
                "operatingSystem" => "linux",
                "kubeletVersion" => "v1.34.3",
                "containerRuntimeVersion" => "shakedown://simulated",
            },
        },
    }
}

//! Many clusters in one process, and what is left of one that is dropped.

use std::net::TcpListener;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU16, Ordering};
use std::time::Instant;

use futures::StreamExt;
use k8s_openapi::api::apps::v1::Deployment;
use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use kube::runtime::wait::{await_condition, conditions};
use kube::{Api, ResourceExt};
use serde_json::json;
use shakedown::{Cluster, Options};
use tokio::runtime::Handle;
use tokio::time::timeout;

use crate::allocations::bytes_in_use;
use crate::support::{DEADLINE, create, maps, of_maps};

/// Below the ports that the system hands out, so that no other test takes one that has just been freed.
async fn start_on_own_port() -> Cluster {
    static NEXT: LazyLock<AtomicU16> = LazyLock::new(|| rand::random_range(10_000..14_000).into());
    for port in std::iter::repeat_with(|| NEXT.fetch_add(1, Ordering::Relaxed)).take(500) {
        if let Ok(cluster) = Cluster::start_with(Options { port, ..Options::default() }).await {
            return cluster;
        }
    }
    panic!("no cluster starts");
}

fn tasks() -> usize {
    Handle::current().metrics().num_alive_tasks()
}

async fn until_tasks_are(expected: usize) {
    let deadline = Instant::now() + DEADLINE;
    while tasks() != expected {
        assert!(Instant::now() < deadline, "{} tasks are alive, not {expected}", tasks());
        tokio::task::yield_now().await;
    }
}

/// Leaves a cluster with a CRD, a running Deployment, a lagging watch and a held request, and drops it.
async fn use_and_drop() {
    let cluster = start_on_own_port().await;
    let address = cluster.address();
    let schema =
        json!({"type": "object", "x-kubernetes-validations": [{"rule": "self.metadata.name != 'x'"}]});
    let definition = json!({"metadata": {"name": "widgets.example.com"}, "spec": {
        "group": "example.com", "scope": "Namespaced", "names": {"kind": "Widget", "plural": "widgets"},
        "versions": [{"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": schema}}],
    }});
    let definitions: Api<CustomResourceDefinition> = Api::all(cluster.client());
    definitions.create(&Default::default(), &serde_json::from_value(definition).unwrap()).await.unwrap();

    let pod = json!({"metadata": {"labels": {"app": "web"}}, "spec": {"containers": [{"name": "web", "image": "web"}]}});
    let web = json!({"metadata": {"name": "web"}, "spec": {"selector": {"matchLabels": {"app": "web"}}, "template": pod}});
    let deployments: Api<Deployment> = Api::default_namespaced(cluster.client());
    deployments.create(&Default::default(), &serde_json::from_value(web).unwrap()).await.unwrap();
    let rollout = await_condition(deployments, "web", conditions::is_deployment_completed());
    timeout(DEADLINE, rollout).await.unwrap().unwrap();

    let (maps, lag) = (maps(&cluster, "test"), cluster.lag(of_maps().by("test")));
    let mut events = maps.watch(&Default::default(), "0").await.unwrap().boxed();
    lag.behind().await.unwrap();
    let hold = cluster.hold(of_maps().by("test"));
    let answer = tokio::spawn(create(maps, "a"));
    let _held = hold.arrived().await.unwrap();

    drop(cluster);
    assert!(answer.await.unwrap().is_err());
    assert!(!matches!(events.next().await, Some(Ok(_))));
    TcpListener::bind(address).unwrap();
}

#[tokio::test]
async fn a_dropped_cluster_frees_its_port_tasks_and_memory() {
    const ROUNDS: isize = 5;
    // The first loads what all clusters of the process share.
    use_and_drop().await;
    until_tasks_are(0).await;
    let before = bytes_in_use();
    for _ in 0..ROUNDS {
        use_and_drop().await;
        until_tasks_are(0).await;
    }
    let left = (bytes_in_use() - before) / ROUNDS;
    println!("each cluster left {left} bytes");
    assert!(left < 4 << 10, "each cluster left {left} bytes");
}

#[tokio::test]
async fn two_hundred_clusters_run_side_by_side() {
    const COUNT: usize = 200;
    create(maps(&start_on_own_port().await, "test"), "loads-what-is-shared").await.unwrap();
    until_tasks_are(0).await;
    let (before, started) = (bytes_in_use(), Instant::now());

    let mut clusters = Vec::new();
    for number in 0..COUNT {
        let cluster = start_on_own_port().await;
        create(maps(&cluster, "test"), format!("of-{number}")).await.unwrap();
        clusters.push((number, cluster));
    }
    let each = (bytes_in_use() - before) / COUNT as isize;
    println!(
        "{COUNT} clusters took {:.1?}, {each} bytes and {} tasks each",
        started.elapsed(),
        tasks() / COUNT
    );

    // Each is asked after those before it have been dropped.
    let addresses: Vec<_> = clusters.iter().map(|(_, cluster)| cluster.address()).collect();
    for (number, cluster) in clusters {
        let listed = maps(&cluster, "test").list(&Default::default()).await.unwrap();
        let names = listed.iter().map(ResourceExt::name_any).filter(|name| name.starts_with("of-"));
        assert_eq!(names.collect::<Vec<_>>(), [format!("of-{number}")]);
    }
    until_tasks_are(0).await;
    addresses.into_iter().for_each(|address| drop(TcpListener::bind(address).unwrap()));
    let left = (bytes_in_use() - before) / COUNT as isize;
    println!("each left {left} bytes");
    assert!(left < each / 100, "each cluster took {each} bytes and left {left}");
}

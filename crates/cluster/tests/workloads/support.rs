//! A cluster with a user, and ways to wait for what its controllers do.

use std::time::Duration;

use shakedown_cluster::{Client, Cluster, Options};
use shakedown_gateway::Events;
use shakedown_objects::{Value, yaml};

/// Only a failing test waits this long.
pub const PATIENCE: Duration = Duration::from_secs(60);

pub const NODES: &str = "/api/v1/nodes";
pub const DEPLOYMENTS: &str = "/apis/apps/v1/namespaces/default/deployments";
pub const PODS: &str = "/api/v1/namespaces/default/pods";
pub const CLAIMS: &str = "/api/v1/namespaces/default/persistentvolumeclaims";

pub fn parse(text: &str) -> Value {
    yaml::parse(text).unwrap()
}

pub fn is_ready(pod: &Value) -> bool {
    pod.condition("Ready")["status"] == "True"
}

/// Objects are named by the path of their collection and their name, and written in YAML.
pub struct Bench {
    pub cluster: Cluster,
    pub user: Client,
}

impl Bench {
    pub async fn start() -> Self {
        Bench::without(&[]).await
    }

    pub async fn without(controllers: &[&str]) -> Self {
        let without = controllers.iter().map(|name| name.to_string()).collect();
        let cluster = Cluster::start_with(Options { without, ..Options::default() }).await.unwrap();
        Bench { user: cluster.actor("user"), cluster }
    }

    pub async fn create(&self, collection: &str, object: &str) -> Value {
        self.user.create(collection, &parse(object)).await.unwrap()
    }

    pub async fn get(&self, collection: &str, name: &str) -> Value {
        self.user.get(&format!("{collection}/{name}")).await.unwrap()
    }

    pub async fn merge(&self, collection: &str, name: &str, patch: &str) -> Value {
        self.user.merge(&format!("{collection}/{name}"), &parse(patch)).await.unwrap()
    }

    pub async fn delete(&self, collection: &str, name: &str) {
        self.user.delete(&format!("{collection}/{name}")).await.unwrap();
    }

    pub async fn list(&self, collection: &str) -> Vec<Value> {
        self.user.get(collection).await.unwrap()["items"].items().to_vec()
    }

    /// With tokio's clock paused: runs the Deployment `web`.
    pub async fn add_deployment(&self, replicas: usize) {
        let template = "{metadata: {labels: {app: web}}, spec: {containers: [{name: app, image: app}]}}";
        let spec = format!(
            "{{replicas: {replicas}, selector: {{matchLabels: {{app: web}}}}, template: {template}}}"
        );
        self.create(DEPLOYMENTS, &format!("{{metadata: {{name: web}}, spec: {spec}}}")).await;
        self.pass(1).await;
    }

    pub async fn pods_by_node(&self) -> Vec<String> {
        let describe = |pod: &Value| {
            let state = if is_ready(pod) { "ready" } else { "unready" };
            format!(
                "{} {}",
                pod.at("spec.nodeName").text(),
                if pod.is_being_deleted() { "terminating" } else { state }
            )
        };
        let mut pods: Vec<_> = self.list(PODS).await.iter().map(describe).collect();
        pods.sort();
        pods
    }

    /// With tokio's clock paused: lets the cluster finish its work, leaps, and lets it finish again.
    pub async fn advance(&self, seconds: f64) {
        let rest = || tokio::time::sleep(Duration::from_millis(1));
        rest().await;
        self.cluster.clock().advance(Duration::from_secs_f64(seconds));
        rest().await;
    }

    /// One at a time, so that each timer can set the next.
    pub async fn pass(&self, seconds: usize) {
        for _ in 0..seconds {
            self.advance(1.0).await;
        }
    }

    /// The object as it is now, null if there is none, and then each later version.
    pub async fn follow(&self, collection: &str, name: &str) -> Versions {
        let path = format!("{collection}?fieldSelector=metadata.name={name}");
        let list = self.user.get(&path).await.unwrap();
        let path = format!("{path}&watch=true&resourceVersion={}", list.resource_version());
        Versions { latest: list["items"][0].clone(), events: self.user.watch(&path).await.unwrap() }
    }

    /// Waits for an object to meet a condition, and gives it. A missing object is null.
    pub async fn until(&self, collection: &str, name: &str, condition: impl Fn(&Value) -> bool) -> Value {
        let mut versions = self.follow(collection, name).await;
        versions.until(condition).await;
        versions.latest
    }
}

pub struct Versions {
    pub latest: Value,
    events: Events,
}

impl Versions {
    /// Reads on until the latest version meets the condition, and gives the versions that came.
    pub async fn until(&mut self, condition: impl Fn(&Value) -> bool) -> Vec<Value> {
        let mut came = Vec::new();
        while !condition(&self.latest) {
            let Ok(Some(event)) = tokio::time::timeout(PATIENCE, self.events.next()).await else {
                panic!("the object stayed as {}", self.latest);
            };
            self.latest = if event["type"] == "DELETED" { Value::Null } else { event["object"].clone() };
            came.push(self.latest.clone());
        }
        came
    }
}

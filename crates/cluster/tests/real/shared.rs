//! A cluster with its built-in controllers, full of other people's objects, and what has become of those.

use std::collections::HashSet;
use std::sync::Arc;

use http::Method;
use parking_lot::Mutex;
use shakedown_cluster::{Client, Cluster, RealCluster, RequestError, Terms};
use shakedown_gateway::Filter;
use shakedown_objects::{Value, route};
use shakedown_remote::Kubeconfig;
use tempfile::TempDir;

use crate::parsed;

pub const JSON: &str = "application/json";
pub const MERGE: &str = "application/merge-patch+json";
/// The built-in controllers share the test's thread, so they rest once so many turns go by without a request.
const QUIET_TURNS: usize = 50;

pub struct Shared {
    pub cluster: Cluster,
    pub stranger: Client,
    pub real: Closing,
    harm: Arc<Mutex<Vec<String>>>,
}

/// Closing blocks, and needs the test's thread to serve it. So a test that fails leaves the cluster open.
pub struct Closing(Option<RealCluster>);

impl Closing {
    pub async fn connect(client: &Client, terms: Terms) -> Closing {
        let folder = TempDir::new().unwrap();
        let file = folder.path().join("kubeconfig");
        client.write_kubeconfig(&file).unwrap();
        Closing(Some(RealCluster::connect(Kubeconfig::read(&file).unwrap(), terms).await.unwrap()))
    }

    /// Gives what stays.
    pub async fn close(&mut self) -> Vec<String> {
        let real = self.0.take().unwrap();
        tokio::task::spawn_blocking(move || real.close()).await.unwrap()
    }
}

impl Drop for Closing {
    fn drop(&mut self) {
        std::mem::forget(self.0.take());
    }
}

impl std::ops::Deref for Closing {
    type Target = RealCluster;

    fn deref(&self) -> &RealCluster {
        self.0.as_ref().unwrap()
    }
}

impl Shared {
    pub async fn start(terms: Terms) -> Shared {
        let cluster = Cluster::start().await.unwrap();
        let (stranger, harm) = (cluster.actor("them"), Arc::<Mutex<Vec<String>>>::default());
        let mut shared = Shared { cluster, stranger, real: Closing(None), harm: harm.clone() };
        for object in parsed(include_str!("theirs.yaml")).items() {
            shared.create(&shared.stranger, object).await.unwrap();
        }
        shared.stranger.delete(&shared.path("ConfigMap", "ending")).await.unwrap();
        shared.settle().await;

        let theirs = Arc::<Mutex<HashSet<String>>>::default();
        let known = theirs.clone();
        let objects = shared.cluster.server().observe(move |change| {
            let before = change.before.iter().filter(|it| known.lock().contains(it.uid()));
            harm.lock().extend(before.map(|it| format!("{}/{}", it.kind(), it.name())));
        });
        theirs.lock().extend(objects.iter().map(|object| object.uid().to_owned()));

        shared.real = Closing::connect(&shared.stranger, terms).await;
        shared
    }

    pub async fn settle(&self) {
        let requests = || self.cluster.gateway().tracker().count(&Filter::default());
        let (mut counted, mut quiet_turns) = (requests(), 0);
        while quiet_turns < QUIET_TURNS {
            tokio::task::yield_now().await;
            quiet_turns =
                if std::mem::replace(&mut counted, requests()) == counted { quiet_turns + 1 } else { 0 };
        }
    }

    /// Those of the first objects that have been written since the start, even if only their versions moved.
    pub async fn harmed(&self) -> Vec<String> {
        self.settle().await;
        self.harm.lock().clone()
    }

    /// Gives what stays.
    pub async fn close(&mut self) -> Vec<String> {
        self.real.close().await
    }

    fn place(&self, kind: &str, name: &str) -> (String, String) {
        let resources = self.cluster.server().resources();
        let facts = resources.iter().find(|facts| facts.kind == kind).unwrap();
        let (api_version, namespace) = (facts.api_version(), if facts.namespaced { "default" } else { "" });
        (route::path(&api_version, &facts.plural, namespace, name), api_version.to_string())
    }

    pub fn path(&self, kind: &str, name: &str) -> String {
        self.place(kind, name).0
    }

    pub fn with_api_version(&self, object: &Value) -> Value {
        let mut object = object.clone();
        object.set("apiVersion", self.place(object.kind(), "").1);
        object
    }

    pub async fn create(&self, client: &Client, object: &Value) -> Result<Value, RequestError> {
        client.create(&self.path(object.kind(), ""), &self.with_api_version(object)).await
    }

    pub async fn apply(&self, client: &Client, object: &Value) -> Result<Value, RequestError> {
        client.apply(&self.path(object.kind(), object.name()), &self.with_api_version(object)).await
    }

    /// `line` is like `PATCH Pod/a/status?query BODY`, and a patch is a merge patch.
    pub async fn send(&self, client: &Client, line: &str) -> Result<Value, RequestError> {
        let mut words = line.splitn(3, ' ');
        let (method, target): (Method, _) = (words.next().unwrap().parse().unwrap(), words.next().unwrap());
        let (kind, rest) = target.split_at(target.find(['/', '?']).unwrap_or(target.len()));
        let path = if kind.is_empty() { rest.to_owned() } else { self.path(kind, "") + rest };
        let sort = if method == Method::PATCH { MERGE } else { JSON };
        client.send(method, &path, sort, &words.next().map(parsed).unwrap_or_default()).await
    }
}

/// An object of a kind that has consequences. `word` is what it selects, is labelled with, or names.
pub fn manifest(kind: &str, name: &str, word: &str) -> Value {
    let pod = "{containers: [{name: a, image: a}]}";
    let template = format!("template: {{metadata: {{labels: {{app: {word}}}}}, spec: {pod}}}");
    let workload = format!("selector: {{matchLabels: {{app: {word}}}}}, {template}");
    let claim = format!(
        "{{storageClassName: {word}, accessModes: [ReadWriteOnce], resources: {{requests: {{storage: 1Gi}}}}}}"
    );
    let rest = match kind {
        "Pod" => format!("spec: {pod}"),
        "Deployment" | "ReplicaSet" | "DaemonSet" => format!("spec: {{{workload}}}"),
        "StatefulSet" => format!(
            "spec: {{{workload}, volumeClaimTemplates: [{{metadata: {{name: data}}, spec: {claim}}}]}}"
        ),
        "Service" => format!("spec: {{selector: {{app: {word}}}, ports: [{{port: 80}}]}}"),
        "PersistentVolumeClaim" => format!("spec: {claim}"),
        "PersistentVolume" => format!(
            "spec: {{storageClassName: {word}, accessModes: [ReadWriteOnce], capacity: {{storage: 1Gi}}, hostPath: {{path: /b}}}}"
        ),
        "StorageClass" => "provisioner: shakedown.dev/simulated".to_owned(),
        "HorizontalPodAutoscaler" => {
            format!(
                "spec: {{maxReplicas: 2, scaleTargetRef: {{apiVersion: apps/v1, kind: Deployment, name: {word}}}}}"
            )
        }
        "CustomResourceDefinition" => {
            let version =
                "{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}";
            let names = "{kind: Gadget, plural: gadgets}";
            format!(
                "spec: {{group: {word}.example.com, scope: Namespaced, names: {names}, versions: [{version}]}}"
            )
        }
        "ClusterRole" => "rules: [{apiGroups: [example.com], resources: [widgets], verbs: [get]}]".to_owned(),
        _ => String::new(),
    };
    let mut object =
        parsed(&format!("{{kind: {kind}, metadata: {{name: {name}, labels: {{app: {word}}}}}, {rest}}}"));
    if kind == "CustomResourceDefinition" && !name.contains('.') {
        object["metadata"].set("name", format!("gadgets.{word}.example.com"));
    }
    if word == "viewed" {
        object["metadata"]["labels"].set("rbac.authorization.k8s.io/aggregate-to-view", "true");
    }
    object
}

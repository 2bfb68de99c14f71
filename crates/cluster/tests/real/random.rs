//! Whatever a controller writes, other people's objects stay as they were.

use http::Method;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use shakedown_cluster::{Client, RequestError, Terms};
use shakedown_objects::{Value, list, object};

use crate::parsed;
use crate::shared::{JSON, MERGE, Shared, manifest};

const SEEDS: u64 = 8;
const WRITES: usize = 500;

/// Each with the names that other people have taken, or that collide with theirs.
const KINDS: [(&str, &[&str]); 19] = [
    ("ConfigMap", &["theirs", "ending", "restored", "kube-root-ca.crt"]),
    ("Secret", &["theirs", "sealed"]),
    ("ServiceAccount", &["theirs", "default"]),
    ("Lease", &["theirs"]),
    ("Namespace", &["theirs", "default"]),
    ("Node", &["node-1"]),
    ("ClusterRole", &["theirs", "view"]),
    ("CustomResourceDefinition", &["widgets.example.com"]),
    ("Widget", &["theirs"]),
    ("Pod", &["theirs", "waiting"]),
    ("Deployment", &["theirs"]),
    ("ReplicaSet", &["theirs"]),
    ("StatefulSet", &["theirs"]),
    ("DaemonSet", &["theirs"]),
    ("Service", &["theirs", "manual"]),
    ("Endpoints", &["theirs", "manual"]),
    ("PersistentVolumeClaim", &["theirs", "data-theirs-0"]),
    ("PersistentVolume", &["theirs"]),
    ("StorageClass", &["standard", "awaited"]),
];
/// All but the first lead to one of theirs.
const WORDS: [&str; 12] = [
    "ours",
    "theirs",
    "deployed",
    "replicated",
    "unowned-set",
    "unowned-pod",
    "unowned-revision",
    "served",
    "budgeted",
    "awaited",
    "offered",
    "viewed",
];

struct Controller<'a> {
    shared: &'a Shared,
    client: Client,
    random: ChaCha8Rng,
    /// The last object that it was shown, its own or not.
    last: Value,
}

impl Controller<'_> {
    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices.choose(&mut self.random).unwrap().clone()
    }

    fn edit(&mut self, word: &str) -> Value {
        let owner = object! {
            "apiVersion" => self.last.api_version(), "kind" => self.last.kind(), "name" => self.last.name(),
            "uid" => self.last.uid(), "controller" => true,
        };
        let edits = [
            "{}".to_owned(),
            format!("metadata: {{labels: {{app: {word}}}}}"),
            "metadata: {finalizers: []}".to_owned(),
            "metadata: {finalizers: [example.com/ours]}".to_owned(),
            format!("metadata: {{ownerReferences: [{owner}]}}"),
            "{spec: {replicas: 2, finalizers: []}, data: {a: Yg==}}".to_owned(),
            "status: {replicas: 7, message: ours}".to_owned(),
            "spec: {ephemeralContainers: [{name: b, image: b}]}".to_owned(),
        ];
        parsed(&self.pick(&edits))
    }

    async fn write(&mut self) -> Result<Value, RequestError> {
        let (kind, taken) = self.pick(&KINDS);
        let name = if self.random.random() { self.pick(taken) } else { self.pick(&["a", "b"]) };
        let word = if self.random.random_ratio(1, 3) { WORDS[0] } else { self.pick(&WORDS) };
        let (all, one) = (self.shared.path(kind, ""), self.shared.path(kind, name));
        let (new, edit) = (self.shared.with_api_version(&manifest(kind, name, word)), self.edit(word));
        let part = match kind {
            "Pod" => self.pick(&["", "/status", "/ephemeralcontainers"]),
            "Deployment" | "ReplicaSet" | "StatefulSet" => self.pick(&["", "/status", "/scale"]),
            "Namespace" => self.pick(&["", "/status", "/finalize"]),
            _ => self.pick(&["", "", "/status"]),
        };
        let (named, edited) = (object! { "name" => name }, format!("{one}{part}"));
        let (pod, policy) =
            (self.shared.path("Pod", name), self.pick(&["Background", "Foreground", "Orphan"]));
        let options = object! { "propagationPolicy" => policy };
        let (method, path, sort, body) = match self.random.random_range(0..16) {
            0..4 => (Method::POST, all, JSON, new),
            4..6 => (
                Method::PATCH,
                format!("{one}?force=true&fieldManager=a"),
                "application/apply-patch+yaml",
                new,
            ),
            6 => (Method::PUT, one, JSON, new),
            7 => {
                let mut object = self.client.get(&one).await?;
                edit.entries().for_each(|(key, fields)| {
                    fields.entries().for_each(|(field, value)| object[key.as_str()].set(field, value));
                });
                (Method::PUT, edited, JSON, object)
            }
            8..10 => (Method::PATCH, edited, MERGE, edit),
            10 => (Method::PATCH, edited, "application/strategic-merge-patch+json", edit),
            11 => {
                let change = object! { "op" => "add", "path" => "/metadata/labels", "value" => new.labels() };
                (Method::PATCH, edited, "application/json-patch+json", list![change])
            }
            // With a body, the query does not make it a dry run.
            12 => (Method::DELETE, one + self.pick(&["", "?dryRun=All"]), JSON, options),
            13 => {
                let query = self.pick(&["", "?labelSelector=app", "?labelSelector=app%3Dours", "?limit=1"]);
                (Method::DELETE, all + query, JSON, self.pick(&[Value::Null, options]))
            }
            14 => {
                let eviction =
                    object! { "apiVersion" => "policy/v1", "kind" => "Eviction", "metadata" => named };
                (Method::POST, format!("{pod}/eviction"), JSON, eviction)
            }
            _ => {
                let path = self.pick(&[format!("{pod}/binding"), self.shared.path("Binding", "")]);
                (
                    Method::POST,
                    path,
                    JSON,
                    object! { "metadata" => named, "target" => object! { "name" => "node-1" } },
                )
            }
        };
        self.client.send(method, &path, sort, &body).await
    }
}

#[tokio::test]
async fn random_writes_leave_other_people_s_objects_as_they_were() {
    for seed in 0..SEEDS {
        let mut shared = Shared::start(Terms::default()).await;
        let visit = shared.real.visit().await.unwrap();
        let (client, random) = (visit.actor("controller"), ChaCha8Rng::seed_from_u64(seed));
        let mut controller = Controller { shared: &shared, client, random, last: Value::Null };
        let (mut accepted, mut refused) = (0, 0);
        for write in 0..WRITES {
            match controller.write().await {
                Ok(answer) => {
                    accepted += 1;
                    controller.last = if answer.uid().is_empty() { controller.last } else { answer };
                }
                Err(error) => refused += usize::from(error.to_string().contains("did not make")),
            }
            assert_eq!(shared.harmed().await, [""; 0], "seed {seed}, write {write}");
        }
        assert!(accepted > WRITES / 10 && refused > WRITES / 10, "{accepted} accepted, {refused} refused");
        drop(visit);
        assert_eq!(shared.close().await, [""; 0], "seed {seed}");
        assert_eq!(shared.harmed().await, [""; 0], "seed {seed}, in cleaning up");
    }
}

//! Each way in which a run could change other people's objects, and what it is told.

use std::sync::Arc;

use futures::future::BoxFuture;
use parking_lot::Mutex;
use shakedown_cluster::{Client, RequestError, Terms};
use shakedown_gateway::{Call, Hold, Rule, Upstream, Verdict};
use shakedown_objects::Value;

use crate::parsed;
use crate::shared::{Shared, manifest};

#[track_caller]
fn assert_refused(answer: Result<Value, RequestError>, reason: &str) {
    let error = answer.expect_err(reason);
    assert!(error.code() == Some(403) && error.to_string().contains(reason), "{reason:?} is not in: {error}");
}

fn theirs(kind: &str) -> Value {
    parsed(include_str!("theirs.yaml")).items().iter().find(|object| object.kind() == kind).unwrap().clone()
}

const ADOPTION: &str =
    "PATCH ConfigMap/theirs metadata: {ownerReferences: [{apiVersion: v1, kind: Pod, name: a, uid: b}]}";
const RELEASE: &str = "PATCH ConfigMap/ending metadata: {finalizers: null}";

#[tokio::test]
async fn a_write_to_someone_else_s_object_is_refused_by_name_and_ends_the_run() {
    let mut shared = Shared::start(Terms::default()).await;
    let visit = shared.real.visit().await.unwrap();
    let user = visit.actor("user");
    let secret = parsed("{kind: Secret, metadata: {name: theirs}, stringData: {password: test}}");
    let reason = "the run tried to change Secret/default/theirs, which it did not make (the first difference is in \
                  `data.password`); to allow that, add --risk-changing-other-objects";
    assert_refused(shared.apply(&user, &secret).await, reason);
    assert_eq!(visit.failure().unwrap(), reason);

    shared.send(&shared.stranger, "POST ConfigMap metadata: {name: newer}").await.unwrap();
    for (line, reason) in [
        (RELEASE, "change ConfigMap/default/ending"),
        (ADOPTION, "`metadata.ownerReferences`"),
        ("PATCH ConfigMap/newer data: {a: b}", "change ConfigMap/default/newer"),
        ("PATCH Secret/sealed stringData: {password: test}", "change Secret/default/sealed"),
        ("PATCH Widget/theirs/status status: {phase: Ready}", "change Widget/theirs"),
        ("PATCH Deployment/theirs/scale spec: {replicas: 0}", "`spec.replicas`"),
        ("PUT Namespace/theirs/finalize metadata: {name: theirs}", "`spec.finalizers`"),
        ("DELETE Secret/theirs?dryRun=All {}", "delete Secret/default/theirs"),
        ("DELETE ConfigMap?labelSelector=app", "delete ConfigMap/default/theirs"),
        ("POST Pod/theirs/eviction metadata: {name: theirs}", "delete Pod/default/theirs"),
        ("POST Binding {metadata: {name: waiting}, target: {name: node-1}}", "change Pod/default/waiting"),
        ("POST Service/https:theirs:80/proxy/reset?dryRun=All", "change Service/default/theirs"),
        ("DELETE Pod/theirs:80/proxy", "change Pod/default/theirs"),
        ("DELETE ConfigMap/a/../theirs", "it is not clear which object"),
        ("DELETE //api/v1/namespaces/theirs", "it is not clear which object"),
    ] {
        assert_refused(shared.send(&user, line).await, reason);
    }
    drop(visit);
    assert_eq!((shared.close().await, shared.harmed().await), Default::default());
}

#[tokio::test]
async fn what_is_the_same_is_used_as_it_is_and_a_definition_that_differs_is_named() {
    let mut shared = Shared::start(Terms { allows_changes: true, ..Terms::default() }).await;
    let visit = shared.real.visit().await.unwrap();
    let (user, mut definition) = (visit.actor("user"), theirs("CustomResourceDefinition"));
    for same in [&definition, &theirs("Namespace")] {
        visit.keep(&shared.apply(&user, same).await.unwrap());
    }
    for harmless in [
        "POST Widget {apiVersion: example.com/v1, kind: Widget, metadata: {name: ours}}",
        "PATCH Deployment/theirs/scale spec: {replicas: 1}",
        "DELETE Secret/theirs?dryRun=All",
        "POST ServiceAccount/theirs/token {}",
    ] {
        shared.send(&user, harmless).await.unwrap();
    }
    assert_eq!(visit.failure(), None);

    let fields = "schema.openAPIV3Schema.properties.spec.properties";
    definition.each_mut("spec.versions")[0].at_mut(fields).unwrap().remove("backup");
    let reason = format!(
        "CustomResourceDefinition/widgets.example.com, which it did not make (the first difference is in \
         `spec.versions[0].{fields}.backup`)"
    );
    assert_refused(shared.apply(&user, &definition).await, &reason);
    drop(visit);
    assert_eq!((shared.close().await, shared.harmed().await), Default::default());
}

#[tokio::test]
async fn an_object_that_would_make_kubernetes_change_someone_else_s_is_refused() {
    let mut shared = Shared::start(Terms::default()).await;
    let visit = shared.real.visit().await.unwrap();
    let user = visit.actor("user");
    for (kind, name, word, reason) in [
        ("ReplicaSet", "a", "unowned-pod", "ReplicaSet/default/a would adopt Pod/default/theirs, which"),
        ("Deployment", "a", "unowned-set", "adopt ReplicaSet/default/theirs"),
        ("DaemonSet", "a", "unowned-revision", "adopt ControllerRevision/default/theirs"),
        ("Pod", "a", "replicated", "counted by ReplicaSet/default/theirs"),
        ("ReplicaSet", "a", "deployed", "counted by Deployment/default/theirs"),
        ("Deployment", "a", "served", "endpoints of Service/default/theirs"),
        ("Pod", "a", "budgeted", "status of PodDisruptionBudget/default/theirs"),
        ("Service", "manual", "ours", "take over Endpoints/default/manual"),
        ("StatefulSet", "theirs", "ours", "use PersistentVolumeClaim/default/data-theirs-0"),
        ("StatefulSet", "a", "offered", "bind PersistentVolume/theirs"),
        ("PersistentVolumeClaim", "a", "offered", "bind PersistentVolume/theirs"),
        ("PersistentVolume", "a", "awaited", "bind PersistentVolumeClaim/default/theirs"),
        ("StorageClass", "awaited", "ours", "provision PersistentVolumeClaim/default/theirs"),
        ("HorizontalPodAutoscaler", "a", "theirs", "scale Deployment/default/theirs"),
        ("ClusterRole", "a", "viewed", "aggregated into ClusterRole/view"),
        (
            "CustomResourceDefinition",
            "a",
            "awaited",
            "let the garbage collector take ConfigMap/default/restored",
        ),
        ("Node", "a", "waited-for", "take Pod/default/waiting"),
    ] {
        assert_refused(shared.create(&user, &manifest(kind, name, word)).await, reason);
        if kind != "Node" {
            let harmless = format!("{}-{word}", kind.to_lowercase());
            shared.create(&user, &manifest(kind, &harmless, &harmless)).await.unwrap();
        }
    }
    let relabelling = "PATCH Pod/pod-budgeted metadata: {labels: {app: served}}";
    assert_refused(shared.send(&user, relabelling).await, "endpoints of Service/default/theirs");
    drop(visit);
    assert_eq!((shared.close().await, shared.harmed().await), Default::default());
}

#[tokio::test]
async fn the_flag_allows_only_changes_that_can_be_taken_back() {
    let mut shared = Shared::start(Terms { allows_changes: true, ..Terms::default() }).await;
    let visit = shared.real.visit().await.unwrap();
    let user = visit.actor("user");
    let changed = shared.send(&user, "PATCH ConfigMap/theirs data: {a: ours}").await.unwrap();
    assert_eq!(changed.at("data.a"), "ours");
    for line in [RELEASE, ADOPTION, "DELETE ConfigMap/theirs"] {
        assert_refused(shared.send(&user, line).await, "which it did not make");
    }
    assert_refused(shared.create(&user, &manifest("ReplicaSet", "a", "unowned-pod")).await, "adopt");
    drop(visit);
    assert!(shared.close().await.is_empty());
    assert_eq!(shared.send(&shared.stranger, "GET ConfigMap/theirs").await.unwrap().at("data.a"), "b");
}

#[tokio::test]
async fn an_object_stays_while_someone_else_s_would_go_with_it() {
    let mut shared = Shared::start(Terms::default()).await;
    let visit = shared.real.visit().await.unwrap();
    let user = visit.actor("user");
    let reference = |owner: Value| {
        format!(
            "ownerReferences: [{{apiVersion: v1, kind: ConfigMap, name: {}, uid: '{}'}}]",
            owner.name(),
            owner.uid()
        )
    };
    let top = reference(shared.send(&user, "POST ConfigMap metadata: {name: top}").await.unwrap());
    let middle =
        shared.send(&user, &format!("POST ConfigMap metadata: {{name: middle, {top}}}")).await.unwrap();
    let line = format!("PATCH Secret/theirs metadata: {{{}}}", reference(middle));
    let adopted = shared.send(&shared.stranger, &line).await.unwrap();
    // A read waits for the mirror.
    shared.send(&user, "GET Secret/theirs").await.unwrap();
    assert_refused(shared.send(&user, "DELETE ConfigMap/top").await, "delete Secret/default/theirs");
    drop(visit);
    let stays = |name| {
        format!(
            "ConfigMap/default/{name}: removing it would affect Secret/default/theirs, which the run did not make"
        )
    };
    assert_eq!(shared.close().await, ["top", "middle"].map(stays));
    assert_eq!(shared.send(&shared.stranger, "GET Secret/theirs").await.unwrap(), adopted);
}

#[tokio::test]
async fn the_run_s_webhooks_are_asked_only_about_its_own_requests() {
    let mut shared = Shared::start(Terms::default()).await;
    let visit = shared.real.visit().await.unwrap();
    // No Service of that name is routed, so a request fails if the webhook is asked about it.
    let configuration = parsed(
        "{kind: MutatingWebhookConfiguration, metadata: {name: ours}, webhooks: [{name: a.example.com, sideEffects: None, \
         admissionReviewVersions: [v1], clientConfig: {service: {namespace: default, name: absent}}, \
         rules: [{operations: ['*'], apiGroups: [''], apiVersions: [v1], resources: [configmaps]}]}]}",
    );
    let (user, create) = (visit.actor("user"), "POST ConfigMap metadata: {generateName: a}");
    shared.apply(&user, &configuration).await.unwrap();
    assert!(shared.send(&user, create).await.unwrap_err().to_string().contains("failed calling webhook"));
    shared.send(&shared.stranger, create).await.unwrap();

    let (path, patch) = (
        shared.path(configuration.kind(), "ours"),
        parsed("[{op: remove, path: /webhooks/0/matchConditions}]"),
    );
    let widened = user.send(http::Method::PATCH, &path, "application/json-patch+json", &patch).await;
    assert_refused(widened, "would act on other people's requests");
    drop(visit);
    assert!(shared.close().await.is_empty());
}

/// At the far server, it lets a stranger make `ConfigMap/raced` anew just before the run's next write lands.
struct Overtaking(Mutex<Option<Client>>);

impl Rule for Overtaking {
    fn before<'a>(&'a self, call: &'a Call, _: &'a Upstream) -> BoxFuture<'a, Verdict> {
        Box::pin(async {
            let is_meant =
                call.route.as_ref().is_some_and(|it| it.verb.writes() && it.resource == "configmaps");
            if let Some(stranger) = is_meant.then(|| self.0.lock().take()).flatten() {
                let _ = stranger.delete(&format!("{}/raced", crate::MAPS)).await;
                stranger.create(crate::MAPS, &parsed("metadata: {name: raced}")).await.unwrap();
            }
            Verdict::Pass
        })
    }
}

#[tokio::test]
async fn a_namesake_that_comes_after_the_judgement_is_spared() {
    let mut shared = Shared::start(Terms::default()).await;
    let visit = shared.real.visit().await.unwrap();
    let (user, stranger) = (visit.actor("user"), &shared.stranger);
    let overtake = || shared.cluster.gateway().set_rule(Arc::new(Overtaking(Some(stranger.clone()).into())));
    overtake();
    assert_refused(
        shared.apply(&user, &manifest("ConfigMap", "raced", "ours")).await,
        "ConfigMap/default/raced",
    );
    for line in [
        "PATCH ConfigMap/raced data: {a: b}",
        "PUT ConfigMap/raced {metadata: {name: raced}, data: {a: b}}",
        "DELETE ConfigMap/raced",
    ] {
        shared.send(stranger, "DELETE ConfigMap/raced").await.unwrap();
        shared.send(&user, "POST ConfigMap metadata: {name: raced}").await.unwrap();
        overtake();
        assert_refused(shared.send(&user, line).await, "ConfigMap/default/raced");
    }
    shared.send(stranger, "DELETE ConfigMap/raced").await.unwrap();
    overtake();
    shared.send(&user, "DELETE ConfigMap?fieldSelector=metadata.name%3Draced").await.unwrap();
    drop(visit);
    assert!(shared.close().await.is_empty());
    shared.send(&shared.stranger, "GET ConfigMap/raced").await.unwrap();
}

/// At the far server, it keeps the events of Secrets from the mirror until someone lists them.
struct Lagging(Mutex<Option<Vec<Hold>>>);

fn is_for_secrets(call: &Call) -> bool {
    call.route.as_ref().is_some_and(|route| route.resource == "secrets" && !route.verb.writes())
}

impl Rule for Lagging {
    fn before<'a>(&'a self, call: &'a Call, _: &'a Upstream) -> BoxFuture<'a, Verdict> {
        self.0.lock().take_if(|_| is_for_secrets(call));
        Box::pin(async { Verdict::Pass })
    }

    fn event(&self, watch: &Call) -> Verdict {
        let mut holds = self.0.lock();
        let Some(holds) = holds.as_mut().filter(|_| is_for_secrets(watch)) else { return Verdict::Pass };
        let (hold, verdict) = Hold::new();
        holds.push(hold);
        verdict
    }
}

#[tokio::test]
async fn an_object_that_the_mirror_has_yet_to_show_is_spared() {
    let mut shared = Shared::start(Terms::default()).await;
    let visit = shared.real.visit().await.unwrap();
    let user = visit.actor("user");
    let hide = async |shared: &Shared, namespace: &str| {
        shared.send(&user, &format!("POST Namespace metadata: {{name: {namespace}}}")).await.unwrap();
        shared.cluster.gateway().set_rule(Arc::new(Lagging(Some(Vec::new()).into())));
        let line = format!("POST /api/v1/namespaces/{namespace}/secrets metadata: {{name: late}}");
        shared.send(&shared.stranger, &line).await.unwrap();
    };
    hide(&shared, "a").await;
    assert_refused(shared.send(&user, "DELETE Namespace/a").await, "delete Secret/a/late");
    hide(&shared, "b").await;
    drop(visit);
    let stays = |name| format!("Namespace/{name}: it holds Secret/{name}/late, which the run did not make");
    assert_eq!(shared.close().await, ["a", "b"].map(stays));
}

//! [`RealCluster`] over a socket, with an embedded cluster at the other end. `cargo xtask real-cluster` has a real one.

mod incidents;
mod random;
mod shared;
mod trespass;

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use parking_lot::Mutex;
use shakedown_cluster::{Cluster, Options, RealCluster, ServingCertificate, Terms};
use shakedown_objects::{Value, object, yaml};
use shakedown_parity::kubeconfig;
use shakedown_parity::tls::Authority;
use shakedown_remote::Kubeconfig;
use tempfile::TempDir;

const MAPS: &str = "/api/v1/namespaces/default/configmaps";

struct Server {
    cluster: Cluster,
    folder: TempDir,
    token: String,
}

impl Server {
    /// Its folder holds `ca.crt`, and an administrator's `token`, `me.crt` and `me.key`.
    async fn start() -> Server {
        let authority = Authority::generate().unwrap();
        let (me, key) = authority.issue("me").unwrap();
        let client_authorities = Some(authority.certificate.into_bytes());
        let cluster = Cluster::start_with(Options { client_authorities, ..Options::bare() }).await.unwrap();
        let token =
            parsed(&cluster.actor("admin").kubeconfig())["users"][0].at("user.token").text().to_owned();
        let server = Server { cluster, folder: TempDir::new().unwrap(), token };
        server.write("ca.crt", shakedown_gateway::authority_pem());
        server.write("token", &format!("{}\n", server.token));
        server.write("me.crt", &me);
        server.write("me.key", &key);
        server
    }

    fn write(&self, name: &str, text: &str) {
        let path = self.folder.path().join(name);
        fs::write(&path, text).unwrap();
        fs::set_permissions(path, fs::Permissions::from_mode(0o700)).unwrap();
    }

    fn data(&self, name: &str) -> String {
        BASE64_STANDARD.encode(fs::read(self.folder.path().join(name)).unwrap())
    }

    async fn connect(&self, cluster: &str, user: &str) -> Result<RealCluster, String> {
        let address = self.cluster.gateway().address();
        self.write("kubeconfig", &kubeconfig(&format!("server: 'https://{address}', {cluster}"), user));
        let kubeconfig = Kubeconfig::read(&self.folder.path().join("kubeconfig"))?;
        RealCluster::connect(kubeconfig, Terms::default()).await.map_err(|error| error.to_string())
    }

    async fn real(&self) -> RealCluster {
        self.connect(TRUSTING, "tokenFile: token").await.unwrap()
    }
}

const TRUSTING: &str = "certificate-authority: ca.crt";

fn parsed(text: &str) -> Value {
    yaml::parse(text).unwrap()
}

#[tokio::test(flavor = "multi_thread")]
async fn the_kubeconfigs_that_people_have_are_read() {
    let server = Server::start().await;
    server.write("credential", &object! { "status" => object! { "token" => &server.token } }.to_string());
    let plugin = format!(
        r#"exec: {{command: sh, args: [-c, 'echo "$KUBERNETES_EXEC_INFO" | grep 127.0.0.1 | grep -q "tls-server-name.:.localhost" && cat "$FILE"'], provideClusterInfo: true, env: [{{name: FILE, value: {}/credential}}]}}"#,
        server.folder.path().display()
    );
    let inline = format!(
        "client-certificate-data: {}, client-key-data: {}",
        server.data("me.crt"),
        server.data("me.key")
    );
    for (cluster, user) in [
        (&*format!("certificate-authority-data: {}", server.data("ca.crt")), &*inline),
        (TRUSTING, "client-certificate: me.crt, client-key: me.key"),
        ("insecure-skip-tls-verify: true", &format!("token: '{}'", server.token)),
        (TRUSTING, &format!("token: '{}', tokenFile: absent", server.token)),
        (TRUSTING, "token: wrong, tokenFile: token"),
        ("certificate-authority: ca.crt, tls-server-name: localhost", &plugin),
    ] {
        let name = server.connect(cluster, user).await.unwrap().to_string();
        assert!(name.starts_with("a at https://127.0.0.1:") && name.contains("Kubernetes v1."), "{name}");
    }

    server.write("other.crt", &ServingCertificate::for_services([]).unwrap().authority);
    for (cluster, user, cause) in [
        ("certificate-authority: other.crt", "tokenFile: token", "certificate signed by unknown authority"),
        ("certificate-authority: ca.crt, tls-server-name: other", "tokenFile: token", "not valid for name"),
        (TRUSTING, "token: wrong", "Unauthorized"),
        (TRUSTING, "tokenFile: absent", "absent: No such file"),
        (TRUSTING, "exec: {command: 'false'}", "the exec plugin `false` failed"),
        (TRUSTING, "exec: {command: 'true'}", "printed no ExecCredential"),
        (TRUSTING, "exec: {command: ./absent, installHint: get it}", "(os error 2)\nget it"),
    ] {
        let said = server.connect(cluster, user).await.err().unwrap();
        assert!(said.contains(cause), "{said}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn changes_are_told_in_order_before_their_answers_and_without_other_people_s() {
    let server = Server::start().await;
    let visit = server.real().await.visit().await.unwrap();
    let (told, user, stranger) =
        (Arc::new(Mutex::new(Vec::new())), visit.actor("user"), server.cluster.actor("them"));
    let log = told.clone();
    visit.observe(move |change| log.lock().push((change.revision, change.origin.is_some())));
    let make = async |number: usize| {
        let path = [MAPS, "/api/v1/namespaces/default/secrets"][number % 2];
        stranger.create(path, &parsed("metadata: {generateName: theirs-}")).await.unwrap();
        let made = user.create(path, &parsed("metadata: {generateName: ours-}")).await.unwrap();
        assert!(told.lock().contains(&(made.revision(), true)));
    };
    futures::future::join_all((0..20).map(make)).await;
    assert!(told.lock().len() == 20 && told.lock().is_sorted(), "{told:?}");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_definition_that_is_kept_stays_until_the_end_and_then_for_other_people_s_objects() {
    const DEFINITIONS: &str = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
    const WIDGETS: &str = "/apis/example.com/v1/widgets";
    let widget = |name| {
        parsed(&format!(
            "{{apiVersion: example.com/v1, kind: Widget, metadata: {{name: {name}, finalizers: [a.b/c]}}}}"
        ))
    };
    let definition = parsed(
        "{metadata: {name: widgets.example.com}, spec: {group: example.com, scope: Cluster, names: {kind: Widget, plural: widgets}, \
         versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}",
    );
    let server = Server::start().await;
    let (real, stranger) = (server.real().await, server.cluster.actor("them"));
    let visit = real.visit().await.unwrap();
    visit.keep(&visit.actor("user").create(DEFINITIONS, &definition).await.unwrap());
    visit.actor("user").create(WIDGETS, &widget("ours")).await.unwrap();
    drop(visit);

    let visit = real.visit().await.unwrap();
    assert!(stranger.get(WIDGETS).await.unwrap()["items"].is_empty());
    stranger.create(WIDGETS, &widget("theirs")).await.unwrap();
    for path in [WIDGETS.to_owned(), format!("{DEFINITIONS}/widgets.example.com")] {
        let refusal = visit.actor("user").delete(&path).await.unwrap_err().to_string();
        assert_eq!(refusal, "the run tried to delete Widget/theirs, which it did not make");
    }
    drop(visit);
    let left =
        "CustomResourceDefinition/widgets.example.com: it holds Widget/theirs, which the run did not make";
    assert_eq!(real.close(), [left]);
}

#[tokio::test(flavor = "multi_thread")]
async fn one_command_at_a_time_has_the_cluster() {
    let server = Server::start().await;
    let (first, second) = (server.real().await, server.real().await);
    drop(first.visit().await.unwrap());
    assert!(
        second.visit().await.err().unwrap().to_string().starts_with("another shakedown is running there")
    );
    drop(first);

    let left_by_a_kill =
        parsed("{metadata: {name: shakedown-lock}, spec: {renewTime: '2020-01-01T00:00:00.000000Z'}}");
    let leases = "/apis/coordination.k8s.io/v1/namespaces/default/leases";
    let theirs = server.cluster.actor("them").create(leases, &left_by_a_kill).await.unwrap();
    assert!(second.visit().await.err().unwrap().to_string().contains("was not made by shakedown"));
    let (killed, path) = (server.cluster.actor("shakedown"), format!("{leases}/shakedown-lock"));
    assert_eq!(killed.get(&path).await.unwrap(), theirs);

    killed.delete(&path).await.unwrap();
    killed.create(leases, &left_by_a_kill).await.unwrap();
    second.visit().await.unwrap();
}

//! What a cluster offers a program under test: the rights of a ServiceAccount, and webhook calls to a Service.

use std::convert::Infallible;

use bytes::Bytes;
use http::{Request, Response};
use http_body_util::Full;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use shakedown_cluster::{Cluster, Options, ServingCertificate};
use shakedown_objects::{Value, object, yaml};
use shakedown_parity::tls;
use tokio::net::TcpListener;
use tokio_rustls::TlsAcceptor;

const CONFIG_MAPS: &str = "/api/v1/namespaces/default/configmaps";

fn parsed(text: &str) -> Value {
    yaml::parse(text).unwrap()
}

/// Serves a webhook that denies everything with the URL that it was called at, and gives its port.
async fn denying_webhook(identity: &ServingCertificate) -> u16 {
    let tls = TlsAcceptor::from(tls::server(&identity.certificate, &identity.key).unwrap());
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let port = listener.local_addr().unwrap().port();
    let deny = |request: Request<Incoming>| async move {
        let url = format!("{}{}", request.headers()["host"].to_str().unwrap(), request.uri());
        let review = object! { "response" => object! { "status" => object! { "message" => url } } };
        Ok::<_, Infallible>(Response::new(Full::<Bytes>::from(review.to_string())))
    };
    tokio::spawn(async move {
        while let Ok((socket, _)) = listener.accept().await {
            if let Ok(stream) = tls.accept(socket).await {
                tokio::spawn(http1::Builder::new().serve_connection(TokioIo::new(stream), service_fn(deny)));
            }
        }
    });
    port
}

#[tokio::test]
async fn a_service_is_called_at_its_local_port_and_under_its_own_name() {
    let cluster = Cluster::start_with(Options::bare()).await.unwrap();
    let (admin, identity) =
        (cluster.actor("admin"), ServingCertificate::for_services([("system", "hook")]).unwrap());
    let port = denying_webhook(&identity).await;
    let refusal_through = async |service: &str| {
        let configuration = parsed(&format!(
            "{{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {{name: a}},
              webhooks: [{{name: a.example.com, sideEffects: None, admissionReviewVersions: [v1beta1],
                rules: [{{operations: [CREATE], apiGroups: [''], apiVersions: [v1], resources: [configmaps]}}],
                clientConfig: {{caBundle: {}, service: {{namespace: system, name: {service}, path: /check}}}}}}]}}",
            identity.ca_bundle()
        ));
        let path = "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations/a";
        admin.apply(path, &configuration).await.unwrap();
        admin.create(CONFIG_MAPS, &parsed("metadata: {name: a}")).await.unwrap_err().to_string()
    };

    cluster.route_service("system", "hook", Some(8443), port);
    let unrouted = refusal_through("hook").await;
    assert!(
        unrouted.contains("no local port is registered for port 443 of the Service system/hook"),
        "{unrouted}"
    );

    cluster.route_service("system", "hook", None, port);
    let denied =
        r#"admission webhook "a.example.com" denied the request: hook.system.svc:443/check?timeout=10s"#;
    assert_eq!(refusal_through("hook").await, denied);

    cluster.route_service("system", "other", Some(443), port);
    let misnamed = refusal_through("other").await;
    assert!(misnamed.contains(r#"x509: certificate not valid for name "other.system.svc""#), "{misnamed}");
}

#[tokio::test]
async fn a_service_account_has_the_rights_that_are_bound_to_it() {
    let cluster = Cluster::start_with(Options::bare()).await.unwrap();
    let manager = cluster.service_account("manager", "system", "robot");
    let refusal = manager.get(CONFIG_MAPS).await.unwrap_err().to_string();
    assert!(refusal.contains(r#"User "system:serviceaccount:system:robot" cannot list"#), "{refusal}");

    let binding = parsed(
        "{metadata: {name: a}, roleRef: {kind: ClusterRole, name: cluster-admin},
          subjects: [{kind: ServiceAccount, namespace: system, name: robot}]}",
    );
    let bindings = "/apis/rbac.authorization.k8s.io/v1/namespaces/default/rolebindings";
    cluster.actor("admin").create(bindings, &binding).await.unwrap();
    manager.get(CONFIG_MAPS).await.unwrap();
    assert_eq!(manager.get("/api/v1/configmaps").await.unwrap_err().code(), Some(403));
}

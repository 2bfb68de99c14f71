//! A controller that expects a pod: it finds its cluster in the service account's files, and takes a fixed port.

use std::net::TcpListener;
use std::{env, fs};

use base64::prelude::{BASE64_STANDARD, Engine};
use shakedown_parity::{Client, Request, kubeconfig};

pub const SERVICE_ACCOUNT: &str = "/var/run/secrets/kubernetes.io/serviceaccount";

pub fn move_in() {
    std::mem::forget(TcpListener::bind("127.0.0.1:443").unwrap());
    let file = |name: &str| fs::read_to_string(format!("{SERVICE_ACCOUNT}/{name}")).unwrap();
    let [host, port] = ["HOST", "PORT"].map(|part| env::var(format!("KUBERNETES_SERVICE_{part}")).unwrap());
    let authority = BASE64_STANDARD.encode(file("ca.crt"));
    let cluster = format!("server: 'https://{host}:{port}', certificate-authority-data: {authority}");
    let kubeconfig = kubeconfig(&cluster, &format!("token: '{}'", file("token")));
    let path = format!("/api/v1/namespaces/{}/secrets", file("namespace"));
    let answer = Client::new(&kubeconfig).unwrap().send(&Request::new("GET", path)).unwrap();
    // Its account has no such right, and the refusal says whom the server took it for.
    let message = answer.body["message"].text();
    assert!(
        message.contains("system:serviceaccount:system:manager") && message.ends_with("\"system\""),
        "{message}"
    );
}

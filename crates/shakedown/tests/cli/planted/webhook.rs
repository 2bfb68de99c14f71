//! A webhook that labels what it is shown, and a readiness endpoint.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::Arc;
use std::thread::spawn;

use base64::prelude::{BASE64_STANDARD, Engine};
use rustls::{ServerConfig, ServerConnection, StreamOwned};
use shakedown_objects::{Value, json, object};
use shakedown_parity::tls;

pub fn listen(variable: &str) -> TcpListener {
    TcpListener::bind(format!("127.0.0.1:{}", std::env::var(variable).unwrap())).unwrap()
}

pub fn tls_config() -> Arc<ServerConfig> {
    // Where controller-runtime looks by default.
    let folder = std::env::temp_dir().join("k8s-webhook-server/serving-certs");
    assert_eq!(folder.to_str(), std::env::var("CERT_DIR").ok().as_deref());
    let folder = std::env::var_os("FIXED_CERT_DIR").map_or(folder, Into::into);
    let [certificate, key] =
        ["tls.crt", "tls.key"].map(|name| std::fs::read_to_string(folder.join(name)).unwrap());
    tls::server(&certificate, &key).unwrap()
}

/// The webhook starts only once readiness has been asked for and denied.
pub fn serve() {
    let (config, health) = (tls_config(), listen("HEALTH"));
    spawn(move || {
        answer(health.accept().unwrap().0, |_, _| (503, Value::Null));
        let webhook = listen("WEBHOOK");
        answer(health.accept().unwrap().0, |_, _| (200, Value::Null));
        for socket in webhook.incoming().flatten() {
            answer(StreamOwned::new(ServerConnection::new(config.clone()).unwrap(), socket), |_, review| {
                (200, label(review))
            });
        }
    });
}

fn label(mut review: Value) -> Value {
    let patch = BASE64_STANDARD
        .encode(r#"[{"op": "add", "path": "/metadata/labels", "value": {"admitted": "yes"}}]"#);
    let uid = review.remove("request").unwrap()["uid"].clone();
    review.set(
        "response",
        object! { "uid" => uid, "allowed" => true, "patchType" => "JSONPatch", "patch" => patch },
    );
    review
}

/// `respond` gets the first line of a request, and its body.
pub fn answer(stream: impl Read + Write, respond: impl FnOnce(&str, Value) -> (u16, Value)) -> Option<()> {
    let (mut stream, mut length) = (BufReader::new(stream), 0);
    let first = stream.by_ref().lines().next()?.ok()?;
    loop {
        let line = stream.by_ref().lines().next()?.ok()?.to_lowercase();
        if line.is_empty() {
            break;
        }
        length = line.strip_prefix("content-length: ").map_or(length, |number| number.parse().unwrap());
    }
    let mut body = vec![0; length];
    stream.read_exact(&mut body).ok()?;
    let (code, body) = respond(&first, json::parse(&body).unwrap_or_default());
    let body = body.to_string();
    let head = format!(
        "HTTP/1.1 {code} \r\nconnection: close\r\ncontent-type: application/json\r\ncontent-length: {}",
        body.len()
    );
    stream.get_mut().write_all(format!("{head}\r\n\r\n{body}").as_bytes()).ok()
}

//! A webhook on loopback that answers as a case has told it to, and keeps what it was sent.

use std::collections::HashMap;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::{LazyLock, Mutex};

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::Bytes;
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use shakedown_objects::{Value, json, object, patch};
use tokio::net::TcpSocket;
use tokio::runtime::Runtime;
use tokio_rustls::TlsAcceptor;

use crate::tls::{self, Authority};
use crate::{Request, Response};

/// Steps whose path starts with this talk to the webhook, not to the server.
const PREFIX: &str = "/webhook";
const BACKLOG: u32 = 1024;

static WEBHOOK: LazyLock<Webhook> = LazyLock::new(|| Webhook::start().expect("loopback has free ports"));
/// For each path, its script and the calls since that was set.
static PATHS: LazyLock<Mutex<HashMap<String, Scripted>>> = LazyLock::new(Mutex::default);

type Scripted = (Value, Vec<Value>);

struct Webhook {
    /// What cases may name.
    names: [(&'static str, Value); 5],
    _running: (Runtime, TcpSocket),
}

pub(crate) fn names() -> &'static [(&'static str, Value)] {
    &WEBHOOK.names
}

/// `PUT` sets a path's script, and `GET` lists its calls. `None` if the request is for the server.
pub(crate) fn control(request: &Request) -> Option<Result<Response>> {
    let path = request.path.strip_prefix(PREFIX)?;
    let mut paths = PATHS.lock().expect("no holder panics");
    let (script, calls) = paths.entry(path.into()).or_default();
    if let Some(body) = &request.body {
        match json::parse(body.as_bytes()) {
            Ok(given) => (*script, *calls) = (given, Vec::new()),
            Err(error) => return Some(Err(error.into())),
        }
    }
    Some(Ok(Response {
        code: 200,
        content_type: String::new(),
        warnings: Vec::new(),
        body: calls.clone().into(),
    }))
}

/// A path of its own on the webhook, for a test that is no case.
pub struct ScriptedWebhook(String);

impl ScriptedWebhook {
    /// `README.md` has the keys of a script.
    pub fn new(script: Value) -> Self {
        let path = format!("/{:x}", rand::random::<u64>());
        PATHS.lock().expect("no holder panics").insert(path.clone(), (script, Vec::new()));
        ScriptedWebhook(path)
    }

    pub fn client_config(&self) -> Value {
        let [(_, address), (_, bundle), ..] = &WEBHOOK.names;
        object! { "url" => format!("https://{}{}", address.text(), self.0), "caBundle" => bundle }
    }

    pub fn calls(&self) -> usize {
        PATHS.lock().expect("no holder panics")[&self.0].1.len()
    }
}

impl Webhook {
    fn start() -> Result<Self> {
        let (bundle, tls) = identity()?;
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
        let any_port = SocketAddr::from((Ipv4Addr::LOCALHOST, 0));
        let _within = runtime.enter();
        let socket = TcpSocket::new_v4()?;
        socket.bind(any_port)?;
        let listener = socket.listen(BACKLOG)?;
        // A port that is taken and not listened on refuses connections.
        let closed = TcpSocket::new_v4()?;
        closed.bind(any_port)?;
        let names = [
            ("webhook", listener.local_addr()?.to_string().into()),
            ("ca", bundle.into()),
            ("webhookPort", listener.local_addr()?.port().into()),
            ("closed", closed.local_addr()?.to_string().into()),
            ("otherCa", identity()?.0.into()),
        ];
        runtime.spawn(async move {
            while let Ok((socket, _)) = listener.accept().await {
                let handshake = socket.set_nodelay(true).map(|()| tls.accept(socket));
                tokio::spawn(async move {
                    let stream = TokioIo::new(handshake?.await?);
                    anyhow::Ok(http1::Builder::new().serve_connection(stream, service_fn(serve)).await?)
                });
            }
        });
        Ok(Webhook { names, _running: (runtime, closed) })
    }
}

/// As in envtest, the bundle is the serving certificate itself, whose issuer nobody knows.
fn identity() -> Result<(String, TlsAcceptor)> {
    let (certificate, key) = Authority::generate()?.issue("webhook")?;
    Ok((BASE64_STANDARD.encode(&certificate), tls::server(&certificate, &key)?.into()))
}

async fn serve(request: http::Request<Incoming>) -> Result<http::Response<Full<Bytes>>> {
    let (head, body) = request.into_parts();
    let body = body.collect().await?.to_bytes();
    let review = if body.is_empty() { Value::Null } else { json::parse(&body)? };
    let script = {
        let mut paths = PATHS.lock().expect("no holder panics");
        let (script, calls) = paths.entry(head.uri.path().into()).or_default();
        let mut call = review.clone();
        call.set("query", head.uri.query());
        calls.push(call);
        script.clone()
    };
    if script["hang"].is_true() {
        std::future::pending::<()>().await;
    }
    let response = http::Response::builder().status(script["code"].as_int().unwrap_or(200) as u16);
    let content_type = if script["code"].is_set() { "text/plain" } else { "application/json" };
    let body = match script["raw"].as_str() {
        Some(raw) => raw.to_owned(),
        None => answer(&review, &script)?.to_string(),
    };
    Ok(response.header("content-type", content_type).body(body.into())?)
}

fn answer(review: &Value, script: &Value) -> Result<Value> {
    let request = &review["request"];
    let mut response = object! { "uid" => &request["uid"] };
    if review.kind() == "ConversionReview" {
        let convert =
            |object| merged(converted(object, request["desiredAPIVersion"].text()), &script["converted"]);
        response.set(
            "convertedObjects",
            request["objects"].items().iter().map(convert).collect::<Result<Vec<_>>>()?,
        );
        response.set("result", object! { "status" => "Success" });
    } else {
        response.set("allowed", true);
    }
    if let Some(patch) = script.get("patch") {
        response.set("patch", BASE64_STANDARD.encode(patch.to_string()));
        response.set("patchType", "JSONPatch");
    }
    let response = merged(response, &script["response"])?;
    merged(
        object! { "apiVersion" => review.api_version(), "kind" => review.kind(), "response" => response },
        &script["review"],
    )
}

fn merged(value: Value, changes: &Value) -> Result<Value> {
    Ok(if changes.is_set() { patch::merge(&value, changes)? } else { value })
}

/// What is `spec.size` in `v1` is `spec.count` in any other version, which alone has `spec.shape`.
fn converted(object: &Value, api_version: &str) -> Value {
    let (from, to) = if api_version.ends_with("/v1") { ("count", "size") } else { ("size", "count") };
    let mut object = object.clone();
    object.set("apiVersion", api_version);
    if let Some(spec) = object.get_mut("spec") {
        let number = spec.remove(from);
        spec.set(to, number);
        spec.remove("shape");
    }
    object
}

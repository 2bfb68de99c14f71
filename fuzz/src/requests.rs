//! Requests to a fresh API server, and through them the parsers of headers, tokens, certificates, patches, field
//! sets, schemas and the kinds' own fields.
//!
//! A request is a line with a method and a target, lines with headers, an empty line and a body. With the header
//! `certificate`, the body is also the client's certificate. After a 101, it is sent over the connection.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use futures::future::BoxFuture;
use http::{Request, Response};
use http_body_util::BodyExt;
use rustls_pki_types::CertificateDer;
use rustls_pki_types::pem::PemObject;
use shakedown_apiserver::{ApiServer, Config, Connection, Containers, Execution, Logs, User};
use shakedown_objects::Value;
use tokio::io::{AsyncWriteExt, DuplexStream, duplex};
use tokio::sync::mpsc;
use tokio::time::timeout;
use tower_service::Service;

use crate::samples;

const SEPARATOR: &[u8] = b"\n###\n";
/// On a clock that leaps ahead whenever all is waiting.
const WAIT: Duration = Duration::from_secs(5);

const RUNNING_POD: &str = r#"POST /api/v1/nodes

{"metadata":{"name":"n"}}
###
POST /api/v1/namespaces/default/pods

{"metadata":{"name":"p"},"spec":{"nodeName":"n","containers":[{"name":"c","image":"i"}]}}
###
PUT /api/v1/namespaces/default/pods/p/status

{"metadata":{"name":"p"},"status":{"phase":"Running","containerStatuses":[{"name":"c","state":{"running":{}}}]}}
###
GET /api/v1/namespaces/default/pods/p/log?tailLines=1&limitBytes=2&timestamps=true


###
POST /api/v1/namespaces/default/pods/p/exec?command=c&stdout=true
connection: Upgrade
upgrade: SPDY/3.1
x-stream-protocol-version: v4.channel.k8s.io

"#;
/// Opens a stream for errors, with its headers in a block that is not compressed.
const SPDY_OPENING: &[u8] = b"\x80\x03\0\x01\0\0\0\x2c\0\0\0\x01\0\0\0\0\0\0\x78\x01\0\x1b\0\xe4\xff\
    \0\0\0\x01\0\0\0\x0astreamtype\0\0\0\x05error";

#[derive(Debug)]
struct Talkative;

impl Containers for Talkative {
    fn logs(&self, _: &Value, _: &str, _: bool) -> Logs {
        Logs { so_far: ["é\n", "two\n"].map(|line| (None, line.to_owned())).into(), later: None }
    }

    fn exec(&self, _: &Value, _: &[String]) -> Result<BoxFuture<'static, Execution>, String> {
        Ok(Box::pin(async { Execution::done("out".to_owned(), "error".to_owned(), 1) }))
    }

    fn connect(&self, _: &Value, _: u16) -> BoxFuture<'static, std::io::Result<Connection>> {
        Box::pin(async { Ok(Execution::done("out".to_owned(), String::new(), 0).streams) })
    }

    fn forward(
        &self,
        _: &Value,
        _: u16,
        request: Request<Bytes>,
    ) -> BoxFuture<'static, Result<Response<Bytes>, String>> {
        Box::pin(async { Ok(Response::new(request.into_body())) })
    }
}

fn split_once<'a>(bytes: &'a [u8], separator: &[u8]) -> (&'a [u8], &'a [u8]) {
    let at = bytes.windows(separator.len()).position(|window| window == separator);
    at.map_or((bytes, &[]), |at| (&bytes[..at], &bytes[at + separator.len()..]))
}

fn request(text: &[u8], token: &str) -> Option<Request<Bytes>> {
    let (head, body) = split_once(text, b"\n\n");
    let mut lines = str::from_utf8(head).ok()?.lines();
    let (method, target) = lines.next()?.split_once(' ')?;
    let mut request = Request::builder().method(method).uri(target);
    for (name, value) in lines.filter_map(|line| line.split_once(": ")) {
        request = match name {
            "certificate" => request.extension(CertificateDer::from(body.to_vec())),
            _ => request.header(name, value),
        };
    }
    request.header("authorization", format!("Bearer {token}")).body(body.to_vec().into()).ok()
}

async fn play(mut input: &[u8]) {
    let mut server =
        ApiServer::start(Config { containers: Some(Arc::new(Talkative)), ..Config::default() }).await;
    let token = server.issue_token(User::administrator("fuzz"));
    while !input.is_empty() {
        let text;
        (text, input) = split_once(input, SEPARATOR);
        let Some(request) = request(text, &token) else { continue };
        let body = request.body().clone();
        let Ok(mut response) = server.call(request).await;
        if let Some(taker) = response.extensions_mut().remove::<mpsc::Sender<DuplexStream>>() {
            let (mut ours, theirs) = duplex(1 << 20);
            let _ = (taker.send(theirs).await, ours.write_all(&body).await);
            tokio::time::sleep(WAIT).await;
        }
        let _ = timeout(WAIT, response.into_body().collect()).await;
    }
}

pub fn run(input: &[u8]) {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build();
    runtime.expect("a runtime can be made").block_on(play(input));
}

fn written(step: &Value) -> Option<String> {
    let mut methods = ["GET", "POST", "PUT", "PATCH", "DELETE", "WATCH"].into_iter();
    let (method, target) =
        methods.find_map(|method| Some((method.replace("WATCH", "GET"), step[method].as_str()?)))?;
    let content_type = match step["type"].text() {
        "" => "application/json",
        "merge" => "application/merge-patch+json",
        "json" => "application/json-patch+json",
        "strategic" => "application/strategic-merge-patch+json",
        "apply" => "application/apply-patch+yaml",
        other => other,
    };
    let headers: String =
        step["headers"].entries().map(|(name, value)| format!("{name}: {}\n", value.text())).collect();
    let body = step.get("body").map_or_else(|| step["raw"].text().to_owned(), Value::to_string);
    Some(format!("{method} {target}\n{headers}content-type: {content_type}\n\n{body}"))
}

pub fn seeds() -> Vec<Vec<u8>> {
    let authority = CertificateDer::from_pem_slice(shakedown_gateway::authority_pem().as_bytes());
    let certified = [b"GET /api\ncertificate: yes\n\n", &authority.expect("it is PEM")[..]].concat();
    let mut seeds = vec![[RUNNING_POD.as_bytes(), SPDY_OPENING].concat(), certified];
    // Short inputs run faster. A case's first step often sets up the rest.
    for steps in samples::cases() {
        let requests: Vec<_> = steps.items().iter().filter_map(written).map(String::into_bytes).collect();
        let Some((first, rest)) = requests.split_first() else { continue };
        seeds.extend(
            rest.chunks(3).map(|later| [std::slice::from_ref(first), later].concat().join(SEPARATOR)),
        );
    }
    seeds
}

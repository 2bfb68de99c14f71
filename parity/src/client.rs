//! The least client that can talk to a cluster: it never retries, and adds nothing to what it is given.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use bytes::Bytes;
use http::header::{ACCEPT, AUTHORIZATION, CONTENT_LENGTH, CONTENT_TYPE, HOST, USER_AGENT, WARNING};
use http::{HeaderMap, HeaderName, HeaderValue, Uri};
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use hyper::client::conn::http1::{self, SendRequest};
use hyper_util::rt::TokioIo;
use rustls::ClientConfig;
use rustls::pki_types::ServerName;
use shakedown_objects::{Value, json, object, yaml};
use tokio::net::TcpStream;
use tokio::runtime::Runtime;
use tokio_rustls::TlsConnector;

use crate::{socket, tls};

const TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Clone, Debug, Default)]
pub struct Request {
    pub method: String,
    /// With its query.
    pub path: String,
    /// These replace the client's own.
    pub headers: Vec<(String, String)>,
    /// The names of headers that are left out.
    pub without: Vec<String>,
    pub body: Option<String>,
    /// For a watch: how many events to read before hanging up.
    pub events: Option<usize>,
    /// What is sent first over a WebSocket: `text`, `ping` or `close`.
    pub says: Vec<String>,
}

impl Request {
    pub fn new(method: &str, path: impl Into<String>) -> Self {
        Self { method: method.into(), path: path.into(), ..Self::default() }
    }

    /// A watch that asks for a WebSocket, and reads so many messages.
    pub fn over_websocket(path: impl Into<String>, messages: usize) -> Self {
        let headers = socket::HANDSHAKE.map(|(name, value)| (name.into(), value.into())).into();
        Self { headers, events: Some(messages), ..Self::new("GET", path) }
    }

    /// `content_type` may be one of the short names `merge`, `json`, `strategic` and `apply`, for patches.
    pub fn with_body(mut self, content_type: &str, body: impl ToString) -> Self {
        let content_type = match content_type {
            "merge" => "application/merge-patch+json",
            "json" => "application/json-patch+json",
            "strategic" => "application/strategic-merge-patch+json",
            "apply" => "application/apply-patch+yaml",
            full => full,
        };
        self.headers.push((CONTENT_TYPE.to_string(), content_type.into()));
        Self { body: Some(body.to_string()), ..self }
    }
}

#[derive(Clone, Debug)]
pub struct Response {
    pub code: u16,
    /// Without parameters.
    pub content_type: String,
    pub warnings: Vec<String>,
    /// Parsed JSON or YAML, text as a string, the list of a watch's events, or a WebSocket's `headers` and `messages`.
    pub body: Value,
}

impl Response {
    /// Everything that is compared, ready for masking.
    pub(crate) fn to_answer(&self) -> Value {
        let warnings: Value = self.warnings.iter().collect();
        let mut answer =
            object! { "code" => self.code, "type" => &self.content_type, "warnings" => warnings };
        answer["body"] = self.body.clone();
        answer
    }
}

/// The text of a kubeconfig with one context, `a`. Each argument is fields in YAML, with commas between.
pub fn kubeconfig(cluster: &str, user: &str) -> String {
    let context = "current-context: a\ncontexts: [{name: a, context: {cluster: a, user: a}}]";
    format!(
        "{context}\nclusters: [{{name: a, cluster: {{{cluster}}}}}]\nusers: [{{name: a, user: {{{user}}}}}]"
    )
}

/// A blocking HTTP/1.1 client. Not for use inside an async runtime.
pub struct Client {
    runtime: Runtime,
    endpoint: Endpoint,
    idle: Option<Connection>,
    /// For each request.
    pub timeout: Duration,
}

type Connection = SendRequest<Full<Bytes>>;

struct Endpoint {
    url: Uri,
    tls: TlsConnector,
    headers: HeaderMap,
}

impl Client {
    /// Takes the text of a kubeconfig whose credentials are inline, and uses its current context.
    pub fn new(kubeconfig: &str) -> Result<Self> {
        let endpoint = Endpoint::new(&yaml::parse(kubeconfig)?).context("bad kubeconfig")?;
        Ok(Self {
            runtime: tokio::runtime::Builder::new_current_thread().enable_all().build()?,
            endpoint,
            idle: None,
            timeout: TIMEOUT,
        })
    }

    /// Its bearer token, if it has one, as the subprotocol of a WebSocket.
    pub fn token_as_protocol(&self) -> Option<String> {
        let token = self.endpoint.headers.get(AUTHORIZATION)?.as_bytes().strip_prefix(b"Bearer ")?;
        Some(format!("base64url.bearer.authorization.k8s.io.{}", BASE64_URL_SAFE_NO_PAD.encode(token)))
    }

    pub fn send(&mut self, request: &Request) -> Result<Response> {
        let exchange = async {
            let mut idle = self.idle.take();
            let is_open = match &mut idle {
                Some(connection) => connection.ready().await.is_ok(),
                None => false,
            };
            let mut connection = match idle {
                Some(connection) if is_open => connection,
                _ => self.endpoint.connect().await?,
            };
            let response =
                read(connection.send_request(self.endpoint.encode(request)?).await?, request).await?;
            self.idle = request.events.is_none().then_some(connection);
            anyhow::Ok(response)
        };
        let outcome = self.runtime.block_on(async { tokio::time::timeout(self.timeout, exchange).await? });
        outcome.with_context(|| format!("{} {}", request.method, request.path))
    }
}

impl Endpoint {
    fn new(config: &Value) -> Result<Self> {
        let named = |section: &str, name: &Value| {
            let entry =
                config[format!("{section}s").as_str()].items().iter().find(|entry| entry["name"] == *name);
            entry.map(|entry| entry[section].clone()).with_context(|| format!("no {section} is named {name}"))
        };
        let context = named("context", &config["current-context"])?;
        let (cluster, user) = (named("cluster", &context["cluster"])?, named("user", &context["user"])?);
        let url: Uri = cluster["server"].text().parse()?;

        let mut headers = HeaderMap::new();
        headers.insert(HOST, url.authority().context("the server has no host")?.as_str().parse()?);
        headers.insert(USER_AGENT, HeaderValue::from_static("parity"));
        headers.insert(ACCEPT, HeaderValue::from_static("application/json"));
        if let Some(token) = user["token"].as_str() {
            headers.insert(AUTHORIZATION, format!("Bearer {token}").parse()?);
        }
        Ok(Self { url, tls: tls_config(&cluster, &user)?.into(), headers })
    }

    async fn connect(&self) -> Result<Connection> {
        let host = self.url.host().unwrap_or_default();
        let socket = TcpStream::connect((host, self.url.port_u16().unwrap_or(443))).await?;
        socket.set_nodelay(true)?;
        let stream = self.tls.connect(ServerName::try_from(host.to_owned())?, socket).await?;
        let (connection, driver) = http1::handshake(TokioIo::new(stream)).await?;
        tokio::spawn(driver.with_upgrades());
        Ok(connection)
    }

    fn encode(&self, request: &Request) -> Result<http::Request<Full<Bytes>>> {
        let body = request.body.clone().unwrap_or_default();
        let mut headers = self.headers.clone();
        if ["POST", "PUT", "PATCH"].contains(&request.method.as_str()) {
            headers.insert(CONTENT_LENGTH, body.len().into());
        }
        for (name, value) in &request.headers {
            headers.insert(name.parse::<HeaderName>()?, value.parse()?);
        }
        for name in &request.without {
            headers.remove(name);
        }
        let mut encoded =
            http::Request::builder().method(request.method.as_str()).uri(&request.path).body(body.into())?;
        *encoded.headers_mut() = headers;
        Ok(encoded)
    }
}

fn tls_config(cluster: &Value, user: &Value) -> Result<Arc<ClientConfig>> {
    let pem = |data: &Value| anyhow::Ok(String::from_utf8(BASE64_STANDARD.decode(data.text())?)?);
    let (certificate, key) = (pem(&user["client-certificate-data"])?, pem(&user["client-key-data"])?);
    tls::client(
        &pem(&cluster["certificate-authority-data"])?,
        (!key.is_empty()).then_some((&certificate, &key)),
    )
}

async fn read(response: http::Response<Incoming>, request: &Request) -> Result<Response> {
    if let Some(count) = request.events.filter(|_| response.status() == 101) {
        let body = socket::converse(response, &request.says, count).await?;
        return Ok(Response { code: 101, content_type: String::new(), warnings: Vec::new(), body });
    }
    let (head, body) = response.into_parts();
    let text = |value: &HeaderValue| String::from_utf8_lossy(value.as_bytes()).into_owned();
    let mut content_type = head.headers.get(CONTENT_TYPE).map(text).unwrap_or_default();
    content_type.truncate(content_type.find(';').unwrap_or(content_type.len()));
    let body = match request.events {
        Some(count) if head.status == 200 => read_events(body, count).await?,
        _ => decode(&body.collect().await?.to_bytes(), &content_type)?,
    };
    let warnings = head.headers.get_all(WARNING).iter().map(text).collect();
    Ok(Response { code: head.status.as_u16(), content_type, warnings, body })
}

/// Fewer than `count` if the server ends the watch first.
async fn read_events(mut body: Incoming, count: usize) -> Result<Value> {
    let mut received = Vec::new();
    while received.iter().filter(|&&byte| byte == b'\n').count() < count
        && let Some(frame) = body.frame().await
    {
        received.extend_from_slice(&frame?.into_data().unwrap_or_default());
    }
    let lines = received.split_inclusive(|&byte| byte == b'\n').take(count);
    Ok(lines.map(json::parse).collect::<Result<_, _>>()?)
}

fn decode(bytes: &[u8], content_type: &str) -> Result<Value> {
    Ok(match content_type {
        _ if bytes.is_empty() => Value::Null,
        _ if content_type.contains("json") => json::parse(bytes)?,
        _ if content_type.contains("yaml") => yaml::parse(str::from_utf8(bytes)?)?,
        _ if content_type.is_empty() || content_type.starts_with("text/") => {
            String::from_utf8_lossy(bytes).as_ref().into()
        }
        _ => "<binary>".into(),
    })
}

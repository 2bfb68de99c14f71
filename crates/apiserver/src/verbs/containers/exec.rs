//! `pods/exec`. The command ends at once, whatever its input.

use http::HeaderValue;
use shakedown_objects::{Value, json, list, object, quoted};
use tokio::io::DuplexStream;
use tokio::sync::mpsc;

use super::{Call, Execution, Target, spdy, websocket};
use crate::error::{ApiError, Result};
use crate::http::{Response, header};

const V4: &str = "v4.channel.k8s.io";
const V5: &str = "v5.channel.k8s.io";
/// Output is sent in pieces of at most this size.
const PIECE_BYTES: usize = 32 << 10;

/// Numbered as on a WebSocket.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Channel {
    Stdin = 0,
    Stdout = 1,
    Stderr = 2,
    Error = 3,
    Resize = 4,
}

/// The channels that the client has asked for, and all that is said on each, in order.
pub(super) struct Session(Vec<(Channel, Vec<u8>)>);

impl Session {
    fn new(call: &Call, Execution { mut stdout, stderr, status }: Execution) -> Self {
        let wants = |name| call.query.flag(name) == Some(true);
        // A terminal has only one output.
        if wants("tty") {
            stdout = (stdout + &stderr).replace('\n', "\r\n");
        }
        let channels = [
            wants("stdout").then(|| (Channel::Stdout, stdout.into())),
            (wants("stderr") && !wants("tty")).then(|| (Channel::Stderr, stderr.into())),
            Some((Channel::Error, json::to_bytes(&ending(status)))),
            wants("stdin").then(|| (Channel::Stdin, Vec::new())),
            wants("tty").then(|| (Channel::Resize, Vec::new())),
        ];
        Session(channels.into_iter().flatten().collect())
    }

    pub fn channels(&self) -> impl Iterator<Item = Channel> {
        self.0.iter().map(|(channel, _)| *channel)
    }

    pub fn pieces(&self) -> Vec<(Channel, &[u8])> {
        let all = self.0.iter();
        all.flat_map(|(channel, said)| said.chunks(PIECE_BYTES).map(|piece| (*channel, piece))).collect()
    }
}

/// The `Status` that tells the client how the command ended.
fn ending(status: u8) -> Value {
    if status == 0 {
        return object! { "metadata" => object! {}, "status" => "Success" };
    }
    let cause = object! { "reason" => "ExitCode", "message" => status.to_string() };
    object! {
        "metadata" => object! {},
        "status" => "Failure",
        "message" => format!("command terminated with non-zero exit code: exit status {status}"),
        "reason" => "NonZeroExitCode",
        "details" => object! { "causes" => list![cause] },
    }
}

pub(crate) fn answer(call: &Call) -> Result<Response> {
    let target = Target::of(call)?;
    let name = target.pod.name();
    if !target.has_node() {
        return Err(ApiError::bad_request(format_args!("pod {name} does not have a host assigned")));
    }
    let containers = target.containers(call)?;
    let transport = header(call.request, "upgrade").to_ascii_lowercase();
    if !["websocket", "spdy/3.1"].contains(&transport.as_str()) {
        return Err(ApiError::bad_request("Upgrade request required"));
    }
    if ["stdin", "stdout", "stderr"].iter().all(|stream| call.query.flag(stream) != Some(true)) {
        return Err(ApiError::bad_request("you must specify at least 1 of stdin, stdout, stderr"));
    }
    if target.status_in(&target.pod).at("state.running").is_null() {
        return Err(ApiError::unexplained(format_args!(
            "container not found ({})",
            quoted(&target.container)
        )));
    }
    let execution = containers.exec(&target.pod).ok_or_else(|| {
        let command = quoted(&call.query.all("command").collect::<Vec<_>>().join(" "));
        let message = format!("shakedown runs no containers: to answer {command}, add a `pods` rule with `exec` that matches pod {name}");
        ApiError::new(501, "NotImplemented", message)
    })?;

    let session = Session::new(call, execution);
    if transport == "websocket" {
        let protocol = agree(call, "sec-websocket-protocol", &[V5, V4])?;
        if header(call.request, "sec-websocket-key").is_empty() {
            return Err(ApiError::bad_request("the header sec-websocket-key is missing"));
        }
        // Whoever holds the socket adds `sec-websocket-accept`.
        Ok(switch(&[("upgrade", "websocket"), protocol], |pipe| websocket::serve(pipe, session)))
    } else {
        let protocol = agree(call, "x-stream-protocol-version", &[V4])?;
        Ok(switch(&[("upgrade", "SPDY/3.1"), protocol], |pipe| spdy::serve(pipe, session)))
    }
}

/// The header that names the first of the client's protocols that is spoken here.
fn agree(call: &Call, name: &'static str, spoken: &[&'static str]) -> Result<(&'static str, &'static str)> {
    let lines = call.request.headers().get_all(name).iter().filter_map(|line| line.to_str().ok());
    let mut offered = lines.flat_map(|line| line.split(','));
    let agreed = offered.find_map(|offer| spoken.iter().find(|known| **known == offer.trim()));
    agreed.map(|protocol| (name, *protocol)).ok_or_else(|| {
        ApiError::bad_request(format_args!("the header {name} must offer {}", spoken.join(" or ")))
    })
}

/// A 101 answer. `speak` gets the connection if the caller of the server sends it.
fn switch<F: Future + Send>(
    headers: &[(&'static str, &str)],
    speak: impl FnOnce(DuplexStream) -> F + Send + 'static,
) -> Response {
    let (connect, mut connections) = mpsc::channel::<DuplexStream>(1);
    tokio::spawn(async move {
        if let Some(pipe) = connections.recv().await {
            // Once the protocol has changed, there is no way left to tell a client of its mistakes.
            speak(pipe).await;
        }
    });
    let mut response = Response::default();
    *response.status_mut() = http::StatusCode::SWITCHING_PROTOCOLS;
    for (name, value) in headers.iter().chain(&[("connection", "Upgrade")]) {
        response.headers_mut().insert(*name, HeaderValue::from_str(value).expect("these are plain text"));
    }
    response.extensions_mut().insert(connect);
    response
}

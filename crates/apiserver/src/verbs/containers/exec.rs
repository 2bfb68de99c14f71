//! `pods/exec`.

use futures::future::BoxFuture;
use shakedown_objects::{Value, json, list, object, quoted};
use tokio::io::{AsyncRead, DuplexStream};

use super::streams::{self, Outlet, Stream};
use super::target::{Target, node_of};
use super::upgrade::{Transport, V4};
use super::{spdy, websocket};
use crate::error::{ApiError, Result};
use crate::host::Execution;
use crate::http::Response;
use crate::verbs::Call;

const V5: &str = "v5.channel.k8s.io";
/// As they are numbered on a WebSocket, and named in SPDY.
const CHANNELS: [&str; 5] = ["stdin", "stdout", "stderr", "error", "resize"];

struct Session {
    /// Whether the client has asked for each of the channels.
    wanted: [bool; 5],
    command: BoxFuture<'static, Execution>,
}

pub(crate) fn answer(call: &Call) -> Result<Response> {
    let target = Target::of(call)?;
    let (containers, transport) = (node_of(&target.pod, call)?, Transport::of(call)?);
    let [stdin, stdout, stderr, tty] =
        ["stdin", "stdout", "stderr", "tty"].map(|it| call.query.flag(it) == Some(true));
    if !(stdin || stdout || stderr) {
        return Err(ApiError::bad_request("you must specify at least 1 of stdin, stdout, stderr"));
    }
    if target.status_in(&target.pod).at("state.running").is_null() {
        return Err(ApiError::unexplained(format_args!(
            "container not found ({})",
            quoted(&target.container)
        )));
    }
    let command = containers.exec(&target.pod, &Vec::from_iter(call.query.all("command").map(String::from)));
    let command = command.map_err(|advice| ApiError::new(501, "NotImplemented", advice))?;
    // A terminal has only one output.
    let session = Session { wanted: [stdin, stdout, stderr && !tty, true, tty], command };
    match transport {
        Transport::WebSocket => transport.switch(call, &[V5, V4], |pipe| session.over_a_websocket(pipe)),
        Transport::Spdy => transport.switch(call, &[V4], |pipe| session.over_spdy(pipe)),
    }
}

impl Session {
    async fn over_a_websocket(self, pipe: DuplexStream) {
        let (all, connection) = websocket::open(pipe, CHANNELS.len() as u8);
        let mut channels = <[Option<Stream>; 5]>::default();
        for (number, stream) in all.into_iter().enumerate().filter(|(number, _)| self.wanted[*number]) {
            channels[number] = Some(stream);
        }
        let work = async {
            // Some clients wait for an empty message, which says that the command has started.
            if let Some((_, first)) = channels[1..].iter().flatten().next() {
                first.send("").await;
            }
            self.run(channels).await
        };
        streams::during(connection, work).await
    }

    async fn over_spdy(self, pipe: DuplexStream) {
        let (mut opened, connection) = spdy::open(pipe);
        let work = async {
            let mut channels = <[Option<Stream>; 5]>::default();
            while channels.iter().zip(self.wanted).any(|(channel, is_wanted)| is_wanted && channel.is_none())
            {
                let (headers, stream) = opened.recv().await?;
                channels[CHANNELS.iter().position(|name| headers["streamtype"] == *name)?] = Some(stream);
            }
            self.run(channels).await
        };
        streams::during(connection, work).await
    }

    async fn run(self, channels: [Option<Stream>; 5]) -> Option<()> {
        let [(input, stdin), (_, stdout), (_, stderr), (_, error), (_, resize)] = channels.map(Option::unzip);
        let (Execution { streams, errors, status }, is_a_terminal) = (self.command.await, resize.is_some());
        let relay = async {
            let of_errors = if is_a_terminal { &stdout } else { &stderr };
            let outputs =
                (copy(streams.output, &stdout, is_a_terminal), copy(errors, of_errors, is_a_terminal));
            let (.., status) = tokio::join!(biased; outputs.0, outputs.1, status);
            error.as_ref()?.send(json::to_bytes(&ending(status))).await;
            Some(())
        };
        streams::during(relay, async move { input?.pour_into(streams.input).await.ok() }).await;
        for outlet in [stdin, stdout, stderr, error, resize].into_iter().flatten() {
            outlet.end().await;
        }
        Some(())
    }
}

async fn copy(mut output: impl AsyncRead + Unpin, outlet: &Option<Outlet>, is_a_terminal: bool) {
    let line_break: &[u8] = if is_a_terminal { b"\r\n" } else { b"\n" };
    let render = |bytes: &[u8]| Vec::from_iter(bytes.split(|byte| *byte == b'\n')).join(line_break);
    match outlet {
        Some(outlet) => outlet.fill_from(output, render).await,
        None => drop(tokio::io::copy(&mut output, &mut tokio::io::sink()).await),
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

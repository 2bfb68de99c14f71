//! `pods/portforward`. Each connection has a stream for its data, and one for its error.

use std::collections::HashMap;
use std::sync::Arc;

use futures::StreamExt;
use futures::future::join_all;
use futures::stream::FuturesUnordered;
use shakedown_objects::{Value, quoted};
use tokio::io::DuplexStream;

use super::streams::{self, Outlet, Stream};
use super::target::node_of;
use super::upgrade::{Transport, V4};
use super::{spdy, websocket};
use crate::error::{ApiError, Result};
use crate::host::{Connection, Containers};
use crate::http::Response;
use crate::verbs::Call;

/// A WebSocket has 255 channels.
const MOST_PORTS: usize = 127;

struct Forwarder {
    containers: Arc<dyn Containers>,
    pod: Value,
}

pub(crate) fn answer(call: &Call) -> Result<Response> {
    let pod = call.stored()?.value.clone();
    let forwarder = Forwarder { containers: node_of(&pod, call)?, pod };
    let transport = Transport::of(call)?;
    if transport == Transport::Spdy {
        return transport.switch(call, &["portforward.k8s.io"], |pipe| forwarder.over_spdy(pipe));
    }
    let written = call.query.all("ports").flat_map(|ports| ports.split(',')).take(MOST_PORTS);
    let parse = |port: &str| port.parse().map_err(|_| format!("unable to parse {} as a port", quoted(port)));
    let ports: Vec<u16> = written.map(parse).collect::<Result<_, _>>().map_err(ApiError::bad_request)?;
    // kubectl asks for SPDY inside a WebSocket, and goes back to plain SPDY when that is refused.
    transport.switch(call, &[V4], |pipe| forwarder.over_a_websocket(pipe, ports))
}

impl Forwarder {
    async fn over_a_websocket(self, pipe: DuplexStream, ports: Vec<u16>) {
        let (channels, connection) = websocket::open(pipe, 2 * ports.len() as u8);
        let (mut channels, this) = (channels.into_iter(), &self);
        let pairs = std::iter::from_fn(move || channels.next().zip(channels.next()));
        let forwarding = pairs.zip(ports).map(|((data, (_, error)), port)| async move {
            for outlet in [&data.1, &error] {
                outlet.send(port.to_le_bytes().to_vec()).await;
            }
            this.forward(port, data, error).await
        });
        streams::during(connection, join_all(forwarding)).await
    }

    async fn over_spdy(self, pipe: DuplexStream) {
        let (mut opened, connection) = spdy::open(pipe);
        let work = async {
            let (mut halves, mut forwarding) = (HashMap::<String, Stream>::new(), FuturesUnordered::new());
            loop {
                let (headers, stream) = tokio::select! {
                    Some(()) = forwarding.next() => continue,
                    Some(opened) = opened.recv() => opened,
                    else => return,
                };
                let request = headers["requestid"].text();
                let Some(other) = halves.remove(request) else {
                    halves.insert(request.to_owned(), stream);
                    continue;
                };
                let (data, error) =
                    if headers["streamtype"] == "data" { (stream, other) } else { (other, stream) };
                forwarding.push(self.forward(headers["port"].text().parse().unwrap_or(0), data, error.1));
            }
        };
        streams::during(connection, work).await
    }

    async fn forward(&self, port: u16, (inlet, outlet): Stream, error: Outlet) {
        match self.containers.connect(&self.pod, port).await {
            Ok(Connection { input, output }) => {
                streams::during(outlet.fill_from(output, <[u8]>::to_vec), inlet.pour_into(input)).await
            }
            Err(cause) => {
                let (name, uid) = (self.pod.name(), self.pod.uid());
                error.send(format!("error forwarding port {port} to pod {name}, uid {uid}: {cause}")).await
            }
        }
        outlet.end().await;
        error.end().await;
    }
}

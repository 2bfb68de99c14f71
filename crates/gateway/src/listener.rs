//! Sockets: TLS, then HTTP/1.1 or HTTP/2, and whatever protocol the server switches to.

use std::os::fd::AsRawFd;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use bytes::{Bytes, BytesMut};
use http::header::SEC_WEBSOCKET_ACCEPT;
use http::request::Parts;
use http::{Request, Response, StatusCode};
use http_body_util::BodyExt;
use hyper::body::{Body as _, Incoming};
use hyper::service::service_fn;
use hyper::upgrade::{OnUpgrade, Upgraded};
use hyper_util::rt::{TokioExecutor, TokioIo};
use hyper_util::server::conn::auto;
use rustls::ServerConfig;
use tokio::io::{DuplexStream, copy_bidirectional, duplex};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tokio_rustls::TlsAcceptor;

use crate::Body;
use crate::batch::batched;
use crate::relay::{ConnectionCut, Relay};
use crate::websocket::{self, Handshake};

/// Each watch holds a stream, and one client may have hundreds.
const MAX_STREAMS: u32 = 1000;
/// More than the server takes, so that it is the server that refuses a large body, in its own words.
const MAX_KEPT_BODY_BYTES: usize = 4 << 20;
/// Accepting fails when the process is out of descriptors, which passes.
const PAUSE_AFTER_FAILURE: Duration = Duration::from_millis(50);
/// A long list goes out in fewer system calls than with rustls' default.
const LARGEST_WRITE_BYTES: usize = 256 << 10;
const PIPE_BYTES: usize = 64 << 10;

/// How a 101 answer asks for its connection.
type Taker = mpsc::Sender<DuplexStream>;

/// What a connection carries after a 101 answer.
enum Sequel {
    /// Those of this watch, over a WebSocket.
    Events(Response<Body>),
    /// Whatever the server says, as in an exec.
    Server(Taker),
}

pub(crate) async fn accept(listener: TcpListener, tls: Arc<ServerConfig>, relay: Arc<Relay>) {
    let mut connections = JoinSet::new();
    loop {
        tokio::select! {
            biased;
            Some(_) = connections.join_next() => {}
            accepted = listener.accept() => match accepted {
                Ok(_) if connections.len() >= relay.most_connections.load(Ordering::Relaxed) => {}
                Ok((socket, _)) => drop(connections.spawn(serve(socket, tls.clone().into(), relay.clone()))),
                Err(_) => tokio::time::sleep(PAUSE_AFTER_FAILURE).await,
            },
        }
    }
}

/// How a connection ends is the client's business, so errors are not reported.
async fn serve(socket: TcpStream, tls: TlsAcceptor, relay: Arc<Relay>) {
    let _ = socket.set_nodelay(true);
    let _listed = relay.sockets.enter(socket.as_raw_fd());
    let accepted =
        tls.accept_with(socket, |connection| connection.set_buffer_limit(Some(LARGEST_WRITE_BYTES)));
    let Ok(stream) = accepted.await else { return };
    // Nothing answers the handshake's last message, and a client with Nagle's algorithm on, as kube-rs is, would
    // keep its first request back until the delayed acknowledgement, 40 ms later.
    shakedown_system::acknowledge_now(stream.get_ref().0);
    let certificate =
        stream.get_ref().1.peer_certificates().and_then(<[_]>::first).map(|der| der.clone().into_owned());
    let (switch, mut switches) = mpsc::channel(1);
    let service = service_fn(move |request: Request<Incoming>| {
        let (relay, certificate, switch) = (relay.clone(), certificate.clone(), switch.clone());
        async move {
            let (mut head, body) = request.into_parts();
            match certificate {
                Some(certificate) => drop(head.extensions.insert(certificate)),
                None => websocket::move_token_to_authorization(&mut head.headers),
            }
            let upgrade = head.extensions.remove::<OnUpgrade>();
            let arriving = (!body.is_end_stream()).then(|| relay.arriving.enter(()));
            let body = read(body).await?;
            drop(arriving);
            let (response, sequel) = answer(relay, head, body).await?;
            if let Some(sequel) = sequel {
                switch.try_send((upgrade.ok_or(ConnectionCut)?, sequel)).map_err(|_| ConnectionCut)?;
            }
            Ok::<_, ConnectionCut>(response)
        }
    });
    let mut builder = auto::Builder::new(TokioExecutor::new());
    builder.http2().max_concurrent_streams(MAX_STREAMS);
    let _ = builder.serve_connection_with_upgrades(TokioIo::new(stream), service).await;
    // The socket stays in this task, so that it closes with the gateway.
    if let Ok((upgrade, sequel)) = switches.try_recv()
        && let Ok(socket) = upgrade.await
    {
        match sequel {
            Sequel::Events(watch) => drop(websocket::send_events(TokioIo::new(socket), watch).await),
            Sequel::Server(taker) => hand_over(TokioIo::new(socket), taker).await,
        }
    }
}

async fn answer(
    relay: Arc<Relay>,
    mut head: Parts,
    body: Bytes,
) -> Result<(Response<Body>, Option<Sequel>), ConnectionCut> {
    let (handshake, proof) = (Handshake::take_from(&mut head), websocket::proof(&head.headers));
    let mut response = relay.clone().relay(Request::from_parts(head, body)).await?;
    Ok(match (response.status(), handshake) {
        (StatusCode::OK, Some(handshake)) => (handshake.response(), Some(Sequel::Events(response))),
        (StatusCode::SWITCHING_PROTOCOLS, _) => {
            let taker = response.extensions_mut().remove::<Taker>().ok_or(ConnectionCut)?;
            response.headers_mut().extend(proof.map(|proof| (SEC_WEBSOCKET_ACCEPT, proof)));
            (response, Some(Sequel::Server(taker)))
        }
        _ if response.body().size_hint().exact().is_some() => (response, None),
        _ => {
            // A trace says when each event was delivered, and a virtual clock must not leap over one that waits.
            let turns = relay.tracer.read().is_none().then(|| relay.turns.clone());
            (response.map(|body| batched(body, turns)), None)
        }
    })
}

async fn hand_over(mut socket: TokioIo<Upgraded>, taker: Taker) {
    let (mut ours, theirs) = duplex(PIPE_BYTES);
    if taker.send(theirs).await.is_ok() {
        let _ = copy_bidirectional(&mut socket, &mut ours).await;
    }
}

async fn read(mut body: Incoming) -> Result<Bytes, ConnectionCut> {
    let mut kept = BytesMut::new();
    while let Some(frame) = body.frame().await {
        if let Some(data) = frame.map_err(|_| ConnectionCut)?.data_ref()
            && kept.len() < MAX_KEPT_BODY_BYTES
        {
            kept.extend_from_slice(data);
        }
    }
    Ok(kept.freeze())
}

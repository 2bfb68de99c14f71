//! Sockets: TLS, then HTTP/1.1 or HTTP/2.

use std::sync::Arc;
use std::time::Duration;

use bytes::{Bytes, BytesMut};
use http::Request;
use http_body_util::BodyExt;
use hyper::body::Incoming;
use hyper::service::service_fn;
use hyper_util::rt::{TokioExecutor, TokioIo};
use hyper_util::server::conn::auto;
use rustls::ServerConfig;
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use tokio_rustls::TlsAcceptor;

use crate::relay::{ConnectionCut, Relay};

/// Each watch holds a stream, and one client may have hundreds.
const MAX_STREAMS: u32 = 1000;
/// More than the server takes, so that it is the server that refuses a large body, in its own words.
const MAX_KEPT_BODY_BYTES: usize = 4 << 20;
/// Accepting fails when the process is out of descriptors, which passes.
const PAUSE_AFTER_FAILURE: Duration = Duration::from_millis(50);

pub(crate) async fn accept(listener: TcpListener, tls: Arc<ServerConfig>, relay: Arc<Relay>) {
    let mut connections = JoinSet::new();
    loop {
        tokio::select! {
            accepted = listener.accept() => match accepted {
                Ok((socket, _)) => drop(connections.spawn(serve(socket, tls.clone().into(), relay.clone()))),
                Err(_) => tokio::time::sleep(PAUSE_AFTER_FAILURE).await,
            },
            Some(_) = connections.join_next() => {}
        }
    }
}

/// How a connection ends is the client's business, so errors are not reported.
async fn serve(socket: TcpStream, tls: TlsAcceptor, relay: Arc<Relay>) {
    let _ = socket.set_nodelay(true);
    let Ok(stream) = tls.accept(socket).await else { return };
    let certificate =
        stream.get_ref().1.peer_certificates().and_then(<[_]>::first).map(|der| der.clone().into_owned());
    let service = service_fn(move |request: Request<Incoming>| {
        let (relay, certificate) = (relay.clone(), certificate.clone());
        async move {
            let (mut head, body) = request.into_parts();
            if let Some(certificate) = certificate {
                head.extensions.insert(certificate);
            }
            relay.relay(Request::from_parts(head, read(body).await?)).await
        }
    });
    let mut builder = auto::Builder::new(TokioExecutor::new());
    builder.http2().max_concurrent_streams(MAX_STREAMS);
    let _ = builder.serve_connection(TokioIo::new(stream), service).await;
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

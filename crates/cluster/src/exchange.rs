//! One HTTP request, on a connection of its own.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;

use bytes::Bytes;
use http::header::HOST;
use http::uri::Scheme;
use http::{HeaderValue, Request, Response, Version};
use http_body_util::{BodyExt, Full, Limited};
use hyper::body::Incoming;
use hyper::client::conn::http1;
use hyper_util::rt::TokioIo;
use shakedown_remote::trust;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio_rustls::rustls::ClientConfig;

const MAX_ANSWER_BYTES: usize = 256 << 20;

pub(crate) fn dial_failure(address: SocketAddr, cause: io::ErrorKind) -> String {
    format!("dial tcp {address}: connect: {}", io::Error::from(cause))
}

/// The request has a whole URL. For `https` the peer must show a certificate of those PEM `authorities`, if any are given.
pub async fn exchange(
    socket: TcpStream,
    request: Request<Bytes>,
    authorities: Option<&[u8]>,
) -> Result<Response<Bytes>, String> {
    let tls = || Ok(trust::client(authorities.map(trust::certificates))?.with_no_client_auth());
    let (head, body) = open(socket, request, tls).await?.into_parts();
    let body = Limited::new(body, MAX_ANSWER_BYTES).collect().await.map_err(|cause| cause.to_string())?;
    Ok(Response::from_parts(head, body.to_bytes()))
}

/// Like [`exchange`], and returns before the body has come.
pub(crate) async fn open(
    socket: TcpStream,
    mut request: Request<Bytes>,
    tls: impl FnOnce() -> Result<ClientConfig, String>,
) -> Result<Response<Incoming>, String> {
    let url = request.uri().clone();
    *request.uri_mut() = url.path_and_query().cloned().map(Into::into).unwrap_or_default();
    *request.version_mut() = Version::HTTP_11;
    if let Some(host) = url.authority().and_then(|it| HeaderValue::from_str(it.as_str()).ok()) {
        request.headers_mut().entry(HOST).or_insert(host);
    }
    let answer = if url.scheme() == Some(&Scheme::HTTPS) {
        let host = url.host().unwrap_or_default().trim_matches(['[', ']']);
        send(trust::handshake(&Arc::new(tls()?).into(), socket, host).await?, request).await
    } else {
        send(socket, request).await
    };
    answer.map_err(|cause| cause.to_string())
}

async fn send(
    stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
    request: Request<Bytes>,
) -> hyper::Result<Response<Incoming>> {
    let (mut sender, connection) = http1::handshake(TokioIo::new(stream)).await?;
    // It ends once nobody waits for the answer, and what goes wrong with it shows there.
    tokio::spawn(connection);
    sender.send_request(request.map(Full::new)).await
}

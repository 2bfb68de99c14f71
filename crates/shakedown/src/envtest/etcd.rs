//! The stand-in for etcd. The API server has its own store, so this one only reports that it is healthy.

use std::convert::Infallible;

use anyhow::{Context, Result};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Request, Response, StatusCode};
use hyper_util::rt::TokioIo;

use super::{Flags, listen};

pub(super) async fn serve(flags: &Flags) -> Result<()> {
    let url = flags.items("listen-client-urls").next().unwrap_or("http://localhost:2379");
    let address = url.strip_prefix("http://").and_then(|rest| rest.trim_end_matches('/').rsplit_once(':'));
    let (host, port) =
        address.with_context(|| format!("--listen-client-urls: `{url}` is not http://HOST:PORT"))?;
    let listener = listen(host, port).await?;
    anstream::eprintln!("serving on http://{}", listener.local_addr()?);
    loop {
        let (socket, _) = listener.accept().await.context("cannot accept a connection")?;
        tokio::spawn(
            http1::Builder::new()
                .keep_alive(false)
                .serve_connection(TokioIo::new(socket), service_fn(answer)),
        );
    }
}

async fn answer(request: Request<Incoming>) -> Result<Response<String>, Infallible> {
    let (status, body) = match request.uri().path() {
        "/health" => (StatusCode::OK, r#"{"health":"true","reason":""}"#),
        _ => (StatusCode::NOT_IMPLEMENTED, "shakedown stands in for etcd, and answers only /health\n"),
    };
    let mut response = Response::new(body.to_owned());
    *response.status_mut() = status;
    Ok(response)
}

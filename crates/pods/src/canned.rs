//! The HTTP answers that a rule gives for a pod.

use std::collections::BTreeSet;
use std::io;
use std::net::Ipv4Addr;
use std::sync::Arc;

use bytes::Bytes;
use http::header::CONTENT_TYPE;
use http::{Request, Response};
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use hyper::service::service_fn;
use hyper_util::rt::{TokioExecutor, TokioIo};
use hyper_util::server::conn::auto;
use shakedown_objects::Value;
use shakedown_process::isolation::Network;
use shakedown_workloads::HttpAnswer;
use tokio::net::TcpListener;
use tokio::task::JoinSet;

use crate::context::{Context, Notice};
use crate::network::listen;

/// It listens until what it gives is dropped.
pub(crate) fn serve(context: &Arc<Context>, pod: &Value, network: &Network) -> io::Result<JoinSet<()>> {
    let (mut ports, mut tasks) = (BTreeSet::new(), JoinSet::new());
    while let Some(port) =
        context.rules.decide(pod, |rule| rule.http.iter().map(|it| it.port).find(|it| !ports.contains(it)))
    {
        ports.insert(port);
        tasks.spawn(accept(
            listen(network, (Ipv4Addr::UNSPECIFIED, port).into())?,
            context.clone(),
            pod.clone(),
            port,
        ));
    }
    Ok(tasks)
}

async fn accept(listener: TcpListener, context: Arc<Context>, pod: Value, port: u16) {
    let mut connections = JoinSet::new();
    while let Ok((socket, _)) = listener.accept().await {
        let (context, pod) = (context.clone(), pod.clone());
        let service = service_fn(move |request| answer(context.clone(), pod.clone(), port, request));
        while connections.try_join_next().is_some() {}
        connections.spawn(async move {
            auto::Builder::new(TokioExecutor::new()).serve_connection(TokioIo::new(socket), service).await
        });
    }
}

async fn answer(
    context: Arc<Context>,
    pod: Value,
    port: u16,
    request: Request<Incoming>,
) -> http::Result<Response<Full<Bytes>>> {
    let (head, body) = request.into_parts();
    // To close a connection with unread input would reset it.
    let _ = body.collect().await;
    let (method, path) = (head.method.as_str(), head.uri.path());
    let fits = |answer: &&HttpAnswer| {
        answer.port == port
            && answer.method.as_ref().is_none_or(|own| own.eq_ignore_ascii_case(method))
            && answer
                .path
                .as_ref()
                .is_none_or(|own| own == path || head.uri.path_and_query().is_some_and(|it| it == own))
    };
    // Its labels may have changed since it started.
    let pod = context.server.object("pods", pod.namespace(), pod.name()).unwrap_or(pod);
    let Some(answer) = context.rules.decide(&pod, |rule| rule.http.iter().find(fits).cloned()) else {
        context.overseer.note(Notice::UnknownRequest {
            pod,
            port,
            method: method.to_owned(),
            path: path.to_owned(),
        });
        return Response::builder()
            .status(404)
            .body("no `http` entry of the scenario fits this request\n".into());
    };
    Response::builder()
        .status(answer.status)
        .header(CONTENT_TYPE, answer.content_type)
        .body(answer.body.into())
}

//! Passes a request on to an aggregated server, and its answer back.

use bytes::{Bytes, BytesMut};
use futures::StreamExt;
use futures::stream::{self, BoxStream};
use http::header::{ACCEPT, CONNECTION, CONTENT_LENGTH, TRANSFER_ENCODING};
use http::{HeaderValue, Request};
use http_body::Frame;
use http_body_util::{BodyExt, Full, StreamBody};
use shakedown_objects::route::Inspection;
use shakedown_objects::{Sent, json};

use super::availability;
use super::registration::Registration;
use crate::http::{Response, header, reply};
use crate::server::Server;
use crate::user::User;

pub(crate) async fn answer(
    server: &Server,
    registration: &Registration,
    user: &User,
    request: &Request<Bytes>,
    is_a_watch: bool,
) -> Response {
    let is_available = server.extensions.available.read().contains_key(registration.0.name());
    // The gateway looks ahead by dry runs, and that server might carry one out.
    if request.extensions().get::<Inspection>().is_some()
        || !is_available && !availability::check(server, registration).await
    {
        return reply::text(503, "service unavailable\n");
    }
    let (mut head, body) = match registration.send(server, user, &as_forwarded(request, is_a_watch)).await {
        Ok(answer) => answer.into_parts(),
        Err(cause) => {
            server.extensions.doubt.send_replace(());
            return reply::text(503, format!("error trying to reach service: {cause}\n"));
        }
    };
    [CONNECTION, CONTENT_LENGTH, TRANSFER_ENCODING].iter().for_each(|name| _ = head.headers.remove(name));
    let body = if is_a_watch && head.status.is_success() {
        StreamBody::new(lines(body).map(|event| Ok(Frame::data(event)))).boxed_unsync()
    } else {
        Full::from(body.collect::<Vec<_>>().await.concat()).boxed_unsync()
    };
    Response::from_parts(head, body)
}

fn as_forwarded(request: &Request<Bytes>, is_a_watch: bool) -> Request<Bytes> {
    let mut forwarded = request.clone();
    if let Some(Sent(value)) = request.extensions().get().filter(|sent: &&Sent| sent.0.is_set()) {
        *forwarded.body_mut() = json::to_bytes(value).into();
    }
    // Each frame of a watch must be one event, and in JSON that is one line.
    if is_a_watch {
        let in_json =
            header(request, "accept").split(',').filter(|it| it.trim().starts_with("application/json"));
        let accept = Vec::from_iter(in_json.chain(["application/json"])).join(",");
        forwarded
            .headers_mut()
            .insert(ACCEPT, HeaderValue::from_str(&accept).expect("it is part of a header"));
    }
    forwarded
}

fn lines(chunks: BoxStream<'static, Bytes>) -> impl stream::Stream<Item = Bytes> {
    stream::unfold((chunks.fuse(), BytesMut::new()), async |(mut chunks, mut pending)| {
        loop {
            if let Some(end) = pending.iter().position(|byte| *byte == b'\n') {
                return Some((pending.split_to(end + 1).freeze(), (chunks, pending)));
            }
            pending.extend_from_slice(&chunks.next().await?);
        }
    })
}

//! What a server says over a WebSocket.

use anyhow::{Result, bail};
use futures::{SinkExt, StreamExt};
use hyper::body::Incoming;
use hyper_util::rt::TokioIo;
use shakedown_objects::{Map, Value, json, object, protobuf};
use tokio_websockets::{ClientBuilder, CloseCode, Message};

/// The headers with which a client asks for one. The key is the example of RFC 6455.
pub(crate) const HANDSHAKE: [(&str, &str); 5] = [
    ("connection", "Upgrade"),
    ("upgrade", "websocket"),
    ("sec-websocket-key", "dGhlIHNhbXBsZSBub25jZQ=="),
    ("sec-websocket-version", "13"),
    ("origin", "https://localhost"),
];

/// Says its part, and gives the answer's `headers` and the first `count` `messages`: fewer if the server hangs up.
pub(crate) async fn converse(
    answer: http::Response<Incoming>,
    says: &[String],
    count: usize,
) -> Result<Value> {
    let headers = answer.headers().iter().filter(|(name, _)| *name != http::header::DATE);
    let headers: Map =
        headers.map(|(name, value)| (name.as_str(), Value::from(value.to_str().ok()))).collect();
    let mut socket = ClientBuilder::new().take_over(TokioIo::new(hyper::upgrade::on(answer).await?));
    for sort in says {
        socket.send(said(sort)?).await?;
    }
    let mut messages = Vec::new();
    while messages.len() < count
        && let Some(message) = socket.next().await
    {
        messages.push(heard(&message?)?);
    }
    Ok(object! { "headers" => headers, "messages" => Value::from_iter(messages) })
}

fn said(sort: &str) -> Result<Message> {
    Ok(match sort {
        "text" => Message::text("hello"),
        "ping" => Message::ping("hello"),
        "close" => Message::close(Some(CloseCode::NORMAL_CLOSURE), ""),
        _ => bail!("a client says text, ping or close, not {sort}"),
    })
}

fn heard(message: &Message) -> Result<Value> {
    let payload: &[u8] = message.as_payload();
    Ok(if let Some((code, reason)) = message.as_close() {
        object! { "close" => u16::from(code), "reason" => reason }
    } else if message.is_text() {
        object! { "text" => json::parse(payload)?, "newline" => payload.ends_with(b"\n") }
    } else if message.is_binary() {
        let frame = [&u32::try_from(payload.len())?.to_be_bytes(), payload].concat();
        let (sort, object) = protobuf::decode_watch_event(&frame)?;
        object! { "binary" => object! { "type" => sort, "object" => object } }
    } else {
        object! { if message.is_pong() { "pong" } else { "ping" } => str::from_utf8(payload)? }
    })
}

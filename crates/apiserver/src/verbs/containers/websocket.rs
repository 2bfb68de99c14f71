//! An exec over a WebSocket, where the first byte of each message names its channel.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use futures::{SinkExt, StreamExt};
use ring::digest::{SHA1_FOR_LEGACY_USE_ONLY, digest};
use tokio::io::DuplexStream;
use tokio_websockets::{CloseCode, Error, Message, ServerBuilder};

use super::exec::{Channel, Session};
use crate::error::{ApiError, Result};

/// The proof of RFC 6455 that the server has read the client's key.
pub(super) fn accept_key(key: &str) -> Result<String> {
    if key.is_empty() {
        return Err(ApiError::bad_request("the header sec-websocket-key is missing"));
    }
    let text = format!("{key}258EAFA5-E914-47DA-95CA-C5AB0DC85B11");
    Ok(BASE64_STANDARD.encode(digest(&SHA1_FOR_LEGACY_USE_ONLY, text.as_bytes())))
}

pub(super) async fn serve(pipe: DuplexStream, session: Session) -> Result<(), Error> {
    let mut socket = ServerBuilder::new().serve(pipe);
    // Some clients wait for an empty message, which says that the command has started.
    let greeting = (session.channels().next().unwrap_or(Channel::Error), &[][..]);
    for (channel, piece) in [greeting].into_iter().chain(session.pieces()) {
        socket.feed(Message::binary([&[channel as u8], piece].concat())).await?;
    }
    socket.send(Message::close(Some(CloseCode::NORMAL_CLOSURE), "")).await?;
    // Hanging up on unread input would reset the connection, and the client could lose the output.
    while socket.next().await.transpose()?.is_some() {}
    Ok(())
}

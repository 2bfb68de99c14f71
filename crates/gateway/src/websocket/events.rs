//! A watch's events as the messages of a WebSocket.

use std::time::Duration;

use bytes::Bytes;
use futures::{SinkExt, StreamExt};
use http::Response;
use http_body_util::BodyExt;
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt};
use tokio_websockets::{CloseCode, Error, Message, ServerBuilder, WebSocketStream};

use crate::{Body, watch};

/// Events that are ready together leave together.
const MOST_EVENTS_IN_A_WRITE: usize = 64;
/// How long a client has to hang up once it has been told that the watch is over.
const LINGERING: Duration = Duration::from_secs(5);

/// Ends when the watch does, or when the client closes or hangs up.
pub(crate) async fn send_events(
    connection: impl AsyncRead + AsyncWrite + Unpin,
    watch: Response<Body>,
) -> Result<(), Error> {
    let mut socket = ServerBuilder::new().serve(connection);
    let outcome = relay_until_one_ends(&mut socket, watch).await;
    socket.get_mut().shutdown().await?;
    // Hanging up on unread input would reset the connection, and the client could lose the last events.
    let _ = tokio::time::timeout(LINGERING, async { while let Some(Ok(_)) = socket.next().await {} }).await;
    outcome
}

async fn relay_until_one_ends(
    socket: &mut WebSocketStream<impl AsyncRead + AsyncWrite + Unpin>,
    watch: Response<Body>,
) -> Result<(), Error> {
    // A message has a length of its own, so that of a protobuf frame is left out.
    let message: fn(Bytes) -> Message = match watch::is_in_protobuf(&watch) {
        true => |frame| Message::binary(frame.slice(size_of::<u32>()..)),
        false => Message::text,
    };
    let mut batches = watch.into_body().into_data_stream().ready_chunks(MOST_EVENTS_IN_A_WRITE);
    loop {
        tokio::select! {
            batch = batches.next() => {
                let Some(batch) = batch else {
                    return socket.send(Message::close(Some(CloseCode::NORMAL_CLOSURE), "")).await;
                };
                for Ok(event) in batch {
                    socket.feed(message(event)).await?;
                }
                socket.flush().await?;
            }
            // Reading answers a ping or a close. Whatever else the client says is ignored.
            heard = socket.next() => if heard.transpose()?.is_none() {
                return Ok(());
            }
        }
    }
}

//! An exec over a WebSocket, where the first byte of each message names its channel.

use futures::{SinkExt, StreamExt};
use tokio::io::DuplexStream;
use tokio_websockets::{CloseCode, Error, Message, ServerBuilder};

use super::exec::{Channel, Session};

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

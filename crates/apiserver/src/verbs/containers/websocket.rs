//! Streams over a WebSocket, where the first byte of each message names its channel.

use futures::{SinkExt, StreamExt};
use tokio::io::DuplexStream;
use tokio::sync::mpsc;
use tokio_websockets::{CloseCode, Error, Message, ServerBuilder};

use super::streams::{self, Stream, WAITING_PIECES};

/// In version 5, this and the number of a channel end that channel.
const END: u8 = 255;

/// Gives so many channels, and what serves them. That closes the socket once all have been dropped.
pub(super) fn open(pipe: DuplexStream, count: u8) -> (Vec<Stream>, impl Future<Output = ()>) {
    let (outgoing, mut pieces) = mpsc::channel(WAITING_PIECES);
    let (channels, feeds): (_, Vec<_>) =
        (0..count).map(|number| streams::open(number.into(), &outgoing)).unzip();
    let (mut sink, mut messages) = ServerBuilder::new().serve(pipe).split();
    let write = async move {
        while let Some((channel, bytes)) = pieces.recv().await {
            if let Some(bytes) = bytes {
                sink.send(Message::binary([&[channel as u8], &bytes[..]].concat())).await?;
            }
        }
        sink.send(Message::close(Some(CloseCode::NORMAL_CLOSURE), "")).await
    };
    // Hanging up on unread input would reset the connection, and the client could lose the output.
    let read = async move {
        let mut feeds = Vec::from_iter(feeds.into_iter().map(Some));
        while let Some(message) = messages.next().await.transpose()? {
            match message.as_payload().split_first().filter(|_| message.is_binary() || message.is_text()) {
                Some((&END, [channel])) => drop(feeds.get_mut(usize::from(*channel)).map(Option::take)),
                Some((channel, bytes)) => {
                    if let Some(Some(feed)) = feeds.get(usize::from(*channel)) {
                        let _ = feed.send(bytes.to_vec().into()).await;
                    }
                }
                None => {}
            }
        }
        Ok::<_, Error>(())
    };
    (channels, streams::during(read, write))
}

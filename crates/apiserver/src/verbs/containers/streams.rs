//! One of several streams on a connection. All that they send leaves in the order in which it was sent.

use std::future::pending;

use bytes::Bytes;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::sync::mpsc;

const PIECE_BYTES: usize = 32 << 10;
pub(super) const WAITING_PIECES: usize = 8;

/// The number of its stream, and its bytes. With `None` that stream ends.
pub(super) type Piece = (u32, Option<Bytes>);

/// What the client sends.
pub(super) struct Inlet(mpsc::Receiver<Bytes>);

#[derive(Clone)]
pub(super) struct Outlet(u32, mpsc::Sender<Piece>);

pub(super) type Stream = (Inlet, Outlet);

/// Also gives what feeds its inlet.
pub(super) fn open(number: u32, outgoing: &mpsc::Sender<Piece>) -> (Stream, mpsc::Sender<Bytes>) {
    let (feed, fed) = mpsc::channel(WAITING_PIECES);
    ((Inlet(fed), Outlet(number, outgoing.clone())), feed)
}

/// Does `work` for as long as `connection` lasts, which may be longer.
pub(super) async fn during(connection: impl Future, work: impl Future) {
    let work = async {
        work.await;
        pending::<()>().await
    };
    tokio::select! {
        biased;
        _ = connection => {}
        () = work => {}
    }
}

impl Inlet {
    pub async fn pour_into(mut self, mut input: impl AsyncWrite + Unpin) -> std::io::Result<()> {
        while let Some(bytes) = self.0.recv().await {
            input.write_all(&bytes).await?;
        }
        input.shutdown().await
    }
}

impl Outlet {
    /// A client that has gone misses nothing.
    pub async fn send(&self, bytes: impl Into<Bytes>) {
        let _ = self.1.send((self.0, Some(bytes.into()))).await;
    }

    pub async fn end(self) {
        let _ = self.1.send((self.0, None)).await;
    }

    /// Sends all of an output, as `render` gives it.
    pub async fn fill_from(&self, mut output: impl AsyncRead + Unpin, render: impl Fn(&[u8]) -> Vec<u8>) {
        let mut piece = vec![0; PIECE_BYTES];
        while let Ok(length @ 1..) = output.read(&mut piece).await {
            self.send(render(&piece[..length])).await;
        }
    }
}

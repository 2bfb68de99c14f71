//! Reads what a process prints.

use std::fs::File;
use std::future::poll_fn;
use std::io::{self, PipeReader, Read};
use std::os::fd::{AsFd, OwnedFd};
use std::pin::Pin;
use std::sync::Arc;
use std::task::Context;

use parking_lot::{Mutex, MutexGuard};
use shakedown_clock::Clock;
use tokio::io::{AsyncRead, ReadBuf};
use tokio::net::unix::pipe::Receiver;
use tokio::sync::broadcast;
use tokio::task::AbortHandle;

use crate::transcript::{self, KEPT_BYTES, Transcript};

/// How many reads of the pipe a follower may be behind.
const MOST_UNREAD: usize = 256;

struct Tail {
    clock: Clock,
    kept: Transcript,
    /// The same, since it was last taken.
    untaken: Transcript,
    /// How many of the last bytes have not been given as new.
    new: usize,
    followers: Option<broadcast::Sender<Vec<u8>>>,
}

pub(crate) struct Output {
    tail: Arc<Mutex<Tail>>,
    /// The same pipe, for reading what the task has yet to get to.
    pipe: File,
    reading: AbortHandle,
}

impl Output {
    pub fn capture(reader: PipeReader) -> io::Result<Self> {
        let mut receiver = Receiver::from_owned_fd(OwnedFd::from(reader))?;
        let pipe = File::from(receiver.as_fd().try_clone_to_owned()?);
        let (kept, untaken) = Default::default();
        let tail =
            Arc::new(Mutex::new(Tail { clock: Clock::current(), kept, untaken, new: 0, followers: None }));
        let kept = tail.clone();
        let reading = tokio::spawn(async move {
            let mut chunk = vec![0; 8 << 10];
            let mut read = |context: &mut Context| {
                // Bytes leave the pipe only under the lock, or `caught_up` could miss or overtake them.
                let (mut tail, mut chunk) = (kept.lock(), ReadBuf::new(&mut chunk));
                Pin::new(&mut receiver).poll_read(context, &mut chunk).map_ok(|()| {
                    tail.keep(chunk.filled());
                    chunk.filled().len()
                })
            };
            while let Ok(1..) = poll_fn(&mut read).await {}
        });
        Ok(Output { tail, pipe, reading: reading.abort_handle() })
    }

    pub fn last_lines(&self, count: usize) -> String {
        let mut tail = self.caught_up();
        let text = transcript::text(tail.kept.bytes.make_contiguous());
        let lines: Vec<&str> = text.lines().collect();
        lines[lines.len().saturating_sub(count)..].join("\n")
    }

    pub fn new_lines(&self) -> String {
        let mut tail = self.caught_up();
        let mut new: Vec<u8> = tail.kept.bytes.range(tail.kept.bytes.len() - tail.new..).copied().collect();
        new.truncate(new.iter().rposition(|byte| *byte == b'\n').map_or(0, |end| end + 1));
        tail.new -= new.len();
        transcript::text(&new)
    }

    pub fn take_transcript(&self) -> Transcript {
        std::mem::take(&mut self.caught_up().untaken)
    }

    pub fn follow(&self) -> (Transcript, broadcast::Receiver<Vec<u8>>) {
        let tail = &mut *self.caught_up();
        (
            tail.kept.clone(),
            tail.followers.get_or_insert_with(|| broadcast::Sender::new(MOST_UNREAD)).subscribe(),
        )
    }

    fn caught_up(&self) -> MutexGuard<'_, Tail> {
        let mut tail = self.tail.lock();
        let mut unread = Vec::new();
        // The pipe does not block, so this stops with an error when it is empty.
        let _ = (&self.pipe).take(KEPT_BYTES as u64).read_to_end(&mut unread);
        tail.keep(&unread);
        tail
    }
}

impl Tail {
    fn keep(&mut self, chunk: &[u8]) {
        [&mut self.kept, &mut self.untaken].into_iter().for_each(|it| it.add(chunk, self.clock.elapsed()));
        self.new = self.kept.bytes.len().min(self.new + chunk.len());
        self.followers
            .iter()
            .filter(|_| !chunk.is_empty())
            .for_each(|followers| _ = followers.send(chunk.to_vec()));
    }
}

impl Drop for Output {
    fn drop(&mut self) {
        self.reading.abort();
    }
}

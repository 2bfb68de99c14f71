//! The end of what a process prints.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, PipeReader, Read};
use std::os::fd::{AsFd, OwnedFd};
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::io::AsyncReadExt;
use tokio::net::unix::pipe::Receiver;
use tokio::task::AbortHandle;

/// Earlier output is forgotten, so a flood costs no memory. It is also the size of a pipe.
const KEPT_BYTES: usize = 64 << 10;

pub(crate) struct Output {
    tail: Arc<Mutex<VecDeque<u8>>>,
    /// The same pipe, for reading what the task has yet to get to.
    pipe: File,
    reading: AbortHandle,
}

impl Output {
    pub fn capture(reader: PipeReader) -> io::Result<Self> {
        let mut receiver = Receiver::from_owned_fd(OwnedFd::from(reader))?;
        let pipe = File::from(receiver.as_fd().try_clone_to_owned()?);
        let tail = Arc::<Mutex<_>>::default();
        let kept = tail.clone();
        let reading = tokio::spawn(async move {
            let mut chunk = vec![0; 8 << 10];
            while let Ok(length @ 1..) = receiver.read(&mut chunk).await {
                keep(&mut kept.lock(), &chunk[..length]);
            }
        });
        Ok(Output { tail, pipe, reading: reading.abort_handle() })
    }

    pub fn last_lines(&self, count: usize) -> String {
        let mut tail = self.tail.lock();
        let mut unread = Vec::new();
        // The pipe does not block, so this stops with an error when it is empty.
        let _ = (&self.pipe).take(KEPT_BYTES as u64).read_to_end(&mut unread);
        keep(&mut tail, &unread);
        let text = String::from_utf8_lossy(tail.make_contiguous());
        let lines: Vec<&str> = text.lines().collect();
        lines[lines.len().saturating_sub(count)..].join("\n")
    }
}

fn keep(tail: &mut VecDeque<u8>, chunk: &[u8]) {
    tail.extend(chunk);
    tail.drain(..tail.len().saturating_sub(KEPT_BYTES));
}

impl Drop for Output {
    fn drop(&mut self) {
        self.reading.abort();
    }
}

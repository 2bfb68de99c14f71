//! The signals that ask the process to stop.

use std::io;
use std::process::ExitCode;

use tokio::signal::unix::{SignalKind, signal};

/// Catches the signals from now on. The future gives the number of the first that comes.
pub fn stop_requested() -> io::Result<impl Future<Output = u8>> {
    let mut hangup = signal(SignalKind::hangup())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    Ok(async move {
        tokio::select! {
            _ = hangup.recv() => 1,
            _ = interrupt.recv() => 2,
            _ = terminate.recv() => 15,
        }
    })
}

/// As a shell reports a command that a signal has ended.
pub fn status_after(signal: u8) -> ExitCode {
    (128 + signal).into()
}

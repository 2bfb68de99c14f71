//! Runs an unmodified program, and all that it starts, on a clock that can leap.
//!
//! The program's clock is the machine's plus a [`Shift`], which a patch of its vDSO adds. `/proc` tells what each of
//! its threads waits for. A wait that a leap has made due is interrupted, and ends as if it had timed out.

#[cfg_attr(
    all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")),
    path = "linux/mod.rs"
)]
#[cfg_attr(
    not(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64"))),
    path = "elsewhere.rs"
)]
mod native;

use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

pub use native::{Tracer, obstacle};

/// Is told where a program is about to connect, on the tracer's thread. With `false` the program's thread
/// stays where it is until it is killed.
pub type Doorman = Arc<dyn Fn(&Peer) -> bool + Send + Sync>;

/// How a program is traced.
#[derive(Clone, Default)]
pub struct Tracing {
    pub shift: Shift,
    pub doorman: Option<Doorman>,
}

/// How far a program's clocks are ahead of the machine's.
#[derive(Clone, Copy, Debug, Default)]
pub struct Shift {
    /// The time of day alone is ahead by this.
    pub head_start: Duration,
    pub skipped: Duration,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Look {
    /// A thread is running, or waits for a core or a disk.
    Awake,
    /// All threads are asleep, and one has run since the last look.
    Dozing,
    /// No thread has run since the last look. The first wakes by itself after so long, if any does.
    Asleep(Option<Duration>),
    /// The program does something that keeps its waits from being seen.
    Hidden(&'static str),
}

impl Look {
    /// That of two programs together.
    pub fn and(self, other: Look) -> Look {
        match (self, other) {
            (hidden @ Look::Hidden(_), _) | (_, hidden @ Look::Hidden(_)) => hidden,
            (Look::Awake, _) | (_, Look::Awake) => Look::Awake,
            (Look::Dozing, _) | (_, Look::Dozing) => Look::Dozing,
            (Look::Asleep(one), Look::Asleep(other)) => Look::Asleep(one.into_iter().chain(other).min()),
        }
    }
}

/// A connection that a program has begun to open. Whoever answers it may be on the machine's clock.
#[derive(Debug)]
pub struct Dial {
    pub peer: Peer,
    /// Its descriptor in `/proc`, and what that linked to.
    socket: (PathBuf, PathBuf),
}

#[derive(Debug, PartialEq)]
pub enum Peer {
    Tcp(SocketAddr),
    Udp(SocketAddr),
    NameServer,
    UnixSocket(PathBuf),
}

impl Dial {
    pub fn is_open(&self) -> bool {
        self.socket.0.read_link().is_ok_and(|link| link == self.socket.1)
    }
}

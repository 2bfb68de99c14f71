//! All that only Linux offers. `elsewhere.rs` takes this module's place on other systems.

pub mod namespaces;
mod routing;
pub mod tree;

use std::io;
use std::os::fd::{OwnedFd, RawFd};
use std::time::Duration;

use rustix::time::{
    Itimerspec, TimerfdClockId, TimerfdFlags, TimerfdTimerFlags, timerfd_create, timerfd_settime,
};
use tokio::io::Interest;
use tokio::io::unix::AsyncFd;
use tokio::net::TcpStream;

pub use routing::Routing;

/// Sleeps for less than the millisecond or two that tokio's own timer takes at the least.
pub struct FineTimer(AsyncFd<OwnedFd>);

impl FineTimer {
    pub fn new() -> io::Result<FineTimer> {
        let timer =
            timerfd_create(TimerfdClockId::Monotonic, TimerfdFlags::CLOEXEC | TimerfdFlags::NONBLOCK)?;
        #[allow(unsafe_code, reason = "tokio cannot tell that a descriptor is owned")]
        // SAFETY: an `OwnedFd` stays open and the same until it is dropped.
        let registered = unsafe { AsyncFd::register_with_interest(timer, Interest::READABLE) };
        Ok(FineTimer(registered?))
    }

    pub async fn sleep(&self, length: Duration) -> io::Result<()> {
        // A length of zero would turn it off.
        let it_value = length.max(Duration::from_nanos(1)).try_into().map_err(io::Error::other)?;
        timerfd_settime(
            &self.0,
            TimerfdTimerFlags::empty(),
            &Itimerspec { it_interval: Default::default(), it_value },
        )?;
        self.0.async_io(Interest::READABLE, |timer| Ok(rustix::io::read(timer, &mut [0; 8])?)).await.map(drop)
    }
}

/// Acknowledges what a socket has received, without the usual delay.
pub fn acknowledge_now(socket: &TcpStream) {
    let _ = socket.set_quickack(true);
}

/// How many bytes a TCP socket has taken and not yet sent, as while it waits for a delayed acknowledgement.
pub fn unsent_bytes(socket: RawFd) -> usize {
    let mut count: libc::c_int = 0;
    #[allow(unsafe_code, reason = "no library asks this")]
    // SAFETY: it writes one integer, and on any other descriptor it fails and does nothing.
    unsafe {
        libc::ioctl(socket, libc::SIOCOUTQNSD as _, &raw mut count)
    };
    count.unsigned_abs() as usize
}

/// What cannot be known of programs on this system, if anything.
pub const SHORTCOMING: Option<&str> = None;

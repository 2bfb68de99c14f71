//! The system calls that wait for a time, and how each says that the time has passed.

use std::time::Duration;

use super::arch::number;
use super::call::Call;
use super::deadline::{Deadline, Now};
use super::image::{Fraction, Image};

#[derive(Clone, Copy)]
pub struct Wait {
    call: Call,
    pub deadline: Deadline,
    /// What it gives on a time-out. `None` if it must run again with no time left, to clear its results.
    pub result: Option<i64>,
    /// Where the kernel writes how much time is left, when the call is interrupted.
    pub remainder: Option<(u64, Fraction)>,
}

impl Wait {
    /// A wait for some length is counted from `now`, which is never long after its start.
    pub fn of(call: Call, image: &Image, now: Now) -> Option<Wait> {
        const FUTEX_OPERATION: i32 = 127;
        let [first, second, third, fourth, fifth, _] = call.arguments;
        let milliseconds =
            |count: u64| Some(now.after(Duration::from_millis(u64::try_from(count as i32).ok()?)));
        let after = |address| Some(now.after(image.time(address, Fraction::Nanoseconds)?));
        let at = |address| Some(now.at(image.time(address, Fraction::Nanoseconds)?));
        let (timed_out, nothing_came) = (Some(-i64::from(libc::ETIMEDOUT)), Some(-i64::from(libc::EAGAIN)));
        let left_in = |address| Some((address, Fraction::Nanoseconds));
        let (deadline, result, remainder) = match call.number {
            libc::SYS_futex => match second as i32 & FUTEX_OPERATION {
                libc::FUTEX_WAIT => (after(fourth), timed_out, None),
                libc::FUTEX_WAIT_BITSET => (at(fourth), timed_out, None),
                _ => return None,
            },
            libc::SYS_nanosleep => (after(first), Some(0), left_in(second)),
            libc::SYS_clock_nanosleep if second as i32 & libc::TIMER_ABSTIME != 0 => {
                (at(third), Some(0), None)
            }
            libc::SYS_clock_nanosleep => (after(third), Some(0), left_in(fourth)),
            number::POLL => (milliseconds(third), Some(0), None),
            number::EPOLL_WAIT | libc::SYS_epoll_pwait => (milliseconds(fourth), Some(0), None),
            libc::SYS_epoll_pwait2 => (after(fourth), Some(0), None),
            libc::SYS_ppoll => (after(third), None, left_in(third)),
            libc::SYS_pselect6 => (after(fifth), None, left_in(fifth)),
            number::SELECT => {
                let length = image.time(fifth, Fraction::Microseconds);
                (length.map(|length| now.after(length)), None, Some((fifth, Fraction::Microseconds)))
            }
            libc::SYS_rt_sigtimedwait => (after(third), nothing_came, None),
            libc::SYS_semtimedop => (after(fourth), nothing_came, None),
            _ => return None,
        };
        Some(Wait { call, deadline: deadline?, result, remainder })
    }

    /// Whether a call that has been interrupted is still this wait. arm64 may have lost its first argument.
    pub fn is(&self, call: Call, now: Now) -> bool {
        let is_alike = call.number == self.call.number && call.arguments[1..] == self.call.arguments[1..];
        call.number == libc::SYS_restart_syscall || is_alike && self.deadline.passed(now).is_none()
    }
}

/// Whether a thread in this call is asleep only until another process is done with some work. The build caches of
/// `go run` and `cargo run` are shared under such locks.
pub fn is_for_a_lock(Call { number, arguments }: Call) -> bool {
    number == libc::SYS_flock
        || number == libc::SYS_fcntl && [libc::F_SETLKW, libc::F_OFD_SETLKW].contains(&(arguments[1] as i32))
}

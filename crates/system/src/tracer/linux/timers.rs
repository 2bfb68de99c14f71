//! The timers that the kernel keeps for a process: timerfds, POSIX timers and the alarm.
//!
//! One that a leap has made due is set again, to fire at once. Only the process itself can do that.

use std::collections::HashMap;
use std::time::Duration;

use super::arch::{self, number};
use super::call::Call;
use super::deadline::{Deadline, Now};
use super::image::{Fraction, Image};
use super::stub;

/// The call that sets it, and that call's first argument.
pub type Name = (i64, u32);

/// How far into a timer's setting its first time is. Its interval comes before that.
const FIRST_TIME: u64 = 16;

struct Timer {
    deadline: Deadline,
    /// Zero if it fires once.
    interval: Duration,
}

#[derive(Default)]
pub struct Timers(HashMap<Name, Timer>);

impl Timers {
    /// Takes any call that is about to be made.
    pub fn note(
        &mut self,
        Call { number, arguments: [first, second, third, ..] }: Call,
        image: &Image,
        now: Now,
    ) {
        const ALARM: Name = (libc::SYS_setitimer, libc::ITIMER_REAL as u32);
        let setting = |address: u64, fraction| {
            image.time(address, fraction).zip(image.time(address.wrapping_add(FIRST_TIME), fraction))
        };
        let (name, setting, is_absolute) = match number {
            number::ALARM => {
                (ALARM, Some((Duration::ZERO, Duration::from_secs((first as u32).into()))), false)
            }
            _ if (number, first as u32) == ALARM => (ALARM, setting(second, Fraction::Microseconds), false),
            libc::SYS_timerfd_settime | libc::SYS_timer_settime => (
                (number, first as u32),
                setting(third, Fraction::Nanoseconds),
                second as i32 & libc::TIMER_ABSTIME != 0,
            ),
            _ => return,
        };
        match setting.filter(|(_, time)| !time.is_zero()) {
            Some((interval, time)) => self.0.insert(
                name,
                Timer { deadline: if is_absolute { now.at(time) } else { now.after(time) }, interval },
            ),
            None => self.0.remove(&name),
        };
    }

    /// Takes account of those that the kernel has fired by itself, and gives the deadlines of all.
    pub fn deadlines(&mut self, now: Now) -> impl Iterator<Item = Deadline> {
        self.0.retain(|_, Timer { deadline, interval }| {
            let Some(passed) = deadline.passed(now) else { return true };
            let since_it_fired = passed.as_nanos().checked_rem(interval.as_nanos());
            since_it_fired
                .map(|since| *deadline = now.after(*interval - Duration::from_nanos_u128(since)))
                .is_some()
        });
        self.0.values().map(|timer| timer.deadline)
    }

    /// The call that sets off a timer which is due, if one is.
    pub fn set_off(&mut self, image: &Image, now: Now) -> Option<(Name, Call)> {
        let (&name @ (number, id), timer) =
            self.0.iter_mut().find(|(_, timer)| timer.deadline.must_be_forced(now))?;
        let scratch = image.stub(stub::SCRATCH);
        let (fraction, arguments) = match number {
            libc::SYS_setitimer => (Fraction::Microseconds, [id.into(), scratch, 0, 0, 0, 0]),
            _ => (Fraction::Nanoseconds, [id.into(), 0, scratch, 0, 0, 0]),
        };
        image.set_time(scratch, timer.interval, fraction);
        image.set_time(scratch + FIRST_TIME, arch::FUSE, fraction);
        timer.deadline = now.after(arch::FUSE);
        Some((name, Call { number, arguments }))
    }

    /// For one that has turned out to be closed or deleted.
    pub fn forget(&mut self, name: Name) {
        self.0.remove(&name);
    }
}

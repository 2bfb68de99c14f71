//! When a wait ends by the program's clock, and when the kernel would end it.

use std::time::Duration;

use rustix::time::{ClockId, clock_gettime};

use super::super::Shift;

/// A wait that the kernel ends so soon by itself is left to it.
const AT_ONCE: Duration = Duration::from_micros(100);

fn machine(clock: ClockId) -> Duration {
    clock_gettime(clock).try_into().unwrap_or_default()
}

/// One reading of the steady clock, with the program's shift.
#[derive(Clone, Copy)]
pub struct Now {
    machine: Duration,
    shift: Shift,
}

#[derive(Clone, Copy)]
pub struct Deadline {
    /// By the program's steady clock.
    due: Duration,
    /// By the machine's.
    kernel_due: Duration,
}

impl Now {
    pub fn with(shift: Shift) -> Now {
        Now { machine: machine(ClockId::Monotonic), shift }
    }

    pub fn after(self, length: Duration) -> Deadline {
        Deadline { due: self.machine + self.shift.skipped + length, kernel_due: self.machine + length }
    }

    /// The kernel takes a time that the program has worked out by its own clock for one of the machine's.
    pub fn at(self, time: Duration) -> Deadline {
        /// No machine has been up for so long, so a later time is a time of day.
        const LONGEST_UPTIME: Duration = Duration::from_secs(50 * 365 * 24 * 3600);
        if time < LONGEST_UPTIME {
            return Deadline { due: time, kernel_due: time };
        }
        let kernel_due = (time + machine(ClockId::Monotonic)).saturating_sub(machine(ClockId::Realtime));
        Deadline { due: kernel_due.saturating_sub(self.shift.head_start), kernel_due }
    }
}

impl Deadline {
    pub fn left(self, now: Now) -> Duration {
        self.due.saturating_sub(now.machine + now.shift.skipped)
    }

    /// It is due, and the kernel does not think so.
    pub fn must_be_forced(self, now: Now) -> bool {
        self.left(now).is_zero() && self.kernel_due > now.machine + AT_ONCE
    }

    /// How long ago the kernel's time for it was. `None` if that is yet to come.
    pub fn passed(self, now: Now) -> Option<Duration> {
        now.machine.checked_sub(self.kernel_due)
    }
}

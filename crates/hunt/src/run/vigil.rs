//! Telling a process that hangs or spins from one that only waits for a core.

use std::time::Duration;

use shakedown_process::Process;

/// One that is neither has so many timeouts, and then the run shows nothing.
pub(super) const TIMEOUTS_OF_THE_STARVED: u32 = 4;

/// A watch over one process that is overdue.
pub(super) struct Vigil {
    cpu_at_first: Duration,
    looks: usize,
    looks_asleep: usize,
}

impl Vigil {
    pub fn over(process: &Process) -> Vigil {
        Vigil { cpu_at_first: process.cpu_time(), looks: 0, looks_asleep: 0 }
    }

    pub fn look(&mut self, process: &Process) {
        self.looks += 1;
        self.looks_asleep += usize::from(process.is_idle());
    }

    pub fn is_asleep(&self) -> bool {
        self.looks_asleep * 10 > self.looks * 9
    }

    pub fn has_computed_for(&self, process: &Process, time: Duration) -> bool {
        process.cpu_time().saturating_sub(self.cpu_at_first) >= time
    }
}

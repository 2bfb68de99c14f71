//! The clock of a run, and of the programs in it.

use std::mem::take;
use std::time::Duration;

use parking_lot::Mutex;
use shakedown_clock::{Clock, Timing};
use shakedown_gateway::Credential;
use shakedown_process::Process;
use shakedown_system::tracer::{Dial, Look, Shift, Tracer};

pub(super) struct Timekeeper {
    pub clock: Clock,
    pub is_virtual: bool,
    /// Only a controller has a credential here.
    programs: Mutex<Vec<(Option<Credential>, Tracer)>>,
    /// Those of programs that ended before they were asked.
    last_dials: Mutex<Vec<Dial>>,
    /// Some programs have yet to make the last leap.
    has_stragglers: Mutex<bool>,
}

impl Timekeeper {
    pub fn new(clock: Clock, is_virtual: bool) -> Timekeeper {
        Timekeeper {
            clock,
            is_virtual,
            programs: Mutex::default(),
            last_dials: Mutex::default(),
            has_stragglers: false.into(),
        }
    }

    /// For a program that starts now.
    pub fn shift(&self) -> Option<Shift> {
        self.is_virtual.then(|| Shift { head_start: self.clock.head_start(), skipped: self.clock.skipped() })
    }

    pub fn follow(&self, process: &Process, credential: Option<Credential>) {
        self.programs.lock().extend(process.tracer().map(|tracer| (credential, tracer.clone())));
    }

    /// Also wakes the threads that are due. A program that has ended dozes for one last look.
    pub fn look(&self) -> Look {
        let mut all = Look::Asleep(None);
        self.programs.lock().retain(|(_, tracer)| {
            let has_ended = tracer.status().is_some();
            all = all.and(if has_ended { Look::Dozing } else { tracer.look() });
            if has_ended {
                self.last_dials.lock().extend(tracer.take_dials());
            }
            !has_ended
        });
        all
    }

    pub fn take_dials(&self) -> Vec<Dial> {
        let programs = self.programs.lock();
        programs
            .iter()
            .flat_map(|(_, tracer)| tracer.take_dials())
            .chain(take(&mut *self.last_dials.lock()))
            .collect()
    }

    pub fn is_a_strangers_port(&self, port: u16) -> bool {
        Tracer::is_a_strangers_port(port, self.programs.lock().iter().map(|(_, tracer)| tracer))
    }

    /// How long it is until the first such timer of the cluster's.
    pub fn until_timer(&self, timing: Timing) -> Option<Duration> {
        self.clock.next_timer(timing).map(|due| due.saturating_sub(self.clock.elapsed()))
    }

    /// The `leaders` go first, with all that is no controller. They must renew their Leases before a standby sees that time has passed.
    pub fn leap(&self, by: Duration, leaders: &[Option<Credential>]) {
        self.clock.advance(by);
        for (credential, tracer) in self.programs.lock().iter() {
            match leaders.is_empty() || credential.is_none() || leaders.contains(credential) {
                true => tracer.skip_to(self.clock.skipped()),
                false => *self.has_stragglers.lock() = true,
            }
        }
    }

    /// Lets the others follow the leaders. False if none was behind.
    pub fn catch_up(&self) -> bool {
        let has_stragglers = take(&mut *self.has_stragglers.lock());
        if has_stragglers {
            self.leap(Duration::ZERO, &[]);
        }
        has_stragglers
    }
}

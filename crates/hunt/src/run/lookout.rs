//! Tells when a run is at rest: no request is under way, and every thread of its programs is asleep.
//!
//! The gateway shares the run's one thread. So if the programs have slept from one look to the next, and that thread
//! has had nothing to do in between, then nothing is on the wire either, unless TCP keeps it back.

use std::io;
use std::time::{Duration, Instant};

use shakedown_system::FineTimer;
use shakedown_system::tracer::Look;
use tokio::task::yield_now;

use super::cluster::QUIET_TURNS;
use super::journal::Journal;
use super::timekeeper::Timekeeper;

/// Most timers cause little work, so the first look after a leap comes soon.
const AFTER_A_LEAP: Duration = Duration::from_micros(80);
const AFTER_TRAFFIC: Duration = Duration::from_micros(300);
/// A busy program's waits until a given time are ended by these looks, so they are late by this much at most.
const LONGEST_VIRTUAL_NAP: Duration = Duration::from_millis(2);
const LONGEST_REAL_NAP: Duration = Duration::from_millis(10);
/// Longer than TCP's delayed acknowledgement and its first probe. A backlog that stands for so long is not being read.
const LONGEST_BACKLOG: Duration = Duration::from_millis(500);

#[derive(Clone, Copy)]
pub(super) struct Rest {
    /// Until the first timer of the programs', if they have any and it is known.
    pub left: Option<Duration>,
    /// How long it has been seen to last since the last look. Only the real clock counts on that.
    pub lasted: Duration,
}

pub(super) struct Lookout {
    timer: FineTimer,
    nap: Duration,
    /// The time of the last look, the length of the history then, and whether the run was at rest.
    last: (Instant, usize, bool),
    /// The gateway's, and since when it has been that.
    backlog: (usize, Instant),
}

impl Lookout {
    pub fn new() -> io::Result<Lookout> {
        Ok(Lookout {
            timer: FineTimer::new()?,
            nap: AFTER_TRAFFIC,
            last: (Instant::now(), 0, false),
            backlog: (0, Instant::now()),
        })
    }

    /// Returns when the next look is due.
    pub async fn nap(&self) -> io::Result<()> {
        self.timer.sleep(self.nap.saturating_sub(self.last.0.elapsed())).await
    }

    /// Whether the kernel has yet to deliver something, which no leap would hasten.
    pub fn awaits_delivery(&mut self, backlog: usize) -> bool {
        if backlog != self.backlog.0 {
            self.backlog = (backlog, Instant::now());
        }
        backlog > 0 && self.backlog.1.elapsed() < LONGEST_BACKLOG
    }

    /// Wakes what a leap has made due. What the cluster sends goes first, so that no read times out for want of it.
    pub async fn follow_a_leap(&mut self, timekeeper: &Timekeeper, journal: &Journal) {
        yield_now().await;
        let is_awake = timekeeper.look() == Look::Awake;
        self.nap = if is_awake { AFTER_A_LEAP } else { Duration::ZERO };
        self.last = (Instant::now(), journal.read().len(), false);
    }

    /// The error is why a program cannot be seen. `are_idle` is asked on the real clock.
    pub async fn look(
        &mut self,
        timekeeper: &Timekeeper,
        journal: &Journal,
        is_busy: bool,
        are_idle: impl Fn() -> bool,
    ) -> Result<Option<Rest>, &'static str> {
        let (length, (looked_at, earlier_length, was_at_rest)) = (journal.read().len(), self.last);
        let mut look = match timekeeper.is_virtual {
            true => timekeeper.look(),
            false if is_busy || !are_idle() => Look::Awake,
            false => Look::Asleep(None),
        };
        if !is_busy && look != Look::Awake {
            for _ in 0..QUIET_TURNS {
                yield_now().await;
            }
            look = if timekeeper.is_virtual { timekeeper.look() } else { look };
        }

        let has_traffic = journal.read().len() != earlier_length;
        let rest = match look {
            Look::Hidden(why) => return Err(why),
            Look::Asleep(left) if !is_busy && journal.read().len() == length => Some(Rest {
                left,
                lasted: if was_at_rest && !has_traffic { looked_at.elapsed() } else { Duration::ZERO },
            }),
            _ => None,
        };
        let longest = if timekeeper.is_virtual { LONGEST_VIRTUAL_NAP } else { LONGEST_REAL_NAP };
        self.nap = match timekeeper.is_virtual {
            true if rest.is_some() => Duration::ZERO,
            true if has_traffic => AFTER_TRAFFIC,
            _ => (self.nap * 3 / 2).clamp(AFTER_A_LEAP, longest),
        };
        self.last = (Instant::now(), journal.read().len(), rest.is_some());
        Ok(rest)
    }
}

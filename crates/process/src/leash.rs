//! Ties a program, and all that it starts, to this process.
//!
//! They inherit a mark in their environment, by which Linux finds those that have left both their group and their
//! parent. The watchdog kills them if this process dies before it can.

use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};
use std::io;
use std::process::Command;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering};

use rustix::process::{Pid, Signal, kill_process};
use shakedown_system::tree;

use crate::watchdog;

/// A name of its own keeps the marks of a shakedown that this one runs under.
static VARIABLE: LazyLock<String> =
    LazyLock::new(|| format!("SHAKEDOWN_{:016X}", RandomState::new().hash_one(())));

/// Dropping it kills nothing: it lets them go.
pub struct Leash {
    /// The mark, and then the process group.
    words: Vec<String>,
}

impl Leash {
    pub fn put_on(command: &mut Command) -> io::Result<Leash> {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        tree::note_strangers();
        // The full stop keeps one mark from being the start of another.
        let value = format!("{}.", NEXT.fetch_add(1, Ordering::Relaxed));
        command.env(&*VARIABLE, &value);
        let mut leash = Leash { words: Vec::new() };
        leash.hold(format!("{}={value}", *VARIABLE)).map(|()| leash)
    }

    /// The group also holds those that clear their environment, and is all there is outside Linux.
    pub(crate) fn include_group(&mut self, leader: Pid) -> io::Result<()> {
        self.hold(format!("-{}", leader.as_raw_pid()))
    }

    fn hold(&mut self, word: String) -> io::Result<()> {
        watchdog::tell('+', &word)?;
        self.words.push(word);
        Ok(())
    }

    /// They may fork between a look and the kill, so this looks until it finds no new one.
    pub(crate) fn kill_marked(&self) {
        let mut killed = HashSet::new();
        loop {
            let before = killed.len();
            for process in tree::marked(&self.words[0]).into_iter().filter(|process| killed.insert(*process))
            {
                let _ = kill_process(process, Signal::KILL);
            }
            if killed.len() == before {
                return;
            }
        }
    }
}

impl Drop for Leash {
    fn drop(&mut self) {
        // A watchdog that has gone holds nothing.
        self.words.iter().for_each(|word| _ = watchdog::tell('-', word));
    }
}

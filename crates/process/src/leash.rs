//! Ties a program, and all that it starts, to this process.
//!
//! They inherit a mark in their environment, by which Linux finds those that have left both their group and their
//! parent. A watchdog holds the other end of a pipe, and kills them if this process dies before it can.

use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::Mutex;
use rustix::process::{Pid, Signal, kill_process};
use shakedown_system::tree;

/// A name of its own keeps the marks of a shakedown that this one runs under.
static VARIABLE: LazyLock<String> =
    LazyLock::new(|| format!("SHAKEDOWN_{:016X}", RandomState::new().hash_one(())));

static WATCHDOG: Mutex<Option<Child>> = Mutex::new(None);

fn start_watchdog() -> io::Result<Child> {
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", include_str!("watchdog.sh"), "shakedown-watchdog"]).current_dir("/").process_group(0);
    // The user's own PATH may lack the standard programs.
    shell.env("PATH", format!("/usr/bin:/bin:{}", std::env::var("PATH").unwrap_or_default()));
    shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()
}

fn tell_watchdog(sign: char, word: &str) -> io::Result<()> {
    let mut watchdog = WATCHDOG.lock();
    let failed =
        |error| io::Error::other(format!("the watchdog that would clean up after it failed: {error}"));
    let running = watchdog.take().map_or_else(start_watchdog, Ok).map_err(failed)?;
    let mut pipe = running.stdin.as_ref().expect("it was started with a pipe");
    pipe.write_all(format!("{sign} {word}\n").as_bytes()).map_err(failed)?;
    *watchdog = Some(running);
    Ok(())
}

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
        tell_watchdog('+', &word)?;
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
        self.words.iter().for_each(|word| _ = tell_watchdog('-', word));
    }
}

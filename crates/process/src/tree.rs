//! What Linux's `/proc` says of a process and its descendants. Elsewhere it finds no children and no threads.

use std::fs;
use std::path::PathBuf;

use rustix::process::{Pid, Signal};

fn threads(process: Pid) -> impl Iterator<Item = PathBuf> {
    let entries = fs::read_dir(format!("/proc/{}/task", process.as_raw_pid()));
    entries.into_iter().flatten().flatten().map(|entry| entry.path())
}

/// The process and all its descendants.
pub(crate) fn family(root: Pid) -> Vec<Pid> {
    let mut family = vec![root];
    let mut next = 0;
    while let Some(&parent) = family.get(next) {
        for thread in threads(parent) {
            let children = fs::read_to_string(thread.join("children")).unwrap_or_default();
            family.extend(children.split_whitespace().filter_map(|id| Pid::from_raw(id.parse().ok()?)));
        }
        next += 1;
    }
    family
}

/// A thread that waits for a core or for the disk is not asleep, so a starved process is never taken for idle.
pub(crate) fn is_asleep(process: Pid) -> bool {
    threads(process).all(|thread| {
        let stat = fs::read(thread.join("stat")).unwrap_or_default();
        // The state follows the command's name, which is in parentheses and may hold anything.
        let state = stat.iter().rposition(|byte| *byte == b')').and_then(|end| stat.get(end + 2));
        !matches!(state, Some(b'R' | b'D'))
    })
}

pub(crate) fn catches(process: Pid, signal: Signal) -> bool {
    let status = fs::read_to_string(format!("/proc/{}/status", process.as_raw_pid())).unwrap_or_default();
    let mask =
        status.lines().find_map(|line| u64::from_str_radix(line.strip_prefix("SigCgt:")?.trim(), 16).ok());
    mask.is_none_or(|mask| mask >> (signal.as_raw() - 1) & 1 == 1)
}

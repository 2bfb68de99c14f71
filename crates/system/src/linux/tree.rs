//! What `/proc` says of a process and its descendants.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::Read;
use std::os::unix::fs::DirEntryExt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::Duration;

use rustix::process::{Pid, Signal};

/// Those that were there before we started any, so that a look for ours need not read them.
static STRANGERS: LazyLock<HashSet<(Pid, u64)>> = LazyLock::new(|| processes().collect());

/// Each with the number of its folder, which a later process with the same id does not have.
fn processes() -> impl Iterator<Item = (Pid, u64)> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    entries.filter_map(|entry| Some((id(entry.file_name().to_str()?)?, entry.ino())))
}

fn id(text: &str) -> Option<Pid> {
    Pid::from_raw(text.parse().ok()?)
}

fn threads(process: Pid) -> impl Iterator<Item = PathBuf> {
    let entries = fs::read_dir(format!("/proc/{}/task", process.as_raw_pid()));
    entries.into_iter().flatten().flatten().map(|entry| entry.path())
}

/// Call it before starting a process that [`marked`] is to find.
pub fn note_strangers() {
    LazyLock::force(&STRANGERS);
}

/// The processes that were started with this `NAME=value` in their environment.
pub fn marked(variable: &str) -> Vec<Pid> {
    let has_it = |process: &Pid| {
        let environment = fs::read(format!("/proc/{}/environ", process.as_raw_pid())).unwrap_or_default();
        environment.split(|byte| *byte == 0).any(|entry| entry == variable.as_bytes())
    };
    processes().filter(|process| !STRANGERS.contains(process)).map(|(id, _)| id).filter(has_it).collect()
}

/// The process and all its descendants.
pub fn family(root: Pid) -> Vec<Pid> {
    family_while(root, |_| true).unwrap_or_default()
}

/// Whether all threads of the family are. One that waits for a core or for the disk is not asleep, so a starved
/// process is never taken for idle.
pub fn is_asleep(root: Pid) -> bool {
    family_while(root, |thread| !matches!(state(thread), Some(b'R' | b'D'))).is_some()
}

/// The letter that `ps` shows for the thread with this folder.
pub(crate) fn state(thread: &Path) -> Option<u8> {
    // It follows the command's name, which is short, is in parentheses and may hold anything.
    let mut stat = [0; 48];
    let length = File::open(thread.join("stat")).and_then(|mut file| file.read(&mut stat)).ok()?;
    stat.get(stat[..length].iter().rposition(|byte| *byte == b')')? + 2).copied()
}

pub(crate) fn process_of(thread: Pid) -> Option<Pid> {
    id(&status(thread, "Tgid:")?)
}

fn status(thread: Pid, key: &str) -> Option<String> {
    let status = fs::read(format!("/proc/{}/status", thread.as_raw_pid())).ok()?;
    String::from_utf8_lossy(&status).lines().find_map(|line| Some(line.strip_prefix(key)?.trim().to_owned()))
}

/// `None` as soon as one of the threads fails the test.
fn family_while(root: Pid, holds: impl Fn(&Path) -> bool) -> Option<Vec<Pid>> {
    let (mut family, mut next) = (vec![root], 0);
    while let Some(&parent) = family.get(next) {
        for thread in threads(parent) {
            holds(&thread).then_some(())?;
            let children = fs::read_to_string(thread.join("children")).unwrap_or_default();
            family.extend(children.split_whitespace().filter_map(id));
        }
        next += 1;
    }
    Some(family)
}

/// What the family has used, with the children that it has waited for.
pub fn cpu_time(root: Pid) -> Duration {
    /// The unit of `/proc`, whatever the kernel's own.
    const TICK: Duration = Duration::from_millis(10);
    let ticks = |process: Pid| -> u32 {
        let stat = fs::read_to_string(format!("/proc/{}/stat", process.as_raw_pid())).unwrap_or_default();
        let fields = stat.rsplit(')').next().unwrap_or_default().split_whitespace();
        fields.skip(11).take(4).filter_map(|field| field.parse::<u32>().ok()).sum()
    };
    TICK * family(root).into_iter().map(ticks).sum()
}

pub fn catches(process: Pid, signal: Signal) -> bool {
    let mask = status(process, "SigCgt:").and_then(|mask| u64::from_str_radix(&mask, 16).ok());
    mask.is_none_or(|mask| mask >> (signal.as_raw() - 1) & 1 == 1)
}

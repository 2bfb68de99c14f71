//! A shell that holds the other end of a pipe, and cleans up if this process dies before it can.

use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

use parking_lot::Mutex;

static WATCHDOG: Mutex<Option<Child>> = Mutex::new(None);

fn start() -> io::Result<Child> {
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", include_str!("watchdog.sh"), "shakedown-watchdog"]).current_dir("/").process_group(0);
    // The user's own PATH may lack the standard programs.
    shell.env("PATH", format!("/usr/bin:/bin:{}", std::env::var("PATH").unwrap_or_default()));
    shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()
}

/// `watchdog.sh` says what the signs and words mean.
pub(crate) fn tell(sign: char, word: &str) -> io::Result<()> {
    let mut watchdog = WATCHDOG.lock();
    let failed =
        |error| io::Error::other(format!("the watchdog that would clean up after it failed: {error}"));
    let running = watchdog.take().map_or_else(start, Ok).map_err(failed)?;
    let mut pipe = running.stdin.as_ref().expect("it was started with a pipe");
    pipe.write_all(format!("{sign} {word}\n").as_bytes()).map_err(failed)?;
    *watchdog = Some(running);
    Ok(())
}

//! Each program has a thread of its own that launches it and attends to its stops, since ptrace takes requests from
//! that one thread alone. Looks and leaps come from any other thread, by way of `/proc` and signals.

#[cfg_attr(target_arch = "x86_64", path = "x86_64.rs")]
#[cfg_attr(target_arch = "aarch64", path = "aarch64.rs")]
mod arch;
mod call;
mod deadline;
mod dials;
mod family;
mod filter;
mod image;
mod launch;
mod ptrace;
mod readings;
mod stops;
mod stub;
mod thread;
mod timers;
mod vdso;
mod waits;

use std::fs::File;
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, ExitStatus};
use std::sync::{Arc, LazyLock, mpsc};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rustix::process::Pid;
use tokio::sync::SetOnce;

use super::{Dial, Look, Tracing};
use family::Family;
use launch::Launch;

/// Why no program can be traced here, if none can. It tries with a shell that sleeps.
pub fn obstacle() -> Option<&'static str> {
    static OBSTACLE: LazyLock<Option<String>> = LazyLock::new(|| try_a_leap().err().map(|it| it.to_string()));
    OBSTACLE.as_deref()
}

fn try_a_leap() -> io::Result<()> {
    const LEAP: Duration = Duration::from_secs(1000);
    const LONGEST_TRY: Duration = Duration::from_secs(20);
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", "then=$(date +%s); sleep 999; [ $(($(date +%s) - then)) -ge 999 ]"]).current_dir("/");
    // The user's own PATH may lack the standard programs.
    shell.env("PATH", format!("/usr/bin:/bin:{}", std::env::var("PATH").unwrap_or_default()));
    let nowhere = || File::create("/dev/null").map(OwnedFd::from);
    let tracer = Tracer::start(&shell, [nowhere()?, nowhere()?, nowhere()?], Tracing::default())?;
    let began = Instant::now();
    let mut cause = "a traced program does not follow the clock";
    while tracer.status().is_none() && began.elapsed() < LONGEST_TRY {
        match tracer.look() {
            Look::Asleep(Some(_)) => tracer.skip_to(LEAP),
            Look::Hidden(why) => {
                cause = why;
                break;
            }
            _ => std::thread::sleep(Duration::from_micros(100)),
        }
    }
    if tracer.kill().success() { Ok(()) } else { Err(io::Error::other(cause)) }
}

/// One program with all that it starts. They are killed when its first process ends, or this one does.
#[derive(Clone)]
pub struct Tracer {
    id: Pid,
    shared: Arc<Shared>,
    attending: Arc<Mutex<Option<JoinHandle<()>>>>,
}

struct Shared {
    family: Mutex<Family>,
    status: SetOnce<ExitStatus>,
}

impl Tracer {
    /// Starts a command in a process group of its own, with that input, output and error output. It has the
    /// namespaces of the calling thread.
    pub fn start(
        command: &Command,
        streams: [OwnedFd; 3],
        Tracing { shift, doorman }: Tracing,
    ) -> io::Result<Tracer> {
        let (launch, (report, reported)) = (Launch::of(command, streams)?, mpsc::channel());
        let shared = Arc::new(Shared { family: Mutex::new(Family::new(shift)), status: SetOnce::new() });
        let own = shared.clone();
        let attend = move || {
            let (first, exec) = match launch.until_exec() {
                Ok(launched) => launched,
                Err(error) => return drop(report.send(Err(error))),
            };
            stops::attend(&mut own.family.lock(), first, exec);
            let _ = report.send(Ok(first));
            let mut status = ExitStatus::default();
            while let Some((thread, how)) = ptrace::next_stop() {
                // The doorman may take locks of its own.
                let peer = doorman.as_ref().and_then(|_| stops::connection(&own.family.lock(), thread, how));
                if peer.zip(doorman.as_ref()).is_some_and(|(peer, admits)| !admits(&peer)) {
                    continue;
                }
                let family = &mut *own.family.lock();
                stops::attend(family, thread, how);
                if thread == first && !libc::WIFSTOPPED(how) {
                    status = ExitStatus::from_raw(how);
                    family.kill();
                }
            }
            let _ = own.status.set(status);
        };
        let attending = std::thread::Builder::new().name("tracer".to_owned()).spawn(attend)?;
        let id = reported.recv().map_err(io::Error::other)??;
        Ok(Tracer { id, shared, attending: Arc::new(Mutex::new(Some(attending))) })
    }

    pub fn id(&self) -> Pid {
        self.id
    }

    /// How its first process ended, once all are gone.
    pub fn status(&self) -> Option<ExitStatus> {
        self.shared.status.get().copied()
    }

    pub async fn ended(&self) {
        self.shared.status.wait().await;
    }

    /// They are dead when this returns.
    pub fn kill(&self) -> ExitStatus {
        self.shared.family.lock().kill();
        let _ = self.attending.lock().take().map(JoinHandle::join);
        self.status().unwrap_or_default()
    }

    /// Also ends the waits that are due. Once its clock is ahead, a program needs frequent looks even while it is
    /// busy, since the kernel would end a wait until a given time far too late.
    pub fn look(&self) -> Look {
        let mut family = self.shared.family.lock();
        if family.is_ending() && self.status().is_none() { Look::Awake } else { family.look() }
    }

    /// Sets [`Shift::skipped`]. The next look ends the waits that this makes due.
    pub fn skip_to(&self, skipped: Duration) {
        self.shared.family.lock().skip_to(skipped);
    }

    /// Those since it was last asked.
    pub fn take_dials(&self) -> Vec<Dial> {
        std::mem::take(&mut self.shared.family.lock().dials)
    }

    /// Whether a TCP port of this thread's network has a listener that is none of these programs.
    pub fn is_a_strangers_port<'a>(port: u16, programs: impl IntoIterator<Item = &'a Tracer>) -> bool {
        let processes = programs.into_iter().flat_map(|tracer| tracer.shared.family.lock().processes());
        dials::is_a_strangers_port(port, processes)
    }
}

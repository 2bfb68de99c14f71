//! All the processes and threads of one program, and the look that tells whether they are asleep.

use std::collections::HashMap;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};

use super::super::{Dial, Look, Shift};
use super::deadline::Now;
use super::image::Image;
use super::ptrace;
use super::thread::{State, Thread};
use super::timers::Timers;
use super::waits::Wait;

const UNREADABLE: &str =
    "/proc does not show what a program waits for, as with one that is 32-bit or not dumpable";
const RING: &str = "a program waits in io_uring, where its timers cannot be seen";

#[derive(Default)]
pub struct Process {
    /// `None` if its memory cannot be written.
    pub image: Option<Image>,
    pub timers: Timers,
}

pub struct Family {
    pub shift: Shift,
    pub threads: HashMap<Pid, Thread>,
    pub processes: HashMap<Pid, Process>,
    pub dials: Vec<Dial>,
    /// A thread has stopped or ended since the last look.
    pub has_stirred: bool,
    is_ending: bool,
}

impl Family {
    pub fn new(shift: Shift) -> Family {
        let (threads, processes, dials) = Default::default();
        Family { shift, threads, processes, dials, has_stirred: true, is_ending: false }
    }

    pub fn processes(&self) -> Vec<Pid> {
        self.processes.keys().copied().collect()
    }

    pub fn is_ending(&self) -> bool {
        self.is_ending
    }

    /// Takes in a thread, unless it is known.
    pub fn adopt(&mut self, id: Pid) {
        if self.threads.contains_key(&id) {
            return;
        }
        let process = crate::tree::process_of(id).unwrap_or(id);
        self.threads.insert(id, Thread::of(process));
        if process == id {
            self.processes
                .insert(id, Process { image: Image::of(id, false, self.shift), ..Process::default() });
        }
        if self.is_ending {
            let _ = kill_process(process, Signal::KILL);
        }
    }

    /// An `exec` leaves one thread, which takes the id of the process.
    pub fn renew(&mut self, process: Pid) {
        self.threads.retain(|_, thread| thread.process != process);
        self.threads.insert(process, Thread::of(process));
        self.processes.entry(process).or_default().image = Image::of(process, true, self.shift);
    }

    pub fn forget(&mut self, thread: Pid) {
        self.threads.remove(&thread);
        self.processes.remove(&thread);
    }

    /// Also those that are started meanwhile.
    pub fn kill(&mut self) {
        self.is_ending = true;
        self.processes.keys().for_each(|process| _ = kill_process(*process, Signal::KILL));
    }

    pub fn skip_to(&mut self, skipped: Duration) {
        self.shift.skipped = skipped;
        self.processes
            .values()
            .flat_map(|process| &process.image)
            .for_each(|image| _ = image.set_shift(self.shift));
    }

    pub fn look(&mut self) -> Look {
        let now = Now::with(self.shift);
        let mut look = if std::mem::take(&mut self.has_stirred) { Look::Dozing } else { Look::Asleep(None) };
        let (mut sleepers, mut zombies) = (HashMap::new(), Vec::new());
        for (&id, thread) in &mut self.threads {
            let image = self.processes.get(&thread.process).and_then(|process| process.image.as_ref());
            let own = match (thread.is_stopped, thread.is_poked || thread.errand.is_some()) {
                (true, _) => Look::Asleep(None),
                (_, true) => Look::Awake,
                _ => match thread.state(id) {
                    State::Zombie => {
                        zombies.push(id);
                        continue;
                    }
                    state => look_at(thread, state, image, now),
                },
            };
            let is_asleep = !thread.is_stopped && own != Look::Awake;
            if is_asleep && thread.wait.is_some_and(|wait| wait.deadline.must_be_forced(now)) {
                poke(id, thread);
            }
            look = look.and(if thread.is_poked && !thread.is_stopped { Look::Awake } else { own });
            sleepers.insert(thread.process, id);
        }
        // The end of any but a process's first thread, or of that one once it is the last, has yet to be attended to.
        if zombies.iter().any(|zombie| !sleepers.contains_key(zombie)) {
            look = look.and(Look::Awake);
        }
        for (process, id) in sleepers {
            let (Some(process), Some(thread)) = (self.processes.get_mut(&process), self.threads.get_mut(&id))
            else {
                continue;
            };
            for deadline in process.timers.deadlines(now).filter(|_| !thread.is_stopped).collect::<Vec<_>>() {
                if deadline.must_be_forced(now) {
                    poke(id, thread);
                }
                look = look.and(if thread.is_poked {
                    Look::Awake
                } else {
                    Look::Asleep(Some(deadline.left(now)))
                });
            }
        }
        look
    }
}

fn look_at(thread: &mut Thread, state: State, image: Option<&Image>, now: Now) -> Look {
    match (state, image) {
        (State::Awake | State::Zombie, _) => Look::Awake,
        (State::Unreadable, _) | (_, None) => Look::Hidden(UNREADABLE),
        (State::Asleep, _) => Look::Asleep(thread.wait.map(|wait| wait.deadline.left(now))),
        (State::FellAsleep(Some(call)), _) if call.number == libc::SYS_io_uring_enter => Look::Hidden(RING),
        (State::FellAsleep(Some(call)), _) if call.number == libc::SYS_restart_syscall => Look::Dozing,
        (State::FellAsleep(call), Some(image)) => {
            let earlier = thread.wait.filter(|_| std::mem::take(&mut thread.is_back_from_an_errand));
            thread.wait = call.and_then(|call| {
                earlier.filter(|it| it.is(call, now)).or_else(|| Wait::of(call, image, now))
            });
            Look::Dozing
        }
    }
}

fn poke(id: Pid, thread: &mut Thread) {
    if thread.errand.is_none() && !std::mem::replace(&mut thread.is_poked, true) {
        ptrace::poke(thread.process, id);
    }
}

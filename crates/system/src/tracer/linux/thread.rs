//! One traced thread, and what `/proc` says of it.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;

use rustix::process::Pid;

use super::arch::Registers;
use super::call::Call;
use super::timers::Name;
use super::waits::{self, Wait};

pub struct Thread {
    pub process: Pid,
    pub wait: Option<Wait>,
    /// By a signal such as SIGSTOP, until SIGCONT.
    pub is_stopped: bool,
    pub is_poked: bool,
    pub errand: Option<Errand>,
    /// The wait that it goes back to keeps its deadline, though the kernel may start it anew.
    pub is_back_from_an_errand: bool,
    /// How often it had been on a core when it was last seen to fall asleep.
    turns: Option<u64>,
    /// Its `syscall` and its `schedstat`. To open them takes longer than to read them.
    files: Option<[File; 2]>,
}

/// What is to be done once a thread's present call ends.
pub enum Errand {
    /// It reads the clock without the vDSO, at that instruction.
    ShiftTheTime(Call, u64),
    /// It sets off a timer for the tracer, and had these registers and blocked signals before.
    Return(Name, Box<Registers>, u64),
}

pub enum State {
    Awake,
    /// It has not run since it was last seen to fall asleep.
    Asleep,
    FellAsleep(Option<Call>),
    /// Its process lives on until its other threads end.
    Zombie,
    Unreadable,
}

fn read<'a>(file: &File, buffer: &'a mut [u8]) -> io::Result<&'a str> {
    let length = file.read_at(buffer, 0)?;
    str::from_utf8(&buffer[..length]).map_err(io::Error::other)
}

impl Thread {
    pub fn of(process: Pid) -> Thread {
        Thread {
            process,
            wait: None,
            is_stopped: false,
            is_poked: false,
            errand: None,
            is_back_from_an_errand: false,
            turns: None,
            files: None,
        }
    }

    pub fn state(&mut self, id: Pid) -> State {
        let state = self.read_state(id).unwrap_or_else(|_| match crate::tree::state(&self.folder(id)) {
            Some(b'S') => State::Unreadable,
            Some(b'Z') => State::Zombie,
            _ => State::Awake,
        });
        self.turns = self.turns.filter(|_| matches!(state, State::Asleep | State::FellAsleep(_)));
        state
    }

    fn folder(&self, id: Pid) -> std::path::PathBuf {
        format!("/proc/{}/task/{}", self.process.as_raw_pid(), id.as_raw_pid()).into()
    }

    /// The order of the reads matters. Whatever the thread does between them shows in its turns at the next look.
    fn read_state(&mut self, id: Pid) -> io::Result<State> {
        if self.files.is_none() {
            self.files = Some([
                File::open(self.folder(id).join("syscall"))?,
                File::open(self.folder(id).join("schedstat"))?,
            ]);
        }
        let ([call, schedule], buffer) = (self.files.as_ref().expect("they are open"), &mut [0; 256]);
        if read(call, buffer)?.starts_with("running") {
            return Ok(State::Awake);
        }
        let turns = read(schedule, buffer)?.split_whitespace().nth(2).and_then(|turns| turns.parse().ok());
        // A kernel that does not count them says 0.
        let turns = Some(turns.filter(|turns| *turns > 0).ok_or(io::ErrorKind::Unsupported)?);
        if turns == self.turns {
            return Ok(State::Asleep);
        }
        Ok(match crate::tree::state(&self.folder(id)) {
            Some(b'S') => {
                let call = Call::parse(read(call, buffer)?);
                if call.is_some_and(waits::is_for_a_lock) {
                    return Ok(State::Awake);
                }
                self.turns = turns;
                State::FellAsleep(call)
            }
            Some(b'Z') => State::Zombie,
            _ => State::Awake,
        })
    }
}

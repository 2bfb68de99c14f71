//! Starts a program that is traced from its first instruction.
//!
//! The standard library can only do that by a fork, which would make every later write of this large process fault.
//! So the child shares our memory until its `exec`, as with `posix_spawn`, and waits at a gate until it is seized.
#![allow(unsafe_code, reason = "each block says why it is sound")]

use std::collections::BTreeMap;
use std::ffi::{CString, OsStr, OsString, c_char, c_int, c_void};
use std::io::{self, Write};
use std::mem::MaybeUninit;
use std::os::fd::{AsRawFd, OwnedFd, RawFd};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicI32, Ordering};
use std::{env, ptr};

use rustix::fs::{Access, access};
use rustix::process::Pid;

use super::{filter, ptrace};

const STACK_BYTES: usize = 64 << 10;

pub struct Launch {
    program: CString,
    arguments: Vec<CString>,
    environment: Vec<CString>,
    folder: CString,
    streams: [OwnedFd; 3],
}

/// All that the child needs. It must not allocate.
struct Orders<'a> {
    launch: &'a Launch,
    arguments: Vec<*const c_char>,
    environment: Vec<*const c_char>,
    filter: libc::sock_fprog,
    /// The reading end, and the writing one.
    gate: [RawFd; 2],
    error: AtomicI32,
}

fn text(text: impl AsRef<OsStr>) -> io::Result<CString> {
    Ok(CString::new(text.as_ref().as_bytes())?)
}

fn pointers(texts: &[CString]) -> Vec<*const c_char> {
    texts.iter().map(|text| text.as_ptr()).chain([ptr::null()]).collect()
}

/// As a shell in that folder would find it.
fn located(program: &OsStr, path: Option<&OsString>, folder: &Path) -> io::Result<PathBuf> {
    if program.as_bytes().contains(&b'/') {
        return Ok(program.into());
    }
    let folders = env::split_paths(path.map_or(OsStr::new("/usr/bin:/bin"), OsString::as_os_str));
    let can_run =
        |file: &PathBuf| folder.join(file).is_file() && access(folder.join(file), Access::EXEC_OK).is_ok();
    folders.map(|it| it.join(program)).find(can_run).ok_or(io::Error::from_raw_os_error(libc::ENOENT))
}

impl Launch {
    pub fn of(command: &Command, streams: [OwnedFd; 3]) -> io::Result<Launch> {
        let mut variables: BTreeMap<OsString, OsString> = env::vars_os().collect();
        for (name, value) in command.get_envs() {
            match value {
                Some(value) => variables.insert(name.into(), value.into()),
                None => variables.remove(name),
            };
        }
        let (name, folder) = (command.get_program(), command.get_current_dir().unwrap_or(Path::new(".")));
        let assignment =
            |(name, value): (&OsString, &OsString)| text([name.as_os_str(), value].join(OsStr::new("=")));
        Ok(Launch {
            program: text(located(name, variables.get(OsStr::new("PATH")), folder)?)?,
            arguments: [name].into_iter().chain(command.get_args()).map(text).collect::<io::Result<_>>()?,
            environment: variables.iter().map(assignment).collect::<io::Result<_>>()?,
            folder: text(folder)?,
            streams,
        })
    }

    /// Gives the process, which the calling thread then traces, and the status of its stop at the `exec`.
    pub fn until_exec(self) -> io::Result<(Pid, c_int)> {
        let ((gate, mut key), mut filter) = (io::pipe()?, filter::program());
        let orders = Orders {
            launch: &self,
            arguments: pointers(&self.arguments),
            environment: pointers(&self.environment),
            filter: libc::sock_fprog { len: filter.len() as _, filter: filter.as_mut_ptr() },
            gate: [gate.as_raw_fd(), key.as_raw_fd()],
            error: AtomicI32::new(0),
        };
        let mut stack = Box::<[u128]>::new_uninit_slice(STACK_BYTES / size_of::<u128>());
        block_signals(true);
        // SAFETY: the stack and the orders outlive their use, for this returns only once the child has replaced
        // its memory or ended.
        let child = unsafe {
            let (top, orders) = (stack.as_mut_ptr_range().end, &raw const orders);
            libc::clone(become_the_program, top.cast(), libc::CLONE_VM | libc::SIGCHLD, orders as _)
        };
        let child = Pid::from_raw(child.max(0)).ok_or_else(io::Error::last_os_error)?;
        let seized = ptrace::seize(child).and_then(|()| key.write_all(b"!"));
        if seized.is_err() {
            let _ = rustix::process::kill_process(child, rustix::process::Signal::KILL);
        }
        while let Some((_, status)) = ptrace::next_stop() {
            match status >> 16 {
                libc::PTRACE_EVENT_EXEC => return Ok((child, status)),
                _ if libc::WIFSTOPPED(status) => ptrace::resume(child, 0),
                _ => {}
            }
        }
        seized.map_err(|error| io::Error::other(format!("ptrace is refused: {error}")))?;
        Err(io::Error::from_raw_os_error(orders.error.into_inner()))
    }
}

/// For the calling thread: all, or none.
fn block_signals(all: bool) {
    let mut signals = MaybeUninit::uninit();
    // SAFETY: the set is made before it is read.
    unsafe {
        let _ = if all {
            libc::sigfillset(signals.as_mut_ptr())
        } else {
            libc::sigemptyset(signals.as_mut_ptr())
        };
        libc::pthread_sigmask(libc::SIG_SETMASK, signals.as_ptr(), ptr::null_mut());
    }
}

extern "C" fn become_the_program(orders: *mut c_void) -> c_int {
    // SAFETY: the parent keeps the orders, and each call reads only what they hold. They are plain system calls,
    // which take no lock that another thread of the parent might hold.
    unsafe {
        let Orders { launch, arguments, environment, filter, gate, error } = &*orders.cast::<Orders>();
        let mut key = 0u8;
        libc::syscall(libc::SYS_close, gate[1]);
        let flags = libc::SECCOMP_FILTER_FLAG_SPEC_ALLOW;
        if libc::syscall(libc::SYS_read, gate[0], &raw mut key, 1) == 1
            && libc::setpgid(0, 0) == 0
            && launch.streams.iter().zip(0..).all(|(from, to)| libc::dup2(from.as_raw_fd(), to) == to)
            && libc::chdir(launch.folder.as_ptr()) == 0
            && libc::signal(libc::SIGPIPE, libc::SIG_DFL) != libc::SIG_ERR
            && libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1usize, 0usize, 0usize, 0usize) == 0
            && libc::syscall(libc::SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, flags, filter) == 0
        {
            block_signals(false);
            libc::execve(launch.program.as_ptr(), arguments.as_ptr(), environment.as_ptr());
        }
        error.store(*libc::__errno_location(), Ordering::SeqCst);
        127
    }
}

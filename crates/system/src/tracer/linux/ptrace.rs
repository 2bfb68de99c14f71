//! The requests of ptrace that the tracer makes. One fails only when its thread has been killed meanwhile.
#![allow(unsafe_code, reason = "each block is one system call, and says why it is sound")]

use std::ffi::{c_int, c_long, c_ulong};
use std::io;
use std::mem::MaybeUninit;

use rustix::process::{Pid, getpid};

/// The waits are for all threads of this thread's own tracees, and for nothing else of the process.
const OWN_TRACEES: c_int = libc::__WALL | libc::__WNOTHREAD;
/// What a stop at the end of a system call gives as its signal.
pub const END_OF_A_CALL: c_int = libc::SIGTRAP | 0x80;

/// # Safety
/// What the request takes for a pointer must be valid for what it reads or writes there.
unsafe fn request(request: c_long, thread: Pid, address: usize, data: usize) -> io::Result<()> {
    // SAFETY: the caller vouches for the pointers.
    let result = unsafe { libc::syscall(libc::SYS_ptrace, request, thread.as_raw_pid(), address, data) };
    if result < 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

fn plain(code: c_long, thread: Pid, data: c_int) -> io::Result<()> {
    // SAFETY: none of the requests that come here takes a pointer.
    unsafe { request(code, thread, 0, data as usize) }
}

/// # Safety
/// The request must write a `T` to its data, and any bytes must make one.
unsafe fn fetched<T>(code: c_long, thread: Pid, address: usize) -> Option<T> {
    let mut value = MaybeUninit::<T>::zeroed();
    // SAFETY: the caller vouches for the type.
    unsafe { request(code, thread, address, value.as_mut_ptr() as usize).ok().map(|()| value.assume_init()) }
}

pub fn seize(process: Pid) -> io::Result<()> {
    let children = libc::PTRACE_O_TRACECLONE | libc::PTRACE_O_TRACEFORK | libc::PTRACE_O_TRACEVFORK;
    let calls = libc::PTRACE_O_TRACEEXEC | libc::PTRACE_O_TRACESECCOMP | libc::PTRACE_O_TRACESYSGOOD;
    plain(libc::PTRACE_SEIZE as _, process, children | calls | libc::PTRACE_O_EXITKILL)
}

/// With a signal to deliver, or 0.
pub fn resume(thread: Pid, signal: c_int) {
    let _ = plain(libc::PTRACE_CONT as _, thread, signal);
}

pub fn resume_until_its_call_ends(thread: Pid) {
    let _ = plain(libc::PTRACE_SYSCALL as _, thread, 0);
}

/// Leaves a thread stopped until SIGCONT.
pub fn listen(thread: Pid) {
    let _ = plain(libc::PTRACE_LISTEN as _, thread, 0);
}

pub fn interrupt(thread: Pid) {
    let _ = plain(libc::PTRACE_INTERRUPT as _, thread, 0);
}

/// The thread that it has just started.
pub fn child_of(thread: Pid) -> Option<Pid> {
    // SAFETY: this request writes one word.
    Pid::from_raw(unsafe { fetched::<c_ulong>(libc::PTRACE_GETEVENTMSG as _, thread, 0) }? as _)
}

pub fn registers(thread: Pid) -> Option<libc::user_regs_struct> {
    let mut registers = MaybeUninit::<libc::user_regs_struct>::zeroed();
    // SAFETY: the buffer is as long as it says, and holds only numbers.
    unsafe {
        transfer(libc::PTRACE_GETREGSET as _, thread, registers.as_mut_ptr()).then(|| registers.assume_init())
    }
}

pub fn set_registers(thread: Pid, mut registers: libc::user_regs_struct) {
    // SAFETY: the registers outlive the call.
    unsafe { transfer(libc::PTRACE_SETREGSET as _, thread, &raw mut registers) };
}

/// False also for the shorter registers of a 32-bit program.
///
/// # Safety
/// The pointer must be valid for reads and writes.
unsafe fn transfer(code: c_long, thread: Pid, registers: *mut libc::user_regs_struct) -> bool {
    let length = size_of::<libc::user_regs_struct>();
    let mut buffer = libc::iovec { iov_base: registers.cast(), iov_len: length };
    // SAFETY: the buffer outlives the call, and the caller vouches for what it points to.
    let done = unsafe { request(code, thread, libc::NT_PRSTATUS as usize, &raw mut buffer as usize) };
    done.is_ok() && buffer.iov_len == length
}

/// Sets which signals a thread blocks, and gives those that it did.
pub fn swap_blocked_signals(thread: Pid, blocked: u64) -> u64 {
    const GET: c_long = 0x420a;
    const SET: c_long = 0x420b;
    // SAFETY: both requests take a mask of the given size.
    unsafe {
        let before = fetched::<u64>(GET, thread, size_of::<u64>());
        let _ = request(SET, thread, size_of::<u64>(), &raw const blocked as usize);
        before.unwrap_or(0)
    }
}

/// Brings a thread to a stop, from any thread of this process. No thread can block or catch that signal.
pub fn poke(process: Pid, thread: Pid) {
    // SAFETY: it takes no memory.
    unsafe { libc::syscall(libc::SYS_tgkill, process.as_raw_pid(), thread.as_raw_pid(), libc::SIGSTOP) };
}

/// Whether the SIGSTOP that a thread is about to get is a [`poke`].
pub fn was_poked(thread: Pid) -> bool {
    // SAFETY: this request writes one `siginfo_t`, which holds a sender for that code.
    unsafe {
        fetched::<libc::siginfo_t>(libc::PTRACE_GETSIGINFO as _, thread, 0).is_some_and(|signal| {
            signal.si_code == libc::SI_TKILL && signal.si_pid() == getpid().as_raw_pid()
        })
    }
}

/// Waits until a thread stops or ends, and gives its status. `None` once none is left.
pub fn next_stop() -> Option<(Pid, c_int)> {
    let mut status = 0;
    // SAFETY: it writes one number. The tracer's thread blocks all signals, so nothing interrupts it.
    let thread = unsafe { libc::waitpid(-1, &raw mut status, OWN_TRACEES) };
    Some((Pid::from_raw(thread.max(0))?, status))
}

/// False once its end has been waited for.
pub fn is_traced(thread: Pid) -> bool {
    let options = libc::WEXITED | libc::WNOHANG | libc::WNOWAIT | OWN_TRACEES;
    let mut signal = MaybeUninit::<libc::siginfo_t>::zeroed();
    // SAFETY: it writes one `siginfo_t`.
    unsafe { libc::waitid(libc::P_PID, thread.as_raw_pid() as _, signal.as_mut_ptr(), options) == 0 }
}

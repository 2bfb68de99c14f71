//! What the tracer does when a thread stops. Each stop ends with that thread going on.

use std::ffi::c_int;

use rustix::process::Pid;

use super::super::{Dial, Peer, Shift};
use super::arch::Registers;
use super::deadline::Now;
use super::family::{Family, Process};
use super::image::Image;
use super::thread::{Errand, Thread};
use super::timers::Timers;
use super::waits::Wait;
use super::{dials, ptrace, readings, stub};

/// Where a thread that has stopped is about to connect.
pub fn connection(family: &Family, id: Pid, status: c_int) -> Option<Peer> {
    let thread = family.threads.get(&id).filter(|_| status >> 16 == libc::PTRACE_EVENT_SECCOMP)?;
    let image = family.processes.get(&thread.process)?.image.as_ref()?;
    Some(dials::of(Registers(ptrace::registers(id)?).call(), id, image)?.peer)
}

pub fn attend(family: &mut Family, id: Pid, status: c_int) {
    family.has_stirred = true;
    let (event, signal) = (status >> 16, libc::WSTOPSIG(status));
    match event {
        _ if !libc::WIFSTOPPED(status) => return family.forget(id),
        libc::PTRACE_EVENT_EXEC => family.renew(id),
        _ => family.adopt(id),
    }
    // The child's own first stop may come later, and until then all would seem asleep.
    if let libc::PTRACE_EVENT_CLONE | libc::PTRACE_EVENT_FORK | libc::PTRACE_EVENT_VFORK = event
        && let Some(child) = ptrace::child_of(id).filter(|child| ptrace::is_traced(*child))
    {
        family.adopt(child);
    }

    let Family { shift, threads, processes, dials, .. } = family;
    let thread = threads.get_mut(&id).expect("it has been adopted");
    let is_poke = event == 0 && signal == libc::SIGSTOP && ptrace::was_poked(id);
    // SIGCONT takes back a poke that has yet to arrive, so no poke is counted on across a stop.
    (thread.is_stopped, thread.is_poked) =
        (event == libc::PTRACE_EVENT_STOP && signal != libc::SIGTRAP, false);
    let mut stop = match processes.get_mut(&thread.process) {
        Some(Process { image: Some(image), timers }) => {
            Some(Stop { id, thread, image, timers, now: Now::with(*shift) })
        }
        _ => None,
    };
    match event {
        libc::PTRACE_EVENT_SECCOMP => {
            stop.as_mut().and_then(|stop| stop.before_a_call(dials));
        }
        0 if signal == ptrace::END_OF_A_CALL => {
            stop.as_mut().and_then(|stop| stop.after_a_call(*shift));
        }
        libc::PTRACE_EVENT_STOP => {
            stop.as_mut().and_then(|stop| stop.for_a_signal(false));
        }
        0 => {
            stop.as_mut().and_then(|stop| stop.for_a_signal(is_poke));
            return ptrace::resume(id, if is_poke { 0 } else { signal });
        }
        _ => {}
    }
    match &threads[&id] {
        Thread { is_stopped: true, .. } => ptrace::listen(id),
        Thread { errand: Some(_), .. } if event == libc::PTRACE_EVENT_SECCOMP => {
            ptrace::resume_until_its_call_ends(id)
        }
        _ => ptrace::resume(id, 0),
    }
}

struct Stop<'a> {
    id: Pid,
    thread: &'a mut Thread,
    image: &'a Image,
    timers: &'a mut Timers,
    now: Now,
}

impl Stop<'_> {
    fn registers(&self) -> Option<Registers> {
        ptrace::registers(self.id).map(Registers)
    }

    fn before_a_call(&mut self, dials: &mut Vec<Dial>) -> Option<()> {
        let registers =
            self.registers().filter(|_| !matches!(self.thread.errand, Some(Errand::Return(..))))?;
        let call = registers.call();
        self.timers.note(call, self.image, self.now);
        dials.extend(dials::of(call, self.id, self.image));
        self.thread.errand =
            readings::reads_the_clock(call).then(|| Errand::ShiftTheTime(call, registers.position()));
        Some(())
    }

    fn after_a_call(&mut self, shift: Shift) -> Option<()> {
        let (errand, registers) = (self.thread.errand.take()?, self.registers()?);
        match errand {
            Errand::ShiftTheTime(call, position)
                if position == registers.position() && registers.result() >= 0 =>
            {
                let result = readings::shift_the_time(call, registers.result(), self.image, shift);
                ptrace::set_registers(self.id, registers.with_result(result).0);
            }
            Errand::ShiftTheTime(..) => {}
            Errand::Return(timer, before, blocked) => {
                if registers.result() < 0 {
                    self.timers.forget(timer);
                }
                ptrace::set_registers(self.id, before.0);
                ptrace::swap_blocked_signals(self.id, blocked);
                // The kernel takes up an interrupted call again only on its way out of a stop like the first.
                ptrace::interrupt(self.id);
                self.thread.is_back_from_an_errand = true;
            }
        }
        Some(())
    }

    /// Even a signal that the program ignores interrupts a wait, once it is traced.
    fn for_a_signal(&mut self, is_poke: bool) -> Option<()> {
        let (image, now) = (self.image, self.now);
        let mut registers = self.registers().filter(|_| self.thread.errand.is_none())?;
        let interrupted = registers.interrupted(|address| image.read(address).map(u32::from_ne_bytes));
        self.thread.wait = interrupted.as_ref().and_then(|interrupted| {
            self.thread
                .wait
                .filter(|wait| wait.is(interrupted.call, now))
                .or_else(|| Wait::of(interrupted.call, image, now))
        });
        if let Some((interrupted, wait)) = interrupted.zip(self.thread.wait) {
            let left = wait.deadline.left(now);
            if let Some((address, fraction)) = wait.remainder.filter(|_| interrupted.may_restart) {
                image.set_time(address, left, fraction);
            }
            if let Some(result) = wait.result.filter(|_| is_poke && left.is_zero()) {
                (registers, self.thread.wait) = (registers.ending(&interrupted, result), None);
                ptrace::set_registers(self.id, registers.0);
            }
        }
        let (timer, call) = is_poke.then(|| self.timers.set_off(image, now))??;
        let blocked = ptrace::swap_blocked_signals(self.id, u64::MAX);
        self.thread.errand = Some(Errand::Return(timer, registers.into(), blocked));
        ptrace::set_registers(self.id, registers.making(call, image.stub(stub::SYSTEM_CALL)).0);
        Some(())
    }
}

//! What is particular to x86-64.
#![allow(unsafe_code, reason = "the stub is only ever read here, as bytes")]

use std::time::Duration;

use super::call::{Call, Interrupted};
use super::stub;

pub const AUDIT_ARCH: u32 = 0xc000_003e;
/// From when a timer is set off until it fires.
pub const FUSE: Duration = Duration::from_nanos(1);

/// The calls that not every architecture has.
pub mod number {
    pub use libc::{
        SYS_alarm as ALARM, SYS_epoll_wait as EPOLL_WAIT, SYS_poll as POLL, SYS_select as SELECT,
        SYS_time as TIME,
    };
}

std::arch::global_asm!(
    ".pushsection .rodata.shakedown_stub, \"a\"",
    ".globl {stub}",
    ".hidden {stub}",
    "{stub}:",
    ".org {system_call}",
    "    syscall",
    ".org {clock_gettime}",
    "2:  mov r9d, {pass}",
    "    mov eax, {number}",
    "    syscall",
    "    xor r9d, r9d",
    "    test rax, rax",
    "    jnz 4f",
    "    cmp edi, 31",
    "    ja 4f",
    "    mov rdx, [rip + 9f - {length} + {shifts}]",
    "    mov ecx, {wall_clocks}",
    "    bt ecx, edi",
    "    jc 3f",
    "    mov rdx, [rip + 9f - {length} + {shifts} + 8]",
    "    mov ecx, {steady_clocks}",
    "    bt ecx, edi",
    "    jnc 4f",
    "3:  mov rax, [rsi + 8]",
    "    add rax, rdx",
    "    xor edx, edx",
    "    mov ecx, 1000000000",
    "    div rcx",
    "    add [rsi], rax",
    "    mov [rsi + 8], rdx",
    "5:  xor eax, eax",
    "4:  ret",
    ".org {gettimeofday}",
    "    test rdi, rdi",
    "    jz 5b",
    "    mov rsi, rdi",
    "    xor edi, edi",
    "    call 2b",
    "    mov rax, [rsi + 8]",
    "    xor edx, edx",
    "    mov ecx, 1000",
    "    div rcx",
    "    mov [rsi + 8], rax",
    "    jmp 5b",
    ".org {time}",
    "    push rdi",
    "    sub rsp, 16",
    "    mov rsi, rsp",
    "    xor edi, edi",
    "    call 2b",
    "    pop rax",
    "    pop rdi",
    "    pop rdi",
    "    test rdi, rdi",
    "    jz 6f",
    "    mov [rdi], rax",
    "6:  ret",
    ".org {length}",
    "9:",
    ".popsection",
    stub = sym STUB,
    shifts = const stub::SHIFTS,
    system_call = const stub::SYSTEM_CALL,
    clock_gettime = const stub::CLOCK_GETTIME,
    gettimeofday = const stub::GETTIMEOFDAY,
    time = const stub::TIME,
    length = const stub::LENGTH,
    pass = const stub::PASS,
    number = const libc::SYS_clock_gettime,
    wall_clocks = const stub::WALL_CLOCKS,
    steady_clocks = const stub::STEADY_CLOCKS,
);

unsafe extern "C" {
    #[link_name = "shakedown_stub"]
    pub safe static STUB: [u8; stub::LENGTH];
}

#[derive(Clone, Copy)]
pub struct Registers(pub libc::user_regs_struct);

impl Registers {
    /// The call that it is about to make, or has just made.
    pub fn call(&self) -> Call {
        let libc::user_regs_struct { orig_rax, rdi, rsi, rdx, r10, r8, r9, .. } = self.0;
        Call { number: orig_rax as i64, arguments: [rdi, rsi, rdx, r10, r8, r9] }
    }

    pub fn position(&self) -> u64 {
        self.0.rip
    }

    pub fn result(&self) -> i64 {
        self.0.rax as i64
    }

    /// At a stop for a signal.
    pub fn interrupted(&self, _instruction_at: impl Fn(u64) -> Option<u32>) -> Option<Interrupted> {
        /// The kernel's own errors, with which it asks itself to make a call again.
        const RESTARTS: std::ops::RangeInclusive<i64> = -516..=-512;
        let (call, may_restart) = (self.call(), RESTARTS.contains(&self.result()));
        (call.number >= 0 && (may_restart || self.result() == -i64::from(libc::EINTR)))
            .then_some(Interrupted { call, may_restart })
    }

    pub fn with_result(self, result: i64) -> Registers {
        Registers(libc::user_regs_struct { rax: result as u64, orig_rax: u64::MAX, ..self.0 })
    }

    pub fn ending(self, _: &Interrupted, result: i64) -> Registers {
        self.with_result(result)
    }

    /// About to make a call with the instruction at `rip`.
    pub fn making(
        self,
        Call { number, arguments: [rdi, rsi, rdx, r10, r8, r9] }: Call,
        rip: u64,
    ) -> Registers {
        Registers(libc::user_regs_struct { rip, rdi, rsi, rdx, r10, r8, r9, ..self.with_result(number).0 })
    }
}

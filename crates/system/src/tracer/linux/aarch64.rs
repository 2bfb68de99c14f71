//! What is particular to arm64.
#![allow(unsafe_code, reason = "the stub is only ever read here, as bytes")]

use std::time::Duration;

use super::call::{Call, Interrupted};
use super::stub;

pub const AUDIT_ARCH: u32 = 0xc000_00b7;
/// From when a timer is set off until it fires. The thread that sets it off must be back in its own call by then,
/// or a signal would not interrupt that.
pub const FUSE: Duration = Duration::from_millis(1);
/// The bits of the state that say by which branch an instruction is reached. The stub's `svc` is no landing place.
const BRANCH_TYPE: u64 = 3 << 10;
/// `svc #0`.
const SYSTEM_CALL: u32 = 0xd400_0001;

/// The calls that not every architecture has. This one has none of them.
pub mod number {
    pub const ALARM: i64 = -10;
    pub const EPOLL_WAIT: i64 = -11;
    pub const POLL: i64 = -12;
    pub const SELECT: i64 = -13;
    pub const TIME: i64 = -14;
}

// `hint #34` marks where an indirect branch may land.
std::arch::global_asm!(
    ".pushsection .rodata.shakedown_stub, \"a\"",
    ".balign 8",
    ".globl {stub}",
    ".hidden {stub}",
    "{stub}:",
    "1:",
    ".org {system_call}",
    "    svc #0",
    ".org {clock_gettime}",
    "2:  hint #34",
    "    mov w2, w0",
    "    mov x5, #{pass}",
    "    mov x8, #{number}",
    "    svc #0",
    "    mov x5, #0",
    "    cbnz x0, 4f",
    "    cmp w2, #31",
    "    b.hi 4f",
    "    adr x6, 1b + {shifts}",
    "    mov w3, #{wall_clocks}",
    "    lsr w3, w3, w2",
    "    tbnz w3, #0, 3f",
    "    add x6, x6, #8",
    "    mov w3, #{steady_clocks}",
    "    lsr w3, w3, w2",
    "    tbz w3, #0, 4f",
    "3:  ldr x6, [x6]",
    "    ldp x2, x3, [x1]",
    "    add x3, x3, x6",
    "    mov x4, #(1000000000 & 0xffff)",
    "    movk x4, #(1000000000 >> 16), lsl #16",
    "    udiv x6, x3, x4",
    "    msub x3, x6, x4, x3",
    "    add x2, x2, x6",
    "    stp x2, x3, [x1]",
    "4:  ret",
    ".org {gettimeofday}",
    "    hint #34",
    "    cbz x0, 4b",
    "    mov x1, x0",
    "    mov x0, #0",
    "    mov x9, x30",
    "    bl 2b",
    "    mov x30, x9",
    "    mov x4, #1000",
    "    udiv x3, x3, x4",
    "    str x3, [x1, #8]",
    "    ret",
    ".org {length}",
    ".popsection",
    stub = sym STUB,
    shifts = const stub::SHIFTS,
    system_call = const stub::SYSTEM_CALL,
    clock_gettime = const stub::CLOCK_GETTIME,
    gettimeofday = const stub::GETTIMEOFDAY,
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
    /// The call that it is about to make, or has just made. Its result takes the place of its first argument.
    pub fn call(&self) -> Call {
        Call {
            number: self.0.regs[8] as i64,
            arguments: std::array::from_fn(|position| self.0.regs[position]),
        }
    }

    pub fn position(&self) -> u64 {
        self.0.pc
    }

    pub fn result(&self) -> i64 {
        self.0.regs[0] as i64
    }

    /// At a stop for a signal. The kernel has stepped back already, if it means to make the call again.
    pub fn interrupted(&self, instruction_at: impl Fn(u64) -> Option<u32>) -> Option<Interrupted> {
        let is_a_call = |address| instruction_at(address) == Some(SYSTEM_CALL);
        let has_failed = self.result() == -i64::from(libc::EINTR) && is_a_call(self.0.pc.wrapping_sub(4));
        (has_failed || is_a_call(self.0.pc))
            .then(|| Interrupted { call: self.call(), may_restart: !has_failed })
    }

    pub fn with_result(mut self, result: i64) -> Registers {
        self.0.regs[0] = result as u64;
        self
    }

    pub fn ending(mut self, interrupted: &Interrupted, result: i64) -> Registers {
        self.0.pc += if interrupted.may_restart { 4 } else { 0 };
        self.with_result(result)
    }

    /// About to make a call with the instruction at `pc`.
    pub fn making(mut self, Call { number, arguments }: Call, pc: u64) -> Registers {
        self.0.regs[..arguments.len()].copy_from_slice(&arguments);
        (self.0.regs[8], self.0.pc) = (number as u64, pc);
        self.0.pstate &= !BRANCH_TYPE;
        self
    }
}

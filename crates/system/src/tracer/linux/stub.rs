//! What the code that is put into each vDSO is like on any architecture. The code itself is in `arch`.

/// The stub gives it as the last argument of its own reads of the clock, which are then not stopped.
pub const PASS: u32 = 0x5d0c;

/// A bit for each clock that tells the time of day.
pub const WALL_CLOCKS: u32 = 1 << libc::CLOCK_REALTIME
    | 1 << libc::CLOCK_REALTIME_COARSE
    | 1 << libc::CLOCK_REALTIME_ALARM
    | 1 << libc::CLOCK_TAI;
pub const STEADY_CLOCKS: u32 = 1 << libc::CLOCK_MONOTONIC
    | 1 << libc::CLOCK_MONOTONIC_RAW
    | 1 << libc::CLOCK_MONOTONIC_COARSE
    | 1 << libc::CLOCK_BOOTTIME
    | 1 << libc::CLOCK_BOOTTIME_ALARM;

// Where its parts begin. The shifts are two numbers of nanoseconds: for the wall clocks, and for the steady ones.
pub const SHIFTS: u64 = 0;
/// Room for the setting of a timer.
pub const SCRATCH: u64 = 16;
/// An instruction that makes a system call.
pub const SYSTEM_CALL: u64 = 48;
pub const CLOCK_GETTIME: u64 = 64;
pub const GETTIMEOFDAY: u64 = 208;
pub const TIME: u64 = 288;
pub const LENGTH: usize = 336;

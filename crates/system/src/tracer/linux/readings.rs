//! The system calls that read the clock, for programs that do without the vDSO, as BusyBox does.

use super::super::Shift;
use super::arch::number;
use super::call::Call;
use super::image::{Fraction, Image};
use super::stub::{STEADY_CLOCKS, WALL_CLOCKS};

pub fn reads_the_clock(call: Call) -> bool {
    matches!(call.number, libc::SYS_clock_gettime | libc::SYS_gettimeofday | number::TIME)
}

/// Corrects what such a call has written, and gives its right result.
pub fn shift_the_time(
    Call { number, arguments: [first, second, ..] }: Call,
    result: i64,
    image: &Image,
    shift: Shift,
) -> i64 {
    let of_the_day = shift.head_start + shift.skipped;
    let is_among = |clocks: u32| clocks.checked_shr(first as u32).is_some_and(|bits| bits & 1 == 1);
    let (address, fraction, ahead) = match number {
        libc::SYS_clock_gettime if is_among(WALL_CLOCKS) => (second, Fraction::Nanoseconds, of_the_day),
        libc::SYS_clock_gettime if is_among(STEADY_CLOCKS) => (second, Fraction::Nanoseconds, shift.skipped),
        libc::SYS_gettimeofday => (first, Fraction::Microseconds, of_the_day),
        number::TIME => {
            let seconds = result + of_the_day.as_secs() as i64;
            image.write(first, &seconds.to_ne_bytes());
            return seconds;
        }
        _ => return result,
    };
    image.time(address, fraction).inspect(|time| image.set_time(address, *time + ahead, fraction));
    result
}

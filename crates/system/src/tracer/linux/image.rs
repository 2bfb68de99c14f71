//! The memory of one traced process.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::time::Duration;

use rustix::process::Pid;

use super::super::Shift;
use super::stub;
use super::vdso::{self, PATCH};

/// What the second half of a time in memory counts, in nanoseconds.
#[derive(Clone, Copy, PartialEq)]
pub enum Fraction {
    Nanoseconds = 1,
    Microseconds = 1000,
}

pub struct Image {
    memory: File,
    stub: u64,
}

impl Image {
    /// A process that has just made an `exec` gets the patch. One that was forked has its parent's.
    pub fn of(process: Pid, is_new: bool, shift: Shift) -> Option<Image> {
        let (patch, vdso) = (PATCH.as_ref()?, vdso::address_in(process.as_raw_pid())?);
        let memory = File::options()
            .read(true)
            .write(true)
            .open(format!("/proc/{}/mem", process.as_raw_pid()))
            .ok()?;
        let image = Image { memory, stub: vdso + patch.stub };
        if is_new {
            image.write(vdso, &patch.bytes)?;
        }
        image.set_shift(shift).map(|()| image)
    }

    /// The address of a part of the stub.
    pub fn stub(&self, part: u64) -> u64 {
        self.stub + part
    }

    pub fn set_shift(&self, Shift { head_start, skipped }: Shift) -> Option<()> {
        let shifts = [head_start + skipped, skipped].map(|shift| (shift.as_nanos() as u64).to_ne_bytes());
        self.write(self.stub(stub::SHIFTS), shifts.as_flattened())
    }

    pub fn read<const LENGTH: usize>(&self, address: u64) -> Option<[u8; LENGTH]> {
        let mut bytes = [0; LENGTH];
        self.read_into(address, &mut bytes).map(|()| bytes)
    }

    pub fn read_into(&self, address: u64, bytes: &mut [u8]) -> Option<()> {
        (address != 0).then(|| self.memory.read_exact_at(bytes, address).ok())?
    }

    pub fn write(&self, address: u64, bytes: &[u8]) -> Option<()> {
        (address != 0).then(|| self.memory.write_all_at(bytes, address).ok())?
    }

    /// A `timespec` or a `timeval`. `None` for a null pointer, and for a time that never comes.
    pub fn time(&self, address: u64, fraction: Fraction) -> Option<Duration> {
        const NEVER: u64 = 1 << 33;
        let both = u128::from_le_bytes(self.read(address)?);
        let (seconds, part) = (both as u64, (both >> 64) as u32);
        (seconds < NEVER).then(|| Duration::new(seconds, part.saturating_mul(fraction as u32)))
    }

    pub fn set_time(&self, address: u64, time: Duration, fraction: Fraction) {
        let both = [
            time.as_secs(),
            time.subsec_nanos().div_ceil(fraction as u32).min(999_999_999 / fraction as u32).into(),
        ];
        self.write(address, both.map(u64::to_ne_bytes).as_flattened());
    }
}

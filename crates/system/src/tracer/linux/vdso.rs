//! The patch that makes a vDSO add a shift to the time.
//!
//! Every C library, and Go's runtime, looks the vDSO's functions up by name once the program has started. So the patch
//! puts the stub behind the part that the kernel uses, and points those names at it.

use std::fs::{self, File};
use std::mem::offset_of;
use std::os::unix::fs::FileExt;
use std::sync::LazyLock;

use object::read::elf::ElfFile64;
use object::{NativeEndian, Object, ObjectSection, ObjectSegment, ObjectSymbol};

use super::{arch, stub};

const FUNCTIONS: [(&str, u64); 3] =
    [("clock_gettime", stub::CLOCK_GETTIME), ("gettimeofday", stub::GETTIMEOFDAY), ("time", stub::TIME)];

pub struct Patch {
    /// The vDSO up to the end of the stub. Every 64-bit process has the same one.
    pub bytes: Vec<u8>,
    /// Where in it the stub begins.
    pub stub: u64,
}

pub static PATCH: LazyLock<Option<Patch>> = LazyLock::new(|| patched(&own()?));

/// Where a process has its vDSO. `None` for a 32-bit one.
pub fn address_in(process: impl std::fmt::Display) -> Option<u64> {
    let vector = fs::read(format!("/proc/{process}/auxv")).ok()?;
    let words = Vec::from_iter(vector.as_chunks().0.iter().copied().map(u64::from_ne_bytes));
    words.as_chunks().0.iter().find_map(|[key, value]| (*key == libc::AT_SYSINFO_EHDR).then_some(*value))
}

fn own() -> Option<Vec<u8>> {
    let maps = fs::read_to_string("/proc/self/maps").ok()?;
    let (start, end) =
        maps.lines().find(|line| line.ends_with("[vdso]"))?.split_once(' ')?.0.split_once('-')?;
    let (start, end) = (u64::from_str_radix(start, 16).ok()?, u64::from_str_radix(end, 16).ok()?);
    let mut bytes = vec![0; (end - start) as usize];
    File::open("/proc/self/mem").ok()?.read_exact_at(&mut bytes, start).ok().map(|()| bytes)
}

fn patched(vdso: &[u8]) -> Option<Patch> {
    let file = ElfFile64::<NativeEndian>::parse(vdso).ok()?;
    let (loaded, (table, _)) = (file.segments().next()?, file.section_by_name(".dynsym")?.file_range()?);
    let stub = loaded.size().next_multiple_of(16);
    let mut bytes = vdso.get(..stub as usize + stub::LENGTH)?.to_vec();
    bytes[stub as usize..].copy_from_slice(&arch::STUB);
    for symbol in file.dynamic_symbols() {
        let name = symbol.name().ok()?.trim_start_matches("__vdso_").trim_start_matches("__kernel_");
        if let Some((_, entry)) = FUNCTIONS.iter().find(|(known, _)| *known == name) {
            let value =
                symbol.index().0 * size_of::<libc::Elf64_Sym>() + offset_of!(libc::Elf64_Sym, st_value);
            *bytes.get_mut(table as usize + value..)?.first_chunk_mut()? =
                (loaded.address() + stub + entry).to_ne_bytes();
        }
    }
    Some(Patch { bytes, stub })
}

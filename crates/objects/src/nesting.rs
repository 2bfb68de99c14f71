//! Values nest as deep as Go's decoders allow, which is deeper than a thread's stack goes. So do the schemas
//! of CRDs. Every walk over either takes each level [`deeper`].

/// The limit of Go's JSON and YAML decoders.
pub const MAX_DEPTH: usize = 10_000;

/// Enough for one level of any walk and for all that it calls, in a debug build too.
const RESERVE_BYTES: usize = 256 << 10;
const SEGMENT_BYTES: usize = 4 << 20;

/// Runs one level of a recursion, on a new piece of stack if this one is nearly full.
#[inline]
pub fn deeper<T>(level: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(RESERVE_BYTES, SEGMENT_BYTES, level)
}

/// For a library's recursion, which cannot be given more on its way down.
pub fn with_stack<T>(bytes: usize, work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(bytes, bytes + RESERVE_BYTES, work)
}

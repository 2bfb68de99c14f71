//! What the tests of the example operators share.

mod cluster;
mod hunts;

pub use cluster::{DEADLINE, define, install, interleave, until};
pub use hunts::Example;

//! The parts of `shakedown stress`.

mod failure;
mod job;
mod tally;

pub use job::Job;
pub use tally::Tally;

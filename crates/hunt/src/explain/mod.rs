//! A record in words: its story, its kind of race, its trace, and what the controllers did in it.

mod account;
mod commentary;
mod narration;
pub(crate) mod race;
pub(crate) mod story;
mod timers;
pub mod trace;

pub use account::Account;
pub(crate) use commentary::Commentary;

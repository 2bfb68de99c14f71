//! Shows what a hunt found, to people and to programs.

mod case;
mod coverage;
pub mod github;
pub mod html;
pub mod json;
pub mod junit;
pub mod manual;
pub mod terminal;
pub mod text;

pub use case::{Case, Verdict};
pub use shakedown_hunt::Hunted;

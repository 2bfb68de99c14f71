//! Shows what a hunt found, to people and to programs.

pub mod json;
pub mod terminal;

use std::path::PathBuf;

use shakedown_hunt::Summary;

/// One scenario's hunt.
pub struct Hunted {
    pub scenario: String,
    pub summary: Summary,
    /// Where each of the summary's findings was saved.
    pub files: Vec<PathBuf>,
}

//! Where results go: the terminal, files, and CI.

mod format;
pub mod github;
mod progress;
mod reports;
mod results;

pub use format::{COULD_NOT, Format};
pub use progress::ProgressLine;
pub use reports::Reports;
pub use results::Results;

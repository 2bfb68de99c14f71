//! What Rust tests import.

mod cluster;
mod hold;
mod incidents;
mod lag;
mod requests;
mod switchboard;
mod tally;

use std::time::Duration;

pub use cluster::Cluster;
pub use hold::{Held, Hold};
pub use incidents::{Impossible, Ongoing};
pub use lag::Lag;
pub use requests::Requests;

/// Turns a test that would hang into one that says what it waited for.
const LONGEST_WAIT: Duration = Duration::from_secs(60);

/// What a test waited for did not come within a minute, or before its cluster was dropped.
#[derive(Debug, thiserror::Error)]
#[error("never came: {0}")]
pub struct NeverCame(String);

#[track_caller]
fn assert_is_error(code: u16) {
    assert!(
        (400..600).contains(&code),
        "{code} is not the HTTP status of an error, which is from 400 to 599"
    );
}

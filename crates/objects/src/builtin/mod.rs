//! The built-in types and resources of Kubernetes, read from two generated tables.

mod decode;
mod openapi;
mod resources;
mod schema;
pub(crate) mod table;
pub(crate) mod time;

pub use decode::{DecodeError, Decoded};
pub use resources::{ResourceFacts, SubresourceFacts, resources};
pub use table::Type;

/// Reads RFC 3339 as Go does, as the time since 1970.
pub fn parse_time(text: &str) -> Result<jiff::SignedDuration, String> {
    time::parse(text, time::Precision::Seconds)
}

/// The value of `name=value` among the words that end a table's line.
fn fact<'a>(words: &'a str, name: &str) -> Option<&'a str> {
    words.split(' ').find_map(|word| word.strip_prefix(name)?.strip_prefix('='))
}

/// The first `N` words of a table's line, the last of which takes all the rest.
fn words<const N: usize>(line: &str) -> [&str; N] {
    let mut words = line.trim_start().splitn(N, ' ');
    std::array::from_fn(|_| words.next().unwrap_or(""))
}

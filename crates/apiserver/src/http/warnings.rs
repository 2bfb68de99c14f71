//! The `Warning` headers of one answer.

use http::HeaderValue;
use parking_lot::Mutex;

use super::Response;

#[derive(Default)]
pub(crate) struct Warnings(Mutex<Vec<String>>);

impl Warnings {
    /// How much text an answer may carry, since clients limit headers.
    const MAX_BYTES: usize = 4096;
    /// What each warning is cut to when there is more.
    const SHORTENED_CHARACTERS: usize = 256;

    /// Adds those that are new, so a write that is tried again does not repeat itself.
    pub fn extend(&self, warnings: impl IntoIterator<Item = impl Into<String>>) {
        let mut known = self.0.lock();
        for warning in warnings.into_iter().map(Into::into) {
            if known.len() < Self::MAX_BYTES && !known.contains(&warning) {
                known.push(warning);
            }
        }
    }

    pub fn attach(self, response: &mut Response) {
        let mut warnings = self.0.into_inner();
        if warnings.iter().map(String::len).sum::<usize>() > Self::MAX_BYTES {
            let mut written = 0;
            warnings.retain_mut(|warning| {
                *warning = warning.chars().take(Self::SHORTENED_CHARACTERS).collect();
                written += warning.len();
                written - warning.len() < Self::MAX_BYTES
            });
        }
        for warning in warnings {
            let text = format!("299 - \"{}\"", warning.replace('\\', "\\\\").replace('"', "\\\""));
            // As on the real server, a warning with control characters is dropped.
            if let Ok(value) = HeaderValue::from_bytes(text.as_bytes()) {
                response.headers_mut().append("warning", value);
            }
        }
    }
}

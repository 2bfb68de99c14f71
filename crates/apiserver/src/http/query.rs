//! The parameters after the `?`.

use std::borrow::Cow;

use shakedown_objects::quoted;
use shakedown_objects::route::query_flag;

use crate::error::{ApiError, Result};

pub(crate) struct Query<'a>(Vec<(Cow<'a, str>, Cow<'a, str>)>);

impl<'a> Query<'a> {
    pub fn parse(query: &'a str) -> Self {
        Query(form_urlencoded::parse(query.as_bytes()).collect())
    }

    pub fn all(&self, name: &str) -> impl Iterator<Item = &str> {
        self.0.iter().filter(move |(key, _)| key == name).map(|(_, value)| value.as_ref())
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.all(name).next()
    }

    /// The first value, or `""`.
    pub fn text(&self, name: &str) -> &str {
        self.get(name).unwrap_or("")
    }

    pub fn flag(&self, name: &str) -> Option<bool> {
        self.get(name).map(query_flag)
    }

    pub fn integer(&self, name: &str) -> Result<Option<i64>> {
        let malformed = |text| {
            ApiError::bad_request(format_args!("strconv.ParseInt: parsing {}: invalid syntax", quoted(text)))
        };
        self.get(name).map(|text| text.parse().map_err(|_| malformed(text))).transpose()
    }
}

//! The parameters after the `?`.

use std::borrow::Cow;

use bytes::Bytes;
use http::Request;
use shakedown_objects::route::{query_flag, query_pairs};

use super::syntax::number_fault;
use crate::error::{ApiError, Result};

pub(crate) struct Query<'a>(Vec<(Cow<'a, str>, Cow<'a, str>)>);

impl<'a> Query<'a> {
    pub fn of(request: &'a Request<Bytes>) -> Self {
        Query(query_pairs(request.uri().query().unwrap_or("")).collect())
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
        let parse = |text: &str| text.parse().map_err(|error| number_fault("ParseInt", text, &error));
        self.get(name).map(parse).transpose().map_err(ApiError::bad_request)
    }
}

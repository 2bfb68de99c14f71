//! The wire: queries, media types, bodies and answers.

pub(crate) mod body;
mod media;
pub(crate) mod pretty;
mod query;
pub(crate) mod render;
pub(crate) mod reply;
pub(crate) mod syntax;
mod warnings;

use std::convert::Infallible;

use bytes::Bytes;
use http::Request;
use http_body_util::combinators::UnsyncBoxBody;

pub(crate) use media::{Encoding, Media, View};
pub(crate) use query::Query;
pub(crate) use warnings::Warnings;

pub type Body = UnsyncBoxBody<Bytes, Infallible>;
pub(crate) type Response = http::Response<Body>;

/// A header's text, or `""`.
pub(crate) fn header<'a>(request: &'a Request<Bytes>, name: &str) -> &'a str {
    request.headers().get(name).and_then(|value| value.to_str().ok()).unwrap_or("")
}

/// The request's `Content-Type` without its parameters.
pub(crate) fn content_type(request: &Request<Bytes>) -> &str {
    header(request, "content-type").split(';').next().unwrap_or("").trim()
}

//! Finished answers.

use bytes::Bytes;
use http::{HeaderValue, Request, StatusCode};
use http_body_util::{BodyExt, Full};
use shakedown_objects::Value;

use super::{Body, Encoding, Media, Response};
use crate::error::ApiError;

pub(crate) fn stream(code: u16, content_type: &'static str, body: Body) -> Response {
    let mut response = Response::new(body);
    *response.status_mut() = StatusCode::from_u16(code).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
    response.headers_mut().insert("content-type", HeaderValue::from_static(content_type));
    response.headers_mut().insert("cache-control", HeaderValue::from_static("no-cache, private"));
    response
}

pub(crate) fn bytes(code: u16, content_type: &'static str, body: impl Into<Bytes>) -> Response {
    stream(code, content_type, Full::new(body.into()).boxed_unsync())
}

pub(crate) fn text(code: u16, body: impl Into<Bytes>) -> Response {
    bytes(code, "text/plain; charset=utf-8", body)
}

pub(crate) fn page_not_found() -> Response {
    text(404, "404 page not found\n")
}

/// An object that names its own type.
pub(crate) fn object(code: u16, encoding: Encoding, object: &Value) -> Response {
    let (encoding, body) = encoding.encode(object);
    bytes(code, encoding.name(), body)
}

pub(crate) fn refusal(request: &Request<Bytes>, error: &ApiError) -> Response {
    let mut response = object(error.code, Media::plain(request).unwrap_or(Encoding::Json), &error.status());
    if let Some(seconds) = error.details["retryAfterSeconds"].as_int() {
        response.headers_mut().insert("retry-after", seconds.into());
    }
    response
}

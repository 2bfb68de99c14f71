//! The opening of a watch over a WebSocket, judged as kube-apiserver judges it.

use base64::prelude::{BASE64_STANDARD, Engine};
use http::header::{
    CONNECTION, ORIGIN, SEC_WEBSOCKET_ACCEPT, SEC_WEBSOCKET_EXTENSIONS, SEC_WEBSOCKET_KEY,
    SEC_WEBSOCKET_PROTOCOL, SEC_WEBSOCKET_VERSION, UPGRADE,
};
use http::request::Parts;
use http::{HeaderMap, HeaderValue, Response, StatusCode};
use http_body_util::{BodyExt, Full};
use ring::digest::{SHA1_FOR_LEGACY_USE_ONLY, digest};
use shakedown_objects::route::{Route, Verb};

use super::{is_asked_for, offered_protocols};
use crate::Body;

const VERSION: HeaderValue = HeaderValue::from_static("13");

/// The headers of the 101 answer.
pub(crate) struct Handshake(HeaderMap);

/// What is wrong with a handshake. It travels as a request extension, since the server's own refusals come first.
#[derive(Clone, Copy)]
pub(crate) enum Refusal {
    NoKey,
    OtherVersion,
    NoOrigin,
    SeveralProtocols,
}

impl Handshake {
    /// Turns a watch that asks for a WebSocket into an ordinary one, and leaves any other request alone.
    pub fn take_from(request: &mut Parts) -> Option<Handshake> {
        let Parts { method, uri, headers, extensions, .. } = request;
        if !is_asked_for(headers)
            || Route::parse(method.as_str(), uri.path(), uri.query().unwrap_or(""))?.verb != Verb::Watch
        {
            return None;
        }
        let judged = Handshake::judge(headers);
        let of_sockets =
            [SEC_WEBSOCKET_KEY, SEC_WEBSOCKET_VERSION, SEC_WEBSOCKET_PROTOCOL, SEC_WEBSOCKET_EXTENSIONS];
        for name in of_sockets.into_iter().chain([CONNECTION, UPGRADE]) {
            headers.remove(name);
        }
        judged.map_err(|refusal| extensions.insert(refusal)).ok()
    }

    fn judge(asked: &HeaderMap) -> Result<Handshake, Refusal> {
        let proof = proof(asked).ok_or(Refusal::NoKey)?;
        if asked.get(SEC_WEBSOCKET_VERSION) != Some(&VERSION) {
            return Err(Refusal::OtherVersion);
        }
        if !asked.get(ORIGIN).and_then(|origin| origin.to_str().ok()).is_some_and(is_an_address) {
            return Err(Refusal::NoOrigin);
        }
        // A watch speaks no protocol of its own, so it agrees to any one, and cannot choose among several.
        let protocol = match offered_protocols(asked)[..] {
            [] => None,
            [only] => HeaderValue::from_str(only).ok(),
            _ => return Err(Refusal::SeveralProtocols),
        };
        let always = [
            (UPGRADE, HeaderValue::from_static("websocket")),
            (CONNECTION, HeaderValue::from_static("Upgrade")),
            (SEC_WEBSOCKET_ACCEPT, proof),
        ];
        Ok(Handshake(always.into_iter().chain(protocol.map(|name| (SEC_WEBSOCKET_PROTOCOL, name))).collect()))
    }

    pub fn response(self) -> Response<Body> {
        let mut response = Response::default();
        (*response.status_mut(), *response.headers_mut()) = (StatusCode::SWITCHING_PROTOCOLS, self.0);
        response
    }
}

impl Refusal {
    pub fn response(self) -> Response<Body> {
        let (code, text) = match self {
            Refusal::NoKey => (StatusCode::BAD_REQUEST, "mismatch challenge/response"),
            Refusal::OtherVersion => (StatusCode::BAD_REQUEST, "missing or bad WebSocket Version"),
            Refusal::NoOrigin => (StatusCode::FORBIDDEN, ""),
            Refusal::SeveralProtocols => (StatusCode::BAD_REQUEST, ""),
        };
        let mut response = Response::new(Full::from(text).boxed_unsync());
        *response.status_mut() = code;
        if let Refusal::OtherVersion = self {
            response.headers_mut().insert(SEC_WEBSOCKET_VERSION, VERSION);
        }
        response
    }
}

/// The proof of RFC 6455 that the server has read the client's key, if the request has one.
pub(crate) fn proof(asked: &HeaderMap) -> Option<HeaderValue> {
    let key = asked.get(SEC_WEBSOCKET_KEY).filter(|key| !key.is_empty())?;
    let text = [key.as_bytes(), b"258EAFA5-E914-47DA-95CA-C5AB0DC85B11"].concat();
    BASE64_STANDARD.encode(digest(&SHA1_FOR_LEGACY_USE_ONLY, &text)).try_into().ok()
}

/// Any origin will do, if it is a path or starts with a scheme.
fn is_an_address(origin: &str) -> bool {
    let is_scheme = |name: &str| {
        name.starts_with(|first: char| first.is_ascii_alphabetic())
            && name.chars().all(|letter| letter.is_ascii_alphanumeric() || "+-.".contains(letter))
    };
    let has_scheme = origin.split_once(':').is_some_and(|(scheme, _)| is_scheme(scheme));
    origin == "*" || origin.starts_with('/') || has_scheme && !origin.contains(' ')
}

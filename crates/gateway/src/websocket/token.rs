//! A browser cannot set a WebSocket's headers, so Kubernetes also takes a bearer token as a subprotocol.

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use http::header::{AUTHORIZATION, SEC_WEBSOCKET_PROTOCOL};
use http::{HeaderMap, HeaderValue};

use super::{is_asked_for, offered_protocols};

const PREFIX: &str = "base64url.bearer.authorization.k8s.io.";
/// Stands in for a token that was offered wrongly, so that the server answers 401 in its own words.
const NOBODY: HeaderValue = HeaderValue::from_static("Bearer malformed");

/// A request that has an `Authorization` stays as it is.
pub(crate) fn move_token_to_authorization(headers: &mut HeaderMap) {
    if !is_asked_for(headers) || headers.contains_key(AUTHORIZATION) {
        return;
    }
    let (tokens, others): (Vec<_>, Vec<_>) =
        offered_protocols(headers).into_iter().partition(|protocol| protocol.starts_with(PREFIX));
    let authorization = match tokens[..] {
        [] | [PREFIX] => return,
        // The answer must name a protocol, and it may not be the token.
        [token] if !others.is_empty() => bearer(&token[PREFIX.len()..]).unwrap_or(NOBODY),
        _ => NOBODY,
    };
    let others = HeaderValue::try_from(others.join(",")).expect("they came from a header");
    headers.insert(SEC_WEBSOCKET_PROTOCOL, others);
    headers.insert(AUTHORIZATION, authorization);
}

fn bearer(encoded: &str) -> Option<HeaderValue> {
    let token = String::from_utf8(BASE64_URL_SAFE_NO_PAD.decode(encoded).ok()?).ok()?;
    HeaderValue::try_from(format!("Bearer {token}")).ok()
}

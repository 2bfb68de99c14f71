//! WebSockets. That of a watch ends here, so rules, traces and the server see an ordinary watch.

mod events;
mod handshake;
mod token;

use http::HeaderMap;
use http::header::{CONNECTION, SEC_WEBSOCKET_PROTOCOL, UPGRADE};

pub(crate) use events::send_events;
pub(crate) use handshake::{Handshake, Refusal, proof};
pub(crate) use token::move_token_to_authorization;

fn is_asked_for(headers: &HeaderMap) -> bool {
    let options = headers.get(CONNECTION).and_then(|value| value.to_str().ok()).unwrap_or("");
    headers.get(UPGRADE).is_some_and(|name| name.as_bytes().eq_ignore_ascii_case(b"websocket"))
        && options.split(',').any(|option| option.trim().eq_ignore_ascii_case("upgrade"))
}

fn offered_protocols(headers: &HeaderMap) -> Vec<&str> {
    let lines = headers.get_all(SEC_WEBSOCKET_PROTOCOL).iter().filter_map(|line| line.to_str().ok());
    lines.filter(|line| !line.is_empty()).flat_map(|line| line.split(',')).map(str::trim).collect()
}

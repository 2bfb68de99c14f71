//! The switch from HTTP to a protocol with streams.

use http::HeaderValue;
use shakedown_objects::Feature;
use tokio::io::DuplexStream;
use tokio::sync::mpsc;

use crate::auth::{Access, with_access};
use crate::error::{ApiError, Result};
use crate::http::{Response, header};
use crate::verbs::Call;

pub(super) const V4: &str = "v4.channel.k8s.io";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Transport {
    WebSocket,
    Spdy,
}

impl Transport {
    pub fn of(call: &Call) -> Result<Transport> {
        match header(call.request, "upgrade").to_ascii_lowercase().as_str() {
            // A WebSocket begins with a GET, though it does what a POST does.
            "websocket" if Feature::AuthorizePodWebsocketUpgradeCreatePermission.is_on() => {
                let create =
                    |access: Access| Access { verb: "create", ..access }.require(call.server, call.user);
                with_access(call.request, Some(call.route), create).map(|()| Transport::WebSocket)
            }
            "websocket" => Ok(Transport::WebSocket),
            "spdy/3.1" => Ok(Transport::Spdy),
            _ => Err(ApiError::bad_request("Upgrade request required")),
        }
    }

    /// Agrees on one of the `spoken` protocols. `speak` gets the connection if the caller of the server sends it.
    pub fn switch<F: Future + Send>(
        self,
        call: &Call,
        spoken: &[&'static str],
        speak: impl FnOnce(DuplexStream) -> F + Send + 'static,
    ) -> Result<Response> {
        let (name, protocol) = match self {
            Transport::WebSocket => ("websocket", agree(call, "sec-websocket-protocol", spoken)?),
            Transport::Spdy => ("SPDY/3.1", agree(call, "x-stream-protocol-version", spoken)?),
        };
        // Whoever holds the socket adds `sec-websocket-accept`.
        if self == Transport::WebSocket && header(call.request, "sec-websocket-key").is_empty() {
            return Err(ApiError::bad_request("the header sec-websocket-key is missing"));
        }
        let (connect, mut connections) = mpsc::channel::<DuplexStream>(1);
        tokio::spawn(call.server.config.scope(async move {
            if let Some(pipe) = connections.recv().await {
                // Once the protocol has changed, there is no way left to tell a client of its mistakes.
                speak(pipe).await;
            }
        }));
        let mut response = Response::default();
        *response.status_mut() = http::StatusCode::SWITCHING_PROTOCOLS;
        for (name, value) in [("upgrade", name), protocol, ("connection", "Upgrade")] {
            response.headers_mut().insert(name, HeaderValue::from_static(value));
        }
        response.extensions_mut().insert(connect);
        Ok(response)
    }
}

/// The header that names the first of the client's protocols that is spoken here.
fn agree(call: &Call, name: &'static str, spoken: &[&'static str]) -> Result<(&'static str, &'static str)> {
    let lines = call.request.headers().get_all(name).iter().filter_map(|line| line.to_str().ok());
    let mut offered = lines.flat_map(|line| line.split(','));
    let agreed = offered.find_map(|offer| spoken.iter().find(|known| **known == offer.trim()));
    agreed.map(|protocol| (name, *protocol)).ok_or_else(|| {
        ApiError::bad_request(format_args!("the header {name} must offer {}", spoken.join(" or ")))
    })
}

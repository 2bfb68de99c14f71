//! What the gateway tells of the traffic that passes.

use std::sync::Arc;

use bytes::Bytes;
use shakedown_objects::Str;
use shakedown_objects::route::RequestId;

use crate::Call;

/// Every `Request` is followed by exactly one `Response` or `Unanswered`. Bodies are shared, not copied,
/// and are empty where a client in this process was [handed](shakedown_objects::Handover) the value itself.
#[derive(Clone)]
pub enum Traffic {
    Request(Arc<Call>),
    /// The body of a watch is empty here, and follows as events.
    Response {
        request: RequestId,
        code: u16,
        body: Bytes,
    },
    /// The client hung up, or a rule cut the connection.
    Unanswered {
        request: RequestId,
    },
    /// One event of a watch was handed to the client's connection.
    Event {
        request: RequestId,
        frame: Bytes,
    },
    /// The server's call to a webhook has ended. Only a server in this process tells of it.
    Webhook {
        /// The request that caused it. For the conversion of an event, that is its watch.
        request: Option<RequestId>,
        /// Its name, or for conversion the CRD's.
        webhook: Str,
        /// `allowed`, `patched`, `denied` or `failed: WHY`. A conversion that succeeds is `allowed`.
        outcome: Str,
    },
}

pub(crate) type Tracer = Arc<dyn Fn(Traffic) + Send + Sync>;

/// Traces a request now, and its fate whichever way it ends.
pub(crate) struct Exchange {
    tracer: Tracer,
    request: RequestId,
    answer: Option<(u16, Bytes)>,
}

impl Exchange {
    pub fn begin(tracer: Tracer, call: &Arc<Call>) -> Self {
        tracer(Traffic::Request(call.clone()));
        Exchange { tracer, request: call.id, answer: None }
    }

    pub fn answered(mut self, code: u16, body: Bytes) {
        self.answer = Some((code, body));
    }
}

impl Drop for Exchange {
    fn drop(&mut self) {
        let request = self.request;
        (self.tracer)(match self.answer.take() {
            Some((code, body)) => Traffic::Response { request, code, body },
            None => Traffic::Unanswered { request },
        });
    }
}

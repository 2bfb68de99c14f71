//! A hand on the gateway, for those who cannot borrow it.

use std::sync::Weak;

use shakedown_objects::Str;
use shakedown_objects::route::RequestId;

use crate::relay::{Outage, Relay};
use crate::{Call, Refusal, Traffic};

/// It does not keep the gateway alive, and does nothing once that has gone.
#[derive(Clone, Default)]
pub struct Controls(pub(crate) Weak<Relay>);

impl Controls {
    /// Refuses such requests before the rule sees them, until what this gives is dropped. That includes those
    /// that come out of a hold meanwhile. Such watches end now. `which` must not call the gateway.
    pub fn refuse<F>(&self, which: F, refusal: Refusal) -> impl Send + Sync + use<F>
    where
        F: Fn(&Call) -> bool + Send + Sync + 'static,
    {
        self.0.upgrade().map(|relay| {
            let outage = relay.outages.enter(Outage { covers: Box::new(which), refusal });
            relay.watches.end(&outage.covers, None);
            outage
        })
    }

    /// Ends the open watches that match, also those that are idle or have an event on hold, which is then lost.
    /// With `error`, the last event of each is an error with that HTTP status. Gives how many it ended.
    ///
    /// A watch is open once the server has accepted it. `which` must not call the gateway.
    pub fn end_watches(&self, which: impl Fn(&Call) -> bool, error: Option<u16>) -> usize {
        self.0.upgrade().map_or(0, |relay| relay.watches.end(which, error))
    }

    /// Makes [`Gateway::is_waiting_for_a_webhook`](crate::Gateway::is_waiting_for_a_webhook) true until what
    /// this gives is dropped.
    pub fn note_wait_for_a_webhook(&self, request: RequestId) -> impl Send + use<> {
        self.0.upgrade().map(|relay| relay.waiting_for_webhooks.enter(request))
    }

    /// Traces a [`Traffic::Webhook`].
    pub fn note_webhook_call(&self, request: Option<RequestId>, webhook: Str, outcome: Str) {
        if let Some(tracer) = self.0.upgrade().and_then(|relay| relay.tracer.read().clone()) {
            tracer(Traffic::Webhook { request, webhook, outcome });
        }
    }
}

//! The events of a watch, each shown to the rule. They are taken one at a time, so no verdict can reorder them.

use std::sync::{Arc, Weak};

use http::Response;
use http::header::CONTENT_TYPE;
use http_body::Frame;
use http_body_util::{BodyExt, StreamBody};

use crate::relay::Relay;
use crate::{Body, Call, Verdict, failure};

pub(crate) fn is_in_protobuf(response: &Response<Body>) -> bool {
    let content_type = response.headers().get(CONTENT_TYPE).and_then(|value| value.to_str().ok());
    content_type.is_some_and(|name| name.contains("protobuf"))
}

pub(crate) fn under_rule(response: Response<Body>, call: Arc<Call>, relay: Weak<Relay>) -> Response<Body> {
    let in_protobuf = is_in_protobuf(&response);
    response.map(|events| {
        let frames = futures::stream::unfold(Some((events, call, relay)), move |open| async move {
            let (mut events, call, relay) = open?;
            let frame = events.frame().await?;
            let rule = relay.upgrade().and_then(|relay| relay.rule.read().clone());
            let verdict = rule.map_or(Verdict::Pass, |rule| rule.event(&call));
            match verdict.settled().await {
                Verdict::Cut => None,
                Verdict::Fail(code) => Some((Ok(Frame::data(failure::event(code, in_protobuf))), None)),
                _ => Some((frame, Some((events, call, relay)))),
            }
        });
        StreamBody::new(frames).boxed_unsync()
    })
}

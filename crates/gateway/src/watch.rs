//! The events of a watch, each shown to the rule. They are taken one at a time, so no verdict can reorder them.

use std::collections::BTreeMap;
use std::sync::{Arc, Weak};

use bytes::Bytes;
use http::Response;
use http::header::CONTENT_TYPE;
use http_body::Frame;
use http_body_util::{BodyExt, StreamBody};
use parking_lot::Mutex;
use shakedown_objects::route::RequestId;
use tokio::sync::oneshot;

use crate::rule::CurrentRule;
use crate::{Body, Call, Verdict};

pub(crate) fn is_in_protobuf(response: &Response<Body>) -> bool {
    let content_type = response.headers().get(CONTENT_TYPE).and_then(|value| value.to_str().ok());
    content_type.is_some_and(|name| name.contains("protobuf"))
}

/// The watches that the server has accepted, each with the means to end it.
#[derive(Default)]
pub(crate) struct OpenWatches(Mutex<BTreeMap<RequestId, (Arc<Call>, Ender)>>);

type Ender = oneshot::Sender<Verdict>;

impl OpenWatches {
    pub fn end(&self, which: impl Fn(&Call) -> bool, error: Option<u16>) -> usize {
        let mut open = self.0.lock();
        let ended = open.extract_if(.., |_, (call, _)| which(call));
        ended.filter_map(|(_, (_, end))| end.send(error.map_or(Verdict::Cut, Verdict::Fail)).ok()).count()
    }
}

/// Is among the [`OpenWatches`] until it is ended or dropped.
pub(crate) struct Watch {
    call: Arc<Call>,
    among: Weak<OpenWatches>,
    rule: Weak<CurrentRule>,
    ended: oneshot::Receiver<Verdict>,
}

impl Watch {
    pub fn open(call: &Arc<Call>, among: &Arc<OpenWatches>, rule: &Arc<CurrentRule>) -> Self {
        let (end, ended) = oneshot::channel();
        among.0.lock().insert(call.id, (call.clone(), end));
        Watch { call: call.clone(), among: Arc::downgrade(among), rule: Arc::downgrade(rule), ended }
    }

    pub fn under_rule(self, response: Response<Body>) -> Response<Body> {
        let in_protobuf = is_in_protobuf(&response);
        response.map(|events| {
            let frames = futures::stream::unfold(Some((self, events)), move |open| async move {
                let (mut watch, mut events) = open?;
                let frame = match watch.next(&mut events).await {
                    Ok(frame) => return Some((Ok(frame), Some((watch, events)))),
                    Err(verdict) => Frame::data(verdict.failure(&watch.call)?.event(in_protobuf)),
                };
                Some((Ok(frame), None))
            });
            StreamBody::new(frames).boxed_unsync()
        })
    }

    /// The next event that the rule lets pass, or the verdict that ends the watch.
    async fn next(&mut self, events: &mut Body) -> Result<Frame<Bytes>, Verdict> {
        let passed = async {
            let Ok(frame) = events.frame().await.ok_or(Verdict::Cut)?;
            let rule = self.rule.upgrade().and_then(|rule| rule.read().clone());
            match rule.map_or(Verdict::Pass, |rule| rule.event(&self.call)).settled().await {
                verdict @ (Verdict::Cut | Verdict::Fail(_) | Verdict::Refuse(_)) => Err(verdict),
                _ => Ok(frame),
            }
        };
        tokio::select! {
            biased;
            verdict = &mut self.ended => Err(verdict.unwrap_or(Verdict::Cut)),
            passed = passed => passed,
        }
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        if let Some(among) = self.among.upgrade() {
            among.0.lock().remove(&self.call.id);
        }
    }
}

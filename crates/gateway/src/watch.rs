//! The events of a watch, each shown to the rule. They are taken one at a time, so no verdict can reorder them.

use std::collections::BTreeMap;
use std::sync::{Arc, Weak};
use std::task::{Context, Poll, ready};

use bytes::Bytes;
use futures::FutureExt;
use futures::stream::poll_fn;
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
            let mut open = Some(Ruled { watch: self, events, judged: None });
            let frames = poll_fn(move |context| {
                let Some(ruled) = &mut open else { return Poll::Ready(None) };
                let frame = ready!(ruled.poll_next(context)).map(Some).unwrap_or_else(|verdict| {
                    let failure = verdict.failure(&open.take()?.watch.call)?;
                    Some(Frame::data(failure.event(in_protobuf)))
                });
                Poll::Ready(frame.map(Ok))
            });
            StreamBody::new(frames).boxed_unsync()
        })
    }
}

/// Is polled by hand, since building a future for each event would cost more than the event.
struct Ruled {
    watch: Watch,
    events: Body,
    /// The event that has been shown to the rule, and has yet to leave.
    judged: Option<(Frame<Bytes>, Verdict)>,
}

impl Ruled {
    /// The next event that the rule lets pass, or the verdict that ends the watch.
    fn poll_next(&mut self, context: &mut Context) -> Poll<Result<Frame<Bytes>, Verdict>> {
        if let Poll::Ready(verdict) = self.watch.ended.poll_unpin(context) {
            return Poll::Ready(Err(verdict.unwrap_or(Verdict::Cut)));
        }
        loop {
            self.judged = Some(match self.judged.take() {
                None => {
                    let Ok(frame) = ready!(self.events.frame().poll_unpin(context)).ok_or(Verdict::Cut)?;
                    let rule = self.watch.rule.upgrade().and_then(|rule| rule.read().clone());
                    (frame, rule.map_or(Verdict::Pass, |rule| rule.event(&self.watch.call)))
                }
                Some((frame, Verdict::Wait(mut released))) => match released.poll_unpin(context) {
                    Poll::Ready(verdict) => (frame, verdict.unwrap_or(Verdict::Pass)),
                    Poll::Pending => {
                        self.judged = Some((frame, Verdict::Wait(released)));
                        return Poll::Pending;
                    }
                },
                Some((frame, Verdict::Pass | Verdict::AsOf(_))) => return Poll::Ready(Ok(frame)),
                Some((_, verdict)) => return Poll::Ready(Err(verdict)),
            });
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

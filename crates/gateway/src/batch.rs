//! Events that are ready together leave together, since a write to a socket costs more than the event itself.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use futures::future::poll_immediate;
use futures::{StreamExt, stream};
use http_body::Frame;
use http_body_util::{BodyExt, StreamBody};
use parking_lot::Mutex;
use tokio::time::{Instant, sleep_until};

use crate::Body;

const FULL_BYTES: usize = 48 << 10;
const TIME_OF_A_TURN: Duration = Duration::from_micros(500);
/// A timer could not keep a shorter one.
const SHORTEST_WAIT: Duration = Duration::from_millis(1);
const LONGEST_WAIT: Duration = Duration::from_millis(25);

/// Watches that are flooded with events take turns to write, so that each write carries more of them.
#[derive(Default)]
pub(crate) struct Turns(Mutex<Option<Instant>>);

impl Turns {
    async fn wait(&self) {
        let now = Instant::now();
        let turn = {
            let mut last = self.0.lock();
            let next = last.map_or(now, |last| (last + TIME_OF_A_TURN).clamp(now, now + LONGEST_WAIT));
            *last.insert(next)
        };
        if turn >= now + SHORTEST_WAIT {
            sleep_until(turn).await;
        }
    }
}

/// With no `turns`, no event is delayed.
pub(crate) fn batched(body: Body, turns: Option<Arc<Turns>>) -> Body {
    let start = (body.into_data_stream().fuse(), turns, false);
    let batches = stream::unfold(start, |(mut events, turns, was_flooded)| async move {
        if let Some(turns) = turns.as_ref().filter(|_| was_flooded) {
            turns.wait().await;
        }
        let Ok(first) = events.next().await?;
        let (mut size, mut batch) = (first.len(), vec![first]);
        while size < FULL_BYTES
            && let Some(Some(Ok(event))) = poll_immediate(events.next()).await
        {
            size += event.len();
            batch.push(event);
        }
        // A client that waits for each event before it causes the next never has to wait for a turn.
        let is_flooded = batch.len() > 1 && size < FULL_BYTES;
        let bytes = if batch.len() == 1 { batch.remove(0) } else { Bytes::from(batch.concat()) };
        Some((Ok(Frame::data(bytes)), (events, turns, is_flooded)))
    });
    StreamBody::new(batches).boxed_unsync()
}

#[cfg(test)]
mod tests {
    use futures::channel::mpsc::unbounded;
    use futures::future::join_all;

    use super::*;

    /// How long the last of some watches waits for an event that follows a burst.
    async fn delay(watches: usize, burst: usize) -> Duration {
        let (turns, began) = (Arc::new(Turns::default()), Instant::now());
        let watch = async || {
            let (events, received) = unbounded();
            let mut body = batched(StreamBody::new(received).boxed_unsync(), Some(turns.clone()));
            for count in [burst, 1] {
                (0..count).for_each(|_| events.unbounded_send(Ok(Frame::data("e".into()))).unwrap());
                assert_eq!(body.frame().await.unwrap().unwrap().into_data().unwrap(), "e".repeat(count));
            }
        };
        join_all((0..watches).map(|_| watch())).await;
        began.elapsed()
    }

    #[tokio::test(start_paused = true)]
    async fn only_a_flood_to_many_watches_is_delayed_and_not_for_long() {
        assert_eq!(delay(1000, 1).await, Duration::ZERO);
        assert_eq!(delay(2, 10).await, Duration::ZERO);
        assert_eq!(delay(1000, 10).await, LONGEST_WAIT);
    }
}

//! Watches. Each is a cursor into the store's history, so a slow one holds nobody up.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use futures::{StreamExt, stream};
use http_body::Frame;
use http_body_util::{BodyExt, StreamBody};
use shakedown_clock::Timing;
use shakedown_objects::object;
use tokio::sync::watch;

use super::Call;
use super::selection::{self, Selection};
use crate::conversion;
use crate::error::{ApiError, Result};
use crate::host::Cause;
use crate::http::render::Renderer;
use crate::http::{Encoding, Response, reply};
use crate::server::Server;
use crate::store::{Event, Stored};
use crate::webhooks::Caller;

const DEFAULT_TIMEOUT_SECONDS: std::ops::Range<u64> = 1800..3600;
const LONGEST_TIMEOUT_SECONDS: u64 = 365 * 24 * 3600;
const BOOKMARK_INTERVAL: Duration = Duration::from_secs(60);
/// A last bookmark goes out this long before a watch times out.
const LAST_BOOKMARK_LEAD: Duration = Duration::from_secs(2);
const MOST_RENDERED_AHEAD: usize = 64;

enum Pending {
    Object(&'static str, Arc<Stored>),
    Bookmark { ends_initial_events: bool },
    Failure(ApiError),
}

struct Watch {
    server: Arc<Server>,
    cause: Cause,
    selection: Selection,
    renderer: Renderer,
    /// Every event up to this revision has been sent or is pending.
    cursor: u64,
    pending: VecDeque<Pending>,
    changed: watch::Receiver<()>,
    /// By the server's clock, as is the next bookmark.
    deadline: Duration,
    next_bookmark: Option<Duration>,
    sent_an_event: bool,
    /// Nothing follows what is pending.
    ending: bool,
}

pub(super) async fn answer(call: &Call<'_>) -> Result<Response> {
    let selection = Selection::read(call)?;
    let version = selection::requested_version(call)?;
    let bookmarks = call.query.flag("allowWatchBookmarks") == Some(true);
    let seconds = call.query.integer("timeoutSeconds")?.filter(|seconds| *seconds > 0);
    let seconds = seconds.map_or_else(|| rand::random_range(DEFAULT_TIMEOUT_SECONDS), i64::unsigned_abs);
    let (store, collection) = (&call.server.store, &call.resource.collection);
    let mut watch = Watch {
        server: call.server.clone(),
        cause: call.caller().cause,
        renderer: call.renderer()?,
        selection,
        changed: store.subscribe(collection),
        cursor: version.unwrap_or_else(|| store.revision()),
        pending: VecDeque::new(),
        deadline: call.server.config.clock.elapsed()
            + Duration::from_secs(seconds.min(LONGEST_TIMEOUT_SECONDS)),
        next_bookmark: None,
        sent_an_event: false,
        ending: false,
    };
    if bookmarks {
        watch.schedule_bookmark();
    }
    if call.query.flag("sendInitialEvents").unwrap_or(version.is_none()) {
        let sent = match selection::reach(call, version.unwrap_or(0)).await {
            Ok(()) => watch.send_present(&call.route.namespace, bookmarks).await,
            Err(error) => Err(error),
        };
        sent.unwrap_or_else(|error| watch.fail(error));
    }

    let content_type = match call.media.encoding {
        Encoding::Protobuf => "application/vnd.kubernetes.protobuf;stream=watch",
        encoding => encoding.name(),
    };
    // It is moved for each batch.
    let batches = stream::unfold(Box::new(watch), |mut watch| {
        watch.server.config.features.scope(async { Some((watch.next_batch().await?, watch)) })
    });
    let frames = batches.flat_map(stream::iter).map(|event| Ok(Frame::data(event)));
    Ok(reply::stream(200, content_type, StreamBody::new(frames).boxed_unsync()))
}

impl Watch {
    async fn send_present(&mut self, namespace: &str, then_bookmark: bool) -> Result<()> {
        let mut present = self.server.store.list(&self.renderer.resource.collection, namespace);
        conversion::make_readable(self.caller(), &self.renderer.resource, &mut present.objects).await?;
        self.cursor = present.revision;
        let selected = present.objects.into_iter().filter(|stored| self.selection.matches(stored));
        self.pending.extend(selected.map(|stored| Pending::Object("ADDED", stored)));
        self.pending.extend(then_bookmark.then_some(Pending::Bookmark { ends_initial_events: true }));
        Ok(())
    }

    fn caller(&self) -> Caller<'_> {
        Caller { server: &self.server, cause: self.cause }
    }

    fn fail(&mut self, error: ApiError) {
        self.pending.push_back(Pending::Failure(error));
        self.ending = true;
    }

    fn now(&self) -> Duration {
        self.server.config.clock.elapsed()
    }

    fn schedule_bookmark(&mut self) {
        let (now, last) = (self.now(), self.deadline.checked_sub(LAST_BOOKMARK_LEAD));
        self.next_bookmark = last.filter(|last| *last > now).map(|last| last.min(now + BOOKMARK_INTERVAL));
    }

    /// The next event, and some that are ready with it.
    async fn next_batch(&mut self) -> Option<Vec<Bytes>> {
        let mut batch = vec![self.next().await?];
        while batch.len() < MOST_RENDERED_AHEAD
            && let Some(pending) = self.pending.pop_front()
        {
            batch.push(self.render(pending));
        }
        Some(batch)
    }

    async fn next(&mut self) -> Option<Bytes> {
        let mut retired = false;
        loop {
            if let Some(pending) = self.pending.pop_front() {
                return Some(self.render(pending));
            }
            if self.ending || self.now() >= self.deadline {
                return None;
            }
            if self.advance().await {
                continue;
            }
            if retired {
                return None;
            }
            if self.next_bookmark.is_some_and(|due| due <= self.now()) {
                self.schedule_bookmark();
                return Some(self.render(Pending::Bookmark { ends_initial_events: false }));
            }
            let due = self.next_bookmark.unwrap_or(self.deadline);
            tokio::select! {
                _ = self.changed.changed() => {}
                () = self.server.config.clock.sleep_until(due, Timing::Loose) => {}
                () = self.renderer.resource.retired() => retired = true,
            }
        }
    }

    /// Reads on in the history, and says whether there was anything to read.
    async fn advance(&mut self) -> bool {
        self.changed.mark_unchanged();
        match self.server.store.events_after(&self.renderer.resource.collection, self.cursor) {
            Ok((events, reached)) => {
                self.cursor = reached;
                let has_read = !events.is_empty();
                self.take_in(events).await.unwrap_or_else(|error| self.fail(error));
                has_read
            }
            Err(compacted) => {
                let message = format!("too old resource version: {} ({})", self.cursor, compacted.oldest);
                self.fail(ApiError::expired(message));
                true
            }
        }
    }

    async fn take_in(&mut self, events: Vec<Event>) -> Result<()> {
        for mut event in events.into_iter().filter(|event| self.selection.keys.include(&event.key)) {
            // The past matters only to a selector, and as the last state of what has gone.
            let needs_past = self.selection.is_filtered() || event.after.is_none();
            for state in
                [event.before.as_mut().filter(|_| needs_past), event.after.as_mut()].into_iter().flatten()
            {
                conversion::make_readable(
                    self.caller(),
                    &self.renderer.resource,
                    std::slice::from_mut(state),
                )
                .await?;
            }
            self.pending.extend(seen_through(&self.selection, &event));
        }
        Ok(())
    }

    fn render(&mut self, pending: Pending) -> Bytes {
        let first = !std::mem::replace(&mut self.sent_an_event, true);
        match pending {
            Pending::Object(event_type, stored) => self.renderer.event(event_type, &stored, first),
            Pending::Bookmark { ends_initial_events } => {
                let annotations =
                    ends_initial_events.then(|| object! { "k8s.io/initial-events-end" => "true" });
                let metadata =
                    object! { "resourceVersion" => self.cursor.to_string(), "annotations" => annotations };
                self.renderer.bookmark(metadata, first)
            }
            Pending::Failure(error) => self.renderer.failure(&error.status()),
        }
    }
}

/// An object that enters or leaves the selection is added or deleted, as far as this watch can tell.
fn seen_through(selection: &Selection, event: &Event) -> Option<Pending> {
    let selected = |stored: &Option<Arc<Stored>>| stored.clone().filter(|stored| selection.matches(stored));
    Some(match (selected(&event.before), selected(&event.after)) {
        (None, Some(after)) => Pending::Object("ADDED", after),
        (Some(_), Some(after)) => Pending::Object("MODIFIED", after),
        (Some(before), None) => Pending::Object(
            "DELETED",
            Arc::new(Stored::new(event.key.clone(), event.revision, before.value.clone())),
        ),
        (None, None) => return None,
    })
}

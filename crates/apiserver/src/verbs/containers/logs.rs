//! `pods/log`.

use std::future::ready;
use std::sync::Arc;

use bytes::Bytes;
use futures::{StreamExt, stream};
use http::header::CONTENT_TYPE;
use http_body::Frame;
use http_body_util::{BodyExt, StreamBody};
use jiff::{SignedDuration, Timestamp};
use shakedown_objects::builtin::parse_time;
use shakedown_objects::{Path, Problems, Value, quoted};

use super::target::{Target, node_of};
use crate::error::{ApiError, Result, Subject};
use crate::host::{LogLine, Logs};
use crate::http::{Response, reply};
use crate::server::Server;
use crate::verbs::Call;

const TEXT: &str = "text/plain";

struct Options {
    tail_lines: Option<usize>,
    limit_bytes: Option<usize>,
    /// Counted from 1970.
    since: Option<SignedDuration>,
    timestamps: bool,
}

pub(crate) fn answer(call: &Call) -> Result<Response> {
    let (mut options, target) = (Options::of(call)?, Target::of(call)?);
    if !target.has_node() {
        let mut response = reply::text(204, "");
        response.headers_mut().remove(CONTENT_TYPE);
        return Ok(response);
    }
    let (containers, previous) = (node_of(&target.pod, call)?, call.query.flag("previous") == Some(true));
    let run = run_to_show(&target, previous)?;
    let Logs { so_far, later } = containers.logs(&target.pod, &target.container, previous);
    let started = run["startedAt"].text().parse().unwrap_or_default();
    let text = options.select(so_far, started);
    if run["exitCode"].is_set() || options.limit_bytes == Some(0) || call.query.flag("follow") != Some(true) {
        return Ok(reply::bytes(200, TEXT, text));
    }
    options.tail_lines = None;
    let later = later.unwrap_or_else(|| stream::pending().boxed());
    let later = later.scan(options, move |options, line| {
        ready((options.limit_bytes != Some(0)).then(|| options.select(vec![line], started)))
    });
    let later = later.take_until(until_stopped(call.server.clone(), target));
    let frames = stream::iter([text]).chain(later).map(|text| Ok(Frame::data(text)));
    Ok(reply::stream(200, TEXT, StreamBody::new(frames).boxed_unsync()))
}

/// The `running` or `terminated` state whose output is wanted.
fn run_to_show(target: &Target, previous: bool) -> Result<&Value> {
    let status = target.status_in(&target.pod);
    let runs = ["state.running", "state.terminated", "lastState.terminated"].map(|path| status.at(path));
    runs[if previous { 2 } else { 0 }..].iter().copied().find(|run| run.is_set()).ok_or_else(|| {
        let container =
            format!("container {} in pod {}", quoted(&target.container), quoted(target.pod.name()));
        ApiError::bad_request(match status.at("state.waiting.reason").text() {
            _ if status.is_null() => format!("{container} is not available"),
            _ if previous => format!("previous terminated {container} not found"),
            reason => format!("{container} is waiting to start: {reason}"),
        })
    })
}

async fn until_stopped(server: Arc<Server>, target: Target) {
    let mut changes = server.store.subscribe("pods");
    let run_in = |pod: &Value| target.status_in(pod).at("state.running").clone();
    let goes_on = |pod: Value| pod.uid() == target.pod.uid() && run_in(&pod) == run_in(&target.pod);
    while server.object("pods", target.pod.namespace(), target.pod.name()).is_some_and(goes_on)
        && changes.changed().await.is_ok()
    {}
}

impl Options {
    fn of(call: &Call) -> Result<Self> {
        let query = &call.query;
        let (tail_lines, limit_bytes) = (query.integer("tailLines")?, query.integer("limitBytes")?);
        let since_seconds = query.integer("sinceSeconds")?;
        let since_time = query.get("sinceTime").map(parse_time).transpose().map_err(ApiError::bad_request)?;

        let mut problems = Problems::default();
        problems.non_negative(&Path::new("tailLines"), &tail_lines.into());
        let relative = since_seconds.filter(|_| since_time.is_none());
        for (name, number) in [("limitBytes", limit_bytes), ("sinceSeconds", relative)] {
            if let Some(number) = number.filter(|number| *number < 1) {
                problems.invalid(&Path::new(name), number, "must be greater than 0");
            }
        }
        if since_seconds.and(since_time).is_some() {
            problems
                .forbidden(&Path::new("[]"), "at most one of `sinceTime` or `sinceSeconds` may be specified");
        }
        if query.get("stream").is_some() {
            problems.forbidden(&Path::new("stream"), "may not be specified");
        }
        ApiError::unless_valid(Subject { noun: "PodLogOptions", ..call.subject() }, &problems)?;

        let size = |number: i64| usize::try_from(number).unwrap_or(usize::MAX);
        let ago =
            |seconds| shakedown_clock::now().as_duration().saturating_sub(SignedDuration::from_secs(seconds));
        Ok(Options {
            tail_lines: tail_lines.map(size),
            limit_bytes: limit_bytes.map(size),
            since: since_time.or(since_seconds.map(ago)),
            timestamps: query.flag("timestamps") == Some(true),
        })
    }

    /// What it gives counts towards the limit.
    fn select(&mut self, lines: Vec<LogLine>, started: Timestamp) -> Bytes {
        let skipped = lines.len().saturating_sub(self.tail_lines.unwrap_or(usize::MAX));
        let lines = lines.into_iter().skip(skipped).map(|(at, line)| (at.unwrap_or(started), line));
        let lines = lines.filter(|(at, _)| self.since.is_none_or(|since| at.as_duration() >= since));
        let lines = lines.map(|(at, line)| if self.timestamps { format!("{at:.9} {line}") } else { line });
        let mut text = Bytes::from(lines.collect::<String>());
        text.truncate(self.limit_bytes.unwrap_or(usize::MAX));
        self.limit_bytes = self.limit_bytes.map(|left| left - text.len());
        text
    }
}

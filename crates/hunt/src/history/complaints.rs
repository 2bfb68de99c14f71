//! The errors that the controllers logged, and the requests that they were refused.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use regex::Regex;
use shakedown_objects::route::Verb;
use shakedown_objects::wire;

use super::entries::{Entry, History};
use super::record::{Printed, Record};
use crate::model::secrets::Secrets;
use crate::model::state::{self, Edit};
use crate::model::text::without_the_middle;
use crate::model::world::{Change, is_chatter_object};
use crate::scenario::Scenario;

const FEWEST_TIMES: usize = 3;
const LONGEST_LINE: usize = 600;
/// A back-off doubles its pause, and adds jitter. One that is overdue by more than this has ended.
const GROWTH_OF_A_PAUSE: u32 = 3;
const JITTER: Duration = Duration::from_millis(250);

/// The error level of zap, slog, logrus, klog, tracing, Python's logging and the loggers of Java.
static ERROR_LEVEL: LazyLock<Regex> = LazyLock::new(|| {
    let forms = [
        r#""(?i:level|severity|levelname|lvl|log\.level)" ?: ?"(?i:error)""#,
        r#"\b(?i:level|lvl)="?(?i:error)\b"#,
        r"^E\d{4} \d\d:",
        r#"^[^"{]{0,80}?\b(ERROR|SEVERE|ERRO)\b"#,
        r"^\S+\terror\t",
    ];
    Regex::new(&forms.join("|")).expect("the pattern is valid")
});
static LESSER_LEVEL: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^[IW]\d{4} |\b(?i:trace|debug|info|warn|warning)\b").expect("the pattern is valid")
});
/// Times, counts, ids and addresses: the words with a digit, and what looks like a part of a UID.
static PARTICULARS: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?-u)\w*\d\w*|\b[a-f]{4}\b").expect("the pattern is valid"));

/// zap puts it after the error, where it would take the room of the cause when a line is cut short.
static STACK_TRACE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#", ?"(stacktrace|errorVerbose)": ?"([^"\\]|\\.)*""#).expect("the pattern is valid")
});

fn without_stack_traces(line: &str) -> String {
    STACK_TRACE.replace_all(line, "").into_owned()
}

/// The first level in a line is its own.
fn is_an_error(line: &str) -> bool {
    ERROR_LEVEL.find(line).is_some_and(|level| !LESSER_LEVEL.is_match(level.as_str()))
}

/// One error that a controller logs, or one request of its that is refused, with each time that it happens.
#[derive(Clone)]
pub(crate) struct Complaint {
    pub controller: String,
    pub is_refusal: bool,
    /// What stays the same from one time to the next.
    pub pattern: String,
    /// As it was the first time. It may hold secrets.
    pub text: String,
    pub times: Vec<Duration>,
}

/// A framework such as kopf counts the tries of a failing handler in the object.
fn gets_anywhere(change: &Change) -> bool {
    let is_a_note =
        |edit: &Edit| ["metadata.annotations", "status.kopf."].iter().any(|it| edit.field.starts_with(it));
    !is_chatter_object(change.subject())
        && change.versions().is_none_or(|(old, new)| !state::edits(old, new).iter().all(is_a_note))
}

pub(crate) fn without_particulars(text: &str) -> String {
    PARTICULARS.replace_all(text, "#").into_owned()
}

impl Complaint {
    pub fn in_words(&self, secrets: &Secrets) -> String {
        without_the_middle(LONGEST_LINE, &secrets.hidden(&self.text))
    }

    fn times_in(&self, history: &History, span: &Range<usize>) -> &[Duration] {
        let until = |position| self.times.partition_point(|own| *own <= history.time(position));
        &self.times[until(span.start)..until(span.end)]
    }

    /// Its times since its controller last got anywhere, if it has not stopped by the end of a long stay.
    pub fn endless_in(&self, history: &History, span: &Range<usize>, arrived: usize) -> Option<&[Duration]> {
        // Periodic work may log an error in each round, and then succeed.
        let progress = history
            .changes_in(arrived..span.end)
            .rfind(|(_, change)| gets_anywhere(change) && history.is_by(&self.controller, change));
        let (times, since) =
            (self.times_in(history, span), progress.map(|(position, _)| history.time(position)));
        let times = Some(&times[times.partition_point(|time| Some(*time) <= since)..])
            .filter(|times| times.len() >= FEWEST_TIMES)?;
        let (last, pause) = (times[times.len() - 1], times.windows(2).map(|pair| pair[1] - pair[0]).max()?);
        let is_due = history.time(span.end) - last <= pause * GROWTH_OF_A_PAUSE + JITTER;
        (last > history.time(arrived) && is_due).then_some(times)
    }
}

impl Record {
    /// Those that come more than once in a span that ends at a point of rest, and again after its last change.
    pub fn lasting_complaints(&self, span: &Range<usize>) -> Vec<Complaint> {
        let history = &self.history;
        let progress = history.changes_in(0..span.end).rfind(|(_, change)| gets_anywhere(change));
        let since = progress.map_or(Duration::ZERO, |(position, _)| history.time(position));
        let lasts = |it: &&Complaint| matches!(it.times_in(history, span), [_, .., last] if *last > since);
        self.complaints().iter().filter(lasts).cloned().collect()
    }

    /// The Events of a span in which a controller under test may be saying no.
    pub fn objections(&self, scenario: &Scenario, span: &Range<usize>) -> Vec<String> {
        let changes = self.history.changes_in(span.clone()).map(|(_, change)| change);
        let theirs = changes.filter(|it| self.history.is_by_a_controller(scenario, it));
        let events = theirs.filter_map(|change| change.after.as_ref()).filter(|it| it.kind() == "Event");
        events.filter_map(shakedown_specs::status::objection_in).collect()
    }

    /// Only for a run that has ended, since they are read once.
    pub fn complaints(&self) -> Arc<Vec<Complaint>> {
        self.reading(|| self.read_complaints())
    }

    fn read_complaints(&self) -> Vec<Complaint> {
        let (mut complaints, mut positions) = (Vec::<Complaint>::new(), HashMap::new());
        let mut note = |controller: &str, is_refusal, pattern: String, text: &dyn Fn() -> String, time| {
            let position = *positions.entry((controller.to_owned(), pattern.clone())).or_insert_with(|| {
                let controller = controller.to_owned();
                complaints.push(Complaint {
                    controller,
                    is_refusal,
                    pattern,
                    text: text(),
                    times: Vec::new(),
                });
                complaints.len() - 1
            });
            complaints[position].times.push(time);
        };
        for (position, entry) in self.history.entries().iter().enumerate() {
            let Entry::Response { request, code: code @ 400.., body } = entry else { continue };
            let Some(call) = self.history.call(*request).filter(|call| self.replica(call).is_some()) else {
                continue;
            };
            let Some((actor, route)) = call.actor.as_ref().zip(call.route.as_ref()) else { continue };
            // To look for an object, to lose a race, or to create what exists is part of a controller's work.
            let is_routine = match code {
                404 => call.is_a_probe() || !matches!(route.verb, Verb::List | Verb::Watch | Verb::Create),
                409 | 410 | 429 => true,
                _ => false,
            };
            if !is_routine {
                let pattern = format!("{} {} {} {code}", route.verb, route.resource, route.subresource);
                let text = || {
                    let status = wire::body(body);
                    let message = status.as_str().unwrap_or(status["message"].text());
                    format!("{} → {code}: {message}", call.in_words())
                };
                note(actor, true, pattern, &text, self.history.time(position));
            }
        }
        for Printed { controller, lines, .. } in &self.printed {
            for (time, line) in lines.iter().filter(|(_, line)| is_an_error(line)) {
                note(controller, false, without_particulars(line), &|| without_stack_traces(line), *time);
            }
        }
        complaints.iter_mut().for_each(|complaint| complaint.times.sort());
        complaints
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_is_told_without_its_stack_trace() {
        let line = r#"{"msg":"failed","error":"no \"x\"","errorVerbose":"no \"x\"\nmain.f","stacktrace":"main.g\n\tg.go:1"}"#;
        assert_eq!(without_stack_traces(line), r#"{"msg":"failed","error":"no \"x\""}"#);
    }

    #[test]
    fn errors_are_told_from_talk_of_them() {
        for line in [
            r#"{"level":"error","ts":1.7e9,"msg":"Reconciler error"}"#,
            "2027-01-01T05:44:00Z\tERROR\tReconciler error\t{}",
            r#"time=2027-01-01T05:44:00Z level=ERROR msg="failed""#,
            r#"E0101 05:44:00.123456   12 controller.go:316] "Reconciler error""#,
            "[2027-01-01 05:44:00,123] kopf.objects [ERROR   ] Handler failed",
        ] {
            assert!(is_an_error(line), "{line}");
        }
        for line in [
            r#"{"level":"info","msg":"no ERROR here","error":null}"#,
            "I0101 05:44:00.1 ERROR: 0",
            "05:44 INFO so far: OK=1 ERROR=0",
        ] {
            assert!(!is_an_error(line), "{line}");
        }
    }
}

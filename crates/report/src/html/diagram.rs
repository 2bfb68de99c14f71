//! A run as a sequence diagram: a lane for each actor, and a row for each event.

use std::time::Duration;

use maud::{Markup, html};
use shakedown_hunt::trace::{Event, Sort, Trace};
use shakedown_hunt::{Mark, duration_in_words};

use super::fields;
use crate::text::{counted, spelled_out, without_colour};

const SERVER: &str = "API server";
/// The one lane of all the built-in controllers.
const BUILT_IN: &str = "Kubernetes";
/// With more, their names stand upright.
const ROOMY_LANES: usize = 5;
/// A longer one is folded until it has the focus.
const LONG_LOG_LINE: usize = 200;
/// A browser lays out only the pages of rows that are in sight.
const ROWS_IN_A_PAGE: usize = 100;

type Filter = (&'static str, &'static str, fn(&Event) -> bool, bool);
/// Each has the class of the rows that it can hide, a name, and whether they are shown at first.
const FILTERS: [Filter; 4] = [
    ("log", "log lines", |event| event.sort == Sort::Log, true),
    ("routine", "built-in controllers", is_routine, false),
    ("read", "reads", |event| event.sort == Sort::Read, false),
    ("notice", "watch events", |event| event.sort == Sort::Notice, false),
];

type Landmark = (&'static str, &'static str, fn(&Event) -> bool);
/// Each has a class, a name, and a link to the first event that is one.
const LANDMARKS: [Landmark; 4] = [
    ("fault", "fault", |event| event.line.mark == Some(Mark::Fault)),
    ("departure", "first difference", |event| event.is_departure),
    ("moment", "compared above", |event| event.is_moment),
    ("violation", "violation", |event| event.line.mark == Some(Mark::Violation)),
];

fn class(sort: Sort) -> &'static str {
    match sort {
        Sort::Write => "write",
        Sort::Refusal => "refusal",
        Sort::Read => "read",
        Sort::Notice => "notice",
        Sort::Log => "log",
        Sort::Note => "note",
    }
}

fn lane_of(event: &Event) -> &str {
    if event.is_built_in { BUILT_IN } else { &event.line.actor }
}

fn is_routine(event: &Event) -> bool {
    event.is_built_in && LANDMARKS.iter().all(|(.., applies)| !applies(event))
}

struct Diagram<'a> {
    id: &'a str,
    /// The user and the controllers under test, the server, and then the cluster's own actors.
    lanes: Vec<&'a str>,
    server: usize,
    /// The first row of each landmark, and then the last row.
    linked: Vec<Option<usize>>,
}

pub(super) fn of(id: &str, trace: &Trace) -> Markup {
    let mut lanes: Vec<&str> = trace.cast.iter().map(String::as_str).chain([SERVER]).collect();
    for lane in trace.events.iter().map(lane_of) {
        if !lane.is_empty() && !lanes.contains(&lane) {
            lanes.push(lane);
        }
    }
    let firsts = LANDMARKS.iter().map(|(.., applies)| trace.events.iter().position(applies));
    let linked = firsts.chain([trace.events.len().checked_sub(1)]).collect();
    let diagram = Diagram { id, lanes, server: trace.cast.len(), linked };
    let numbered: Vec<_> = trace.events.iter().enumerate().collect();
    let (prelude, rest) = numbered.split_at(trace.prelude.min(numbered.len()));
    html! {
        div.diagram style={ "--lanes:" (diagram.lanes.len()) ";--server:" (diagram.server) } {
            (diagram.controls(trace))
            div.heads.crowded[diagram.lanes.len() > ROOMY_LANES] { @for lane in &diagram.lanes { span title=(spelled_out(lane)) { (spelled_out(lane)) } } }
            div.rows {
                @if !prelude.is_empty() {
                    details.prelude { summary { (counted(prelude.len(), "earlier event")) } (diagram.pages(prelude)) }
                }
                (diagram.pages(rest))
            }
            p.faint id={ (id) "-end" } {
                "Times are by the run's clock, and in milliseconds unless they say otherwise. Open a write to see its fields."
                @if trace.left_out > 0 { " The " (trace.left_out) " events in the middle are left out." }
            }
        }
    }
}

fn time(milliseconds: f64) -> String {
    match Duration::try_from_secs_f64(milliseconds / 1e3) {
        Ok(time) if time.as_secs() >= 10 => duration_in_words(time),
        _ => format!("{milliseconds:.1}"),
    }
}

impl Diagram<'_> {
    fn controls(&self, trace: &Trace) -> Markup {
        html! {
            @for (class, name, applies, is_shown) in FILTERS {
                @let id = format!("{}-{class}", self.id);
                input type="checkbox" id=(id) class={ "show-" (class) } checked[is_shown];
                label for=(id) { (name) " (" (trace.events.iter().filter(|event| applies(event)).count()) ")" }
            }
            nav aria-label="Places in the run" {
                "Go to: "
                @for ((class, name, _), first) in LANDMARKS.iter().zip(&self.linked) {
                    @if let Some(number) = first {
                        a.badge.(class) href={ "#" (self.id) "-" (number) } { (name) } " "
                    }
                }
                a.badge href={ "#" (self.id) "-end" } { "end" }
            }
        }
    }

    fn pages(&self, events: &[(usize, &Event)]) -> Markup {
        // A link would miss its row if a page in sight of it changed its height.
        let is_lazy = |page: &[(usize, &Event)]| {
            let is_near =
                |number: usize| self.linked.iter().flatten().any(|row| row.abs_diff(number) < ROWS_IN_A_PAGE);
            !page.iter().any(|(number, _)| is_near(*number))
        };
        html! {
            @for page in events.chunks(ROWS_IN_A_PAGE) {
                div.lazy[is_lazy(page)] { @for (number, event) in page { (self.row(*number, event)) } }
            }
        }
    }

    fn row(&self, number: usize, event: &Event) -> Markup {
        let landmarks: Vec<_> = LANDMARKS.iter().filter(|(.., applies)| applies(event)).collect();
        let classes = Vec::from_iter(
            landmarks
                .iter()
                .map(|(class, ..)| *class)
                .chain(["row", class(event.sort)])
                .chain(is_routine(event).then_some("routine")),
        )
        .join(" ");
        let id = (!landmarks.is_empty()).then(|| format!("{}-{number}", self.id));
        let text = if event.sort == Sort::Log { &without_colour(&event.line.text) } else { &event.line.text };
        let cells = html! {
            (self.arrow(event))
            time { (time(event.milliseconds)) }
            span tabindex=[(event.sort == Sort::Log && text.len() > LONG_LOG_LINE).then_some(0)] {
                b { (spelled_out(&event.line.actor)) } " " (spelled_out(text))
                @for (class, name, _) in &landmarks { " " span.badge.(class) { (name) } }
            }
        };
        html! {
            @if let Some(revision) = event.revision {
                details open[event.line.mark == Some(Mark::Violation)] {
                    summary class=(classes) id=[id] { (cells) }
                    div.opened {
                        p.faint { @if let Some(request) = &event.request { (spelled_out(request)) "; " } "version " (revision) }
                        @if !event.fields.is_empty() { (fields::table(&event.fields, ["Before", "After"])) }
                    }
                }
            } @else {
                div class=(classes) id=[id] { (cells) }
            }
        }
    }

    /// Between the actor and the server, or a spot on the actor's lane.
    fn arrow(&self, event: &Event) -> Markup {
        let actor = self.lanes.iter().position(|lane| *lane == lane_of(event)).unwrap_or(self.server);
        let (from, to) = match event.sort {
            Sort::Write | Sort::Refusal | Sort::Read => (actor, self.server),
            Sort::Notice => (self.server, actor),
            Sort::Log | Sort::Note => (actor, actor),
        };
        let shape = match from.cmp(&to) {
            std::cmp::Ordering::Less => "right",
            std::cmp::Ordering::Equal => "spot",
            std::cmp::Ordering::Greater => "left",
        };
        html! { i class=(shape) style={ "--at:" (from.min(to)) ";--across:" (from.abs_diff(to)) } {} }
    }
}

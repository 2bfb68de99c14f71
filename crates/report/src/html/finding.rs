//! One finding: what went wrong, why, and the run.

use std::path::Path;

use maud::{Markup, html};
use shakedown_hunt::trace::{Departure, Moment, Staleness};
use shakedown_hunt::{Finding, Line};

use super::{diagram, fields};
use crate::text::{
    acceptance, after_forcing, counted, explain_command, race_of, replay_command, shows_its_cause,
    spelled_out,
};

pub(super) fn section(id: &str, finding: &Finding, file: Option<&Path>) -> Markup {
    let Finding { violation, trace, runs, reproduced, .. } = finding;
    html! {
        section.finding id=(id) {
            h2 { (spelled_out(&violation.check)) }
            p.sentence { (spelled_out(&finding.sentence())) }
            @if !violation.details.is_empty() { pre { (spelled_out(&violation.details.join("\n"))) } }
            dl {
                @if let Some(page) = race_of(finding).filter(|_| !shows_its_cause(finding)) {
                    dt { "Usual cause" } dd { (page.cause()) }
                    dt { "Usual cure" } dd { (page.cure()) " " code { (explain_command(page)) } " shows it in Go and Rust." }
                }
                @if let Some(file) = file { dt { "Replay" } dd { code.command { (replay_command(file)) } } }
                @if file.is_some() { dt { "To accept it" } dd { code { (spelled_out(&acceptance(finding))) } } }
                dt { "Seen in" }
                dd { (reproduced) " of " (counted(*runs, "run")) @if let Some(fate) = after_forcing(finding) { "; " (fate) } }
            }
            @if !finding.plan.0.is_empty() {
                h3 { "Where this run first differs from a run without faults" }
                (departure(trace.departure.as_ref()))
            }
            @if let Some(found) = &trace.moment {
                h3 { "What " (spelled_out(&found.write.actor)) " knew, and what was true" }
                (moment(found))
            }
            h3 { "The run" }
            (diagram::of(id, trace))
        }
    }
}

fn told(line: &Line) -> Markup {
    html! { b { (spelled_out(&line.actor)) } " " (spelled_out(&line.text)) }
}

fn departure(departure: Option<&Departure>) -> Markup {
    let Some(Departure { write, expected, .. }) = departure else {
        return html! { p { "Its writes are those of a baseline run, in an order that a baseline run may take." } };
    };
    html! {
        dl.departure {
            dt { "A baseline run" }
            dd { @match expected { Some(line) => (told(line)), None => "has nothing left to write" } }
            dt { "This run" }
            dd { @match write { Some(line) => (told(line)), None => "ends without that" } }
        }
    }
}

fn moment(Moment { write, stale, left_out, .. }: &Moment) -> Markup {
    html! {
        dl { dt { "At the write" } dd { (told(write)) } }
        @if stale.is_empty() { p { "It had been sent the latest version of all that it watches." } }
        @for object in stale { (staleness(object)) }
        @if *left_out > 0 { p { "And " (counted(*left_out, "more object")) "." } }
    }
}

fn staleness(Staleness { object, sent, truth, changed_by, fields, .. }: &Staleness) -> Markup {
    let state = |version: &Option<String>| {
        version.as_ref().map_or("not there".to_owned(), |it| format!("version {it}"))
    };
    let headings =
        [format!("Last sent: {}", state(sent)), format!("True when the write landed: {}", state(truth))];
    html! {
        div.stale {
            p {
                b { (spelled_out(object)) }
                @if !changed_by.is_empty() { ", changed by " (spelled_out(&Vec::from_iter(changed_by.clone()).join(", "))) }
            }
            (fields::table(fields, headings.each_ref().map(String::as_str)))
        }
    }
}

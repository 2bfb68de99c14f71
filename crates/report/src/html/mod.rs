//! One page that needs nothing else. It has no script, and its policy would let none run.

mod diagram;
mod fields;
mod finding;
mod search;

use maud::{DOCTYPE, Markup, PreEscaped, html};

use crate::text::{counted, spelled_out};
use crate::{Case, Hunted, Verdict};

const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'";

/// `hunts` add what was searched. Replays have none.
pub fn page(cases: &[Case], hunts: &[Hunted]) -> String {
    let title = match cases.iter().filter(|case| case.has_failed()).count() {
        0 => "no findings".to_owned(),
        failed => counted(failed, "finding"),
    };
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { "shakedown: " (title) }
                style { (PreEscaped(include_str!("style.css"))) }
            }
            body {
                header { h1 { "shakedown " span { (title) } } (contents(cases, hunts)) }
                main {
                    @for (case, number) in cases.iter().zip(1..) {
                        @if let Verdict::Failed { finding, file } = &case.verdict {
                            (finding::section(&anchor(number), finding, file.as_deref()))
                        }
                        @if let Verdict::Undecided(reason) | Verdict::Skipped(reason) = &case.verdict {
                            section id=(anchor(number)) { h2 { (spelled_out(&case.name)) } pre { (spelled_out(reason)) } }
                        }
                    }
                    div #search { @for hunted in hunts { (search::section(hunted)) } }
                }
            }
        }
    };
    page.into_string()
}

fn anchor(number: usize) -> String {
    format!("case-{number}")
}

fn contents(cases: &[Case], hunts: &[Hunted]) -> Markup {
    html! {
        nav aria-label="Contents" {
            ul {
                @for (case, number) in cases.iter().zip(1..) {
                    li {
                        span.badge.(case.verdict.word()) { (case.verdict.word()) }
                        " " (spelled_out(&case.suite)) ": "
                        @match case.verdict {
                            Verdict::Passed => (spelled_out(&case.name)),
                            _ => a href={ "#" (anchor(number)) } { (spelled_out(&case.name)) },
                        }
                    }
                }
                @if !hunts.is_empty() { li { a href="#search" { "Coverage and advice" } } }
            }
        }
    }
}

//! What one hunt tried, what it did not compare, and its advice.

use maud::{Markup, html};

use crate::text::{caveats, effort, spelled_out};
use crate::{Hunted, coverage};

pub(super) fn section(Hunted { scenario, summary, .. }: &Hunted) -> Markup {
    html! {
        section {
            h2 { "The hunt of “" (spelled_out(scenario)) "”" }
            p { (effort(summary)) "; " (summary.inconclusive_runs()) " inconclusive." }
            @for (heading, line) in caveats(summary) { p { span.badge.undecided { (heading) } " " (spelled_out(&line)) } }
            @if let Some(account) = &summary.account {
                h3 { "What the controllers did in the baseline" }
                dl { @for (heading, line) in account.lines() { dt { (heading) } dd { (spelled_out(&line)) } } }
            }
            h3 { "Coverage" }
            @if let Some(sentence) = coverage::sentence(summary) { p { (sentence) } }
            @for sentence in coverage::changed_fields(summary, usize::MAX) { p { (spelled_out(&sentence)) } }
            table.coverage {
                @if summary.coverage.is_empty() {
                    tr { td colspan="5" { "No fault was tried." } }
                } @else {
                    tr { th { "Fault" } th.count { "Tried" } th.count { "Pruned" } th.count { "Left" } th {} }
                }
                @for (name, row) in coverage::rows(summary) {
                    tr {
                        td { (spelled_out(&name)) }
                        @for count in [row.tried, row.pruned, row.left] { td.count { (count) } }
                        td.faint { (coverage::remarks(&row).join(", ")) }
                    }
                }
                @for (name, reason) in &summary.not_applicable {
                    tr { td { (spelled_out(&coverage::as_in_flags(name))) } td.faint colspan="4" { "not applicable: " (spelled_out(reason)) } }
                }
            }
            h3 { "What was not compared" }
            p {
                "Times, UIDs, versions, generations, and allocated addresses and ports are never compared."
                @if !summary.masks.is_empty() { " Nor are these, since they vary between baseline runs:" }
            }
            ul { @for mask in &summary.masks { li { code { (spelled_out(mask)) } } } }
            h3 { "Advice" }
            @if summary.advice.is_empty() { p { "None." } }
            ul { @for advice in &summary.advice { li { code { (spelled_out(&advice.habit)) } " " (spelled_out(&advice.text)) } } }
        }
    }
}

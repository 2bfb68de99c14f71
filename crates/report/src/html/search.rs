//! What one hunt tried, what it did not compare, and its advice.

use maud::{Markup, html};

use crate::text::{effort, inconclusive, spelled_out};
use crate::{Hunted, coverage};

pub(super) fn section(Hunted { scenario, summary, .. }: &Hunted) -> Markup {
    html! {
        section {
            h2 { "The hunt of “" (spelled_out(scenario)) "”" }
            p { (effort(summary)) "; " (inconclusive(summary)) "." }
            h3 { "Coverage" }
            table.coverage {
                @if summary.coverage.is_empty() {
                    tr { td colspan="5" { "No disturbance was tried." } }
                } @else {
                    tr { th { "Disturbance" } th.count { "Tried" } th.count { "Pruned" } th.count { "Left" } th {} }
                }
                @for (name, row) in coverage::rows(summary) {
                    tr {
                        td { (name) }
                        @for count in [row.tried, row.pruned, row.left] { td.count { (count) } }
                        td.faint { (coverage::remarks(&row).join(", ")) }
                    }
                }
                @for (name, reason) in &summary.not_applicable {
                    tr { td { (spelled_out(name)) } td.faint colspan="4" { "not applicable: " (spelled_out(reason)) } }
                }
            }
            @for (rule, kind) in &summary.idle_rules {
                p { span.badge.undecided { "untested" } " " (spelled_out(rule)) ", since no " (spelled_out(kind)) " ever appeared" }
            }
            h3 { "Masks" }
            p {
                "Times, UIDs, versions, generations, and allocated addresses and ports are never compared."
                @if !summary.masks.is_empty() { " These differ among calm runs, and are masked too:" }
            }
            ul { @for mask in &summary.masks { li { code { (spelled_out(mask)) } } } }
            h3 { "Advice" }
            @if summary.advice.is_empty() { p { "None." } }
            ul { @for advice in &summary.advice { li { code { (spelled_out(advice.habit)) } " " (spelled_out(&advice.text)) } } }
        }
    }
}

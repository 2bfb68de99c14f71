//! `stuck`: a step that passes in the baseline waits, or is refused, forever.

use super::Check;
use super::case::{Case, Judged};
use super::recovery;
use crate::history::Halt;
use crate::model::violation::{Evidence, Violation};

pub(super) const CHECK: Check = Check { name: "stuck", judge };

fn judge(case: &Case) -> Judged<Vec<Violation>> {
    let Some(Halt::Stuck { step, details, miss, recovers_when_forced }) = &case.record.halt else {
        return Ok(Vec::new());
    };
    let waits = case.scenario.steps.iter().any(|known| known.number == *step && known.awaited().is_some());
    let fate = if waits { "waits forever" } else { "is refused forever" };
    let elsewhere = if case.record.plan.0.is_empty() { "other runs" } else { "a baseline run" };
    let summary = format!("step {step} {fate}, although it passes in {elsewhere}");
    let violation = Violation {
        recovers_when_forced: *recovers_when_forced,
        evidence: Evidence { miss: Some(miss.clone()), ..Evidence::default() },
        ..Violation::new(CHECK.name, format_args!("at step {step}"), summary, details.clone())
    };
    Ok(recovery::unless_excused(case, violation).into_iter().collect())
}

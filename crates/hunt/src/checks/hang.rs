//! `hang`: after a fault, a controller never gets back to work, or never stops computing.

use super::Check;
use super::case::{Case, Judged};
use crate::history::Halt;
use crate::model::violation::Violation;

pub(super) const CHECK: Check = Check { name: "hang", judge };

fn judge(case: &Case) -> Judged<Vec<Violation>> {
    let Some(Halt::Hung { controller, symptom, output }) = &case.record.halt else { return Ok(Vec::new()) };
    let details = output.lines().map(str::to_owned).collect();
    Ok(vec![Violation::new(
        CHECK.name,
        format_args!("of {controller}"),
        format!("{controller} {symptom}"),
        details,
    )])
}

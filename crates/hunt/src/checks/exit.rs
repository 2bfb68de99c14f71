//! `exit`: a controller panics, or keeps exiting by itself.

use super::Check;
use super::case::{Case, Judged};
use crate::history::Halt;
use crate::model::violation::{Evidence, Violation};

pub(crate) const CHECK: Check = Check { name: "exit", judge };

fn judge(case: &Case) -> Judged<Vec<Violation>> {
    let Some(Halt::Exited { controller, deed, output }) = &case.record.halt else { return Ok(Vec::new()) };
    let details = output.lines().map(str::to_owned).collect();
    let violation =
        Violation::new(CHECK.name, format_args!("of {controller}"), format!("{controller} {deed}"), details);
    Ok(vec![violation.with(Evidence { ends_the_run: true, ..Evidence::default() })])
}

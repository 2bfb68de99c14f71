//! `exit`: a controller panics, or keeps exiting by itself.

use super::Check;
use super::case::{Case, Judged};
use crate::history::Halt;
use crate::model::violation::{Evidence, Violation};

pub(crate) const CHECK: Check = Check { name: "exit", judge };

fn judge(case: &Case) -> Judged<Vec<Violation>> {
    let (controller, deed, output) = match &case.record.halt {
        Some(Halt::Panicked { controller, output }) => (controller, "panics", output),
        Some(Halt::KeepsExiting { controller, output }) => (controller, "keeps exiting by itself", output),
        _ => return Ok(Vec::new()),
    };
    let details = output.lines().map(str::to_owned).collect();
    let violation =
        Violation::new(CHECK.name, format_args!("of {controller}"), format!("{controller} {deed}"), details);
    Ok(vec![violation.with(Evidence { ends_the_run: true, ..Evidence::default() })])
}

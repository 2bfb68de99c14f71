//! `exit`: a controller panics, or keeps exiting by itself.

use super::case::{Case, Judged};
use super::{Check, afresh};
use crate::history::{Debt, Halt, NewValue};
use crate::model::violation::{Evidence, Violation};
use crate::model::world::kind_in;

pub(crate) const CHECK: Check = Check { name: "exit", judge };

fn judge(case: &Case) -> Judged<Vec<Violation>> {
    let Some(Halt::Exited { controller, deed, output }) = &case.record.halt else { return Ok(Vec::new()) };
    let debt = case.record.obligation.as_ref().map(|it| &it.debt);
    if let Some(Debt::Conformance { object, value: NewValue::PerhapsRequired }) = debt
        && !afresh::runs(case, 0..1)?.iter().any(|run| run.is_complete() && run.halt.is_none())
    {
        let kind = kind_in(object);
        let why = format!(
            "{controller} {deed} without a field of a {kind}, whose schema requires none; list those that it needs under `required`"
        );
        case.show_nothing(Some("nothing-required"), &why);
        return Ok(Vec::new());
    }
    let details = output.lines().map(str::to_owned).collect();
    let violation =
        Violation::new(CHECK.name, format_args!("of {controller}"), format!("{controller} {deed}"), details);
    Ok(vec![violation.with(Evidence { ends_the_run: true, ..Evidence::default() })])
}

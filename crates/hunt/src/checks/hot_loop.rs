//! `hot-loop`: a controller never stops writing.

use super::Check;
use super::case::{Case, Judged};
use crate::history::Halt;
use crate::model::violation::{Evidence, Violation};

pub(crate) const CHECK: Check = Check { name: "hot-loop", judge };

fn judge(case: &Case) -> Judged<Vec<Violation>> {
    let Some(Halt::HotLoop { controller, request, times, miss }) = &case.record.halt else {
        return Ok(Vec::new());
    };
    let details = vec![format!("it has sent {request} {times} times in a row")];
    let evidence = Evidence { miss: Some(miss.clone()), ..Evidence::default() };
    Ok(vec![
        Violation::new(
            CHECK.name,
            format_args!("of {controller}"),
            format!("{controller} never stops writing"),
            details,
        )
        .with(evidence),
    ])
}

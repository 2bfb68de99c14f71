//! The control runs that create an object with the spec that a run has changed it to.

use std::ops::Range;

use super::case::{Case, Control, Judged};
use crate::history::{Arrival, Debt, Record};
use crate::model::USER;

/// The first only looks, and the others linger. Empty if the run has changed no spec.
pub(super) fn runs<'a>(case: &Case<'a>, ordinals: Range<usize>) -> Judged<Vec<&'a Record>> {
    let history = &case.record.history;
    let control = |ordinal| {
        let obligation = case.record.obligation.as_ref()?;
        let Debt::Conformance { object: label, .. } = &obligation.debt else { return None };
        let (_, point, _) = history.rests().rfind(|(.., arrival)| **arrival == Arrival::Reached)?;
        let mut changes = history.changes_in(obligation.since..history.len()).map(|(_, change)| change);
        let mut object = changes.find(|it| history.is_by(USER, it))?.subject().clone();
        ["metadata", "status"].into_iter().for_each(|key| _ = object.remove(key));
        Some(Control::Afresh { label: label.clone(), json: object.to_string(), point, ordinal })
    };
    case.controls(ordinals.filter_map(control))
}

//! Two versions of an object, field by field.

use serde::{Deserialize, Serialize};
use shakedown_objects::Value;

use crate::model::secrets::Secrets;
use crate::model::state;
use crate::model::text::{CUT, cut_to};

const MOST_FIELDS: usize = 100;
const LONGEST_TEXT: usize = 2000;

/// Its values are JSON or masks, and `None` where the field is absent.
#[derive(Serialize, Deserialize)]
#[non_exhaustive]
pub struct FieldChange {
    pub field: String,
    pub from: Option<String>,
    pub to: Option<String>,
}

/// Secrets are hidden first, since a cut could leave part of one.
pub(super) fn shown(text: &str, secrets: &Secrets) -> String {
    cut_to(LONGEST_TEXT, &secrets.hidden(text))
}

/// The most telling first.
pub(super) fn changes(before: &Value, after: &Value, secrets: &Secrets) -> Vec<FieldChange> {
    let ([old, _], mut edits) = (state::differing_fields(before, after), state::edits(before, after));
    // An `observedGeneration` goes stale with nobody writing it.
    edits.retain(|edit| edit.to.as_deref() != Some(state::STALE) || !old.contains_key(&edit.field));
    let show = |text: &String| shown(text, secrets);
    let kept = edits.iter().take(MOST_FIELDS).map(|edit| FieldChange {
        field: show(&edit.field),
        from: old.get(&edit.field).map(show),
        to: edit.to.as_ref().map(show),
    });
    let rest = edits.len().checked_sub(MOST_FIELDS).filter(|rest| *rest > 0);
    kept.chain(rest.map(|rest| FieldChange { field: format!("{CUT} {rest} more"), from: None, to: None }))
        .collect()
}

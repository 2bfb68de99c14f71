//! Cuts a sequence down to what it takes to show a difference.

use anyhow::Result;
use shakedown_objects::Value;

use super::sequence::Sequence;
use super::{Disagreement, Servers};

/// One difference can be chance, and each further try costs as much again.
const TRIES: usize = 2;

impl Servers {
    /// Drops writes, and then parts of bodies, for as long as the answers differ in the same place.
    pub(super) fn shrink(
        &mut self,
        sequence: &mut Sequence,
        mut found: Disagreement,
    ) -> Result<Disagreement> {
        let mut steps = 0;
        sequence.writes.retain(|write| {
            steps += write.len();
            steps - write.len() <= found.step
        });
        for write in (0..sequence.writes.len() - 1).rev() {
            let mut shorter = sequence.clone();
            shorter.writes.remove(write);
            self.adopt_if_it_differs(shorter, sequence, &mut found)?;
        }
        for write in 0..sequence.writes.len() {
            let step = sequence.writes[write].len() - 1;
            let mut part = 0;
            loop {
                let mut smaller = sequence.clone();
                let body = smaller.writes[write][step].get_mut("body");
                if !body.is_some_and(|body| remove_part(body, &mut { part })) {
                    break;
                }
                part += usize::from(!self.adopt_if_it_differs(smaller, sequence, &mut found)?);
            }
        }
        Ok(found)
    }

    fn adopt_if_it_differs(
        &mut self,
        candidate: Sequence,
        best: &mut Sequence,
        found: &mut Disagreement,
    ) -> Result<bool> {
        match self.play(&candidate, TRIES)? {
            Err(again) if again.difference.lines().next() == found.difference.lines().next() => {
                (*best, *found) = (candidate, again);
                Ok(true)
            }
            _ => Ok(false),
        }
    }
}

/// Removes the entry or item that comes after `skipped` others, outermost first, if there are that many.
fn remove_part(value: &mut Value, skipped: &mut usize) -> bool {
    let is_due = |skipped: &mut usize| skipped.checked_sub(1).map(|fewer| *skipped = fewer).is_none();
    let keys: Vec<_> = value.entries().map(|(key, _)| key.clone()).collect();
    for key in keys.iter().filter(|key| !["apiVersion", "kind", "name"].contains(&key.as_str())) {
        if is_due(skipped) {
            return value.remove(key).is_some();
        } else if remove_part(&mut value[key.as_str()], skipped) {
            return true;
        }
    }
    let Some(items) = value.as_list_mut() else { return false };
    for position in 0..items.len() {
        if is_due(skipped) {
            items.remove(position);
            return true;
        } else if remove_part(&mut items[position], skipped) {
            return true;
        }
    }
    false
}

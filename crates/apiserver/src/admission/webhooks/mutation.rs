//! Mutating webhooks, which are called in turn, and some of them twice.

use std::collections::BTreeSet;

use shakedown_objects::{Value, patch, quoted};

use super::{MUTATING, hooks, shown_to, verdict};
use crate::admission::matching::Attempt;
use crate::admission::patching::{decoded, take_over};
use crate::error::{ApiError, Result};
use crate::operation::Action;
use crate::operation::Operation;

pub(in crate::admission) struct Mutation<'a> {
    operation: &'a Operation<'a>,
    action: Action,
    old: Option<&'a Value>,
    hooks: Vec<Value>,
    /// The positions of the webhooks that ask to be called again after a change, and have been called.
    reinvocable: BTreeSet<usize>,
    /// Those of them that have missed a change. `None` until the first round has ended.
    due: Option<BTreeSet<usize>>,
}

impl<'a> Mutation<'a> {
    pub fn new(operation: &'a Operation<'a>, action: Action, old: Option<&'a Value>) -> Self {
        let hooks = hooks(operation, MUTATING);
        Mutation { operation, action, old, hooks, reinvocable: BTreeSet::new(), due: None }
    }

    /// Someone else has changed the object since the first round.
    pub fn note_change(&mut self) {
        self.due.get_or_insert_default().append(&mut self.reinvocable);
    }

    /// The first round calls every webhook that matches, and the second those that are due. Tells whether any of
    /// them changed the object.
    pub async fn round(&mut self, mut object: Option<&mut Value>) -> Result<bool> {
        let (is_first, mut has_changed) = (self.due.is_none(), false);
        let mut due = self.due.take().unwrap_or_default();
        for (position, hook) in self.hooks.iter().enumerate() {
            if !is_first && !due.contains(&position) {
                continue;
            }
            let (operation, action, old) = (self.operation, self.action, self.old);
            let attempt = Attempt { operation, action, object: object.as_deref(), old };
            let Some((version, shown)) = shown_to(&attempt, hook).await? else { continue };
            let patch = verdict::ask(operation, hook, &shown, true).await?;
            if !patch.is_empty() {
                let object = object.as_deref_mut().ok_or_else(|| nothing_to_patch(hook))?;
                let resource = version.of(operation.resource);
                let patched = patch::json_with_cause(&shown.object, &patch).map_err(ApiError::internal)?;
                let patched = decoded(resource, &shown.object, patched).map_err(ApiError::internal)?.value;
                if patched != shown.object {
                    take_over(operation, object, patched, &version).await?;
                    has_changed = true;
                    due.append(&mut self.reinvocable);
                }
            }
            if hook["reinvocationPolicy"] == "IfNeeded" {
                self.reinvocable.insert(position);
            }
        }
        self.due = Some(due);
        Ok(has_changed)
    }
}

fn nothing_to_patch(hook: &Value) -> ApiError {
    ApiError::internal(format_args!(
        "admission webhook {} attempted to modify the object, which is not supported for this operation",
        quoted(hook["name"].text())
    ))
}

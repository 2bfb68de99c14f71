//! Mutating webhooks, which are called in turn, and some of them twice.

use std::collections::BTreeSet;

use shakedown_objects::{Value, patch, quoted};

use super::{MUTATING, hooks, shown_to, verdict};
use crate::admission::matching::{Attempt, Version};
use crate::conversion;
use crate::error::{ApiError, Result};
use crate::operation::Action;
use crate::operation::Operation;
use crate::resource::{Codec, Resource};
use crate::scale::set_replicas;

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
                let patched = patched(resource, &shown.object, &patch).map_err(ApiError::internal)?;
                if patched != shown.object {
                    self.take_over(object, patched, &version).await?;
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

    /// Undoes what was done to show the object to the webhook.
    async fn take_over(&self, object: &mut Value, mut patched: Value, version: &Version) -> Result<()> {
        let Operation { resource, subresource, namespace, .. } = *self.operation;
        if let Some(paths) = resource.strategy().scale_paths().filter(|_| subresource == "scale") {
            set_replicas(object, paths, &patched);
            return Ok(());
        }
        if !namespace.is_empty() && ![namespace, ""].contains(&patched.namespace()) {
            return Err(ApiError::foreign_namespace());
        }
        patched["metadata"].set("namespace", &object["metadata"]["namespace"]);
        let converted =
            conversion::between(self.operation.caller(), version.of(resource), resource, patched).await;
        *object = converted.map_err(ApiError::unexplained)?;
        Ok(())
    }
}

fn nothing_to_patch(hook: &Value) -> ApiError {
    ApiError::internal(format_args!(
        "admission webhook {} attempted to modify the object, which is not supported for this operation",
        quoted(hook["name"].text())
    ))
}

/// Decoded, with its defaults.
fn patched(resource: &Resource, shown: &Value, patch: &Value) -> Result<Value, String> {
    let mut patched = patch::json_with_cause(shown, patch)?;
    if patched.as_map().is_none() {
        return Err(patch::cannot_unmarshal(&patched, "value of type map[string]interface {}"));
    }
    let is_whole = shown.kind() == resource.facts.kind;
    let codec = if is_whole { resource.codec() } else { Codec::builtin(shown.api_version(), shown.kind()) };
    if codec.go_type.is_some() {
        patched.set("apiVersion", codec.api_version);
        patched.set("kind", codec.kind);
    }
    Ok(codec.decode(patched).map_err(|cause| cause.to_string())?.value)
}

//! The CEL of admission policies and webhooks, compiled once.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use shakedown_kinds::policies::Policy;
use shakedown_objects::{Str, Value, object};

/// Each policy that has been used, by its name.
#[derive(Default)]
pub(crate) struct CompiledPolicies(Mutex<HashMap<Str, Arc<Policy>>>);

impl CompiledPolicies {
    /// Policies that no longer exist are forgotten.
    pub fn get(&self, policy: &Value, exists: impl Fn(&str) -> bool) -> Result<Arc<Policy>, String> {
        if let Some(known) = self.0.lock().get(policy.name()).filter(|known| known.spec == policy["spec"]) {
            return Ok(known.clone());
        }
        let compiled = Arc::new(Policy::compile(&policy["spec"])?);
        let mut known = self.0.lock();
        known.retain(|name, _| exists(name));
        known.insert(policy.name().into(), compiled.clone());
        Ok(compiled)
    }
}

/// Each list of match conditions that has been used, by its text.
#[derive(Default)]
pub(crate) struct CompiledConditions(Mutex<HashMap<String, Arc<Policy>>>);

impl CompiledConditions {
    /// Past this many, all are forgotten.
    const MAX: usize = 256;

    pub fn get(&self, conditions: &Value) -> Result<Arc<Policy>, String> {
        let text = conditions.to_string();
        if let Some(known) = self.0.lock().get(&text) {
            return Ok(known.clone());
        }
        let compiled = Arc::new(Policy::compile(&object! { "matchConditions" => conditions })?);
        let mut known = self.0.lock();
        if known.len() >= Self::MAX {
            known.clear();
        }
        known.insert(text, compiled.clone());
        Ok(compiled)
    }
}

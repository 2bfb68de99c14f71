//! Conversions for the field manager, which needs them in the middle of its work and cannot wait.
//!
//! So the work is done again: each try notes the first conversion that it lacks, and the next one has it.

use parking_lot::Mutex;
use shakedown_objects::{Str, Value};

use super::{convert, needs_webhook};
use crate::error::{ApiError, Result};
use crate::resource::Resource;
use crate::webhooks::Caller;

/// An apply takes about three for each version in which the object has owners.
const MAX_CONVERSIONS: usize = 64;

#[derive(Default)]
pub(crate) struct Memo(Mutex<State>);

#[derive(Default)]
struct State {
    /// Each object with what became of it.
    known: Vec<(Value, Value)>,
    lacking: Option<(Value, Str)>,
    /// Once a conversion has failed, no more are tried.
    failure: Option<String>,
}

impl Memo {
    /// What `work` gives once it has had all that it asks of [`Memo::recall`].
    pub async fn supplying<T>(
        &self,
        caller: Caller<'_>,
        resource: &Resource,
        mut work: impl FnMut() -> T,
    ) -> T {
        if !needs_webhook(resource) {
            return work();
        }
        *self.0.lock() = State::default();
        loop {
            let outcome = work();
            let Some((object, api_version)) = self.0.lock().lacking.take() else { return outcome };
            let mut converted = object.clone();
            let called = convert(caller, resource, std::slice::from_mut(&mut converted), &api_version).await;
            let mut state = self.0.lock();
            state.known.push((object, converted));
            let is_endless = state.known.len() >= MAX_CONVERSIONS;
            state.failure =
                called.err().or(is_endless.then(|| "the write needs too many conversions".into()));
        }
    }

    pub fn recall(&self, object: &Value, api_version: &str) -> Option<Value> {
        let mut state = self.0.lock();
        let known = state.known.iter().find(|(from, to)| to.api_version() == api_version && from == object);
        let found = known.map(|(_, converted)| converted.clone());
        if found.is_none() && state.failure.is_none() {
            state.lacking.get_or_insert_with(|| (object.clone(), api_version.into()));
        }
        found
    }

    pub fn check(&self) -> Result<()> {
        self.0.lock().failure.as_ref().map_or(Ok(()), |cause| Err(ApiError::unexplained(cause)))
    }
}

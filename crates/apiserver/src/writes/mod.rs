//! The steps that a write of any kind takes, in the real server's order.
//!
//! A write reads the stored object, works outside any lock, and swaps the result in. If another write got there
//! first it starts again, so only a version that the client named can cause a conflict.

pub(crate) mod allocation;
mod create;
pub(crate) mod definitions;
mod delete;
mod fault_order;
mod ownership;
mod quotas;
mod references;
mod size;
mod update;

use std::sync::Arc;

use shakedown_objects::{Path, Problems, Value, metadata};

pub(crate) use delete::{DeleteOptions, Deleted, Propagation};

use crate::conversion;
use crate::error::{ApiError, Result};
use crate::operation::Operation;
use crate::store::{Refusal, Stored};

pub(crate) struct Written {
    /// In the version that was written.
    pub object: Value,
    /// `None` after a dry run, and after an update that let the object go.
    pub stored: Option<Arc<Stored>>,
    pub created: bool,
}

/// Another write got there first.
struct Overtaken;

impl Operation<'_> {
    /// Most built-in kinds refuse a finalizer that has no domain. These do not, nor do custom ones.
    fn validate_finalizer_domains(&self, object: &Value, problems: &mut Problems) {
        let group = self.resource.facts.group.trim_end_matches(".k8s.io");
        let is_lenient = self.resource.custom_kind().is_some()
            || matches!(
                group,
                "admissionregistration" | "apiextensions" | "apiregistration" | "coordination" | "node"
            )
            || (group, self.resource.facts.kind.as_str()) == ("", "Event");
        for (position, finalizer) in object.finalizers().enumerate().filter(|_| !is_lenient) {
            metadata::validate_finalizer_domain(
                finalizer,
                &Path::new("metadata.finalizers").index(position),
                problems,
            );
        }
    }

    fn current(&self) -> Option<Arc<Stored>> {
        self.server.store.get(&self.resource.collection, self.namespace, self.name)
    }

    async fn served(&self, stored: &Value) -> Result<Value> {
        conversion::served_one(self.caller(), self.resource, stored).await
    }

    /// Stores an object in place of `before`, unless another write got there first. One that equals it is no
    /// change, and keeps its version.
    async fn put(&self, before: Option<&Arc<Stored>>, object: Value) -> Result<Option<Written>> {
        let storable = conversion::storable(self.caller(), self.resource, object).await?;
        let storable = if self.options.dry_run { storable } else { size::fitted(storable)? };
        let swapped = match before {
            Some(before) if before.value == storable => Ok(Some(before.clone())),
            _ => self.swap(before, Some(storable.clone())).await?,
        };
        let Ok(stored) = swapped else { return Ok(None) };
        let object = self.served(stored.as_ref().map_or(&storable, |stored| &stored.value)).await?;
        Ok(Some(Written { object, stored, created: before.is_none() }))
    }

    async fn swap(
        &self,
        before: Option<&Arc<Stored>>,
        after: Option<Value>,
    ) -> Result<Result<Option<Arc<Stored>>, Overtaken>> {
        if self.options.dry_run {
            return Ok(Ok(None));
        }
        let removes = after.is_none();
        let stored = match self.server.store.swap(&self.resource.collection, before, after, self.origin) {
            Ok(stored) => stored,
            Err(Refusal::Overtaken) => return Ok(Err(Overtaken)),
            Err(Refusal::Unkept(cause)) => return Err(ApiError::internal(cause)),
        };
        let [before, after] =
            [before, (!removes).then_some(&stored)].map(|stored| stored.map(|stored| &stored.value));
        allocation::follow(self, before, after).await;
        definitions::follow(self, before, after).await;
        Ok(Ok(Some(stored)))
    }
}

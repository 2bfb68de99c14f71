//! The steps that a write of any kind takes, in the real server's order.
//!
//! A write reads the stored object, works outside any lock, and swaps the result in. If another write got there
//! first it starts again, so only a version that the client named can cause a conflict.

mod create;
mod delete;
mod fault_order;
mod ownership;
mod references;
mod size;
mod update;

use std::sync::{Arc, LazyLock};

use shakedown_objects::route::RequestId;
use shakedown_objects::{Path, Problems, Str, Value, metadata};

pub(crate) use create::new_uid;
pub(crate) use delete::{DeleteOptions, Deleted, Propagation};

pub(crate) use shakedown_objects::now;

use crate::auth::User;
use crate::conversion::{self, Memo};
use crate::error::{ApiError, Result, Subject};
use crate::http::Warnings;
use crate::resource::Resource;
use crate::server::Server;
use crate::store::{Refusal, Stored};
use crate::webhooks::{Caller, Cause};
use crate::{allocation, definitions};

#[derive(Clone, Default)]
pub(crate) struct WriteOptions {
    pub dry_run: bool,
    /// Who owns the fields that the write sets.
    pub manager: Str,
    /// The options as the client gave them, for admission to show.
    pub given: Value,
    /// It is one of the deletions of a collection, for which admission is told no name.
    pub is_collective: bool,
}

/// A write to one object.
#[derive(Clone)]
pub(crate) struct Operation<'a> {
    pub server: &'a Server,
    pub resource: &'a Resource,
    pub namespace: &'a str,
    /// Empty in a create, where the object names itself.
    pub name: &'a str,
    pub subresource: &'a str,
    pub user: &'a User,
    pub options: WriteOptions,
    pub warnings: Option<&'a Warnings>,
    pub origin: Option<RequestId>,
    /// See [`Cause`].
    pub is_inspection: bool,
    pub conversions: Arc<Memo>,
}

pub(crate) struct Written {
    /// In the version that was written.
    pub object: Value,
    /// `None` after a dry run, and after an update that let the object go.
    pub stored: Option<Arc<Stored>>,
    pub created: bool,
}

/// Another write got there first.
struct Overtaken;

impl<'a> Operation<'a> {
    /// A write that the server makes by itself.
    pub fn internal(server: &'a Server, resource: &'a Resource, namespace: &'a str, name: &'a str) -> Self {
        static ITSELF: LazyLock<User> = LazyLock::new(|| User::administrator("system:apiserver"));
        let options = WriteOptions { manager: "kube-apiserver".into(), ..WriteOptions::default() };
        Operation {
            server,
            resource,
            namespace,
            name,
            subresource: "",
            user: &ITSELF,
            options,
            warnings: None,
            origin: None,
            is_inspection: false,
            conversions: Arc::default(),
        }
    }

    /// Whether no client asked for it.
    pub fn is_internal(&self) -> bool {
        self.warnings.is_none()
    }

    pub fn caller(&self) -> Caller<'a> {
        Caller {
            server: self.server,
            cause: Cause { request: self.origin, is_inspection: self.is_inspection },
        }
    }

    pub fn subject(&self) -> Subject<'a> {
        Subject::resource(&self.resource.facts, self.name)
    }

    pub fn warn(&self, warnings: impl IntoIterator<Item = impl Into<String>>) {
        if let Some(collected) = self.warnings {
            collected.extend(warnings);
        }
    }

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

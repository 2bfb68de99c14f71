//! A write, as admission and the steps of a write see it.

use std::sync::{Arc, LazyLock};

use shakedown_objects::route::RequestId;
use shakedown_objects::{Str, Value};

use crate::conversion::Memo;
use crate::error::Subject;
use crate::host::Cause;
use crate::http::Warnings;
use crate::resource::Resource;
use crate::server::Server;
use crate::user::User;
use crate::webhooks::Caller;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Action {
    Create,
    Update,
    Delete,
}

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
}

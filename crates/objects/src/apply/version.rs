//! What the field manager needs to know about the versions of a kind.

use std::sync::Arc;

use super::compare::{Changes, compare};
use super::field_set::FieldSet;
use super::node::Node;
use super::step;
use crate::{Schema, Str, Value};

/// One version of a kind, as one endpoint sees it.
#[derive(Clone)]
pub struct Version {
    pub api_version: Str,
    pub schema: Arc<Schema>,
    /// Dotted paths to what the endpoint does not write, so that nobody gains or loses it there.
    pub untracked: &'static [&'static str],
}

/// The way to the other versions of a kind, in which earlier managers may have named their fields.
pub trait Versions {
    /// The object at another version, or `None` if the kind has no such version (any more).
    fn convert(&self, object: &Value, api_version: &str) -> Option<(Value, Version)>;
}

impl Version {
    pub(super) fn root(&self) -> Node<'_> {
        Node::root(&self.schema)
    }

    /// What changed among the tracked fields.
    pub(super) fn changes(&self, old: &Value, new: &Value) -> Option<Changes> {
        let Changes { written, removed } = compare(Some(old), Some(new), self.root())?;
        Some(Changes { written: self.tracked(written), removed: self.tracked(removed) })
    }

    pub(super) fn tracked(&self, fields: FieldSet) -> FieldSet {
        self.untracked.iter().fold(fields, |fields, path| outside(&fields, path))
    }
}

/// The members that are neither at a dotted path nor below it.
fn outside(fields: &FieldSet, path: &str) -> FieldSet {
    let (name, rest) = path.split_once('.').unwrap_or((path, ""));
    fields.map_children(|step, child| match rest {
        _ if step::field_name(step) != Some(name) => child,
        "" => FieldSet::EMPTY,
        _ => outside(&child, rest),
    })
}

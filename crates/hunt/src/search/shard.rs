//! Splitting one hunt's plans among machines that never talk to each other.

use std::fmt;

use ring::digest::{SHA256, digest};
use serde::{Deserialize, Serialize};

use crate::plan::{Fault, Request};

/// One of several parts of a hunt. The default is the whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "(u32, u32)", into = "(u32, u32)")]
pub struct Shard {
    index: u32,
    count: u32,
}

impl Shard {
    /// An Indexed Job counts from 0 and a CI matrix often from 1, so `count` is another name for 0.
    pub fn new(index: u32, count: u32) -> Result<Shard, String> {
        match count {
            0 => Err("there must be at least one shard".to_owned()),
            _ if index > count => Err(format!("there is no shard {index} among {count}")),
            _ => Ok(Shard { index: index % count, count }),
        }
    }

    /// From 0.
    pub fn index(self) -> u32 {
        self.index
    }

    pub fn count(self) -> u32 {
        self.count
    }

    /// Whether the plans that begin with this fault are this shard's.
    ///
    /// Each machine names requests by its own baseline runs, so only what they cannot disagree on is hashed.
    pub(crate) fn owns(self, first: &Fault) -> bool {
        let request = first.at.trigger().map(|trigger| {
            let Request { actor, verb, resource, subresource, .. } = &trigger.request;
            format!("{actor} {verb} {resource} {subresource}")
        });
        let (family, victim, step) = (first.family().name, first.victim(), first.at.after_step());
        let sort = format!("{family} {victim} {step} {}", request.as_deref().unwrap_or(first.kind.name()));
        let hash = *digest(&SHA256, sort.as_bytes()).as_ref().first_chunk().expect("a digest has 32 bytes");
        u32::from_be_bytes(hash) % self.count == self.index
    }
}

impl Default for Shard {
    fn default() -> Self {
        Shard { index: 0, count: 1 }
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}/{}", self.index, self.count)
    }
}

impl TryFrom<(u32, u32)> for Shard {
    type Error = String;

    fn try_from((index, count): (u32, u32)) -> Result<Self, String> {
        Shard::new(index, count)
    }
}

impl From<Shard> for (u32, u32) {
    fn from(shard: Shard) -> Self {
        (shard.index, shard.count)
    }
}

//! Equality and order.

use std::cmp::Ordering;
use std::collections::HashMap;

use shakedown_objects::Feature;
use shakedown_objects::nesting::deeper;
use shakedown_objects::schema::ListType;

use super::collections::identity;
use super::{Library, List, Map, NO_OVERLOAD, Val};
use crate::schema;

impl Val {
    /// Values of different types are unequal, but it is an error to ask that of one of Kubernetes' own.
    pub fn equals(&self, other: &Val) -> Result<bool, String> {
        match (self, other) {
            (Val::Null, Val::Null) => Ok(true),
            (Val::Null, _) | (_, Val::Null) => Ok(false),
            (Val::String(left), Val::String(right)) | (Val::Type(left), Val::Type(right)) => {
                Ok(left == right)
            }
            (Val::List(left), Val::List(right)) => deeper(|| equal_lists(left, right)),
            (Val::Map(left), Val::Map(right)) => deeper(|| equal_maps(left, right)),
            (Val::Optional(Some(left)), Val::Optional(Some(right))) => left.equals(right),
            (Val::Optional(None), Val::Optional(None)) => Ok(true),
            (Val::Library(left), Val::Library(right)) => equal_in_library(left, right),
            (Val::Library(_) | Val::List(List::Data(_, Some(_))) | Val::Map(Map::Data(_, Some(_))), _) => {
                Err(NO_OVERLOAD.into())
            }
            _ => Ok(self.order(other) == Some(Ordering::Equal)),
        }
    }

    /// Whether the type has an order.
    pub fn is_ordered(&self) -> bool {
        matches!(self, Val::Double(_)) || self.order(self).is_some()
    }

    pub fn order(&self, other: &Val) -> Option<Ordering> {
        match (self, other) {
            (Val::Int(left), Val::Int(right)) | (Val::Duration(left), Val::Duration(right)) => {
                Some(left.cmp(right))
            }
            (Val::Int(_) | Val::Uint(_), Val::Int(_) | Val::Uint(_)) => {
                Some(self.as_whole().cmp(&other.as_whole()))
            }
            (Val::Bool(left), Val::Bool(right)) => Some(left.cmp(right)),
            (Val::String(left), Val::String(right)) => Some(left.cmp(right)),
            (Val::Bytes(left), Val::Bytes(right)) => Some(left.cmp(right)),
            (Val::Timestamp(left), Val::Timestamp(right)) => {
                Some(left.nanoseconds().cmp(&right.nanoseconds()))
            }
            _ => self.as_double()?.partial_cmp(&other.as_double()?),
        }
    }
}

fn all(mut answers: impl Iterator<Item = Result<bool, String>>) -> Result<bool, String> {
    answers.find(|answer| *answer != Ok(true)).unwrap_or(Ok(true))
}

/// Order does not matter if the left one is a set or a map list.
fn equal_lists(left: &List, right: &List) -> Result<bool, String> {
    match left {
        _ if left.len() != right.len() => Ok(false),
        List::Data(items, Some(schema)) if schema.list_type != ListType::Atomic => {
            let mut positions: HashMap<_, _> =
                items.iter().map(|item| identity(item, &schema.list_type)).zip(0..).collect();
            all(right.iter().map(|item| {
                let item = item?;
                let key = identity(&item.to_data()?, &schema.list_type);
                // An older server lets one item stand for several.
                let position = if Feature::CelRevisions.is_on() {
                    positions.remove(&key)
                } else {
                    positions.get(&key).copied()
                };
                position.map_or(Ok(false), |position| left.get(position)?.equals(&item))
            }))
        }
        _ => all(left.iter().zip(right.iter()).map(|(left, right)| left?.equals(&right?))),
    }
}

fn equal_maps(left: &Map, right: &Map) -> Result<bool, String> {
    let same_under = |key: &Val| match (left.find(key)?, right.find(key)?) {
        (Some(left), Some(right)) => left.equals(&right),
        (left, right) => Ok(left.is_none() && right.is_none()),
    };
    match (left, right) {
        _ if left.len() != right.len() => Ok(false),
        (Map::Data(left, _), Map::Data(right, _)) if left.is_shared_with(right) => Ok(true),
        (Map::Data(entries, Some(schema)), _) if schema::map_values(schema).is_none() => {
            all(entries.iter().map(|(key, value)| match right {
                _ if schema.properties.contains_key(key) => same_under(&Val::String(key.clone())),
                Map::Data(others, Some(_)) => Ok(others.get(key).is_none_or(|other| other == value)),
                _ => Err(NO_OVERLOAD.into()),
            }))
        }
        _ => all(left.keys().iter().map(same_under)),
    }
}

fn equal_in_library(left: &Library, right: &Library) -> Result<bool, String> {
    Ok(match (left, right) {
        (Library::Url(left), Library::Url(right)) => left == right,
        (Library::Quantity(left), Library::Quantity(right)) if !right.is_computed => {
            left.quantity == right.quantity
        }
        (Library::Ip(left), Library::Ip(right)) => left == right,
        (Library::Cidr(left), Library::Cidr(right)) => left == right,
        (Library::Format(left), Library::Format(right)) => left.name == right.name,
        (Library::Semver(left), Library::Semver(right)) => left == right,
        (Library::Definitions, Library::Definitions) => true,
        _ => return Err(NO_OVERLOAD.into()),
    })
}

//! The most that one call can cost, and how large its result can be.

use super::{Estimate, Size};
use crate::Type;
use crate::cost::{AUTHORIZATION, Cost, new_list, price_of_a_pair, scaled, scan, search, selector};
use crate::syntax::{Form, Tree};
use crate::value::Val;

impl Cost {
    pub(super) fn estimate(
        self,
        trees: &[Tree],
        arguments: &[Estimate],
        parameters: &[Type],
    ) -> (u64, Option<Size>) {
        let size = |position: usize| arguments[position].size();
        let max = |position: usize| size(position).max;
        let parsed = || if parameters[1] == Type::String { scan(max(1)) } else { 0 };
        let item_type = || trees[0].found_type.parameters().next();
        let literal = |position: usize| match trees.get(position).map(|tree| &tree.form) {
            Some(Form::Literal(Val::Int(number))) => Some(u64::try_from(*number).unwrap_or(0)),
            _ => None,
        };
        let list_of = |size: Size, price: f64| (new_list(scaled(size.max, price)), Some(size));
        let cost = match self {
            Cost::Slice => {
                let length = literal(2).unwrap_or(max(0)).wrapping_sub(literal(1).unwrap_or(0));
                return list_of(Size::exactly(length), 1.0);
            }
            Cost::Flatten if trees.len() > 1 => {
                return list_of(size(0), literal(1).unwrap_or(u64::MAX) as f64);
            }
            Cost::Flatten | Cost::Reverse => return list_of(size(0), 1.0),
            Cost::Range => return list_of(Size::exactly(literal(0).unwrap_or(u64::MAX)), 1.0),
            Cost::Distinct | Cost::Sort => {
                let last = parameters.len() - 1;
                let pairs = Size { min: size(last).min.saturating_pow(2), max: max(last).saturating_pow(2) };
                return list_of(
                    pairs,
                    price_of_a_pair(parameters[last].parameters().next().map_or("", Type::name)),
                );
            }
            Cost::Unit | Cost::ConcatenateLists => 1,
            Cost::Equals if trees[0].found_type == trees[1].found_type => match trees[0].found_type {
                Type::Library("kubernetes.NamedFormat") => scan(64),
                Type::Library("kubernetes.URL") if max(1) < u64::MAX => scan(max(1)),
                Type::Library(_) => 1,
                _ => scan(max(0).min(max(1))),
            },
            Cost::Compare | Cost::Equals => scan(max(0).min(max(1))),
            Cost::Concatenate => scan(max(0).saturating_add(max(1))),
            Cost::InList => scaled(max(1), 1.0),
            Cost::Affix => scan(max(1)),
            Cost::Contains => scan(max(0)).saturating_mul(scan(max(1))),
            Cost::Matches | Cost::Find => search(max(0), max(1)),
            Cost::ToBytes | Cost::FromBytes | Cost::Quote | Cost::Format | Cost::Copy => scan(max(0)),
            Cost::Pairs(times) => scaled(max(0).saturating_mul(max(1)), times as f64).saturating_add(1),
            Cost::Parse(times) => scaled(max(0), 0.1 * times as f64),
            Cost::Replace | Cost::Split => scaled(max(0), 0.2),
            Cost::Join => {
                let items = item_type().map_or(0, |_| max(0).saturating_mul(arguments[0].max_item_size()));
                let separator = arguments.get(1).map_or(0, |separator| separator.size().max);
                let joined = items.saturating_add(separator.saturating_mul(max(0).saturating_sub(1)));
                return (scan(joined), Some(Size::up_to(joined)));
            }
            Cost::Traverse => match item_type() {
                Some(Type::String | Type::Bytes) => {
                    max(0).saturating_mul(1 + scan(arguments[0].max_item_size()))
                }
                Some(_) => max(0),
                None => scan(max(0)),
            },
            Cost::ContainsIp => scan(32) + parsed(),
            Cost::ContainsCidr => scan(32) + scan(16) + 1 + parsed(),
            Cost::Validate => scaled(scan(max(1)), 32.0),
            Cost::Selector => selector(max(1)),
            Cost::Authorize => AUTHORIZATION,
        };
        let result = match self {
            Cost::Concatenate | Cost::ConcatenateLists => {
                Size { min: size(0).min.saturating_add(size(1).min), max: max(0).saturating_add(max(1)) }
            }
            Cost::ToBytes => Size { min: size(0).min, max: max(0).wrapping_mul(4) },
            Cost::FromBytes => Size { min: size(0).min / 4, max: max(0) },
            Cost::Quote => {
                Size { min: size(0).min.wrapping_add(2), max: max(0).wrapping_mul(2).wrapping_add(2) }
            }
            Cost::Copy => size(0),
            Cost::Find => Size::up_to(max(0)),
            Cost::Replace => Size::up_to(replaced_size(max(0), size(1).min, max(2))),
            Cost::Split => match trees.get(2).map(|limit| &limit.form) {
                Some(Form::Literal(Val::Int(limit))) => Size::up_to(*limit as u64),
                _ => Size::up_to(max(0)),
            },
            _ => return (cost, None),
        };
        (cost, Some(result))
    }
}

fn replaced_size(text: u64, shortest_old: u64, longest_new: u64) -> u64 {
    match shortest_old {
        0 => text.saturating_add(1).saturating_mul(longest_new).saturating_add(text),
        _ if longest_new <= shortest_old => text,
        _ => text.div_ceil(shortest_old).saturating_mul(longest_new),
    }
}

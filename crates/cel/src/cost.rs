//! What a call costs, by the sizes of its arguments.

use shakedown_objects::Feature;

use crate::value::{Library, Val};

pub(crate) const LIST_LITERAL: u64 = 10;
pub(crate) const MAP_LITERAL: u64 = 30;
pub(crate) const AUTHORIZATION: u64 = 350_000;

/// How the cost of a function grows with its arguments.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Cost {
    Unit,
    // CEL's own functions.
    Compare,
    Equals,
    Concatenate,
    ConcatenateLists,
    InList,
    Affix,
    Contains,
    Matches,
    ToBytes,
    FromBytes,
    Quote,
    Format,
    /// Compares each item of one list with each of another, this many times.
    Pairs(u64),
    Slice,
    Flatten,
    Reverse,
    Range,
    Distinct,
    /// By its last argument.
    Sort,
    // Those that Kubernetes prices.
    /// Reads a string this many times.
    Parse(u64),
    /// Reads a string, and gives one that is no longer.
    Copy,
    Replace,
    Split,
    Join,
    Find,
    Traverse,
    ContainsIp,
    ContainsCidr,
    Validate,
    Selector,
    Authorize,
}

pub(crate) fn scaled(size: u64, factor: f64) -> u64 {
    (size as f64 * factor).ceil() as u64
}

/// Ten characters are read for the price of one step.
pub(crate) fn scan(size: u64) -> u64 {
    scaled(size, 0.1)
}

/// A call that makes a list, after so many steps at that price.
pub(crate) fn new_list(steps: u64) -> u64 {
    steps.saturating_add(1 + LIST_LITERAL)
}

/// Of comparing each of a list's items with each other one.
pub(crate) fn price_of_a_pair(item_type: &str) -> f64 {
    if matches!(item_type, "string" | "bytes") { 2.1 } else { 2.0 }
}

pub(crate) fn search(text: u64, pattern: u64) -> u64 {
    scan(text.saturating_add(1)).saturating_mul(scaled(pattern, 0.25))
}

pub(crate) fn selector(length: u64) -> u64 {
    scaled(scaled(length, 0.5), 50.0).saturating_add(scan(length)).saturating_add(LIST_LITERAL)
}

fn size(value: &Val) -> u64 {
    match value {
        Val::Optional(Some(value)) => size(value),
        Val::Library(library) => match &**library {
            Library::Ip(address) => {
                if address.is_ipv4() {
                    4
                } else {
                    16
                }
            }
            Library::Cidr(network) => u64::from(network.prefix_length.div_ceil(8)),
            Library::Pattern(_, length) => *length as u64,
            _ => 1,
        },
        _ => value.size().unwrap_or(1) as u64,
    }
}

fn traversal(value: &Val) -> u64 {
    let bytes = |length: usize| (length as f64 * 0.1) as u64;
    match value {
        Val::String(text) => bytes(text.len()),
        Val::Bytes(content) => bytes(content.len()),
        Val::List(list) => list.iter().flatten().map(|item| traversal(&item)).sum(),
        Val::Map(map) => {
            let entry =
                |key: &Val| traversal(key) + map.find(key).ok().flatten().as_ref().map_or(1, traversal);
            map.keys().iter().map(entry).sum()
        }
        _ => 1,
    }
}

impl Cost {
    /// The price when the checker left several overloads: Kubernetes goes by the name, and CEL charges 1.
    pub fn when_ambiguous(self) -> Cost {
        match self {
            Cost::Compare
            | Cost::Concatenate
            | Cost::InList
            | Cost::ToBytes
            | Cost::FromBytes
            | Cost::Sort => Cost::Unit,
            _ => self,
        }
    }

    pub fn measure(self, arguments: &[Val]) -> u64 {
        let size = |position: usize| size(&arguments[position]);
        let parsed = || if matches!(arguments[1], Val::String(_)) { scan(size(1)) } else { 0 };
        match self {
            Cost::Unit | Cost::ConcatenateLists => 1,
            Cost::Equals if matches!(arguments[0], Val::Library(_)) => 1,
            Cost::Compare | Cost::Equals => scan(size(0).min(size(1))),
            Cost::Concatenate => scan(size(0) + size(1)),
            Cost::InList => size(1),
            Cost::Affix => scan(size(Feature::CelRevisions.choose(1, 0))),
            Cost::ToBytes | Cost::FromBytes | Cost::Quote | Cost::Format | Cost::Copy => scan(size(0)),
            Cost::Contains => scan(size(0)) * scan(size(1)),
            Cost::Matches | Cost::Find => search(size(0), size(1)),
            Cost::Pairs(times) => 1 + size(0) * size(1) * times,
            Cost::Slice => match (arguments[1].int(), arguments[2].int()) {
                (start, end) if 0 <= start && start <= end && end as u64 <= size(0) => {
                    new_list((end - start) as u64)
                }
                _ => new_list(1),
            },
            Cost::Flatten => match arguments.get(1).map_or(1, Val::int) {
                ..0 if Feature::CelRevisions.is_on() => new_list(size(0)),
                depth => new_list(0).saturating_add_signed(depth.saturating_mul(size(0) as i64)),
            },
            Cost::Reverse => new_list(size(0)),
            Cost::Range => {
                new_list(arguments[0].int().try_into().unwrap_or(Feature::CelRevisions.choose(1, 0)))
            }
            Cost::Distinct | Cost::Sort => {
                let last = arguments.len() - 1;
                let first = arguments[last].find(&Val::Int(0)).ok().flatten().unwrap_or_default();
                new_list((size(last).saturating_pow(2) as f64 * price_of_a_pair(first.type_name())) as u64)
            }
            Cost::Parse(times) => scan(size(0) * times),
            Cost::Replace | Cost::Split => scan(size(0) * 2),
            Cost::Join => {
                let Val::List(list) = &arguments[0] else { return 1 };
                let separators = if arguments.len() > 1 { size(1) * size(0).saturating_sub(1) } else { 0 };
                scan(2 * (separators + list.iter().flatten().map(|item| self::size(&item)).sum::<u64>()))
            }
            Cost::Traverse => traversal(&arguments[0]),
            Cost::ContainsIp => scan(2 * size(0)) + parsed(),
            Cost::ContainsCidr => scan(2 * size(0)) + scan(size(0)) + 1 + parsed(),
            Cost::Validate => match arguments[0].library() {
                Some(Library::Format(format)) => search(size(1), format.pattern_size),
                _ => 1,
            },
            Cost::Selector => selector(size(1)),
            Cost::Authorize => AUTHORIZATION,
        }
    }
}

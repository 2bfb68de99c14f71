//! The IP addresses in a pod.

use std::net::IpAddr;

use shakedown_objects::Reason;

use crate::field::Field;
use crate::platform::addresses;
pub(super) use crate::platform::addresses::warn;

pub(super) fn validate(address: &Field) {
    address.check(addresses::lenient);
}

/// A list with at most one address of each family.
pub(super) fn validate_pair(list: &Field) {
    list.each().for_each(|entry| validate(&entry.holding(&entry["ip"])));
    if list.items().len() < 2 {
        return;
    }
    let parsed: Vec<_> = list.items().iter().map(|entry| addresses::parse(entry["ip"].text())).collect();
    if let Some(position) = parsed.iter().position(Option::is_none) {
        let cause = format!("invalid IP[{position}]: {}", list[position]["ip"].text());
        list.add(Reason::Internal, None, format_args!("failed to check for dual stack with error:{cause}"));
    }
    use IpAddr::{V4, V6};
    if !matches!(parsed[..], [Some(V4(_)), Some(V6(_))] | [Some(V6(_)), Some(V4(_))]) {
        list.invalid_struct("Address", "may specify no more than one IP for each IP family");
    }
}

//! The functions of IP addresses and networks.

use std::net::{IpAddr, Ipv4Addr};

use super::{Table, content};
use crate::cost::Cost;
use crate::scalars::network::{parse_cidr, parse_ip};
use crate::value::{Library, NO_OVERLOAD, Val};

pub(super) fn declare(table: &mut Table) {
    table.add("isIP", "(string) -> bool", Cost::Parse(1), |text| Ok(parse_ip(text[0].text()).is_ok().into()));
    table.add("ip", "(string) -> IP", Cost::Parse(1), |text| {
        Ok(Library::Ip(parse_ip(text[0].text())?).into())
    });
    table.add("ip.isCanonical", "(string) -> bool", Cost::Parse(2), |text| {
        Ok((parse_ip(text[0].text())?.to_string() == text[0].text()).into())
    });
    table.add("family", "IP.() -> int", Cost::Unit, |ip| {
        Ok(Val::Int(if content!(Ip, ip[0]).is_ipv4() { 4 } else { 6 }))
    });
    let test = "IP.() -> bool";
    table.add("isUnspecified", test, Cost::Unit, |ip| Ok(content!(Ip, ip[0]).is_unspecified().into()));
    table.add("isLoopback", test, Cost::Unit, |ip| Ok(content!(Ip, ip[0]).is_loopback().into()));
    table.add("isLinkLocalUnicast", test, Cost::Unit, |ip| Ok(is_link_local(content!(Ip, ip[0])).into()));
    table.add("isLinkLocalMulticast", test, Cost::Unit, |ip| {
        Ok(Val::Bool(match content!(Ip, ip[0]) {
            IpAddr::V4(address) => matches!(address.octets(), [224, 0, 0, _]),
            IpAddr::V6(address) => address.segments()[0] & 0xff0f == 0xff02,
        }))
    });
    table.add("isGlobalUnicast", test, Cost::Unit, |ip| {
        let ip = content!(Ip, ip[0]);
        let is_special = ip.is_unspecified() || ip.is_loopback() || ip.is_multicast() || is_link_local(ip);
        Ok((!is_special && *ip != Ipv4Addr::BROADCAST).into())
    });

    table.add("isCIDR", "(string) -> bool", Cost::Parse(1), |text| {
        Ok(parse_cidr(text[0].text()).is_ok().into())
    });
    table.add("cidr", "(string) -> CIDR", Cost::Parse(1), |text| {
        Ok(Library::Cidr(parse_cidr(text[0].text())?).into())
    });
    table.add("ip", "CIDR.() -> IP", Cost::Unit, |cidr| {
        Ok(Library::Ip(content!(Cidr, cidr[0]).address).into())
    });
    table.add("masked", "CIDR.() -> CIDR", Cost::Unit, |cidr| {
        Ok(Library::Cidr(content!(Cidr, cidr[0]).masked()).into())
    });
    table.add("prefixLength", "CIDR.() -> int", Cost::Unit, |cidr| {
        Ok(Val::Int(content!(Cidr, cidr[0]).prefix_length.into()))
    });
    table.add("containsIP", "CIDR.(string) -> bool; CIDR.(IP) -> bool", Cost::ContainsIp, |pair| {
        let address = match &pair[1] {
            Val::String(text) => parse_ip(text).or(Err(NO_OVERLOAD))?,
            other => *content!(Ip, other),
        };
        Ok(content!(Cidr, pair[0]).contains(address).into())
    });
    table.add("containsCIDR", "CIDR.(string) -> bool; CIDR.(CIDR) -> bool", Cost::ContainsCidr, |pair| {
        let (outer, inner) = match &pair[1] {
            Val::String(text) => (content!(Cidr, pair[0]), parse_cidr(text)?),
            other => (content!(Cidr, pair[0]), *content!(Cidr, other)),
        };
        Ok((outer.prefix_length <= inner.prefix_length && outer.contains(inner.address)).into())
    });
}

fn is_link_local(address: &IpAddr) -> bool {
    match address {
        IpAddr::V4(address) => address.is_link_local(),
        IpAddr::V6(address) => address.is_unicast_link_local(),
    }
}

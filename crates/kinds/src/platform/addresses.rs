//! IP addresses and ranges, read as leniently as the older fields of the API read them.

use std::fmt;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use shakedown_objects::{Feature, names, quoted, reworded};

use crate::field::Field;

const NOT_AN_ADDRESS: &str = "must be a valid IP address, (e.g. 10.9.8.7 or 2001:db8::ffff)";
const NOT_A_RANGE: &str = "must be a valid CIDR value, (e.g. 10.9.8.0/24 or 2001:db8::/64)";

/// Takes leading zeros as decimal, and an IPv4 address mapped into IPv6 as the IPv4 address.
pub fn parse(text: &str) -> Option<IpAddr> {
    if let Ok(address) = text.parse::<IpAddr>() {
        return Some(address.to_canonical());
    }
    let octets: Vec<u8> = text.split('.').map(decimal).collect::<Option<_>>()?;
    <[u8; 4]>::try_from(octets).ok().map(IpAddr::from)
}

fn decimal(text: &str) -> Option<u8> {
    text.parse().ok().filter(|_| !text.starts_with('+'))
}

/// `IPv4` or `IPv6`.
pub fn family(address: IpAddr) -> &'static str {
    if address.is_ipv4() { "IPv4" } else { "IPv6" }
}

/// A range such as `10.0.0.0/24`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cidr {
    /// As written, so it may have bits set beyond the prefix.
    address: IpAddr,
    host_bits: u32,
}

impl Cidr {
    pub fn parse(text: &str) -> Option<Self> {
        let (written, length) = text.split_once('/')?;
        let address = parse(written)?;
        let host_bits =
            (if written.contains(':') { 128 } else { 32_u32 }).checked_sub(decimal(length)?.into())?;
        (host_bits <= width(address)).then_some(Cidr { address, host_bits })
    }

    pub fn family(&self) -> &'static str {
        family(self.address)
    }

    /// The offset of the last address.
    pub fn last_offset(&self) -> u128 {
        u128::MAX.checked_shr(128 - self.host_bits).unwrap_or(0)
    }

    /// The address that many places from the start of the range.
    pub fn nth(&self, offset: u128) -> IpAddr {
        let number = number(self.address) & !self.last_offset() | offset & self.last_offset();
        match self.address {
            IpAddr::V4(_) => Ipv4Addr::from_bits(number as u32).into(),
            IpAddr::V6(_) => Ipv6Addr::from_bits(number).into(),
        }
    }

    /// How far into the range an address is, if it is in it.
    pub fn offset_of(&self, address: IpAddr) -> Option<u128> {
        Some(number(address) & self.last_offset()).filter(|offset| self.nth(*offset) == address)
    }

    pub(super) fn strictly_contains(&self, inner: &Cidr) -> bool {
        inner.host_bits < self.host_bits && self.offset_of(inner.address).is_some()
    }
}

impl std::str::FromStr for Cidr {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Cidr::parse(text).ok_or(NOT_A_RANGE)
    }
}

impl fmt::Display for Cidr {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}/{}", self.nth(0), width(self.address) - self.host_bits)
    }
}

/// Where Services get their addresses: one range, or one of each family with the default one first.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ServiceRanges(Vec<Cidr>);

impl ServiceRanges {
    pub fn all(&self) -> &[Cidr] {
        &self.0
    }

    pub fn dual_stack() -> Self {
        "10.0.0.0/24,fd00:10::/108".parse().expect("these are ranges")
    }
}

impl Default for ServiceRanges {
    fn default() -> Self {
        ServiceRanges(ServiceRanges::dual_stack().0[..1].to_vec())
    }
}

impl std::str::FromStr for ServiceRanges {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let ranges: Vec<Cidr> =
            text.split(',').map(|range| range.trim().parse()).collect::<Result<_, _>>()?;
        match ranges[..] {
            [_] => Ok(ServiceRanges(ranges)),
            [first, second] if first.family() != second.family() => Ok(ServiceRanges(ranges)),
            _ => Err("must be one range, or an IPv4 and an IPv6 one"),
        }
    }
}

impl fmt::Display for ServiceRanges {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&Vec::from_iter(self.0.iter().map(Cidr::to_string)).join(","))
    }
}

fn width(address: IpAddr) -> u32 {
    if address.is_ipv4() { 32 } else { 128 }
}

fn number(address: IpAddr) -> u128 {
    match address {
        IpAddr::V4(address) => address.to_bits().into(),
        IpAddr::V6(address) => address.to_bits(),
    }
}

/// The check of older fields.
pub(crate) fn lenient(text: &str) -> Vec<String> {
    without_spelling(strict(text), NOT_AN_ADDRESS)
}

pub(super) fn lenient_range(text: &str) -> Vec<String> {
    without_spelling(strict_range(text), NOT_A_RANGE)
}

/// Older fields take any case and any run of zeros. Older versions take whatever they can read.
fn without_spelling(mut complaints: Vec<String>, unreadable: &str) -> Vec<String> {
    complaints.retain(|it| {
        it == unreadable || Feature::StrictIPCIDRValidation.is_on() && !it.contains("canonical")
    });
    complaints
}

fn verdict() -> &'static str {
    reworded(36, "is invalid", "will be considered invalid in a future Kubernetes release")
}

/// The check of newer fields, which take one spelling only.
pub(super) fn strict(text: &str) -> Vec<String> {
    vec![match (parse(text), text.parse::<IpAddr>()) {
        (None, _) => NOT_AN_ADDRESS.to_owned(),
        (Some(_), Err(_)) => "must not have leading 0s".to_owned(),
        (Some(address), Ok(written)) if address != written => {
            "must not be an IPv4-mapped IPv6 address".to_owned()
        }
        (Some(address), _) if address.to_string() != text => {
            format!("must be in canonical form (\"{address}\")")
        }
        _ => return Vec::new(),
    }]
}

pub(super) fn strict_range(text: &str) -> Vec<String> {
    vec![match Cidr::parse(text) {
        None => NOT_A_RANGE.to_owned(),
        Some(_) if has_leading_zeros(text) => "must not have leading 0s in IP or prefix length".to_owned(),
        Some(range) if is_mapped(range.address, text) => {
            "must not have an IPv4-mapped IPv6 address".to_owned()
        }
        Some(range) if range.nth(0) != range.address => {
            "must not have bits set beyond the prefix length".to_owned()
        }
        Some(range) if range.to_string() != text => format!("must be in canonical form (\"{range}\")"),
        Some(_) => return Vec::new(),
    }]
}

fn has_leading_zeros(range: &str) -> bool {
    let (address, length) = range.split_once('/').unwrap_or_default();
    address.parse::<IpAddr>().is_err() || length.len() > 1 && length.starts_with('0')
}

fn is_mapped(address: IpAddr, text: &str) -> bool {
    address.is_ipv4() && text.contains(':')
}

/// An address that traffic can be sent to from elsewhere.
pub(super) fn reachable(text: &str) -> Vec<String> {
    let Some(address) = parse(text) else { return vec!["must be a valid IP address".to_owned()] };
    let (link_local, link_local_multicast) = match address {
        IpAddr::V4(address) => (address.is_link_local(), address.octets().starts_with(&[224, 0, 0])),
        IpAddr::V6(address) => (address.is_unicast_link_local(), address.segments()[0] & 0xff0f == 0xff02),
    };
    vec![match address {
        _ if address.is_unspecified() => format!("may not be unspecified ({text})"),
        _ if address.is_loopback() => "may not be in the loopback range (127.0.0.0/8, ::1/128)".to_owned(),
        _ if link_local => "may not be in the link-local range (169.254.0.0/16, fe80::/10)".to_owned(),
        _ if link_local_multicast => {
            "may not be in the link-local multicast range (224.0.0.0/24, ff02::/10)".to_owned()
        }
        _ => return Vec::new(),
    }]
}

pub(super) fn refuse_as_host(host: &Field) {
    if parse(host.text()).is_some() {
        host.invalid("must be a DNS name, not an IP address");
    }
}

/// Checks the address and host name at which a load balancer is reached.
pub(super) fn validate_load_balancer_host(entry: &Field) {
    if let Some(host) = entry.filled("hostname") {
        host.check(names::dns_subdomain);
        refuse_as_host(&host);
    }
}

pub(crate) fn warn(field: &Field) {
    let Some(address) = parse(field.text()).filter(|address| address.to_string() != field.text()) else {
        return;
    };
    let text = quoted(field.text());
    if address.is_ipv4() {
        field.warn(format!("non-standard IP address {text} {}: use \"{address}\"", verdict()));
    } else {
        field.warn(format!("IPv6 address {text} should be in RFC 5952 canonical format (\"{address}\")"));
    }
}

pub(super) fn warn_of_range(field: Field) {
    let Some(range) = Cidr::parse(field.text()) else { return };
    let (text, is_ambiguous) = (quoted(field.text()), range.nth(0) != range.address);
    if is_ambiguous {
        let choices = format!("should be \"{range}\" or \"{}/{}\"?", range.address, width(range.address));
        field.warn(format!("CIDR value {text} is ambiguous in this context ({choices})"));
    }
    if has_leading_zeros(field.text()) || is_mapped(range.address, field.text()) {
        field.warn(format!("non-standard CIDR value {text} {}: use \"{range}\"", verdict()));
    } else if !is_ambiguous && range.to_string() != field.text() {
        field.warn(format!("IPv6 CIDR value {text} should be in RFC 5952 canonical format (\"{range}\")"));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_count_their_addresses() {
        let range = Cidr::parse("192.168.000.9/29").unwrap();
        assert_eq!((range.to_string().as_str(), range.last_offset()), ("192.168.0.8/29", 7));
        let offsets = ["192.168.0.10", "::ffff:192.168.0.15", "192.168.0.16", "::a"];
        assert_eq!(offsets.map(|text| range.offset_of(parse(text).unwrap())), [Some(2), Some(7), None, None]);
        assert_eq!(Cidr::parse("::/0").unwrap().last_offset(), u128::MAX);
        assert_eq!(Cidr::parse("fd00::1/128").unwrap().last_offset(), 0);
        assert_eq!(["1.2.3.4", "1.2.3.4/33", "1.2.3/8", "1.2.3.4/+8"].map(Cidr::parse), [None; 4]);
    }
}

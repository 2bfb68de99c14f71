//! IP addresses and networks.

use std::fmt;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use shakedown_objects::quoted;

/// The address is as it was written, which may be with bits beyond the prefix.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Cidr {
    pub address: IpAddr,
    pub prefix_length: u8,
}

const CIDR_ERROR: &str = "network address parse error during conversion from string";

impl Cidr {
    pub fn masked(self) -> Cidr {
        let mask = !u128::MAX.unbounded_shr(self.prefix_length.into());
        let address = match self.address {
            IpAddr::V4(address) => Ipv4Addr::from_bits(address.to_bits() & (mask >> 96) as u32).into(),
            IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() & mask).into(),
        };
        Cidr { address, ..self }
    }

    pub fn contains(self, address: IpAddr) -> bool {
        Cidr { address, ..self }.masked() == self.masked()
    }
}

impl fmt::Display for Cidr {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}/{}", self.address, self.prefix_length)
    }
}

fn unmapped(address: IpAddr, text: &str) -> Result<IpAddr, String> {
    let refusal = || format!("IPv4-mapped IPv6 address {} is not allowed", quoted(text));
    Some(address).filter(|address| address.to_canonical() == *address).ok_or_else(refusal)
}

pub(crate) fn parse_ip(text: &str) -> Result<IpAddr, String> {
    let shown = || quoted(text);
    match parse_address(text) {
        Ok(Some(address)) => unmapped(address, text),
        Ok(None) => Err(format!("IP address {} with zone value is not allowed", shown())),
        Err(cause) => {
            Err(format!("IP Address {} parse error during conversion from string: {cause}", shown()))
        }
    }
}

pub(crate) fn parse_cidr(text: &str) -> Result<Cidr, String> {
    let read = || {
        let (address, bits) = text.rsplit_once('/').ok_or("no '/'")?;
        let address = parse_address(address)?.ok_or("IPv6 zones cannot be present in a prefix")?;
        let length = bits.parse::<u32>().ok().filter(|length| length.to_string() == bits);
        let length = length.ok_or_else(|| format!("bad bits after slash: {}", quoted(bits)))?;
        let fits = length <= if address.is_ipv4() { 32 } else { 128 };
        fits.then_some(Cidr { address, prefix_length: length as u8 })
            .ok_or_else(|| "prefix length out of range".into())
    };
    let cidr =
        read().map_err(|cause: String| format!("{CIDR_ERROR}: netip.ParsePrefix({}): {cause}", quoted(text)));
    cidr.and_then(|cidr| unmapped(cidr.address, text).and(Ok(cidr)))
        .map_err(|cause| format!("{CIDR_ERROR}: {cause}"))
}

/// `None` for an address with a zone.
pub(super) fn parse_address(text: &str) -> Result<Option<IpAddr>, String> {
    let zoned = text
        .split_once('%')
        .filter(|(address, zone)| !zone.is_empty() && address.parse::<Ipv6Addr>().is_ok());
    if zoned.is_some() {
        return Ok(None);
    }
    text.parse().map(Some).map_err(|_| {
        let (fault, place) = match text.chars().find(|character| ".:%".contains(*character)) {
            Some('.') => ipv4_fault(text),
            Some(':') => ipv6_fault(text),
            Some(_) => ("missing IPv6 address", ""),
            None => ("unable to parse IP", ""),
        };
        let place = if place.is_empty() { String::new() } else { format!(" (at {})", quoted(place)) };
        format!("ParseAddr({}): {fault}{place}", quoted(text))
    })
}

/// Go's account of a text that is known to be no address: the fault, and the text from there on.
fn ipv4_fault(text: &str) -> (&'static str, &str) {
    let mut rest = text;
    for field in 0..4 {
        let after = rest.trim_start_matches(|digit: char| digit.is_ascii_digit());
        let digits = &rest[..rest.len() - after.len()];
        match after {
            _ if digits.len() > 1 && digits.starts_with('0') => {
                return ("IPv4 field has octet with leading zero", "");
            }
            _ if !digits.is_empty() && digits.parse::<u8>().is_err() => {
                return ("IPv4 field has value >255", "");
            }
            "" => break,
            _ if !after.starts_with('.') => return ("unexpected character", after),
            _ if digits.is_empty() || after == "." => {
                return ("IPv4 field must have at least one digit", after);
            }
            _ if field == 3 => return ("IPv4 address too long", ""),
            _ => rest = &after[1..],
        }
    }
    ("IPv4 address too short", "")
}

fn ipv6_fault(text: &str) -> (&'static str, &str) {
    if text.ends_with('%') {
        return ("zone must be a non-empty string", "");
    }
    let text = text.split('%').next().unwrap_or_default();
    let (mut rest, mut has_gap) = text.strip_prefix("::").map_or((text, false), |rest| (rest, true));
    for field in 0..8 {
        let after = rest.trim_start_matches(|digit: char| digit.is_ascii_hexdigit());
        match (rest.len() - after.len(), after) {
            (0, _) => return ("each colon-separated field must have at least one digit", rest),
            (5.., _) => return ("each group must have 4 or less digits", rest),
            _ if after.starts_with('.') && !has_gap && field != 6 => {
                return ("embedded IPv4 address must replace the final 2 fields of the address", rest);
            }
            _ if after.starts_with('.') => return ipv4_fault(rest),
            (_, "") if field < 7 => return ("address string too short", ""),
            (_, "") => return ("the :: must expand to at least one field of zeros", ""),
            (_, ":") => return ("colon must be followed by more characters", after),
            _ if !after.starts_with(':') => return ("unexpected character, want colon", after),
            _ if after.starts_with("::") && has_gap => return ("multiple :: in address", &after[1..]),
            _ if after.starts_with("::") => (rest, has_gap) = (&after[2..], true),
            _ => rest = &after[1..],
        }
    }
    ("trailing garbage after address", rest)
}

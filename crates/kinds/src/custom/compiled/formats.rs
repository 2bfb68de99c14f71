//! The formats that are enforced. Any other is ignored.

use std::net::Ipv6Addr;
use std::sync::LazyLock;

use regex::Regex;
use shakedown_objects::Feature;

use crate::platform::addresses::{self, Cidr};

#[derive(Clone, Copy)]
pub struct Format(fn(&str) -> bool);

/// Whether a text matches a pattern, which is compiled on first use.
macro_rules! fits {
    ($text:expr, $pattern:literal) => {{
        static PATTERN: LazyLock<Regex> =
            LazyLock::new(|| Regex::new($pattern).expect("the pattern is valid"));
        PATTERN.is_match($text)
    }};
}

impl Format {
    /// Hyphens in a name do not count: `date-time` is `datetime`.
    pub fn named(name: &str) -> Option<Self> {
        Some(Format(match name.replace('-', "").as_str() {
            "bsonobjectid" => |text| text.len() == 24 && is_hexadecimal(text),
            "byte" => is_base64,
            "cidr" => |text| Cidr::parse(text).is_some(),
            "creditcard" => is_credit_card,
            "date" => is_date,
            "datetime" => is_date_time,
            "duration" => is_duration,
            "email" => is_email,
            "hexcolor" => |text| fits!(text, "^#?([[:xdigit:]]{3}){1,2}$"),
            "hostname" => is_hostname,
            "ipv4" => |text| text.contains('.') && addresses::parse(text).is_some(),
            "ipv6" => |text| text.parse::<Ipv6Addr>().is_ok(),
            "isbn" => |text| is_isbn10(text) || is_isbn13(text),
            "isbn10" => is_isbn10,
            "isbn13" => is_isbn13,
            "mac" => is_mac,
            "password" => |_| true,
            "rgbcolor" => is_rgb_colour,
            "ssn" => |text| fits!(text, "^[0-9]{3}[- ][0-9]{2}[- ][0-9]{4}$"),
            "uri" => |text| shakedown_cel::check_request_uri(text).is_ok(),
            "uuid" => |text| uuid_marks(text).is_some(),
            "uuid3" => |text| matches!(uuid_marks(text), Some((3, _))),
            "uuid4" => |text| matches!(uuid_marks(text), Some((4, 8..=11))),
            "uuid5" => |text| matches!(uuid_marks(text), Some((5, 8..=11))),
            _ => return None,
        }))
    }

    /// The format that is enforced on a value of this type.
    pub fn of(type_name: &str, name: &str) -> Option<Self> {
        match (type_name, name) {
            _ if !Feature::NumericFormats.is_on() => Format::named(name),
            ("" | "string", _) => Format::named(name),
            ("integer", "int32" | "int64") | ("number", "float" | "double") => Some(Format(|_| true)),
            _ => None,
        }
    }

    pub fn accepts(self, text: &str) -> bool {
        self.0(text)
    }
}

fn is_hexadecimal(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn is_base64(text: &str) -> bool {
    text.len().is_multiple_of(4) && fits!(text, "^[A-Za-z0-9+/]+={0,2}$")
}

fn is_mac(text: &str) -> bool {
    [(':', 2), ('-', 2), ('.', 4)].into_iter().any(|(separator, width)| {
        text.split(separator).all(|group| group.len() == width && is_hexadecimal(group))
            && matches!(text.split(separator).count() * width / 2, 6 | 8 | 20)
    })
}

fn is_hostname(text: &str) -> bool {
    let is_single = fits!(text, r"^[0-9\pS\pL]-?[0-9\pS\pL]*$");
    let is_dotted = || fits!(text, r"^([0-9\pS\pL]([-0-9\pS\pL]*[0-9\pS\pL])?\.)+\pL\pL+$");
    text.len() <= 255 && text.split('.').all(|label| label.len() <= 63) && (is_single || is_dotted())
}

/// An address, bare or with a name as in `Ann <ann@example.com>`.
fn is_email(text: &str) -> bool {
    let text = text.trim_matches([' ', '\t']);
    let commented = text.strip_suffix(')').and_then(|text| text.rsplit_once('('));
    let text = commented.map_or(text, |(text, _)| text.trim_end());
    let (name, address) = text.strip_suffix('>').and_then(|text| text.rsplit_once('<')).unwrap_or(("", text));
    let Some((local, domain)) = address.rsplit_once('@') else { return false };
    let is_atom = |atom: &str| fits!(atom, r#"^[^\x00-\x20\x7f()<>\[\]:;@\\,".]+$"#);
    let literal = domain.strip_prefix('[').and_then(|domain| domain.strip_suffix(']'));
    fits!(name, r#"^([^<>\[\]:;@\\,"]|"([^"\\]|\\.)*")*$"#)
        && (local.split('.').all(is_atom) || fits!(local, r#"^"([^"\\]|\\.)+"$"#))
        && (domain.split('.').all(is_atom) || literal.and_then(addresses::parse).is_some())
}

fn is_date(text: &str) -> bool {
    fits!(text, "^[0-9]{4}-[0-9]{2}-[0-9]{2}$") && text.parse::<jiff::civil::Date>().is_ok()
}

fn is_date_time(text: &str) -> bool {
    let mut parts = text.split(['t', 'T']);
    parts.next().is_some_and(is_date)
        && parts.next().is_some_and(|time| {
            fits!(time, "^([01][0-9]|2[0-3])(:[0-5][0-9]){2}(.[0-9]+)?([zZ]|[+-][0-9]{2}:[0-9]{2})$")
        })
}

/// Go's `1h30m`, or any text in which a number is followed by a unit, such as `3 days`.
fn is_duration(text: &str) -> bool {
    fits!(text, r"^[+-]?(0|(([0-9]+\.?[0-9]*|\.[0-9]+)(ns|[uµμ]s|ms|s|m|h))+)$")
        || fits!(
            text,
            r"(?i)[0-9]\s*(nano|micro|milli|sec|min|hour|day|week|(ns|us|µs|ms|s|m|hr?|d|wk?)($|[^a-zµ]))"
        )
}

/// The digits that hold a UUID's version and variant.
fn uuid_marks(text: &str) -> Option<(u32, u32)> {
    if !fits!(text, "^[[:xdigit:]]{8}(-?[[:xdigit:]]{4}){3}-?[[:xdigit:]]{12}$") {
        return None;
    }
    let mut digits = text.chars().filter_map(|digit| digit.to_digit(16));
    digits.nth(12).zip(digits.nth(3))
}

fn is_rgb_colour(text: &str) -> bool {
    let is_level = |level: &str| level.parse::<u8>().is_ok_and(|number| number.to_string() == level);
    let inside = text.strip_prefix("rgb(").and_then(|text| text.strip_suffix(')'));
    inside.is_some_and(|inside| {
        inside.split(',').count() == 3 && inside.split(',').map(str::trim).all(is_level)
    })
}

fn isbn_digits(text: &str) -> String {
    text.replace(|character: char| character == '-' || character.is_ascii_whitespace(), "")
}

fn weighted_sum(digits: &str, weights: impl Iterator<Item = u32>) -> u32 {
    digits.chars().zip(weights).map(|(digit, weight)| digit.to_digit(10).unwrap_or(10) * weight).sum()
}

fn is_isbn10(text: &str) -> bool {
    let digits = isbn_digits(text);
    fits!(&digits, "^[0-9]{9}[0-9X]$") && weighted_sum(&digits, 1..).is_multiple_of(11)
}

fn is_isbn13(text: &str) -> bool {
    let digits = isbn_digits(text);
    fits!(&digits, "^[0-9]{13}$") && weighted_sum(&digits, [1, 3].into_iter().cycle()).is_multiple_of(10)
}

fn is_credit_card(text: &str) -> bool {
    let digits = text.replace(|character: char| !character.is_ascii_digit(), "");
    let has_issuer = match digits.len() {
        13 => digits.starts_with('4'),
        14 => fits!(&digits, "^3(0[0-5]|[68])"),
        15 => fits!(&digits, "^(3[47]|2131|1800)"),
        16 => fits!(&digits, "^(4|5[1-5]|6011|65|35)"),
        _ => false,
    };
    let luhn = digits.bytes().rev().zip([1, 2].into_iter().cycle()).map(|(digit, weight)| {
        let product = u32::from(digit - b'0') * weight;
        product / 10 + product % 10
    });
    has_issuer && luhn.sum::<u32>().is_multiple_of(10)
}

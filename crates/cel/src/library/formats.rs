//! `format.dns1123Label().validate(text)` and its kin.

use base64::Engine;
use base64::engine::{GeneralPurpose, GeneralPurposeConfig};
use shakedown_objects::names;

use super::{Table, content};
use crate::cost::Cost;
use crate::scalars::time::Timestamp;
use crate::scalars::{Format, url};
use crate::value::{Library, Val};

macro_rules! formats {
    ($($name:literal, $pattern_size:literal, $check:expr;)*) => {
        static FORMATS: &[Format] = &[$(Format { name: $name, check: $check, pattern_size: $pattern_size }),*];

        fn declare_each(table: &mut Table) {
            $(table.add(concat!("format.", $name), "() -> Format", Cost::Unit, |_| Ok(named($name).unwrap_or_default()));)*
        }
    };
}

formats! {
    "dns1123Label", 30, names::dns_label;
    "dns1123Subdomain", 60, names::dns_subdomain;
    "dns1035Label", 30, names::letter_label;
    "qualifiedName", 60, names::qualified_name;
    "dns1123LabelPrefix", 30, |text| names::dns_label(&completed(text));
    "dns1123SubdomainPrefix", 60, |text| names::dns_subdomain(&completed(text));
    "dns1035LabelPrefix", 30, |text| names::letter_label(&completed(text));
    "labelValue", 40, names::label_value;
    "uri", 1103, |text| url::check_request_uri(text).err().into_iter().collect();
    "uuid", 70, |text| unless(is_uuid(text), "does not match the UUID format");
    "byte", 84, |text| unless(is_base64(text), "invalid base64");
    "date", 71, |text| unless(Timestamp::parse(&format!("{text}T00:00:00Z")).is_some(), "invalid date");
    "datetime", 71, |text| unless(Timestamp::parse(&text.to_uppercase()).is_some(), "invalid datetime");
}

pub(super) fn declare(table: &mut Table) {
    declare_each(table);
    table.add("format.named", "(string) -> optional(Format)", Cost::Unit, |name| {
        Ok(named(name[0].text()).into())
    });
    table.add("validate", "Format.(string) -> optional(list(string))", Cost::Validate, |arguments| {
        let complaints = (content!(Format, arguments[0]).check)(arguments[1].text());
        Ok((!complaints.is_empty()).then(|| complaints.into_iter().collect::<Val>()).into())
    });
}

fn named(name: &str) -> Option<Val> {
    FORMATS.iter().find(|format| format.name == name).map(|format| Library::Format(format).into())
}

/// A prefix may end in a dash. The real server replaces both that and the character before it.
fn completed(prefix: &str) -> String {
    match prefix.strip_suffix('-') {
        Some(rest) if !rest.is_empty() => format!("{}a", &rest[..rest.floor_char_boundary(rest.len() - 1)]),
        _ => prefix.into(),
    }
}

fn unless(is_valid: bool, complaint: &str) -> Vec<String> {
    if is_valid { Vec::new() } else { vec![complaint.into()] }
}

/// The dashes are optional.
fn is_uuid(text: &str) -> bool {
    let group = |rest, length| {
        let (digits, rest) = str::split_at_checked(rest, length)?;
        let rest = if length == 12 { rest } else { rest.strip_prefix('-').unwrap_or(rest) };
        digits.bytes().all(|digit| digit.is_ascii_hexdigit()).then_some(rest)
    };
    [8, 4, 4, 4, 12].into_iter().try_fold(text, group) == Some("")
}

fn is_base64(text: &str) -> bool {
    let config = GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true);
    !text.is_empty() && GeneralPurpose::new(&base64::alphabet::STANDARD, config).decode(text).is_ok()
}

//! Functions of strings. Positions count characters, not bytes.

use super::lists::position;
use super::{Table, interpolation};
use crate::cost::Cost;
use crate::value::{NO_OVERLOAD, Outcome, Val, check_weight};
use shakedown_objects::Feature;

pub(super) fn declare(table: &mut Table) {
    let test = "string.(string) -> bool";
    table.add_unguarded("contains", test, Cost::Contains, |pair| {
        holds(pair, |text, part| text.contains(part))
    });
    table.add_unguarded("startsWith", test, Cost::Affix, |pair| {
        holds(pair, |text, part| text.starts_with(part))
    });
    table.add_unguarded("endsWith", test, Cost::Affix, |pair| holds(pair, |text, part| text.ends_with(part)));

    let change = "string.() -> string";
    table.add("lowerAscii", change, Cost::Copy, |text| Ok(text[0].text().to_ascii_lowercase().into()));
    table.add("upperAscii", change, Cost::Copy, |text| Ok(text[0].text().to_ascii_uppercase().into()));
    table.add("trim", change, Cost::Copy, |text| Ok(text[0].text().trim().into()));

    table.add("charAt", "string.(int) -> string", Cost::Unit, |arguments| {
        let text = arguments[0].text();
        let rest = &text[byte_offset(text, arguments[1].int())?..];
        Ok(rest[..rest.ceil_char_boundary(1)].into())
    });
    let search = "string.(string) -> int; string.(string, int) -> int";
    table.add("indexOf", search, Cost::Traverse, |arguments| index_of(arguments, false));
    table.add("lastIndexOf", search, Cost::Traverse, |arguments| index_of(arguments, true));
    table.add("substring", "string.(int) -> string; string.(int, int) -> string", Cost::Copy, substring);
    let replacements = "string.(string, string) -> string; string.(string, string, int) -> string";
    table.add("replace", replacements, Cost::Replace, replace);
    table.add(
        "split",
        "string.(string) -> list(string); string.(string, int) -> list(string)",
        Cost::Split,
        split,
    );
    table.add("join", "list(string).() -> string; list(string).(string) -> string", Cost::Join, join);
    table.add("strings.quote", "(string) -> string", Cost::Quote, |text| Ok(quote(text[0].text()).into()));
    table.add("format", "string.(list(dyn)) -> string", Cost::Format, |arguments| {
        interpolation::format(arguments[0].text(), arguments[1].list()?).map(Val::from)
    });
}

fn holds(pair: &[Val], test: fn(&str, &str) -> bool) -> Outcome {
    if let [Val::String(text), Val::String(part)] = pair {
        Ok(test(text, part).into())
    } else {
        Err(NO_OVERLOAD.into())
    }
}

/// An optional count, of which a negative one means no limit.
pub(super) fn limit(argument: Option<&Val>) -> usize {
    argument.and_then(|count| count.int().try_into().ok()).unwrap_or(usize::MAX)
}

fn out_of_range(index: i64) -> String {
    format!("index out of range: {index}")
}

/// The end of the text is in range.
fn byte_offset(text: &str, index: i64) -> Result<usize, String> {
    let mut offsets = text.char_indices().map(|(offset, _)| offset).chain([text.len()]);
    usize::try_from(index).ok().and_then(|index| offsets.nth(index)).ok_or_else(|| out_of_range(index))
}

fn index_of(arguments: &[Val], is_backwards: bool) -> Outcome {
    let (text, wanted) = (arguments[0].text(), arguments[1].text());
    let start = match arguments.get(2).map(Val::int) {
        Some(index) if wanted.is_empty() && !Feature::CelRevisions.is_on() => return Ok(index.into()),
        Some(index @ ..0) => return Err(out_of_range(index)),
        Some(index) if wanted.is_empty() => return Ok(index.min(text.chars().count() as i64).into()),
        Some(index) => byte_offset(text, index).ok().filter(|offset| *offset < text.len()),
        None => Some(if is_backwards { text.len() } else { 0 }),
    };
    let found = start.and_then(|start| match is_backwards {
        true => text[..text.floor_char_boundary(start + wanted.len())].rfind(wanted),
        false => Some(start + text[start..].find(wanted)?),
    });
    Ok(position(found.map(|offset| text[..offset].chars().count())))
}

fn substring(arguments: &mut [Val]) -> Outcome {
    let (text, start) = (arguments[0].text(), arguments[1].int());
    match arguments.get(2).map(Val::int) {
        Some(end) if start > end => Err(format!("invalid substring range. start: {start}, end: {end}")),
        Some(end) => Ok(text[byte_offset(text, start)?..byte_offset(text, end)?].into()),
        None => Ok(text[byte_offset(text, start)?..].into()),
    }
}

fn replace(arguments: &mut [Val]) -> Outcome {
    let (text, old, new) = (arguments[0].text(), arguments[1].text(), arguments[2].text());
    let count = text.matches(old).take(limit(arguments.get(3))).count();
    check_weight(count.saturating_mul(new.len()))?;
    Ok(text.replacen(old, new, count).into())
}

fn split(arguments: &mut [Val]) -> Outcome {
    let (text, separator, count) = (arguments[0].text(), arguments[1].text(), limit(arguments.get(2)));
    if !separator.is_empty() {
        return Ok(text.splitn(count, separator).collect());
    }
    let starts: Vec<_> =
        text.char_indices().map(|(offset, _)| offset).take(count).chain([text.len()]).collect();
    Ok(starts.windows(2).map(|range| &text[range[0]..range[1]]).collect())
}

fn join(arguments: &mut [Val]) -> Outcome {
    let mut joined = String::new();
    for (position, item) in arguments[0].list()?.iter().enumerate() {
        if position > 0 {
            joined += arguments.get(1).map_or("", Val::text);
        }
        match item? {
            Val::String(text) => joined += &text,
            other => return Err(format!("join: invalid input: {other}")),
        }
        check_weight(joined.len())?;
    }
    Ok(joined.into())
}

fn quote(text: &str) -> String {
    let mut quoted = String::from('"');
    for character in text.chars() {
        match "\x07\x08\x0c\n\r\t\x0b\\\"".find(character) {
            Some(position) => quoted.extend(['\\', char::from(b"abfnrtv\\\""[position])]),
            None => quoted.push(character),
        }
    }
    quoted + "\""
}

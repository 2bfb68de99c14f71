//! `'%s has %d'.format([name, count])`.

use shakedown_objects::quoted;

use super::conversions::to_double;
use crate::value::{List, Val, check_weight};
use crate::value::{shortest, to_text};

const DEFAULT_PRECISION: u8 = 6;

pub(crate) enum Piece<'a> {
    Text(&'a str),
    Clause(Clause),
}

/// The likes of `%.2f`.
#[derive(Clone, Copy)]
pub(crate) struct Clause {
    verb: char,
    precision: u8,
}

/// The parts of a template that is given this many values. Nothing after an error has a meaning.
pub(crate) fn pieces(mut rest: &str, value_count: usize) -> impl Iterator<Item = Result<Piece<'_>, String>> {
    let mut used = 0;
    std::iter::from_fn(move || {
        let (piece, after) = match rest.strip_prefix('%') {
            None if rest.is_empty() => return None,
            None => {
                let (text, after) = rest.split_at(rest.find('%').unwrap_or(rest.len()));
                (Piece::Text(text), after)
            }
            Some(after) if after.starts_with('%') => (Piece::Text("%"), &after[1..]),
            Some("") => return Some(Err("unexpected end of string".into())),
            Some(_) if used == value_count => return Some(Err(format!("index {used} out of range"))),
            Some(after) => match Clause::parse(after) {
                Ok((clause, after)) => (Piece::Clause(clause), after),
                Err(message) => return Some(Err(format!("could not parse formatting clause: {message}"))),
            },
        };
        used += usize::from(matches!(piece, Piece::Clause(_)));
        rest = after;
        Some(Ok(piece))
    })
}

pub(super) fn format(template: &str, values: &List) -> Result<String, String> {
    let (mut text, mut used) = (String::new(), 0);
    for piece in pieces(template, values.len()) {
        match piece? {
            Piece::Text(plain) => text += plain,
            Piece::Clause(clause) => {
                text += &clause.apply(&values.get(used)?)?;
                used += 1;
            }
        }
        check_weight(text.len())?;
    }
    Ok(text)
}

impl Clause {
    fn parse(mut text: &str) -> Result<(Clause, &str), String> {
        let mut precision = DEFAULT_PRECISION;
        if let Some(after) = text.strip_prefix('.') {
            let end = after.find(|character: char| !character.is_ascii_digit());
            let (digits, after) = after.split_at(
                end.ok_or("error while parsing precision: could not find end of precision specifier")?,
            );
            if digits.is_empty() {
                let cause =
                    "error while converting precision to integer: strconv.Atoi: parsing \"\": invalid syntax";
                return Err(format!("error while parsing precision: {cause}"));
            }
            (precision, text) = (digits.parse().unwrap_or(u8::MAX), after);
        }
        match text.chars().next().unwrap_or_default() {
            verb @ ('s' | 'd' | 'f' | 'e' | 'b' | 'x' | 'X' | 'o') => {
                Ok((Clause { verb, precision }, &text[1..]))
            }
            other => Err(format!("unrecognized formatting clause \"{other}\"")),
        }
    }

    /// Whether a value of the type with this name may fit.
    pub fn accepts(self, type_name: &str) -> bool {
        match (self.verb, type_name) {
            (_, "dyn")
            | ('d' | 'b' | 'x' | 'X' | 'o', "int" | "uint")
            | ('f' | 'e', "double" | "string")
            | ('b', "bool")
            | ('x' | 'X', "string" | "bytes") => true,
            ('s', "optional_type") => false,
            ('s', _) => {
                !["kubernetes.", "net.", "selfType"].iter().any(|prefix| type_name.starts_with(prefix))
            }
            _ => false,
        }
    }

    pub fn refusal(self, type_name: &str) -> String {
        let rule = match self.verb {
            'd' => "decimal clause can only be used on integers",
            'f' => "fixed-point clause can only be used on doubles",
            'e' => "scientific clause can only be used on doubles",
            'b' => "only integers and bools can be formatted as binary",
            'x' | 'X' => "only integers, byte buffers, and strings can be formatted as hex",
            'o' => "octal clause can only be used on integers",
            _ => {
                "string clause can only be used on strings, bools, bytes, ints, doubles, maps, lists, types, \
                 durations, and timestamps"
            }
        };
        format!("error during formatting: {rule}, was given {type_name}")
    }

    fn apply(self, value: &Val) -> Result<String, String> {
        let is_number =
            !matches!(value, Val::String(_)) || ["NaN", "Infinity", "-Infinity"].contains(&value.text());
        if !self.accepts(value.type_name()) || matches!(self.verb, 'f' | 'e') && !is_number {
            return Err(self.refusal(value.type_name()));
        }
        let whole = value.as_whole().unwrap_or(matches!(value, Val::Bool(true)).into());
        let (sign, magnitude) = (if whole < 0 { "-" } else { "" }, whole.unsigned_abs());
        let text = match (self.verb, value) {
            ('s', Val::Null | Val::List(_) | Val::Map(_)) => literal(value),
            ('s' | 'd', _) => to_text(value),
            ('f' | 'e', _) => Ok(self.localized(to_double(value)?.as_double().unwrap_or_default())),
            ('b', _) => Ok(format!("{sign}{magnitude:b}")),
            ('o', _) => Ok(format!("{sign}{magnitude:o}")),
            (_, Val::String(text)) => Ok(text.bytes().map(|byte| format!("{byte:02x}")).collect()),
            (_, Val::Bytes(bytes)) => Ok(bytes.iter().map(|byte| format!("{byte:02x}")).collect()),
            _ => Ok(format!("{sign}{magnitude:x}")),
        };
        let text = text.map_err(|message| format!("error during formatting: {message}"))?;
        Ok(if self.verb == 'X' { text.to_uppercase() } else { text })
    }

    /// A double as American English has it in print. For `%e` the precision is only a width.
    fn localized(self, number: f64) -> String {
        let (sign, precision) = (if number < 0.0 { "-" } else { "" }, usize::from(self.precision));
        if !number.is_finite() {
            return if number.is_nan() { "NaN".into() } else { format!("{sign}∞") };
        }
        if self.verb == 'e' {
            let scientific = format!("{number:.6e}");
            let (digits, exponent) = scientific.split_once('e').unwrap_or_default();
            let raise = |digit: char| "⁰¹²³⁴⁵⁶⁷⁸⁹".chars().nth(digit.to_digit(10)? as usize);
            let raised: String =
                format!("{:0>2}", exponent.trim_start_matches('-')).chars().filter_map(raise).collect();
            let minus = if exponent.starts_with('-') { "⁻" } else { "" };
            return format!("{:>precision$}", format!("{digits}×10{minus}{raised}"));
        }
        let mut text = format!("{:.precision$}", number.abs());
        for position in (1..text.find('.').unwrap_or(text.len())).rev().skip(2).step_by(3) {
            text.insert(position, ',');
        }
        format!("{sign}{text}")
    }
}

/// A value as CEL source would spell it, which is how lists and maps show their parts.
fn literal(value: &Val) -> Result<String, String> {
    Ok(match value {
        Val::Null => "null".into(),
        Val::String(text) => quoted(text),
        Val::Bytes(_) => format!("b{}", quoted(&to_text(value)?)),
        Val::Double(number) if number.is_finite() => format!("{number:.6}"),
        Val::Double(number) => quoted(&shortest(*number)),
        Val::Timestamp(_) => format!("timestamp(\"{value}\")"),
        Val::Duration(_) => format!("duration(\"{value}\")"),
        Val::List(list) => {
            format!(
                "[{}]",
                list.iter().map(|item| literal(&item?)).collect::<Result<Vec<_>, _>>()?.join(", ")
            )
        }
        Val::Map(map) => {
            let entries =
                map.entries()?.into_iter().map(|(key, value)| Ok((literal(&key)?, literal(&value)?)));
            let mut entries = entries.collect::<Result<Vec<_>, String>>()?;
            entries.sort();
            format!(
                "{{{}}}",
                entries.iter().map(|(key, value)| format!("{key}:{value}")).collect::<Vec<_>>().join(", ")
            )
        }
        Val::Optional(_) | Val::Library(_) => {
            return Err(format!("no formatting function for {}", value.type_name()));
        }
        _ => to_text(value)?,
    })
}

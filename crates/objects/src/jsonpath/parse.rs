//! Reads the text of a path. Brackets do not nest in this dialect, which bounds the recursion.

use super::{JsonPath, Step};
use crate::Value;

const OPERATOR_CHARACTERS: [char; 4] = ['!', '<', '>', '='];

pub(super) fn path(mut text: &str) -> Option<JsonPath> {
    let mut steps = Vec::new();
    while let Some(first) = text.chars().next() {
        let rest = &text[first.len_utf8()..];
        text = match first {
            ' ' | '@' | '$' => rest,
            '.' => match rest.strip_prefix('.') {
                Some(_) if steps.last() == Some(&Step::Descend) => return None,
                Some(rest) => {
                    steps.push(Step::Descend);
                    if rest.starts_with(starts_word) { field(rest, &mut steps) } else { rest }
                }
                None => field(rest, &mut steps),
            },
            '[' => match rest.strip_prefix("?(") {
                Some(rest) => filter(rest, &mut steps)?,
                None => {
                    let (inside, rest) = rest.split_once(']')?;
                    steps.extend(subscript(inside)?.0);
                    rest
                }
            },
            '"' | '\'' => {
                let (literal, rest) = quoted(rest, first)?;
                steps.push(Step::Literal(literal.into()));
                rest
            }
            '+' | '-' | '0'..='9' => {
                let after = rest.trim_start_matches(|next: char| next == '.' || next.is_ascii_digit());
                let digits = &text[..text.len() - after.len()];
                let number = digits.parse().map(Value::Int).or_else(|_| digits.parse().map(Value::Float));
                steps.push(Step::Literal(number.ok()?));
                after
            }
            _ if starts_word(first) => {
                let (word, rest) = text.split_at(text.find(ends_word).unwrap_or(text.len()));
                steps.push(word.parse().map_or(Step::Word, |flag| Step::Literal(Value::Bool(flag))));
                rest
            }
            _ => return None,
        };
    }
    Some(JsonPath(steps))
}

fn starts_word(character: char) -> bool {
    character == '_' || character.is_alphanumeric()
}

fn ends_word(character: char) -> bool {
    " \t\r\n.,[]$@{}".contains(character)
}

/// Where the first character that `ends` accepts stands, unless a backslash comes before it.
fn find_unescaped(text: &str, ends: impl Fn(char) -> bool) -> Option<usize> {
    let mut escaped = false;
    text.find(|character| {
        let found = !escaped && ends(character);
        escaped = !escaped && character == '\\';
        found
    })
}

fn field<'a>(text: &'a str, steps: &mut Vec<Step>) -> &'a str {
    let (name, rest) = text.split_at(find_unescaped(text, ends_word).unwrap_or(text.len()));
    steps.push(if name == "*" { Step::Wildcard } else { Step::Field(name.replace('\\', "")) });
    rest
}

/// The content of a string whose opening quote has been read, and what follows it.
fn quoted(text: &str, quote: char) -> Option<(String, &str)> {
    let end = find_unescaped(text, |character| character == quote)?;
    let as_json =
        format!("\"{}\"", text[..end].replace("\\\"", "\"").replace("\\'", "'").replace('"', "\\\""));
    Some((serde_json::from_str(&as_json).ok()?, &text[end + 1..]))
}

fn subscript(inside: &str) -> Option<JsonPath> {
    if inside.contains(',') {
        let alternatives = inside.split(',').map(|alternative| subscript(alternative.trim_matches(' ')));
        return Some(JsonPath(vec![Step::Union(alternatives.collect::<Option<_>>()?)]));
    }
    if let Some(key) = inside.strip_prefix('\'').and_then(|key| key.strip_suffix('\'')) {
        // A quoted key is read as a path, so its dots still need their backslashes.
        return path(&format!(".{key}"));
    }
    let bound = |text: &str| if text.is_empty() { Some(None) } else { text.parse().ok().map(Some) };
    let bounds =
        if inside == "*" { ":" } else { inside }.split(':').map(bound).collect::<Option<Vec<_>>>()?;
    Some(JsonPath(vec![match bounds[..] {
        [index] => Step::Index(index.unwrap_or(0)),
        [start, end] => Step::Slice { start, end, stride: None },
        [start, end, stride] => Step::Slice { start, end, stride },
        _ => return None,
    }]))
}

fn filter<'a>(text: &'a str, steps: &mut Vec<Step>) -> Option<&'a str> {
    let mut end = text.find([')', '"', '\''])?;
    if let Some(quote) = text[end..].chars().next().filter(|found| *found != ')') {
        let after = quoted(&text[end + 1..], quote)?.1;
        end = text.len() - after.len() + after.find(')')?;
    }
    let (condition, rest) = (&text[..end], text[end..].strip_prefix(")]")?);
    steps.push(match condition.find(OPERATOR_CHARACTERS) {
        None => Step::Having(path(condition)?),
        Some(start) => {
            let right = condition[start..].trim_start_matches(OPERATOR_CHARACTERS);
            let operator = condition[start..condition.len() - right.len()].to_owned();
            Step::Compare { left: path(&condition[..start])?, operator, right: path(right)? }
        }
    });
    Some(rest)
}

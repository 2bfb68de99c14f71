//! Regular expressions in Go's dialect, translated for the `regex` crate.

use std::borrow::Cow;

use regex::{Regex, RegexBuilder};
use shakedown_objects::Feature;
use shakedown_objects::nesting::with_stack;

use super::{Table, operators, strings};
use crate::cost::Cost;
use crate::value::{Library, NO_OVERLOAD, Outcome, Val};

const MAX_REPEAT: u32 = 1000;
/// Go allows 1,000 levels, and does not count some that the crate does.
const MAX_NESTING: usize = 2000;
/// The crate compiles by recursion.
const STACK_BYTES_PER_LEVEL: usize = 24 << 10;
/// A group, a repetition, an alternation and a sequence.
const LEVELS_PER_BRACKET: usize = 4;

pub(super) fn declare(table: &mut Table) {
    let as_a_function = Feature::CelRevisions.choose(Cost::Matches, Cost::Unit);
    table.add_unguarded("matches", "(string, string) -> bool", as_a_function, matches);
    table.add_unguarded("matches", "string.(string) -> bool", Cost::Matches, matches);
    table.add("find", "string.(string) -> string", Cost::Find, |arguments| {
        let found = pattern(&arguments[1], "Illegal regex: ")?.find(arguments[0].text());
        Ok(found.map_or("", |found| found.as_str()).into())
    });
    let signatures = "string.(string) -> list(string); string.(string, int) -> list(string)";
    table.add("findAll", signatures, Cost::Find, |arguments| {
        let pattern = pattern(&arguments[1], "Illegal regex: ")?;
        let found = pattern.find_iter(arguments[0].text()).take(strings::limit(arguments.get(2)));
        Ok(found.map(|found| found.as_str()).collect())
    });
}

fn matches(arguments: &mut [Val]) -> Outcome {
    match arguments {
        [Val::String(text), wanted] => Ok(pattern(wanted, "")?.is_match(text).into()),
        _ => Err(operators::unfit_operand("matches", &arguments[0], arguments[1].library().is_some())),
    }
}

fn pattern<'a>(argument: &'a Val, error_prefix: &str) -> Result<Cow<'a, Regex>, String> {
    match (argument, argument.library()) {
        (_, Some(Library::Pattern(compiled, _))) => Ok(Cow::Borrowed(compiled)),
        (Val::String(text), _) => {
            compile_regex(text).map(Cow::Owned).map_err(|error| format!("{error_prefix}{error}"))
        }
        _ => Err(NO_OVERLOAD.into()),
    }
}

/// Compiles a pattern as Go reads it, or gives Go's error.
pub fn compile_regex(pattern: &str) -> Result<Regex, String> {
    let describe = |(fault, place): Fault| format!("error parsing regexp: {fault}: `{place}`");
    let translated = Translator { rest: pattern, output: String::new() }.translate().map_err(describe)?;
    let levels = MAX_NESTING.min((1 + pattern.matches(['(', '[']).count()) * LEVELS_PER_BRACKET);
    let build =
        || RegexBuilder::new(&translated).nest_limit(MAX_NESTING as u32).size_limit(100 << 20).build();
    with_stack(levels * STACK_BYTES_PER_LEVEL, build).map_err(|error| {
        let is_too_big = matches!(error, regex::Error::CompiledTooBig(_));
        describe((
            if is_too_big { "expression too large" } else { "invalid or unsupported Perl syntax" },
            pattern,
        ))
    })
}

/// What is wrong, and with which part of the pattern.
type Fault<'a> = (&'static str, &'a str);

struct Translator<'a> {
    rest: &'a str,
    output: String,
}

impl<'a> Translator<'a> {
    fn next(&mut self) -> Option<char> {
        let character = self.rest.chars().next()?;
        self.rest = &self.rest[character.len_utf8()..];
        Some(character)
    }

    fn accept(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    /// What has been read since the rest was `start`.
    fn since(&self, start: &'a str) -> &'a str {
        &start[..start.len() - self.rest.len()]
    }

    fn literal(&mut self, character: char) {
        self.output += &regex::escape(character.encode_utf8(&mut [0; 4]));
    }

    fn translate(mut self) -> Result<String, Fault<'a>> {
        let whole = self.rest;
        let (mut depth, mut has_operand, mut last_repeat) = (0usize, false, None);
        while !self.rest.is_empty() {
            let start = self.rest;
            if self.repeat()? {
                match last_repeat.replace(start) {
                    Some(earlier) => return Err(("invalid nested repetition operator", self.since(earlier))),
                    None if !has_operand => {
                        return Err(("missing argument to repetition operator", self.since(start)));
                    }
                    None => self.output += self.since(start),
                }
                continue;
            }
            (has_operand, last_repeat) = (!start.starts_with(['(', '|']), None);
            match self.next().unwrap_or_default() {
                '(' => depth += usize::from(self.group(start)?),
                ')' => {
                    depth = depth.checked_sub(1).ok_or(("unexpected )", whole))?;
                    self.output.push(')');
                }
                '[' => self.class(start)?,
                '\\' => self.escape_outside_class(start)?,
                special @ ('.' | '^' | '$' | '|') => self.output.push(special),
                plain => self.literal(plain),
            }
        }
        if depth > 0 { Err(("missing closing )", whole)) } else { Ok(self.output) }
    }

    /// Reads a repetition operator, if one is next. A brace that starts no count is a plain character.
    fn repeat(&mut self) -> Result<bool, Fault<'a>> {
        let start = self.rest;
        if !(self.accept("*") || self.accept("+") || self.accept("?")) {
            let Some((bounds, rest)) = start.strip_prefix('{').and_then(|rest| rest.split_once('}')) else {
                return Ok(false);
            };
            let (min, max) = bounds.split_once(',').unwrap_or((bounds, ""));
            let count = |digits: &str| {
                let is_number = digits.bytes().all(|digit| digit.is_ascii_digit())
                    && (digits == "0" || !digits.starts_with('0'));
                (is_number && !digits.is_empty()).then(|| digits.parse().unwrap_or(u32::MAX))
            };
            let (Some(min), Some(max)) = (count(min), count(if max.is_empty() { min } else { max })) else {
                return Ok(false);
            };
            self.rest = rest;
            if min > max || max > MAX_REPEAT {
                return Err(("invalid repeat count", self.since(start)));
            }
        }
        self.accept("?");
        Ok(true)
    }

    /// Whether a group was opened, and not just flags set. Nothing reads captures, so none is made.
    fn group(&mut self, start: &'a str) -> Result<bool, Fault<'a>> {
        if self.accept("?P<") || self.accept("?<") {
            let (name, rest) = self.rest.split_once('>').ok_or(("invalid named capture", start))?;
            self.rest = rest;
            if name.is_empty() || !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_') {
                return Err(("invalid named capture", self.since(start)));
            }
        } else if self.accept("?") {
            self.rest = self.rest.trim_start_matches(['i', 'm', 's', 'U', '-']);
            let end = self.next().filter(|end| matches!(end, ':' | ')'));
            let end = end.ok_or(("invalid or unsupported Perl syntax", self.since(start)))?;
            self.output += self.since(start);
            return Ok(end == ':');
        }
        self.output += "(?:";
        Ok(true)
    }

    fn class(&mut self, start: &'a str) -> Result<(), Fault<'a>> {
        let opening = if self.accept("^") { "[^" } else { "[" };
        self.output += opening;
        let mut is_first = true;
        while std::mem::take(&mut is_first) || !self.accept("]") {
            let item = self.rest;
            if let Some((name, rest)) = item.strip_prefix("[:").and_then(|rest| rest.split_once(":]")) {
                self.rest = rest;
                let known =
                    "alnum alpha ascii blank cntrl digit graph lower print punct space upper word xdigit";
                if !known.split(' ').any(|known| known == name.strip_prefix('^').unwrap_or(name)) {
                    return Err(("invalid character class range", self.since(item)));
                }
                self.output += self.since(item);
            } else if !self.named_class()? {
                let low = self.class_character(start)?;
                self.literal(low);
                if !self.rest.starts_with("-]") && self.accept("-") {
                    let high = Some(self.class_character(start)?).filter(|high| *high >= low);
                    self.output.push('-');
                    self.literal(high.ok_or(("invalid character class range", self.since(item)))?);
                }
            }
        }
        self.output.push(']');
        Ok(())
    }

    fn class_character(&mut self, class: &'a str) -> Result<char, Fault<'a>> {
        let start = self.rest;
        match self.next().ok_or(("missing closing ]", class))? {
            '\\' => self.escaped_character(start),
            plain => Ok(plain),
        }
    }

    /// Reads `\d`, `\pL` or the like, if one is next. Go's Perl classes are ASCII.
    fn named_class(&mut self) -> Result<bool, Fault<'a>> {
        let start = self.rest;
        if self.accept("\\p") || self.accept("\\P") {
            let braced = self.rest.strip_prefix('{').and_then(|rest| rest.split_once('}'));
            self.rest = braced.map_or(&self.rest[self.rest.ceil_char_boundary(1)..], |(_, rest)| rest);
            let written = self.since(start);
            let negated = if written.starts_with("\\p") { "\\P{" } else { "\\p{" };
            let class =
                written[2..].strip_prefix("{^").map_or(written.into(), |name| format!("{negated}{name}"));
            Regex::new(&class).or(Err(("invalid character class range", written)))?;
            self.output += &class;
            return Ok(true);
        }
        let Some(letter) = start.strip_prefix('\\').and_then(|rest| rest.chars().next()) else {
            return Ok(false);
        };
        let members = match letter.to_ascii_lowercase() {
            'd' => "0-9",
            'w' => "0-9A-Za-z_",
            's' => r"\t\n\f\r ",
            _ => return Ok(false),
        };
        self.rest = &start[2..];
        self.output += &format!("[{}{members}]", if letter.is_ascii_uppercase() { "^" } else { "" });
        Ok(true)
    }

    fn escape_outside_class(&mut self, start: &'a str) -> Result<(), Fault<'a>> {
        if self.accept("Q") {
            let quoted;
            (quoted, self.rest) = self.rest.split_once("\\E").unwrap_or((self.rest, ""));
            self.output += &regex::escape(quoted);
        } else if ["A", "z", "b", "B"].iter().any(|anchor| self.accept(anchor)) {
            self.output += &format!("(?-u:{})", self.since(start));
        } else {
            self.rest = start;
            if !self.named_class()? {
                let character = self.class_character(start)?;
                self.literal(character);
            }
        }
        Ok(())
    }

    fn escaped_character(&mut self, start: &'a str) -> Result<char, Fault<'a>> {
        let is_octal = |character: char| character.is_digit(8);
        let code = match self.next().ok_or(("trailing backslash at end of expression", ""))? {
            first @ '0'..='7' if first == '0' || self.rest.starts_with(is_octal) => {
                self.rest =
                    &self.rest[self.rest.chars().take(2).take_while(|digit| is_octal(*digit)).count()..];
                u32::from_str_radix(&self.since(start)[1..], 8).ok()
            }
            'x' => {
                let braced = self.rest.strip_prefix('{').and_then(|rest| rest.split_once('}'));
                let digits;
                (digits, self.rest) = braced.or(self.rest.split_at_checked(2)).unwrap_or_default();
                u32::from_str_radix(digits, 16).ok()
            }
            symbol if symbol.is_ascii() && !symbol.is_ascii_alphanumeric() => Some(symbol.into()),
            letter => "afnrtv".find(letter).map(|position| b"\x07\x0c\n\r\t\x0b"[position].into()),
        };
        code.and_then(char::from_u32).ok_or(("invalid escape sequence", self.since(start)))
    }
}

//! The grammar of label selectors. Tokens are slices of the text, and the empty one is its end.

use std::collections::BTreeSet;

use super::requirement::{Operator, Requirement, check_once};
use crate::{Path, Problems, Str, names};

const SYMBOLS: [char; 7] = ['=', '!', '(', ')', ',', '>', '<'];
const SPACES: [char; 4] = [' ', '\t', '\r', '\n'];

pub(super) fn parse(text: &str) -> Result<Vec<Requirement>, String> {
    let mut parser = Parser { rest: text };
    let mut requirements = Vec::new();
    let mut expected = "!, identifier, or 'end of string'";
    if parser.peek().is_empty() {
        return Ok(requirements);
    }
    while is_word(parser.peek()) || parser.peek() == "!" {
        requirements
            .push(parser.requirement().map_err(|fault| format!("unable to parse requirement: {fault}"))?);
        match parser.take() {
            "" => return Ok(requirements),
            "," => expected = "identifier after ','",
            other => return Err(unexpected(other, "',' or 'end of string'")),
        }
    }
    Err(unexpected(parser.peek(), expected))
}

#[derive(Clone, Copy)]
struct Parser<'a> {
    rest: &'a str,
}

impl<'a> Parser<'a> {
    fn take(&mut self) -> &'a str {
        let text = self.rest.trim_start_matches(SPACES);
        let length = match text.find(|letter| SYMBOLS.contains(&letter) || SPACES.contains(&letter)) {
            Some(0) if text.starts_with("==") || text.starts_with("!=") => 2,
            Some(0) => 1,
            end => end.unwrap_or(text.len()),
        };
        self.rest = &text[length..];
        &text[..length]
    }

    fn peek(mut self) -> &'a str {
        self.take()
    }

    fn take_if(&mut self, token: &str) -> bool {
        self.peek() == token && self.take() == token
    }

    fn is_after_requirement(&self) -> bool {
        matches!(self.peek(), "" | ",")
    }

    fn word(&mut self) -> Result<&'a str, String> {
        let token = self.take();
        if is_word(token) { Ok(token) } else { Err(unexpected(token, "identifier")) }
    }

    fn requirement(&mut self) -> Result<Requirement, String> {
        let negated = self.take_if("!");
        let key = self.word()?;
        let mut problems = Problems::default();
        check_once(&Path::ROOT, key, names::qualified_name, &mut problems);
        if !problems.is_empty() {
            return Err(problems.to_string());
        }
        if negated || self.is_after_requirement() {
            return Requirement::new(
                key,
                if negated { Operator::DoesNotExist } else { Operator::Exists },
                vec![],
            );
        }
        let operator = match self.take() {
            "in" => Operator::In,
            "notin" => Operator::NotIn,
            "=" => Operator::Equals,
            "==" => Operator::DoubleEquals,
            "!=" => Operator::NotEquals,
            ">" => Operator::GreaterThan,
            "<" => Operator::LessThan,
            other => return Err(unexpected(other, "in, notin, =, ==, !=, gt, lt")),
        };
        let values = match operator {
            Operator::In | Operator::NotIn => self.set()?.into_iter().map(Str::from).collect(),
            _ if self.is_after_requirement() => vec![Str::default()],
            _ => vec![self.word()?.into()],
        };
        Requirement::new(key, operator, values)
    }

    /// Values in parentheses, where a gap stands for the empty value.
    fn set(&mut self) -> Result<BTreeSet<&'a str>, String> {
        if !self.take_if("(") {
            return Err(format!("found '{}' expected: '('", self.peek()));
        }
        let mut values = BTreeSet::new();
        loop {
            let value = if is_word(self.peek()) { self.take() } else { "" };
            match self.take() {
                "," => values.insert(value),
                ")" => return Ok(values.into_iter().chain([value]).collect()),
                other if !value.is_empty() => return Err(unexpected(other, "',' or ')'")),
                other if values.is_empty() => return Err(unexpected(other, "',', ')' or identifier")),
                other => return Err(unexpected(other, "',', or identifier")),
            };
        }
    }
}

fn is_word(token: &str) -> bool {
    !token.is_empty() && !token.starts_with(SYMBOLS)
}

fn unexpected(token: &str, expected: &str) -> String {
    format!("found '{token}', expected: {expected}")
}

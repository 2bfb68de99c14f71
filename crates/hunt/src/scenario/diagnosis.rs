//! Why a rule is not true: which part of it is false, and what the objects that it reads look like.

use shakedown_objects::Value;

use super::rules::{Rule, View, environment, evaluate};
use crate::model::text::cut_to;

const LONGEST_VALUE: usize = 600;
const COMPARISONS: [&str; 7] = ["==", "!=", "<=", ">=", "<", ">", " in "];

/// Where an operator stands outside all brackets and quotes.
fn outermost(source: &str, operator: &str) -> Vec<usize> {
    let (mut found, mut depth, mut quote, mut is_escaped) = (Vec::new(), 0, None, false);
    for (position, character) in source.char_indices() {
        match (quote, character) {
            _ if std::mem::take(&mut is_escaped) => {}
            (Some(_), '\\') => is_escaped = true,
            (Some(open), _) => quote = quote.filter(|_| character != open),
            (None, '"' | '\'') => quote = Some(character),
            (None, '(' | '[' | '{') => depth += 1,
            (None, ')' | ']' | '}') => depth -= 1,
            _ if depth == 0 && source[position..].starts_with(operator) => found.push(position),
            _ => {}
        }
    }
    found
}

/// The parts that must all be true.
fn conjuncts(source: &str) -> Vec<&str> {
    let binds_less = ["||", "? "].iter().any(|operator| !outermost(source, operator).is_empty());
    let ends = outermost(source, "&&").into_iter().filter(|_| !binds_less).chain([source.len()]);
    let mut start = 0;
    ends.map(|end| source[std::mem::replace(&mut start, end + "&&".len())..end].trim()).collect()
}

fn described(name: &str, object: &Value) -> String {
    match object.get("status") {
        _ if object.is_null() => format!("{name} does not exist"),
        Some(status) => format!("{name} has the status {}", cut_to(LONGEST_VALUE, &status.to_string())),
        None => format!("{name} has no status"),
    }
}

impl Rule {
    /// `object` is its `self`, if it has one.
    pub fn why_false(&self, view: View, object: Option<&Value>) -> Vec<String> {
        let variables = Vec::from_iter(object.map(|object| ("self", object)));
        let value_of =
            |part: &str| Some(evaluate(&environment(object.is_some()).compile(part).ok()?, view, &variables));
        let parts = conjuncts(&self.text);
        let failed = parts.iter().find_map(|part| {
            value_of(part)
                .filter(|(value, _)| !value.as_ref().is_ok_and(Value::is_true))
                .map(|found| (*part, found))
        });
        let Some((part, (value, mut fetched))) = failed else { return Vec::new() };
        let one_line = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
        let left = COMPARISONS.iter().find_map(|operator| Some(&part[..*outermost(part, operator).first()?]));
        let left = left
            .filter(|_| outermost(part, "||").is_empty())
            .and_then(|left| Some((left, value_of(left)?.0.ok()?)));

        let mut lines = vec![match (value, left) {
            (Err(error), _) => format!("`{}` cannot be evaluated: {error}", one_line(part)),
            (Ok(_), None) => format!("`{}` is false", one_line(part)),
            (Ok(_), Some((left, value))) => {
                let value = cut_to(LONGEST_VALUE, &value.to_string());
                format!("`{}` is false, since `{}` is {value}", one_line(part), one_line(left))
            }
        }];
        fetched.extend(object.map(|object| (crate::model::world::label_of(object), object.clone())));
        fetched.dedup_by(|next, kept| next.0 == kept.0);
        lines.extend(fetched.iter().take(3).map(|(name, object)| described(name, object)));
        lines
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rule_is_split_only_where_every_part_must_hold() {
        assert_eq!(conjuncts("a && f(b && c) && d == '&&\\'' "), ["a", "f(b && c)", "d == '&&\\''"]);
        assert_eq!(conjuncts("a && b || c"), ["a && b || c"]);
    }
}

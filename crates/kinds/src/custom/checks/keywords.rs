//! OpenAPI's own keywords: types, bounds, patterns, enums, required fields and the logical junctors.

use std::fmt::Display;

use shakedown_objects::nesting::deeper;
use shakedown_objects::patch::go_type;
use shakedown_objects::{Path, Problems, Reason, Value, quoted, shown, shown_json};

use super::correlation::{FormerItems, is_unchanged};
use crate::custom::compiled::{Bound, Keywords, Node, Size};
use crate::custom::{patterns, rebase};

/// Checks the value at `base`. Whatever is as it was in `old` is let through.
pub fn check_keywords(node: &Node, value: &Value, old: Option<&Value>, base: &Path, problems: &mut Problems) {
    Check::default().run(node, value, old, base, problems);
}

/// Checks a default, in which the real server takes any value for an integer or string.
pub fn check_default_keywords(node: &Node, default: &Value, base: &Path, problems: &mut Problems) {
    Check { ignores_int_or_string: true, ..Check::default() }.run(node, default, None, base, problems);
}

#[derive(Default)]
struct Check {
    problems: Problems,
    /// How much of the schema applied. Of several failed alternatives, the one with the most is reported.
    score: usize,
    ignores_int_or_string: bool,
}

impl Check {
    fn run(mut self, node: &Node, value: &Value, old: Option<&Value>, base: &Path, problems: &mut Problems) {
        self.value(node, value, old, &Path::ROOT);
        self.problems.drop_repeats();
        rebase(self.problems, base, problems);
    }

    fn value(&mut self, node: &Node, value: &Value, old: Option<&Value>, path: &Path) {
        let (keywords, before) = (node.keywords(), self.problems.0.len());
        self.value_type(node, value, path);
        if value.is_set() {
            self.score += 4;
            deeper(|| self.junctors(keywords, value, path));
        }
        match value {
            Value::String(text) => self.string(node, text, path),
            Value::Int(_) | Value::Float(_) => {
                self.range(node, value, path);
                self.number(keywords, value, path);
            }
            Value::List(items) => deeper(|| self.list(node, items, old, path)),
            _ => {}
        }
        self.enumeration(keywords.allowed.items(), value, path);
        if value.as_map().is_some() {
            deeper(|| self.object(node, value, old, path));
        }
        if self.problems.0.len() > before && old.is_some_and(|old| is_unchanged(node, value, old)) {
            self.problems.0.truncate(before);
        }
    }

    fn should(&mut self, path: &Path, value: impl Into<Value>, demand: impl Display) {
        self.problems.invalid(path, value, format_args!("{path} in body should {demand}"));
    }

    fn mistyped(&mut self, path: &Path, expected: &str, found: &str) {
        let detail = format_args!("{path} in body must be of type {expected}: {}", quoted(found));
        self.problems.add(Reason::TypeInvalid, path, Some(quoted(found)), detail);
    }

    fn value_type(&mut self, node: &Node, value: &Value, path: &Path) {
        let Keywords { types, format, .. } = node.keywords();
        let allows = |name: &str| types.split(',').any(|allowed| allowed == name);
        let fits = match value {
            _ if self.ignores_int_or_string && node.schema.int_or_string => return,
            Value::Null => node.schema.nullable || types.is_empty(),
            _ if types.is_empty() && format.is_none() => return,
            Value::Int(_) => allows("integer") || allows("number"),
            // With a format, the real server lets any string or list pass for any type but a number.
            Value::String(_) | Value::List(_)
                if format.is_some() && !allows("integer") && !allows("number") =>
            {
                true
            }
            _ => allows(value.type_name()),
        };
        self.score += usize::from(value.is_set()) + usize::from(fits);
        match value {
            _ if fits => {}
            Value::Int(_) | Value::Float(_) if format.is_some() => {
                self.mistyped(path, &node.schema.format, go_type(value));
            }
            Value::Bool(_) | Value::Map(_) if format.is_some() => {
                self.mistyped(path, &node.schema.format, "")
            }
            _ => self.mistyped(path, types, value.type_name()),
        }
    }

    fn junctors(&mut self, keywords: &Keywords, value: &Value, path: &Path) {
        let attempt = |node: &Node| {
            let mut check = Check::default();
            check.value(node, value, None, path);
            check
        };
        let passed = |attempts: &[Check]| attempts.iter().filter(|check| check.problems.is_empty()).count();
        if !keywords.any_of.is_empty() {
            let attempts: Vec<_> = keywords.any_of.iter().map(attempt).collect();
            if passed(&attempts) == 0 {
                self.must(path, "validate at least one schema (anyOf)");
            }
            self.adopt_best(attempts);
        }
        if !keywords.one_of.is_empty() {
            let attempts: Vec<_> = keywords.one_of.iter().map(attempt).collect();
            let demand = "validate one and only one schema (oneOf). Found";
            match passed(&attempts) {
                0 => self.must(path, format_args!("{demand} none valid")),
                1 => {}
                count => self.must(path, format_args!("{demand} {count} valid alternatives")),
            }
            self.adopt_best(attempts);
        }
        let attempts: Vec<_> = keywords.all_of.iter().map(attempt).collect();
        let passes = passed(&attempts);
        attempts.into_iter().for_each(|attempt| self.adopt(attempt));
        if passes < keywords.all_of.len() {
            let remark = if passes == 0 { ". None validated" } else { "" };
            self.must(path, format_args!("validate all the schemas (allOf){remark}"));
        }
        if keywords.not.as_deref().is_some_and(|node| attempt(node).problems.is_empty()) {
            self.must(path, "not validate the schema (not)");
        }
    }

    fn must(&mut self, path: &Path, demand: impl Display) {
        self.problems.invalid(&Path::ROOT, "", format_args!("{} must {demand}", quoted(&path.to_string())));
    }

    /// The first attempt that passed, or else the first of those that came furthest.
    fn adopt_best(&mut self, attempts: Vec<Check>) {
        let merit = |check: &Check| if check.problems.is_empty() { usize::MAX } else { check.score };
        if let Some(best) = attempts.into_iter().rev().max_by_key(merit) {
            self.adopt(best);
        }
    }

    fn adopt(&mut self, attempt: Check) {
        self.problems.0.extend(attempt.problems.0);
        self.score += attempt.score;
    }

    fn string(&mut self, node: &Node, text: &str, path: &Path) {
        let Keywords { length, pattern, compiled_pattern, format, .. } = node.keywords();
        let characters = text.chars().count();
        let matches = || {
            let compiled = compiled_pattern.get_or_init(|| patterns::compile(pattern).ok());
            compiled.as_ref().is_some_and(|compiled| compiled.is_match(text))
        };
        if let Some(most) = length.exceeded(characters) {
            self.problems.too_long(path, most);
        } else if let Some(least) = length.unreached(characters) {
            self.should(path, text, format_args!("be at least {least} chars long"));
        } else if !pattern.is_empty() && !matches() {
            self.should(path, text, format_args!("match '{pattern}'"));
        }
        if format.is_some_and(|format| !format.accepts(text)) {
            self.mistyped(path, &node.schema.format, text);
        }
        self.score += 1 + usize::from(format.is_some());
    }

    fn range(&mut self, node: &Node, value: &Value, path: &Path) {
        let Keywords { types, format: Some(_), .. } = node.keywords() else { return };
        let fits = match (types.as_str(), &*node.schema.format) {
            ("integer", "int32") => value.as_int().is_some_and(|number| i32::try_from(number).is_ok()),
            ("integer", "int64") => value.as_int().is_some(),
            ("number", "float") => value.as_float().is_some_and(|number| (number as f32).is_finite()),
            _ => true,
        };
        if !fits {
            let format = &node.schema.format;
            let detail = format_args!("Checked value must be of type {types} with format {format} in {path}");
            self.problems.invalid(&Path::ROOT, "", detail);
        }
    }

    /// An integer is held to the whole part of a factor or limit.
    fn number(&mut self, keywords: &Keywords, value: &Value, path: &Path) {
        let like_value =
            |limit: f64| if value.as_int().is_some() { Value::Int(limit as i64) } else { limit.into() };
        if let Some(factor) = keywords.multiple_of.map(like_value) {
            let text = shown(&factor);
            if factor.as_float() <= Some(0.0) {
                let detail = format_args!("factor MultipleOf declared for {path} must be positive: {text}");
                self.problems.invalid(path, factor, detail);
            } else if !is_multiple(value, &factor) {
                self.should(path, value, format_args!("be a multiple of {text}"));
            }
        }
        for (bound, side, word) in [
            (keywords.minimum, std::cmp::Ordering::Greater, "greater"),
            (keywords.maximum, std::cmp::Ordering::Less, "less"),
        ] {
            let Some(Bound { limit, exclusive }) = bound else { continue };
            let order = match value {
                Value::Int(number) => Some(number.cmp(&(limit as i64))),
                _ => value.as_float().partial_cmp(&Some(limit)),
            };
            if !order.is_some_and(|order| order == side || order.is_eq() && !exclusive) {
                let or_equal = if exclusive { "" } else { " or equal to" };
                self.should(
                    path,
                    value,
                    format_args!("be {word} than{or_equal} {}", shown(&like_value(limit))),
                );
            }
        }
        self.score += 2;
    }

    fn enumeration(&mut self, allowed: &[Value], value: &Value, path: &Path) {
        let is_value = |candidate: &Value| match (value, candidate) {
            (Value::Float(number), Value::Int(whole)) => *number as i64 == *whole,
            _ => value.is_set() && value == candidate,
        };
        if !allowed.is_empty() && !allowed.iter().any(is_value) {
            let text = |value: &Value| value.as_str().map_or_else(|| shown_json(value), str::to_owned);
            self.problems.not_supported(path, value, &allowed.iter().map(text).collect::<Vec<_>>());
        }
    }

    fn list(&mut self, node: &Node, items: &[Value], old: Option<&Value>, path: &Path) {
        if let Some(item_node) = &node.items {
            let former = FormerItems::new(node, old);
            for (index, item) in items.iter().enumerate() {
                self.value(item_node, item, former.of(item), &path.index(index));
            }
        }
        self.count(&node.keywords().items, items.len(), "items", path);
        self.score += 2;
    }

    fn count(&mut self, size: &Size, count: usize, unit: &str, path: &Path) {
        if let Some(least) = size.unreached(count) {
            self.should(path, count, format_args!("have at least {least} {unit}"));
        }
        if let Some(most) = size.exceeded(count) {
            self.problems.too_many(path, count, most);
        }
    }

    fn object(&mut self, node: &Node, object: &Value, old: Option<&Value>, path: &Path) {
        let keywords = node.keywords();
        self.count(&keywords.properties, object.entries().count(), "properties", path);
        for (key, value) in object.entries() {
            if let Some(field) = node.field(key) {
                // The old object was relabelled as it was read, so its type is no excuse.
                let is_type = path.is_root() && matches!(key.as_str(), "apiVersion" | "kind");
                self.value(
                    field,
                    value,
                    old.and_then(|old| old.get(key)).filter(|_| !is_type),
                    &path.child(key),
                );
            } else if keywords.refuses_additional {
                self.problems.invalid(
                    path,
                    key,
                    format_args!("{path}.{key} in body is a forbidden property"),
                );
            }
        }
        for missing in node.schema.required.iter().filter(|key| object.get(key).is_none()) {
            self.problems.required(&path.child(missing), "");
        }
        self.score += 1;
    }
}

fn is_multiple(value: &Value, factor: &Value) -> bool {
    match (value, factor) {
        (Value::Int(number), Value::Int(factor)) => number % factor == 0,
        (Value::Float(number), Value::Float(factor)) => {
            let times = if *factor < 1.0 { 1.0 / factor * number } else { number / factor };
            // A little above a whole number is forgiven, and a little below is not.
            let is_near = times > 0.0 && times.fract() / (times + times.trunc()) < 1e-9;
            times.abs() < 2f64.powi(53) && (times.fract() == 0.0 || is_near)
        }
        _ => false,
    }
}

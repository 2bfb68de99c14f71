//! Values as the real server's messages show them: as JSON of its internal Go types, whose field names and
//! order are not those of the API.

use std::collections::HashMap;
use std::time::Duration;

use shakedown_objects::version::lines_of;
use shakedown_objects::{PerVersion, Value, shown_json};

/// After this long, a diff of huge objects settles for a coarser answer.
const DIFF_PATIENCE: Duration = Duration::from_millis(200);

static TYPES: PerVersion<HashMap<&str, Vec<Member>>> = PerVersion::new(|| {
    let mut types: HashMap<&str, Vec<Member>> = HashMap::new();
    let lines = lines_of(include_str!("internal_types.txt"));
    for (name, words) in lines.filter_map(|line| line.split_once(' ')) {
        let members = words.split(' ').flat_map(|word| match word.strip_prefix("...") {
            Some(embedded) => types[embedded].clone(),
            None => vec![Member::parse(word)],
        });
        types.insert(name, members.collect());
    }
    types
});

/// A value of the named type, or a list of them, on one line.
pub(crate) fn compact(type_name: &str, value: &Value) -> String {
    Writer { indented: false }.value(type_name, value, &Value::Null, 0)
}

/// A unified diff of two values of the named type.
pub(crate) fn diff(type_name: &str, old: &Value, new: &Value) -> String {
    let [old, new] =
        [old, new].map(|value| Writer { indented: true }.value(type_name, value, &Value::Null, 0) + "\n");
    similar::TextDiff::configure().timeout(DIFF_PATIENCE).diff_lines(&old, &new).unified_diff().to_string()
}

/// Reads what [`compact`] wrote for a type whose fields are named as in the API, but for their case.
pub(crate) fn with_api_names(value: &Value) -> Value {
    let lowered = |name: &str| {
        let mut letters = name.chars();
        letters.next().map(|first| first.to_ascii_lowercase()).into_iter().chain(letters).collect::<String>()
    };
    match value {
        Value::List(items) => items.iter().map(with_api_names).collect(),
        Value::Map(map) => {
            let set = map.iter().filter(|(_, value)| value.is_set());
            Value::Map(set.map(|(name, value)| (lowered(name), with_api_names(value))).collect())
        }
        scalar => scalar.clone(),
    }
}

#[derive(Clone)]
struct Member {
    name: &'static str,
    key: Option<&'static str>,
    type_name: &'static str,
    /// What stands for a missing value. With `None` the member is left out.
    absent: Option<Value>,
}

impl Member {
    fn parse(word: &'static str) -> Self {
        let bare = word.trim_end_matches(['?', '#', '!', '~']);
        let (named, type_name) = bare.split_once(':').unwrap_or((bare, ""));
        let (name, key) = named.split_once('=').map_or((named, None), |(name, key)| (name, Some(key)));
        let absent = match &word[bare.len()..] {
            "~" => None,
            "?" => Some(Value::Null),
            "#" => Some(0.into()),
            "!" => Some(false.into()),
            _ if type_name.is_empty() => Some("".into()),
            _ => Some(shakedown_objects::object! {}),
        };
        Member { name, key, type_name, absent }
    }

    fn find<'a>(&'a self, object: &'a Value, parent: &'a Value) -> Option<&'a Value> {
        let found = match self.key {
            Some(key) => Some(key.strip_prefix('^').map_or_else(|| object.at(key), |key| &parent[key])),
            None => {
                object.entries().find(|(key, _)| key.eq_ignore_ascii_case(self.name)).map(|(_, value)| value)
            }
        };
        found.filter(|value| value.is_set()).or(self.absent.as_ref())
    }
}

struct Writer {
    indented: bool,
}

impl Writer {
    fn value(&self, type_name: &str, value: &Value, parent: &Value, depth: usize) -> String {
        let entry = |name: &str, type_name: &str, child: &Value| {
            let space = if self.indented { " " } else { "" };
            format!("{}:{space}{}", shown_json(&name.into()), self.value(type_name, child, value, depth + 1))
        };
        match (value, TYPES.current().get(type_name)) {
            (Value::List(items), _) => self.enclose(
                '[',
                items.iter().map(|item| self.value(type_name, item, parent, depth + 1)),
                ']',
                depth,
            ),
            (Value::Map(_), Some(members)) => {
                let entries = members.iter().filter_map(|member| {
                    Some(entry(member.name, member.type_name, member.find(value, parent)?))
                });
                self.enclose('{', entries, '}', depth)
            }
            (Value::Map(map), None) => {
                self.enclose('{', map.iter().map(|(key, child)| entry(key, "", child)), '}', depth)
            }
            _ => shown_json(value),
        }
    }

    fn enclose(&self, open: char, parts: impl Iterator<Item = String>, close: char, depth: usize) -> String {
        let parts: Vec<_> = parts.collect();
        if !self.indented || parts.is_empty() {
            return format!("{open}{}{close}", parts.join(","));
        }
        let margin = format!("\n{}", " ".repeat(depth));
        format!("{open}{margin} {}{margin}{close}", parts.join(&format!(",{margin} ")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_type_that_is_named_is_described() {
        for member in TYPES.current().values().flatten() {
            assert!(
                member.type_name.is_empty() || TYPES.current().contains_key(member.type_name),
                "{}",
                member.type_name
            );
        }
    }
}

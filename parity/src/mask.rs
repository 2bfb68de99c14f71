//! Hides what no two servers share.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use shakedown_objects::{Map, Value};

static UID: LazyLock<Regex> = LazyLock::new(|| pattern("[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"));
static TIME: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?-u)20[2-9]\d-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?Z"));
static SERVICE_IP: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?-u)\b10\.0\.0\.\d+\b"));
static SERVICE_IPV6: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?-u)\bfd00:10::[0-9a-f:]+\b"));
static LOCAL_PORT: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?-u)127\.0\.0\.1:\d{5}"));
const OPAQUE_KEYS: [&str; 3] = ["continue", "nodePort", "healthCheckNodePort"];
const GENERATED_SUFFIX_LENGTH: usize = 5;

pub(crate) fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

/// Masks one server's answers to one sequence of requests. UIDs and resource versions are numbered as
/// they appear, which keeps the knowledge of which are equal.
pub struct Masker {
    tag: String,
    uids: Vec<String>,
    versions: Vec<String>,
}

impl Masker {
    /// `tag` is the fresh word that the requests use in names, such as their namespace.
    pub fn new(tag: &str) -> Self {
        Self { tag: tag.into(), uids: Vec::new(), versions: Vec::new() }
    }

    pub fn mask(&mut self, value: &Value) -> Value {
        match value {
            Value::String(text) => self.text(text).into(),
            Value::List(items) => items.iter().map(|item| self.mask(item)).collect(),
            Value::Map(map) => map
                .iter()
                .map(|(key, entry)| (self.text(key), self.entry(value, key, entry)))
                .collect::<Map>()
                .into(),
            scalar => scalar.clone(),
        }
    }

    fn entry(&mut self, parent: &Value, key: &str, value: &Value) -> Value {
        let (text, prefix) = (value.text(), parent["generateName"].text());
        match key {
            _ if OPAQUE_KEYS.contains(&key) && (!text.is_empty() || value.int() != 0) => {
                format!("<{key}>").into()
            }
            "resourceVersion" if !text.is_empty() => match parent.get("uid") {
                Some(_) => format!("<rv{}>", number(&mut self.versions, text)).into(),
                None => "<rv>".into(),
            },
            "name"
                if !prefix.is_empty()
                    && text.strip_prefix(prefix).map(str::len) == Some(GENERATED_SUFFIX_LENGTH) =>
            {
                self.text(&format!("{prefix}<suffix>")).into()
            }
            "managedFields" => in_stable_order(self.mask(value)),
            _ => self.mask(value),
        }
    }

    fn text(&mut self, text: &str) -> String {
        let text = text.replace(&self.tag, "<id>");
        let text = LOCAL_PORT.replace_all(&text, "127.0.0.1:<port>");
        let text =
            UID.replace_all(&text, |uid: &Captures| format!("<uid{}>", number(&mut self.uids, &uid[0])));
        let text = SERVICE_IPV6.replace_all(&text, "<ipv6>");
        SERVICE_IP.replace_all(&TIME.replace_all(&text, "<time>"), "<ip>").into_owned()
    }
}

fn number(seen: &mut Vec<String>, text: &str) -> usize {
    let position = seen.iter().position(|known| known == text);
    1 + position.unwrap_or_else(|| {
        seen.push(text.into());
        seen.len() - 1
    })
}

/// The real server orders managers by the second in which they wrote.
fn in_stable_order(mut managers: Value) -> Value {
    managers.items_mut().sort_by_cached_key(Value::to_string);
    managers
}

#[cfg(test)]
mod tests {
    use shakedown_objects::yaml;

    use super::*;

    #[test]
    fn what_varies_is_hidden_and_equality_is_kept() {
        let answer = "
            - {uid: 99999999-0000-0000-0000-000000000000, resourceVersion: '70', namespace: p1}
            - {uid: 11111111-0000-0000-0000-000000000000, resourceVersion: '9', name: a-x7k2q, generateName: a-}
            - {uid: 99999999-0000-0000-0000-000000000000, resourceVersion: '70', name: a-x, generateName: a-}
            - {resourceVersion: '70', continue: '', nodePort: 30001, p1: 10.0.0.7 at 2030-01-02T03:04:05.6Z}
            - {managedFields: [{manager: b}, {manager: a}], address: 110.0.0.7}";
        let masked = "
            - {uid: <uid1>, resourceVersion: <rv1>, namespace: <id>}
            - {uid: <uid2>, resourceVersion: <rv2>, name: a-<suffix>, generateName: a-}
            - {uid: <uid1>, resourceVersion: <rv1>, name: a-x, generateName: a-}
            - {resourceVersion: <rv>, continue: '', nodePort: <nodePort>, <id>: <ip> at <time>}
            - {managedFields: [{manager: a}, {manager: b}], address: 110.0.0.7}";
        assert_eq!(Masker::new("p1").mask(&yaml::parse(answer).unwrap()), yaml::parse(masked).unwrap());
    }
}

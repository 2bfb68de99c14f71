//! Other values for a number, a switch or a text, that fit what the field means.

use std::sync::LazyLock;

use base64::prelude::{BASE64_STANDARD, Engine};
use regex::Regex;
use shakedown_objects::Value;

/// From the likeliest to give an operator work that it can do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sort {
    Scale,
    /// An image or a version.
    Image,
    /// Another value whose meaning is known.
    Plain,
    /// A text that the operator may parse.
    Text,
    Removal,
    /// The same in a schema that requires nothing at all, and so may only have failed to require this.
    DoubtfulRemoval,
    /// It names something that may not exist.
    Reference,
    /// The schema allows it, and an operator can hardly use it.
    Bad,
}

const COUNTS: [&str; 9] =
    ["replicas", "size", "instances", "count", "members", "parallelism", "nodes", "shards", "workers"];
const PERIODS: [&str; 7] = ["seconds", "timeout", "interval", "period", "duration", "ttl", "delay"];
/// The ends of the names of fields that lead to something else, which has to exist.
const REFERENCES: [&str; 18] = [
    "name",
    "names",
    "ref",
    "secret",
    "secrets",
    "class",
    "account",
    "namespace",
    "namespaces",
    "configmap",
    "url",
    "uri",
    "host",
    "endpoint",
    "address",
    "path",
    "key",
    "source",
];
const WORD: &str = "varied";
const NONSENSE: &str = "not valid!";

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is valid")
}

/// A quantity, a duration or a percentage.
static AMOUNT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(\d{1,9})((\.\d+)?([KMGTPE]i|[kKMGTPEmshd%]|ms)|(?:[hms]\d+)+[ms]|)$"));
static VERSION: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(v?(?:\d+\.)*)(\d{1,9})([-+].*)?$"));
static PLAIN: LazyLock<Regex> = LazyLock::new(|| pattern(r"^[\p{L}][\p{L}\d ,.!_-]*$"));

pub(crate) struct Scalar<'a> {
    /// In lower case. For an item of a list it is the list's.
    pub name: &'a str,
    /// That of the map which it is in.
    pub parent: &'a str,
    pub current: &'a Value,
    pub schema: &'a Value,
}

impl Scalar<'_> {
    /// The first is the likeliest to be accepted.
    pub fn others(&self) -> Vec<(Sort, Value)> {
        let Scalar { current, schema, .. } = *self;
        let mut others = match (schema["enum"].as_list(), current, schema["type"].text()) {
            (Some(choices), ..) => {
                let others = choices.iter().filter(|choice| !choice.is_empty() && *choice != current);
                others.take(3).map(|choice| (Sort::Plain, choice.clone())).collect()
            }
            (_, Value::Bool(flag), _) => vec![(Sort::Plain, (!flag).into())],
            (_, Value::Null, "boolean") => vec![(Sort::Plain, (!schema["default"].is_true()).into())],
            (_, Value::Int(_), _) | (_, Value::Null, "integer" | "number") => self.numbers(),
            (_, Value::String(text), _) => self.texts(text),
            (_, Value::Null, _) => self.first_texts(),
            _ => Vec::new(),
        };
        others.retain(|(_, other)| other != current && *other != schema["default"] && fits(other, schema));
        others
    }

    fn ends_with(&self, endings: &[&str]) -> bool {
        endings.iter().any(|ending| self.name.ends_with(ending))
    }

    fn numbers(&self) -> Vec<(Sort, Value)> {
        let (is_a_count, step) = (self.ends_with(&COUNTS), self.schema["multipleOf"].as_int().unwrap_or(1));
        let sort = if is_a_count { Sort::Scale } else { Sort::Plain };
        let Some(current) = self.current.as_int().or(self.schema["default"].as_int()) else {
            let usual = if self.ends_with(&["port"]) {
                8443
            } else {
                [2, 600][usize::from(self.ends_with(&PERIODS))]
            };
            let least = self.schema["minimum"].as_int().map_or(usual, |least| least.saturating_add(1));
            return vec![(
                sort,
                usual.max(least).min(self.schema["maximum"].as_int().unwrap_or(i64::MAX)).into(),
            )];
        };
        let (more, fewer) = (current.saturating_add(step), current.saturating_sub(step));
        let needs_fewer = fewer > 0 && (is_a_count || !fits(&more.into(), self.schema));
        let mut numbers = vec![(sort, more.into())];
        numbers.extend(needs_fewer.then(|| (sort, fewer.into())));
        numbers.extend([0, -1].map(|bad| (Sort::Bad, bad.into())));
        numbers
    }

    fn is_base64(&self, text: &str) -> bool {
        let decodes = || BASE64_STANDARD.decode(text).is_ok_and(|bytes| str::from_utf8(&bytes).is_ok());
        self.schema["format"] == "byte" || self.parent.ends_with("data") && !text.is_empty() && decodes()
    }

    fn texts(&self, text: &str) -> Vec<(Sort, Value)> {
        let (sort, other) = if self.is_base64(text) {
            (Sort::Plain, Some(BASE64_STANDARD.encode(WORD)))
        } else if self.ends_with(&["image"]) {
            (Sort::Image, next_image(text))
        } else if self.ends_with(&["version", "tag"]) && self.name != "apiversion" {
            (Sort::Image, next_version(text))
        } else if let Some(parts) = AMOUNT.captures(text) {
            let number = parts[1].parse::<u64>().unwrap_or(0);
            (Sort::Plain, Some(format!("{}{}", if number > 0 { number * 2 } else { 1 }, &parts[2])))
        } else if self.ends_with(&["schedule", "cron"]) {
            (Sort::Plain, Some("7 3 * * *".to_owned()))
        } else if self.name.starts_with("kubernetes.io/") {
            // Any other value would leave pods with no node.
            return Vec::new();
        } else {
            let is_a_choice =
                self.ends_with(&["type", "kind", "mode", "policy", "operator", "effect", "protocol"]);
            let sort = if self.ends_with(&REFERENCES) { Sort::Reference } else { Sort::Text };
            (sort, (PLAIN.is_match(text) && !is_a_choice).then(|| WORD.to_owned()))
        };
        let is_parsed = other.as_ref().is_none_or(|other| other != WORD);
        let bad = is_parsed.then(|| (Sort::Bad, NONSENSE.into()));
        other.map(|other| (sort, other.into())).into_iter().chain(bad).collect()
    }

    /// For a field that is not set.
    fn first_texts(&self) -> Vec<(Sort, Value)> {
        if let Some(default) = self.schema["default"].as_str() {
            return self.texts(default);
        }
        let (sort, text) = match self.schema["format"].text() {
            "byte" => (Sort::Plain, "dmFyaWVk"),
            "duration" => (Sort::Plain, "10m"),
            "" if self.ends_with(&["image"]) => (Sort::Image, "example.com/varied:1.0.0"),
            "" if self.ends_with(&["pullpolicy"]) => (Sort::Plain, "Always"),
            "" if self.ends_with(&["servicetype"]) || (self.parent, self.name) == ("service", "type") => {
                (Sort::Plain, "NodePort")
            }
            "" if self.ends_with(&["loglevel"]) => (Sort::Plain, "debug"),
            "" if self.ends_with(&["storage", "memory", "size"]) => (Sort::Plain, "2Gi"),
            "" if self.ends_with(&["cpu"]) => (Sort::Plain, "200m"),
            "" if self.ends_with(&PERIODS) => (Sort::Plain, "10m"),
            "" if self.ends_with(&["schedule", "cron"]) => (Sort::Plain, "7 3 * * *"),
            "" if self.schema["x-kubernetes-int-or-string"].is_true() => {
                return vec![(Sort::Plain, 1.into())];
            }
            "" if self.ends_with(&REFERENCES) => (Sort::Reference, WORD),
            "" => (Sort::Text, WORD),
            _ => return Vec::new(),
        };
        vec![(sort, text.into())]
    }
}

fn next_version(text: &str) -> Option<String> {
    let parts = VERSION.captures(text)?;
    Some(format!(
        "{}{}{}",
        &parts[1],
        parts[2].parse::<u64>().ok()? + 1,
        parts.get(3).map_or("", |it| it.as_str())
    ))
}

fn next_image(image: &str) -> Option<String> {
    let (repository, tag) =
        image.rsplit_once(':').filter(|(_, tag)| !tag.contains('/')).unwrap_or((image, ""));
    (!image.contains('@'))
        .then(|| format!("{repository}:{}", next_version(tag).unwrap_or("1.0.1".to_owned())))
}

/// Spares a run for what is plain to see. The server has the last word.
fn fits(value: &Value, schema: &Value) -> bool {
    let number = value.as_float();
    let matches = |text| Regex::new(schema["pattern"].text()).map_or(true, |pattern| pattern.is_match(text));
    number.zip(schema["minimum"].as_float()).is_none_or(|(number, least)| number >= least)
        && number.zip(schema["maximum"].as_float()).is_none_or(|(number, most)| number <= most)
        && value.as_str().filter(|_| schema["pattern"].is_set()).is_none_or(matches)
}

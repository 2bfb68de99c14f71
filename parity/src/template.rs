//! The parts of a case as they are written, with `${name}` still in them.

use std::collections::HashMap;
use std::fmt;
use std::sync::LazyLock;

use anyhow::{Context, Result};
use regex::Regex;
use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use shakedown_objects::Value;

use crate::mask::pattern;

static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| pattern(r"\$\{([a-zA-Z0-9_]+)\}"));

/// What each `${name}` stands for.
pub type Names = HashMap<String, Value>;

/// Unlike a [`Value`] it keeps the order of keys, which the order of the server's complaints follows.
#[derive(Debug, serde::Deserialize)]
#[serde(untagged)]
pub enum Template {
    Map(Entries),
    List(Vec<Template>),
    Text(String),
    Scalar(serde_json::Value),
}

#[derive(Debug, Default)]
pub struct Entries(pub Vec<(String, Template)>);

impl Template {
    /// As JSON. A string that is nothing but `${name}` takes the named value whole.
    pub fn fill(&self, names: &Names) -> Result<String> {
        Ok(match self {
            Self::Scalar(scalar) => scalar.to_string(),
            Self::Text(text) => match PLACEHOLDER.captures(text) {
                Some(found) if found[0] == *text => named(names, &found[1])?.to_string(),
                _ => Value::from(fill_text(text, names)?).to_string(),
            },
            Self::List(items) => {
                format!(
                    "[{}]",
                    items.iter().map(|item| item.fill(names)).collect::<Result<Vec<_>>>()?.join(", ")
                )
            }
            Self::Map(Entries(entries)) => {
                let entry = |(key, value): &(String, Template)| {
                    Ok(format!("{}: {}", Value::from(fill_text(key, names)?), value.fill(names)?))
                };
                format!("{{{}}}", entries.iter().map(entry).collect::<Result<Vec<_>>>()?.join(", "))
            }
        })
    }
}

pub fn fill_text(text: &str, names: &Names) -> Result<String> {
    let (mut filled, mut done) = (String::new(), 0);
    for found in PLACEHOLDER.captures_iter(text) {
        filled += &text[done..found.get_match().start()];
        match named(names, &found[1])? {
            Value::String(text) => filled += text,
            other => filled += &other.to_string(),
        }
        done = found.get_match().end();
    }
    Ok(filled + &text[done..])
}

fn named<'a>(names: &'a Names, name: &str) -> Result<&'a Value> {
    names.get(name).with_context(|| format!("no earlier step saved ${{{name}}}"))
}

impl<'de> Deserialize<'de> for Entries {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'de> Visitor<'de> for Entries {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a map")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some((key, value)) = map.next_entry::<Value, _>()? {
            self.0.push((key.as_str().map_or_else(|| key.to_string(), String::from), value));
        }
        Ok(self)
    }
}

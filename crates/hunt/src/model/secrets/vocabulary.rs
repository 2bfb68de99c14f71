//! The words that a report must be able to show: the names of objects, kinds and fields.

use std::collections::HashSet;

use shakedown_objects::Value;
use shakedown_objects::nesting::deeper;

#[derive(Default)]
pub(super) struct Vocabulary(HashSet<Vec<u8>>);

fn words(text: &[u8]) -> impl Iterator<Item = Vec<u8>> {
    let words = text.split(|byte| byte.is_ascii() && !byte.is_ascii_alphanumeric());
    words.filter(|word| !word.is_empty()).map(<[u8]>::to_ascii_lowercase)
}

impl Vocabulary {
    pub fn of<'a>(objects: impl IntoIterator<Item = &'a Value>) -> Vocabulary {
        let mut vocabulary = Vocabulary::default();
        for object in objects {
            let plural = format!("{}s", object.kind());
            [object.name(), object.namespace(), object.kind(), &plural, object.api_version()]
                .iter()
                .for_each(|name| vocabulary.add(name));
            vocabulary.add_keys(object);
            if object.kind() == "Service" {
                vocabulary.add("svc.cluster.local");
            }
        }
        vocabulary
    }

    fn add(&mut self, name: &str) {
        self.0.extend(words(name.as_bytes()));
    }

    fn add_keys(&mut self, value: &Value) {
        for (key, field) in value.entries().filter(|(key, _)| *key != "managedFields") {
            self.add(key);
            deeper(|| self.add_keys(field));
        }
        value.items().iter().for_each(|item| deeper(|| self.add_keys(item)));
    }

    /// Whether a text has words, and no others than these.
    pub fn covers(&self, text: &[u8]) -> bool {
        words(text).next().is_some() && words(text).all(|word| self.0.contains(&word))
    }
}

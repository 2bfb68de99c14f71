//! What the names, UIDs and addresses that a cluster made up stand for.

use std::borrow::Cow;
use std::collections::HashMap;

use shakedown_objects::Value;

use crate::model::masks::{Clock, stable_name};
use crate::model::target::label;

#[derive(Default)]
pub(super) struct Aliases {
    /// The fields are for comparing two runs, and not two versions of an object in one.
    pub is_across_runs: bool,
    uids: HashMap<String, String>,
    /// Longest first, so that one address is never taken for the start of another.
    words: Vec<(String, String)>,
}

impl Aliases {
    pub fn of<'a>(objects: impl Iterator<Item = &'a Value>) -> Self {
        let mut aliases = Aliases { is_across_runs: true, ..Aliases::default() };
        for object in objects {
            let name = stable_name(object);
            let label = label(object.kind(), object.namespace(), &name);
            aliases.uids.insert(object.uid().to_owned(), format!("<uid of {label}>"));
            let addresses = match object.kind() {
                "Service" => {
                    object.at("spec.clusterIPs").texts().filter(|address| *address != "None").collect()
                }
                "Pod" => object.at("status.podIP").as_str().into_iter().collect(),
                _ => Vec::new(),
            };
            aliases.words.extend(
                addresses.into_iter().map(|address| (address.to_owned(), format!("<address of {label}>"))),
            );
            if name.ends_with('*') {
                aliases.words.push((object.name().to_owned(), name));
            }
        }
        aliases.words.sort_by_key(|(word, _)| std::cmp::Reverse(word.len()));
        aliases
    }

    /// Masks a text of an object.
    pub fn mask<'a>(&self, text: &'a str, object: &Value) -> Cow<'a, str> {
        let mut text = Cow::Borrowed(text);
        for (word, alias) in &self.words {
            if word.len() <= text.len() && text.contains(word) {
                text = text.replace(word, alias).into();
            }
        }
        match Clock(object).mask(&text, |uid| self.uids.get(uid).cloned()) {
            Cow::Owned(masked) if masked != text => masked.into(),
            _ => text,
        }
    }
}

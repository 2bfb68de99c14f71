//! Keeps secrets out of all that is shown or saved, wherever a program has copied them to and however it spells them.
//!
//! A secret is cut into [`pieces`], and a text is looked at in each of its [`readings`]. Whatever spells a piece is
//! replaced, unless it is made of the cluster's public [`vocabulary`].

mod pieces;
mod readings;
#[cfg(test)]
mod tests;
mod vocabulary;

use std::collections::{BTreeMap, HashMap};
use std::hash::{BuildHasher, RandomState};
use std::ops::Range;
use std::sync::{Arc, LazyLock, OnceLock};

use aho_corasick::AhoCorasick;
use base64::prelude::{BASE64_STANDARD, Engine};
use regex::{Captures, Regex};
use shakedown_objects::{Str, Value, json};

use crate::model::error::Error;
use crate::model::text::Line;
use pieces::Fit;
use vocabulary::Vocabulary;

/// What stands for a secret, or the end of the text.
static STAND_IN: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"<secret [$\w]+>|\z").expect("the pattern is valid"));

/// Tells secrets apart within this process, and says nothing of them outside it.
pub(crate) fn fingerprint(secret: &[u8]) -> String {
    static KEY: LazyLock<RandomState> = LazyLock::new(RandomState::new);
    format!("<secret {:08x}>", KEY.hash_one(secret) as u32)
}

/// Where a secret or an object comes from.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Source {
    /// A variable of the user's environment.
    Variable(Str),
    /// The scenario, or the cluster as it was found.
    Given,
    /// A controller made it up during the run.
    Made,
}

/// What has been learned so far. It hides nothing until it becomes [`Secrets`].
#[derive(Clone, Default)]
pub(crate) struct Learned {
    values: BTreeMap<Vec<u8>, Source>,
    objects: Vec<(Value, Source)>,
}

impl Learned {
    /// A value keeps the source from which it was first learned.
    pub fn add(&mut self, secret: impl Into<Vec<u8>>, source: &Source) {
        self.values.entry(secret.into()).or_insert_with(|| source.clone());
    }

    /// Takes any object, stored or as a manifest gives it.
    pub fn note(&mut self, object: &Value, source: &Source) {
        self.objects.push((object.clone(), source.clone()));
        if object.kind() == "Secret" {
            self.note_contents(object, source);
        }
    }

    /// Takes a Secret, a list or table of them, or a patch of one.
    pub fn note_contents(&mut self, secret: &Value, source: &Source) {
        secret["stringData"].entries().for_each(|(_, text)| self.add(spelled(text), source));
        for encoded in secret["data"].entries().map(|(_, value)| spelled(value)) {
            self.add(BASE64_STANDARD.decode(&encoded).unwrap_or(encoded.into()), source);
        }
        let applied = secret.annotations()["kubectl.kubernetes.io/last-applied-configuration"].as_str();
        if let Some(Ok(mut applied)) = applied.map(|text| json::parse(text.as_bytes())) {
            applied.remove("metadata");
            self.note_contents(&applied, source);
        }
        let rows = secret["rows"].items().iter().map(|row| &row["object"]);
        secret["items"].items().iter().chain(rows).for_each(|item| self.note_contents(item, source));
        for operation in secret.items() {
            let mut patch = Value::default();
            match operation["path"].text().splitn(3, '/').collect::<Vec<_>>()[..] {
                ["", part] => patch[part] = operation["value"].clone(),
                ["", part, key] => patch[part][key] = operation["value"].clone(),
                _ => {}
            }
            self.note_contents(&patch, source);
        }
    }

    /// Secrets that also hide all that `earlier` does, without indexing that again.
    pub fn beside(mut self, earlier: Option<&Secrets>) -> Secrets {
        let earlier = earlier.map(|secrets| secrets.0.clone()).unwrap_or_default();
        self.values.retain(|value, _| earlier.iter().all(|layer| !layer.learned.values.contains_key(value)));
        let own = Layer { learned: self, index: OnceLock::new(), vocabularies: OnceLock::new() };
        Secrets([earlier, vec![own.into()]].concat())
    }
}

/// A manifest may give a number where the server wants text, and the refusal then quotes it.
fn spelled(value: &Value) -> String {
    value
        .as_str()
        .map_or_else(|| if value.is_null() { String::new() } else { value.to_string() }, str::to_owned)
}

struct Layer {
    learned: Learned,
    index: OnceLock<Index>,
    /// That of the given objects, and that of all.
    vocabularies: OnceLock<[Vocabulary; 2]>,
}

struct Index {
    finder: AhoCorasick,
    /// For each of its patterns, where it counts and the position of its secret.
    pieces: Vec<(Fit, usize)>,
    /// What stands for each secret, and whether a controller made it up.
    secrets: Vec<(String, bool)>,
}

impl Layer {
    fn index(&self) -> &Index {
        self.index.get_or_init(|| {
            let (mut pieces, mut secrets) = (HashMap::new(), Vec::new());
            for (position, (value, source)) in self.learned.values.iter().enumerate() {
                pieces::for_each(value, &mut |piece, fit| {
                    _ = pieces.entry((piece.to_vec(), fit)).or_insert(position)
                });
                let name = match source {
                    Source::Variable(name) => format!("<secret ${name}>"),
                    _ => fingerprint(value),
                };
                secrets.push((name, *source == Source::Made));
            }
            let finder = AhoCorasick::new(pieces.keys().map(|(piece, _)| piece));
            Index {
                finder: finder.expect("a history is too small to overflow it"),
                pieces: pieces.into_iter().map(|((_, fit), secret)| (fit, secret)).collect(),
                secrets,
            }
        })
    }

    /// A controller's own Secret may hold the name of its Service. A user's password in a name is still a password.
    fn is_public(&self, text: &[u8], in_a_made_secret: bool) -> bool {
        let of = |with_the_made: bool| {
            let objects =
                self.learned.objects.iter().filter(|(_, source)| with_the_made || *source != Source::Made);
            Vocabulary::of(objects.map(|(object, _)| object))
        };
        self.vocabularies.get_or_init(|| [false, true].map(of))[usize::from(in_a_made_secret)].covers(text)
    }
}

#[derive(Clone, Default)]
pub(crate) struct Secrets(Vec<Arc<Layer>>);

impl Secrets {
    /// Those of several runs as one.
    pub fn of_all<'a>(runs: impl IntoIterator<Item = &'a Secrets>) -> Secrets {
        let mut all = Learned::default();
        for Layer { learned, .. } in runs.into_iter().flat_map(|run| &run.0).map(AsRef::as_ref) {
            learned.values.iter().for_each(|(value, source)| all.add(value.clone(), source));
            all.objects.extend(learned.objects.iter().cloned());
        }
        all.beside(None)
    }

    /// The parts of a text that give a secret away, in order, each with what stands for it.
    fn found_in(&self, text: &str) -> Vec<(Range<usize>, &str)> {
        let mut found = Vec::new();
        readings::for_each(text.as_bytes(), |reading| {
            for Index { finder, pieces, secrets } in self.0.iter().map(|layer| layer.index()) {
                for hit in finder.find_overlapping_iter(reading.bytes) {
                    let (fit, secret) = pieces[hit.pattern()];
                    let (name, is_made) = &secrets[secret];
                    let is_public =
                        |words: &[u8]| self.0.iter().any(|layer| layer.is_public(words, *is_made));
                    if fit.holds(reading, hit.range(), is_public) {
                        let part = reading.origin(pieces::widened(reading.bytes, hit.range()));
                        let part = text.floor_char_boundary(part.start)..text.ceil_char_boundary(part.end);
                        found.push((part, name.as_str()));
                    }
                }
            }
        });
        found.sort_by_key(|(part, _)| (part.start, std::cmp::Reverse(part.end)));
        found.dedup_by(|(next, _), (kept, _)| {
            let touches = next.start <= kept.end;
            kept.end = if touches { kept.end.max(next.end) } else { kept.end };
            touches
        });
        found
    }

    pub fn show_in(&self, text: &str) -> bool {
        self.hidden(text) != text
    }

    pub fn hidden(&self, text: &str) -> String {
        // A password may well be `secret`.
        let (mut hidden, mut copied) = (String::new(), 0);
        for stand_in in STAND_IN.find_iter(text) {
            let (between, mut shown) = (&text[copied..stand_in.start()], 0);
            for (part, name) in self.found_in(between) {
                hidden.extend([&between[shown..part.start], name]);
                shown = part.end;
            }
            hidden.extend([&between[shown..], stand_in.as_str()]);
            copied = stand_in.end();
        }
        hidden
    }

    pub fn starred(&self, text: &str) -> String {
        STAND_IN
            .replace_all(&self.hidden(text), |found: &Captures| if found[0].is_empty() { "" } else { "*" })
            .into_owned()
    }

    pub fn hidden_in_line(&self, line: Line) -> Line {
        Line { text: self.hidden(&line.text), ..line }
    }

    pub fn hidden_in_error(&self, error: Error) -> Error {
        match error {
            Error::Mistake { place, cause } => place.mistake(self.hidden(&cause)),
            Error::Program { place, cause, output } => {
                place.failed(self.hidden(&cause), self.hidden(&output))
            }
            Error::Machine(cause) => Error::Machine(self.hidden(&cause)),
        }
    }
}

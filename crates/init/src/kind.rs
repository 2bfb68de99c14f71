//! The kinds that scenarios can be about.

use std::cmp::Reverse;

use shakedown_objects::{Value, builtin, split_api_version};

use crate::install::is_definition;
use crate::tree::{Tree, is_aside};
use crate::{Choices, Error, Result};

#[derive(Clone)]
pub(crate) struct Kind {
    pub kind: String,
    pub plural: String,
    /// Of the version that is stored, which needs no conversion.
    pub api_version: String,
    pub is_namespaced: bool,
    /// With its group, if another kind has the same name.
    pub written: String,
    /// Its CRD, and null for one that is built in.
    pub definition: Value,
    /// How many of the project's files hold one, apart from those of tests and docs.
    pub samples: usize,
}

impl Kind {
    /// Those that some objects define. The one with the most samples is first.
    pub fn all_among<'a>(objects: impl IntoIterator<Item = &'a Value>, tree: &Tree) -> Vec<Kind> {
        let mut definitions = Vec::from_iter(objects.into_iter().filter(|object| is_definition(object)));
        definitions.sort_by_key(|definition| definition.name());
        definitions.dedup_by_key(|definition| definition.name().to_owned());
        let mut kinds = Vec::from_iter(definitions.iter().map(|it| Kind::defined_by(it, &definitions)));
        let files = |kind: &Kind| {
            let files = tree.with_samples().filter(|file| file.objects.iter().any(|it| kind.is_of(it)));
            Vec::from_iter(files.map(|file| is_aside(&file.path)))
        };
        kinds.iter_mut().for_each(|kind| kind.samples = files(kind).iter().filter(|aside| !**aside).count());
        kinds.sort_by_cached_key(|kind| Reverse((kind.samples, files(kind).len())));
        kinds
    }

    fn defined_by(definition: &Value, all: &[&Value]) -> Kind {
        let (spec, name) = (&definition["spec"], definition.at("spec.names.kind").text());
        let usual = spec["versions"]
            .items()
            .iter()
            .max_by_key(|it| (it["served"].is_true(), it["storage"].is_true()));
        let others = all.iter().map(|other| other.at("spec.names.kind").text());
        let names = builtin::resources().iter().map(|facts| facts.kind.as_str()).chain(others);
        let is_unique = names.filter(|other| *other == name).count() == 1;
        Kind {
            kind: name.to_owned(),
            plural: spec.at("names.plural").text().to_owned(),
            api_version: format!("{}/{}", spec["group"].text(), usual.map_or("", |it| it["name"].text())),
            is_namespaced: spec["scope"] != "Cluster",
            written: if is_unique { name.to_owned() } else { format!("{name}.{}", spec["group"].text()) },
            definition: definition.clone(),
            samples: 0,
        }
    }

    pub fn built_in(object: &Value) -> Option<Kind> {
        let mut all = builtin::resources().iter();
        let facts =
            all.find(|facts| facts.kind == object.kind() && facts.api_version() == object.api_version())?;
        Some(Kind {
            kind: facts.kind.to_string(),
            plural: facts.plural.to_string(),
            api_version: object.api_version().to_owned(),
            is_namespaced: facts.namespaced,
            written: facts.kind.to_string(),
            definition: Value::Null,
            samples: 0,
        })
    }

    pub fn group(&self) -> &str {
        split_api_version(&self.api_version).0
    }

    pub fn is_of(&self, object: &Value) -> bool {
        object.kind() == self.kind && split_api_version(object.api_version()).0 == self.group()
    }

    /// The entry of its CRD for the version that an object is written in.
    pub fn version_of(&self, object: &Value) -> &Value {
        shakedown_specs::version_of(object, &self.definition)
    }

    fn is_called(&self, wanted: &str) -> bool {
        [&self.kind, &self.plural, self.definition.name()]
            .iter()
            .any(|name| name.eq_ignore_ascii_case(wanted))
    }
}

/// Those that `--kind` and `--sample` leave. There is at least one.
pub(crate) fn chosen(all: Vec<Kind>, choices: &Choices) -> Result<Vec<Kind>> {
    if all.is_empty() {
        return Err(Error(
            "found no CustomResourceDefinition, in a file or from a binary that prints one. If the project generates \
             them (`make manifests`), do that first. A controller of built-in kinds has to be run, to see what it watches"
                .to_owned(),
        ));
    }
    let given = choices.sample.as_ref().map(|path| shakedown_hunt::objects::in_file(path)).transpose()?;
    let is_wanted = |kind: &&Kind| {
        choices.kind.as_ref().is_none_or(|wanted| kind.is_called(wanted))
            && given.as_ref().is_none_or(|objects| objects.iter().any(|object| kind.is_of(object)))
    };
    let most = if choices.kind.is_some() || given.is_some() { 1 } else { usize::MAX };
    let chosen = Vec::from_iter(all.iter().filter(is_wanted).take(most).cloned());
    if chosen.is_empty() {
        let wanted = choices.kind.as_ref().map_or("custom resource".to_owned(), |kind| format!("`{kind}`"));
        let place =
            choices.sample.as_ref().map_or("the project".to_owned(), |path| path.display().to_string());
        let kinds = Vec::from_iter(all.iter().map(|it| it.kind.as_str())).join(", ");
        return Err(Error(format!("{place} has no {wanted}; the project's kinds are {kinds}")));
    }
    Ok(chosen)
}

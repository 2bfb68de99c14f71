//! Where the objects of `setup` and of `apply` steps come from.

use std::path::PathBuf;

use shakedown_objects::{Value, builtin, split_api_version};

use super::{Manifest, Program, manifests};
use crate::model::catalog::is_written_as;
use crate::model::error::{Error, Place, Result, suggestion};
use crate::model::world::DEFINITION;

/// The names of the file that makes a folder a kustomization.
pub const KUSTOMIZATIONS: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

#[derive(Clone)]
pub(crate) struct Source {
    pub origin: Origin,
    /// Kinds, which the cluster need not know.
    pub skip: Vec<String>,
    pub place: Place,
}

#[derive(Clone)]
pub(crate) enum Origin {
    /// In the scenario or in files, so they have been read with it.
    Written(Vec<Manifest>),
    Kustomization(PathBuf),
    Command(Program),
}

impl Origin {
    pub fn at(path: PathBuf, named_at: &Place) -> Result<Origin> {
        if !KUSTOMIZATIONS.iter().any(|name| path.join(name).is_file()) {
            return manifests::read(&path, named_at).map(Origin::Written);
        }
        std::path::absolute(path).map(Origin::Kustomization).map_err(Error::machine("find a kustomization"))
    }
}

impl Source {
    /// Those of its objects that are not skipped.
    pub fn selected(&self, all: Vec<Manifest>) -> Result<Vec<Manifest>> {
        let Source { skip, place, .. } = self;
        let mut kept = all.clone();
        for written in skip {
            kept.retain(|manifest| !is_of_kind(&manifest.object, written, &all));
            check_spelling(written, &all).map_err(|cause| place.mistake(cause))?;
        }
        Ok(kept)
    }
}

/// A kind is written as for kubectl. Its plural and short names are known if it is built in or defined among `all`.
fn is_of_kind(object: &Value, written: &str, all: &[Manifest]) -> bool {
    let (kind, (group, version)) = (object.kind(), split_api_version(object.api_version()));
    let mut nouns = vec![kind];
    for facts in builtin::resources().iter().filter(|facts| facts.kind == kind && facts.group == group) {
        nouns.extend(facts.short_names.iter().chain([&facts.plural]).map(|noun| noun.as_str()));
    }
    let definitions = all.iter().map(|manifest| &manifest.object).filter(|other| other.kind() == DEFINITION);
    for spec in definitions.map(|definition| &definition["spec"]) {
        if spec["group"] == group && spec.at("names.kind") == kind {
            let short_names = spec.at("names.shortNames").as_list().into_iter().flatten();
            nouns.extend(
                short_names.chain([spec.at("names.plural"), spec.at("names.singular")]).map(Value::text),
            );
        }
    }
    is_written_as(written, nouns, group, version)
}

/// A kind that is not there is no mistake, since a chart may leave it out, unless it is a slip for one that is.
fn check_spelling(written: &str, all: &[Manifest]) -> Result<(), String> {
    let noun = written.split('.').next().unwrap_or(written);
    let is_known = builtin::resources().iter().any(|facts| facts.kind == noun)
        || all.iter().any(|manifest| is_of_kind(&manifest.object, noun, all));
    let kinds = all.iter().map(|manifest| manifest.object.kind());
    let near = kinds.filter(|kind| strsim::damerau_levenshtein(kind, noun) == 1);
    match suggestion(noun, near).filter(|_| !is_known) {
        Some(help) => Err(format!("there is no `{noun}` to skip{help}")),
        None => Ok(()),
    }
}

//! The part of a scenario that a user wants hunted: `--only` and `--skip`.

use serde::Serialize;
use shakedown_objects::Str;
use shakedown_objects::route::qualified;

use crate::faults::{Subject, fault_keys, key_of};
use crate::model::catalog::{Catalog, KindError};
use crate::model::error::{Result, suggestion};
use crate::plan::Fault;
use crate::scenario::Scenario;

/// Each word is the name of a fault, a kind as kubectl takes it, or the number of a step.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Selection {
    /// A fault is tried if it fits one of the faults here, one of the kinds and one of the steps, where any are named.
    pub only: Vec<String>,
    pub skip: Vec<String>,
}

#[derive(Default)]
pub(crate) struct Filter {
    only: Terms,
    skip: Terms,
}

#[derive(Default)]
struct Terms {
    faults: Vec<String>,
    /// Each with its `plural.group`.
    kinds: Vec<(Str, Str)>,
    steps: Vec<usize>,
}

impl Selection {
    pub(crate) fn resolve(&self, scenario: &Scenario, catalog: &Catalog) -> Result<Filter> {
        let terms = |flag: &str, words: &[String]| {
            let mut terms = Terms::default();
            let mistake = |word, cause| scenario.place.mistake(format_args!("`{flag} {word}`: {cause}"));
            words
                .iter()
                .try_for_each(|word| terms.add(word, scenario, catalog).map_err(|it| mistake(word, it)))?;
            Ok(terms)
        };
        Ok(Filter { only: terms("--only", &self.only)?, skip: terms("--skip", &self.skip)? })
    }
}

impl Terms {
    fn add(&mut self, word: &str, scenario: &Scenario, catalog: &Catalog) -> Result<(), String> {
        let keys = Vec::from_iter(fault_keys());
        if let Ok(number) = word.parse() {
            let acting = scenario.steps.iter().filter(|step| step.acts()).map(|step| step.number);
            let numbers = Vec::from_iter([0].into_iter().chain(acting));
            if !numbers.contains(&number) {
                let numbers = Vec::from_iter(numbers.iter().map(usize::to_string)).join(", ");
                return Err(format!(
                    "faults follow the start (0) or a step that acts, so choose among {numbers}"
                ));
            }
            self.steps.push(number);
        } else if keys.iter().any(|key| key == word) {
            self.faults.push(word.to_owned());
        } else {
            let facts = catalog.resolve(word).map_err(|error| match error {
                KindError::Ambiguous { .. } => error.to_string(),
                KindError::Unknown { .. } => {
                    let known =
                        keys.iter().map(String::as_str).chain(catalog.0.iter().map(|it| it.kind.as_str()));
                    let help =
                        suggestion(word, known).unwrap_or(format!("; the faults are {}", keys.join(", ")));
                    format!("that is no fault, no kind and no step's number{help}")
                }
            })?;
            self.kinds.push((facts.kind.clone(), qualified(&facts.plural, &facts.group)));
        }
        Ok(())
    }

    /// Whether a fault fits the faults, the kinds and the steps, for each of those that are named.
    fn fits(&self, fault: &Fault) -> impl Iterator<Item = bool> {
        let is_its_kind = |(kind, resource): &(Str, Str)| match fault.behaviour().subject(&fault.at) {
            Subject::Resource(own) => own == *resource,
            Subject::Kind(own) => own == *kind,
        };
        [
            (!self.faults.is_empty()).then(|| self.faults.contains(&key_of(fault.name()))),
            (!self.kinds.is_empty()).then(|| self.kinds.iter().any(is_its_kind)),
            (!self.steps.is_empty()).then(|| self.steps.contains(&fault.at.after_step())),
        ]
        .into_iter()
        .flatten()
    }
}

impl Filter {
    pub(super) fn admits(&self, fault: &Fault) -> bool {
        self.only.fits(fault).all(|fits| fits) && !self.skip.fits(fault).any(|fits| fits)
    }

    /// Takes a fault's key.
    pub(super) fn allows(&self, key: &String) -> bool {
        (self.only.faults.is_empty() || self.only.faults.contains(key)) && !self.skips(key)
    }

    pub(super) fn skips(&self, key: &String) -> bool {
        self.skip.faults.contains(key)
    }

    pub(super) fn names_kinds_or_steps(&self) -> bool {
        [&self.only, &self.skip].iter().any(|terms| !terms.kinds.is_empty() || !terms.steps.is_empty())
    }
}

//! What a hunt of one scenario comes to.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::finding::Finding;
use super::ledger::Ledger;
use crate::checks::advice::Advice;
use crate::checks::untested::Untested;
use crate::explain::Account;
use crate::faults::COMBINATIONS;
use crate::search::Coverage;

#[derive(Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Summary {
    /// The baseline counts as one. Runs that confirm a finding or cut it down are not counted.
    pub runs: usize,
    /// The runs that show nothing either way, by their reason.
    pub inconclusive: BTreeMap<String, Inconclusive>,
    pub elapsed: Duration,
    /// Each is kept in a file of its own.
    #[serde(skip)]
    pub findings: Vec<Finding>,
    /// The scenario's `accept`.
    pub accepted: Vec<Accepted>,
    /// By the [name](crate::Plan::name) of the plans.
    pub coverage: BTreeMap<String, Coverage>,
    /// About how long the single faults that are left would take.
    #[serde(default)]
    pub time_for_the_rest: Option<Duration>,
    /// The fields that spec changes have covered, by kind.
    #[serde(default)]
    pub changed_fields: BTreeMap<String, BTreeSet<String>>,
    /// The faults that had no plan, and why.
    pub not_applicable: BTreeMap<String, String>,
    pub untested: Vec<Untested>,
    /// What varies among baseline runs, and so was not compared.
    pub masks: BTreeSet<String>,
    /// The objects that only some baseline runs have.
    pub disagreements: BTreeSet<String>,
    /// Why runs that broke a check were not held against the controllers.
    pub tolerances: BTreeSet<String>,
    pub advice: BTreeSet<Advice>,
    /// Of the first baseline run.
    pub account: Option<Account>,
    /// The signal or the error that ended it before its time.
    pub cut_short_by: Option<String>,
    pub(crate) never_reacted: bool,
    /// It was asked for no plan, or all plans are other shards'.
    pub(crate) needs_no_plan: bool,
}

#[derive(Serialize, Deserialize)]
#[non_exhaustive]
pub struct Inconclusive {
    pub runs: usize,
    /// Where the plan of the first is saved, to be replayed.
    pub file: Option<PathBuf>,
}

#[derive(Serialize, Deserialize)]
#[non_exhaustive]
pub struct Accepted {
    pub id: String,
    pub reason: String,
}

impl Summary {
    /// Of a hunt that was cut short before it had a baseline.
    pub fn of_nothing(cause: String) -> Summary {
        Summary { cut_short_by: Some(cause), ..Summary::default() }
    }

    /// The rows of the coverage that are about one fault.
    pub fn singles(&self) -> impl Iterator<Item = (&String, &Coverage)> {
        self.coverage.iter().filter(|(name, _)| !COMBINATIONS.contains(&name.as_str()))
    }

    pub fn inconclusive_runs(&self) -> usize {
        self.inconclusive.values().map(|of_a_reason| of_a_reason.runs).sum()
    }

    /// Why it shows nothing, if it has no findings and yet is no pass.
    pub fn undecided(&self) -> Option<String> {
        let count = |of: fn(&Coverage) -> usize| self.coverage.values().map(of).sum::<usize>();
        let (tried, missed, inconclusive) =
            (count(|row| row.tried), count(|row| row.missed), self.inconclusive_runs());
        Some(match &self.cut_short_by {
            _ if !self.findings.is_empty() => return None,
            Some(cause) => format!("it was cut short: {cause}"),
            None if self.never_reacted => "no controller reacted to the user's objects".to_owned(),
            None if self.needs_no_plan => return None,
            None if tried == 0 && count(|row| row.left) > 0 => {
                "the budget ran out before any plan was tried; raise --budget, or shorten the scenario's `horizon`".to_owned()
            }
            None if tried == 0 && count(|row| row.earlier) > 0 => "earlier hunts have tried every plan; leave out --resume to try them again".to_owned(),
            None if tried == 0 => "there is no plan to try".to_owned(),
            None if inconclusive * 2 > tried => {
                format!("{inconclusive} of its {} runs were inconclusive", self.runs)
            }
            None if missed == tried => "no fault was triggered".to_owned(),
            None if missed + inconclusive >= tried => {
                "no fault was triggered in a conclusive run".to_owned()
            }
            None => return None,
        })
    }

    /// Adds another shard's hunt of the same scenario, as if they had been one.
    pub(crate) fn merged(mut self, other: Summary) -> Summary {
        // Each has made the baseline.
        self.runs += other.runs.saturating_sub(1);
        for (reason, Inconclusive { runs, file }) in other.inconclusive {
            self.inconclusive.entry(reason).or_insert(Inconclusive { runs: 0, file }).runs += runs;
        }
        self.time_for_the_rest = self.time_for_the_rest.max(other.time_for_the_rest);
        self.elapsed = self.elapsed.max(other.elapsed);
        for (name, coverage) in other.coverage {
            *self.coverage.entry(name).or_default() += coverage;
        }
        for (kind, fields) in other.changed_fields {
            self.changed_fields.entry(kind).or_default().extend(fields);
        }
        self.not_applicable.retain(|name, _| other.not_applicable.contains_key(name));
        self.untested.retain(|untested| other.untested.contains(untested));
        self.masks.extend(other.masks);
        self.disagreements.extend(other.disagreements);
        self.tolerances.extend(other.tolerances);
        self.advice.extend(other.advice);
        self.cut_short_by = self.cut_short_by.or(other.cut_short_by);
        self.never_reacted &= other.never_reacted;
        self.needs_no_plan &= other.needs_no_plan;
        let mut ledger = Ledger::default();
        self.findings.iter().chain(&other.findings).for_each(|finding| _ = ledger.record(finding));
        self.findings = ledger.close();
        self
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hunt_passes_only_if_it_has_tested_something() {
        let undecided = |[tried, missed, left, inconclusive]: [usize; 4]| {
            let coverage =
                [("crash".to_owned(), Coverage { tried, missed, left, ..Coverage::default() })].into();
            let inconclusive =
                [("unrest".to_owned(), Inconclusive { runs: inconclusive, file: None })].into();
            Summary { runs: tried + 1, coverage, inconclusive, ..Summary::default() }
                .undecided()
                .unwrap_or_default()
        };
        assert_eq!(undecided([4, 1, 9, 2]), "");
        assert_eq!(undecided([4, 2, 9, 2]), "no fault was triggered in a conclusive run");
        assert_eq!(undecided([4, 0, 9, 3]), "3 of its 5 runs were inconclusive");
        assert_eq!(undecided([4, 4, 0, 0]), "no fault was triggered");
        assert!(undecided([0, 0, 9, 0]).starts_with("the budget ran out before any plan was tried"));
        assert_eq!(undecided([0, 0, 0, 0]), "there is no plan to try");
    }
}

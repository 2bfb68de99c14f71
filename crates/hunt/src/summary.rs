//! What a hunt of one scenario comes to.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::advice::Advice;
use crate::causes::Causes;
use crate::coverage::Coverage;
use crate::finding::Finding;

#[derive(Default, Serialize, Deserialize)]
#[serde(bound(deserialize = "'de: 'static"))]
#[non_exhaustive]
pub struct Summary {
    /// Plans that were tried, the calm one included. Runs that confirm a finding are not counted.
    pub runs: usize,
    /// Runs that the budget cut short, that never came to rest, or whose violation did not come back.
    pub inconclusive: usize,
    /// Those of them that the budget cut short.
    #[serde(default)]
    pub cut_short: usize,
    /// Those of them that seemed to break a check, and were still being examined when the budget ran out.
    #[serde(default)]
    pub unconfirmed: usize,
    pub elapsed: Duration,
    /// Each is kept in a file of its own.
    #[serde(skip)]
    pub findings: Vec<Finding>,
    /// By the [name](crate::Plan::name) of the plans.
    pub coverage: BTreeMap<&'static str, Coverage>,
    /// The disturbances that had no plan, and why.
    pub not_applicable: BTreeMap<&'static str, &'static str>,
    /// The rules whose subject never appeared, each with that kind.
    pub idle_rules: Vec<(String, String)>,
    /// What varies among calm runs, and so was not compared.
    pub masks: Vec<String>,
    pub advice: BTreeSet<Advice>,
}

impl Summary {
    /// Adds another shard's hunt of the same scenario, as if they had been one.
    pub(crate) fn merged(mut self, other: Summary) -> Summary {
        // Each has tried the calm plan.
        self.runs += other.runs.saturating_sub(1);
        self.inconclusive += other.inconclusive;
        self.cut_short += other.cut_short;
        self.unconfirmed += other.unconfirmed;
        self.elapsed = self.elapsed.max(other.elapsed);
        for (name, coverage) in other.coverage {
            *self.coverage.entry(name).or_default() += coverage;
        }
        self.not_applicable.retain(|name, _| other.not_applicable.contains_key(name));
        self.idle_rules.retain(|rule| other.idle_rules.contains(rule));
        self.masks = Vec::from_iter(BTreeSet::from_iter(self.masks.into_iter().chain(other.masks)));
        self.advice.extend(other.advice);
        let mut causes = Causes::default();
        for finding in self.findings.iter().chain(&other.findings) {
            causes.record(finding);
        }
        self.findings = causes.into_findings();
        self
    }
}

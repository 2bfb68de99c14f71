//! Violations with one cause are examined once, and become one finding.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use crate::checks::Violation;
use crate::finding::Finding;
use crate::plan::Plan;

#[derive(Default)]
struct Cause {
    /// Plans to examine if the ones being examined disappoint.
    in_reserve: Vec<(Plan, Violation)>,
    examining: usize,
    best: Option<Finding>,
}

impl Cause {
    fn is_proven(&self) -> bool {
        self.best.as_ref().is_some_and(Finding::is_reliable)
    }
}

#[derive(Default)]
pub(crate) struct Causes(BTreeMap<String, Cause>);

impl Causes {
    /// Takes a suspect, and gives those to examine now.
    pub fn suspect(&mut self, plan: Plan, violation: &Violation) -> Vec<(Plan, Violation)> {
        let cause = self.0.entry(violation.cause.clone()).or_default();
        cause.in_reserve.push((plan, violation.clone()));
        if cause.examining == 0 { self.next_suspects(&violation.cause) } else { Vec::new() }
    }

    /// Notes that an examination has ended, and gives the suspects to examine next.
    pub fn examined(&mut self, name: &str) -> Vec<(Plan, Violation)> {
        self.0.entry(name.to_owned()).or_default().examining -= 1;
        self.next_suspects(name)
    }

    fn next_suspects(&mut self, name: &str) -> Vec<(Plan, Violation)> {
        let cause = self.0.entry(name.to_owned()).or_default();
        let mut suspects = std::mem::take(&mut cause.in_reserve);
        suspects.retain(|_| !cause.is_proven());
        cause.examining += suspects.len();
        suspects
    }

    /// Keeps a finding if it is the best of its cause so far, and says whether it is.
    pub fn record(&mut self, finding: &Finding) -> bool {
        let merit = |finding: &Finding| (finding.reproduced, Reverse(finding.plan.0.len()));
        let best = &mut self.0.entry(finding.violation.cause.clone()).or_default().best;
        let is_better = best.as_ref().is_none_or(|best| merit(best) < merit(finding));
        if is_better {
            *best = Some(finding.clone());
        }
        is_better
    }

    /// Drops a finding that a simpler one has replaced.
    pub fn withdraw(&mut self, finding: &Finding) {
        self.0
            .entry(finding.violation.cause.clone())
            .or_default()
            .best
            .take_if(|best| best.plan == finding.plan);
    }

    pub fn proven(&self) -> usize {
        self.0.values().filter(|cause| cause.is_proven()).count()
    }

    /// How many suspects there are of causes that have no finding.
    pub fn undecided(&self) -> usize {
        let open = self.0.values().filter(|cause| cause.best.is_none());
        open.map(|cause| cause.examining + cause.in_reserve.len()).sum()
    }

    /// The simplest first. A plan that holds all of another finding's shows the same bug.
    pub fn into_findings(self) -> Vec<Finding> {
        let mut all: Vec<Finding> = self.0.into_values().filter_map(|cause| cause.best).collect();
        all.sort_by_key(|finding| (!finding.is_reliable(), finding.plan.0.len()));
        let mut distinct: Vec<Finding> = Vec::new();
        for finding in all {
            let explains =
                |known: &Finding| known.plan.0.iter().all(|disturbance| finding.plan.0.contains(disturbance));
            if !distinct.iter().any(explains) {
                distinct.push(finding);
            }
        }
        distinct
    }
}

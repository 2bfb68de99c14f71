//! Adds up the runs of a job.

use std::path::Path;

use super::bench::{How, Trial};
use super::trials::Trials;
use crate::checks::Ending;
use crate::checks::advice::Advice;
use crate::checks::untested::{has_reacted, one_for_each_rule, untested};
use crate::explain::Account;
use crate::findings::{Accepted, Finding, INCONCLUSIVE, Inconclusive, Summary};
use crate::history::Record;
use crate::model::violation::{Point, Violation};
use crate::run::Stay;
use crate::scenario::Scenario;

/// A reason may name an object, so there can be many.
const MOST_SAVED_PLANS: usize = 10;

pub(super) struct Tally<'a> {
    scenario: &'a Scenario,
    out: Option<&'a Path>,
    summary: Summary,
}

impl<'a> Tally<'a> {
    /// Takes the first baseline run.
    pub fn new(scenario: &'a Scenario, first: &Record, out: Option<&'a Path>) -> Self {
        let accepted =
            scenario.accepted.iter().map(|it| Accepted { id: it.id.clone(), reason: it.reason.clone() });
        let summary = Summary {
            runs: 1,
            accepted: accepted.collect(),
            untested: if first.is_complete() { untested(scenario, first) } else { Vec::new() },
            account: Some(Account::of(scenario, first)),
            never_reacted: !has_reacted(scenario, first),
            ..Summary::default()
        };
        let mut tally = Tally { scenario, out, summary };
        tally.advise(first);
        tally
    }

    pub fn runs(&self) -> usize {
        self.summary.runs
    }

    /// For the first run of each plan.
    pub fn count(&mut self, trial: &Trial) {
        self.summary.runs += 1;
        let coverage = self.summary.coverage.entry(trial.record.plan.name().to_owned()).or_default();
        coverage.tried += 1;
        coverage.missed +=
            usize::from(trial.violation().is_none() && trial.record.first_not_injected().is_some());
    }

    /// For the run that has the last word on a plan, and for each run without faults.
    pub fn note(&mut self, Trial { how, record, ending }: &Trial) {
        if !self.summary.untested.is_empty() {
            let still = untested(self.scenario, record);
            self.summary.untested.retain(|untested| still.contains(untested));
        }
        if *how == How::Baseline(Stay::Lingering(Point::End)) {
            self.summary.never_reacted &= !has_reacted(self.scenario, record);
            self.advise(record);
        }
        match ending {
            Ending::Excused => {
                self.summary.coverage.entry(record.plan.name().to_owned()).or_default().not_applicable += 1
            }
            Ending::Inconclusive(reason) => self.note_inconclusive(record, reason),
            Ending::Clean | Ending::Violated(_) | Ending::Accepted(_) => {}
        }
    }

    fn advise(&mut self, record: &Record) {
        let advice = Advice::of(&record.history, self.scenario).into_iter();
        self.summary
            .advice
            .extend(advice.map(|advice| Advice::new(&advice.habit, record.secrets.hidden(&advice.text))));
    }

    fn note_inconclusive(&mut self, record: &Record, reason: &str) {
        let out = self.out.filter(|_| self.summary.inconclusive.len() < MOST_SAVED_PLANS);
        let save = || {
            let verdict = Violation::new(INCONCLUSIVE, reason, reason.to_owned(), Vec::new());
            Finding::of(self.scenario, record, &verdict, &[]).save(&out?.join(INCONCLUSIVE)).ok()
        };
        self.summary
            .inconclusive
            .entry(reason.to_owned())
            .or_insert_with(|| Inconclusive { runs: 0, file: save() })
            .runs += 1;
    }

    pub fn close(self, trials: Option<&Trials>, findings: Vec<Finding>) -> Summary {
        let mut summary = Summary { findings, ..self.summary };
        one_for_each_rule(&mut summary.untested);
        let Some(trials) = trials else { return summary };
        let baseline = trials.baseline();
        (summary.masks, summary.disagreements) =
            (baseline.masks(), baseline.disagreements().into_iter().collect());
        for tolerance in trials.tolerances.take() {
            match tolerance.habit {
                Some(habit) => summary.advice.insert(Advice::new(habit, tolerance.why)),
                None => summary.tolerances.insert(tolerance.why),
            };
        }
        summary
    }
}

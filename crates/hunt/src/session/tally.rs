//! Adds up the runs of a job.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use super::bench::{How, Trial};
use super::trials::Trials;
use crate::checks::Ending;
use crate::checks::advice::Advice;
use crate::checks::untested::{has_reacted, one_for_each_rule, untested};
use crate::explain::Account;
use crate::faults::Varied;
use crate::findings::{Accepted, Finding, INCONCLUSIVE, Inconclusive, Summary};
use crate::history::Record;
use crate::model::violation::{Point, Violation};
use crate::model::world::kind_in;
use crate::plan::Fault;
use crate::run::Stay;
use crate::scenario::Scenario;
use crate::search::{Attempt, Coverage, Fate, Purpose};

/// A reason may name an object, so there can be many.
const MOST_SAVED_PLANS: usize = 10;

pub(super) struct Tally<'a> {
    scenario: &'a Scenario,
    out: Option<&'a Path>,
    summary: Summary,
    /// How many runs have gone into each row of the coverage.
    runs_of: BTreeMap<&'static str, usize>,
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
        let mut tally = Tally { scenario, out, summary, runs_of: BTreeMap::new() };
        tally.advise(first);
        tally
    }

    pub fn runs(&self) -> usize {
        self.summary.runs
    }

    /// For the first run of each attempt.
    pub fn count(&mut self, attempt: &Attempt, trial: &Trial) {
        self.summary.runs += 1;
        let (plan, fates) = (&attempt.plan, Vec::from_iter(attempt.fates(&trial.record)));
        let outcomes = match attempt.purpose {
            Purpose::Singles => plan.0.iter().map(Fault::name).zip(fates).collect(),
            Purpose::Combination if fates.contains(&Fate::Missed) => vec![(plan.name(), Fate::Missed)],
            Purpose::Combination => vec![(plan.name(), Fate::Tried)],
            Purpose::Groundwork => return,
        };
        let tried = plan.0.iter().zip(attempt.fates(&trial.record)).filter(|(_, fate)| *fate == Fate::Tried);
        for behaviour in tried.map(|(fault, _)| fault.behaviour()) {
            if let Some(Varied { object, field, .. }) = behaviour.varied() {
                let kind = kind_in(object);
                self.summary.changed_fields.entry(kind.to_owned()).or_default().insert(field.to_owned());
            }
        }
        *self.runs_of.entry(outcomes[0].0).or_default() += 1;
        for (name, fate) in outcomes.into_iter().filter(|(_, fate)| *fate != Fate::Postponed) {
            let coverage = self.summary.coverage.entry(name.to_owned()).or_default();
            coverage.tried += 1;
            coverage.missed += usize::from(fate == Fate::Missed && trial.violation().is_none());
        }
    }

    pub fn coverage(&mut self) -> &mut BTreeMap<String, Coverage> {
        &mut self.summary.coverage
    }

    /// How long the single faults that are left would take, at the pace of the plans so far.
    pub fn estimate(&mut self, spent_on_plans: Duration) {
        let runs_for = |(name, row): (&String, &Coverage)| {
            let runs =
                self.runs_of.get(name.as_str()).map_or(1.0, |runs| *runs as f64 / row.tried.max(1) as f64);
            row.left as f64 * runs
        };
        let (runs_left, made) = (self.summary.singles().map(runs_for).sum::<f64>(), self.summary.runs - 1);
        self.summary.time_for_the_rest = (made > 0).then(|| spent_on_plans.mul_f64(runs_left / made as f64));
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
                self.summary
                    .coverage
                    .entry(record.struck_plan().name().to_owned())
                    .or_default()
                    .not_applicable += 1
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

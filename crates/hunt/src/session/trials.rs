//! Trying plans against the baseline, and against the control runs that the checks ask for.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;
use std::sync::Arc;

use futures::FutureExt;
use futures::future::{LocalBoxFuture, try_join_all};
use tokio::sync::{Mutex, Notify, OnceCell};

use super::bench::{Bench, How, Trial, judge};
use super::pool::Ticket;
use crate::checks::{Control, Controls, Ending, FORCED_RECONCILE, Judged, Verdict, endless_error};
use crate::faults::likeliest_changes;
use crate::history::{Arrival, Baseline, Record, Tolerance};
use crate::model::error::{Error, Result};
use crate::model::violation::Point;
use crate::plan::Plan;
use crate::run::{Fate, KnownSymptoms, Manner, Stay};
use crate::scenario::Scenario;
use crate::scenario::superseded::without_superseded;

/// Enough to see what varies by itself in most runs.
pub(super) const FIRST_BASELINE: usize = 3;
/// So many must agree before a run is blamed for differing from them.
const WIDE_BASELINE: usize = 8;
/// And so many, if that run's plan does not show it every time.
pub(super) const WIDEST_BASELINE: usize = 16;
/// A control run whose faults miss their requests says nothing, and is made again.
const ATTEMPTS_AT_A_CONTROL: usize = 3;

/// With whether they are a pack.
type Faults<'a> = (&'a Plan, bool);
type Made = Rc<OnceCell<Option<Arc<Record>>>>;

pub(super) struct Trials<'a> {
    pub bench: &'a Bench,
    baseline: RefCell<Arc<Baseline>>,
    /// How many baseline runs have been made. It is locked while more are.
    baseline_runs: Mutex<usize>,
    known: Arc<KnownSymptoms>,
    controls: RefCell<HashMap<Control, Made>>,
    /// Runs that were made along the way: those without faults, and the parts of packs. They may be findings too.
    pub side_trials: RefCell<Vec<Trial>>,
    pub has_a_side_trial: Notify,
    /// Those that have excused a run.
    pub tolerances: RefCell<Vec<Tolerance>>,
}

impl<'a> Trials<'a> {
    /// `None` if none of the first runs is sound.
    pub fn new(bench: &'a Bench, first: &[Trial]) -> Option<Self> {
        let sound =
            Vec::from_iter(first.iter().filter(|trial| trial.is_sound()).map(|trial| trial.record.clone()));
        (!sound.is_empty()).then(|| Trials {
            bench,
            baseline: RefCell::new(Arc::new(Baseline::learn(&bench.scenario, sound))),
            baseline_runs: first.len().into(),
            known: Arc::default(),
            controls: RefCell::default(),
            side_trials: RefCell::new(first.to_vec()),
            has_a_side_trial: Notify::new(),
            tolerances: RefCell::default(),
        })
    }

    /// With too few runs, what varies by itself would look fixed.
    pub async fn replace_unsound_runs(&self) -> Result<()> {
        if self.baseline().runs.len() < FIRST_BASELINE { self.widen_to(WIDE_BASELINE).await } else { Ok(()) }
    }

    pub fn baseline(&self) -> Arc<Baseline> {
        self.baseline.borrow().clone()
    }

    pub fn add_a_side_trial(&self, trial: Trial) {
        self.side_trials.borrow_mut().push(trial);
        self.has_a_side_trial.notify_one();
    }

    pub async fn run(&self, how: &How) -> Result<Trial> {
        match how {
            How::Plan(plan) => self.try_plan(self.bench.pool.ticket().await, plan, &BTreeSet::new()).await,
            How::Baseline(Stay::Forcing) => {
                self.judged(self.bench.baseline_run(0, Stay::Forcing).await?).await
            }
            How::Baseline(stay) => self.bench.baseline_run(1, *stay).await,
        }
    }

    pub async fn try_plan(&self, ticket: Ticket, plan: &Plan, patient_at: &BTreeSet<Point>) -> Result<Trial> {
        self.try_faults(ticket, (plan, false), patient_at).await
    }

    pub async fn try_pack(&self, ticket: Ticket, faults: &Plan) -> Result<Trial> {
        self.try_faults(ticket, (faults, faults.0.len() > 1), &BTreeSet::new()).await
    }

    async fn try_faults(
        &self,
        ticket: Ticket,
        faults: Faults<'_>,
        patient_at: &BTreeSet<Point>,
    ) -> Result<Trial> {
        let (mut ticket, mut passed) = (ticket, BTreeSet::from([Point::End]));
        loop {
            let (record, verdict) = self.perform(ticket, faults, patient_at).await?;
            let (ending, was_harmless) = self.conclude(&record, verdict).await?;
            // If it has ended early, at a miss that is now known to be harmless, the next gets further.
            let gets_further = was_harmless
                && matches!(ending, Ending::Clean)
                && record.history.rests().next_back().is_some_and(|(_, point, _)| passed.insert(point));
            if !gets_further {
                return Ok(Trial { how: How::Plan(faults.0.clone()), record, ending });
            }
            ticket = self.bench.pool.ticket().await;
        }
    }

    /// The same run, judged against all that is known by now.
    pub async fn judged(&self, trial: Trial) -> Result<Trial> {
        Ok(Trial { ending: self.conclude(&trial.record, Err(Vec::new())).await?.0, ..trial })
    }

    /// Looks for what a baseline run ends too soon to show, or keeps to itself. What it finds is among the side trials.
    pub async fn doubt_the_baseline(&self) -> Result<()> {
        let scenario = &self.bench.scenario;
        let end = Some(Point::End).filter(|_| !scenario.times.is_virtual);
        let points = endless_error::doubts(scenario, &self.baseline().runs[0]).into_iter().chain(end);
        let lingering = try_join_all(points.map(|point| self.shared_control(Control::Lingering(point))));
        let forcing = async {
            if let Some(record) = self.shared_control(Control::Forcing).await? {
                let trial = self
                    .judged(Trial { how: How::Baseline(Stay::Forcing), record, ending: Ending::Clean })
                    .await?;
                self.add_a_side_trial(trial);
            }
            Ok(())
        };
        tokio::try_join!(lingering, forcing).map(drop)
    }

    pub async fn widen_to(&self, wanted: usize) -> Result<()> {
        let mut made = self.baseline_runs.lock().await;
        if *made < wanted {
            let more =
                try_join_all((*made..wanted).map(|ordinal| self.bench.baseline_run(ordinal, Stay::Brief)))
                    .await?;
            let sound = more.iter().filter(|trial| trial.is_sound()).map(|trial| trial.record.clone());
            let runs = self.baseline().runs.iter().cloned().chain(sound).collect();
            self.baseline.replace(Arc::new(Baseline::learn(&self.bench.scenario, runs)));
            more.into_iter().for_each(|trial| self.add_a_side_trial(trial));
            *made = wanted;
        }
        Ok(())
    }

    async fn perform(
        &self,
        ticket: Ticket,
        (plan, is_a_pack): Faults<'_>,
        patient_at: &BTreeSet<Point>,
    ) -> Result<(Arc<Record>, Judged<Verdict>)> {
        let (plan, patient_at) = (plan.clone(), patient_at.clone());
        let manner = Manner::Faulted {
            plan,
            is_a_pack,
            baseline: self.baseline(),
            known: self.known.clone(),
            patient_at,
        };
        self.bench.perform(ticket, &self.bench.scenario, manner).await
    }

    /// Also says whether it has shown a miss to be harmless.
    async fn conclude(&self, record: &Record, mut judged: Judged<Verdict>) -> Result<(Ending, bool)> {
        let (mut controls, mut is_wide) = (Controls::new(), false);
        let Verdict { ending, tolerances, harmless } = loop {
            match judged {
                Ok(Verdict { ending: Ending::Violated(violation), .. })
                    if violation.evidence.is_comparison && violation.suspicion().is_none() && !is_wide =>
                {
                    self.widen_to(WIDE_BASELINE).await?;
                    is_wide = true;
                }
                Ok(verdict) => break verdict,
                Err(wanted) => {
                    let made =
                        try_join_all(wanted.iter().map(|control| self.control(control, record))).await?;
                    controls.extend(wanted.into_iter().zip(made));
                }
            }
            judged = judge(&self.bench.scenario, record, Some(&self.baseline()), &controls);
        };
        harmless.iter().for_each(|symptom| self.known.note(symptom, Fate::Harmless));
        if let Ending::Violated(violation) | Ending::Accepted(violation) = &ending {
            violation
                .evidence
                .miss
                .iter()
                .filter(|miss| miss.was_patient)
                .for_each(|miss| self.known.note(&miss.symptom, Fate::Finding));
        } else {
            self.tolerances.borrow_mut().extend(tolerances);
        }
        Ok((ending, !harmless.is_empty()))
    }

    async fn control(&self, control: &Control, of: &Record) -> Result<Option<Arc<Record>>> {
        let plan = match control {
            Control::WithFreshData(actor) => of.struck_plan().with_fresh_data_for(actor),
            Control::Gentler => of.plan.gentler().unwrap_or_default(),
            // There are too many of these to keep.
            Control::Afresh { ordinal: 0, .. } => return self.make(control.clone()).boxed_local().await,
            _ => return self.shared_control(control.clone()).await,
        };
        // What the suspect has not done in time, a gentler run must be given all the time for.
        let is_in_doubt = |arrival: &Arrival| {
            matches!(arrival, Arrival::Missed(_) | Arrival::Diverged { was_patient: true })
        };
        let doubts =
            of.history.rests().filter(|(.., arrival)| *control == Control::Gentler && is_in_doubt(arrival));
        let patient_at = BTreeSet::from_iter(doubts.map(|(_, point, _)| point));
        for _ in 0..if plan.0.is_empty() || plan == of.struck_plan() { 0 } else { ATTEMPTS_AT_A_CONTROL } {
            let (record, _) =
                self.perform(self.bench.pool.ticket().await, (&plan, false), &patient_at).await?;
            if record.first_not_injected().is_none() && record.halt.is_none() {
                return Ok(Some(record));
            }
        }
        Ok(None)
    }

    /// One that is the same for every plan, and so is made once.
    fn shared_control(&self, control: Control) -> LocalBoxFuture<'_, Result<Option<Arc<Record>>>> {
        let made = self.controls.borrow_mut().entry(control.clone()).or_default().clone();
        async move { made.get_or_try_init(|| self.make(control)).await.cloned() }.boxed_local()
    }

    async fn make(&self, control: Control) -> Result<Option<Arc<Record>>> {
        let scenario = &self.bench.scenario;
        match control {
            Control::Lingering(Point::End) if scenario.times.is_virtual => {
                let first = self.baseline().runs[0].clone();
                let history = &first.history;
                let looked = history.skipped(history.len()) - history.skipped(history.end_of_steps());
                // What happens beyond the horizon is no finding, so that run is no side trial.
                match looked >= scenario.times.patience() {
                    true => Ok(Some(first)),
                    false => Ok(Some(self.bench.baseline_run(0, Stay::Lingering(Point::End)).await?.record)),
                }
            }
            Control::Lingering(point) => {
                let trial = self.bench.baseline_run(0, Stay::Lingering(point)).await?;
                self.add_a_side_trial(trial.clone());
                Ok(Some(trial.record))
            }
            Control::Forcing if scenario.allows(FORCED_RECONCILE) => {
                Ok(Some(self.bench.baseline_run(0, Stay::Forcing).await?.record))
            }
            Control::Folded(first, last) => {
                let Some(folded) =
                    without_superseded(scenario, &(first..=last), &self.baseline().runs[0].catalog)
                else {
                    return Ok(None);
                };
                self.derived_run(folded, 1, Stay::Brief).await
            }
            Control::OtherChanges(label) => {
                let plan = likeliest_changes(&label, scenario, &self.baseline());
                Ok(Some(
                    self.perform(self.bench.pool.ticket().await, (&plan, false), &BTreeSet::new()).await?.0,
                ))
            }
            Control::Afresh { label, json, point, ordinal } => {
                let object = shakedown_objects::json::parse(json.as_bytes()).expect("a check has written it");
                let stay = if ordinal == 0 { Stay::Fleeting } else { Stay::Lingering(Point::End) };
                self.derived_run(scenario.creating_afresh(&label, &object, point), ordinal + 1, stay).await
            }
            Control::Forcing | Control::WithFreshData(_) | Control::Gentler => Ok(None),
        }
    }

    async fn derived_run(
        &self,
        scenario: Scenario,
        ordinal: usize,
        stay: Stay,
    ) -> Result<Option<Arc<Record>>> {
        let (ticket, manner) = (self.bench.pool.ticket().await, Manner::Baseline { ordinal, stay });
        match self.bench.perform(ticket, &Arc::new(scenario), manner).await {
            Ok((record, _)) => Ok(Some(record)),
            Err(error @ Error::Machine(_)) => Err(error),
            // The scenario's author never promised that its steps work when they are altered.
            Err(_) => Ok(None),
        }
    }
}

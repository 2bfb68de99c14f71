//! A hunt: the baseline, and then plans until they or the budget run out. It never passes with a suspect unexamined.

use std::time::{Duration, Instant};

use futures::future::LocalBoxFuture;
use futures::stream::FuturesUnordered;
use futures::{FutureExt, StreamExt, TryFutureExt};
use tokio::time::sleep;

use super::bench::Trial;
use super::earlier;
use super::examination::{confirm, finding_of, settle, shrink};
use super::opening::{Opening, open};
use super::options::{HuntOptions, Progress, Until};
use super::pool::Ticket;
use super::suspects::Suspects;
use super::tally::Tally;
use super::trials::{FIRST_BASELINE, Trials};
use super::unpacking::unpack;
use crate::checks::Ending;
use crate::faults::Rarity;
use crate::findings::{Finding, Ledger, Summary};
use crate::model::error::Result;
use crate::plan::Plan;
use crate::scenario::Scenario;
use crate::search::{Attempt, Bounds, Closed, Search};

/// How many plans in a row must show nothing new before [`Until::NothingNew`] ends a hunt.
const PLANS_AFTER_A_FINDING: usize = 40;
/// After the budget, a hunt that has a finding goes on examining for as long again, or for this long if that is more.
const LEAST_OVERTIME: Duration = Duration::from_secs(60);
/// The longest time without a report of [`Progress`].
const PROGRESS_INTERVAL: Duration = Duration::from_millis(250);

/// `show` is called often, once the baseline is there. An error that comes after a finding is part of the summary.
pub async fn hunt(scenario: &Scenario, options: &HuntOptions, show: impl FnMut(Progress)) -> Result<Summary> {
    options.around.iter().try_for_each(|plan| plan.check_reach(scenario))?;
    let Opening { bench, runs: first, began } = tokio::select! {
        opened = open(scenario, options.each_run, FIRST_BASELINE, None) => opened?,
        reason = options.interrupted() => return Ok(Summary::of_nothing(reason)),
    };
    let mut tally = Tally::new(&bench.scenario, &first[0].record, options.out.as_deref());
    let mut ledger = Ledger::kept_in(options.out.clone());
    let Some(trials) = Trials::new(&bench, &first) else {
        if let Some((trial, violation)) = first.iter().find_map(|trial| Some((trial, trial.violation()?))) {
            let reproduced = first.iter().filter(|trial| trial.shows(violation)).count();
            ledger.record(
                &Finding::of(&bench.scenario, &trial.record, violation, &[]).seen(reproduced, first.len()),
            );
        }
        first.iter().for_each(|trial| tally.note(trial));
        return Ok(Summary { elapsed: began.elapsed(), ..tally.close(None, ledger.close()) });
    };

    let bounds = Bounds {
        seed: options.seed,
        depth: options.depth.get(),
        around: options.around.clone(),
        first: options
            .around
            .clone()
            .map_or_else(|| earlier::findings(&bench.scenario, options), |it| vec![it]),
        shard: options.shard,
        filter: options.selection.resolve(&bench.scenario, &first[0].record.catalog)?,
        earlier: earlier::bookmark(scenario, options)?,
    };
    let (baseline, planned) = (trials.baseline(), Instant::now());
    drop(first);
    let mut hunt = Hunt {
        trials: &trials,
        options,
        search: Search::new(&bench.scenario, &baseline, &bounds),
        tally,
        ledger,
        suspects: Suspects::new(),
        tasks: FuturesUnordered::new(),
        started: 1,
        shrinking: 0,
        confirming: 0,
        has_plans: true,
        last_proof: None,
    };
    let (cut_short_by, error) = tokio::select! {
        pursued = hunt.pursue(began, show) => (pursued.as_ref().err().map(ToString::to_string), pursued.err()),
        reason = options.interrupted() => (Some(reason), None),
    };
    let (summary, left) = hunt.conclude(planned.elapsed());
    let summary = Summary { elapsed: began.elapsed(), cut_short_by, ..summary };
    error.or(left.err()).filter(|_| summary.findings.is_empty()).map_or(Ok(summary), Err)
}

/// Which examination a task belongs to.
type Inquiry = (String, Rarity);

enum Done {
    Tried(Attempt, Trial),
    /// With the finding as the whole pack showed it, and the plans that it has tried.
    Unpacked(Option<Finding>, Vec<Plan>),
    Settled(Inquiry, Trial),
    /// With the finding as it was first seen.
    Confirmed(Inquiry, Finding, Option<Finding>),
    Shrunk {
        from: Finding,
        to: Option<Finding>,
    },
}

struct Hunt<'a> {
    trials: &'a Trials<'a>,
    options: &'a HuntOptions,
    search: Search<'a>,
    tally: Tally<'a>,
    ledger: Ledger,
    suspects: Suspects<Trial>,
    tasks: FuturesUnordered<LocalBoxFuture<'a, Result<Done>>>,
    /// How many plans, the baseline included.
    started: usize,
    shrinking: usize,
    /// How many violations are being confirmed, or taken out of their packs.
    confirming: usize,
    /// False from when the search has no plan until it is told of another run.
    has_plans: bool,
    /// How many plans had been started when a bug was last proven.
    last_proof: Option<usize>,
}

impl Hunt<'_> {
    async fn pursue(&mut self, began: Instant, mut show: impl FnMut(Progress)) -> Result<()> {
        let (trials, deadline) = (self.trials, began + self.options.budget);
        trials.replace_unsound_runs().await?;
        let (mut doubt, mut has_doubted) = (trials.doubt_the_baseline().boxed_local(), false);
        // Where runs go one at a time, no plan waits for one that only lingers.
        let mut is_doubting = trials.bench.pool.width > 1;
        loop {
            trials.side_trials.take().into_iter().for_each(|trial| self.weigh(trial));
            let (now, findings) = (Instant::now(), self.ledger.distinct().len());
            show(Progress { runs: self.tally.runs(), findings, elapsed: now - began, left: deadline - now });
            let wants_a_plan = now < deadline && self.wants_a_plan();
            let is_idle = !wants_a_plan && self.tasks.is_empty();
            let has_enough = match self.options.until {
                Until::FirstFinding if self.last_proof.is_some() => {
                    let is_a_raw_pack = |it: &&Finding| it.runs == 1 && it.plan.0.len() > 1;
                    self.shrinking == 0 && (is_idle || !self.ledger.distinct().iter().any(is_a_raw_pack))
                }
                Until::FirstFinding | Until::NothingNew => is_idle && (has_doubted || findings > 0),
                Until::Exhausted => is_idle && has_doubted,
            };
            // With slow programs an examination can take very long, and none would change the verdict any more.
            let is_decided =
                self.last_proof.is_some() || self.shrinking > 0 && self.tasks.len() == self.shrinking;
            if has_enough || is_decided && now > deadline + self.options.budget.max(LEAST_OVERTIME) {
                return Ok(());
            }
            is_doubting |= is_idle;
            tokio::select! {
                biased;
                Some(done) = self.tasks.next() => self.take(done?),
                doubted = &mut doubt, if is_doubting && !has_doubted => {
                    doubted?;
                    has_doubted = true;
                }
                ticket = trials.bench.pool.ticket(), if wants_a_plan => self.start_a_plan(ticket),
                () = trials.has_a_side_trial.notified() => {}
                () = sleep(PROGRESS_INTERVAL) => {}
            }
        }
    }

    fn wants_a_plan(&self) -> bool {
        let after_a_finding = match self.options.until {
            Until::FirstFinding => self.last_proof,
            Until::NothingNew => self.last_proof.map(|plans| plans + PLANS_AFTER_A_FINDING),
            Until::Exhausted => None,
        };
        let mut limits = self.options.runs.map(usize::from).into_iter().chain(after_a_finding);
        let may_be_done = self.options.until == Until::FirstFinding && self.confirming > 0;
        self.has_plans && !may_be_done && limits.all(|limit| self.started < limit)
    }

    fn start_a_plan(&mut self, ticket: Ticket) {
        let (attempt, trials) = (self.search.next(), self.trials);
        self.has_plans = attempt.is_some();
        let Some(attempt) = attempt else { return };
        self.started += 1;
        let trying = async move {
            let trial = match attempt.is_a_pack() {
                true => trials.try_pack(ticket, &attempt.plan).await?,
                false => trials.try_plan(ticket, &attempt.plan, &Default::default()).await?,
            };
            Ok(Done::Tried(attempt, trial))
        };
        self.tasks.push(trying.boxed_local());
    }

    fn take(&mut self, done: Done) {
        match done {
            Done::Tried(attempt, trial) => {
                let is_clean = matches!(trial.ending, Ending::Clean);
                self.tally.count(&attempt, &trial);
                let tried = self.search.report(&attempt, &trial.record, is_clean);
                self.has_plans = true;
                let is_to_unpack = attempt.is_a_pack() && !is_clean && trial.record.struck_plan().0.len() > 1;
                if is_to_unpack {
                    return self.unpack(trial, tried);
                }
                if !matches!(trial.ending, Ending::Inconclusive(_)) {
                    self.search.cross_off(&tried);
                }
                self.weigh(trial);
            }
            Done::Unpacked(seen, tried) => {
                self.search.cross_off(&tried);
                self.confirming -= usize::from(seen.is_some());
                seen.inspect(|seen| self.ledger.withdraw(&seen.violation.id, &seen.plan));
            }
            Done::Settled(inquiry, trial) => self.settled(inquiry, trial),
            Done::Confirmed(inquiry, seen, confirmed) => {
                self.confirming -= 1;
                match confirmed {
                    Some(finding) => self.confirmed(finding),
                    None => self.ledger.withdraw(&seen.violation.id, &seen.plan),
                }
                self.close(inquiry);
            }
            Done::Shrunk { from, to } => {
                self.shrinking -= 1;
                if let Some(simpler) = to {
                    self.ledger.withdraw(&from.violation.id, &from.plan);
                    self.ledger.record(&simpler);
                }
            }
        }
    }

    fn unpack(&mut self, pack: Trial, tried: Vec<Plan>) {
        let seen = self.save_if_new(&pack);
        self.confirming += usize::from(seen.is_some());
        self.tasks.push(unpack(self.trials, pack).map_ok(|_| Done::Unpacked(seen, tried)).boxed_local());
    }

    /// Another run may be under examination for the same, and come to nothing.
    fn save_if_new(&mut self, trial: &Trial) -> Option<Finding> {
        trial.violation().filter(|it| it.suspicion().is_none() && self.ledger.best(&it.id).is_none())?;
        finding_of(self.trials, trial).inspect(|finding| _ = self.ledger.record(finding))
    }

    fn weigh(&mut self, trial: Trial) {
        let Some(violation) = trial.violation() else { return self.tally.note(&trial) };
        let (id, rarity) = (violation.id.clone(), trial.record.struck_plan().rarity());
        self.save_if_new(&trial);
        let next = self.suspects.add(&id, rarity, trial, self.ledger.best(&id));
        self.examine(&id, next);
    }

    fn examine(&mut self, id: &str, suspects: Vec<(Rarity, Trial)>) {
        for (rarity, trial) in suspects {
            let inquiry = (id.to_owned(), rarity);
            self.tasks
                .push(settle(self.trials, trial).map_ok(|trial| Done::Settled(inquiry, trial)).boxed_local());
        }
    }

    fn settled(&mut self, inquiry: Inquiry, trial: Trial) {
        let is_as_suspected = trial.violation().is_some_and(|violation| violation.id == inquiry.0);
        let Some(finding) = is_as_suspected.then(|| finding_of(self.trials, &trial)).flatten() else {
            self.close(inquiry);
            return self.weigh(trial);
        };
        self.tally.note(&trial);
        self.ledger.record(&finding);
        self.confirming += 1;
        let confirmed = confirm(self.trials, trial, finding.clone());
        self.tasks
            .push(confirmed.map_ok(|confirmed| Done::Confirmed(inquiry, finding, confirmed)).boxed_local());
    }

    fn confirmed(&mut self, finding: Finding) {
        if finding.is_proven() && !self.ledger.best(&finding.violation.id).is_some_and(Finding::is_proven) {
            self.last_proof = Some(self.started);
        }
        if self.ledger.record(&finding) && finding.plan.0.len() > 1 {
            self.shrinking += 1;
            let trials = self.trials;
            self.tasks.push(
                async move { Ok(Done::Shrunk { to: shrink(trials, &finding).await?, from: finding }) }
                    .boxed_local(),
            );
        }
    }

    fn close(&mut self, (id, rarity): Inquiry) {
        let next = self.suspects.examined(&id, rarity, self.ledger.best(&id));
        self.examine(&id, next);
    }

    /// Also says whether it could leave its bookmark.
    fn conclude(self, spent_on_plans: Duration) -> (Summary, Result<()>) {
        let Hunt { trials, options, search, mut tally, ledger, tasks, .. } = self;
        drop(tasks);
        let Closed { mut not_applicable, is_left_out, bookmark } = search.close(tally.coverage());
        tally.estimate(spent_on_plans);
        let findings = ledger.close();
        findings.iter().flat_map(|it| &it.plan.0).for_each(|fault| _ = not_applicable.remove(fault.name()));
        let needs_no_plan = is_left_out || options.runs.is_some_and(|runs| runs.get() == 1);
        let summary = Summary { not_applicable, needs_no_plan, ..tally.close(Some(trials), findings) };
        (summary, earlier::leave(bookmark, &trials.bench.scenario, options))
    }
}

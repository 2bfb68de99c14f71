//! One run: a fresh cluster, fresh controllers, the steps, and the checks.

mod annex;
mod cluster;
mod commentary;
mod controllers;
mod director;
mod eavesdropping;
mod exit;
mod meddler;
mod nudge;
mod observer;
mod obstructions;
mod pod_name;
mod precedence;
mod readiness;
mod repetition;
mod sandbox;
mod steps;
mod stillness;
mod user;
mod waiting;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use shakedown_cluster::Delays;
use shakedown_gateway::Call;
use tokio::sync::OwnedSemaphorePermit;

pub(crate) use cluster::Cluster;
pub(crate) use controllers::Printed;

use crate::baseline::Baseline;
use crate::catalog::Catalog;
use crate::checks::{Deletions, Violation, Writes};
use crate::course::{Course, Interest};
use crate::error::{Error, Result};
use crate::history::{History, Journal};
use crate::plan::Plan;
use crate::scenario::{MEDDLER, Scenario, USER};
use crate::secrets::{Learned, Secrets, Source};
use crate::state::Snapshot;
use crate::world::Kind;
use commentary::Commentary;
use controllers::Controllers;
use director::Director;
use meddler::Meddler;
use observer::Observer;
use obstructions::Obstructions;
use sandbox::Sandbox;
use user::User;

/// All runs share the process's descriptors.
const MOST_CONNECTIONS: usize = 1000;

#[derive(Clone)]
pub(crate) struct Job {
    pub scenario: Arc<Scenario>,
    pub manner: Manner,
}

#[derive(Clone)]
pub(crate) enum Manner {
    /// Each step starts once the cluster has settled. One that lingers stays for a whole patience at the end.
    Calm { lingers: bool, ordinal: usize },
    /// One that is not patient gives up on its goal after a short silence.
    Disturbed { trouble: Trouble, baseline: Arc<Baseline>, patient: bool },
}

#[derive(Clone)]
pub(crate) enum Trouble {
    Planned(Plan),
    /// Requests, events and steps come late at random, from this seed.
    Delays(u64),
}

impl Trouble {
    pub fn plan(&self) -> Plan {
        if let Trouble::Planned(plan) = self { plan.clone() } else { Plan::default() }
    }

    fn seed(&self) -> Option<u64> {
        if let Trouble::Delays(seed) = self { Some(*seed) } else { None }
    }
}

pub(crate) enum Ending {
    Clean,
    Violated(Violation),
    /// It shows nothing either way: it never came to rest, a program misbehaved, or it broke a check that is off.
    Inconclusive,
    /// It is no controller's fault: the disturbance itself broke a rule, or only a resync or a declared backoff was missing.
    NotApplicable,
}

pub(crate) struct Outcome {
    pub ending: Ending,
    pub history: History,
    pub course: Course,
    pub deletions: Deletions,
    pub writes: Writes,
    pub end: Snapshot,
    pub catalog: Catalog,
    pub notes: Notes,
    pub secrets: Secrets,
    pub printed: Vec<Printed>,
}

/// What a run learns for the runs that come after it.
#[derive(Default)]
pub(crate) struct Notes {
    /// The state in which each step that acts began, by its number. Calm runs only.
    pub checkpoints: BTreeMap<usize, Snapshot>,
    /// The steps that applied an object which was being deleted.
    pub applied_to_deleted: BTreeSet<usize>,
    pub silences: Silences,
    pub share_awake: f64,
    pub used_run_dir: bool,
    pub watched: BTreeSet<Interest>,
    pub catching_termination: BTreeSet<String>,
    /// The kinds of which there was an object at any time.
    pub kinds: BTreeSet<Kind>,
    /// The labels of objects that a disturbance has made it unfair to compare.
    pub excused: Vec<String>,
    pub after_nudge: Option<Snapshot>,
    /// For each disturbance that was lifted, the next step that could have gone first.
    pub could_span: BTreeMap<usize, usize>,
}

/// The longest that the controllers slept before they went on by themselves.
#[derive(Clone, Copy, Default)]
pub(crate) struct Silences {
    pub starting: Duration,
    pub working: Duration,
}

impl Outcome {
    pub fn breaks(&self, check: &str) -> bool {
        self.violation().is_some_and(|violation| violation.check == check)
    }

    /// The name of the process under test that made a request.
    pub fn replica(&self, call: &Call) -> Option<&str> {
        let replica = self.printed.iter().find(|replica| replica.credential == call.credential);
        replica.map(|replica| replica.name.as_str())
    }

    pub fn violation(&self) -> Option<&Violation> {
        if let Ending::Violated(violation) = &self.ending { Some(violation) } else { None }
    }
}

/// Why a run ends before its time.
enum Stop {
    Ended(Ending),
    Failed(Error),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Stop::Failed(error)
    }
}

impl From<Violation> for Stop {
    fn from(violation: Violation) -> Self {
        Stop::Ended(Ending::Violated(violation))
    }
}

struct Run<'a> {
    scenario: &'a Scenario,
    manner: &'a Manner,
    cluster: &'a Cluster,
    journal: Arc<Journal>,
    director: Arc<Director>,
    /// Says when steps start, in a run with random delays.
    dice: Option<ChaCha8Rng>,
    meddler: Meddler,
    user: User<'a>,
    controllers: Controllers<'a>,
    observer: Observer<'a>,
    commentary: Option<Commentary<'a>>,
    obstructions: Obstructions,
    /// The position of the step that is next.
    position: usize,
    notes: Notes,
    /// How long the history was, and the state, when the run was nudged. What follows is not judged.
    judged_at: Option<(usize, Snapshot)>,
    /// The right to use a core, which is given back when the run has only waiting left to do.
    busy: Option<OwnedSemaphorePermit>,
}

/// Dropping the future kills the run's processes and removes its folder.
pub(crate) async fn perform(job: &Job, busy: OwnedSemaphorePermit) -> Result<Outcome> {
    const ATTEMPTS: usize = 3;
    let mut busy = Some(busy);
    for _ in 0..ATTEMPTS {
        let cluster = Cluster::start(&job.scenario).await?;
        cluster.gateway().limit_connections(MOST_CONNECTIONS);
        let mut secrets = job.scenario.secrets();
        let outcome = perform_on(&cluster, job, busy.take(), &mut secrets).await;
        let outcome = outcome.map_err(|error| secrets.beside(job.manner.secrets()).hidden_in_error(error));
        // Trouble with the cluster is the cause of whatever else went wrong.
        cluster.check()?;
        let is_clean = outcome.as_ref().is_ok_and(|outcome| outcome.violation().is_none());
        if is_clean || !cluster.was_misordered().await {
            return outcome;
        }
    }
    Err(Error::Machine("the cluster's watches are too far apart to tell the order of its changes".to_owned()))
}

/// `secrets` learns of all that the run has seen, also if it fails.
async fn perform_on(
    cluster: &Cluster,
    Job { scenario, manner }: &Job,
    busy: Option<OwnedSemaphorePermit>,
    secrets: &mut Learned,
) -> Result<Outcome> {
    let sandbox = Sandbox::new(scenario)?;
    let user = User::new(cluster, cluster.actor(USER), &sandbox);
    scenario.pods.iter().for_each(|rule| cluster.pods().add(rule.clone()));
    let meddler = Meddler(cluster.actor(MEDDLER));
    if let (Manner::Calm { ordinal, .. }, Cluster::Embedded(_)) = (manner, cluster) {
        meddler.skip_versions(*ordinal).await;
    }
    cluster.let_built_ins_rest().await;
    let set_up = user.set_up(&scenario.setup).await?;
    cluster.let_built_ins_rest().await;

    let (journal, objects) = Journal::follow(cluster);
    objects.iter().for_each(|object| secrets.note(object, &Source::Given));
    let (plan, seed) = match manner {
        Manner::Calm { .. } => (Plan::default(), None),
        Manner::Disturbed { trouble, .. } => (trouble.plan(), trouble.seed()),
    };
    let director = Arc::new(Director::new(scenario, &plan, journal.clone()));
    match seed {
        Some(seed) => cluster.gateway().set_rule(Arc::new(Delays::new(seed))),
        None => cluster.gateway().set_rule(director.clone()),
    }
    let mut run = Run {
        scenario,
        manner,
        observer: Observer::new(scenario, cluster, journal.clone(), &objects, &set_up, manner.baseline()),
        commentary: Commentary::start(scenario, manner, &plan, secrets),
        cluster,
        dice: seed.map(ChaCha8Rng::seed_from_u64),
        meddler,
        judged_at: None,
        controllers: Controllers::start(scenario, cluster, &sandbox)?,
        obstructions: Obstructions::new(plan.clone()),
        journal,
        director,
        user,
        position: 0,
        notes: Notes::default(),
        busy,
    };
    let played = run.play().await;
    run.journal.read().start = objects;
    {
        let history = run.journal.read();
        eavesdropping::learn(secrets, &history.entries, &history, scenario);
    }
    sandbox.tokens().into_iter().for_each(|token| secrets.add(token, &Source::Given));
    let ending = match played {
        Ok(()) => Ending::Clean,
        Err(Stop::Ended(ending)) => ending,
        Err(Stop::Failed(error)) => return Err(error),
    };
    run.notes.used_run_dir = sandbox.run_dir_was_used();
    Ok(run.conclude(ending, std::mem::take(secrets).beside(manner.secrets())))
}

impl Manner {
    fn secrets(&self) -> Option<&Secrets> {
        self.baseline().map(|baseline| &baseline.secrets)
    }

    /// `None` in a calm run.
    fn baseline(&self) -> Option<&Baseline> {
        if let Manner::Disturbed { baseline, .. } = self { Some(baseline) } else { None }
    }
}

impl<'a> Run<'a> {
    fn baseline(&self) -> Option<&'a Baseline> {
        self.manner.baseline()
    }

    fn conclude(self, ending: Ending, secrets: Secrets) -> Outcome {
        let Run { scenario, observer, controllers, .. } = self;
        let (length, end) = self.judged_at.unwrap_or_else(|| (observer.seen(), observer.snapshot()));
        let mut history = std::mem::take(&mut *self.journal.read());
        history.truncate(length);
        let notes = Notes {
            silences: observer.stillness.silences,
            share_awake: observer.stillness.share_awake(),
            watched: self.director.watched(),
            catching_termination: controllers.catching_termination(),
            kinds: observer.world().kinds().cloned().collect(),
            ..self.notes
        };
        Outcome {
            printed: controllers.into_printed(),
            ending,
            course: Course::of(&history, scenario).without(&secrets),
            deletions: Deletions::of(&history, scenario, &observer.ignored),
            writes: match scenario.checks.lost_update {
                true => Writes::of(&history, scenario, &observer.ignored),
                false => Writes::default(),
            },
            history,
            end,
            catalog: observer.catalog,
            notes,
            secrets,
        }
    }
}

//! One run: a fresh cluster, fresh controllers and the steps. A job goes in, and a record comes out.

mod annex;
mod cluster;
mod controllers;
mod director;
mod driver;
mod exit;
mod injector;
mod job;
mod journal;
mod meddler;
mod network;
mod observer;
mod panic;
mod pod_name;
mod precedence;
mod prepare;
mod readiness;
mod repetition;
mod sandbox;
mod stage;
mod stillness;
mod user;
mod vigil;

use std::sync::Arc;

use tokio::sync::OwnedSemaphorePermit;

pub(crate) use job::{Fate, Follower, Job, KnownSymptoms, Manner, Stay};
pub(crate) use prepare::{gather, prepare};

use crate::history::{Conduct, Record, eavesdropping};
use crate::model::error::{Error, Result};
use crate::model::secrets::{Learned, Source};
use crate::model::{THIRD_PARTY, USER};
use cluster::Cluster;
use controllers::Controllers;
use director::Director;
use driver::Driver;
use injector::Injector;
use job::Stop;
use journal::Journal;
use meddler::Meddler;
use observer::Observer;
use sandbox::Sandbox;
use stage::Stage;
use user::User;

/// All runs share the process's descriptors.
const MOST_CONNECTIONS: usize = 1000;

/// Dropping the future kills the run's processes and removes its folder.
///
/// `busy` is the right to use a core, which is given back when the run has only waiting left to do.
pub(crate) async fn perform(job: &Job, busy: OwnedSemaphorePermit) -> Result<Record> {
    const ATTEMPTS: usize = 3;
    let mut busy = Some(busy);
    for _ in 0..ATTEMPTS {
        let cluster = Cluster::start(&job.scenario).await?;
        cluster.gateway().limit_connections(MOST_CONNECTIONS);
        let mut learned = job.scenario.secrets();
        let performed = perform_on(&cluster, job, busy.take(), &mut learned).await;
        let secrets = learned.beside(job.manner.baseline().map(|baseline| &baseline.secrets));
        // Trouble with the cluster is the cause of whatever else went wrong.
        cluster.check()?;
        if performed.as_ref().is_ok_and(|record| record.halt.is_none() && record.is_complete())
            || !cluster.was_misordered().await
        {
            return match performed {
                Ok(record) => Ok(Record { secrets, ..record }),
                Err(error) => Err(secrets.hidden_in_error(error)),
            };
        }
    }
    Err(Error::Machine("the cluster's watches are too far apart to tell the order of its changes".to_owned()))
}

/// `secrets` learns of all that the run has seen, also if it fails.
async fn perform_on(
    cluster: &Cluster,
    job: &Job,
    busy: Option<OwnedSemaphorePermit>,
    secrets: &mut Learned,
) -> Result<Record> {
    let Job { scenario, manner, follower } = job;
    let sandbox = Sandbox::new(scenario)?;
    let (user, meddler) =
        (User::new(cluster, cluster.actor(USER), &sandbox), Meddler(cluster.actor(THIRD_PARTY)));
    scenario.pods.iter().for_each(|rule| cluster.pods().add(rule.clone()));
    if let (Manner::Baseline { ordinal, .. }, Cluster::Embedded(_)) = (manner, cluster) {
        meddler.skip_versions(*ordinal).await;
    }
    cluster.let_built_ins_rest().await;
    let set_up = user.set_up(&scenario.setup).await?;
    cluster.let_built_ins_rest().await;

    let mut record = Record {
        plan: manner.plan(),
        set_up: set_up.iter().map(|object| object.uid().to_owned()).collect(),
        earlier_requests: cluster.gateway().tracker().counts(),
        ..Record::default()
    };
    let journal = Journal::follow(cluster);
    record.history.start = journal.read().start.clone();
    record.history.start.iter().for_each(|object| secrets.note(object, &Source::Given));
    let director = Arc::new(Director::new(scenario, &record.plan, journal.clone()));
    cluster.gateway().set_rule(director.clone());
    let stage = Stage {
        scenario,
        manner,
        baseline: manner.baseline(),
        cluster,
        journal: &journal,
        observer: Observer::new(scenario, cluster, &record, manner.baseline()),
        controllers: Controllers::start(scenario, cluster, &sandbox)?,
        injector: Injector::new(
            scenario,
            &record.plan,
            cluster,
            journal.clone(),
            director.clone(),
            meddler.clone(),
        ),
        follower: follower.as_ref().map(|start| start()),
        position: 0,
        busy,
    };
    let mut driver = Driver::new(stage, user, meddler, &record);
    let played = driver.play().await;
    let Driver {
        stage: Stage { observer, controllers, injector, .. }, forced_from, applied_to_deleted, ..
    } = driver;

    let mut history = journal.take();
    eavesdropping::learn(secrets, history.entries(), &history, scenario);
    sandbox.tokens().into_iter().for_each(|token| secrets.add(token, &Source::Given));
    let halt = match played {
        Ok(()) | Err(Stop::Over) => None,
        Err(Stop::Halted(halt)) => Some(*halt),
        Err(Stop::Failed(error)) => return Err(error),
    };
    let end = forced_from.unwrap_or(observer.seen());
    let cut_off = (end < history.len()).then(|| history.time(end));
    let later = history.split_off(end);
    let conduct = Conduct {
        silences: observer.stillness.silences,
        share_awake: observer.stillness.share_awake(),
        used_run_dir: sandbox.run_dir_was_used(),
        watched: director.watched(),
        catching_termination: controllers.catching_termination(),
        applied_to_deleted,
        could_span: injector.could_span,
    };
    let mut printed = controllers.into_printed(journal.began);
    printed
        .iter_mut()
        .for_each(|replica| replica.lines.retain(|(time, _)| cut_off.is_none_or(|end| *time < end)));
    let (aftermath, catalog) = (forced_from.map(|_| later), observer.present.catalog);
    Ok(Record { history, catalog, halt, aftermath, printed, conduct, readings: Default::default(), ..record })
}

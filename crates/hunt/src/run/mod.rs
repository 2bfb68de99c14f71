//! One run: a fresh cluster, fresh controllers and the steps. A job goes in, and a record comes out.

mod annex;
mod cluster;
mod controllers;
mod definitions;
mod director;
mod driver;
mod exit;
mod forcing;
mod injector;
mod job;
mod journal;
mod lookout;
mod machine;
mod meddler;
mod mishaps;
mod neighbours;
mod network;
mod observer;
mod outsiders;
mod own_pod;
mod panic;
mod peers;
mod pod_name;
mod pod_network;
mod precedence;
mod prepare;
mod readiness;
mod recovery;
mod repetition;
mod sandbox;
mod sights;
mod stage;
mod steps;
mod stride;
mod timekeeper;
mod transcripts;
mod user;
mod variation;
mod vigil;
mod waiting;
mod witness;

use std::sync::Arc;

pub(crate) use definitions::Definitions;
pub(crate) use job::{Fate, Follower, Job, KnownSymptoms, Manner, Stay};
pub(crate) use prepare::{build, gather, prepare};

use crate::history::{Conduct, Halt, Record, eavesdropping};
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
use lookout::Lookout;
use meddler::Meddler;
use neighbours::Neighbours;
use observer::Observer;
use outsiders::Outsiders;
use sandbox::Sandbox;
use sights::Sights;
use stage::Stage;
use user::User;
use witness::Witness;

/// All runs share the process's descriptors.
const MOST_CONNECTIONS: usize = 1000;

/// Dropping the future kills the run's processes and removes its folder.
pub(crate) async fn perform(job: &Job) -> Result<Record> {
    const ATTEMPTS: usize = 3;
    let head_start =
        Some(job.manner.head_start()).filter(|_| job.scenario.times.is_virtual).unwrap_or_default();
    for _ in 0..ATTEMPTS {
        let cluster = Cluster::start(&job.scenario, head_start).await?;
        cluster.gateway().limit_connections(MOST_CONNECTIONS);
        let mut learned = job.scenario.secrets();
        let performed = cluster.clock().scope(perform_on(&cluster, job, &mut learned)).await;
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
async fn perform_on(cluster: &Cluster, job: &Job, secrets: &mut Learned) -> Result<Record> {
    let Job { scenario, manner, follower, definitions } = job;
    let witness = Witness::new(scenario, cluster);
    let (mut sandbox, timekeeper) = (Sandbox::new(scenario, cluster, &witness)?, &witness.timekeeper);
    sandbox.pods = pod_network::open(&sandbox, cluster, witness.clone())?;
    let (user, meddler) =
        (User::new(cluster, cluster.actor(USER), &sandbox), Meddler(cluster.actor(THIRD_PARTY)));
    if let (Manner::Baseline { ordinal, .. }, Cluster::Embedded(_)) = (manner, cluster) {
        meddler.skip_versions(*ordinal).await;
    }
    cluster.let_built_ins_rest().await;
    let set_up = user.set_up(&scenario.setup, definitions).await?;
    let neighbours = Neighbours::start(scenario, cluster, &sandbox).await?;
    cluster.let_built_ins_rest().await;
    cluster.pods().set_slow(scenario.times.has_slow_pods);

    let mut record = Record {
        plan: manner.plan(),
        set_up: set_up.iter().map(|object| object.uid().to_owned()).collect(),
        earlier_requests: cluster.gateway().tracker().counts(),
        ..Record::default()
    };
    let journal = Journal::follow(cluster);
    (record.history.start, record.history.began) =
        (journal.read().start.clone(), timekeeper.clock.now().as_duration().unsigned_abs());
    record.history.start.iter().for_each(|object| secrets.note(object, &Source::Given));
    let sights = Sights::new(&record.plan, manner.is_a_pack());
    let director =
        Arc::new(Director::new(scenario, sights, journal.clone(), Arc::downgrade(&sandbox.own_pods)));
    cluster.gateway().set_rule(director.clone());
    witness.report_to(journal.clone(), director.clone());
    let stage = Stage {
        scenario,
        manner,
        baseline: manner.baseline(),
        cluster,
        journal: &journal,
        observer: Observer::new(scenario, cluster, &record, manner.baseline()),
        controllers: Controllers::start(scenario, cluster, &sandbox)?,
        neighbours,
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
        timekeeper,
        lookout: Lookout::new().map_err(Error::machine("make a timer"))?,
        outsiders: Outsiders::new(
            scenario.is_isolated(),
            sandbox.path().to_owned(),
            meddler.0.address().port(),
        ),
        are_up: false,
    };
    let mut driver = Driver::new(stage, user, meddler, &record);
    let played = driver.play().await;
    let Driver {
        stage: Stage { observer, controllers, neighbours, injector, .. },
        forced_from,
        mut conduct,
        ..
    } = driver;

    let mut history = journal.take();
    eavesdropping::learn(secrets, history.entries(), &history, scenario);
    sandbox.tokens().into_iter().for_each(|token| secrets.add(token, &Source::Given));
    let halt = match played {
        Ok(()) | Err(Stop::Over) => None,
        Err(Stop::Halted(halt)) => Some(*halt),
        Err(Stop::Unfit(why)) => {
            let cause = format!("{}, so the run needs `--clock real`", conduct.obstacle.insert(why));
            Some(Halt::Spoilt(scenario.place.mistake(cause)))
        }
        Err(Stop::Failed(error)) => return Err(error),
    };
    let end = forced_from.unwrap_or(observer.seen());
    let cut_off = (end < history.len()).then(|| history.time(end));
    let later = history.split_off(end);
    let conduct = Conduct {
        used_run_dir: sandbox.run_dir_was_used(),
        watched: director.watched(),
        catching_termination: controllers.catching_termination(),
        could_span: injector.could_span,
        waived_rules: observer.waived_rules,
        unanswered: witness.lacks(),
        ailments: neighbours.ailments().collect(),
        has_a_closed_port: controllers.has_a_closed_port,
        ..conduct
    };
    let (mut printed, mut printed_by_others) =
        (controllers.into_printed(journal.began), neighbours.into_printed(journal.began));
    printed
        .iter_mut()
        .chain(&mut printed_by_others)
        .for_each(|replica| replica.lines.retain(|(time, _)| cut_off.is_none_or(|end| *time < end)));
    let (aftermath, catalog) = (forced_from.map(|_| later), observer.present.catalog);
    let obligation = record.plan.obligation(&history);
    Ok(Record {
        history,
        catalog,
        halt,
        aftermath,
        obligation,
        printed,
        printed_by_others,
        conduct,
        readings: Default::default(),
        ..record
    })
}

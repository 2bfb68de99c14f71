//! The runs with which every job begins. They also show which clock the controllers can bear.

use std::time::Instant;

use shakedown_system::tracer;

use super::bench::{Bench, Trial};
use super::options::RunOptions;
use crate::model::error::Result;
use crate::run::{self, Stay};
use crate::scenario::Scenario;

/// Each costs a round of baseline runs.
const MOST_STRAINS_TO_EXAMINE: usize = 4;

pub(super) struct Opening {
    pub bench: Bench,
    pub runs: Vec<Trial>,
    /// When the build was done.
    pub began: Instant,
}

/// With `slow_pods`, pods go at that pace on either clock.
pub(super) async fn open(
    scenario: &Scenario,
    options: RunOptions,
    times: usize,
    slow_pods: Option<bool>,
) -> Result<Opening> {
    let Opening { bench, runs, began } =
        on_a_fit_clock(scenario, options, (times, Stay::Brief), slow_pods).await?;
    let (bench, runs) = without_strain(bench, runs, options).await?;
    bench.check_first_runs(&runs).map(|()| Opening { bench, runs, began })
}

/// The runs need not have got to their ends.
pub(super) async fn on_a_fit_clock(
    scenario: &Scenario,
    options: RunOptions,
    (times, stay): (usize, Stay),
    slow_pods: Option<bool>,
) -> Result<Opening> {
    let (mut scenario, began) = (run::prepare(scenario).await?, Instant::now());
    let mut obstacle = match &scenario.cluster {
        _ if !scenario.times.is_virtual => None,
        Some(_) => Some("a real cluster keeps its own time".to_owned()),
        None => tracer::obstacle().map(str::to_owned),
    };
    loop {
        if let Some(why) = obstacle {
            options.on_real_clock.inspect(|tell| tell(&why));
            scenario = scenario.on_the_real_clock();
        }
        scenario.times.has_slow_pods = slow_pods.unwrap_or(scenario.times.has_slow_pods);
        let bench = Bench::new(scenario.clone(), options);
        let runs = bench.baseline_runs(times, stay).await?;
        obstacle = runs
            .iter()
            .find_map(|run| Some(run.record.secrets.hidden(run.record.conduct.obstacle.as_ref()?)));
        if obstacle.is_none() {
            return Ok(Opening { bench, runs, began });
        }
    }
}

/// Some libraries give up their Lease, or time out, when a timer is very late. So trouble that follows such a leap is
/// tried again with shorter strides. If it stays away, all runs keep to those.
async fn without_strain(
    mut bench: Bench,
    mut runs: Vec<Trial>,
    options: RunOptions,
) -> Result<(Bench, Vec<Trial>)> {
    let mut genuine = Vec::new();
    for _ in 0..MOST_STRAINS_TO_EXAMINE {
        let strains =
            runs.iter().flat_map(|run| run.record.strains()).filter(|strain| !genuine.contains(&strain.sign));
        let Some(strain) = strains.min_by_key(|strain| strain.stride) else { break };
        let mut gentler = Scenario::clone(&bench.scenario);
        gentler.times.longest_stride = strain.shorter;
        let gentler = Bench::new(gentler, options);
        let again = gentler.baseline_runs(runs.len(), Stay::Brief).await?;
        let troubles = Vec::from_iter(again.iter().flat_map(|run| run.record.troubles().into_keys()));
        match troubles.contains(&strain.sign) {
            true => genuine.extend(troubles),
            false => (bench, runs) = (gentler, again),
        }
    }
    Ok((bench, runs))
}

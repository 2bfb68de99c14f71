//! Compares our server with the real one on random sequences of writes.

use std::collections::BTreeMap;
use std::fs;

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use shakedown_cluster::{Cluster, Options};
use shakedown_parity::Client;
use shakedown_parity::differential::{Outcome, Servers};

use crate::real_server::RealServer;
use crate::upstream;

/// Sequence number `n` has the seed `first_seed + n`, so each can be run again alone.
pub fn run(first_seed: u64, sequences: u64) -> Result<()> {
    let real = RealServer::start()?;
    let runtime = tokio::runtime::Runtime::new()?;
    let version = upstream::version();
    let cluster =
        runtime.block_on(Cluster::start_with(Options { kubernetes: Some(version), ..Options::bare() }))?;
    let (real_config, our_config) =
        (fs::read_to_string(real.kubeconfig())?, cluster.actor("parity").kubeconfig());
    let connect =
        || anyhow::Ok(Servers { real: Client::new(&real_config)?, ours: Client::new(&our_config)? });
    connect()?.prepare()?;

    let compare = |seed: u64| {
        let outcome = connect()?.compare(seed).with_context(|| format!("seed {seed}"))?;
        Ok(match outcome {
            Outcome::Agreed(codes) => Some(codes),
            Outcome::Differed { difference, case } => {
                println!(
                    "cargo xtask differential --kubernetes {version} --seed {seed} --sequences 1\n{difference}\n{case}"
                );
                None
            }
        })
    };
    let seeds = (0..sequences).into_par_iter().map(|number| first_seed.wrapping_add(number));
    let agreed: Vec<_> = seeds.map(compare).collect::<Result<Vec<_>>>()?.into_iter().flatten().collect();

    let mut counts = BTreeMap::<i64, usize>::new();
    agreed.iter().flatten().for_each(|code| *counts.entry(*code).or_default() += 1);
    let requests: usize = counts.values().sum();
    println!(
        "{} of {sequences} sequences agree, in {requests} requests. By status: {counts:?}",
        agreed.len()
    );
    ensure!(agreed.len() as u64 == sequences, "the servers answered some sequences differently");
    Ok(())
}

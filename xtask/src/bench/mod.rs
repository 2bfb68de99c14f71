//! Runs the same work on shakedown and on the real server, and prints the ratios beside their goals.

mod hunts;
mod meter;
mod peers;
mod pods;
mod requests;
mod scale;
pub mod sleeper;
mod starts;
mod table;
mod timers;
mod work;

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use clap::ValueEnum;

use crate::tools::{self, repository};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Part {
    /// Time and memory of `serve` and of `Cluster::start()`
    Start,
    /// Creates, patches, applies and lists
    Requests,
    /// The node load test
    Load,
    /// A hunt of each example: the faults that it covers, and who uses the cores
    Hunts,
    /// Hunts with one job, of a controller that sleeps and of the examples that do not
    Timers,
    /// Hunts with one job, with and without programs in pods
    Pods,
    /// Ten times the objects, watchers and updates
    Scale,
    /// Ten times the runs
    LongHunt,
}

pub fn run(parts: &[Part], against: Option<&Path>) -> Result<()> {
    if cfg!(debug_assertions) {
        return run_again_optimised();
    }
    for part in Part::value_variants().iter().filter(|part| parts.is_empty() || parts.contains(part)) {
        match part {
            Part::Start => starts::compare()?,
            Part::Requests => requests::compare_writes_and_lists()?,
            Part::Load => requests::compare_node_load()?,
            Part::Hunts => hunts::of_each_example(against)?,
            Part::Timers => timers::compare(against)?,
            Part::Pods => pods::compare(against)?,
            Part::Scale => scale::of_the_server()?,
            Part::LongHunt => hunts::at_scale()?,
        }
    }
    Ok(())
}

fn run_again_optimised() -> Result<()> {
    let build = ["build", "--release", "--workspace", "--bins", "--target-dir", "target"];
    tools::run(tools::cargo().args(build).current_dir(repository()))?;
    tools::run(Command::new(released("xtask")).args(env::args_os().skip(1)))
}

fn released(program: &str) -> PathBuf {
    repository().join("target/release").join(program)
}

//! Reads a scenario for `run`, `hunt` and `replay`, and says what this machine cannot give it.

use std::num::NonZero;
use std::path::Path;
use std::sync::Once;
use std::time::Duration;

use anstream::eprintln;
use anyhow::Result;
use shakedown_cluster::Kubernetes;
use shakedown_hunt::{Line, RunOptions, Scenario};
use shakedown_process::isolation;
use shakedown_report::{terminal, text};
use shakedown_system::SHORTCOMING;

#[derive(clap::Args)]
pub struct Loader {
    /// Print each run's requests as they end. Runs then go one at a time
    #[arg(long, short)]
    pub verbose: bool,
    /// Print what the controllers print in the first baseline run
    #[arg(long)]
    pub logs: bool,
    /// The clock of the cluster and of the programs. A debugger needs the real one
    #[arg(long, value_enum, default_value_t)]
    clock: Clock,
    /// Answer as this version of Kubernetes does, such as 1.36 [default: a finding's own, SHAKEDOWN_KUBERNETES, the scenario's, or the newest]
    #[arg(long, value_name = "VERSION", conflicts_with = "cluster")]
    pub kubernetes: Option<Kubernetes>,
}

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
enum Clock {
    /// It leaps ahead whenever all is at rest
    #[default]
    Virtual,
    Real,
}

impl Loader {
    /// Call it before doing anything that shows: the command may start again, to gain the right to private networks.
    pub fn load(&self, path: &Path) -> Result<Scenario> {
        static WARNED: Once = Once::new();
        let mut scenario = Scenario::load(path)?;
        scenario.kubernetes = self.kubernetes.unwrap_or(scenario.kubernetes);
        WARNED.call_once(|| _ = SHORTCOMING.inspect(|shortcoming| eprintln!("warning: {shortcoming}")));
        if let Some(obstacle) = scenario.obstacle_to_namespaces() {
            // A pipe cannot be read a second time.
            if path.is_file() {
                isolation::restart_with_rights();
            }
            scenario.check_network()?;
            eprintln!(
                "warning: the replicas of {} share this machine's host name, since it allows no namespaces: {obstacle}\n  \
                 Each still has its own HOSTNAME and POD_NAME.",
                text::plain(&path.display().to_string())
            );
        }
        Ok(if self.clock == Clock::Real { scenario.on_the_real_clock() } else { scenario })
    }

    pub fn options(&self, jobs: Option<NonZero<usize>>) -> RunOptions {
        let show: fn(Duration, &Line) = |time, line| eprintln!("{}", terminal::commentary(time, line));
        let warn: fn(&str) = |why| eprintln!("warning: runs use the real clock, since {}", text::plain(why));
        RunOptions {
            jobs,
            requests: self.verbose.then_some(show),
            logs: self.logs.then_some(show),
            on_real_clock: Some(warn),
        }
    }
}

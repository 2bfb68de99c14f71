//! How many runs a hunt with all faults on makes before it finds each planted bug.
//!
//!     cargo bench -p shakedown --bench first_finding [-- [--against EARLIER] [--seeds 5] [SCENARIO...]]

#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../tests/cli/planted/mod.rs"]
mod planted;
#[allow(dead_code, unused_imports, unused_macros, reason = "the tests use the rest")]
#[path = "../tests/cli/support.rs"]
mod support;

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use clap::Parser;

use planted::bugs::{self, Bug};
use support::{Output, Project};

#[derive(Parser)]
struct Arguments {
    /// Hunted as well as the planted bugs
    scenarios: Vec<PathBuf>,
    /// Another build of shakedown, to compare with
    #[arg(long)]
    against: Option<PathBuf>,
    /// For each hunt
    #[arg(long, default_value = "20s")]
    budget: String,
    #[arg(long, default_value_t = 5)]
    seeds: u64,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

/// Geometric means over the seeds.
#[derive(Clone, Copy)]
struct Effort {
    runs: f64,
    seconds: f64,
}

fn mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    (values.map(f64::ln).sum::<f64>() / count).exp()
}

fn mean_of(efforts: &[Effort]) -> Effort {
    Effort {
        runs: mean(efforts.iter().map(|it| it.runs)),
        seconds: mean(efforts.iter().map(|it| it.seconds)),
    }
}

fn cell(effort: Option<Effort>) -> String {
    effort.map_or("not found".to_owned(), |it| format!("{:.1} runs, {:.1} s", it.runs, it.seconds))
}

impl Arguments {
    /// `None` unless every seed finds something, and for a scenario that the program does not take.
    fn effort(&self, program: &Path, project: &Project, scenario: &Path) -> Option<Effort> {
        let hunt = |seed: u64| {
            // A folder with findings would give them away.
            let out = tempfile::tempdir().ok()?;
            let mut command = Command::new(program);
            command.arg("hunt").arg(scenario).arg("--out").arg(out.path());
            let flags = format!("--first --format json --budget {} --seed {seed}", self.budget);
            let summary = Some(Output::of(&mut project.launched_by(command, &flags)))
                .filter(|it| it.status == 1)?
                .json();
            Some(Effort {
                runs: summary["runs"].int() as f64,
                seconds: summary["seconds"].to_string().parse().ok()?,
            })
        };
        Some(mean_of(&(0..self.seeds).map(hunt).collect::<Option<Vec<_>>>()?))
    }
}

fn main() -> Result<()> {
    if let Ok(name) = std::env::var(planted::VARIABLE) {
        planted::run(&name);
    }
    let arguments = Arguments::parse();
    let planted = bugs::ALL.iter().chain([&bugs::PAIR]);
    let of_a_bug = |bug: &Bug| {
        let project = Project::with(bug.controllers, &format!("patience: 400ms\n{}", bug.scenario));
        Ok((bug.name.replace('_', " "), project.path("scenario.yaml"), project))
    };
    let of_a_file =
        |path: &PathBuf| path.canonicalize().map(|it| (path.display().to_string(), it, Project::new("")));
    println!("| Bug | This build | The other |\n| --- | --- | --- |");
    let (mut ours, mut theirs, mut missed) = (Vec::new(), Vec::new(), 0);
    for subject in planted.map(of_a_bug).chain(arguments.scenarios.iter().map(of_a_file)) {
        let (name, scenario, project) = subject?;
        let effort = |program: &Path| arguments.effort(program, &project, &scenario);
        let (own, other) =
            (effort(env!("CARGO_BIN_EXE_shakedown").as_ref()), arguments.against.as_deref().map(effort));
        println!("| {name} | {} | {} |", cell(own), other.map(cell).unwrap_or_default());
        missed += usize::from(own.is_none());
        if let (Some(own), None | Some(Some(_))) = (own, other) {
            ours.push(own);
            theirs.extend(other.flatten());
        }
    }
    let theirs = if theirs.is_empty() { String::new() } else { cell(Some(mean_of(&theirs))) };
    println!("| The geometric mean of {} | {} | {theirs} |", ours.len(), cell(Some(mean_of(&ours))));
    ensure!(missed == 0, "{missed} were not found with every seed");
    Ok(())
}

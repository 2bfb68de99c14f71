//! How many faults a hunt covers, and who uses the cores.

use std::io::Read;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{fs, thread};

use anyhow::{Context, Result, ensure};
use shakedown_objects::{json, yaml};
use tempfile::TempDir;

use super::meter::{self, Cpu};
use super::table::{self, amount, judged, rounded};
use super::{released, scale};
use crate::tools::{self, repository};

const PACKAGES: &str = "packages/scenarios/publish-before-render.yaml";
/// Each with a budget, in seconds, in which its single faults do not run out.
pub const EXAMPLES: [(&str, u32); 5] = [
    ("hosted/scenarios/unlocked-status.yaml", 5),
    (PACKAGES, 5),
    ("games/scenarios/unfenced-start.yaml", 10),
    ("websites/scenario.yaml", 10),
    ("passwords/scenario.yaml", 60),
];
const LEAST_GAIN: f64 = 5.0;
const SAMPLING: Duration = Duration::from_millis(50);

pub struct Hunt {
    pub runs: f64,
    single_faults: f64,
    pub seconds: f64,
    pub cpu: Cpu,
    peak_mebibytes: f64,
}

impl Hunt {
    pub fn milliseconds_each(&self, seconds: f64) -> f64 {
        seconds * 1e3 / self.runs
    }
}

pub fn build_the_go_example() -> Result<()> {
    let websites = repository().join("examples/websites");
    tools::run(Command::new("go").args(["build", "-o", "bin/manager", "."]).current_dir(websites))
}

pub fn name_of(scenario: &str) -> &str {
    scenario.split('/').next().unwrap_or(scenario)
}

pub fn of_each_example(earlier: Option<&Path>) -> Result<()> {
    build_the_go_example()?;
    table::heading(&[
        "Example",
        "Single faults a minute",
        "Earlier",
        "Ratio",
        "Runs a second",
        "CPU a run: shakedown",
        "CPU a run: operator",
    ]);
    for (scenario, seconds) in EXAMPLES {
        let of = |program: &Path| {
            hunt(
                program,
                &repository().join("examples").join(scenario),
                &["--budget", &format!("{seconds}s")],
            )
        };
        let rate = |hunt: &Hunt| hunt.single_faults * 60.0 / hunt.seconds;
        let (hunt, theirs) = (of(&released("shakedown"))?, earlier.map(of).transpose()?.as_ref().map(rate));
        let (Cpu { own, children }, ratio) = (&hunt.cpu, theirs.map(|theirs| rate(&hunt) / theirs));
        let judged_ratio =
            |ratio| format!("{} ({})", rounded(ratio), judged(&LEAST_GAIN.to_string(), ratio >= LEAST_GAIN));
        table::row(&[
            name_of(scenario),
            &rounded(rate(&hunt)),
            &theirs.map(rounded).unwrap_or_default(),
            &ratio.map(judged_ratio).unwrap_or_default(),
            &rounded(hunt.runs / hunt.seconds),
            &format!("{} ({})", amount(hunt.milliseconds_each(*own), "ms"), judged("less", own < children)),
            &amount(hunt.milliseconds_each(*children), "ms"),
        ]);
    }
    Ok(())
}

pub fn at_scale() -> Result<()> {
    let of = |runs| hunt_an_example(PACKAGES, &["--budget", "2h", "--runs", runs]);
    let both = [of("1000")?, of("10000")?];
    ensure!(both[1].runs >= 10_000.0, "the scenario has only {} plans", both[1].runs);
    scale::heading();
    scale::cost(
        "CPU of a run, in a hunt of 1,000",
        both.each_ref().map(|it| it.milliseconds_each(it.cpu.own)),
        "ms",
    );
    scale::memory("Peak memory of that hunt", both.map(|hunt| hunt.peak_mebibytes));
    Ok(())
}

fn hunt_an_example(scenario: &str, flags: &[&str]) -> Result<Hunt> {
    hunt(&released("shakedown"), &repository().join("examples").join(scenario), flags)
}

/// Hunts a copy of the scenario that has no build, since that would count as the operator's CPU.
pub fn hunt(program: &Path, original: &Path, flags: &[&str]) -> Result<Hunt> {
    let mut contents = yaml::parse(&fs::read_to_string(original)?)?;
    contents.remove("build");
    let copy = tempfile::Builder::new().suffix(".yaml").tempfile_in(original.with_file_name(""))?;
    fs::write(&copy, contents.to_string())?;

    let (mut command, out) = (Command::new(program), TempDir::with_prefix("bench-")?);
    let log = out.path().join("log");
    command.arg("hunt").arg(copy.path()).args(flags).args(["--format", "json", "--out"]).arg(out.path());
    let tools = [tools::python("")?, tools::conda("redis-server")?.with_file_name("")];
    command.env_remove("FLAW").env("XTASK", released("xtask")).env("PATH", tools::path_with(tools)?);
    let began = Instant::now();
    let mut child = command.stdout(Stdio::piped()).stderr(fs::File::create(&log)?).spawn()?;
    let (process, mut stdout) = (child.id(), child.stdout.take().context("it has no output")?);
    let reading = thread::spawn(move || {
        let mut printed = Vec::new();
        stdout.read_to_end(&mut printed).map(|_| printed)
    });
    let mut peak_mebibytes = 0.0;
    while let Ok(peak) = meter::peak_mebibytes(process) {
        peak_mebibytes = peak;
        thread::sleep(SAMPLING);
    }
    let (seconds, cpu) = (began.elapsed().as_secs_f64(), meter::cpu(process)?);
    ensure!(
        child.wait()?.success(),
        "the hunt of {} was not clean:\n{}",
        original.display(),
        fs::read_to_string(log)?
    );
    let summary = json::parse(&reading.join().ok().context("its output cannot be read")??)?;
    let runs = (summary["runs"].int() - summary["inconclusive"].int()) as f64;
    let rows = summary["scenarios"][0]["coverage"]
        .entries()
        .filter(|(name, _)| !shakedown_hunt::COMBINATIONS.contains(&name.as_str()));
    let single_faults = rows.map(|(_, row)| row["tried"].int() - row["missed"].int()).sum::<i64>() as f64;
    Ok(Hunt { runs, single_faults, seconds, cpu, peak_mebibytes })
}

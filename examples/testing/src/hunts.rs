//! Puts an example operator under the race hunter, with the binary that cargo has built for its tests.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::time::Duration;

use shakedown_hunt::{
    Finding, HuntOptions, RunOptions, Scenario, Summary, Until, fault_keys, hunt, replay, run_baseline,
};
use shakedown_objects::{object, yaml};
use tempfile::TempDir;

const MOST_RUNS_TO_A_FLAW: usize = 300;
const REPLAYS: usize = 5;

pub struct Example {
    /// `CARGO_MANIFEST_DIR`.
    pub folder: &'static str,
    /// `CARGO_BIN_EXE_<name>`.
    pub program: &'static str,
}

impl Example {
    /// The flaw passes a baseline run, is found, names its page, and replays every time. To keep that quick in a debug
    /// build, only the faults that it `needs` are tried.
    pub async fn assert_finds(&self, flaw: &str, needs: &[&str], page: &str) -> Finding {
        let (scenario, _folder) = self.scenario(flaw, flaw, |name| needs.contains(&name));
        let baseline = run_baseline(&scenario, RunOptions::default()).await.unwrap().findings;
        assert!(baseline.is_empty(), "{baseline:#?}");
        let finding = hunt_for(&scenario, MOST_RUNS_TO_A_FLAW).await.findings.pop().expect("a finding");
        assert_eq!(finding.page, Some(format!("docs/races/{page}.md")), "{finding:#?}");
        assert!(Path::new(self.folder).join("../..").join(finding.page.as_ref().unwrap()).exists());
        let replayed = replay(&finding, &scenario, REPLAYS, RunOptions::default()).await.unwrap();
        assert_eq!((replayed.fired, replayed.reproduced), (REPLAYS, REPLAYS), "{finding:#?}");
        finding
    }

    /// With no flaw on, so many runs of a scenario find nothing, and the plans that are `tried` are among them.
    pub async fn assert_clean(&self, scenario: &str, runs: usize, tried: &[&str]) {
        let (scenario, _folder) = self.scenario(scenario, "", |_| true);
        let summary = hunt_for(&scenario, runs).await;
        assert!(summary.findings.is_empty(), "{:#?}", summary.findings);
        assert_eq!(summary.undecided(), None);
        for name in tried {
            assert!(summary.coverage[*name].tried > 0, "no {name} was tried");
        }
    }

    /// Loads it from a likeness of the repository, in which the release build is this test's binary.
    fn scenario(&self, name: &str, flaw: &str, is_allowed: impl Fn(&str) -> bool) -> (Scenario, TempDir) {
        let (folder, program, root) =
            (Path::new(self.folder), Path::new(self.program), TempDir::new().unwrap());
        let (example, release) = (root.path().join("examples/example"), root.path().join("target/release"));
        let file = format!("scenarios/{name}.yaml");
        fs::create_dir_all(&release).unwrap();
        symlink(program, release.join(program.file_name().unwrap())).unwrap();
        for part in ["", "scenarios"] {
            fs::create_dir_all(example.join(part)).unwrap();
            for entry in fs::read_dir(folder.join(part)).unwrap().map(Result::unwrap) {
                let path = Path::new(part).join(entry.file_name());
                if !Path::new(&file).starts_with(&path) {
                    symlink(entry.path(), example.join(path)).unwrap();
                }
            }
        }

        let mut scenario = yaml::parse(&fs::read_to_string(folder.join(&file)).unwrap()).unwrap();
        scenario.remove("build");
        scenario.set_default("disturbances", object! {});
        for name in fault_keys().filter(|name| !is_allowed(name)) {
            scenario["disturbances"].set(&name, false);
        }
        for controller in scenario.each_mut("controllers") {
            controller.set_default("env", object! {});
            controller["env"].set("FLAW", flaw);
        }
        fs::write(example.join(&file), scenario.to_string()).unwrap();
        (Scenario::load(&example.join(file)).unwrap(), root)
    }
}

async fn hunt_for(scenario: &Scenario, runs: usize) -> Summary {
    let mut options = HuntOptions::default();
    (options.budget, options.runs, options.until) =
        (Duration::from_secs(600), runs.try_into().ok(), Until::FirstFinding);
    hunt(scenario, &options, drop).await.unwrap()
}

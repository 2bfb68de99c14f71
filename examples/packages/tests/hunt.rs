//! The operator under the race hunter.

use std::path::Path;
use std::time::Duration;

use shakedown_hunt::{HuntOptions, Scenario, Until, hunt, replay, run_calmly};
use shakedown_objects::{list, object, yaml};

const FLAW: &str = "publish-before-render";

/// The flaw's scenario, for the binary that cargo has built for this test.
fn scenario(flaw: Option<&str>) -> Scenario {
    let project = Path::new(env!("CARGO_MANIFEST_DIR"));
    let text = std::fs::read_to_string(project.join(format!("scenarios/{FLAW}.yaml"))).unwrap();
    let mut scenario = yaml::parse(&text).unwrap();
    scenario.remove("build");
    scenario.set("setup", list![project.join("crds").to_str()]);
    let controller = &mut scenario.each_mut("controllers")[0];
    controller.set("command", list![env!("CARGO_BIN_EXE_packages")]);
    controller.set("env", object! { "FLAW" => flaw.unwrap_or("") });

    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, scenario.to_string()).unwrap();
    Scenario::load(file.path()).unwrap()
}

fn options() -> HuntOptions {
    let mut options = HuntOptions::default();
    (options.budget, options.runs, options.until) =
        (Duration::from_secs(600), 150.try_into().ok(), Until::FirstFinding);
    options
}

#[tokio::test]
async fn the_flaw_passes_a_calm_run_is_found_and_replays_every_time() {
    let scenario = scenario(Some(FLAW));
    assert!(run_calmly(&scenario).await.unwrap().is_none());
    let finding = hunt(&scenario, &options()).await.unwrap().findings.remove(0);
    assert!(finding.plan.0[0].through_step.is_some(), "it takes an early step: {finding:?}");
    let replayed = replay(&finding, &scenario, 20, None).await.unwrap();
    assert_eq!((replayed.fired, replayed.reproduced), (20, 20));
}

#[tokio::test]
async fn the_correct_operator_is_clean() {
    let summary = hunt(&scenario(None), &options()).await.unwrap();
    assert!(summary.findings.is_empty(), "{:#?}", summary.findings);
    for name in ["early step", "lag", "gap", "crash", "error", "lost reply", "pair"] {
        assert!(summary.coverage[name].tried > 0, "{name}");
    }
}

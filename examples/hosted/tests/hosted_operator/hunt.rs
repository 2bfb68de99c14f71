use std::path::Path;
use std::time::Duration;

use shakedown_hunt::{HuntOptions, Scenario, Until, hunt, replay, run_calmly};
use shakedown_objects::{list, object, yaml};

const FLAW: &str = "unlocked-status";

/// The flaw's scenario, for the binary that cargo has built for this test.
fn scenario(flaw: Option<&str>, turned_off: &[&str]) -> Scenario {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("scenarios");
    let mut scenario =
        yaml::parse(&std::fs::read_to_string(folder.join(format!("{FLAW}.yaml"))).unwrap()).unwrap();
    scenario.remove("build");
    let mut disturbances = object! {};
    for name in turned_off {
        disturbances.set(name, false);
    }
    scenario.set("disturbances", disturbances);
    for entry in scenario.each_mut("setup") {
        if let Some(path) = entry.as_str().map(|path| folder.join(path)) {
            *entry = path.to_str().into();
        }
    }
    let controller = &mut scenario.each_mut("controllers")[0];
    controller.set("command", list![env!("CARGO_BIN_EXE_hosted")]);
    controller.set("env", object! { "FLAW" => flaw.unwrap_or("") });

    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, scenario.to_string()).unwrap();
    Scenario::load(file.path()).unwrap()
}

fn options(runs: usize) -> HuntOptions {
    let mut options = HuntOptions::default();
    (options.budget, options.runs, options.until) =
        (Duration::from_secs(600), runs.try_into().ok(), Until::FirstFinding);
    options
}

#[tokio::test]
async fn the_flaw_passes_a_calm_run_is_found_and_replays_every_time() {
    // Early steps are left, of which there are few.
    let turned_off = ["hold", "lag", "gap", "crash", "error", "lost-reply", "late-write", "eviction"];
    let scenario = scenario(Some(FLAW), &turned_off);
    let calm = run_calmly(&scenario).await.unwrap();
    assert!(calm.is_none(), "{calm:#?}");
    let finding = hunt(&scenario, &options(150)).await.unwrap().findings.remove(0);
    assert_eq!(finding.plan.0[0].name(), "early step", "{finding:#?}");
    let replayed = replay(&finding, &scenario, 3, None).await.unwrap();
    assert_eq!((replayed.fired, replayed.reproduced), (3, 3), "{finding:#?}");
}

#[tokio::test]
async fn the_correct_operator_is_clean() {
    let summary = hunt(&scenario(None, &[]), &options(24)).await.unwrap();
    assert!(summary.findings.is_empty(), "{:#?}", summary.findings);
    for name in ["hold", "early step", "lag", "crash", "error"] {
        assert!(summary.coverage[name].tried > 0, "{name}");
    }
}

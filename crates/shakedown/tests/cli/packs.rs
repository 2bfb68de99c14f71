//! Runs with several single faults, and choosing which faults a hunt tries.

use shakedown_objects::Value;

use crate::bugs::{assert_found, named, project};
use crate::hunting::with;
use crate::planted::bugs::READY;
use crate::support::{Project, tests};

/// The sum of a column of the coverage, over the single faults.
fn total(hunt: &Value, column: &str) -> i64 {
    let rows = hunt["scenarios"][0]["coverage"].entries();
    rows.filter(|(name, _)| !shakedown_hunt::COMBINATIONS.contains(&name.as_str()))
        .map(|(_, row)| row[column].int())
        .sum()
}

tests! {
    fn a_bug_in_a_pack_is_found_and_cut_down_to_its_one_fault() {
        for name in ["half_a_pair_is_made", "an_error_is_swallowed", "a_retry_is_dropped", "a_living_child_is_deleted"] {
            let bug = named(name);
            let finding = assert_found(&project(bug, |name| bug.needs.contains(&name)), bug, "--runs 8");
            assert_eq!(finding["disturbances"].texts().collect::<Vec<_>>(), bug.needs);
        }
    }

    fn a_run_covers_several_faults_and_the_same_whatever_the_jobs() {
        let project = Project::with(&["pair"], READY);
        let hunt = |jobs| project.shakedown(&format!("FIXED hunt scenario.yaml --only crash,error,hold --runs 7 --jobs {jobs} --format json")).expect(0);
        let (one, several) = (hunt(1), hunt(4));
        assert!(total(&one.json(), "tried") > 12, "{}", one.stderr);
        assert_eq!(one.json()["scenarios"][0]["coverage"], several.json()["scenarios"][0]["coverage"]);
    }

    fn a_hunt_goes_on_where_the_last_one_stopped() {
        let project = Project::with(&["pair"], &with(&["crash"], READY));
        let hunt = |flags| project.shakedown(&format!("FIXED hunt scenario.yaml --depth 1 --format json{flags}"));
        let first = hunt(" --runs 2").expect(0);
        assert!(first.stderr.contains("The hunt tried 1 of 4 single faults (25%); the rest would take about"), "{}", first.stderr);
        let second = hunt(" --resume").expect(0);
        assert_eq!(["tried", "earlier", "left"].map(|column| total(&second.json(), column)), [3, 1, 0]);
        assert!(second.stderr.contains("This hunt and earlier ones tried all 4 single faults."), "{}", second.stderr);
        assert!(hunt(" --resume").expect(2).stderr.contains("earlier hunts have tried every plan"));
        project.write("scenario.yaml", project.read("scenario.yaml") + "\nname: another");
        assert_eq!(total(&hunt(" --resume").expect(0).json(), "tried"), 4);
    }

    fn a_hunt_tries_the_findings_in_its_folder_first() {
        let project = Project::with(&["forgetful"], READY);
        project.shakedown("hunt scenario.yaml --runs 2 --depth 1").expect(0);
        project.shakedown("hunt scenario.yaml --only error --first").expect(1);
        project.shakedown("hunt scenario.yaml --runs 2 --depth 1").expect(1);
        project.shakedown("replay shakedown-out").expect(1);
    }

    fn only_and_skip_choose_faults_kinds_and_steps() {
        let project = Project::with(&["pair"], READY);
        let hunt = |flags| project.shakedown(&format!("hunt scenario.yaml --depth 1 {flags}"));
        hunt("--only crash,ConfigMap,1").expect(1);
        let skipped = hunt("--only crash --skip cm").expect(0).stdout;
        assert!(skipped.contains("not applicable: --only or --skip leaves it no plan"), "{skipped}");
        assert!(hunt("--only crashes").expect(2).stderr.contains("did you mean `crash`"));
        assert!(hunt("--skip 2").expect(2).stderr.contains("choose among 0, 1"));
    }
}

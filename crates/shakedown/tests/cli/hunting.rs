//! Short hunts of the planted controllers.

use shakedown_objects::Value;

use crate::planted::bugs::only;
use crate::support::{Output, Project};

/// All of a scenario but its controllers, with just these faults.
pub fn with(faults: &[&str], rest: &str) -> String {
    format!("{}\n{rest}", only(|name| faults.contains(&name)))
}

pub fn hunt_singles(project: &Project) -> Output {
    project.shakedown("hunt scenario.yaml --depth 1 --budget 10m --format json")
}

/// Gives what the hunt says of the scenario.
#[track_caller]
pub fn assert_clean(project: &Project, fault: &str) -> Value {
    let hunt = hunt_singles(project).expect(0);
    let scenario = hunt.json()["scenarios"][0].clone();
    assert_eq!(hunt.json()["inconclusive"].int(), 0, "{}", hunt.stderr);
    assert!(scenario["coverage"][fault]["tried"].int() > 0, "{}", hunt.stderr);
    scenario
}

pub fn crashes_left(project: &Project) -> i64 {
    let hunt = project.shakedown("hunt scenario.yaml --runs 1 --format json").expect(0).json();
    hunt["scenarios"][0]["coverage"]["crash"]["left"].int()
}

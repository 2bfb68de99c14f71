//! Each planted bug is found, by its own fault and check, and its corrected twin is clean.

use shakedown_objects::{Value, object};

use crate::planted::bugs::{ALL, BAD_DAYS, Bug, only};
use crate::reports;
use crate::support::Project;

/// Each fault has its turn several times within so many runs.
const SAMPLE: &str = "--depth 1 --runs 45 --budget 10m";

/// Nothing but real time shows that a loop does not end, so the patience is short.
pub fn project(bug: &Bug, faults: impl Fn(&str) -> bool) -> Project {
    Project::with(bug.controllers, &format!("patience: 400ms\n{}\n{}", only(faults), bug.scenario))
}

pub fn named(name: &str) -> &'static Bug {
    ALL.iter().find(|bug| bug.name == name).unwrap()
}

/// The hunt's first finding is the bug, and it replays. Gives that finding.
#[track_caller]
pub fn assert_found(project: &Project, bug: &Bug, flags: &str) -> Value {
    let hunt = project
        .shakedown(&format!("hunt scenario.yaml --first --budget 10m --format json {flags}"))
        .expect(1);
    let finding = hunt.json()["findings"][0].clone();
    assert_eq!(finding["check"], bug.check, "{}", hunt.stderr);
    assert!(hunt.stderr.contains(bug.told), "{}", hunt.stderr);
    assert_eq!(finding["page"].text(), format!("docs/races/{}.md", bug.page), "{}", hunt.stderr);
    assert!(hunt.stderr.contains(&format!("shakedown explain {}\n", bug.page)), "{}", hunt.stderr);
    let replay =
        project.shakedown(&format!("replay {} --times 4 --format json", finding["file"].text())).expect(1);
    assert_eq!(replay.json(), object! { "runs" => 4, "fired" => 4, "reproduced" => 4 }, "{}", hunt.stderr);
    finding
}

pub fn check(bug: &Bug) {
    let flawed = project(bug, |name| bug.needs.contains(&name));
    let finding = assert_found(&flawed, bug, "--depth 1");
    reports::assert_explains(bug, &flawed.read("shakedown-out/report.html"));
    assert_eq!(finding["disturbances"][0].text().replace(' ', "-"), bug.needs[0]);

    // The controllers with races are too small to weather a bad day, which also holds most races within it.
    let is_of_its_sort = |name: &str| BAD_DAYS.contains(&name) == BAD_DAYS.contains(&bug.needs[0]);
    let is_another = |name: &str| name != bug.needs[0] && !bug.overlaps.contains(&name);
    let with_the_others =
        project(bug, |name| is_another(name) && (is_of_its_sort(name) || !BAD_DAYS.contains(&name)));
    with_the_others.shakedown(&format!("hunt scenario.yaml {SAMPLE}")).expect(0);

    let twin = project(bug, is_of_its_sort)
        .shakedown(&format!("FIXED hunt scenario.yaml {SAMPLE} --format json"))
        .expect(0);
    let coverage = &twin.json()["scenarios"][0]["coverage"][bug.needs[0].replace('-', " ").as_str()];
    assert!(coverage["tried"].int() + coverage["pruned"].int() > 0, "{}", twin.stderr);
    assert_eq!(twin.json()["inconclusive"].int(), 0, "{}", twin.stderr);
}

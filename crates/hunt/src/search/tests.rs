//! The search and the shrinking, on saved records.

use std::collections::HashSet;

use futures::FutureExt;

use super::*;
use crate::history::Entry;
use crate::history::script::{Script, scenario};

/// The user applies so many objects, and the controller gives each a child.
fn parents(count: usize) -> Script {
    let script = (0..count).fold(Script::new().list_any_version(), |script, number| {
        script.write("user", &format!("p{number}"), "data: {}")
    });
    (0..count).fold(script, |script, number| script.write("c", &format!("p{number}-child"), "data: {}"))
}

fn plans(rest: &str, script: Script, shard: Shard, seed: u64) -> Vec<Plan> {
    let scenario = scenario(rest);
    let baseline = Baseline::learn(&scenario, vec![script.end()]);
    let mut search = Search::new(&scenario, &baseline, &Bounds { seed, depth: 3, around: None, shard });
    std::iter::from_fn(|| search.next()).collect()
}

fn names(plans: &[Plan]) -> BTreeSet<&'static str> {
    plans.iter().map(Plan::name).collect()
}

#[test]
fn every_family_that_applies_has_its_turn_in_the_first_round() {
    let all = plans("", parents(20), Shard::default(), 0);
    let others = [
        "error",
        "late write",
        "lost reply",
        "rewind",
        "restart",
        "refusal",
        "outage",
        "drift",
        "foreign metadata",
    ];
    let with = |more: &[&'static str]| BTreeSet::from_iter(others.iter().chain(more).copied());
    assert_eq!(names(&all[..18]), with(&["crash", "hold"]));
    let without = plans("disturbances: {hold: false, crash: false}", parents(20), Shard::default(), 0);
    assert_eq!(names(&without), with(&["early step"]));
}

#[test]
fn a_seed_fixes_the_order_and_shards_share_out_the_same_plans() {
    let [whole, again, other] = [1, 1, 2].map(|seed| plans("", parents(5), Shard::default(), seed));
    assert!(whole == again && whole != other);
    let parts =
        Vec::from_iter((0..3).flat_map(|index| plans("", parents(5), Shard::new(index, 3).unwrap(), 1)));
    assert_eq!((parts.len(), HashSet::<&Plan>::from_iter(&parts)), (whole.len(), HashSet::from_iter(&whole)));
}

#[test]
fn plans_grow_no_faster_than_the_run() {
    let count = |objects| {
        let script = (0..objects).fold(parents(objects).step(2), |script, number| {
            script.write("c", &format!("p{number}-child"), "")
        });
        plans("", script, Shard::default(), 0).len()
    };
    assert!(count(100) <= 5 * count(20) + 100, "{} and {}", count(20), count(100));
}

#[test]
fn a_clean_run_leads_to_its_early_step_and_to_pairs() {
    let scenario = scenario("");
    let baseline = Baseline::learn(&scenario, vec![parents(2).end()]);
    let mut search = Search::new(
        &scenario,
        &baseline,
        &Bounds { seed: 0, depth: 2, around: None, shard: Shard::default() },
    );
    let hold = std::iter::from_fn(|| search.next()).find(|plan| plan.name() == "hold").unwrap();
    let mut script = parents(1)
        .struck(r#""hold""#)
        .note(Entry::Advanced { fault: 0, phase: 1 })
        .write("c", "extra", "data: {}");
    (script.record.plan, script.record.conduct.could_span) = (hold.clone(), [(0, 2)].into());
    search.learn(&script.end());
    assert_eq!(search.next().unwrap().0, [Fault { through_step: Some(2), ..hold.0[0].clone() }]);
    let pairs = Vec::from_iter(std::iter::from_fn(|| search.next()).filter(|plan| plan.name() == "pair"));
    assert!(
        !pairs.is_empty()
            && pairs.iter().all(|pair| pair.0[0] == hold.0[0] && pair.0[1].at.trigger().unwrap().skip == 1)
    );
}

#[test]
fn shrinking_keeps_just_the_faults_that_matter() {
    let padded = ["\"hold\"", "\"crash-after\"", "\"lost-reply\"", "\"conflict\""]
        .iter()
        .fold(parents(1), |script, kind| script.struck(kind))
        .saved();
    let shrunk = |needed: &[&str]| {
        let shows_it =
            |plan: &Plan| needed.iter().all(|name| plan.0.iter().any(|fault| fault.name() == *name));
        let shrinking = shrink(&padded.plan, async |plan| Ok::<_, ()>(Some(plan).filter(shows_it)));
        shrinking.now_or_never().unwrap().unwrap().map(|plan| Vec::from_iter(plan.0.iter().map(Fault::name)))
    };
    assert_eq!(shrunk(&["crash"]), Some(vec!["crash"]));
    assert_eq!(shrunk(&["hold", "error"]), Some(vec!["hold", "error"]));
    assert_eq!(shrunk(&["hold", "crash", "lost reply", "error"]), None);
}

//! The search and the shrinking, on saved records.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use futures::FutureExt;
use rand::RngExt;

use super::*;
use crate::history::Entry;
use crate::history::script::{Script, scenario};
use crate::plan::Occasion;

/// The user applies so many objects, and the controller gives each a child.
fn parents(count: usize) -> Script {
    let script = (0..count).fold(Script::new().list_any_version(), |script, number| {
        script.write("user", &format!("p{number}"), "data: {}")
    });
    (0..count).fold(script, |script, number| script.write("c", &format!("p{number}-child"), "data: {}"))
}

/// A run in which the faults at those positions strike, the controller makes one more write, and step 2 could go first.
fn run_of(attempt: &Attempt, strikes: impl Fn(usize) -> bool) -> Arc<Record> {
    let struck = Vec::from_iter((0..attempt.plan.0.len()).filter(|position| strikes(*position)));
    let strike = |script: Script, fault: &usize| script.note(Entry::Struck { fault: *fault, request: None });
    let mut script = struck.iter().fold(parents(1), strike).write("c", "extra", "data: {}");
    script.record.conduct.could_span = struck.iter().map(|fault| (*fault, 2)).collect();
    script.record.plan = attempt.plan.clone();
    script.end()
}

struct Trial {
    scenario: Scenario,
    baseline: Baseline,
    bounds: Bounds,
}

impl Trial {
    fn of(rest: &str, script: Script, depth: usize) -> Trial {
        let scenario = scenario(rest);
        Trial {
            baseline: Baseline::learn(&scenario, vec![script.end()]),
            scenario,
            bounds: Bounds { depth, ..Bounds::default() },
        }
    }

    fn search(&self) -> Search<'_> {
        Search::new(&self.scenario, &self.baseline, &self.bounds)
    }

    /// So many runs in which no fault strikes, so that nothing is learned.
    fn plans(&self, most: usize) -> (Vec<Plan>, BTreeMap<String, Coverage>, Closed) {
        let (mut search, mut plans, mut coverage) = (self.search(), Vec::new(), BTreeMap::new());
        while let Some(attempt) = (plans.len() < most).then(|| search.next()).flatten() {
            let tried =
                search.report(&attempt, &Record { plan: attempt.plan.clone(), ..Record::default() }, false);
            search.cross_off(&tried);
            plans.push(attempt.plan);
        }
        let closed = search.close(&mut coverage);
        (plans, coverage, closed)
    }

    fn faults(&self) -> Vec<Fault> {
        self.plans(usize::MAX).0.into_iter().flat_map(|plan| plan.0).collect()
    }

    fn selecting(mut self, only: &[&str], skip: &[&str]) -> Result<Trial, String> {
        let [only, skip] = [only, skip].map(|words| words.iter().map(ToString::to_string).collect());
        let filter = Selection { only, skip }.resolve(&self.scenario, &self.baseline.runs[0].catalog);
        self.bounds.filter = filter.map_err(|error| error.to_string())?;
        Ok(self)
    }
}

fn names<'a>(faults: impl IntoIterator<Item = &'a Fault>) -> BTreeSet<&'static str> {
    faults.into_iter().map(Fault::name).collect()
}

#[test]
fn every_family_that_applies_has_an_early_turn() {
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
    let (first, ..) = Trial::of("", parents(20), 3).plans(25);
    assert_eq!(names(first.iter().map(|plan| &plan.0[0])), with(&["crash", "hold"]));
    let without = Trial::of("disturbances: {hold: false, crash: false}", parents(20), 3).faults();
    assert_eq!(names(&without), with(&["early step"]));
}

#[test]
fn a_seed_fixes_the_order_and_shards_share_out_the_same_faults() {
    let faults = |seed, shard| {
        let mut trial = Trial::of("", parents(5), 3);
        (trial.bounds.seed, trial.bounds.shard) = (seed, shard);
        trial.faults()
    };
    let [whole, again, other] = [1, 1, 2].map(|seed| faults(seed, Shard::default()));
    assert!(whole == again && whole != other);
    let parts = Vec::from_iter((0..3).flat_map(|index| faults(1, Shard::new(index, 3).unwrap())));
    assert_eq!(
        (parts.len(), HashSet::<&Fault>::from_iter(&parts)),
        (whole.len(), HashSet::from_iter(&whole))
    );
}

#[test]
fn the_plans_are_the_same_in_whichever_order_their_runs_end() {
    let trial = Trial::of("", parents(3), 3);
    let plans = |jobs: usize| {
        let (mut search, mut random) = (trial.search(), ChaCha8Rng::seed_from_u64(jobs as u64));
        let (mut plans, mut running) = (Vec::new(), Vec::new());
        while plans.len() < 250 {
            if let Some(attempt) = (running.len() < jobs).then(|| search.next()).flatten() {
                plans.push(attempt.plan.clone());
                running.push(attempt);
            } else {
                let attempt = running.swap_remove(random.random_range(..running.len()));
                search.report(&attempt, &run_of(&attempt, |position| position % 3 < 2), true);
            }
        }
        plans
    };
    let one_at_a_time = plans(1);
    let is_a_pair = |plan: &Plan| names(&plan.0).len() == 2;
    assert!(
        one_at_a_time.iter().any(is_a_pair)
            && names(one_at_a_time.iter().flat_map(|it| &it.0)).contains("early step")
    );
    assert!([3, 16].map(plans).iter().all(|others| *others == one_at_a_time));
}

#[test]
fn packs_hold_the_same_faults_as_single_runs_and_none_that_could_hide_another() {
    let [alone, packed] = [1, 3].map(|depth| Trial::of("", parents(20), depth).plans(usize::MAX).0);
    let set = |plans: &[Plan]| HashSet::<Fault>::from_iter(plans.iter().flat_map(|plan| plan.0.clone()));
    assert!(alone.iter().all(|plan| plan.0.len() == 1) && set(&alone) == set(&packed));
    assert!(packed.len() * 2 < alone.len(), "{} and {}", packed.len(), alone.len());
    for Plan(faults) in packed.iter().filter(|plan| plan.0.len() > 1) {
        let at_requests = Vec::from_iter(faults.iter().filter_map(|fault| fault.at.trigger()));
        assert!(names(faults).len() == 1 && faults[0].name() != "drift", "{faults:?}");
        assert_eq!(HashSet::<_>::from_iter(&at_requests).len(), at_requests.len());
        assert!(faults[0].name() != "outage" || at_requests.len() < 2, "{faults:?}");
    }
}

#[test]
fn a_fault_that_its_pack_kept_from_striking_is_tried_again() {
    let trial = Trial::of("", parents(6), 2).selecting(&["lost-reply"], &["early-step"]).unwrap();
    let (mut search, mut sizes) = (trial.search(), Vec::new());
    while let Some(attempt) = search.next().filter(|attempt| attempt.purpose == Purpose::Singles) {
        search.report(&attempt, &run_of(&attempt, |position| position < 2), false);
        sizes.push(attempt.plan.0.len());
    }
    assert_eq!(sizes, [6, 4, 2]);
}

#[test]
fn the_first_rewind_goes_back_to_just_before_the_users_edit() {
    let edited =
        parents(6).write("user", "p3", "data: {size: '2'}").write("c", "p3-child", "data: {size: '2'}");
    let trial = Trial::of("", edited, 3).selecting(&["rewind"], &[]).unwrap();
    let first = trial.search().next().unwrap().plan.0;
    let saved = serde_json::to_value(&first).unwrap();
    assert!(first.iter().all(|fault| matches!(fault.at, Occasion::Rest(_))), "{saved}");
    assert!(
        saved.as_array().unwrap().iter().all(|it| it["fault"]["rewind"]["before"]["actor"] == "user"),
        "{saved}"
    );
}

#[test]
fn a_large_run_is_planned_as_far_as_it_is_tried_and_the_rest_is_estimated() {
    let trial = Trial::of("", parents(200), 1);
    let left = trial.plans(0).1.values().map(|row| row.left).sum::<usize>();
    let (planned, all) = (trial.search().singles.waiting().count(), trial.faults().len());
    assert!(planned * 5 < all && left.abs_diff(all) * 10 < all, "{planned} and {left} of {all}");
    assert!(all <= 10 * Trial::of("", parents(20), 1).faults().len());
}

#[test]
fn a_selection_takes_faults_kinds_and_steps() {
    let script = || parents(2).step(2).write("c", "p0-child", "");
    let faults =
        |only: &[&str], skip: &[&str]| Trial::of("", script(), 1).selecting(only, skip).map(|it| it.faults());
    let chosen = faults(&["crash", "drift", "cm", "1"], &[]).unwrap();
    assert!(names(&chosen) == ["crash", "drift"].into() && chosen.iter().all(|it| it.at.after_step() == 1));
    assert_eq!(names(&faults(&[], &["ConfigMap", "outage", "deletion"]).unwrap()), ["restart"].into());
    assert_eq!(names(&faults(&["early-step"], &[]).unwrap()), ["early step"].into());
    assert!(faults(&["crsh"], &[]).unwrap_err().contains("`crash`"));
    assert!(faults(&[], &["7"]).unwrap_err().contains("`--skip 7`: faults follow"));
}

#[test]
fn a_hunt_goes_on_from_a_bookmark_and_tries_old_findings_first() {
    let mut trial = Trial::of("", parents(3), 1);
    let (all, (mut tried, _, closed)) = (trial.faults(), trial.plans(10));
    let old = Plan(vec![all[all.len() - 1].clone()]);
    (trial.bounds.earlier, trial.bounds.first) = (closed.bookmark, vec![old.clone()]);
    let (rest, coverage, _) = trial.plans(usize::MAX);
    assert_eq!((&rest[0], coverage.values().map(|row| row.earlier).sum::<usize>()), (&old, 10));
    tried.extend(rest);
    assert_eq!(tried.len(), all.len());
    assert_eq!(HashSet::<&Fault>::from_iter(tried.iter().flat_map(|it| &it.0)), HashSet::from_iter(&all));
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

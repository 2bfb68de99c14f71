//! The checks, on saved records.

use std::sync::Arc;

use super::*;
use crate::history::script::{Script, scenario};
use crate::history::{Arrival, Baseline, Entry, Record, Tolerated};
use crate::model::violation::{Miss, Point};

/// What a record is judged against. A control run that is not given cannot be made.
#[derive(Default)]
struct Court {
    scenario: &'static str,
    baseline: Vec<Arc<Record>>,
    controls: Controls,
    tolerances: Vec<Tolerance>,
}

impl Court {
    fn with(baseline: impl IntoIterator<Item = Script>) -> Court {
        Court { baseline: baseline.into_iter().map(Script::end).collect(), ..Court::default() }
    }

    fn verdict(&self, record: &Record) -> Verdict {
        let (scenario, mut controls) = (scenario(self.scenario), self.controls.clone());
        let baseline = (!self.baseline.is_empty()).then(|| Baseline::learn(&scenario, self.baseline.clone()));
        loop {
            match judge(Case::new(&scenario, record, baseline.as_ref(), self.tolerances.clone(), &controls)) {
                Ok(verdict) => return verdict,
                Err(wanted) => controls.extend(wanted.into_iter().map(|control| (control, None))),
            }
        }
    }

    fn violation(&self, record: &Record) -> Option<Violation> {
        if let Ending::Violated(violation) = self.verdict(record).ending { Some(violation) } else { None }
    }

    /// Empty if there is no violation.
    fn id(&self, record: &Record) -> String {
        self.violation(record).map(|violation| violation.id).unwrap_or_default()
    }
}

fn applied() -> Script {
    Script::new().write("user", "a", "data: {size: '1'}")
}

fn made(names: &[&str]) -> Script {
    names.iter().fold(applied(), |script, name| script.write("c", name, "data: {}"))
}

#[test]
fn one_bug_has_one_id_in_any_namespace_and_for_any_replica() {
    let all = ["east/a-0-config", "west/a-1-config"];
    let court = Court::with([made(&all)]);
    assert_eq!(
        all.map(|only| court.id(&made(&[only]).miss(|script| script))),
        ["end-state ConfigMap/*-config missing"; 2]
    );
}

#[test]
fn the_users_object_leads_and_what_follows_from_another_difference_is_left_out() {
    let owned = "metadata: {ownerReferences: [{kind: ConfigMap, name: child, uid: u}]}";
    let whole = made(&["child"])
        .write("c", "grandchild", owned)
        .write("garbage-collector", "echo", "data: {}")
        .write("c", "a", "data: {size: '2'}");
    let violation = Court::with([whole]).violation(&applied().miss(|script| script)).unwrap();
    assert_eq!(
        violation.details,
        [
            r#"ConfigMap/a: data.size is "1", but "2" in a baseline run"#,
            "ConfigMap/child is missing",
            "and 2 more"
        ]
    );
    assert_eq!(
        (&*violation.id, violation.recovers_when_forced),
        ("end-state ConfigMap/child missing", Some(false))
    );
}

#[test]
fn a_state_that_a_lingering_run_reaches_too_is_harmless() {
    let (mut court, ahead) = (Court::with([applied()]), made(&["late"]).miss(|script| script));
    assert_eq!(court.id(&ahead), "end-state ConfigMap/late extra");
    let lingering = made(&["late"]).rest(Point::BeforeStep(2), Arrival::Lingered).saved();
    court.controls.insert(Control::Lingering(Point::BeforeStep(2)), Some(lingering));
    assert_eq!(court.id(&ahead), "");
    // The script's symptom is that from before the wait.
    assert!(matches!(&court.verdict(&ahead).harmless[..], [after_the_wait] if after_the_wait != "amiss"));
}

/// It writes a new token after each of these pauses, in minutes.
fn renewing(script: Script, pauses: &[u64]) -> Script {
    let renew = |script: Script, (round, minutes)| {
        script.leap(minutes * 60).write("c", "badge", &format!("data: {{token: t{round}}}"))
    };
    pauses.iter().enumerate().fold(script, renew)
}

#[test]
fn periodic_work_must_go_on_and_its_rounds_need_not_match() {
    let issued = || applied().step(2).write("c", "badge", "data: {token: first}");
    let baseline = renewing(issued().leap(120).rest(Point::End, Arrival::Reached), &[40; 9])
        .rest(Point::End, Arrival::Lingered);
    let court = Court { baseline: vec![baseline.saved()], ..Court::default() };
    let violation = |pauses| {
        let miss = Miss { point: Point::End, symptom: "amiss".into(), was_patient: true };
        court.violation(
            &renewing(issued().struck(r#""crash-after""#), pauses)
                .leap(7200)
                .rest(Point::End, Arrival::Missed(miss))
                .saved(),
        )
    };
    assert!(violation(&[40, 40]).is_none());
    for pauses in [&[][..], &[0]] {
        let Violation { id, details, .. } = violation(pauses).unwrap();
        assert_eq!(id, "periodic-work ConfigMap/badge");
        assert_eq!(
            details,
            [
                "in a baseline run it changes data.token of ConfigMap/badge every 40m, but here it has not done so for 2h"
            ]
        );
    }
}

#[test]
fn trouble_is_a_strain_only_if_it_follows_a_leap_past_a_timer() {
    let record = applied()
        .log("ERROR early")
        .leap(1)
        .log("ERROR soon")
        .leap(30)
        .log("ERROR lost the lease")
        .log("ERROR early")
        .saved();
    let strains =
        Vec::from_iter(record.strains().into_iter().map(|strain| (strain.sign, strain.stride.as_secs())));
    assert_eq!(strains, [("ERROR lost the lease".to_owned(), 30)]);
}

fn recreating(times: usize) -> Script {
    (0..times)
        .fold(made(&["child"]), |script, _| script.write("c", "child", "").write("c", "child", "data: {}"))
}

#[test]
fn a_deletion_is_extra_only_if_the_baseline_agrees_on_their_number() {
    let suspect = recreating(4).end();
    assert_eq!(Court::with([recreating(1), recreating(1)]).id(&suspect), "extra-delete ConfigMap/child");
    assert_eq!(Court::with([recreating(1), recreating(2)]).id(&suspect), "");
}

#[test]
fn a_tolerance_covers_only_its_objects_and_its_span() {
    let id = |label: &str, span| {
        let tolerance = Tolerance {
            of: Tolerated::Deletion,
            objects: [label.to_owned()].into(),
            span,
            why: String::new(),
            habit: None,
        };
        Court { tolerances: vec![tolerance], ..Court::with([recreating(0)]) }.id(&recreating(1).end())
    };
    assert_eq!(id("ConfigMap/child", 0..99), "");
    assert_eq!(
        [id("ConfigMap/other", 0..99), id("ConfigMap/child", 0..5)],
        ["extra-delete ConfigMap/child"; 2]
    );
}

#[test]
fn to_replace_what_a_webhook_has_missed_is_no_extra_delete() {
    let born = |script: Script, data| script.write("job-controller", "pod", data);
    let court = Court::with([born(applied(), "data: {proxy: here}")]);
    let replaced = |first| born(born(applied(), first).write("c", "pod", ""), "data: {proxy: here}").end();
    assert_eq!(
        [court.id(&replaced("data: {}")), court.id(&replaced("data: {proxy: here}"))],
        ["", "extra-delete ConfigMap/pod"]
    );
}

#[test]
fn what_it_makes_again_and_removes_is_extra_only_if_it_is_the_same_work() {
    let done = || applied().write("c", "job", "data: {task: migrate}").write("c", "job", "");
    let id = |data| Court::with([done()]).id(&done().write("c", "job", data).write("c", "job", "").end());
    assert_eq!([id("data: {}"), id("data: {task: migrate}")], ["", "extra-delete ConfigMap/job"]);
}

#[test]
fn a_condition_that_moves_forward_may_have_another_message() {
    let through = |states: &[(&str, &str)]| {
        let condition = |(status, message)| {
            format!("status: {{conditions: [{{type: Synced, status: '{status}', message: {message}}}]}}")
        };
        states.iter().fold(applied().read("a"), |script, state| script.write("c", "a", &condition(*state)))
    };
    let retried = through(&[("True", "old"), ("False", "failed"), ("True", "old"), ("True", "new")]);
    assert_eq!(Court::with([through(&[("True", "new")])]).id(&retried.end()), "");
}

#[test]
fn a_blind_write_loses_only_a_change_that_its_author_had_not_read() {
    let painted = || applied().read("a").write("user", "a", "data: {size: '1', colour: red}");
    let court = Court::with([painted()]);
    assert_eq!(
        court.id(&painted().write("c", "a", "data: {size: '1'}").end()),
        "lost-update c ConfigMap/* data.colour"
    );
    assert_eq!(court.id(&painted().read("a").write("c", "a", "data: {size: '1'}").end()), "");
}

#[test]
fn a_field_of_its_own_may_move_forward_again_and_not_back() {
    let through = |phases: &[&str]| {
        phases.iter().fold(applied().read("a"), |script, phase| {
            script.write("c", "a", &format!("data: {{phase: {phase}}}"))
        })
    };
    let court = Court::with([through(&["starting", "synced"])]);
    assert_eq!(court.id(&through(&["starting", "synced", "failed", "synced"]).end()), "");
    assert_eq!(
        court.id(&through(&["starting", "synced", "starting", "synced"]).end()),
        "lost-update c ConfigMap/* data.phase"
    );
}

/// It complains after each of these pauses, and the run then waits out the rest of ten seconds.
fn complaining(pauses: &[u64], complain: impl Fn(Script, u64) -> Script) -> Arc<Record> {
    let script =
        pauses.iter().fold(applied().rest(Point::BeforeStep(2), Arrival::Reached), |script, pause| {
            complain(script.after(*pause), *pause)
        });
    script.after(10_000 - pauses.iter().sum::<u64>()).rest(Point::BeforeStep(2), Arrival::Lingered).saved()
}

#[test]
fn an_error_is_endless_only_if_its_backoff_has_not_ended() {
    let log = |script: Script, pause| script.log(&format!("level=error reconcileID={pause}-beef msg=broken"));
    let summary = |record: Arc<Record>| {
        Court::default().violation(&record).map(|violation| violation.summary).unwrap_or_default()
    };
    assert_eq!(summary(complaining(&[320, 640, 1280, 2560], log)), "c logs the same error forever");
    assert_eq!(summary(complaining(&[80, 160, 320, 640], log)), "");
    assert_eq!(summary(complaining(&[3000; 3], |script, _| script.fail("a", 403))), "c is refused forever");
    assert_eq!(summary(complaining(&[3000; 3], |script, _| script.fail("a", 409))), "");
}

#[test]
fn a_failure_that_is_logged_in_two_ways_has_one_id() {
    let id = |[first, second]: [&str; 2]| {
        Court::default().id(&complaining(&[3000; 3], |script, _| script.log(first).log(second)))
    };
    let found = id(["ERROR no certificate", "ERROR reconciler error"]);
    assert!(
        found.starts_with("endless-error of c ")
            && found == id(["ERROR reconciler error", "ERROR no certificate"])
    );
}

#[test]
fn a_forced_reconcile_may_move_a_counter_or_do_what_a_timer_would() {
    let (point, with) =
        (Point::BeforeStep(2), |turns, copy| format!("data: {{turns: '{turns}', copy: {copy}}}"));
    let at_rest = || applied().write("c", "a", &with(1, "old")).rest(point, Arrival::Reached);
    let forced = |copy| {
        (2..4)
            .fold(at_rest(), |script, turns| {
                script.write("c", "a", &with(turns, copy)).rest(point, Arrival::Forced)
            })
            .saved()
    };
    let id = |copy, on_a_timer| {
        let lingering =
            at_rest().write("c", "a", &with(1, on_a_timer)).rest(point, Arrival::Lingered).saved();
        let court = Court {
            controls: [(Control::Lingering(point), Some(lingering))].into(),
            ..Court::with([applied()])
        };
        court.id(&forced(copy))
    };
    assert_eq!(
        [id("old", "old"), id("new", "new"), id("new", "old")],
        ["", "", "forced-reconcile ConfigMap/* data.copy"]
    );
}

#[test]
fn pods_may_move_if_every_reconcile_starts_a_rollout() {
    let (point, on) = (Point::BeforeStep(2), |node| format!("kind: Pod, spec: {{nodeName: {node}}}"));
    let at_rest = || applied().write("scheduler", "db-0", &on("one")).rest(point, Arrival::Reached);
    let id = |rollouts: &[&str]| {
        let forced = (0..2).fold(at_rest().write("scheduler", "db-0", &on("two")), |mut script, round| {
            if let Some(name) = rollouts.get(round) {
                script = script.write("statefulset-controller", name, "kind: ControllerRevision");
            }
            script.rest(point, Arrival::Forced)
        });
        let lingering = Some(at_rest().rest(point, Arrival::Lingered).saved());
        Court { controls: [(Control::Lingering(point), lingering)].into(), ..Court::with([applied()]) }
            .id(&forced.saved())
    };
    assert_eq!(
        [id(&["second", "third"]), id(&["second"])],
        ["", "forced-reconcile ControllerRevision/second extra"]
    );
}

#[test]
fn a_broken_rule_blames_the_last_write() {
    let court = Court {
        scenario: "always: [{name: no twins, rule: \"size(objects('cm')) < 3\"}]",
        ..Court::default()
    };
    let mut script = made(&["one", "two"]);
    script.record.halt = Some(Halt::RuleBroken);
    script.record.history.split_off(script.record.history.len() - 1);
    let violation = court.violation(&script.saved()).unwrap();
    assert_eq!((&*violation.id, violation.evidence.culprit), ("rule no twins", Some(3)));
}

#[test]
fn a_check_that_is_off_finds_nothing() {
    let unchecked = Court { scenario: "checks: {end-state: false}", ..Court::with([made(&["child"])]) };
    assert_eq!(unchecked.id(&applied().miss(|script| script)), "");
}

#[test]
fn an_accepted_finding_hides_no_other_of_its_check() {
    let baseline = recreating(0).write("c", "other", "data: {}");
    let court = Court {
        scenario: "accept: [{id: extra-delete ConfigMap/child, reason: known}]",
        ..Court::with([baseline])
    };
    let with_other = || recreating(1).write("c", "other", "data: {}");
    assert!(matches!(court.verdict(&with_other().end()).ending, Ending::Accepted(_)));
    assert_eq!(court.id(&with_other().write("c", "other", "").end()), "extra-delete ConfigMap/other");
}

#[test]
fn an_accepted_difference_hides_no_other_in_the_same_state() {
    let accepted = "accept: [{id: end-state ConfigMap/known missing, reason: known}]";
    let court = Court { scenario: accepted, ..Court::with([made(&["known", "other"])]) };
    assert!(matches!(court.verdict(&made(&["other"]).miss(|script| script)).ending, Ending::Accepted(_)));
    assert_eq!(court.id(&applied().miss(|script| script)), "end-state ConfigMap/other missing");
}

#[test]
fn a_rule_that_has_come_true_must_stay_so() {
    let court = Court {
        scenario: "eventually: [{name: kept, rule: \"get('cm', 'child') != null\"}]",
        ..Court::default()
    };
    let lingering = |data| {
        made(&["child"])
            .rest(Point::End, Arrival::Reached)
            .write("c", "child", data)
            .rest(Point::End, Arrival::Lingered)
            .saved()
    };
    assert_eq!([court.id(&lingering("data: {}")), court.id(&lingering(""))], ["", "rule kept"]);
}

fn looking_ahead(look: impl FnOnce(Script) -> Script) -> Arc<Record> {
    look(
        applied()
            .step(2)
            .write("c", "badge", "data: {token: first}")
            .leap(120)
            .rest(Point::End, Arrival::Reached),
    )
    .rest(Point::End, Arrival::Lingered)
    .saved()
}

#[test]
fn a_burst_of_changes_after_a_long_pause_is_no_duty() {
    let burst = |script: Script| {
        let write =
            |script: Script, turn| script.write("c", "badge", &format!("data: {{token: t{turn}}}")).leap(1);
        (0..4).fold(script.leap(36_000), write).leap(50_000)
    };
    let duties = |record| Baseline::learn(&scenario(""), vec![record]).duties.len();
    assert_eq!(
        [looking_ahead(burst), looking_ahead(|script| renewing(script, &[40; 4]))].map(duties),
        [0, 1]
    );
}

#[test]
fn a_field_that_goes_round_may_be_at_any_of_its_values() {
    let turn =
        |script: Script, token| script.leap(600).write("c", "badge", &format!("data: {{token: {token}}}"));
    let baseline = looking_ahead(|script| ["day", "night"].repeat(6).into_iter().fold(script, turn));
    let court =
        Court { scenario: "checks: {periodic-work: false}", baseline: vec![baseline], ..Court::default() };
    let id = |token| {
        let miss = Miss { point: Point::End, symptom: "amiss".into(), was_patient: true };
        court.id(&turn(applied().step(2), token).rest(Point::End, Arrival::Missed(miss)).saved())
    };
    assert_eq!([id("day"), id("dusk")], ["", "end-state ConfigMap/badge data.token"]);
}

#[test]
fn a_run_is_compared_before_a_change_that_comes_after_a_resync() {
    let far = |script: Script| {
        script
            .leap(5400)
            .rest(Point::End, Arrival::Lingered)
            .leap(70_000)
            .write("c", "badge", "")
            .leap(11_000)
    };
    let court = Court { baseline: vec![looking_ahead(far)], ..Court::default() };
    let id = |is_within_the_interim| {
        let miss = Miss { point: Point::End, symptom: "amiss".into(), was_patient: true };
        let mut script = applied().step(2).rest(Point::End, Arrival::Missed(miss));
        script.record.conduct.is_within_the_interim = is_within_the_interim;
        court.id(&script.saved())
    };
    assert_eq!([id(true), id(false)], ["end-state ConfigMap/badge missing", ""]);
}

#[test]
fn an_error_in_each_round_of_work_that_succeeds_is_not_endless() {
    let round = |script: Script, pause| {
        script.log("ERROR try again").write("c", "a", &format!("data: {{at: t{pause}}}"))
    };
    assert_eq!(Court::default().id(&complaining(&[3000, 3001, 3002], round)), "");
}

#[test]
fn trouble_that_follows_a_step_is_no_strain() {
    assert!(applied().leap(30).step(2).log("ERROR no such Secret").saved().strains().is_empty());
}

#[test]
fn work_that_runs_to_its_end_once_too_often_is_a_finding() {
    let ran = |phases: &[&str]| {
        let run = |script: Script, phase: &&str| {
            let pod = |phase| format!("kind: Pod, status: {{phase: {phase}}}");
            script
                .write("c", "a-wipe", &pod("Pending"))
                .write("kubelet", "a-wipe", &pod(phase))
                .write("ttl", "a-wipe", "")
        };
        phases.iter().fold(applied(), run)
    };
    let court = Court::with([ran(&["Succeeded"])]);
    assert_eq!(court.id(&ran(&["Succeeded", "Succeeded"]).end()), "extra-create Pod/*-wipe");
    assert_eq!(court.id(&ran(&["Failed", "Succeeded"]).end()), "");
    let stopped = "Succeeded}, metadata: {deletionTimestamp: '2027-01-01T00:00:00Z'";
    assert_eq!(court.id(&ran(&[stopped, "Succeeded"]).end()), "");
    assert_eq!(Court::with([ran(&["Succeeded"]), ran(&[])]).id(&ran(&["Succeeded"; 2]).end()), "");
}

#[test]
fn an_object_that_outlives_the_step_that_replaces_it_is_a_finding() {
    let after = |early, deleter: Option<&str>| {
        let script = made(&["a-0"])
            .rest(Point::BeforeStep(2), Arrival::Reached)
            .note(Entry::Step { number: 2, early });
        let replace =
            |script: Script, deleter| script.write(deleter, "a-0", "").write("c", "a-0", "data: {}");
        deleter.into_iter().fold(script, replace).rest(Point::End, Arrival::Reached).saved()
    };
    let court = Court { baseline: vec![after(false, Some("c"))], ..Court::default() };
    assert_eq!(court.id(&after(false, None)), "missing-delete ConfigMap/*");
    assert_eq!([after(true, None), after(false, Some("someone"))].map(|run| court.id(&run)), ["", ""]);
}

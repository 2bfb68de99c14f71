//! Planted races are found and replay, and correct controllers raise no alarm.

use shakedown_objects::{json, object};

use crate::support::{Project, tests};

const PAIR: &str = "patience: 500ms\nsteps: [apply: widget.yaml, wait: \"get('Widget', 'a').status.ready\"]";

const REQUESTS: &str = "
patience: 500ms
steps:
  - apply: {apiVersion: example.com/v1, kind: Widget, metadata: {name: a}, spec: {request: one}}
  - wait: get('Widget', 'a').status.served == 'one'
  - patch: Widget/a
    merge: {spec: {request: two}}
always:
  - name: only a served request is cleared
    each: Widget
    rule: has(self.spec.request) || !has(oldSelf.spec.request) || oldSelf.spec.request == self.status.served
";

/// The calm run passes, the hunt has just this finding, it replays, and the fixed controller is clean.
/// Gives what the hunt printed.
#[track_caller]
fn assert_found(project: &Project, check: &str, fault: &str) -> String {
    project.shakedown("run scenario.yaml").expect(0);
    let hunt = project.shakedown("hunt scenario.yaml --format json").expect(1);
    let summary = hunt.json();
    let [finding] = summary["findings"].items() else { panic!("{}", hunt.stderr) };
    assert_eq!(finding["check"], check, "{}", hunt.stderr);
    let file = finding["file"].text();
    let saved = json::parse(&std::fs::read(project.path(file)).unwrap()).unwrap();
    assert!(saved["plan"][0]["fault"].text().starts_with(fault), "{saved}");

    let replay = project.shakedown(&format!("replay {file} --times 5 --format json")).expect(1);
    assert_eq!(replay.json(), object! { "runs" => 5, "fired" => 5, "reproduced" => 5 });
    project.shakedown("FIXED hunt scenario.yaml").expect(0);
    hunt.stderr
}

#[track_caller]
fn assert_clean(project: &Project, disturbance: &str) {
    let hunt = project.shakedown("hunt scenario.yaml --format json").expect(0);
    assert_eq!(hunt.json()["inconclusive"].int(), 0, "{}", hunt.stderr);
    assert!(hunt.stderr.contains(disturbance), "{}", hunt.stderr);
}

tests! {
    fn a_crash_shows_steps_that_are_not_atomic() {
        let report = assert_found(&Project::with(&["pair"], PAIR), "end-state", "crash");
        for line in ["ConfigMap/right is missing", "pair  creates ConfigMap/left", "! pair  is killed", "shakedown replay shakedown-out/"] {
            assert!(report.contains(line), "{report}");
        }
    }

    fn an_early_step_shows_a_write_with_no_precondition() {
        let report = assert_found(&Project::with(&["requests"], REQUESTS), "only a served request is cleared", "hold");
        assert!(report.contains(r#"sets spec.request to "two" (step 3, early)"#), "{report}");
        assert!(report.contains("✗ requests  Widget/a: removes spec.request"), "{report}");
    }

    fn a_hold_shows_two_controllers_erasing_each_other() {
        let scenario = "
settle: 1s
checks: {end-state: false}
steps: [apply: widget.yaml]
always:
  - name: signatures stay
    each: Widget
    rule: oldSelf.?status.signed.orValue([]).all(name, name in self.status.signed)
";
        assert_found(&Project::with(&["hare", "tortoise"], scenario), "signatures stay", "hold");
    }

    fn a_controller_that_cannot_restart_is_a_finding() {
        let report = assert_found(&Project::with(&["fragile"], PAIR), "exit", "crash");
        assert!(report.contains("the lock is taken"), "{report}");
    }

    fn a_wait_that_only_calm_runs_pass_is_stuck() {
        let scenario = "patience: 500ms\nsteps: [apply: widget.yaml, wait: \"get('cm', 'right') != null\"]";
        assert_found(&Project::with(&["pair"], scenario), "stuck", "crash");
    }

    fn what_is_ignored_or_switched_off_is_no_finding() {
        for rest in ["ignore: [ConfigMap]", "checks: {end-state: false}"] {
            assert_clean(&Project::with(&["pair"], &format!("{rest}\n{PAIR}")), "crash");
        }
    }

    fn a_step_that_was_superseded_need_leave_no_trace() {
        let resize = |size| format!("{{patch: Widget/a, merge: {{spec: {{size: {size}}}}}}}");
        let steps = format!("patience: 500ms\nsteps: [apply: widget.yaml, {}, {}, delete: Widget/a]", resize(2), resize(3));
        assert_clean(&Project::with(&["sizes"], &steps), "early step");
    }

    fn a_controller_asleep_on_a_retry_timer_gets_its_time() {
        let steps = "patience: 3s\nsteps: [apply: widget.yaml, {patch: Widget/a, merge: {spec: {size: 2}}}]";
        assert_clean(&Project::with(&["sulker"], steps), "early step");
    }

    fn a_killed_leader_is_succeeded_at_once() {
        assert_clean(&Project::with(&["leader"], PAIR), "crash");
    }

    fn scenarios_steer_pods() {
        let scenario = "
pods: [{match: {fate: bad}, outcome: fail}]
steps:
  - apply: {apiVersion: v1, kind: List, items: [
      {apiVersion: v1, kind: Pod, metadata: {name: good}, spec: &spec {restartPolicy: Never, containers: [{name: c, image: i}]}},
      {apiVersion: v1, kind: Pod, metadata: {name: bad, labels: {fate: bad}}, spec: *spec}]}
eventually:
  - rule: get('Pod', 'good').status.phase == 'Succeeded' && get('Pod', 'bad').status.phase == 'Failed'
";
        assert_clean(&Project::with(&["idle"], scenario), "hold");
    }

    fn work_that_calm_runs_end_too_soon_to_see_is_no_finding() {
        assert_clean(&Project::with(&["dawdler"], "patience: 2s\nsteps: [apply: widget.yaml]"), "crash");
    }

    fn a_calm_run_that_breaks_a_rule_is_a_finding() {
        let project = Project::with(&["pair"], &format!("{PAIR}\neventually: [{{name: three, rule: \"size(objects('cm')) > 99\"}}]"));
        assert!(project.shakedown("run scenario.yaml").expect(1).stdout.contains("✗ three: the rule never comes true"));
        let hunt = project.shakedown("hunt scenario.yaml --format json").expect(1).json();
        project.shakedown(&format!("replay {}", hunt["findings"][0]["file"].text())).expect(1);
    }

    fn a_hunt_keeps_to_its_limits() {
        let project = Project::with(&["pair"], PAIR);
        assert_eq!(project.shakedown("FIXED hunt scenario.yaml --runs 3 --jobs 1 --format json").expect(0).json()["runs"].int(), 3);
        assert!(project.shakedown("hunt scenario.yaml --budget 0s").expect(0).stdout.contains("crash 0 (4 left)"));
    }

    fn a_controller_with_files_is_also_killed_before_each_write() {
        let controller = r#"{name: c, command: [sh, -c, 'touch "$RUN_DIR/f"; rm "$RUN_DIR/f"; exec "$SELF"'], env: {PLANTED: pair}}"#;
        let project = Project::new(&format!("version: 1\nsetup: [widgets.yaml]\ncontrollers: [{controller}]\n{PAIR}"));
        assert!(project.shakedown("hunt scenario.yaml --budget 0s").expect(0).stdout.contains("crash 0 (6 left)"));
    }

    fn a_finding_of_version_1_replays() {
        let project = Project::with(&["requests"], REQUESTS);
        let saved = include_str!("finding-v1.json");
        project.write("saved.json", saved);
        project.shakedown("replay saved.json").expect(1);
        assert!(project.shakedown("FIXED replay saved.json").expect(0).stdout.contains("reproduced in 0 of 1 run; the plan fired in 1"));

        project.write("saved.json", saved.replace("\"spec.request\"", "\"spec.other\""));
        let diverged = project.shakedown("replay saved.json").expect(2).stdout;
        assert!(diverged.contains("which removes spec.other. That never came"), "{diverged}");
        project.write("saved.json", saved.replace("\"version\": 1", "\"version\": 2"));
        assert!(project.shakedown("replay saved.json").expect(2).stderr.contains("version 2 is not known"));
    }

    fn an_injected_error_is_counted_and_retried() {
        let scenario = "
steps:
  - inject: {actor: pair, verb: patch, kind: Widget, nth: 1, error: 500}
  - apply: widget.yaml
  - wait: get('Widget', 'a').status.ready
always:
  - each: Widget
    rule: \"!has(self.status) || requests('pair', 'patch', 'Widget') >= 2\"
";
        Project::with(&["pair"], scenario).shakedown("run scenario.yaml").expect(0);
        let without = scenario.replace("nth: 1", "nth: 99");
        Project::with(&["pair"], &without).shakedown("run scenario.yaml").expect(1);
    }
}

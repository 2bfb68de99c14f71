//! A hunt that passes has tested something, and one that has seen a violation never loses it.

use std::fs::{self, File};
use std::io::Read;
use std::process::Stdio;

use shakedown_objects::{Value, json};

use crate::hunting::{assert_clean, hunt_singles, with};
use crate::planted::bugs::READY;
use crate::signals::stop;
use crate::support::{Project, tests};

const COPY: &str = "
ignore: []
steps:
  - apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: source}, data: {colour: red}}
  - apply: widget.yaml
  - {patch: ConfigMap/source, merge: {data: {colour: blue}}}
";

fn saved_findings(project: &Project) -> Vec<Value> {
    let paths = fs::read_dir(project.path("shakedown-out")).unwrap().map(|entry| entry.unwrap().path());
    paths
        .filter(|path| path.extension().is_some_and(|it| it == "json"))
        .map(|path| json::parse(&fs::read(path).unwrap()).unwrap())
        .collect()
}

/// A planted controller behind a line of shell.
fn behind(script: &str, planted: &str, rest: &str) -> Project {
    let controller = format!("{{name: c, command: [sh, wrapper.sh], env: {{PLANTED: {planted}}}}}");
    let project =
        Project::new(&format!("version: 1\nsetup: [widgets.yaml]\ncontrollers: [{controller}]\n{rest}"));
    project.write("wrapper.sh", format!("{script}\nexec \"$SELF\""));
    project
}

#[track_caller]
fn assert_undecided(project: &Project, flags: &str, reason: &str) {
    let said = project.shakedown(&format!("hunt scenario.yaml {flags}")).expect(2).stdout;
    assert!(said.contains("undecided in") && said.contains(reason), "{said}");
    assert!(project.read("shakedown-out/junit.xml").contains("<error message=\"The hunt shows nothing"));
}

/// The only finding, which replays.
#[track_caller]
fn only_finding(project: &Project, hunt: &Value) -> Value {
    let [finding] = hunt["findings"].items() else { panic!("{hunt}") };
    project.shakedown(&format!("replay {}", finding["file"].text())).expect(1);
    project.shakedown(&format!("FIXED replay {}", finding["file"].text())).expect(0);
    finding.clone()
}

tests! {
    fn to_count_its_tries_in_an_annotation_does_not_hide_an_endless_error() {
        let project = Project::with(&["groaner"], "horizon: 10m\nsteps: [apply: widget.yaml]");
        let mut run = project.command("run scenario.yaml --format json");
        run.env("COUNTS_TRIES", "1");
        assert_eq!(project.finish(run).expect(1).json()["findings"][0]["check"], "endless-error");
    }

    fn a_hunt_that_tested_nothing_is_undecided() {
        assert_undecided(&Project::with(&["pair"], &with(&["crash"], READY)), "--budget 0s", "before any plan was tried");
        assert_undecided(&Project::with(&["pair"], &with(&[], READY)), "--depth 1", "there is no plan to try");
        let idle = Project::with(&["idle"], &with(&["error"], "steps: [apply: widget.yaml]"));
        assert_undecided(&idle, "--runs 3", "no controller reacted");
    }

    fn a_hunt_whose_runs_are_inconclusive_is_undecided_and_they_replay() {
        let rest = with(&["crash"], &format!("checks: {{exit: false}}\n{READY}"));
        let project = behind(r#"mkdir "$RUN_DIR/started" || exit 1"#, "steady", &rest);
        assert_undecided(&project, "--depth 1", "runs were inconclusive");
        let saved = fs::read_dir(project.path("shakedown-out/inconclusive")).unwrap().next().unwrap().unwrap();
        let replay = project.shakedown(&format!("replay shakedown-out/inconclusive/{}", saved.file_name().display())).expect(2);
        assert!(replay.stderr.contains("the replay shows nothing, since it breaks a check"), "{}", replay.stderr);
    }

    fn a_suspect_is_examined_after_the_budget_has_run_out() {
        let project = Project::with(&["pair"], &with(&["crash"], READY));
        // Under load, a short budget may end before any plan has begun.
        let hunt = [3, 12, 48].into_iter().map(|seconds| project.shakedown(&format!("hunt scenario.yaml --budget {seconds}s --format json")));
        let found = hunt.map(|hunt| hunt.json()["findings"][0].clone()).find(Value::is_set).unwrap();
        assert_eq!((found["reproduced"].int(), found["runs"].int()), (5, 5));
    }

    fn a_violation_that_never_comes_back_is_reported_as_seen_once() {
        let script = r#"mkdir "$RUN_DIR/started" || { mkdir once && echo "panic: just this once"; }"#;
        let project = behind(script, "steady", &with(&["crash"], READY));
        let said = project.shakedown("hunt scenario.yaml --depth 1").expect(1).stdout;
        assert!(said.contains("panic: just this once") && said.contains("(seen 1 of 5)"), "{said}");
    }

    fn a_finding_survives_a_signal_and_an_error() {
        // With one job, a start after the panic is that of a run which confirms it.
        let script = |then| format!(r#"[ -e panicked ] && {{ {then}; }}; mkdir "$RUN_DIR/started" || {{ touch panicked; echo "panic: boom"; }}"#);
        let project = behind(&script("echo > confirming; while :; do :; done"), "steady", &with(&["crash"], &format!("timeout: 10m\n{READY}")));
        project.make_pipe("confirming");
        let hunt = project.command("hunt scenario.yaml --jobs 1").stdout(Stdio::null()).spawn().unwrap();
        File::open(project.path("confirming")).unwrap().read_exact(&mut [0]).unwrap();
        assert_eq!(saved_findings(&project)[0]["check"], "exit");
        assert_eq!(stop(hunt, "TERM"), Some(128 + 15));
        assert!(saved_findings(&project).len() == 1 && project.read("shakedown-out/junit.xml").contains("<failure"));

        let rule = "always: [{each: ConfigMap, rule: \"self.metadata.name != 'left' || self.data.missing == ''\"}]";
        let project = behind(&script("PLANTED=pair"), "steady", &with(&["crash"], &format!("{READY}\n{rule}")));
        let said = project.shakedown("hunt scenario.yaml --jobs 1").expect(1).stdout;
        assert!(said.contains("panic: boom") && said.contains("cut short: ") && said.contains("cannot be evaluated"), "{said}");
        assert_eq!(saved_findings(&project).len(), 1);
    }

    fn an_accepted_finding_fails_no_hunt_and_its_check_stays_on() {
        let hunt = hunt_singles(&Project::with(&["pair"], &with(&["crash"], READY))).expect(1);
        let id = hunt.json()["findings"][0]["id"].clone();
        assert!(id == "end-state ConfigMap/right missing" && hunt.stderr.contains(&format!("accept: [{{id: {id}")), "{}", hunt.stderr);
        let accepting = with(&["crash", "error"], &format!("{READY}\naccept: [{{id: {id}, reason: a known flaw}}]"));
        let said = hunt_singles(&Project::with(&["pair"], &accepting)).expect(0).stderr;
        assert!(said.contains("accepted: end-state ConfigMap/right missing: a known flaw"), "{said}");
        assert_eq!(hunt_singles(&Project::with(&["careless"], &accepting)).expect(1).json()["findings"][0]["check"], "end-state");
    }

    fn a_later_step_erases_no_evidence() {
        let steps = "steps: [apply: widget.yaml, {patch: Widget/a, merge: {spec: {size: 2}}}, run: ['true'], delete: ConfigMap/left, {patch: Widget/a, merge: {spec: {size: 3}}}]";
        let said = hunt_singles(&Project::with(&["pair"], &with(&["crash"], steps))).expect(1).stderr;
        assert!(said.contains("the cluster settles before step 2 in a different state"), "{said}");
    }

    fn a_controller_that_fails_for_ever_is_a_finding_and_the_hunt_goes_on() {
        let project = Project::with(&["groaner"], &with(&["crash"], READY));
        let said = project.shakedown("run scenario.yaml").expect(1).stdout;
        assert!(said.contains("groaner logs the same error forever\n    ERROR attempt"), "{said}");
        let hunt = hunt_singles(&project).expect(1).json();
        assert!(only_finding(&project, &hunt)["check"] == "endless-error" && hunt["runs"].int() > 1, "{hunt}");
        let mut refused = project.command("run scenario.yaml");
        refused.env("REFUSED", "1");
        let said = project.finish(refused).expect(1).stdout;
        assert!(said.contains("groaner is refused forever\n    create configmaps → 422"), "{said}");
    }

    fn to_ask_whether_a_kind_is_installed_is_no_error_but_to_keep_listing_it_is() {
        let project = Project::with(&["groaner"], "horizon: 10m\nsteps: [apply: widget.yaml]");
        let listing = |limit| {
            let mut run = project.command("run scenario.yaml");
            run.env("REFUSED", format!("/apis/mesh.example.com/v1/routes?limit={limit}"));
            project.finish(run)
        };
        listing(1).expect(0);
        let said = listing(500).expect(1).stdout;
        assert!(said.contains("list routes → 404: 404 page not found"), "{said}");
    }

    fn a_controller_that_dies_an_hour_after_the_last_step_is_a_finding_also_with_one_job() {
        let script = r#""$SELF" & until [ -e "$RUN_DIR/done" ]; do sleep 0.1; done; sleep 3600; exit 1"#;
        let project = behind(script, "steady", "steps: [apply: widget.yaml, run: [sh, -c, 'touch \"$RUN_DIR/done\"']]");
        project.write("broken.yaml", "{version: 1, steps: [], controllers: [{name: c, command: ['false']}]}");
        let hunt = project.shakedown("hunt scenario.yaml broken.yaml --runs 1 --jobs 1 --format json").expect(1).json();
        assert_eq!(hunt["findings"][0]["summary"], "c ends by itself");
        assert!(hunt["scenarios"][1]["undecided"].text().contains("ended by itself"), "{hunt}");
    }

    fn a_forced_reconcile_that_changes_more_than_a_counter_is_one_finding() {
        let project = Project::with(&["copier"], &with(&["crash"], COPY).replace("ignore: []", "checks: {end-state: false}"));
        let hunt = hunt_singles(&project).expect(1);
        assert_eq!(only_finding(&project, &hunt.json())["id"], "forced-reconcile Widget/* status.copy");
        assert!(hunt.stderr.contains(r#"status.copy is "blue", but "red" before that reconcile"#) && !hunt.stderr.contains("status.turns is"), "{}", hunt.stderr);
        let compared = Project::with(&["copier"], &with(&["crash"], COPY).replace("[]", "[Widget.status.turns]"));
        assert_eq!(hunt_singles(&compared).expect(1).json()["findings"].items().len(), 1);
    }

    fn a_run_says_what_the_controller_did_and_what_was_not_tested() {
        let rest = "
steps:
  - inject: {actor: c, verb: update, kind: Widget, error: 500}
  - apply: widget.yaml
  - {patch: Widget/a, merge: {spec: {size: 2}}}
always: [{name: never failed, each: Widget, rule: \"!has(self.status) || !has(self.status.phse) || self.status.phse != 'Failed'\"}]";
        let run = behind("echo 'level=error msg=hiccup'; echo hello", "pair", rest).shakedown("run scenario.yaml --logs").expect(0);
        for line in [
            "made: ConfigMap/left, ConfigMap/right",
            "status: Widget/a: ready: true",
            "error: level=error msg=hiccup",
            "ignored: no controller reacted to step 3",
            "untested: never failed, since no Widget ever had status.phse",
            "untested: the `inject` of step 1, since there was no update of widgets by c to fail",
        ] {
            assert!(run.stdout.contains(line), "{}", run.stdout);
        }
        assert!(run.stderr.contains("hello") && !run.stdout.contains("hello"), "{}", run.stderr);
    }

    fn a_failed_wait_shows_the_part_that_is_false_and_the_object() {
        let steps = "timeout: 2s\nsteps: [apply: widget.yaml, wait: \"get('Widget', 'a').status.ready && get('Widget', 'a').spec.size == 2\"]";
        let said = Project::with(&["steady"], steps).shakedown("run scenario.yaml").expect(2).stderr;
        assert!(said.contains("is false, since `get('Widget', 'a').spec.size` is 1") && said.contains(r#"has the status {"ready":true}"#), "{said}");
    }

    fn a_rule_that_can_never_apply_is_a_mistake() {
        for (rule, cause) in [
            ("{each: Pod, rule: '!has(self.status.phse)'}", "the schema of Pod has no field `status.phse`; did you mean `phase`?"),
            ("{rule: \"requests('stedy', 'create', 'Pod') == 0\"}", "there is no actor `stedy`; did you mean `steady`?"),
        ] {
            let said = Project::with(&["steady"], &format!("{READY}\nalways: [{rule}]")).shakedown("run scenario.yaml").expect(2).stderr;
            assert!(said.contains(cause), "{said}");
        }
    }

    fn a_gap_lasts_until_the_client_has_listed_again() {
        let steps = format!("{}, delete: Widget/a]", READY.trim_end_matches(']'));
        let project = behind("export RELIST_AFTER=900", "mourner", &with(&["gap"], &steps));
        assert!(hunt_singles(&project).expect(1).stderr.contains("a tombstone is no widget"));
    }

    fn an_eviction_that_a_budget_refuses_is_not_counted_as_done() {
        let budget = "{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: all}, spec: {minAvailable: 1, selector: {}}}";
        let project = Project::with(&["keeper"], &with(&["eviction", "crash"], &READY.replace("[", &format!("[apply: {budget}, "))));
        let evictions = assert_clean(&project, "eviction")["coverage"]["eviction"].clone();
        assert_eq!(evictions["missed"], evictions["tried"]);
    }

    fn a_late_write_never_lands_on_a_newer_one() {
        let project = Project::with(&["phases"], &with(&["late-write"], "steps: [apply: widget.yaml]"));
        assert_clean(&project, "late write");
        let told = project.shakedown("hunt scenario.yaml --depth 1 -v").expect(0).stderr;
        assert!(told.contains("never sees that write stored, since its object has changed"), "{told}");
    }
}

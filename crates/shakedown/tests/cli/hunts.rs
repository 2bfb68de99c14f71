//! How hunts search, and what they come to.

use shakedown_objects::{Value, json};

use crate::bugs::{assert_found, named, project};
use crate::hunting::{assert_clean, crashes_left, hunt_singles, with};
use crate::planted::bugs::{Bug, PAIR, READY, REQUESTS};
use crate::support::{Project, tests};

fn read(project: &Project, finding: &Value) -> Value {
    json::parse(project.read(finding["file"].text()).as_bytes()).unwrap()
}

tests! {
    fn a_bug_that_takes_two_faults_is_found() {
        let project = project(&PAIR, |name| PAIR.needs.contains(&name));
        hunt_singles(&project).expect(0);
        let finding = assert_found(&project, &PAIR, "--depth 2");
        assert_eq!(finding["disturbances"].texts().collect::<Vec<_>>(), PAIR.needs);
        project.shakedown("FIXED hunt scenario.yaml --runs 60").expect(0);
    }

    fn plans_of_one_cause_make_one_finding_and_a_padded_plan_shrinks() {
        let project = Project::with(&["forgetful"], &with(&["error"], READY));
        let hunt = hunt_singles(&project).expect(1).json();
        let [finding] = hunt["findings"].items() else { panic!("{hunt}") };

        let mut padded = read(&project, finding);
        let needless = r#"{"fault": "hold", "at": {"after_step": 1, "actor": "forgetful", "verb": "list", "resource": "widgets.example.com", "namespace": "default", "skip": 0}}"#;
        padded["plan"].as_list_mut().unwrap().insert(0, json::parse(needless.as_bytes()).unwrap());
        padded["scenario"].set("file", "scenario.yaml");
        project.write("padded.json", padded.to_string());
        let around = project.shakedown("hunt --around padded.json --runs 2 --format json").expect(1).json();
        assert_eq!(around["scenarios"][0]["coverage"]["pair"]["tried"].int(), 1);
        assert_eq!(read(&project, &around["findings"][0])["plan"], read(&project, finding)["plan"]);
    }

    fn an_eviction_that_finds_no_pod_has_not_fired() {
        let project = Project::with(&["keeper"], &with(&["eviction"], READY));
        let hunt = project.shakedown("hunt scenario.yaml --first --format json").expect(1).json();
        let mut finding = read(&project, &hunt["findings"][0]);
        finding.each_mut("plan")[0]["fault"]["evict"].set("pod", "other");
        project.write("shakedown-out/other.json", finding.to_string());
        let report = project.shakedown("replay shakedown-out/other.json").expect(2).stdout;
        assert!(report.contains("while Pod/other runs and may be evicted. That never happened"), "{report}");
    }

    fn a_hunt_around_a_finding_keeps_near_it() {
        let project = Project::with(&["requests"], &with(&["hold", "early-step", "crash"], REQUESTS));
        project.write("saved.json", include_str!("finding-v1.json").replace("\"after_step\": 1", "\"after_step\": 3"));
        let near = project.shakedown("FIXED hunt --around saved.json --depth 1 --format json").expect(0).json();
        let all = project.shakedown("FIXED hunt scenario.yaml --depth 1 --format json").expect(0).json();
        assert!(1 < near["runs"].int() && near["runs"].int() < all["runs"].int(), "{near}\n{all}");
    }

    fn a_summary_says_what_was_not_covered() {
        let rules = "always: [{name: no secret is named x, each: Secret, rule: \"self.metadata.name != 'x'\"}, {each: Widget, rule: 'true'}]";
        let project = Project::with(&["leader"], &format!("disturbances: {{gap: false}}\n{READY}\n{rules}"));
        let report = project.shakedown("hunt scenario.yaml --runs 2").expect(0).stdout;
        for line in [
            "not applicable: the scenario turns it off",
            "pause             not applicable: no controller has a second replica",
            "untested: no secret is named x, since no Secret ever appeared",
        ] {
            assert!(report.contains(line), "{report}");
        }
        assert_eq!(report.matches("untested").count(), 1, "{report}");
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
        Project::with(&["idle"], scenario).shakedown("run scenario.yaml").expect(0);
    }

    fn an_end_state_is_told_against_the_nearest_right_one() {
        let project = Project::with(&["dawdler", "pair"], &with(&["crash"], "steps: [apply: widget.yaml]"));
        let hunt = project.shakedown("hunt scenario.yaml --first --depth 1 --budget 10m --format json").expect(1).json();
        let finding = read(&project, &hunt["findings"][0]);
        assert_eq!(finding["details"].texts().collect::<Vec<_>>(), ["ConfigMap/right is missing"]);
    }

    fn a_baseline_run_that_breaks_a_rule_is_a_finding() {
        let project = Project::with(&["pair"], &format!("{READY}\neventually: [{{name: three, rule: \"size(objects('cm')) > 99\"}}]"));
        assert!(project.shakedown("run scenario.yaml").expect(1).stdout.contains("✗ three: the rule never comes true"));
        let hunt = project.shakedown("hunt scenario.yaml --format json").expect(1).json();
        project.shakedown(&format!("replay {}", hunt["findings"][0]["file"].text())).expect(1);
    }

    fn an_early_step_waits_for_a_kind_that_a_controller_has_yet_to_define() {
        let steps = "steps: [apply: widget.yaml, apply: gadget.yaml]";
        let project = Project::with(&["definer"], &with(&["early-step"], steps));
        project.write("gadget.yaml", "{apiVersion: example.com/v1, kind: Gadget, metadata: {name: a}}");
        assert_clean(&project, "early step");
    }

    fn a_hunt_keeps_to_its_limits() {
        let project = Project::with(&["pair"], READY);
        assert_eq!(project.shakedown("FIXED hunt scenario.yaml --runs 3 --jobs 1 --format json").expect(0).json()["runs"].int(), 3);
        assert_eq!(crashes_left(&project), 4);
    }

    fn a_controller_with_files_is_also_killed_before_each_write() {
        let controller = r#"{name: c, command: [sh, -c, 'touch "$RUN_DIR/f"; rm "$RUN_DIR/f"; exec "$SELF"'], env: {PLANTED: pair}}"#;
        let project = Project::new(&format!("version: 1\nsetup: [widgets.yaml]\ncontrollers: [{controller}]\n{READY}"));
        assert_eq!(crashes_left(&project), 6);
    }

    fn a_dry_run_is_not_taken_for_the_write_that_follows_it() {
        let bug = Bug { controllers: &["cautious"], ..*named("an_error_is_swallowed") };
        assert_found(&project(&bug, |name| name == "error"), &bug, "--depth 1");
    }

    fn a_finding_of_version_1_replays() {
        let project = Project::with(&["requests"], &with(&[], REQUESTS));
        let saved = include_str!("finding-v1.json");
        project.write("saved.json", saved);
        project.shakedown("replay saved.json").expect(1);
        assert!(project.shakedown("FIXED replay saved.json").expect(0).stdout.contains("reproduced in 0 of 1 run; the faults were injected in 1"));

        project.write("saved.json", saved.replace("\"spec.request\"", "\"spec.other\""));
        let diverged = project.shakedown("replay saved.json").expect(2).stdout;
        assert!(diverged.contains("which removes spec.other. That never happened"), "{diverged}");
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

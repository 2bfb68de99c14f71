//! Virtual time, and the real clock that stands in for it.

use std::net::TcpListener;

use crate::hunting::{assert_clean, hunt_singles, with};
use crate::planted::bugs::READY;
use crate::support::{Project, tests};

const NEVER_EXPIRES: &str =
    "always: [{name: valid, each: Widget, rule: '!has(self.status) || int(now()) < self.status.expires'}]";

fn passes(project: &Project, flags: &str) -> String {
    let run = project.shakedown(format!("run scenario.yaml {flags}").trim_end()).expect(0);
    run.stdout + &run.stderr
}

tests! {
    fn rules_commands_and_the_cluster_share_one_clock() {
        let steps = r#"
steps:
  - run: [sh, -c, 'date +%s > "$RUN_DIR/then"']
  - apply: widget.yaml
  - sleep: 90m
  - run: [sh, -c, 'sleep 1800; [ $(( ($(date +%s) - $(cat "$RUN_DIR/then")) / 600 )) = 12 ]']
  - wait: now() - timestamp(get('Widget', 'a').metadata.creationTimestamp) > duration('5h')
"#;
        let said = passes(&Project::with(&["steady"], steps), "");
        assert!(said.contains("timers: the wait of step 5 comes true 3h") && !said.contains("warning"), "{said}");
    }

    fn a_rule_that_reads_the_clock_breaks_while_nothing_happens() {
        let project = Project::with(&["renewer"], &with(&["crash"], &format!("horizon: 3h\nsteps: [apply: widget.yaml]\n{NEVER_EXPIRES}")));
        let said = hunt_singles(&project).expect(1).stderr;
        assert!(said.contains("✗ valid: the rule is broken for Widget/a") && said.contains("looks at the clock (1h"), "{said}");
        project.shakedown("FIXED hunt scenario.yaml --depth 1").expect(0);
    }

    fn a_dropped_retry_is_told_from_one_that_a_resync_makes_up_for() {
        let said = |controller| hunt_singles(&Project::with(&[controller], &with(&["error"], READY))).expect(1).stderr;
        assert!(said("forgetful").contains("it recovers only with a forced reconcile"));
        assert!(said("resyncer").contains("as at a periodic resync"));
    }

    fn a_leader_keeps_its_lease_for_a_day_and_one_that_minds_late_timers_gets_short_leaps() {
        let steps = format!("{READY}\nalways: [{{each: Lease, rule: 'self.spec.holderIdentity == oldSelf.spec.holderIdentity'}}]");
        let project = Project::with(&["leader*2"], &steps);
        let said = passes(&project, "");
        assert!(!said.contains("timers:"), "{said}");
        let project = Project::with(&["leader"], &format!("horizon: 30m\n{READY}"));
        let mut touchy = project.command("run scenario.yaml -v");
        touchy.env("RENEW_WITHIN", "30");
        assert_eq!(project.finish(touchy).expect(0).stderr.matches("a baseline run").count(), 2);
    }

    fn the_jobs_of_a_cron_job_are_no_finding_however_many_there_have_been() {
        let pod = "{spec: {restartPolicy: Never, containers: [{name: c, image: i}]}}";
        let spec = format!("{{schedule: '*/20 * * * *', jobTemplate: {{spec: {{template: {pod}}}}}}}");
        let steps = format!("horizon: 3h\nsteps: [apply: {{apiVersion: batch/v1, kind: CronJob, metadata: {{name: backup}}, spec: {spec}}}, apply: widget.yaml]");
        assert_clean(&Project::with(&["stickler"], &with(&["error", "crash"], &steps)), "error");
    }

    fn a_step_after_a_short_sleep_comes_on_time_and_is_no_finding() {
        let steps = "steps: [apply: widget.yaml, sleep: 1s, run: [sh, -c, 'true'], wait: \"get('Widget', 'a').status.ready\"]";
        assert_clean(&Project::with(&["stickler"], &with(&["error"], steps)), "error");
        let rule = "steps: [apply: widget.yaml, sleep: 500ms, wait: \"!has(get('Widget', 'a').status)\"]";
        passes(&Project::with(&["dawdler"], rule), "");
    }

    fn a_server_outside_the_run_means_the_real_clock_and_one_line_says_so() {
        let server = TcpListener::bind("127.0.0.1:0").unwrap();
        let port = server.local_addr().unwrap().port();
        let project = Project::with(&["steady"], &format!("steps: [run: [bash, -c, 'exec 3<>/dev/tcp/127.0.0.1/{port}']]"));
        let warning = format!("warning: runs use the real clock, since a program connects to 127.0.0.1:{port}, which is outside the run\n");
        assert_eq!(project.shakedown("run scenario.yaml").expect(0).stderr, warning);
        assert_eq!(project.shakedown("run scenario.yaml --clock real").expect(0).stderr, "");
    }

    fn a_shakedown_that_is_traced_itself_uses_the_real_clock() {
        let project = Project::with(&["steady"], &format!("timeout: 1m\n{READY}"));
        let inner = format!("'{}' run scenario.yaml 2> said || ! cat said", env!("CARGO_BIN_EXE_shakedown"));
        project.write("inner.sh", inner);
        project.write("outer.yaml", project.read("scenario.yaml").replace(READY, "steps: [run: [sh, inner.sh]]"));
        project.shakedown("run outer.yaml").expect(0);
        assert!(project.read("said").starts_with("warning: runs use the real clock, since ptrace is refused"), "{}", project.read("said"));
    }

    fn the_real_clock_finds_bugs_too_and_heeds_the_keys_for_it() {
        let keys = "settle: 300ms\npatience: 400ms\nbackoff: 500ms";
        let hunt = |controller, faults, prefix| {
            let project = Project::with(&[controller], &with(faults, &format!("{keys}\n{READY}")));
            project.shakedown(&format!("{prefix}hunt scenario.yaml --depth 1 --clock real"))
        };
        assert!(hunt("pair", &["crash"], "").expect(1).stdout.contains("ConfigMap/right is missing"));
        hunt("pair", &["crash"], "FIXED ").expect(0);
        hunt("leader*2", &["crash", "pause"], "").expect(0);
    }

    fn a_span_that_no_program_could_count_is_a_mistake() {
        for (rest, cause) in [("steps: [sleep: 90000h]", "steps[0].sleep is at most 87600h"), ("horizon: 1d\nsteps: []", "`1d` is not a duration")] {
            let said = Project::with(&["idle"], rest).shakedown("run scenario.yaml").expect(2).stderr;
            assert!(said.contains(&format!("scenario.yaml:5: {cause}")), "{said}");
        }
    }
}

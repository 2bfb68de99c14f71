//! A job that cannot be done exits with 2, and says where and why.

use crate::support::{Project, tests};

#[track_caller]
fn assert_refused(project: &Project, expected: &[&str]) {
    let stderr = project.shakedown("hunt scenario.yaml").expect(2).stderr;
    assert!(expected.iter().all(|part| stderr.contains(part)), "expected {expected:?} in:\n{stderr}");
}

/// Each case is a scenario from line 5 on, and the start of its error.
#[track_caller]
fn assert_all_refused(cases: &[(&str, &str)]) {
    for (rest, error) in cases {
        assert_refused(&Project::with(&["idle"], rest), &[&format!("error: scenario.yaml:{error}")]);
    }
}

tests! {
    fn a_malformed_scenario_names_its_line() {
        assert_all_refused(&[
            ("steps: []\nalwyas: [1]", "6: unknown key `alwyas`; did you mean `always`?"),
            ("steps:\n  - apply: widget.yaml\n  - delete: Widget/a\n    refuse: true", "8: unknown key `refuse`; did you mean `refused`?"),
            ("steps:\n  - {apply: widget.yaml, delete: Widget/a}", "6: a step has exactly one of"),
            ("steps:\n  - patch: Widget/a", "6: `patch` names an object, and `merge`"),
            ("steps:\n  - delete: a", "6: `a` is not Kind/name"),
            ("steps: []\ndisturbances: {lost-repyl: false}", "6: unknown key `lost-repyl`; did you mean `lost-reply`?"),
            ("steps: 3", "5: steps: found integer `3`, expected a list"),
            ("steps: []\nsteps: []", "6: the key `steps` is given twice"),
            ("steps: []\ntimeout: 10", "6: `10` is not a duration"),
            ("steps: [\n  - a", "6: "),
            ("name: no steps", "1: the key `steps` is missing"),
        ]);
        assert_refused(&Project::new("version: 2"), &["scenario.yaml:1: version 2 is not known"]);
    }

    fn a_malformed_file_of_pod_rules_names_its_line() {
        let project = Project::new("");
        for (rules, error) in [
            ("- logs: a\n- outcome: crash", "pods.yaml:2: [1].outcome: unknown variant `crash`"),
            ("- exec:\n    status: 256", "pods.yaml:2: [0].exec.status: invalid value"),
            ("- match: {a: b}\n  log: a", "pods.yaml:2: unknown key `log`; did you mean `logs`?"),
        ] {
            project.write("pods.yaml", rules);
            let stderr = project.shakedown("serve --pods pods.yaml").expect(2).stderr;
            assert!(stderr.contains(error), "{stderr}");
        }
    }

    fn bad_rules_name_their_line() {
        assert_all_refused(&[
            ("steps:\n  - wait: 1 +", "6: bad CEL: "),
            ("steps: []\nalways:\n  - name: a\n    rule: self.spec == 1", "8: bad CEL: "),
            ("steps:\n  - wait: 1 + 1", "6: a rule must be true or false"),
            (
                "steps: [apply: widget.yaml]\nalways:\n  - name: sized\n    each: Widget\n    rule: self.spec.width > 0",
                "9: the rule `sized` cannot be evaluated for Widget/a: no such key: width",
            ),
        ]);
        let unmet = "steps:\n  - wait: get('Widget', 'b').spec.size == 1\ntimeout: 3s";
        assert_refused(&Project::with(&["idle"], unmet), &["scenario.yaml:6: this wait did not come true", "Widget/b does not exist"]);
    }

    fn missing_files_and_unknown_kinds_name_their_line() {
        assert_all_refused(&[
            ("steps:\n  - apply: absent.yaml", "6: cannot read absent.yaml: No such file"),
            ("steps:\n  - apply: {apiVersion: v1, kind: ConfigMap}", "6: the object needs `metadata.name`"),
            ("steps:\n  - delete: Wigdet/a", "6: unknown kind `Wigdet`; did you mean `Widget`?"),
            ("steps:\n  - apply: {apiVersion: a.io/v1, kind: Sprocket, metadata: {name: a}}", "6: unknown kind `Sprocket.v1.a.io`"),
            ("steps:\n  - wait: get('Gadgetry', 'a') != null", "6: unknown kind `Gadgetry`"),
            ("steps: []\nalways:\n  - rule: 'true'\n    each: Event", "8: the kind `Event` is ambiguous"),
            ("steps: []\nignore: [Gadgetry.status]", "6: unknown kind `Gadgetry`"),
            ("steps:\n  - inject: {actor: nobody, verb: get, kind: Pod, error: 500}", "6: there is no actor `nobody`"),
        ]);
    }

    fn a_refusal_is_a_mistake_unless_it_is_expected() {
        assert_all_refused(&[
            ("steps:\n  - delete: Widget/a", "6: Widget/a was refused: widgets.example.com \"a\" not found"),
            ("steps:\n  - {apply: widget.yaml, refused: true}", "6: this step says `refused: true`, and was accepted"),
            ("steps:\n  - run: [sh, -c, 'echo oops; exit 4']", "6: `sh` failed (exit status: 4); its output ends:\n  | oops"),
        ]);
        Project::with(&["idle"], "steps: [{delete: Widget/a, refused: true}]").shakedown("run scenario.yaml").expect(0);
    }

    fn a_controller_that_spins_never_counts_as_settled() {
        let controller = r#"{name: c, command: [sh, -c, '"$SELF" & while :; do :; done'], env: {PLANTED: idle}}"#;
        let project = Project::new(&format!("version: 1\ntimeout: 3s\nsetup: [widgets.yaml]\nsteps: []\ncontrollers: [{controller}]"));
        let stderr = project.shakedown("run scenario.yaml").expect(2).stderr;
        assert!(stderr.contains("did not settle within 3s: a controller is never idle"), "{stderr}");
    }

    fn a_controller_that_does_not_start_shows_the_end_of_its_output() {
        let project = |command: &str| Project::new(&format!("version: 1\ntimeout: 1s\nsteps: []\ncontrollers:\n  - {{name: c, command: {command}}}"));
        let failing = project("[sh, -c, 'seq 100; echo no config >&2; exit 3']");
        assert_refused(&failing, &["scenario.yaml:5: the controller `c` ended by itself (exit status: 3)", "  | 100\n  | no config"]);
        assert_refused(&project("[sh, -c, 'echo lost; sleep 6000']"), &["made no request within 1h30m", "  | lost"]);
        assert_refused(&project("[./absent]"), &["scenario.yaml:5: cannot start `./absent`"]);
        assert_refused(&project("['${NEVER_SET}']"), &["scenario.yaml:5: ${NEVER_SET} is not set"]);
        assert_refused(&Project::with(&["idle"], "steps: []\nbuild: [sh, -c, 'echo E0308; false']"), &[":6: the build failed", "  | E0308"]);
    }
}

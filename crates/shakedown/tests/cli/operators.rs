//! What real operators need of a scenario: webhooks, readiness and their own RBAC.

use crate::planted::bugs::{READY, only};
use crate::support::{Project, tests};

pub const WEBHOOK: &str = "
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: labeller}
webhooks:
  - name: labeller.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig: {service: {namespace: system, name: hooks}}
    rules: [{apiGroups: [example.com], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [widgets]}]
";

const ADMITTER: &str = "
  env: {PLANTED: admitter, HEALTH: '${PORT_HEALTH}', WEBHOOK: '${PORT_HOOKS}', CERT_DIR: '${CERT_DIR}'},
  ready: 'http://127.0.0.1:${PORT_HEALTH}/readyz',
  serves: [{service: system/hooks, port: '${PORT_HOOKS}'}]";

pub const RIGHTS: &str = "
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: manager}
rules:
  - {apiGroups: [example.com], resources: [widgets], verbs: [list, watch]}
  - {apiGroups: [example.com], resources: [widgets/status], verbs: [patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: manager}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: manager}
subjects: [{kind: ServiceAccount, namespace: system, name: manager}]
";

pub fn project(extra: &str, controller: &str, rest: &str) -> Project {
    let controller = format!("{{name: c, command: ['${{SELF}}'], {controller}}}");
    let project = Project::new(&format!(
        "version: 1\nsetup: [widgets.yaml, extra.yaml]\ncontrollers: [{controller}]\n{rest}"
    ));
    project.write("extra.yaml", extra);
    project
}

tests! {
    fn a_webhook_is_called_once_it_is_ready_and_after_a_crash() {
        let rest = format!("{}
steps: [apply: widget.yaml, {{patch: Widget/a, merge: {{spec: {{size: 2}}}}}}]
always: [{{each: Widget, rule: self.metadata.labels.admitted == 'yes'}}]", only(|name| ["crash", "early-step"].contains(&name)));
        let hunt = project(WEBHOOK, ADMITTER, &rest).shakedown("hunt scenario.yaml --depth 1 --format json").expect(0).json();
        assert!(hunt["scenarios"][0]["coverage"]["crash"]["tried"].int() > 2 && hunt["inconclusive"].int() == 0, "{hunt}");

        let unserved = project(WEBHOOK, "env: {PLANTED: idle}", &rest).shakedown("run scenario.yaml").expect(2).stderr;
        assert!(unserved.contains("system/hooks"), "{unserved}");
    }

    fn a_write_that_comes_before_readiness_can_be_held() {
        let controller = "
  env: {PLANTED: settler, HEALTH: '${PORT_HEALTH}', WEBHOOK: '${PORT_HOOKS}'},
  ready: 'http://127.0.0.1:${PORT_HEALTH}/readyz',
  serves: [{service: system/hooks, port: '${PORT_HOOKS}'}]";
        let rest = format!("{}\nsteps: [apply: widget.yaml]", only(|name| ["hold", "early-step"].contains(&name)));
        let hunt = project(WEBHOOK, controller, &rest).shakedown("hunt scenario.yaml --depth 1 --format json").expect(0).json();
        let coverage = &hunt["scenarios"][0]["coverage"];
        assert!(coverage["early step"]["tried"].int() > 0 && hunt["inconclusive"].int() == 0, "{hunt}");
    }

    fn a_private_run_has_its_certificate_under_tmp_too() {
        let controller = "
  env: {PLANTED: admitter, HEALTH: 8081, WEBHOOK: 9443, FIXED_CERT_DIR: /tmp/k8s-webhook-server/serving-certs},
  ready: 'http://127.0.0.1:8081/readyz',
  serves: [{service: system/hooks, port: 9443}]";
        let rest = "network: private\nsteps: [apply: widget.yaml, wait: \"get('Widget', 'a').metadata.labels.admitted == 'yes'\"]";
        project(WEBHOOK, controller, rest).shakedown("run scenario.yaml").expect(0);
    }

    /// Nothing changes after the second restart, and yet the step would now be accepted.
    fn a_step_that_finds_the_webhook_down_twice_is_not_stuck() {
        let steps = "steps: [apply: widget.yaml, {patch: Widget/a, merge: {spec: {size: 2}}}]";
        let project = project(WEBHOOK, ADMITTER, steps);
        let write = r#""actor": "c", "verb": "patch", "resource": "widgets.example.com", "subresource": "status", "namespace": "default", "skip": 0"#;
        project.write("twice.json", format!(r#"{{
            "version": 1, "scenario": {{"name": "", "file": "scenario.yaml", "given_as": "scenario.yaml"}},
            "check": "stuck", "summary": "", "details": [], "cause": "", "runs": 1, "reproduced": 1, "story": [],
            "plan": [{{"fault": "crash-before", "at": {{"after_step": 1, {write}}}, "through_step": 2}},
                     {{"fault": "crash-after", "at": {{"after_step": 2, {write}}}, "through_step": 2}}]}}"#));
        let replay = project.shakedown("replay twice.json --format json").expect(0).json();
        assert_eq!((replay["fired"].int(), replay["reproduced"].int()), (1, 0));
    }

    fn a_controller_that_is_never_ready_or_not_on_loopback_is_a_mistake() {
        for (controller, error) in [
            ("ready: 'http://127.0.0.1:${PORT_A}/'", "the controller `c` did not become ready within 1h30m"),
            ("ready: 'https://localhost:1/'", "scenario.yaml:3: `ready` must be http://127.0.0.1:PORT/PATH"),
            ("serves: [{service: a/b, port: http}]", "scenario.yaml:3: `http` is not a port"),
            ("replicas: 2, serves: [{service: a/b, port: 9443}]", "replicas cannot share a port"),
            ("serviceAccount: a/b/c", "`a/b/c` is not name or namespace/name"),
        ] {
            let project = project(RIGHTS, &format!("env: {{PLANTED: idle}}, {controller}"), "timeout: 2s\nsteps: []");
            let stderr = project.shakedown("run scenario.yaml").expect(2).stderr;
            assert!(stderr.contains(error), "{stderr}");
        }
    }

    fn a_service_account_has_its_own_rights_and_can_still_be_hunted() {
        let (controller, rest) = ("env: {PLANTED: forgetful}, serviceAccount: system/manager", READY);
        project(RIGHTS, controller, rest).shakedown("hunt scenario.yaml --first --depth 1").expect(1);
        let denied = project(&RIGHTS.replace("[patch]", "[get]"), controller, &format!("timeout: 3s\n{rest}"));
        let stderr = denied.shakedown("run scenario.yaml").expect(2).stderr;
        assert!(stderr.contains("refused: patch widgets/status a → 403"), "{stderr}");
    }
}

//! `init` runs the operator, and mends its scenario by what that shows.

use super::{KUBEBUILDER, OPERATOR_SDK, assert_says, assert_written, shakedown, unpack, written};
use crate::support::tests;

const OUTSIDE: &str = include_str!("outside.txt");
const HEALTHY: &str = "Its baseline run is healthy";
const READY: &str = "wait: get('Widget', 'a').status.phase == 'Ready'";

/// The operator-sdk project, whose build makes this script.
fn starting_with(script: &str) -> String {
    let go = "=== .tools/go\n#!/bin/sh\nmkdir -p bin && cp manager.sh \"$3\"\n";
    let project = OPERATOR_SDK.replace("=== .tools/go", "=== .tools/unused");
    let args = "- name: operator\n          args: [--modern=true, --rules=/etc/rules.json, --licence, /etc/licence.key]\n";
    format!(
        "{}{go}=== manager.sh\n#!/bin/sh\n{script}\nexec \"$SELF\"\n",
        project.replace("- name: operator\n", args)
    )
}

tests! {
    fn init_tries_samples_provides_what_they_need_and_keeps_a_change_that_is_followed() {
        let project = unpack(OUTSIDE);
        let output = shakedown(&project, "init -- ./operator choosy").expect(0);
        assert_says(&output.stderr, &["from samples/a.yaml", "adding the Secret login", "a change of spec.count"]);
        assert_says(&output.stdout, &[HEALTHY, "from README.md", "spec.size to 2, which changes ConfigMap/child-a"]);
        assert_written(&project, &format!("
controllers: [{{name: operator, command: [./operator, choosy]}}]
steps:
  - apply: {{apiVersion: v1, kind: Secret, metadata: {{name: login, namespace: default}}, data: {{token: c2FtcGxlLXZhbHVl}}}}
  - apply: &a {{apiVersion: example.com/v1, kind: Widget, metadata: {{name: a}}, spec: {{count: 1, size: 1, login: {{secretName: login, key: token}}}}}}
  - {{patch: Widget/a, merge: {{spec: {{size: 2}}}}}}
  - {READY}
  - delete: Widget/a
  - apply: *a
  - {READY}"));
        shakedown(&project, "run shakedown.yaml").expect(0);
    }

    fn init_asks_for_a_pods_program_and_goes_on_with_it() {
        let project = unpack(OUTSIDE);
        let said = shakedown(&project, "init -- ./operator dialler").expect(1).stdout;
        assert_says(&said, &["not healthy yet", "dials Pod/db:6379", "the image example.com/db:1"]);
        assert_says(&written(&project), &["# Missing: The operator dials"]);
        project.write("shakedown.yaml", written(&project) + "pods: [{match: {app: db}, http: [port: 6379]}]\n");
        assert_says(&shakedown(&project, "init --force -- ./operator dialler").expect(0).stdout, &[HEALTHY]);
        assert_written(&project, "pods: [{match: {app: db}, http: [port: 6379]}]");
    }

    fn init_does_not_call_a_baseline_healthy_that_only_fails() {
        let said = shakedown(&unpack(OUTSIDE), "init -- ./operator groaner").expect(1).stdout;
        assert_says(&said, &["not healthy yet", "missing: The operator "]);
        assert!(!said.contains("shakedown hunt"), "{said}");
    }

    fn init_makes_an_instance_of_a_kind_that_the_operator_defines() {
        let project = unpack(OUTSIDE);
        let said = shakedown(&project, "init -- ./operator founder").expect(0).stdout;
        assert_says(&said, &[HEALTHY, "Gadget/cog, from README.md, after Widget/a", "which changes ConfigMap/gadget-of-9"]);
    }

    fn init_finds_the_annotation_that_a_controller_of_built_in_kinds_acts_on() {
        let project = unpack(&OUTSIDE.replace("=== widgets.yaml", "=== widgets.txt"));
        let said = shakedown(&project, "init -- ./operator echoer").expect(0).stdout;
        assert_says(&said, &[HEALTHY, "data.colour, which changes Secret/sample"]);
        assert_written(&project, "
steps:
  - apply: &a {apiVersion: v1, kind: ConfigMap, metadata: {name: sample, annotations: {example.com/echo: 'yes'}}, data: {colour: red}}
  - {patch: ConfigMap/sample, merge: {data: {colour: varied}}}
  - wait: get('Secret', 'sample') != null
  - delete: ConfigMap/sample
  - apply: *a
  - wait: get('Secret', 'sample') != null");
    }

    fn init_answers_what_keeps_the_operator_from_starting() {
        let script = r#"for word; do case $word in
  --modern*) echo "flag provided but not defined: -modern"; exit 2;;
  */*) test -f "${word#*=}" || { echo "open ${word#*=}: no such file or directory"; exit 1; };;
esac; done
test -n "$LEASE_NAMESPACE" || { echo "LEASE_NAMESPACE must be set"; exit 1; }"#;
        let project = unpack(&(starting_with(script) + "=== data/rules.json\n{}"));
        assert_says(&shakedown(&project, "init").expect(0).stdout, &[HEALTHY, "`--modern=true`", "no file licence.key"]);
        assert_written(&project, "
controllers:
  - name: operator
    command: [bin/manager, --rules=data/rules.json]
    env: {WATCH_NAMESPACE: default, PLANTED: pair, LEASE_NAMESPACE: default}
    serviceAccount: default/operator");
    }

    fn init_gives_the_operator_the_flags_and_variables_that_it_requires() {
        let script = r#"case "$*" in *--own-namespace=*) ;; *)
  printf 'error: the following required arguments were not provided:\n  --own-namespace <NAME>\n'; exit 2;; esac
case "$*" in *--image=*) ;; *) echo 'Error: required flag(s) "image" not set'; exit 1;; esac
case "$*" in *--name=*) ;; *) echo 'level=fatal msg="Required flag \"name\" not set"'; exit 1;; esac
test -n "$NAMESPACE" || { echo "Please export NAMESPACE"; exit 1; }"#;
        let project = unpack(&starting_with(script));
        assert_says(&shakedown(&project, "init").expect(0).stdout, &[HEALTHY, "asks for --own-namespace"]);
        assert_says(&written(&project), &["--own-namespace=default", "--image=example.com/sample:1", "--name=sample", " NAMESPACE: default"]);
    }

    fn init_gives_the_operator_the_config_map_that_its_deployment_mounts() {
        let deploy = "=== deploy/all.yaml
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: operator},
  roleRef: {kind: ClusterRole, name: cluster-admin}, subjects: [{kind: ServiceAccount, name: default, namespace: default}]}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {mode: choosy}}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: operator}, spec: {selector: {matchLabels: {app: operator}},
  template: {metadata: {labels: {app: operator}}, spec: {volumes: [{name: settings, configMap: {name: settings}}],
    containers: [{name: operator, image: operator, env: [{name: NODE, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}},
      {name: APP, valueFrom: {fieldRef: {fieldPath: \"metadata.labels['app']\"}}}], volumeMounts: [{name: settings, mountPath: /etc/widgets}]}]}}}}
";
        let reading = OUTSIDE.replace("PLANTED=$1", "mode=$(cat /etc/widgets/mode) || exit 1\nPLANTED=$mode");
        let project = unpack(&format!("{reading}{deploy}"));
        assert_says(&shakedown(&project, "init -- ./operator").expect(0).stdout, &[HEALTHY, "reads /etc/widgets"]);
        assert_says(&written(&project), &["deployment: default/operator", "NODE: node-1", "APP: operator"]);
    }

    fn init_has_helm_fetch_what_a_chart_depends_on() {
        let chart = r#"=== chart/Chart.yaml
name: operator
=== .tools/helm
#!/bin/sh
test "$1 $2" = "dependency update" && echo Saving 1 charts && exec mkdir "$3/charts"
test -d chart/charts || { echo "Error: found in Chart.yaml, but missing in charts/ directory: crds" >&2; exit 1; }
echo '{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: operator},
  roleRef: {kind: ClusterRole, name: cluster-admin}, subjects: [{kind: ServiceAccount, name: operator, namespace: default}]}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: operator}, spec: {selector: {matchLabels: {app: operator}},
  template: {metadata: {labels: {app: operator}}, spec: {serviceAccountName: operator, containers: [{name: operator, image: operator}]}}}}'
"#;
        let project = unpack(&format!("{OUTSIDE}{chart}"));
        let said = shakedown(&project, "init --no-run -- ./operator choosy").expect(0).stdout;
        assert_says(&said, &["--skip-tests`", "the ServiceAccount default/operator"]);
    }

    fn init_tries_another_operator_of_the_project_and_never_runs_a_tool() {
        let main = |package| format!("=== {package}/main.go\npackage main\n");
        let others = ["cleanup", "cmd/controller-gen", "cmd/widget-operator"].map(main).concat();
        let said = shakedown(&unpack(&(starting_with("exit 3") + &others)), "init").expect(1).stderr;
        let tried = Vec::from_iter(said.lines().filter_map(|line| Some(line.split_once("so trying ")?.1)));
        assert_eq!(tried, ["Go, the main package ./cmd/widget-operator"]);
    }

    fn init_leaves_out_webhooks_that_the_operator_does_not_listen_for() {
        let project = unpack(&KUBEBUILDER.replace("value: admitter", "value: steady"));
        assert_says(&shakedown(&project, "init").expect(0).stdout, &[HEALTHY, "does not listen for its webhooks"]);
        assert_says(&written(&project), &["MutatingWebhookConfiguration"]);
    }

    fn init_says_why_an_operator_does_not_build_or_start_and_still_writes() {
        let broken = OPERATOR_SDK.replace("mkdir -p bin &&", "echo undefined: ctrl; exit 1;");
        for (files, cause) in [(starting_with("echo no licence; exit 3"), "| no licence"), (broken, "| undefined: ctrl")] {
            let project = unpack(&files);
            assert_says(&shakedown(&project, "init").expect(1).stdout, &["not healthy yet", cause]);
            assert_written(&project, "build: [go, build, -o, bin/manager, ./cmd/manager]");
        }
    }

    fn init_knows_maven_gradle_and_node_projects() {
        let main = "=== src/main/java/com/example/Main.java\nstatic void main(String[] words) { new Operator(); }\n";
        let java = "[java, -XX:TieredStopAtLevel=1, -XX:+UseSerialGC, -cp,";
        for (files, command) in [
            (format!("=== pom.xml\nio.javaoperatorsdk\n{main}"), format!("{java} 'target/classes:target/dependency/*', com.example.Main]")),
            (
                format!("=== build.gradle.kts\nio.fabric8\n{main}"),
                format!("{java} 'build/classes/java/main:build/classes/kotlin/main:build/resources/main:build/dependency/*', com.example.Main]"),
            ),
            (
                r#"=== package.json
{"dependencies": {"@kubernetes/client-node": "1"}, "scripts": {"start": "node dist/main.js"}}"#.to_owned(),
                "[node, dist/main.js]".to_owned(),
            ),
        ] {
            let project = unpack(&format!("{OUTSIDE}{files}"));
            assert_says(&shakedown(&project, "init --no-run").expect(0).stdout, &["It has not been run"]);
            assert_written(&project, &format!("controllers: [{{name: operator, command: {command}}}]"));
        }
    }
}

//! `shakedown init`. Each `.txt` file here is a project: `=== PATH`, and then that file. The scripts in a project's
//! `.tools` stand in for Go and kustomize, and what they build is a planted controller.

pub mod proofs;

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use shakedown_hunt::Scenario;
use shakedown_objects::{Value, yaml};

use crate::planted::bugs::only;
use crate::support::{Output, Project, tests};

const KUBEBUILDER: &str = include_str!("kubebuilder.txt");
const OPERATOR_SDK: &str = include_str!("operator-sdk.txt");
const KOPF: &str = include_str!("kopf.txt");

fn unpack(files: &str) -> Project {
    let project = Project::new("");
    ["widgets.yaml", "widget.yaml"].iter().for_each(|name| fs::remove_file(project.path(name)).unwrap());
    for (name, contents) in files.split("=== ").filter_map(|file| file.split_once('\n')) {
        fs::create_dir_all(project.path(name).parent().unwrap()).unwrap();
        project.write(name, contents);
        fs::set_permissions(project.path(name), Permissions::from_mode(0o755)).unwrap();
    }
    project
}

fn shakedown(project: &Project, words: &str) -> Output {
    let path = format!("{}:{}", project.path(".tools").display(), std::env::var("PATH").unwrap());
    Output::of(project.command(words).env("PATH", path))
}

fn written(project: &Project) -> String {
    project.read("shakedown.yaml")
}

/// The scenario loads, and has these keys with these values.
#[track_caller]
fn assert_written(project: &Project, expected: &str) {
    Scenario::load(&project.path("shakedown.yaml")).unwrap();
    let (found, expected): (Value, Value) =
        (yaml::parse(&written(project)).unwrap(), yaml::parse(expected).unwrap());
    for (key, value) in expected.entries() {
        assert_eq!(found[key.as_str()], *value, "{key} of\n{}", written(project));
    }
}

#[track_caller]
fn assert_says(text: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(text.contains(part), "no `{part}` in:\n{text}"));
}

tests! {
    fn init_carries_a_kubebuilder_deployment_over_and_the_scenario_runs() {
        let project = unpack(KUBEBUILDER);
        let said = shakedown(&project, "init").expect(0).stdout;
        assert_says(&said, &["Found no change", "TOKEN is left out", "is healthy", "shakedown hunt shakedown.yaml"]);
        assert_written(&project, r#"
build: [go, build, -o, bin/manager, ./cmd]
network: private
setup:
  - {apiVersion: v1, kind: Namespace, metadata: {name: system}}
  - {from: config/default, skip: [Certificate.cert-manager.io, Deployment]}
controllers:
  - name: operator
    command: [bin/manager, --config=config/manager/settings.yaml, --lease=system/lease, "--greeting=$${USER}, hi"]
    env: {HOME_NAMESPACE: system, PLANTED: admitter, HEALTH: "8081", WEBHOOK: "9444", CERT_DIR: "${CERT_DIR}"}
    serviceAccount: system/manager
    ready: http://127.0.0.1:8081/readyz
    serves: [{service: system/hooks, port: 9444}]
steps:
  - apply: {apiVersion: v1, kind: Secret, metadata: {name: login}}
  - apply: config/samples/widget.yaml
  - wait: get('Widget', 'a').status.ready
  - delete: Widget/a
  - apply: config/samples/widget.yaml
  - wait: get('Widget', 'a').status.ready"#);
        shakedown(&project, "run shakedown.yaml").expect(0);
    }

    fn init_fills_in_an_operator_sdk_sample_and_the_scenario_finds_a_bug() {
        let project = unpack(OPERATOR_SDK);
        assert_says(&shakedown(&project, "init --no-run").expect(0).stdout, &["widget_cr.yaml, filled in from the schema"]);
        assert_written(&project, "
build: [go, build, -o, bin/manager, ./cmd/manager]
setup: [deploy/crds/widgets_crd.yaml, {from: deploy/operator.yaml, skip: [Deployment]}, deploy/role.yaml, deploy/role_binding.yaml]
controllers:
  - {name: operator, command: [bin/manager], env: {WATCH_NAMESPACE: default, PLANTED: pair}, serviceAccount: default/operator}
steps:
  - apply: &a
      apiVersion: example.com/v1
      kind: Widget
      metadata: {name: a}
      spec: {size: 3, image: 'example.com/sample:1', tier: gold, disk: 1Gi, ports: [{port: 8080}]}
  - {patch: Widget/a, merge: {spec: {size: 4}}}
  - delete: Widget/a
  - apply: *a");
        let hurried = written(&project) + &only(|name| name == "crash");
        project.write("shakedown.yaml", hurried);
        let hunt = shakedown(&project, "hunt shakedown.yaml --first --depth 1 --format json").expect(1).json();
        assert_eq!(hunt["findings"][0]["check"], "end-state");
    }

    fn init_puts_the_sample_where_the_operator_may_look() {
        let moved = OPERATOR_SDK.replace("{name: operator}", "{name: operator, namespace: shop}");
        let project = unpack(&moved.replace("WATCH_NAMESPACE", "HOME_NAMESPACE"));
        assert_says(&shakedown(&project, "init --no-run").expect(0).stdout, &["Widget/shop/a, from", "as the ServiceAccount shop/operator"]);
    }

    fn init_asks_a_kube_rs_project_for_its_crds_and_makes_a_sample() {
        let project = unpack(include_str!("kube-rs.txt"));
        let output = shakedown(&project, "init --no-run").expect(0);
        assert_says(&output.stderr, &["Running `cargo run"]);
        assert_says(&output.stdout, &["Found no usable sample of Gear", "Found no Deployment", "as an administrator"]);
        assert_written(&project, "
build: [cargo, build, --quiet, --package, gears, --bin, gears, --target-dir, target]
setup: [from: [cargo, run, --quiet, --package, gears, --bin, crdgen, --target-dir, target]]
controllers: [{name: operator, command: [target/debug/gears]}]
steps:
  - apply: &a {apiVersion: example.com/v1, kind: Gear, metadata: {name: sample}, spec: {oiled: false}}
  - {patch: Gear/sample, merge: {spec: {oiled: true}}}
  - delete: Gear/sample
  - apply: *a");
    }

    fn init_starts_a_kopf_package_and_takes_the_kind_that_has_samples() {
        let project = unpack(KOPF);
        shakedown(&project, "init --no-run").expect(0);
        assert_written(&project, "
setup: [{apiVersion: v1, kind: Namespace, metadata: {name: home}}, manifests/crds.yaml]
controllers:
  - {name: operator, command: [.venv/bin/kopf, run, --standalone, --all-namespaces, -m, pets.main], env: {PYTHONPATH: src}}
steps:
  - apply: examples/tom.yaml
  - {patch: Cat/home/tom, merge: {spec: {nap: 2h}}}
  - delete: Cat/home/tom
  - apply: examples/tom.yaml");
        let said = shakedown(&project, "init --no-run --kind baskets --out baskets.yaml").expect(0).stdout;
        assert_says(&said, &["examples/basket.yaml:", "shakedown run baskets.yaml"]);
    }

    fn init_starts_a_module_of_a_namespace_package() {
        let files = KOPF.replace("src/pets", "zoo/pets").replace("from pets", "from zoo.pets");
        let project = unpack(&files);
        shakedown(&project, "init --no-run").expect(0);
        assert_says(&written(&project), &["-m, zoo.pets.main]", "PYTHONPATH: ."]);
    }

    fn init_writes_a_scenario_for_each_kind_and_spares_a_file_that_exists() {
        let project = unpack(&KOPF.replace("{name: [", "{name: wicker}"));
        project.write("shakedown-cat.yaml", "mine");
        assert_says(&shakedown(&project, "init --no-run").expect(0).stdout, &["Left shakedown-cat.yaml as it is"]);
        assert_eq!(project.read("shakedown-cat.yaml"), "mine");
        assert_says(&shakedown(&project, "init --no-run --force").expect(0).stdout, &["hunt shakedown.yaml shakedown-cat.yaml"]);
        assert_says(&project.read("shakedown-cat.yaml"), &["name: Cat is created"]);
    }

    fn init_replaces_a_file_only_when_told_to() {
        let project = unpack(KOPF);
        project.write("shakedown.yaml", "mine");
        assert_says(&shakedown(&project, "init").expect(2).stderr, &["shakedown.yaml exists; pass --force"]);
        assert_eq!(written(&project), "mine");
        shakedown(&project, "init --no-run --force").expect(0);
        assert_written(&project, "version: 1");
    }

    fn init_says_what_it_cannot_find_and_writes_nothing() {
        for (files, words, error) in [
            ("", "init", "found no operator in this folder"),
            (&KOPF.replace("crds.yaml", "crds.txt"), "init", "found no CustomResourceDefinition"),
            (&KOPF.replace("plural: cats}", "plural: cats"), "init", "manifests/crds.yaml:"),
            (&KOPF.replace("plural: cats", "plural: Cats"), "init", "cats.example.com of manifests/crds.yaml is refused"),
            ("=== Cargo.toml\n[", "init", "`cargo metadata` failed"),
            (KOPF, "init --kind Dog", "has no `Dog`; the project's kinds are Cat, Basket"),
            (KOPF, "init --sample manifests/crds.yaml", "manifests/crds.yaml has no custom resource"),
            (KOPF, "init --out tests/a.yaml", "--out takes a file name with no folder"),
            (KUBEBUILDER, "init --sample config/samples/a_v1_widget.yaml", ".spec.colour"),
        ] {
            let project = unpack(files);
            assert_says(&shakedown(&project, &format!("{words} --no-run")).expect(2).stderr, &[error]);
            assert!(!project.path("shakedown.yaml").exists());
        }
    }

    /// `cargo xtask examples` runs those of the first two.
    fn init_reads_our_own_examples() {
        let repository = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
        let runtime = tokio::runtime::Runtime::new().unwrap();
        let choices = shakedown_init::Choices { only_writes: true, ..Default::default() };
        for (example, manifests, expected) in [
            ("websites", &["config"][..], "
build: [go, build, -o, bin/manager, .]
controllers: [{name: operator, command: [bin/manager], serves: [{service: system/webhook-service, port: 9443}]}]"),
            ("passwords", &["crd.yaml"], "
controllers: [{name: operator, command: [kopf, run, --standalone, --all-namespaces, passwords.py]}]"),
            ("hosted", &["crds", "rbac.yaml"], "
name: HostedCluster is created, changed, deleted and created again
controllers: [{name: operator, command: [../../target/debug/hosted], serviceAccount: hosted-system/hosted}]"),
        ] {
            let (folder, copy) = (repository.join("examples").join(example), unpack(""));
            let draft = runtime.block_on(shakedown_init::draft(&folder, &choices, |_| {})).unwrap().remove(0);
            assert!(Command::new("cp").arg("-R").args(manifests).arg(copy.path("")).current_dir(folder).status().unwrap().success());
            copy.write("shakedown.yaml", draft.scenario);
            assert_written(&copy, expected);
        }
    }
}

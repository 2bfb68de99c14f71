use super::*;
use crate::api::digest;

const MARK: &str = r#"{type: Rendered, status: "True", reason: RenderSuccess}"#;

fn package(pipeline: &str, resources: &str) -> Files {
    let kptfile = format!("kind: Kptfile\npipeline: {pipeline}\n");
    Files::from([(KPTFILE.into(), kptfile), ("all.yaml".into(), resources.into())])
}

/// Renders, and checks that a second render changes nothing.
fn rendered(files: &Files) -> Files {
    let output = render(files).unwrap();
    assert_eq!(render(&output).unwrap(), output);
    output
}

#[track_caller]
fn check(mutator: &str, before: &str, after: &str) {
    assert_eq!(rendered(&package(&format!("{{mutators: [{mutator}]}}"), before))["all.yaml"], after);
}

fn failure(pipeline: &str, resources: &str) -> String {
    format!("{:#}", render(&package(pipeline, resources)).unwrap_err())
}

#[test]
fn setters_fill_patterns_and_keep_comments() {
    check(
        "{image: 'example.com/fn/apply-setters:v1', configMap: {app: shop, tag: 2, note: 'a: b'}}",
        "# café
kind: Deployment
replicas: 1 # kpt-set: ${tag}
quoted: '1' # kpt-set: ${tag}
images:
  - old   # kpt-set: repo/${app}:v${tag}-slim
note: x # kpt-set: ${note}
other: x # kpt-set: ${unset}
",
        r#"# café
kind: Deployment
replicas: 2 # kpt-set: ${tag}
quoted: "2" # kpt-set: ${tag}
images:
  - repo/shop:v2-slim   # kpt-set: repo/${app}:v${tag}-slim
note: "a: b" # kpt-set: ${note}
other: x # kpt-set: ${unset}
"#,
    );
}

#[test]
fn the_namespace_is_set_on_namespaced_kinds() {
    check(
        "{image: set-namespace, configMap: {namespace: shop}}",
        "kind: Pod
metadata:
  name: a # first
  annotations:
    text: |
      # no comment

# about the spec
spec: {}
---
kind: Pod
metadata: {name: b}
---
kind: Pod
metadata:
  namespace: old # moved
---
kind: Namespace
---
kind: Pod",
        "kind: Pod
metadata:
  name: a # first
  annotations:
    text: |
      # no comment
  namespace: shop

# about the spec
spec: {}
---
kind: Pod
metadata: {namespace: shop, name: b}
---
kind: Pod
metadata:
  namespace: shop # moved
---
kind: Namespace
---
kind: Pod
metadata:
  namespace: shop",
    );
}

#[test]
fn labels_are_merged_as_strings() {
    let mutator = "{image: set-labels, configMap: {app: shop, tier: 1}}";
    check(
        mutator,
        "kind: Pod\nmetadata:\n  labels:\n    app: old\n    kept: x\n",
        "kind: Pod\nmetadata:\n  labels:\n    app: shop\n    kept: x\n    tier: \"1\"\n",
    );
    check(
        mutator,
        "kind: Pod\nmetadata:\n  labels: # none\nspec: {}\n",
        "kind: Pod\nmetadata:\n  labels: {tier: \"1\", app: shop} # none\nspec: {}\n",
    );
}

#[test]
fn configuration_and_other_files_are_left_alone() {
    let local = "kind: Note\nmetadata:\n  annotations: {config.kubernetes.io/local-config: 'true'}\n";
    let mut files = package("{mutators: [{image: set-namespace, configPath: values.yaml}]}", local);
    files.insert("values.yaml".into(), "kind: ConfigMap\ndata: {namespace: shop}\n".into());
    files.insert("README.md".into(), "kind: [".into());
    files.insert("pod.yml".into(), "kind: Pod\n".into());
    let output = rendered(&files);
    assert_eq!(output["pod.yml"], "kind: Pod\nmetadata:\n  namespace: shop\n");
    for path in ["all.yaml", "values.yaml", "README.md"] {
        assert_eq!(output[path], files[path]);
    }
}

#[test]
fn validators_see_what_the_mutators_made() {
    let validators = "validators: [{image: require-labels, configMap: {app: ''}}]";
    let pod = "kind: Pod\nmetadata: {name: web}\n";
    assert_eq!(failure(&format!("{{{validators}}}"), pod), "all.yaml: Pod/web: the label app is missing");
    let both = format!("{{{validators}, mutators: [{{image: set-labels, configMap: {{app: shop}}}}]}}");
    assert_eq!(
        rendered(&package(&both, pod))["all.yaml"],
        "kind: Pod\nmetadata: {labels: {app: shop}, name: web}\n"
    );
}

#[test]
fn failures_name_their_cause() {
    assert_eq!(failure("{mutators: [{image: magic}]}", ""), r#"unknown function "magic""#);
    assert_eq!(failure("{mutators: [{image: set-labels, configPath: x.yaml}]}", ""), "x.yaml was not found");
    assert!(failure("{}", "kind: [").starts_with("all.yaml: "));
    assert_eq!(
        failure(
            "{mutators: [{image: apply-setters, configMap: {a: 1}}]}",
            "kind: Pod\nmetadata:\n  name: web # kpt-set: ${a}-${b}\n"
        ),
        "all.yaml: Pod/web: the setter b of ${a}-${b} has no value"
    );
}

#[test]
fn success_is_marked_in_the_kptfile() {
    let marked = |kptfile: &str| rendered(&Files::from([(KPTFILE.into(), kptfile.into())]))[KPTFILE].clone();
    assert_eq!(marked("kind: Kptfile\n"), format!("kind: Kptfile\nstatus:\n  conditions: [{MARK}]\n"));
    assert_eq!(
        marked("status:\n  conditions:\n  - type: Other\n"),
        format!("status:\n  conditions:\n  - {MARK}\n  - type: Other\n")
    );
    assert_eq!(
        marked("status:\n  conditions:\n  - type: Rendered\n    status: 'False'\n"),
        "status:\n  conditions:\n  - type: Rendered\n    status: \"True\"\n    reason: RenderSuccess\n"
    );
}

#[test]
fn the_digest_tells_paths_from_contents() {
    let of = |path: &str, text: &str| digest(&Files::from([(path.into(), text.into())]));
    assert_ne!(of("a", "bc"), of("ab", "c"));
}

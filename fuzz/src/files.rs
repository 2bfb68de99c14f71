//! Scenarios, manifests, findings and kubeconfigs, from a file. Nothing in them is run.

use std::fs;
use std::sync::LazyLock;

use shakedown_hunt::{Finding, Scenario, objects};
use shakedown_objects::{Value, yaml};
use shakedown_remote::Kubeconfig;
use tempfile::TempDir;

use crate::samples;

const FINDING: &str = r#"{"version": 1, "scenario": {"name": "a", "file": "a.yaml", "given_as": "a.yaml"},
  "check": "end-state", "summary": "b", "details": ["c"], "cause": "d", "runs": 4, "reproduced": 4,
  "plan": [{"fault": "hold", "through_step": 2, "at": {"after_step": 1, "actor": "e", "verb": "patch",
    "resource": "f.g", "edit": {"field": "h", "to": "1"}, "skip": 0}}],
  "story": [{"actor": "e", "text": "i", "mark": "violation"}]}"#;
const KUBECONFIG: &str = "{current-context: a, contexts: [{name: a, context: {cluster: b, user: c}}], \
  clusters: [{name: b, cluster: {server: 'https://[::1]:1/d', certificate-authority-data: ZQ==}}], \
  users: [{name: c, user: {exec: {command: f}}}]}";

/// Whether the file might name another outside its folder, such as a device that never ends.
fn reaches_out(value: &Value) -> bool {
    let mut children = value.items().iter().chain(value.entries().map(|(_, child)| child));
    value.text().starts_with('/') || value.text().contains("..") || children.any(reaches_out)
}

pub fn run(input: &[u8]) {
    static FOLDER: LazyLock<TempDir> = LazyLock::new(|| TempDir::new().expect("there is a temporary folder"));
    let documents = yaml::parse_file(input.to_vec()).unwrap_or_default();
    if documents.iter().any(|document| document.value.depth() > 100 || reaches_out(&document.value)) {
        return;
    }
    let file = tempfile::NamedTempFile::new_in(FOLDER.path()).expect("the folder takes files");
    fs::write(&file, input).expect("the file can be written");
    let refusals = [
        Scenario::load(file.path()).err(),
        objects::in_file(file.path()).err(),
        Finding::load(file.path()).err(),
    ];
    assert!(refusals.iter().flatten().all(|error| !error.to_string().is_empty()));
    let _ = Kubeconfig::read(file.path());
}

pub fn seeds() -> Vec<Vec<u8>> {
    let examples = samples::scenarios().into_iter().chain(samples::files("examples/hosted", ".yaml"));
    // With no paths to other files, they are read to the end.
    let alone = examples.map(|text| {
        let mut value = yaml::parse(&text.replace("../", "")).expect("it is YAML");
        value.remove("setup");
        yaml::to_string(&value)
    });
    alone.chain([FINDING, KUBECONFIG].map(String::from)).map(String::into_bytes).collect()
}

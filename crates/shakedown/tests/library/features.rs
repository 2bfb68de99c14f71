//! What depending on this crate does to a user's build.

use std::process::Command;

/// Each crate that is linked into a user's program, with its features.
fn linked(flags: &[&str]) -> String {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["tree", "--locked", "--package=shakedown", "--edges=normal", "--format={p} [{f}]"]);
    let output = cargo.args(flags).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn the_library_chooses_no_kubernetes_version() {
    let tree = linked(&["--all-features"]);
    assert!(tree.contains("k8s-openapi") && !tree.contains("v1_"), "{tree}");
}

#[test]
fn the_command_needs_no_kubernetes_version() {
    assert!(!linked(&[]).contains("k8s-openapi"));
}

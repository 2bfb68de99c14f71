//! Takes in a version of Kubernetes, and lists what our server does not yet do as it does.

use std::collections::BTreeSet;
use std::process::Command;

use anyhow::{Context, Result};
use shakedown_objects::{Features, Kubernetes};

use crate::{bootstrap, parity, tools, types, upstream};

pub fn run() -> Result<()> {
    let version = upstream::version();
    let before = Kubernetes::ALL.iter().rfind(|other| **other < version);
    let before = *before.context("name a version that has one before it, with --kubernetes")?;
    types::generate(false)?;
    bootstrap::generate(false)?;
    parity::run(Vec::new(), true)?;

    let (earlier, present) = (Features::of(before).enter(default_gates)?, default_gates()?);
    present.difference(&earlier).for_each(|gate| println!("{version} turns on the feature gate {gate}"));
    let tests = ["test", "--package", "shakedown-parity", "--test", "embedded", "--", "--quiet"];
    tools::run(tools::cargo().args(tests).arg(format!("{version} ")).current_dir(tools::repository()))
}

/// Those that are on, from lines of the server's help such as `kube:Name=true|false (BETA - default=true)`.
fn default_gates() -> Result<BTreeSet<String>> {
    let help = tools::output(Command::new(upstream::server("kube-apiserver")?).arg("--help"))?;
    let gate = |line: &str| {
        let (name, rest) = line.trim().strip_prefix("kube:")?.split_once('=')?;
        rest.contains("default=true").then(|| name.to_owned())
    };
    Ok(String::from_utf8(help)?.lines().filter_map(gate).collect())
}

//! The README's first command: find the example operator's race, and see that its fix holds.

use std::process::Command;

use anyhow::{Result, ensure};

use crate::tools;

const FLAW: &str = "publish-before-render";

pub fn run() -> Result<()> {
    let root = tools::repository();
    let build =
        ["build", "--release", "--package", "shakedown", "--package", "packages", "--target-dir", "target"];
    ensure!(
        Command::new(env!("CARGO")).args(build).current_dir(root).status()?.success(),
        "the build failed"
    );

    let scenario = format!("examples/packages/scenarios/{FLAW}.yaml");
    for (flaw, expected) in [(FLAW, 1), ("", 0)] {
        let setting = if flaw.is_empty() { String::new() } else { format!("FLAW={flaw} ") };
        println!("\n$ {setting}shakedown hunt {scenario}\n");
        let mut hunt = Command::new(root.join("target/release/shakedown"));
        let status = hunt.args(["hunt", &scenario]).env("FLAW", flaw).current_dir(root).status()?;
        ensure!(status.code() == Some(expected), "the hunt should have exited with {expected} ({status})");
    }
    Ok(())
}

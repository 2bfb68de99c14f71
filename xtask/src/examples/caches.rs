//! Hunts the example that runs Redis in its pods, and then reaches those pods with kubectl and the Python client.

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use shakedown_objects::list;

use super::sample::Sample;
use crate::tools::{self, repository};

pub fn check(program: &Path) -> Result<()> {
    let operator = list![program.with_file_name("caches").to_string_lossy().into_owned()];
    let mut sample = Sample::of("examples/caches", program, &["sick-pod"], |scenario| {
        scenario.each_mut("controllers")[0].set("command", operator)
    })?;
    let folder_of = |program: PathBuf| program.with_file_name("");
    sample.tools = vec![
        folder_of(tools::conda("redis-server")?),
        folder_of(tools::kubernetes("kubectl")?),
        tools::python("")?,
    ];
    let fixed = sample.find_and_cure("trusts-labels", "docs/races/sick-pod.md", 20)?;
    ensure!(fixed["scenarios"][0]["coverage"]["sick pod"]["tried"].int() > 0, "no pod fell sick: {fixed}");
    symlink(repository().join("xtask/clients/pods"), sample.folder.path().join("tour"))?;
    sample.shakedown("", "run tour/scenario.yaml", 0).map(drop)
}

//! The examples that cargo cannot test, since they are in other languages or need other programs.

mod caches;
mod sample;
mod snapshots;
mod websites;

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use crate::tools;

type Check = fn(&Path) -> Result<()>;

const EXAMPLES: [(&str, Check); 3] =
    [("caches", caches::check), ("websites", websites::check), ("snapshots", snapshots::check)];

pub fn run(only: &str, program: Option<PathBuf>) -> Result<()> {
    let chosen: Vec<_> = EXAMPLES.iter().filter(|(name, _)| name.contains(only)).collect();
    ensure!(!chosen.is_empty(), "no example has {only:?} in its name");
    let program = std::path::absolute(program.map_or_else(tools::build_programs, Ok)?)?;
    chosen.iter().try_for_each(|(_, check)| check(&program))
}

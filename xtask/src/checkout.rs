//! A copy of the repository in which commands may leave what they will.

use std::ffi::OsString;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tempfile::TempDir;

use crate::tools::{self, repository};

const PROGRAMS: [&str; 4] = ["shakedown", "packages", "hosted", "games"];
/// A release build would take longer than all the rest of CI.
const IDLE_CARGO: &str = r#"#!/bin/sh
case "$1" in build | install) ;; *) echo "only builds have a stand-in: cargo $*" >&2; exit 1 ;; esac
"#;

pub struct Checkout(TempDir);

impl Checkout {
    /// With a `program`, it and the examples beside it stand in for all that cargo would build.
    pub fn new(program: Option<&Path>) -> Result<Checkout> {
        let checkout = Checkout(TempDir::with_prefix("checkout-")?);
        for file in tools::files("*")? {
            let copy = checkout.path(&file);
            fs::create_dir_all(copy.parent().context("it is in a folder")?)?;
            let original = repository().join(&file);
            let copied = match fs::read_link(&original) {
                Ok(target) => symlink(target, copy),
                Err(_) => fs::copy(original, copy).map(drop),
            };
            copied.with_context(|| format!("cannot copy {file}"))?;
        }
        if let Some(program) = program {
            let (program, release) = (std::path::absolute(program)?, checkout.path("target/release"));
            fs::create_dir_all(&release)?;
            PROGRAMS.iter().try_for_each(|name| symlink(program.with_file_name(name), release.join(name)))?;
            fs::write(release.join("cargo"), IDLE_CARGO)?;
            fs::set_permissions(release.join("cargo"), fs::Permissions::from_mode(0o755))?;
        }
        Ok(checkout)
    }

    pub fn path(&self, within: &str) -> PathBuf {
        self.0.path().join(within)
    }

    /// A `PATH` with its programs, kubectl and the Python tools.
    pub fn search_path(&self) -> Result<OsString> {
        let kubernetes = tools::kubernetes("kubectl")?.with_file_name("");
        tools::path_with([self.path("target/release"), tools::python("")?, kubernetes])
    }
}

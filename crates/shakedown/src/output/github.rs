//! Tells GitHub Actions the results, when this runs there.

use std::env;
use std::fs::{File, OpenOptions};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;
use shakedown_report::{Case, github, text};

use super::Format;

pub fn tell(cases: &[Case], format: Format) -> Result<()> {
    if !env::var("GITHUB_ACTIONS").is_ok_and(|value| value == "true") {
        return Ok(());
    }
    let workspace = PathBuf::from(env::var_os("GITHUB_WORKSPACE").unwrap_or(".".into())).canonicalize().ok();
    let within =
        |file: &Path| Some(file.canonicalize().ok()?.strip_prefix(workspace.as_ref()?).ok()?.to_owned());
    format.say(&github::annotations(cases, |file| within(file).unwrap_or_else(|| file.to_owned())))?;
    if let Some(path) = env::var_os("GITHUB_STEP_SUMMARY") {
        let file = OpenOptions::new().create(true).append(true).open(&path);
        let append = |mut file: File| {
            let room = github::LARGEST_SUMMARY.saturating_sub(file.metadata()?.len() as usize);
            file.write_all(github::summary(cases, room).as_bytes())
        };
        // A job in a container may be unable to reach it, which says nothing of the controller.
        if let Err(error) = file.and_then(append) {
            let path = text::plain(&path.to_string_lossy());
            anstream::eprintln!("warning: cannot write the job summary to {path}: {error}");
        }
    }
    Ok(())
}

//! What a hunt takes over from earlier ones in its folder, and leaves for later ones.

use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::options::HuntOptions;
use crate::findings::{Finding, stored};
use crate::model::error::{Place, Result};
use crate::model::text::digest;
use crate::plan::Plan;
use crate::scenario::Scenario;
use crate::search::Bookmark;

const VERSION: u64 = 1;
const NOUN: &str = "a hunt's progress";

#[derive(Serialize, Deserialize)]
struct Saved {
    version: u64,
    /// The fingerprint of the scenario as it was then.
    scenario: String,
    bookmark: Bookmark,
}

/// The plans of this scenario's findings, the simplest first. What cannot be read as one may be anybody's file.
pub(super) fn findings(scenario: &Scenario, options: &HuntOptions) -> Vec<Plan> {
    let entries = options.out.iter().flat_map(fs::read_dir).flatten().flatten();
    let mut files = Vec::from_iter(
        entries.map(|entry| entry.path()).filter(|it| it.extension() == Some("json".as_ref())),
    );
    files.sort();
    let own = scenario.file().canonicalize().ok();
    let is_its_own = |finding: &Finding| finding.scenario.file.canonicalize().ok() == own;
    let found = files.iter().flat_map(|file| Finding::load(file)).filter(is_its_own);
    let mut plans = Vec::new();
    for Finding { plan, .. } in found {
        let is_on = plan.0.iter().all(|fault| fault.is_on_in(scenario)) && plan.check_reach(scenario).is_ok();
        if is_on && plan.0.len() <= options.depth.get() && !plans.contains(&plan) {
            plans.push(plan);
        }
    }
    plans.sort_by_key(Plan::rarity);
    plans
}

fn path(scenario: &Scenario, options: &HuntOptions, out: &Path) -> PathBuf {
    let identity = format!("{} {}", scenario.file_in_repository().display(), options.shard);
    out.join(format!("hunt-{}.progress", &digest(&identity)[..6]))
}

/// It is empty unless the hunt is to go on from an earlier one of the very same scenario.
pub(super) fn bookmark(scenario: &Scenario, options: &HuntOptions) -> Result<Bookmark> {
    let file = options.out.as_ref().map(|out| path(scenario, options, out));
    let Some(file) = file.filter(|file| options.resumes && file.exists()) else {
        return Ok(Bookmark::default());
    };
    let saved: Saved = stored::parse(&file, NOUN, &stored::read(&file, NOUN, VERSION)?)?;
    for fault in &saved.bookmark.spans {
        fault
            .check()
            .map_err(|cause| Place::file(&file).mistake(format_args!("this is not {NOUN}: {cause}")))?;
    }
    Ok(if saved.scenario == scenario.fingerprint() { saved.bookmark } else { Bookmark::default() })
}

pub(super) fn leave(bookmark: Bookmark, scenario: &Scenario, options: &HuntOptions) -> Result<()> {
    let saved = Saved { version: VERSION, scenario: scenario.fingerprint(), bookmark };
    options.out.iter().try_for_each(|out| stored::write(&path(scenario, options, out), &saved))
}

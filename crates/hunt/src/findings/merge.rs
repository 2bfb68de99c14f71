//! The file in which a shard leaves its results, and putting such files together.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::finding::Finding;
use super::stored;
use super::summary::Summary;
use crate::explain::trace::Trace;
use crate::model::error::{Error, Place, Result};
use crate::search::Shard;

const VERSION: u64 = 2;
const NOUN: &str = "a shard's results";

/// One scenario's hunt.
#[derive(Serialize, Deserialize)]
pub struct Hunted {
    pub scenario: String,
    /// See [`Scenario::file_in_repository`](crate::Scenario::file_in_repository).
    pub file: PathBuf,
    pub summary: Summary,
    /// Where each of the summary's findings was saved.
    pub files: Vec<PathBuf>,
}

#[derive(Serialize, Deserialize)]
struct Part<Hunts> {
    version: u64,
    shard: Shard,
    /// See [`HuntOptions::fingerprint`](crate::HuntOptions::fingerprint).
    fingerprint: String,
    /// A shard that stops at its first finding has fewer.
    hunts: Hunts,
    /// Those of all the hunts' findings, in their order.
    traces: Vec<Arc<Trace>>,
}

pub fn is_shard_file(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let numbers = name.strip_prefix("shard-").and_then(|rest| rest.strip_suffix(".json")?.split_once("-of-"));
    numbers.is_some_and(|(index, count)| index.parse::<u32>().is_ok() && count.parse::<u32>().is_ok())
}

impl Shard {
    /// Leaves this shard's results in the folder that holds its findings.
    pub fn save(self, folder: &Path, fingerprint: String, hunts: &[Hunted]) -> Result<()> {
        let findings = hunts.iter().flat_map(|hunted| &hunted.summary.findings);
        let traces = findings.map(|finding| finding.trace.clone()).collect();
        stored::write(
            &self.file_in(folder),
            &Part { version: VERSION, shard: self, fingerprint, hunts, traces },
        )
    }

    /// Removes this shard's results of an earlier hunt.
    pub fn clear(self, folder: &Path) -> Result<()> {
        stored::remove_stale(&self.file_in(folder))
    }

    fn file_in(self, folder: &Path) -> PathBuf {
        folder.join(format!("shard-{}-of-{}.json", self.index(), self.count()))
    }
}

/// What the shards whose results are in these folders found together. All must be there.
pub fn merge(folders: &[PathBuf]) -> Result<Vec<Hunted>> {
    let mut parts: BTreeMap<u32, (PathBuf, Part<Vec<Hunted>>)> = BTreeMap::new();
    for path in folders.iter().map(|folder| parts_in(folder)).collect::<Result<Vec<_>>>()?.concat() {
        let part = load(&path)?;
        let clash = |other: &Path, cause| {
            Err(Place::file(&path).mistake(format_args!("this and {} {cause}", other.display())))
        };
        if let Some((other, first)) = parts.values().next()
            && (first.shard.count(), &first.fingerprint) != (part.shard.count(), &part.fingerprint)
        {
            return clash(
                other,
                "are of different hunts: their scenarios, seeds, flags or numbers of shards differ",
            );
        }
        if let Some((other, _)) = parts.insert(part.shard.index(), (path.clone(), part)) {
            return clash(&other, "are the same shard");
        }
    }
    let count = parts.values().next().map_or(0, |(_, part)| part.shard.count());
    if let Some(missing) = (0..count).find(|index| !parts.contains_key(index)) {
        let (found, other_name) =
            (parts.len(), if missing == 0 { format!(" (or {count}/{count})") } else { String::new() });
        return Err(Error::Machine(format!(
            "only {found} of {count} shards have results; the first that has none is {missing}/{count}{other_name}"
        )));
    }

    let mut merged: Vec<Hunted> = Vec::new();
    for (position, hunted) in parts.into_values().flat_map(|(_, part)| part.hunts.into_iter().enumerate()) {
        match merged.get_mut(position) {
            Some(Hunted { summary, .. }) => *summary = std::mem::take(summary).merged(hunted.summary),
            None => merged.push(hunted),
        }
    }
    Ok(merged)
}

fn parts_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let paths = fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<PathBuf> =
        paths.map_err(|error| Place::file(folder).mistake(format_args!("cannot be read: {error}")))?;
    paths.retain(|path| is_shard_file(path));
    paths.sort();
    if paths.is_empty() {
        return Err(Place::file(folder).mistake("holds no results of `shakedown hunt --shard`"));
    }
    Ok(paths)
}

/// The folder may have come from another machine, so findings are looked for beside the file.
fn load(path: &Path) -> Result<Part<Vec<Hunted>>> {
    let mut part: Part<Vec<Hunted>> = stored::parse(path, NOUN, &stored::read(path, NOUN, VERSION)?)?;
    for Hunted { summary, files, .. } in &mut part.hunts {
        let beside = files.iter().map(|file| path.with_file_name(file.file_name().unwrap_or_default()));
        summary.findings = beside.map(|file| Finding::load(&file)).collect::<Result<_>>()?;
    }
    let findings = part.hunts.iter_mut().flat_map(|hunted| &mut hunted.summary.findings);
    findings.zip(part.traces.drain(..)).for_each(|(finding, trace)| finding.trace = trace);
    Ok(part)
}

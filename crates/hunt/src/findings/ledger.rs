//! The best finding so far of each bug. Each is on disk from when it is seen, so no signal and no error can lose it.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use super::finding::Finding;
use super::kinship;
use crate::plan::Plan;

#[derive(Default)]
pub(crate) struct Ledger {
    /// By their ids.
    best: BTreeMap<String, Finding>,
    folder: Option<PathBuf>,
    /// The files that were not there before. Only those are its own to remove.
    created: BTreeSet<PathBuf>,
}

impl Ledger {
    pub fn kept_in(folder: Option<PathBuf>) -> Ledger {
        Ledger { folder, ..Ledger::default() }
    }

    pub fn best(&self, id: &str) -> Option<&Finding> {
        self.best.get(id)
    }

    /// Keeps a finding if it is the best of its id or the latest word on that one's plan, and says whether it does.
    pub fn record(&mut self, finding: &Finding) -> bool {
        let merit = |it: &Finding| (it.is_proven(), it.reproduced, Reverse(it.plan.rarity()));
        let id = &finding.violation.id;
        let is_kept = self
            .best(id)
            .is_none_or(|best| best.plan == finding.plan && best.runs == 1 || merit(best) < merit(finding));
        if is_kept {
            self.best.insert(id.clone(), finding.clone());
            if let Some(folder) = &self.folder {
                self.created.extend(Some(finding.path_in(folder)).filter(|path| !path.exists()));
                // Whoever reports the hunt saves it again, and says so if that fails.
                let _ = finding.save(folder);
            }
            self.remove_files_but(&Vec::from_iter(self.best.values().cloned()));
        }
        is_kept
    }

    pub fn withdraw(&mut self, id: &str, plan: &Plan) {
        self.best.retain(|known, best| known != id || best.plan != *plan);
    }

    /// One for each bug, the simplest first.
    pub fn distinct(&self) -> Vec<&Finding> {
        let mut all = Vec::from_iter(self.best.values());
        all.sort_by_key(|finding| (!finding.is_proven(), finding.plan.rarity()));
        let mut distinct: Vec<&Finding> = Vec::new();
        for finding in all {
            if !distinct.iter().any(|known| kinship::repeats(finding, known)) {
                distinct.push(finding);
            }
        }
        distinct
    }

    pub fn close(mut self) -> Vec<Finding> {
        let findings = Vec::from_iter(self.distinct().into_iter().cloned());
        self.remove_files_but(&findings);
        findings
    }

    fn remove_files_but(&mut self, findings: &[Finding]) {
        let Some(folder) = &self.folder else { return };
        let kept = BTreeSet::from_iter(findings.iter().map(|finding| finding.path_in(folder)));
        // One that cannot be removed is a true finding all the same.
        self.created.retain(|path| kept.contains(path) || std::fs::remove_file(path).is_err());
    }
}

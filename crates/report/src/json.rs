//! The one object that `--format json` prints.

use serde_json::{Value, json};
use shakedown_hunt::{Finding, Replayed, Summary};

use crate::Hunted;

pub fn hunt(hunts: &[Hunted]) -> Value {
    let total =
        |count: fn(&Summary) -> usize| hunts.iter().map(|hunted| count(&hunted.summary)).sum::<usize>();
    let milliseconds = total(|summary| summary.elapsed.as_millis() as usize);
    let saved = hunts.iter().flat_map(|hunted| hunted.summary.findings.iter().zip(&hunted.files));
    let findings = saved.map(|(found, file)| {
        let mut entry = finding(found);
        entry["file"] = file.to_string_lossy().into();
        entry
    });
    json!({
        "runs": total(|summary| summary.runs),
        "inconclusive": total(|summary| summary.inconclusive),
        "seconds": milliseconds as f64 / 1000.0,
        "findings": findings.collect::<Vec<_>>(),
    })
}

pub fn run(found: Option<&Finding>) -> Value {
    json!({ "runs": 1, "findings": found.map(finding).as_slice() })
}

pub fn replay(replayed: &Replayed) -> Value {
    json!({ "runs": replayed.runs, "fired": replayed.fired, "reproduced": replayed.reproduced })
}

fn finding(finding: &Finding) -> Value {
    json!({ "check": finding.violation.check, "summary": finding.violation.summary, "scenario": finding.scenario.name })
}

//! The one object that `--format json` prints.

use serde_json::{Value, json};
use shakedown_hunt::{Coverage, Finding, Replayed, Summary, Untested};

use crate::{Case, Hunted};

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
        "inconclusive": total(|summary| summary.inconclusive_runs()),
        "seconds": milliseconds as f64 / 1000.0,
        "findings": findings.collect::<Vec<_>>(),
        "scenarios": hunts.iter().map(scenario).collect::<Vec<_>>(),
    })
}

fn scenario(Hunted { scenario, summary, .. }: &Hunted) -> Value {
    let coverage = summary.coverage.iter().map(|(name, coverage)| {
        let Coverage { tried, missed, not_applicable, pruned, left, earlier, .. } = coverage;
        let counts = json!({ "tried": tried, "missed": missed, "not_applicable": not_applicable, "pruned": pruned, "left": left, "earlier": earlier });
        (name.clone(), counts)
    });
    let idle_rules = summary.untested.iter().filter_map(|untested| match untested {
        Untested::Kind { rule, kind } => Some(json!({ "rule": rule, "kind": kind })),
        _ => None,
    });
    let inconclusive = summary.inconclusive.iter().map(|(reason, it)| {
        json!({ "reason": reason, "runs": it.runs, "file": it.file.as_ref().map(|file| file.to_string_lossy()) })
    });
    let advice = summary.advice.iter().map(|advice| json!({ "habit": advice.habit, "text": advice.text }));
    json!({
        "name": scenario,
        "coverage": Value::from_iter(coverage),
        "seconds_for_the_rest": summary.time_for_the_rest.map(|time| time.as_secs_f64().ceil() as u64),
        "changed_fields": summary.changed_fields,
        "not_applicable": summary.not_applicable,
        "idle_rules": Value::from_iter(idle_rules),
        "undecided": summary.undecided(),
        "inconclusive": Value::from_iter(inconclusive),
        "untested": untested(summary),
        "baseline": summary.account,
        "masks": summary.masks,
        "unsteady": summary.disagreements,
        "tolerated": summary.tolerances,
        "accepted": summary.accepted,
        "advice": Value::from_iter(advice),
    })
}

fn untested(summary: &Summary) -> Value {
    summary.untested.iter().map(Untested::to_string).collect()
}

pub fn run(summary: &Summary) -> Value {
    let findings = Value::from_iter(summary.findings.iter().map(finding));
    json!({ "runs": 1, "findings": findings, "untested": untested(summary), "baseline": summary.account })
}

pub fn replay(replayed: &Replayed) -> Value {
    json!({ "runs": replayed.runs, "fired": replayed.fired, "reproduced": replayed.reproduced })
}

/// Several replays: the sums, and each by itself.
pub fn replays(mut each: Vec<Value>, cases: &[Case]) -> Value {
    for (entry, case) in each.iter_mut().zip(cases) {
        (entry["file"], entry["result"]) = (case.name.clone().into(), case.verdict.word().into());
    }
    let total = |key: &str| each.iter().filter_map(|entry| entry[key].as_u64()).sum::<u64>();
    json!({ "runs": total("runs"), "fired": total("fired"), "reproduced": total("reproduced"), "findings": each })
}

fn finding(finding: &Finding) -> Value {
    json!({
        "check": finding.violation.check,
        "id": finding.violation.id,
        "runs": finding.runs,
        "reproduced": finding.reproduced,
        "summary": finding.violation.summary,
        "scenario": finding.scenario.name,
        "page": finding.page,
        "disturbances": Value::from_iter(finding.plan.0.iter().map(|fault| fault.name())),
    })
}

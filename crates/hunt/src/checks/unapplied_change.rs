//! `unapplied-change`: an object that was changed to a spec does not end like one that was created with it.

use shakedown_specs::content;

use super::case::{Case, Control, Judged};
use super::end_state::Telling;
use super::outcome::Outcome;
use super::unfollowed::Comparison;
use super::{Check, afresh};
use crate::history::{Arrival, Baseline, Debt, NewValue, Record};
use crate::model::USER;
use crate::model::state::{self, Difference};
use crate::model::text::digest;
use crate::model::violation::{Evidence, Miss, Point, Violation};
use crate::model::world::{self, Change};

pub(super) const CHECK: Check = Check { name: "unapplied-change", judge };

const DECLINED: &str = "a controller may decline a change if it says so in its status or an Event";
const UNANSWERED: &str =
    "a change need not be applied if it makes a controller dial something that does not answer; see `pods`";
/// One bug shows at any key of these.
const MAPS: [&str; 6] = ["labels.", "annotations.", "nodeSelector.", "selector.", "data.", "matchLabels."];

struct Scene<'a> {
    case: &'a Case<'a>,
    baseline: &'a Baseline,
    label: &'a str,
    point: Point,
    was_patient: bool,
    /// With the spec that the scenario gives it.
    usual: Outcome<'a>,
    changed: Outcome<'a>,
}

fn judge(case @ Case { scenario, record, .. }: &Case) -> Judged<Vec<Violation>> {
    let (Some(baseline), Some(obligation), None) = (case.baseline, &record.obligation, &record.halt) else {
        return Ok(Vec::new());
    };
    let Debt::Conformance { object: label, value } = &obligation.debt else { return Ok(Vec::new()) };
    let history = &record.history;
    let mut rests = history.rests().filter_map(|(position, point, arrival)| {
        let Arrival::Varied { was_patient } = *arrival else { return None };
        let is_the_users = |(_, change): &(_, &Change)| history.is_by(USER, change);
        let (written, _) = history.changes_in(0..position).rfind(is_the_users)?;
        Some((point, was_patient, Outcome::of(record, scenario, label, written..position)?))
    });
    let Some((point, was_patient, changed)) = rests.next() else { return Ok(Vec::new()) };
    let usual = match was_patient {
        true => case.controls([Control::Lingering(point)])?.pop(),
        false => Some(baseline.runs[0].as_ref()),
    };
    let Some(usual) = usual.and_then(|run| outcome(case, run, label, point, was_patient)) else {
        return Ok(Vec::new());
    };
    let scene = Scene { case, baseline, label, point, was_patient, usual, changed };
    let mut violations =
        Vec::from_iter(if *value == NewValue::Bad { None } else { scene.after_the_change()? });
    if let Some((.., restored)) = rests.next() {
        violations.extend(scene.after_putting_it_back(&restored)?);
    }
    Ok(violations)
}

/// Of a run without faults.
fn outcome<'a>(
    case: &Case,
    run: &'a Record,
    label: &str,
    point: Point,
    has_lingered: bool,
) -> Option<Outcome<'a>> {
    let wanted = if has_lingered { Arrival::Lingered } else { Arrival::Reached };
    let (position, ..) = run.history.rests().find(|(_, at, arrival)| *at == point && **arrival == wanted)?;
    Outcome::of(run, case.scenario, label, 0..position)
}

impl<'a> Scene<'a> {
    /// The object as other runs create it with the changed spec. Two show what varies by itself.
    fn created_afresh(&self) -> Judged<(Option<Outcome<'a>>, Comparison<'a>)> {
        let Scene { case, baseline, label, point, was_patient, .. } = *self;
        let runs = afresh::runs(case, if was_patient { 1..3 } else { 0..1 })?;
        let mut outcomes =
            runs.into_iter().filter_map(|run| outcome(case, run, label, Point::End, was_patient));
        let (first, expected) = (outcomes.next(), &baseline.expected[&point]);
        let noise = first.as_ref().zip(outcomes.next());
        let noise =
            noise.map(|(one, other)| expected.changes(one.present.snapshot(), other.present.snapshot()));
        Ok((first, Comparison { case, baseline, expected, noise: noise.unwrap_or_default() }))
    }

    fn after_the_change(&self) -> Judged<Option<Violation>> {
        let Scene { case, usual, changed, .. } = self;
        let (fresh, comparison) = self.created_afresh()?;
        let is_comparable = |fresh: &Outcome| {
            fresh.is_as_well_as(usual, case.scenario) && content(&fresh.object) == content(&changed.object)
        };
        let Some(fresh) = fresh.filter(is_comparable) else {
            case.show_nothing(None, "a changed object is not compared if one that is created with that spec does not become healthy");
            return Ok(None);
        };
        if changed.objects_beyond(&[usual, &fresh]) {
            case.show_nothing(None, DECLINED);
            return Ok(None);
        }
        let differences = comparison.unfollowed(Some(usual), changed, &fresh);
        if !differences.is_empty() && self.waits_for_an_answer() {
            return Ok(None);
        }
        if !differences.is_empty() && self.refusal(changed).is_none() && !self.follows_any_change()? {
            let kind = changed.object.kind();
            let why = format!(
                "no controller follows any change of a {kind}; if its spec is meant to stay as it was created, give \
                 that the validation rule `self == oldSelf`"
            );
            case.show_nothing(Some("write-once-spec"), &why);
            return Ok(None);
        }
        let summary = format!(
            "after its spec changes, {} ends up different from one that is created with the new spec",
            self.label
        );
        Ok(self.refusal(changed).or(self.difference(changed, &differences, summary, "for a new object")))
    }

    /// A database is not scaled down before it has moved its data, which takes a program that answers.
    fn waits_for_an_answer(&self) -> bool {
        let lacks = |outcome: &Outcome| outcome.record.conduct.unanswered.len();
        let waits = lacks(&self.changed) > lacks(&self.usual);
        if waits {
            self.case.show_nothing(None, UNANSWERED);
        }
        waits
    }

    /// A kind such as an order or a backup is read once, and users do not expect more of it.
    fn follows_any_change(&self) -> Judged<bool> {
        let Scene { case, baseline, label, .. } = self;
        let follows = |Record { history, .. }: &Record| {
            let is_an_edit = |change: &Change| {
                history.is_by(USER, change)
                    && world::stable_label(change.subject()) == *label
                    && change.versions().is_some_and(|(old, new)| content(old) != content(new))
            };
            let mut edits = history.changes_in(0..history.len()).filter(|(_, change)| is_an_edit(change));
            edits.any(|(edited, _)| {
                let end = history.rests().map(|(position, ..)| position).find(|rest| *rest > edited);
                let mut later = history.changes_in(edited..end.unwrap_or(history.len())).map(|(_, it)| it);
                later.any(|it| history.is_by_a_controller(case.scenario, it) && state::is_progress(it))
            })
        };
        Ok(follows(case.record)
            || follows(&baseline.runs[0])
            || case.controls([Control::OtherChanges(label.to_string())])?.into_iter().any(follows))
    }

    fn after_putting_it_back(&self, restored: &Outcome) -> Judged<Option<Violation>> {
        let Scene { case, baseline, point, usual, changed, .. } = self;
        // A StatefulSet does not get over a pod that has never started, whatever its owner does.
        if content(&restored.object) != content(&usual.object) || restored.has_a_pod_that_cannot_start() {
            return Ok(None);
        }
        let traces = baseline.expected[point].changes(usual.present.snapshot(), restored.present.snapshot());
        if restored.objects_beyond(&[usual, changed]) {
            case.show_nothing(None, DECLINED);
            return Ok(None);
        }
        let refusal = self.refusal(restored);
        if traces.is_empty() || refusal.is_some() || self.waits_for_an_answer() {
            return Ok(refusal);
        }
        let (fresh, comparison) = self.created_afresh()?;
        let differences = comparison.unfollowed(fresh.as_ref(), restored, usual);
        let summary =
            format!("{} does not return to its earlier state when the change is reverted", self.label);
        Ok(self.difference(restored, &differences, summary, "before the change").or(self.relapse(restored)))
    }

    fn violation(
        &self,
        found: &Outcome,
        subject: String,
        summary: String,
        details: Vec<String>,
    ) -> Violation {
        let violation = Violation::new(CHECK.name, subject, summary, details);
        let miss = Miss { point: self.point, symptom: violation.id.clone(), was_patient: self.was_patient };
        let span = found.record.obligation.as_ref().map(|it| it.since..found.span.end);
        violation.with(Evidence { miss: Some(miss), span, is_comparison: true, ..Evidence::default() })
    }

    fn difference(
        &self,
        found: &Outcome,
        differences: &[Difference],
        summary: String,
        elsewhere: &str,
    ) -> Option<Violation> {
        let told = (!differences.is_empty()).then(|| Telling::of(self.case, self.baseline, differences))?;
        let ends = MAPS.iter().filter_map(|map| Some(told.subject.find(map)? + map.len() - 1));
        let subject = told.subject[..ends.min().unwrap_or(told.subject.len())].to_owned();
        let mut violation = self.violation(found, subject, summary, told.lines(elsewhere));
        violation.evidence.objects = differences.iter().map(|it| it.object.label()).collect();
        Some(violation)
    }

    fn refusal(&self, found: &Outcome) -> Option<Violation> {
        let Record { history, secrets, .. } = found.record;
        let mut refusals = found.complaints_beyond(&self.usual).into_iter().filter(|it| it.is_refusal);
        let refusal = refusals.find(|it| {
            !self.was_patient || it.endless_in(history, &found.span, found.span.start).is_some()
        })?;
        let subject =
            format!("of {} {}", refusal.controller, &digest(&secrets.starred(&refusal.pattern))[..6]);
        let summary =
            format!("{} is refused forever, and does not say so in {}", refusal.controller, self.label);
        Some(self.violation(found, subject, summary, vec![refusal.in_words(secrets)]))
    }

    /// The children are back, and the status still tells of the trouble.
    fn relapse(&self, restored: &Outcome) -> Option<Violation> {
        let signs = restored.bad_signs_beyond(&self.usual);
        let subject = format!("{}/* {}", restored.object.kind(), signs.first()?.name());
        let summary =
            format!("{} does not recover when the change is reverted", world::label_of(&restored.object));
        Some(self.violation(
            restored,
            subject,
            summary,
            signs.iter().map(|it| format!("{it} for good")).collect(),
        ))
    }
}

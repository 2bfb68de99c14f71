//! `no-recovery`: after a fault that changes the cluster itself, a controller does not do what it [owes](Debt).

use std::collections::{BTreeSet, HashSet};

use super::case::{Case, Control, Judged};
use super::end_state::Telling;
use super::naming::Authors;
use super::owed::{self, LastingWaits, Unpaid};
use super::{Check, forced_reconcile, recovery};
use crate::history::{Arrival, Baseline, Debt, Obligation, Present, Record};
use crate::model::masks::stable_name;
use crate::model::violation::{Evidence, Miss, Point, Violation};
use crate::model::world::{self, Change};
use crate::scenario::Scenario;

pub(crate) const CHECK: Check = Check { name: "no-recovery", judge };

/// One point of rest after the fault.
struct Scene<'a> {
    case: &'a Case<'a>,
    baseline: &'a Baseline,
    obligation: &'a Obligation,
    position: usize,
    point: Point,
    present: Present,
}

fn judge(case @ Case { scenario, record, .. }: &Case) -> Judged<Vec<Violation>> {
    let (Some(baseline), Some(obligation), None) = (case.baseline, &record.obligation, &record.halt) else {
        return Ok(Vec::new());
    };
    let mut violations = Vec::new();
    for (position, point, arrival) in
        record.history.rests().filter(|(position, ..)| *position > obligation.since)
    {
        let scene = || Scene {
            case,
            baseline,
            obligation,
            position,
            point,
            present: Present::before(position, scenario, record),
        };
        match arrival {
            Arrival::Missed(miss) => violations.extend(scene().unpaid(miss)?),
            Arrival::Diverged { was_patient } => violations.extend(scene().overlooked(*was_patient)?),
            Arrival::Reached | Arrival::Lingered | Arrival::Forced | Arrival::Varied { .. } => {}
        }
    }
    Ok(violations)
}

/// The stable labels of what the controllers under test have made, and that is still there at the end.
fn leftovers(record: &Record, scenario: &Scenario) -> BTreeSet<String> {
    let (history, ignored) = (&record.history, record.ignored(scenario));
    let is_theirs = |it: &&Change| it.before.is_none() && history.is_by_a_controller(scenario, it);
    let made: HashSet<&str> =
        history.changes().filter(is_theirs).map(|change| change.subject().uid()).collect();
    let world = history.world_before(history.len());
    let left = world.all().filter(|it| {
        made.contains(it.uid()) && !world::is_chatter_object(it) && !ignored.covers(&world::kind_of(it), "")
    });
    left.map(world::stable_label).collect()
}

impl Scene<'_> {
    fn debt(&self) -> &Debt {
        self.obligation.debt_at(&self.case.record.history, self.position)
    }

    fn unpaid_in(&self, present: &Present, debt: &Debt) -> Vec<Unpaid> {
        owed::unpaid(self.case.scenario, self.baseline, present, self.point, debt)
    }

    fn unpaid(&self, miss: &Miss) -> Judged<Option<Violation>> {
        let (case, scenario) = (self.case, self.case.scenario);
        let mut unpaid = self.unpaid_in(&self.present, self.debt());
        if !unpaid.is_empty() && self.debt().ends_the_scenario() {
            self.forgive_what_is_impossible(&mut unpaid)?;
        }
        // The fault has taken time, and a wait may also cease to hold by itself.
        for lingering in case.controls((!unpaid.is_empty()).then_some(Control::Lingering(self.point)))? {
            let waits = scenario.steps.iter().filter(|step| step.awaited().is_some()).map(|step| step.number);
            let lasting = LastingWaits::of(lingering, scenario);
            for passing in waits.filter(|it| lasting.0.get(&self.point).is_some_and(|all| !all.contains(it)))
            {
                unpaid.retain(|it| it.subject != owed::subject_of_a_wait(passing));
            }
        }
        let Some(Unpaid { subject, summary, details }) = unpaid.into_iter().next() else { return Ok(None) };
        let recovers_when_forced = recovery::after_forcing(case)
            .map(|forced| self.unpaid_in(&forced, self.debt()).iter().all(|it| it.subject != subject));
        let evidence = Evidence { miss: Some(miss.clone()), ..Evidence::default() };
        let violation = Violation::new(CHECK.name, subject, summary, details);
        Ok(recovery::unless_excused(case, Violation { recovers_when_forced, evidence, ..violation }))
    }

    fn forgive_what_is_impossible(&self, unpaid: &mut Vec<Unpaid>) -> Judged<()> {
        let (owed, gentler) = (unpaid.len(), self.case.controls([Control::Gentler])?);
        match gentler.first().and_then(|run| Some((run, &run.obligation.as_ref()?.debt))) {
            Some((run, debt)) => {
                let there =
                    self.unpaid_in(&Present::before(run.history.len(), self.case.scenario, run), debt);
                let is_a_removal = matches!(debt, Debt::Removal(_));
                unpaid.retain(|own| !there.iter().any(|it| is_a_removal || it.subject == own.subject));
            }
            None => {
                self.case.excuse(
                    None,
                    "a run was not judged, since its control run with a gentler fault could not be made",
                );
                unpaid.clear();
                return Ok(());
            }
        }
        if unpaid.len() < owed {
            self.case.excuse(None, match self.debt() {
                Debt::Removal(_) => "an object may stay if it also stays after an ordinary deletion",
                _ => "while a node is away, a wait need not hold if it does not hold with that node's pods gone either",
            });
        }
        Ok(())
    }

    /// All that was owed has been done, and two reconciles have then been forced.
    fn overlooked(&self, was_patient: bool) -> Judged<Option<Violation>> {
        let damage = self.obligation.damage(&self.case.record.history, self.position, &self.present.world);
        let violation = match self.left_behind()? {
            Some(violation) => Some(violation),
            None => self.changed_when_forced(damage)?,
        };
        if let Some(damage) = damage.filter(|_| violation.is_none()) {
            let deed = if damage.after.as_ref().is_none_or(|it| it.is_being_deleted()) {
                "deleted"
            } else {
                "changed"
            };
            let why =
                format!("no controller restores a {} that someone else has {deed}", damage.subject().kind());
            self.case.excuse(Some("unrepaired-drift"), &why);
        }
        Ok(violation.and_then(|mut violation| {
            violation.evidence.miss =
                Some(Miss { point: self.point, symptom: violation.id.clone(), was_patient });
            recovery::unless_excused(self.case, violation)
        }))
    }

    fn left_behind(&self) -> Judged<Option<Violation>> {
        let Case { scenario, record, .. } = self.case;
        let left = if matches!(self.debt(), Debt::Removal(_)) {
            leftovers(record, scenario)
        } else {
            BTreeSet::new()
        };
        let [plain] = self.case.controls((!left.is_empty()).then_some(Control::Gentler))?[..] else {
            return Ok(None);
        };
        // A name that the other run never had is a made-up one, and says nothing.
        let known: HashSet<String> =
            plain.history.changes().map(|it| world::stable_label(it.subject())).collect();
        let leaked =
            Vec::from_iter((&left - &leftovers(plain, scenario)).into_iter().filter(|it| known.contains(it)));
        let Some(first) = leaked.first().and_then(|label| self.present.living(label)) else {
            return Ok(None);
        };
        let generic = Authors::of(record, scenario).generic(first.kind(), &stable_name(first));
        let details =
            leaked.iter().map(|label| format!("{label} stays, although an ordinary deletion removes it"));
        let summary = format!("{} is left behind", world::label_of(first));
        let violation =
            Violation::new(CHECK.name, format_args!("{generic} stays"), summary, details.collect());
        Ok(Some(violation.with(Evidence {
            span: Some(0..self.position),
            objects: leaked,
            ..Evidence::default()
        })))
    }

    fn changed_when_forced(&self, damage: Option<&Change>) -> Judged<Option<Violation>> {
        let (case @ Case { scenario, record, .. }, baseline) = (self.case, self.baseline);
        let mut changes = forced_reconcile::changes(record, scenario, baseline, self.point);
        changes.retain(|change| !baseline.has_a_rhythm_for(change));
        // What it changes with no fault at all is a finding of its own.
        for forcing in case.controls((!changes.is_empty()).then_some(Control::Forcing))? {
            let usual = forced_reconcile::changes(forcing, scenario, baseline, self.point);
            changes.retain(|change| !usual.iter().any(|it| forced_reconcile::is_the_same_place(change, it)));
        }
        if changes.is_empty() {
            return Ok(None);
        }
        let told = Telling::of(case, baseline, &changes);
        let (subject, summary) = match damage.map(Change::subject) {
            Some(object) => (
                format!(
                    "{} unnoticed",
                    Authors::of(record, scenario).generic(object.kind(), &stable_name(object))
                ),
                format!(
                    "no controller notices that someone else has changed or deleted {}",
                    world::label_of(object)
                ),
            ),
            None => (
                told.subject.clone(),
                "a controller misses something that a forced reconcile then does".to_owned(),
            ),
        };
        let forced =
            record.history.rests().map(|(position, ..)| position).find(|later| *later > self.position);
        let objects = changes.iter().map(|change| change.object.label()).collect();
        let evidence = Evidence { span: forced.map(|end| 0..end), objects, ..Evidence::default() };
        let violation =
            Violation::new(CHECK.name, subject, summary, told.lines("without a forced reconcile"));
        Ok(Some(Violation { recovers_when_forced: Some(true), evidence, ..violation }))
    }
}

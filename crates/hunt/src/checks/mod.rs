//! The ways in which a run can be wrong. Each is one file, one entry of [`CHECKS`], and a pure function of records.

pub(crate) mod advice;
mod afresh;
mod case;
pub(crate) mod goal;
mod lives;
mod naming;
mod outcome;
pub(crate) mod owed;
mod recovery;
mod succession;
mod unfollowed;
pub(crate) mod untested;

mod end_state;
pub(crate) mod endless_error;
pub(crate) mod exit;
mod extra_create;
mod extra_delete;
mod forced_reconcile;
mod hang;
pub(crate) mod hot_loop;
pub(crate) mod lost_update;
mod missing_delete;
pub(crate) mod no_recovery;
mod periodic_work;
pub(crate) mod rules;
mod stuck;
mod unapplied_change;

#[cfg(test)]
mod tests;

pub(crate) use case::{Case, Control, Controls, Judged};

use crate::history::{Halt, Tolerance};
use crate::model::violation::Violation;

pub(crate) struct Check {
    /// Its key among a scenario's `checks`.
    pub name: &'static str,
    judge: fn(&Case) -> Judged<Vec<Violation>>,
}

/// The one that says most about a cause comes first. A scenario's own rules go before them all.
pub(crate) static CHECKS: &[&Check] = &[
    &exit::CHECK,
    &hang::CHECK,
    &hot_loop::CHECK,
    &stuck::CHECK,
    &no_recovery::CHECK,
    &unapplied_change::CHECK,
    &lost_update::CHECK,
    &extra_delete::CHECK,
    &end_state::CHECK,
    &extra_create::CHECK,
    &missing_delete::CHECK,
    &periodic_work::CHECK,
    &endless_error::CHECK,
    &forced_reconcile::CHECK,
];

pub(crate) const FORCED_RECONCILE: &str = forced_reconcile::CHECK.name;

#[derive(Clone)]
pub(crate) enum Ending {
    Clean,
    Violated(Violation),
    /// The same, and the scenario accepts it.
    Accepted(Violation),
    /// It was ended for something that is no controller's fault.
    Excused,
    /// It shows nothing either way, for this reason.
    Inconclusive(String),
}

pub(crate) struct Verdict {
    pub ending: Ending,
    /// Those without which it would have been a violation.
    pub tolerances: Vec<Tolerance>,
    /// The symptoms of misses that a baseline run shows too, if it waits as long.
    pub harmless: Vec<String>,
}

/// Fails with the control runs that it cannot do without.
pub(crate) fn judge(case: Case) -> Judged<Verdict> {
    let checks = CHECKS.iter().filter(|check| case.scenario.allows(check.name));
    let mut ending = None;
    for judge in [rules::judge as fn(&Case) -> _].into_iter().chain(checks.map(|check| check.judge)) {
        let violations = judge(&case)?.into_iter().map(|violation| violation.hiding(&case.record.secrets));
        let (accepted, others): (Vec<_>, Vec<_>) = violations.partition(|it| case.scenario.accepts(&it.id));
        if let Some(violation) = others.into_iter().next() {
            ending = Some(Ending::Violated(violation));
            break;
        }
        ending = ending.or(accepted.into_iter().next().map(Ending::Accepted));
    }
    let (tolerances, harmless) = (case.used.take(), case.harmless.take());
    let ending = ending.unwrap_or_else(|| match &case.record.halt {
        _ if case.shows_nothing.get() => Ending::Excused,
        None if case.record.aftermath.is_none() || tolerances.is_empty() => Ending::Clean,
        Some(Halt::RuleBroken | Halt::Stuck { .. }) | None if !tolerances.is_empty() => Ending::Excused,
        Some(Halt::Spoilt(error)) => Ending::Inconclusive(case.record.secrets.hidden(error.cause())),
        _ => Ending::Inconclusive("it breaks a check that the scenario turns off".to_owned()),
    });
    Ok(Verdict { ending, tolerances, harmless })
}

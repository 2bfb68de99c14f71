//! Telling a controller that is stuck from one that has only lost its wake-up.

use std::collections::BTreeSet;
use std::time::Duration;

use super::waiting::Waited;
use super::{Manner, Run};
use crate::checks::Violation;
use crate::scenario::{Target, USER};
use crate::world::{self, DEFINITION};

/// How long a controller has to react.
const AFTER_A_NUDGE: Duration = Duration::from_secs(1);

impl Run<'_> {
    /// Once a run's patience is spent, touches the user's objects to see whether that brings it to its goal.
    pub(super) async fn nudge(&mut self, violation: Violation, goal: impl Fn(&Self) -> bool) -> Violation {
        if !matches!(self.manner, Manner::Disturbed { patient: true, .. }) {
            return violation;
        }
        self.director.dismiss();
        self.judged_at = Some((self.observer.seen(), self.observer.snapshot()));
        let in_setup = self.scenario.setup.iter().filter(|manifest| manifest.object.kind() != DEFINITION);
        let in_setup = in_setup.map(|manifest| Target::of(&manifest.object));
        let written: Vec<Target> = {
            let history = self.journal.read();
            let by_user =
                history.changes().filter(|change| history.author(change).is_some_and(|actor| actor == USER));
            by_user.map(|change| Target::of(world::subject(change))).collect()
        };
        let paths: BTreeSet<String> =
            in_setup.chain(written).filter_map(|target| self.observer.catalog.path(&target).ok()).collect();
        for path in paths {
            self.meddler.nudge(&path).await;
        }
        let waited = self.until(Run::settled, goal, AFTER_A_NUDGE.min(self.patience())).await;
        self.notes.after_nudge = Some(self.observer.snapshot());
        Violation { recovers_when_nudged: Some(matches!(waited, Ok(Waited::Reached))), ..violation }
    }
}

//! Disturbances in force: what each keeps back, and how it is let go.

use shakedown_gateway::{Hold, Verdict};
use shakedown_objects::route::RequestId;

use super::Run;
use super::director::Strike;
use crate::error::Result;
use crate::history::Entry;
use crate::plan::{Disturbance, Fault, Plan};
use crate::scenario::Step;

enum Obstruction {
    Held { request: RequestId, hold: Hold },
    Down,
}

pub(super) struct Obstructions {
    plan: Plan,
    /// By the position of their disturbances in the plan.
    standing: Vec<(usize, Obstruction)>,
    have_struck: bool,
}

impl Obstructions {
    pub fn new(plan: Plan) -> Self {
        Obstructions { plan, standing: Vec::new(), have_struck: false }
    }

    pub fn is_empty(&self) -> bool {
        self.standing.is_empty()
    }

    pub fn have_struck(&self) -> bool {
        self.have_struck
    }

    pub fn holds(&self, request: RequestId) -> bool {
        self.standing.iter().any(|(_, obstruction)| matches!(obstruction, Obstruction::Held { request: held, .. } if *held == request))
    }
}

impl<'a> Run<'a> {
    pub(super) fn obstruct(&mut self, Strike { disturbance, request, hold }: Strike) {
        let Disturbance { fault, at, .. } = &self.obstructions.plan.0[disturbance];
        let obstruction = match fault {
            Fault::Hold => Obstruction::Held { request, hold },
            Fault::CrashBefore | Fault::CrashAfter => {
                self.controllers.kill(&at.request.actor);
                hold.end(Verdict::Cut);
                Obstruction::Down
            }
        };
        self.obstructions.standing.push((disturbance, obstruction));
        self.obstructions.have_struck = true;
    }

    /// Ends the disturbances that are `due`.
    pub(super) fn lift(&mut self, due: impl Fn(&Disturbance) -> bool) -> Result<()> {
        let Obstructions { plan, standing, .. } = &mut self.obstructions;
        let lifted: Vec<_> = standing.extract_if(.., |(position, _)| due(&plan.0[*position])).collect();
        for (disturbance, obstruction) in lifted {
            self.notes
                .could_span
                .extend(self.step_that_could_go_now().map(|step| (disturbance, step.number)));
            self.journal.write(Entry::Lifted { disturbance });
            match obstruction {
                Obstruction::Held { hold, .. } => hold.end(Verdict::Pass),
                Obstruction::Down => {
                    self.restart(&self.obstructions.plan.0[disturbance].at.request.actor.clone())?
                }
            }
        }
        Ok(())
    }

    pub(super) fn restart(&mut self, controller: &str) -> Result<()> {
        self.observer.stillness.starting = true;
        self.journal.read().leases_of(controller).into_iter().for_each(|lease| self.user.release(lease));
        self.controllers.restart(controller, self.journal.read().entries.len())
    }

    /// The next step that acts, unless it expects a refusal, which it might not get if it came early.
    pub(super) fn next_action(&self) -> Option<&'a Step> {
        self.scenario.steps[self.position..]
            .iter()
            .find(|step| step.awaited().is_none())
            .filter(|step| !step.refused)
    }

    fn step_that_could_go_now(&self) -> Option<&'a Step> {
        let mut waits = self.scenario.steps[self.position..].iter().map_while(Step::awaited);
        self.next_action().filter(|_| waits.all(|rule| self.observer.check(rule).is_ok()))
    }
}

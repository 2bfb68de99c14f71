//! Which of a plan's faults are looking for their occasions.
//!
//! In a plan, each looks once the one before it has struck. In a pack all look from the start, and one whose occasion
//! comes while another is still felt gives up. So those that strike could do the same as a plan.

use shakedown_objects::route::RequestId;

use crate::faults::Moment;
use crate::history::Sighting;
use crate::plan::{Occasion, Plan, Request};

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    NotYet,
    /// Counts the requests like its own that have passed.
    Armed {
        passed: usize,
    },
    /// Its request is with the server.
    AwaitingAnswer(RequestId),
    Done,
}

struct Aim {
    at: Occasion,
    moment: Moment,
    calls_for_a_retry: bool,
    stage: Stage,
}

/// A fault is known by its position in the plan.
pub(super) struct Sights {
    aims: Vec<Aim>,
    is_a_pack: bool,
    /// How many faults have struck, and still have phases to come.
    standing: usize,
    /// The fault of a pack whose request has yet to be sent again. Until then, the retry after a further fault would
    /// hide that this one's error was swallowed.
    unretried: Option<usize>,
}

impl Sights {
    pub fn new(plan: &Plan, is_a_pack: bool) -> Sights {
        let aims = plan.0.iter().enumerate().map(|(position, fault)| Aim {
            at: fault.at.clone(),
            moment: fault.behaviour().moment(),
            calls_for_a_retry: fault.calls_for_a_retry(),
            stage: if is_a_pack || position == 0 { Stage::Armed { passed: 0 } } else { Stage::NotYet },
        });
        Sights { aims: aims.collect(), is_a_pack, standing: 0, unretried: None }
    }

    fn armed(&self) -> impl Iterator<Item = (usize, &Occasion)> {
        let armed = self.aims.iter().enumerate().filter(|(_, aim)| matches!(aim.stage, Stage::Armed { .. }));
        armed.map(|(fault, aim)| (fault, &aim.at))
    }

    pub fn look_for(&self, step: usize, request: &Request) -> bool {
        let occasions =
            self.armed().map(|(_, at)| at).chain(self.unretried.map(|fault| &self.aims[fault].at));
        occasions.filter_map(Occasion::trigger).any(|it| it.after_step == step && it.request == *request)
    }

    pub fn look_for_a_connection(&self) -> bool {
        self.armed().any(|(_, at)| matches!(at, Occasion::Connection(_)))
    }

    /// The fault that strikes at this request now, with its moment.
    pub fn at_a_request(&mut self, sighting: &Sighting, request: RequestId) -> Option<(usize, Moment)> {
        let fired =
            self.fire(sighting.step, |at, passed| at.trigger().is_some_and(|it| sighting.fires(it, passed)));
        self.unretried.take_if(|fault| self.aims[*fault].at.trigger().is_some_and(|it| sighting.is_like(it)));
        let (fault, aim) = fired.map(|fault| (fault, &mut self.aims[fault]))?;
        if aim.moment == Moment::After {
            aim.stage = Stage::AwaitingAnswer(request);
            return None;
        }
        let moment = aim.moment;
        Some((self.strike(fault), moment))
    }

    pub fn at_an_answer(&mut self, request: RequestId) -> Option<usize> {
        self.aims
            .iter()
            .position(|aim| aim.stage == Stage::AwaitingAnswer(request))
            .map(|fault| self.strike(fault))
    }

    /// `writes` counts the actor's changes since the step.
    pub fn at_a_connection(&mut self, step: usize, actor: &str, peer: &str, writes: usize) -> Option<usize> {
        let fired = self.fire(step, |at, passed| {
            matches!(at, Occasion::Connection(at)
                if (at.after_step, at.actor.as_str(), at.connects_to.as_str()) == (step, actor, peer)
                    && writes >= at.after_writes
                    && std::mem::replace(passed, *passed + 1) == at.skip)
        });
        fired.map(|fault| self.strike(fault))
    }

    pub fn at_rest(&mut self, step: usize) -> Option<usize> {
        let (fault, _) = self.armed().find(|(_, at)| at.is_at_rest() && at.after_step() == step)?;
        Some(self.strike(fault))
    }

    /// A fault has begun its last phase.
    pub fn note_an_end(&mut self) {
        self.standing -= 1;
    }

    pub fn dismiss(&mut self) {
        self.aims.iter_mut().for_each(|aim| aim.stage = Stage::Done);
    }

    fn fire(&mut self, step: usize, fires: impl Fn(&Occasion, &mut usize) -> bool) -> Option<usize> {
        self.unretried.take_if(|fault| self.aims[*fault].at.after_step() != step);
        let is_felt = self.standing > 0
            || self.unretried.is_some()
            || self.aims.iter().any(|aim| matches!(aim.stage, Stage::AwaitingAnswer(_)));
        let mut first = None;
        for (fault, aim) in self.aims.iter_mut().enumerate() {
            if let Stage::Armed { passed } = &mut aim.stage
                && fires(&aim.at, passed)
            {
                (aim.stage, first) = (Stage::Done, first.or(Some(fault)));
            }
        }
        first.filter(|_| !(self.is_a_pack && is_felt))
    }

    fn strike(&mut self, fault: usize) -> usize {
        let aim = &mut self.aims[fault];
        (aim.stage, self.standing) = (Stage::Done, self.standing + 1);
        self.unretried =
            Some(fault).filter(|_| self.is_a_pack && aim.calls_for_a_retry && !aim.at.is_at_rest());
        if let Some(next) = self.aims.get_mut(fault + 1).filter(|next| next.stage == Stage::NotYet) {
            next.stage = Stage::Armed { passed: 0 };
        }
        fault
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// Each fault strikes the create of the ConfigMap with its name.
    fn plan(faults: &[(serde_json::Value, &str)]) -> Plan {
        let at = |name| json!({ "after_step": 1, "actor": "c", "verb": "create", "resource": "configmaps", "name": name, "skip": 0 });
        serde_json::from_value(
            faults.iter().map(|(fault, name)| json!({ "fault": fault, "at": at(name) })).collect(),
        )
        .unwrap()
    }

    /// The faults that strike as the controller sends those creates. Each ends at once, or else never.
    fn struck(plan: &Plan, is_a_pack: bool, creates: &str, ends: bool) -> Vec<usize> {
        let (mut sights, request) = (Sights::new(plan, is_a_pack), &plan.0[0].at.trigger().unwrap().request);
        let strikes = creates.chars().filter_map(|name| {
            let (request, name) = (request.clone(), Some(name.to_string()));
            let sighting = Sighting { step: 1, request, name, edits: Vec::new(), earlier_changes: 0 };
            let (fault, _) = sights.at_a_request(&sighting, RequestId(0))?;
            ends.then(|| sights.note_an_end());
            Some(fault)
        });
        strikes.collect()
    }

    #[test]
    fn the_faults_of_a_pack_strike_in_any_order_and_never_while_one_stands() {
        let holds = plan(&["a", "b", "c"].map(|name| (json!("hold"), name)));
        assert_eq!(struck(&holds, true, "cb", true), [2, 1]);
        assert_eq!(struck(&holds, true, "abcbc", false), [0]);
        assert_eq!(struck(&holds, false, "cbab", false), [0, 1]);
    }

    #[test]
    fn an_error_that_is_swallowed_is_not_hidden_by_the_next() {
        let errors = plan(&["a", "b"].map(|name| (json!({ "error": 500 }), name)));
        assert_eq!(struck(&errors, true, "aab", true), [0, 1]);
        assert_eq!(struck(&errors, true, "abab", true), [0]);
        assert_eq!(struck(&errors, false, "ab", true), [0, 1]);
    }
}

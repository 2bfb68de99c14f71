//! One run that the search asks for.

use crate::faults::Worth;
use crate::history::Record;
use crate::plan::{Fault, Plan};

pub(crate) struct Attempt {
    /// How many came before it.
    pub(super) number: usize,
    pub plan: Plan,
    /// One for each fault.
    pub(super) worths: Vec<Worth>,
    pub purpose: Purpose,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Purpose {
    /// Each fault is tried for its own sake. Several of them are a pack.
    Singles,
    /// Its faults are tried as a whole.
    Combination,
    /// Its one fault has been tried before, and now shows what a second could strike.
    Groundwork,
}

/// What a run has made of one of its faults.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Fate {
    Tried,
    /// Its request never came, or it did not come off.
    Missed,
    /// Another of its pack may have been in its way, so it is still to be tried.
    Postponed,
}

impl Attempt {
    pub(super) fn new(number: usize, faults: Vec<(Fault, Worth)>, purpose: Purpose) -> Attempt {
        let (faults, worths) = faults.into_iter().unzip();
        Attempt { number, plan: Plan(faults), worths, purpose }
    }

    pub fn is_a_pack(&self) -> bool {
        self.purpose == Purpose::Singles && self.plan.0.len() > 1
    }

    /// One for each fault.
    pub fn fates(&self, Record { history, .. }: &Record) -> impl Iterator<Item = Fate> {
        let positions = 0..self.plan.0.len();
        let may_be_in_the_way = self.is_a_pack() && positions.clone().any(|it| history.strike(it).is_some());
        positions.map(move |position| match history.strike(position) {
            Some(_) if history.has_injected(position) => Fate::Tried,
            None if may_be_in_the_way => Fate::Postponed,
            _ => Fate::Missed,
        })
    }
}

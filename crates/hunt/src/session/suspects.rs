//! Many plans show one bug. One is examined at a time, and the others only if they could do better.

use std::collections::HashMap;

use crate::faults::Rarity;
use crate::findings::Finding;

/// A bug that no plan shows every time gets so many tries at a better plan.
const MOST_EXAMINATIONS: usize = 4;

struct OfOneBug<T> {
    examining: Vec<Rarity>,
    in_reserve: Vec<(Rarity, T)>,
    /// Since it has had a finding.
    examinations: usize,
}

/// By the ids of their violations.
pub(super) struct Suspects<T>(HashMap<String, OfOneBug<T>>);

impl<T> Suspects<T> {
    pub fn new() -> Self {
        Suspects(HashMap::new())
    }

    /// Takes one, and gives those to examine now. `best` is the finding that their bug has.
    pub fn add(&mut self, id: &str, rarity: Rarity, suspect: T, best: Option<&Finding>) -> Vec<(Rarity, T)> {
        let bug = self.0.entry(id.to_owned()).or_insert(OfOneBug {
            examining: Vec::new(),
            in_reserve: Vec::new(),
            examinations: 0,
        });
        bug.in_reserve.push((rarity, suspect));
        bug.admit(best)
    }

    /// Notes that an examination has ended, and gives those to examine next.
    pub fn examined(&mut self, id: &str, rarity: Rarity, best: Option<&Finding>) -> Vec<(Rarity, T)> {
        let Some(bug) = self.0.get_mut(id) else { return Vec::new() };
        if let Some(position) = bug.examining.iter().position(|known| *known == rarity) {
            bug.examining.swap_remove(position);
        }
        // The first has come to nothing, which says nothing of the others.
        if best.is_none() {
            bug.examining.extend(bug.in_reserve.iter().map(|(rarity, _)| *rarity));
            return std::mem::take(&mut bug.in_reserve);
        }
        bug.admit(best)
    }
}

impl<T> OfOneBug<T> {
    /// Only a commoner plan does not wait for an earlier one.
    fn admit(&mut self, best: Option<&Finding>) -> Vec<(Rarity, T)> {
        self.in_reserve.sort_by_key(|(rarity, _)| *rarity);
        match best {
            Some(best) if best.is_proven() => {
                self.in_reserve.retain(|(rarity, _)| *rarity < best.plan.rarity())
            }
            Some(_) => self.in_reserve.truncate(MOST_EXAMINATIONS.saturating_sub(self.examinations)),
            None => {}
        }
        let is_next = self
            .in_reserve
            .first()
            .is_some_and(|(rarity, _)| self.examining.iter().all(|other| rarity < other));
        let admitted = Vec::from_iter(self.in_reserve.drain(..usize::from(is_next)));
        self.examining.extend(admitted.iter().map(|(rarity, _)| *rarity));
        self.examinations += if best.is_some() { admitted.len() } else { 0 };
        admitted
    }
}

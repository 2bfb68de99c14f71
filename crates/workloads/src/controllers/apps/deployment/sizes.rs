//! How many pods each of a Deployment's sets should have next.

use std::cmp::Reverse;

use shakedown_objects::Value;

use super::Rollout;
use super::revisions::{DESIRED, MAXIMUM, annotated};
use crate::controllers::apps::{Round, replicas, resolve};

pub(super) struct Resize {
    pub set: Value,
    pub size: i64,
}

impl Resize {
    pub fn new(set: &Value, size: i64) -> Self {
        Resize { set: set.clone(), size }
    }
}

/// A status may still count pods that the set no longer wants.
fn available(set: &Value) -> i64 {
    set.at("status.availableReplicas").int().min(replicas(set))
}

impl Rollout {
    fn wanted(&self) -> i64 {
        replicas(&self.deployment)
    }

    fn limit(&self, name: &str, round: Round) -> i64 {
        resolve(&self.deployment.at("spec.strategy.rollingUpdate")[name], self.wanted(), round)
    }

    /// The most pods that the sets may want together.
    fn ceiling(&self) -> i64 {
        (self.wanted() + self.limit("maxSurge", Round::Up)).min(i32::MAX.into())
    }

    /// The fewest pods that must stay available.
    pub(super) fn floor(&self) -> i64 {
        let unavailable = self.limit("maxUnavailable", Round::Down);
        let could_not_move = self.is_rolling() && unavailable == 0 && self.ceiling() == self.wanted();
        (self.wanted() - if could_not_move { 1 } else { unavailable }).max(0)
    }

    pub(super) fn total(&self) -> i64 {
        self.sets().map(replicas).sum()
    }

    fn active(&self) -> impl DoubleEndedIterator<Item = &Value> {
        self.sets().filter(|set| replicas(set) > 0)
    }

    pub(super) fn sized(&self, mut set: Value, size: i64) -> Value {
        set["spec"].set("replicas", size);
        let annotations = &mut set["metadata"]["annotations"];
        annotations.set(DESIRED, self.wanted().to_string());
        annotations.set(MAXIMUM, self.ceiling().to_string());
        set
    }

    pub(super) fn next_size_of_new(&self) -> i64 {
        let present = self.new.as_ref().map_or(0, replicas);
        self.wanted().min(present + (self.ceiling() - self.total()).max(0))
    }

    /// One step of a rollout: the new set grows if there is room, and otherwise the old ones shrink if they may.
    pub(super) fn rolled(&self) -> Vec<Resize> {
        let Some(new) = &self.new else { return Vec::new() };
        if self.next_size_of_new() != replicas(new) {
            return vec![Resize::new(new, self.next_size_of_new())];
        }
        let mut resizes: Vec<Resize> = self.old.iter().map(|set| Resize::new(set, replicas(set))).collect();
        let mut remove = |mut budget: i64, keep: fn(&Value) -> i64| {
            for Resize { set, size } in &mut resizes {
                let removed = budget.min(*size - keep(set)).max(0);
                (*size, budget) = (*size - removed, budget - removed);
            }
        };
        // Pods that are not available go first, since they cost nothing and may never come up.
        remove(self.total() - self.floor() - (replicas(new) - available(new)), available);
        remove(self.sets().map(available).sum::<i64>() - self.floor(), |_| 0);
        resizes.retain(|Resize { set, size }| *size != replicas(set));
        resizes
    }

    /// Whether the Deployment's size has changed since its sets were last resized.
    pub(super) fn is_being_scaled(&self) -> bool {
        let is_shared = self.is_rolling() || self.active().count() == 1;
        is_shared
            && self.active().any(|set| annotated(set, DESIRED).is_some_and(|then| then != self.wanted()))
    }

    /// The sizes that fit the Deployment's, with no step towards a new template.
    pub(super) fn scaled(&self) -> Vec<Resize> {
        if self.active().count() <= 1 {
            let only = self.active().next().or(self.sets().next_back());
            return only.map(|set| Resize::new(set, self.wanted())).into_iter().collect();
        }
        let is_saturated = |new: &Value| {
            [Some(replicas(new)), Some(available(new)), annotated(new, DESIRED)] == [Some(self.wanted()); 3]
        };
        if self.new.as_ref().is_some_and(is_saturated) {
            return self.old.iter().filter(|set| replicas(set) > 0).map(|set| Resize::new(set, 0)).collect();
        }
        if self.is_rolling() { self.in_proportion() } else { Vec::new() }
    }

    /// Shares a change of size among the sets of a rollout. What rounding leaves over goes to the largest.
    fn in_proportion(&self) -> Vec<Resize> {
        let ceiling = if self.wanted() > 0 { self.ceiling() } else { 0 };
        let mut left = ceiling - self.total();
        let is_growing = left > 0;
        let mut sets: Vec<&Value> =
            if is_growing { self.active().rev().collect() } else { self.active().collect() };
        sets.sort_by_key(|set| Reverse(replicas(set)));

        let mut resizes = Vec::new();
        for set in sets {
            let before = annotated(set, MAXIMUM).filter(|before| *before > 0).unwrap_or(self.total());
            let share = (replicas(set) * ceiling + before / 2) / before - replicas(set);
            let change = match left {
                0 => 0,
                _ if is_growing => share.min(left),
                _ => share.max(left),
            };
            left -= change;
            resizes.push(Resize::new(set, replicas(set) + change));
        }
        if let Some(largest) = resizes.first_mut() {
            largest.size = (largest.size + left).max(0);
        }
        resizes
    }
}

//! Tells a run's requests as they end. It shows no contents, since it cannot yet know which are secret.

use std::time::{Duration, Instant};

use super::{Manner, eavesdropping};
use crate::history::{Entry, History};
use crate::narration::{self, Line, Narrator};
use crate::plan::{Disturbance, Plan};
use crate::scenario::{Follower, Scenario, USER};
use crate::secrets::Learned;

pub(super) struct Commentary<'a> {
    scenario: &'a Scenario,
    learned: Learned,
    follower: Follower,
    narrator: Narrator<'a>,
    began: Instant,
    seen: usize,
}

impl<'a> Commentary<'a> {
    /// `None` unless the scenario is followed. One calm run stands for all.
    pub fn start(scenario: &'a Scenario, manner: &Manner, plan: &'a Plan, learned: &Learned) -> Option<Self> {
        let follower = scenario.follower?;
        let title = match manner {
            Manner::Calm { lingers: false, ordinal: 0 } => "a calm run".to_owned(),
            Manner::Calm { .. } => return None,
            Manner::Disturbed { .. } => {
                format!("a run with: {}", Vec::from_iter(plan.0.iter().map(Disturbance::name)).join(", "))
            }
        };
        follower(Duration::ZERO, &Line::new("", title));
        Some(Commentary {
            scenario,
            learned: learned.clone(),
            follower,
            narrator: Narrator::new(scenario, plan, None),
            began: Instant::now(),
            seen: 0,
        })
    }

    pub fn catch_up(&mut self, history: &History) {
        if self.seen == history.entries.len() {
            return;
        }
        eavesdropping::learn(&mut self.learned, &history.entries[self.seen..], history, self.scenario);
        let secrets = self.learned.clone().beside(None);
        for (entry, time) in history.entries[self.seen..].iter().zip(&history.times[self.seen..]) {
            let line = match entry {
                Entry::Traffic(traffic) => narration::exchange(traffic, history).map(|(_, line)| line),
                Entry::Change(_) => None,
                Entry::Step { number, early } => Some(Line::new(
                    USER,
                    format!("takes step {number}{}", if *early { ", early" } else { "" }),
                )),
                _ => self.narrator.line(entry, history),
            };
            line.map(|line| line.hiding(&secrets))
                .inspect(|line| (self.follower)(time.duration_since(self.began), line));
        }
        self.seen = history.entries.len();
    }
}

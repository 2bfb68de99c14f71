//! Tells a run's requests as they end. It shows no contents, since it cannot yet know which are secret.

use std::time::Duration;

use super::narration::{self, Narrator};
use crate::history::{Entry, History, eavesdropping};
use crate::model::USER;
use crate::model::secrets::{Learned, Source};
use crate::model::text::Line;
use crate::plan::{Fault, Plan};
use crate::scenario::Scenario;

pub(crate) struct Commentary {
    learned: Learned,
    show: fn(Duration, &Line),
    /// `None` until it has looked at the history.
    seen: Option<usize>,
}

impl Commentary {
    pub fn start(scenario: &Scenario, plan: &Plan, show: fn(Duration, &Line)) -> Self {
        let title = match Vec::from_iter(plan.0.iter().map(Fault::name)).join(", ") {
            faults if faults.is_empty() => "a baseline run".to_owned(),
            faults => format!("a run with: {faults}"),
        };
        show(Duration::ZERO, &Line::new("", title));
        Commentary { learned: scenario.secrets(), show, seen: None }
    }

    pub fn catch_up(&mut self, scenario: &Scenario, plan: &Plan, history: &History) {
        let seen = self.seen.replace(history.len()).unwrap_or_else(|| {
            history.start.iter().for_each(|object| self.learned.note(object, &Source::Given));
            0
        });
        if seen == history.len() {
            return;
        }
        eavesdropping::learn(&mut self.learned, &history.entries()[seen..], history, scenario);
        let (secrets, mut narrator) =
            (self.learned.clone().beside(None), Narrator::new(scenario, plan, None));
        for (position, entry) in history.entries().iter().enumerate().skip(seen) {
            let line = match entry {
                Entry::Change(_) => None,
                Entry::Webhook { webhook, outcome, .. } => Some(narration::webhook(webhook, outcome)),
                Entry::Connection { actor, peer } => Some(narration::connection(actor, peer)),
                Entry::Step { number, early } => Some(Line::new(
                    USER,
                    format!("takes step {number}{}", if *early { ", early" } else { "" }),
                )),
                _ => narration::exchange(entry, history)
                    .map(|(_, line)| line)
                    .or_else(|| narrator.line(entry, history)),
            };
            line.map(|line| secrets.hidden_in_line(line))
                .inspect(|line| (self.show)(history.time(position), line));
        }
    }
}

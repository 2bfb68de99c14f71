//! Naming objects so that one bug has one id, in whichever namespace and for whichever of the user's objects.

use std::collections::HashSet;

use shakedown_objects::Value;

use crate::history::Record;
use crate::model::USER;
use crate::model::world::{self, DEFINITION};
use crate::scenario::Scenario;

/// Who has written which objects of a run, by their stable labels.
#[derive(Default)]
pub(super) struct Authors {
    pub of_the_user: HashSet<String>,
    pub of_a_controller: HashSet<String>,
    pub made_by_a_controller: HashSet<String>,
    names_of_the_user: HashSet<String>,
}

impl Authors {
    pub fn of(record: &Record, scenario: &Scenario) -> std::sync::Arc<Authors> {
        record.reading(|| {
            let (mut authors, history) = (Authors::default(), &record.history);
            let set_up =
                history.start.iter().filter(|it| it.kind() != DEFINITION && record.set_up.contains(it.uid()));
            set_up.for_each(|object| authors.note_the_users(object));
            for change in history.changes() {
                match history.author(change) {
                    Some(author) if author == USER => authors.note_the_users(change.subject()),
                    Some(author) if scenario.tests(author) => {
                        let label = world::stable_label(change.subject());
                        authors.made_by_a_controller.extend(change.before.is_none().then(|| label.clone()));
                        authors.of_a_controller.insert(label);
                    }
                    _ => {}
                }
            }
            authors
        })
    }

    fn note_the_users(&mut self, object: &Value) {
        self.of_the_user.insert(world::stable_label(object));
        self.names_of_the_user.insert(object.name().to_owned());
    }

    /// `ConfigMap/*-config` for `shop-config` or `db-config`, and `Pod/*` for `db-0`.
    pub fn generic(&self, kind: &str, name: &str) -> String {
        let (words, mut kept) = (Vec::from_iter(name.split('-')), Vec::new());
        let mut start = 0;
        while start < words.len() {
            let ends_a_name = |end: &usize| self.names_of_the_user.contains(&words[start..*end].join("-"));
            let end = (start + 1..=words.len()).rfind(ends_a_name);
            let is_a_number = words[start].bytes().all(|byte| byte.is_ascii_digit());
            kept.push(if end.is_some() || is_a_number { "*" } else { words[start] });
            start = end.unwrap_or(start + 1);
        }
        kept.dedup_by(|next, previous| *next == "*" && *previous == "*");
        format!("{kind}/{}", kept.join("-"))
    }
}

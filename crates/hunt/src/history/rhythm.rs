//! Work that comes again and again while the user does nothing, such as a renewal every 40 minutes.
//!
//! Times here are those that leaps have skipped, so a run on the real clock has no rhythm.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use regex::Regex;
use shakedown_objects::Str;

use super::entries::{Arrival, Entry, History};
use super::record::Record;
use crate::model::state::{self, Difference, Edit, Ignored, What};
use crate::model::world::{self, Change};
use crate::scenario::Scenario;

/// Changes that are closer together are one round.
const GAP_BETWEEN_ROUNDS: Duration = Duration::from_millis(200);
/// Later rounds are routine: they do not keep a cluster from settling.
const ROUNDS_THAT_ARE_NEWS: usize = 6;
/// Work is periodic if it has had so many rounds, and is not overdue.
const ROUNDS_OF_A_RHYTHM: usize = 4;
/// Later rounds of periodic work get no faults.
const ROUNDS_FOR_FAULTS: usize = 2;
/// Routine work that is more frequent is thinned out, as renewals of a Lease are.
const SHORTEST_PERIOD_ON_TIME: Duration = Duration::from_secs(55);
/// Until it has had so many rounds it keeps its pace all the same, since it may be work that comes to an end.
const ROUNDS_OF_FINITE_WORK: usize = 300;
/// A gap that is so many times the longest before it is not of the same rhythm.
const OVERDUE: u32 = 3;

/// One thing that a change does, without the numbers that may differ each time.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Beat {
    pub object: String,
    pub part: Part,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Part {
    Field(String),
    /// It is created or deleted.
    Life,
    /// Nothing but a time stamp moves.
    Time,
}

/// The rounds of one beat since the last step.
#[derive(Clone, Default)]
pub(crate) struct Pulse {
    pub rounds: usize,
    pub last: Duration,
    /// The longest gap among its first rounds, which come on time.
    pub period: Duration,
    longest_gap: Duration,
    last_gap: Duration,
    /// The rounds that did not follow hard on another.
    spaced_rounds: usize,
    /// The controller under test that last made it, if one did, and the object's stable label then.
    pub author: Option<(Str, String)>,
    /// It replaces a secret or moves a time, which no comparison of states can see.
    pub is_renewal: bool,
    values: HashSet<Option<String>>,
}

#[derive(Default)]
pub(crate) struct Rhythms {
    pub pulses: HashMap<Beat, Pulse>,
    /// When the last step began, and when that or a fault last disturbed the cluster.
    pub step_at: Duration,
    pub disturbed_at: Duration,
    /// Those that were still going at a point of rest, each with its values unless they never repeat.
    periodic: BTreeMap<Beat, Option<HashSet<Option<String>>>>,
    /// The beats of each change that was in none of their first rounds, by its position.
    repeats: HashMap<usize, Vec<Beat>>,
}

pub(crate) fn without_numbers(text: &str) -> String {
    static NUMBER: LazyLock<Regex> = LazyLock::new(|| Regex::new("[0-9]+").expect("the pattern is valid"));
    NUMBER.replace_all(text, "#").into_owned()
}

/// What a change does that is not ignored, each with its new value.
pub(crate) fn beats(change: &Change, ignored: &Ignored) -> Vec<(Beat, Option<String>)> {
    let (subject, kind) = (change.subject(), world::kind_of(change.subject()));
    if world::is_chatter_object(subject) || ignored.covers(&kind, "") {
        return Vec::new();
    }
    let parts = match change.versions().map(|(before, after)| state::edits(before, after)) {
        None => vec![(Part::Life, None)],
        Some(edits) if edits.is_empty() => vec![(Part::Time, None)],
        Some(edits) => {
            let counted = edits.into_iter().filter(|edit| !ignored.covers(&kind, &edit.field));
            counted.map(|Edit { field, to }| (Part::Field(without_numbers(&field)), to)).collect()
        }
    };
    let object = without_numbers(&world::stable_label(subject));
    parts.into_iter().map(|(part, value)| (Beat { object: object.clone(), part }, value)).collect()
}

impl Pulse {
    fn beat(&mut self, now: Duration) {
        let gap = now - std::mem::replace(&mut self.last, now);
        if self.rounds == 0 {
            (self.rounds, self.spaced_rounds) = (1, 1);
        } else if gap >= GAP_BETWEEN_ROUNDS {
            if self.rounds > 1 && gap > self.longest_gap * OVERDUE {
                (self.rounds, self.spaced_rounds) = (1, 1);
            }
            self.rounds += 1;
            self.spaced_rounds += usize::from(gap * OVERDUE >= self.longest_gap);
            self.last_gap = gap;
            self.longest_gap = self.longest_gap.max(gap);
            self.period = if self.rounds <= ROUNDS_THAT_ARE_NEWS { self.longest_gap } else { self.period };
        }
    }

    fn is_due_again(&self, now: Duration) -> bool {
        now - self.last <= self.longest_gap * OVERDUE
    }

    /// A burst of changes after one long pause is not.
    pub fn is_periodic(&self, now: Duration) -> bool {
        self.spaced_rounds >= ROUNDS_OF_A_RHYTHM && self.is_due_again(now)
            || self.rounds > ROUNDS_THAT_ARE_NEWS && now - self.last <= self.last_gap * OVERDUE
    }
}

impl Rhythms {
    /// Must be given every entry, in order. Says whether it is a change that is news.
    pub fn follow(
        &mut self,
        history: &History,
        position: usize,
        scenario: &Scenario,
        ignored: &Ignored,
    ) -> bool {
        let now = history.skipped(position);
        match &history.entries()[position] {
            Entry::Change(change) => {
                let author = history.author(change).filter(|author| scenario.tests(author));
                let author = author.map(|author| (author.clone(), world::stable_label(change.subject())));
                return self.note(beats(change, ignored), author, position, now);
            }
            Entry::Step { .. } => (self.pulses, self.step_at, self.disturbed_at) = (HashMap::new(), now, now),
            Entry::Struck { .. } | Entry::Advanced { .. } | Entry::Restarted { .. } => {
                self.disturbed_at = now
            }
            Entry::Rest { point, arrival }
                if history.rests().all(|(later, at, _)| later <= position || at != *point) =>
            {
                // Work whose rounds were all news has had to stop for the cluster to settle.
                let has_gone_on = |beat: &Beat, pulse: &Pulse| {
                    *arrival == Arrival::Lingered
                        || beat.part == Part::Time
                        || pulse.rounds > ROUNDS_THAT_ARE_NEWS
                };
                let going =
                    self.pulses.iter().filter(|(beat, it)| it.is_periodic(now) && has_gone_on(beat, it));
                self.periodic.extend(going.map(|(beat, Pulse { values, rounds, .. })| {
                    (beat.clone(), (values.len() * 3 <= rounds * 2).then(|| values.clone()))
                }));
            }
            _ => {}
        }
        false
    }

    fn note(
        &mut self,
        beats: Vec<(Beat, Option<String>)>,
        author: Option<(Str, String)>,
        position: usize,
        now: Duration,
    ) -> bool {
        let (mut is_news, mut is_a_repeat) = (false, !beats.is_empty());
        for (beat, value) in &beats {
            let pulse = self.pulses.entry(beat.clone()).or_default();
            pulse.beat(now);
            pulse.author.clone_from(&author);
            pulse.is_renewal =
                beat.part == Part::Time || value.as_ref().is_some_and(|it| it.starts_with("<secret"));
            pulse.values.insert(value.clone());
            is_news |= pulse.rounds <= ROUNDS_THAT_ARE_NEWS && beat.part != Part::Time;
            is_a_repeat &= pulse.rounds > ROUNDS_FOR_FAULTS;
        }
        self.repeats
            .extend(is_a_repeat.then(|| (position, beats.into_iter().map(|(beat, _)| beat).collect())));
        is_news
    }

    /// How far a leap may go without making routine work late. `fraction` of its period is not late.
    pub fn longest_stride(&self, now: Duration, fraction: u32) -> Duration {
        let keeps_its_pace = |(beat, pulse): &(&Beat, &Pulse)| {
            let may_end = beat.part != Part::Time && (2..=ROUNDS_OF_FINITE_WORK).contains(&pulse.rounds);
            (may_end || pulse.period >= SHORTEST_PERIOD_ON_TIME) && pulse.is_due_again(now)
        };
        let stride = |Pulse { last, period, .. }: &Pulse| match (*last + *period).checked_sub(now) {
            // A round may have short pauses of its own, so strides start small again.
            Some(left) if !left.is_zero() => left.min(now - *last),
            _ => *period / fraction,
        };
        self.pulses
            .iter()
            .filter(keeps_its_pace)
            .map(|(_, pulse)| stride(pulse))
            .min()
            .unwrap_or(Duration::MAX)
    }

    /// Whether the change at a position is one of the later rounds of periodic work.
    pub fn is_routine(&self, position: usize) -> bool {
        self.repeats
            .get(&position)
            .is_some_and(|beats| beats.iter().all(|beat| self.periodic.contains_key(beat)))
    }

    /// Whether objects with this label come and go periodically.
    pub fn come_and_go(&self, label: &str) -> bool {
        self.periodic.contains_key(&Beat { object: without_numbers(label), part: Part::Life })
    }

    /// Whether a difference may only show that two runs have had different numbers of rounds.
    pub fn explain(&self, difference: &Difference) -> bool {
        if self.periodic.is_empty() {
            return false;
        }
        let object = without_numbers(&difference.object.label());
        let explains = |(beat, cycle): (&Beat, &Option<HashSet<_>>)| match (&beat.part, &difference.what) {
            (Part::Life, _) => true,
            (Part::Field(own), What::Field { field, expected, found }) if *own == without_numbers(field) => {
                expected.is_none() || found.is_none() || cycle.as_ref().is_none_or(|it| it.contains(found))
            }
            _ => difference.is_of_a_time(),
        };
        self.periodic.iter().filter(|(beat, _)| beat.object == object).any(explains)
    }
}

impl Record {
    pub fn rhythms(&self, scenario: &Scenario) -> Arc<Rhythms> {
        self.reading(|| {
            let (mut rhythms, ignored) = (Rhythms::default(), self.ignored(scenario));
            let positions = if self.history.leaps() == 0 { 0..0 } else { 0..self.history.len() };
            positions.for_each(|position| _ = rhythms.follow(&self.history, position, scenario, &ignored));
            rhythms
        })
    }

    /// The last change of its look ahead that is not routine, if there is one.
    pub fn last_late_change(&self, scenario: &Scenario) -> Option<(usize, &Change)> {
        self.last_late_change_before(self.history.len(), scenario)
    }

    pub fn last_late_change_before(&self, end: usize, scenario: &Scenario) -> Option<(usize, &Change)> {
        let (history, ignored) = (&self.history, self.ignored(scenario));
        let mut late = history.changes_in(history.end_of_steps()..end);
        late.rfind(|(position, change)| {
            !self.rhythms(scenario).is_routine(*position) && !beats(change, &ignored).is_empty()
        })
    }
}

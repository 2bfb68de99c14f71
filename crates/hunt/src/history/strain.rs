//! Trouble that may have come from a leap which made a timer late, and not from the controller.

use std::collections::BTreeMap;
use std::time::Duration;

use super::entries::Entry;
use super::record::Record;
use crate::model::lease;
use crate::model::world::{self, Change};

/// No program minds a timer that is less late.
const LATE: Duration = Duration::from_secs(1);
/// A Lease that has been written so often is being renewed.
const RENEWALS: usize = 3;

pub(crate) struct Strain {
    /// Another run with the same trouble has the same.
    pub sign: String,
    /// The leap before it.
    pub stride: Duration,
    /// The longest leap to try in its place.
    pub shorter: Duration,
}

fn loss_of(lease: &str) -> String {
    format!("{lease} is lost")
}

impl Record {
    /// Each trouble, with the time when it first shows.
    pub fn troubles(&self) -> BTreeMap<String, Duration> {
        let history = &self.history;
        let end = history.len().checked_sub(1).map_or(Duration::ZERO, |last| history.time(last));
        let mut troubles =
            BTreeMap::from_iter(self.complaints().iter().map(|it| (it.pattern.clone(), it.times[0])));
        troubles.extend(self.halt.as_ref().map(|_| ("it ends early".to_owned(), Duration::MAX)));

        let mut leases: BTreeMap<String, Vec<(usize, String)>> = BTreeMap::new();
        for (position, change) in history.changes_in(0..history.len()) {
            if lease::resource(change.subject()).is_some() {
                leases
                    .entry(world::label_of(change.subject()))
                    .or_default()
                    .push((position, lease::holder(change.subject())));
            }
        }
        for (label, writes) in leases.iter().filter(|(_, writes)| writes.len() >= RENEWALS) {
            let lost = writes
                .windows(2)
                .find(|pair| !pair[0].1.is_empty() && pair[0].1 != pair[1].1)
                .map(|pair| pair[1].0);
            let is_a_leap = |position: &usize| matches!(history.entries()[*position], Entry::Leap { .. });
            let last = writes[writes.len() - 1].0;
            let abandoned = (last..history.len()).find(is_a_leap).filter(|_| history.time(last) < end / 2);
            troubles.extend(lost.or(abandoned).map(|position| (loss_of(label), history.time(position))));
        }
        troubles
    }

    /// The troubles that first show just after such a leap, the shortest leap first.
    pub fn strains(&self) -> Vec<Strain> {
        let entries = self.history.entries().iter().enumerate();
        let leaps = Vec::from_iter(entries.filter_map(|(position, entry)| match entry {
            Entry::Leap { by, past } => Some((self.history.time(position), *by, *past)),
            // What follows a step comes from that step.
            Entry::Step { .. } => Some((self.history.time(position), Duration::ZERO, Duration::ZERO)),
            _ => None,
        }));
        // A leader gives up after two thirds of its Lease. Its own pause, with jitter, may take half of that.
        let (troubles, leases) = (self.troubles(), self.history.changes().map(Change::subject));
        // One that exits may be gone before it has released its Lease.
        let lost = leases.filter(|it| {
            lease::resource(it).is_some()
                && (self.halt.is_some() || troubles.contains_key(&loss_of(&world::label_of(it))))
        });
        let duration = lost
            .filter_map(|lease| lease.at("spec.leaseDurationSeconds").as_int())
            .filter(|it| *it > 1)
            .min();
        let bearable =
            duration.map_or(Duration::MAX, |seconds| Duration::from_secs(seconds.unsigned_abs()) / 4);
        let strain = |(sign, time)| {
            let (_, stride, past) = *leaps[..leaps.partition_point(|(began, ..)| *began <= time)].last()?;
            (past >= LATE).then_some(Strain { sign, stride, shorter: bearable.min(stride * 2 / 3) })
        };
        let mut strains = Vec::from_iter(troubles.into_iter().filter_map(strain));
        strains.sort_by_key(|strain| strain.stride);
        strains
    }
}

//! A gap can hide the whole life of an object that the controller made itself. Nearly every controller then
//! needs its periodic resync, so to recover only when nudged is no fault.

use std::collections::HashSet;

use crate::history::{Entry, History};
use crate::plan::{Fault, Plan};

/// The controller and the kind, if a gap of this run hid such a life.
pub(crate) fn hidden_life<'a>(plan: &'a Plan, history: &'a History) -> Option<(&'a str, &'a str)> {
    plan.0.iter().enumerate().find_map(|(position, gap)| {
        let Fault::Gap { watcher } = &gap.fault else { return None };
        let starts =
            |entry: &&Entry| matches!(entry, Entry::Struck { disturbance, .. } if *disturbance == position);
        let ends =
            |entry: &&Entry| matches!(entry, Entry::Lifted { disturbance, .. } if *disturbance == position);
        let mut made = HashSet::new();
        history.entries.iter().skip_while(|entry| !starts(entry)).take_while(|entry| !ends(entry)).find_map(
            |entry| {
                let Entry::Change(change) = entry else { return None };
                let route = history.call(change.origin?)?.route.as_ref()?;
                match (&change.before, &change.after) {
                    (None, Some(new))
                        if history.author(change) == Some(watcher)
                            && route.qualified_resource() == gap.at.request.resource =>
                    {
                        made.insert(new.uid());
                        None
                    }
                    (Some(gone), None) if made.contains(gone.uid()) => Some((watcher.as_str(), gone.kind())),
                    _ => None,
                }
            },
        )
    })
}

//! One watch of all nodes. It must bring each node, and then every change once and in order.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use shakedown_remote::wire::{Event, Events};
use tokio::sync::watch;
use tokio::time::{sleep, timeout};

use crate::nodes;
use crate::report::Watched;
use crate::report::Work;
use crate::session::{Session, Shared};

/// An event that is due and has not come after so long a silence is lost.
const LONGEST_SILENCE: Duration = Duration::from_secs(30);

pub(crate) struct Watcher {
    shared: Arc<Shared>,
    events: Events,
    seen: Seen,
}

#[derive(Default)]
struct Seen {
    added: usize,
    changes: usize,
    last_revision: u64,
}

impl Seen {
    /// Other people's nodes are passed over.
    fn note(&mut self, Event { sort, object, .. }: &Event, nodes: usize) -> Result<(), String> {
        if object.kind() != "Node" {
            return Err(format!("an event `{sort}` holds no Node"));
        }
        let (name, revision) = (object.name(), object.revision());
        match sort.as_str() {
            _ if !nodes::is_among(object, nodes) => {}
            "ADDED" if self.added < nodes && self.changes == 0 => self.added += 1,
            "MODIFIED" if revision > self.last_revision => {
                (self.changes, self.last_revision) = (self.changes + 1, revision)
            }
            _ => return Err(format!("`{sort}` of {name} at version {revision} is doubled or out of order")),
        }
        Ok(())
    }

    fn check_against(&self, work: Work) -> Result<(), String> {
        match work.changes.saturating_sub(self.changes) {
            0 => Ok(()),
            lost => Err(format!("{lost} of {} changes never came", work.changes)),
        }
    }
}

impl Watcher {
    /// Returns once every node has been added.
    pub async fn open(shared: &Arc<Shared>) -> io::Result<Watcher> {
        let failed = |cause: &str| io::Error::other(format!("cannot watch the nodes: {cause}"));
        let (head, body) =
            Session::new(shared).open(&format!("{}?watch=true", nodes::PATH)).await?.into_parts();
        if !head.status.is_success() {
            return Err(failed(&head.status.to_string()));
        }
        let (mut events, mut seen) = (Events::new(&head.headers, body), Seen::default());
        while seen.added < shared.options.nodes() {
            let event = timeout(LONGEST_SILENCE, events.next()).await.ok().flatten();
            let event = event.ok_or_else(|| failed(&format!("only {} were added", seen.added)))?;
            seen.note(&event, shared.options.nodes()).map_err(|cause| failed(&cause))?;
        }
        Ok(Watcher { shared: shared.clone(), events, seen })
    }

    /// `outcome` tells what there is to see, once the workers are done.
    pub async fn follow(mut self, outcome: watch::Receiver<Option<Work>>) -> Watched {
        let closed_early = self.read_to_the_end(outcome).await.unwrap_or_else(|cause| {
            self.shared.tally.lock().fail(format!("a watcher: {cause}"));
            false
        });
        Watched { events: self.seen.added + self.seen.changes, closed_early }
    }

    /// True if the server closed the watch, as it may when a watcher falls behind.
    async fn read_to_the_end(&mut self, mut outcome: watch::Receiver<Option<Work>>) -> Result<bool, String> {
        loop {
            let work = *outcome.borrow_and_update();
            if let Some(work) = work.filter(|work| self.seen.last_revision >= work.last_revision) {
                return self.seen.check_against(work).map(|()| false);
            }
            tokio::select! {
                biased;
                event = self.events.next() => match event.filter(|event| event.sort != "ERROR") {
                    Some(event) => self.seen.note(&event, self.shared.options.nodes())?,
                    None => return Ok(true),
                },
                _ = outcome.changed(), if work.is_none() => {}
                () = sleep(LONGEST_SILENCE), if work.is_some() => return Err("the last change never came".to_owned()),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use shakedown_objects::object;

    use super::*;

    fn see(events: &[(&str, &str, u32)]) -> Result<Seen, String> {
        let mut seen = Seen::default();
        for (sort, name, revision) in events {
            let metadata = object! { "name" => *name, "resourceVersion" => revision.to_string() };
            let object = object! { "kind" => "Node", "metadata" => metadata };
            seen.note(&Event { frame: Default::default(), sort: (*sort).to_owned(), object }, 1)?;
        }
        Ok(seen)
    }

    #[test]
    fn lost_doubled_and_reordered_events_are_told() {
        let [added, first, second] =
            [("ADDED", "node-0", 1), ("MODIFIED", "node-0", 2), ("MODIFIED", "node-0", 3)];
        let work = Work { changes: 2, last_revision: 3, conflicts: 0 };
        assert_eq!(see(&[added, ("ADDED", "node-1", 1), first, second]).unwrap().check_against(work), Ok(()));
        assert_eq!(
            see(&[added, second]).unwrap().check_against(work).unwrap_err(),
            "1 of 2 changes never came"
        );
        for wrong in [[added, first, first], [added, second, first], [added, added, first]] {
            assert!(see(&wrong).err().unwrap().ends_with("is doubled or out of order"));
        }
    }
}

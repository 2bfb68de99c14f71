//! One node's check-ins.

use std::io;
use std::sync::Arc;

use http::{Method, StatusCode};
use shakedown_objects::{Value, list, object, wire};

use crate::nodes;
use crate::report::{Sort, Work};
use crate::session::{Session, Shared};

const ITERATIONS_PER_FULL_LIST: usize = 20;

struct Worker<'a> {
    session: Session<'a>,
    node: usize,
    lists_all: bool,
    /// How many conditions it last wrote.
    conditions: usize,
    work: Work,
}

/// Stops at the first error or wrong answer.
pub(crate) async fn work(shared: Arc<Shared>, node: usize) -> Work {
    let lists_all = shared.options.workers_list_all;
    let mut worker =
        Worker { session: Session::new(&shared), node, lists_all, conditions: 0, work: Work::default() };
    for iteration in 0..shared.options.iterations {
        if let Err(cause) = worker.check_in(iteration).await {
            shared.tally.lock().fail(format!("worker {node}, iteration {iteration}: {cause}"));
            break;
        }
    }
    worker.work
}

/// `None` where they stay as they are.
fn conditions_of(iteration: usize) -> Option<Value> {
    let condition = |name, status, reason| object! { "type" => name, "status" => status, "reason" => reason };
    match iteration % 4 {
        0 => Some(list![condition("Ready", "True", "foo")]),
        1 => Some(list![condition("Ready", "False", "foo"), condition("DiskPressure", "True", "bar")]),
        _ => None,
    }
}

fn expect(what: &str, found: usize, expected: usize) -> io::Result<()> {
    match found == expected {
        true => Ok(()),
        false => Err(io::Error::other(format!("{what} is {found}, and should be {expected}"))),
    }
}

impl Worker<'_> {
    async fn check_in(&mut self, iteration: usize) -> io::Result<()> {
        if self.lists_all && iteration.is_multiple_of(ITERATIONS_PER_FULL_LIST) {
            self.session.accepted(Sort::List, Method::GET, nodes::PATH, None).await?;
        }
        let own = format!(
            "{}?fieldSelector=metadata.name%3D{}&resourceVersion=0",
            nodes::PATH,
            nodes::name(self.node)
        );
        let listed = wire::body(&self.session.accepted(Sort::FilteredList, Method::GET, &own, None).await?);
        expect("the number of items in its filtered list", listed["items"].items().len(), 1)?;

        let node =
            wire::body(&self.session.accepted(Sort::Get, Method::GET, &nodes::path(self.node), None).await?);
        expect("the number of its conditions", node.at("status.conditions").items().len(), self.conditions)?;
        self.report(node, conditions_of(iteration)).await
    }

    async fn report(&mut self, mut node: Value, conditions: Option<Value>) -> io::Result<()> {
        conditions.iter().for_each(|conditions| node["status"].set("conditions", conditions));
        let path = format!("{}/status", nodes::path(self.node));
        let answer = self.session.timed(Sort::Put, Method::PUT, &path, Some(&node)).await?;
        if answer.code == StatusCode::CONFLICT {
            self.work.conflicts += 1;
            return Ok(());
        }
        let written = wire::body(&answer.accepted()?).revision();
        self.conditions = node.at("status.conditions").items().len();
        if written == node.revision() {
            return Ok(());
        }
        self.work = self.work.and(Work { changes: 1, last_revision: written, conflicts: 0 });
        conditions
            .map(drop)
            .ok_or_else(|| io::Error::other("a write that changed nothing made a new version"))
    }
}

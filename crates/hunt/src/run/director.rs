//! The gateway's rule in a run: it recognises the requests that the plan names, and hands them over, held.

use std::collections::VecDeque;
use std::sync::Arc;

use futures::future::BoxFuture;
use parking_lot::Mutex;
use shakedown_gateway::{Call, Hold, Rule, Upstream, Verdict};
use shakedown_objects::route::{RequestId, Verb};

use crate::history::{Entry, Journal};
use crate::plan::{Disturbance, Plan};
use crate::trigger::{Request, Sighting};

/// A request that has met its disturbance, and waits for the run to decide its fate.
pub(super) struct Strike {
    pub disturbance: usize,
    pub request: RequestId,
    pub hold: Hold,
}

enum Stage {
    /// Counts the requests like its own that have passed.
    Armed {
        passed: usize,
    },
    /// Its request is with the server.
    AwaitingAnswer(RequestId),
    Spent,
}

pub(super) struct Director {
    journal: Arc<Journal>,
    plan: Vec<Disturbance>,
    stages: Mutex<Vec<Stage>>,
    strikes: Mutex<VecDeque<Strike>>,
}

impl Director {
    pub fn new(plan: &Plan, journal: Arc<Journal>) -> Self {
        let stages = plan.0.iter().map(|_| Stage::Armed { passed: 0 }).collect();
        Director { journal, plan: plan.0.clone(), stages: Mutex::new(stages), strikes: Mutex::default() }
    }

    pub fn next_strike(&self) -> Option<Strike> {
        self.strikes.lock().pop_front()
    }

    fn strike(&self, disturbance: usize, request: RequestId) -> Verdict {
        let (hold, verdict) = Hold::new();
        self.strikes.lock().push_back(Strike { disturbance, request, hold });
        self.journal.write(Entry::Struck { disturbance });
        verdict
    }

    /// What a request is about to do, if a disturbance is looking for its like. A dry run tells that of a write.
    async fn sight(&self, call: &Call, upstream: &Upstream) -> Option<Sighting> {
        let (request, step) = (Request::of(call)?, self.journal.read().step());
        let looks_for_it = |(disturbance, stage): (&Disturbance, &Stage)| {
            matches!(stage, Stage::Armed { .. })
                && disturbance.at.after_step == step
                && disturbance.at.request == request
        };
        if !self.plan.iter().zip(&*self.stages.lock()).any(looks_for_it) {
            return None;
        }
        let (before, after) = match request.verb {
            Verb::Get | Verb::List | Verb::Watch => {
                return Some(Sighting::of_read(request, call, &self.journal.read()));
            }
            Verb::Create => (None, Some(upstream.dry_run(call).await?)),
            Verb::Update | Verb::Patch => (upstream.current(call).await, Some(upstream.dry_run(call).await?)),
            Verb::Delete => {
                (Some(upstream.current(call).await.filter(|object| !object.is_being_deleted())?), None)
            }
            Verb::DeleteCollection => (None, None),
        };
        Sighting::of_write(request, step, before.as_ref(), after.as_ref())
    }
}

impl Rule for Director {
    fn before<'a>(&'a self, call: &'a Call, upstream: &'a Upstream) -> BoxFuture<'a, Verdict> {
        Box::pin(async move {
            let Some(sighting) = self.sight(call, upstream).await else { return Verdict::Pass };
            let mut stages = self.stages.lock();
            for (position, (disturbance, stage)) in self.plan.iter().zip(stages.iter_mut()).enumerate() {
                let Stage::Armed { passed } = stage else { continue };
                if !disturbance.at.fires(&sighting, passed) {
                    continue;
                }
                if disturbance.fault.strikes_the_answer() {
                    *stage = Stage::AwaitingAnswer(call.id);
                } else {
                    *stage = Stage::Spent;
                    return self.strike(position, call.id);
                }
            }
            Verdict::Pass
        })
    }

    fn after(&self, call: &Call) -> Verdict {
        let mut stages = self.stages.lock();
        let waiting = stages
            .iter()
            .position(|stage| matches!(stage, Stage::AwaitingAnswer(request) if *request == call.id));
        waiting.map_or(Verdict::Pass, |position| {
            stages[position] = Stage::Spent;
            self.strike(position, call.id)
        })
    }
}

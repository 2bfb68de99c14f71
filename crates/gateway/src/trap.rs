//! Lying in wait for one request, to fail it or to hold it.

use std::sync::Arc;

use tokio::sync::oneshot;

use crate::{Call, Hold, Verdict};

/// Springs once. The rule is not asked about that moment of that request.
pub struct Trap {
    /// It must not call the gateway.
    pub covers: Box<dyn Fn(&Call) -> bool + Send>,
    pub moment: Moment,
    /// How many such requests are still to pass first.
    pub spared: usize,
    pub action: Action,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Moment {
    BeforeServer,
    BeforeReply,
}

pub enum Action {
    /// Hands the request over. Dropping the receiver takes the trap away.
    Hold(oneshot::Sender<(Arc<Call>, Hold)>),
    /// Answers with this HTTP status.
    Fail(u16),
}

/// The earliest that is due takes the request.
pub(crate) fn spring(traps: &mut Vec<Trap>, moment: Moment, call: &Arc<Call>) -> Option<Verdict> {
    traps.retain(|trap| !matches!(&trap.action, Action::Hold(owner) if owner.is_closed()));
    let mut due = None;
    for (position, trap) in traps.iter_mut().enumerate() {
        if trap.moment == moment && (trap.covers)(call) {
            match trap.spared {
                0 => due = due.or(Some(position)),
                _ => trap.spared -= 1,
            }
        }
    }
    Some(match traps.remove(due?).action {
        Action::Fail(code) => Verdict::Fail(code),
        Action::Hold(owner) => {
            let (hold, verdict) = Hold::new();
            // If its owner has just lost interest, the hold is dropped and the request passes.
            let _ = owner.send((call.clone(), hold));
            verdict
        }
    })
}

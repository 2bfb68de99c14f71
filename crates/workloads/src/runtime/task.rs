//! What a spawned task inherits.

use shakedown_clock::Clock;
use shakedown_objects::Features;

/// Gives work the clock and the version of the cluster whose code calls this.
pub(crate) fn in_this_cluster<F: Future>(work: F) -> impl Future<Output = F::Output> {
    Features::current().scope(Clock::current().scope(work))
}

//! Cutting a plan down to the faults that matter.

use crate::plan::Plan;

/// Takes faults out one at a time, for as long as `shows_it` gives something. Gives the last of that.
pub(crate) async fn shrink<T, E>(
    plan: &Plan,
    shows_it: impl AsyncFn(Plan) -> Result<Option<T>, E>,
) -> Result<Option<T>, E> {
    let (mut untried, mut simplest) = (Vec::from_iter(plan.simpler()), None);
    untried.reverse();
    while let Some(simpler) = untried.pop() {
        if let Some(shown) = shows_it(simpler.clone()).await? {
            (untried, simplest) =
                (Vec::from_iter(simpler.simpler()).into_iter().rev().collect(), Some(shown));
        }
    }
    Ok(simplest)
}

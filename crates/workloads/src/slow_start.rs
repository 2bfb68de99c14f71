//! Many writes in growing batches, so that a refusal which would meet them all is met by few.

use std::ops::Range;

use futures::future::join_all;

const LARGEST_BATCH: usize = 500;

/// Cuts `0..count` into ranges of 1, 2, 4 and so on.
pub(crate) fn batches(count: usize) -> impl Iterator<Item = Range<usize>> {
    let (mut start, mut size) = (0, 1);
    std::iter::from_fn(move || {
        let batch = start..count.min(start + size);
        (start, size) = (batch.end, LARGEST_BATCH.min(size * 2));
        (!batch.is_empty()).then_some(batch)
    })
}

/// Runs jobs concurrently, each to its end, and gives all their errors in the order of the jobs.
pub(crate) fn together<E, F>(jobs: Vec<F>) -> impl Future<Output = Result<(), Vec<E>>>
where
    F: Future<Output = Result<(), E>>,
{
    let outcomes = join_all(jobs);
    async {
        let errors: Vec<E> = outcomes.await.into_iter().filter_map(Result::err).collect();
        if errors.is_empty() { Ok(()) } else { Err(errors) }
    }
}

/// Runs `job` for each of `0..count`, batch by batch. No batch starts after one in which a job has failed.
pub(crate) async fn slow_start<E, F>(count: usize, job: impl Fn(usize) -> F) -> Result<(), Vec<E>>
where
    F: Future<Output = Result<(), E>>,
{
    for batch in batches(count) {
        together(batch.map(&job).collect()).await?;
    }
    Ok(())
}

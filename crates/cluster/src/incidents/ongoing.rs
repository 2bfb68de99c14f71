//! An incident that has begun, and how it ends.

use futures::future::{BoxFuture, FutureExt};

/// Dropping it lifts what needs no request. A finalizer or a cordon stays unless it is [ended](Ongoing::end).
pub struct Ongoing {
    lift: Option<Box<dyn FnOnce() + Send>>,
    last_writes: Option<BoxFuture<'static, ()>>,
}

impl Ongoing {
    /// A write that fails for a passing reason is tried again in the background, for some minutes of the
    /// cluster's clock.
    pub async fn end(mut self) {
        let last_writes = self.last_writes.take();
        drop(self);
        if let Some(last_writes) = last_writes {
            last_writes.await;
        }
    }

    /// One that has nothing to take back.
    pub(super) fn done() -> Self {
        Ongoing { lift: None, last_writes: None }
    }

    pub(super) fn lifted_by(lift: impl FnOnce() + Send + 'static) -> Self {
        Ongoing { lift: Some(Box::new(lift)), last_writes: None }
    }

    pub(super) fn while_holding(guard: impl Send + 'static) -> Self {
        Ongoing::lifted_by(move || drop(guard))
    }

    pub(super) fn ended_by(mut self, last_writes: impl Future<Output = ()> + Send + 'static) -> Self {
        self.last_writes = Some(last_writes.boxed());
        self
    }
}

impl Drop for Ongoing {
    fn drop(&mut self) {
        if let Some(lift) = self.lift.take() {
            lift();
        }
    }
}

impl std::fmt::Debug for Ongoing {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Ongoing").finish_non_exhaustive()
    }
}

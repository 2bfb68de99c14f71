//! Work in namespaces that the calling thread must not be left in.

use std::io;

/// What a program takes for the machine that it runs on.
pub trait Machine: Sync {
    /// Moves this thread there for good.
    fn enter(&self) -> io::Result<()>;
}

/// The programs that `start` starts are on that machine.
pub(crate) fn within<T: Send>(
    machine: &dyn Machine,
    start: impl FnOnce() -> io::Result<T> + Send,
) -> io::Result<T> {
    on_another_thread(|| machine.enter().and_then(|()| start()))
}

/// The namespaces that `work` enters are left behind with its thread.
pub(super) fn on_another_thread<T: Send>(work: impl FnOnce() -> io::Result<T> + Send) -> io::Result<T> {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().spawn_scoped(scope, work)?;
        thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

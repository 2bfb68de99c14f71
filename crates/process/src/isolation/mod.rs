//! Networks and folders that only some programs see, made of Linux's namespaces.
//!
//! Namespaces belong to threads. A socket stays in the network in which it was made, and threads and programs start
//! in the namespaces of the thread that starts them.

mod folder;
mod host;
mod rights;

use std::fs::File;
use std::io;
use std::sync::{Arc, LazyLock};

use shakedown_system::namespaces;

pub use folder::PrivateFolder;
pub use host::Host;
pub use rights::{restart_with_rights, resume};

/// A network with nothing but a loopback of its own. It lasts as long as anything uses it.
#[derive(Clone)]
pub struct Network(Arc<File>);

impl Network {
    pub fn create() -> io::Result<Network> {
        on_another_thread(|| {
            namespaces::enter_new_network()?;
            Network::current()
        })
    }

    fn current() -> io::Result<Network> {
        Ok(Network(namespaces::current_network()?.into()))
    }

    /// Moves this thread into it.
    pub fn enter(&self) -> io::Result<()> {
        namespaces::enter_network(&self.0)
    }

    /// Makes sockets or starts programs in it, from a thread that is in another created network.
    pub fn within<T>(&self, work: impl FnOnce() -> T) -> io::Result<T> {
        let home = Network::current()?;
        self.enter()?;
        let done = work();
        home.enter().map(|()| done)
    }
}

/// Why this process cannot have private networks and folders, if it cannot.
pub fn obstacle() -> Option<&'static io::Error> {
    static OBSTACLE: LazyLock<Option<io::Error>> = LazyLock::new(|| {
        Network::create().and_then(|_| on_another_thread(namespaces::enter_new_mounts)).err()
    });
    OBSTACLE.as_ref()
}

/// The namespaces that `work` enters are left behind with its thread.
fn on_another_thread<T: Send>(work: impl FnOnce() -> io::Result<T> + Send) -> io::Result<T> {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().spawn_scoped(scope, work)?;
        thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

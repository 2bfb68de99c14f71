//! Networks and folders that only some programs see, made of Linux's namespaces.
//!
//! Namespaces belong to threads. A socket stays in the network in which it was made, and threads and programs start
//! in the namespaces of the thread that starts them.

mod folder;
mod host;
mod rights;
mod root;
mod thread;

use std::fs::File;
use std::io;
use std::sync::{Arc, LazyLock};

use shakedown_system::namespaces;

pub use folder::PrivateFolder;
pub use host::Host;
pub use rights::{restart_with_rights, resume};
pub use root::{Root, RootPlan};
pub use thread::Machine;
use thread::on_another_thread;
pub(crate) use thread::within;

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

    /// That of this thread.
    pub fn current() -> io::Result<Network> {
        Ok(Network(namespaces::current_network()?.into()))
    }

    pub fn handle(&self) -> &File {
        &self.0
    }

    /// Moves this thread into it.
    pub fn enter(&self) -> io::Result<()> {
        namespaces::enter(&self.0)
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

//! What a program takes for its machine: a name, and folders that only it sees.

use std::path::{Path, PathBuf};
use std::{fs, io};

use shakedown_system::namespaces;

use super::{PrivateFolder, on_another_thread};

const HOSTS: &str = "/etc/hosts";

pub struct Host<'a> {
    pub name: String,
    /// Where its `/etc/hosts` is kept. As in a pod, the name resolves, or a JVM would ask DNS for it as it starts.
    pub hosts_file: PathBuf,
    pub folders: Vec<&'a PrivateFolder>,
}

impl Host<'_> {
    /// The programs that `start` starts are on this host.
    pub(crate) fn within<T: Send>(&self, start: impl FnOnce() -> io::Result<T> + Send) -> io::Result<T> {
        on_another_thread(|| {
            namespaces::enter_new_host(&self.name)?;
            namespaces::enter_new_mounts()?;
            // A mount needs a file to cover.
            if let Ok(known) = fs::read_to_string(HOSTS) {
                fs::write(&self.hosts_file, format!("{known}\n127.0.0.1 {}\n", self.name))?;
                namespaces::bind(&self.hosts_file, Path::new(HOSTS))?;
            }
            self.folders.iter().try_for_each(|folder| folder.show())?;
            start()
        })
    }
}

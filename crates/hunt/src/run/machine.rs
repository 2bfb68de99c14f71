//! What a program of the run's own network takes for its machine.

use std::path::Path;
use std::{fs, io};

use shakedown_pods::{Mount, name_files};
use shakedown_process::isolation::{Host, Machine, PrivateFolder, Root, RootPlan};

const HOSTS: &str = "/etc/hosts";

pub(super) struct Furnishing<'a> {
    pub host_name: String,
    /// With this, it asks the cluster's DNS as a pod of that namespace would.
    pub namespace: Option<&'a str>,
    /// The start of the paths at which its files are kept.
    pub store: &'a Path,
    /// Each with the path at which it shows.
    pub folders: Vec<(&'a Path, &'a PrivateFolder)>,
    /// The volumes of its Deployment.
    pub volumes: Vec<Mount>,
}

impl<'a> Furnishing<'a> {
    /// Only for volumes does it get a root of its own, since the paths of its files then look strange to build tools.
    pub fn machine(self) -> io::Result<Box<dyn Machine + 'a>> {
        let Furnishing { host_name, namespace, store, folders, mut volumes } = self;
        // As in a pod, its name resolves, or a JVM would ask DNS for it as it starts.
        let hosts =
            (HOSTS, format!("{}\n127.0.0.1 {host_name}\n", fs::read_to_string(HOSTS).unwrap_or_default()));
        let files = namespace.into_iter().flat_map(name_files).chain([hosts]).collect();
        if volumes.is_empty() {
            let folders = folders.into_iter().map(|(_, folder)| folder).collect();
            return Ok(Box::new(Host { name: host_name, files, store: store.to_owned(), folders }));
        }
        for (path, folder) in folders {
            if volumes.iter().all(|(taken, ..)| taken != path) {
                volumes.push((path.to_owned(), folder.contents().to_owned(), false));
            }
        }
        let top = store.with_extension("root");
        fs::create_dir_all(&top)?;
        let plan = RootPlan { host_name, is_writable: true, files, mounts: volumes, ..RootPlan::default() };
        Ok(Box::new(Root::create(&plan, &top)?))
    }
}

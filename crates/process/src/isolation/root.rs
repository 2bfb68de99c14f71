//! A root folder of one's own, in which the machine's files show and volumes can be mounted at any path.
//!
//! It is in memory, and holds links to the machine's folders. A folder that is to take new files is made in the same way.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::{FileTypeExt, symlink};
use std::path::{Component, Path, PathBuf};

use shakedown_system::namespaces;

use super::thread::{Machine, on_another_thread};

const MACHINE: &str = ".machine";

#[derive(Default)]
pub struct RootPlan {
    pub host_name: String,
    /// Whether the machine's own files can be changed.
    pub is_writable: bool,
    /// These take new files, which nobody else sees.
    pub open: Vec<PathBuf>,
    /// So do these, and they show nothing of the machine's but the ways to what is `needed`.
    pub empty: Vec<PathBuf>,
    pub needed: Vec<PathBuf>,
    /// Each path with its text.
    pub files: Vec<(&'static str, String)>,
    /// Each path with the file or folder of the machine's that shows there, and whether it is read-only.
    pub mounts: Vec<(PathBuf, PathBuf, bool)>,
}

/// It goes with the last program in it, and has the network of the thread that has made it.
pub struct Root {
    namespaces: Vec<File>,
    top: PathBuf,
}

impl Root {
    /// Where a file of the machine's shows, whatever is mounted.
    pub fn path_of(file: &Path) -> PathBuf {
        Path::new("/").join(MACHINE).join(file.strip_prefix("/").unwrap_or(file))
    }

    /// `top` is an empty folder, which stays so for everyone else.
    pub fn create(plan: &RootPlan, top: &Path) -> io::Result<Root> {
        on_another_thread(|| {
            namespaces::enter_new_host(&plan.host_name)?;
            namespaces::enter_new_mounts()?;
            namespaces::mount_empty(top)?;
            Builder { plan, top }.build()?;
            Ok(Root { namespaces: namespaces::current_machine()?, top: top.to_owned() })
        })
    }
}

impl Machine for Root {
    fn enter(&self) -> io::Result<()> {
        namespaces::enter_machine(&self.namespaces, &self.top)
    }
}

struct Builder<'a> {
    plan: &'a RootPlan,
    top: &'a Path,
}

/// A path with no way up or back to the top.
fn downwards(path: &Path) -> PathBuf {
    path.components().filter(|part| matches!(part, Component::Normal(_))).collect()
}

impl Builder<'_> {
    fn build(&self) -> io::Result<()> {
        let (RootPlan { is_writable, open, empty, files, mounts, .. }, machine) =
            (self.plan, self.top.join(MACHINE));
        fs::create_dir(&machine)?;
        namespaces::bind(Path::new("/"), &machine)?;
        if !is_writable {
            namespaces::make_read_only(&machine)?;
        }
        self.link_entries(Path::new(""))?;
        ["/dev", "/proc"].map(Path::new).iter().try_for_each(|own| self.mount(own, own))?;
        empty.iter().try_for_each(|folder| self.open(&downwards(folder)))?;
        files.iter().try_for_each(|(path, text)| fs::write(self.clear(Path::new(path))?, text))?;
        let mut mounts = Vec::from_iter(mounts);
        mounts.sort_by_key(|(path, ..)| path.components().count());
        mounts.iter().try_for_each(|(path, source, _)| self.mount(path, source))?;
        open.iter().try_for_each(|folder| self.open(&downwards(folder)))?;
        // Only now, since a mount inside another needs a place there.
        let mut read_only = mounts.iter().filter(|(.., is_read_only)| *is_read_only);
        read_only.try_for_each(|(path, ..)| namespaces::make_read_only(&self.top.join(downwards(path))))
    }

    /// Makes a real folder of each on the way there.
    fn open(&self, folder: &Path) -> io::Result<()> {
        let Some(parent) = folder.parent() else { return Ok(()) };
        self.open(parent)?;
        let own = self.top.join(folder);
        if own.is_symlink() {
            fs::remove_file(&own)?;
        }
        if own.is_dir() { Ok(()) } else { fs::create_dir(own).and_then(|()| self.link_entries(folder)) }
    }

    fn link_entries(&self, folder: &Path) -> io::Result<()> {
        let (original, RootPlan { empty, needed, .. }) = (Path::new("/").join(folder), self.plan);
        let shows_all = !empty.contains(&original);
        // A folder that cannot be listed can still be passed through.
        let listed = fs::read_dir(&original).into_iter().flatten().flatten().filter(|_| shows_all);
        let listed = listed.filter(|entry| entry.file_type().is_ok_and(|kind| !kind.is_socket()));
        let ways = needed.iter().filter_map(|path| path.strip_prefix(&original).ok()?.iter().next());
        for name in listed.map(|entry| entry.file_name()).chain(ways.map(ToOwned::to_owned)) {
            match symlink(Root::path_of(&folder.join(&name)), self.top.join(folder).join(name)) {
                Err(error) if error.kind() != io::ErrorKind::AlreadyExists => return Err(error),
                _ => {}
            }
        }
        Ok(())
    }

    /// Gives the place for a path, with no link left there.
    fn clear(&self, path: &Path) -> io::Result<PathBuf> {
        let (path, mut own) = (downwards(path), self.top.to_owned());
        self.open(path.parent().ok_or_else(|| io::Error::other("nothing can be mounted at /"))?)?;
        own.push(path);
        if own.is_symlink() { fs::remove_file(&own).map(|()| own) } else { Ok(own) }
    }

    fn mount(&self, path: &Path, source: &Path) -> io::Result<()> {
        let own = self.clear(path)?;
        match source.is_dir() {
            true => fs::create_dir_all(&own)?,
            false if own.exists() => {}
            false => drop(File::create(&own)?),
        }
        namespaces::bind(source, &own)
    }
}

//! A folder that only one program sees, at a path that the machine need not have.

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::{fs, io};

use shakedown_system::namespaces;

/// Where the program finds what the machine has in the covered folder.
const UNCOVERED: &str = ".machine";

/// A mount needs a folder to cover, and making one would change the machine. So this covers the nearest folder
/// that exists, with a stand-in that links to all that is in there.
pub struct PrivateFolder {
    covered: PathBuf,
    stand_in: PathBuf,
    contents: PathBuf,
}

impl PrivateFolder {
    /// An empty folder that will be seen at `path`. It is kept in `store`, which is made, and is the caller's to remove.
    pub fn create(path: &Path, store: PathBuf) -> io::Result<PrivateFolder> {
        let nearest = path.ancestors().find(|folder| folder.is_dir()).ok_or(io::ErrorKind::NotFound)?;
        let missing = path.strip_prefix(nearest).map_err(io::Error::other)?;
        let contents = store.join(missing);
        fs::create_dir_all(&contents)?;
        if nearest != path {
            fs::create_dir(store.join(UNCOVERED))?;
            for entry in fs::read_dir(nearest)? {
                let name = entry?.file_name();
                if name != UNCOVERED && !missing.starts_with(&name) {
                    symlink(Path::new(UNCOVERED).join(&name), store.join(name))?;
                }
            }
        }
        Ok(PrivateFolder { covered: nearest.canonicalize()?, stand_in: store, contents })
    }

    /// Where to put its files.
    pub fn contents(&self) -> &Path {
        &self.contents
    }

    /// For a thread that has mounts of its own.
    pub(super) fn show(&self) -> io::Result<()> {
        let explain = |error| format!("cannot give it a private {}: {error}", self.covered.display());
        self.mount().map_err(|error| io::Error::other(explain(error)))
    }

    fn mount(&self) -> io::Result<()> {
        if self.contents != self.stand_in {
            namespaces::bind(&self.covered, &self.stand_in.join(UNCOVERED))?;
        }
        namespaces::bind(&self.stand_in, &self.covered)
    }
}

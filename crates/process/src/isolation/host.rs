//! This machine under another name, with a few files and folders that only one program sees.

use std::path::{Path, PathBuf};
use std::{fs, io};

use shakedown_system::namespaces;

use super::folder::PrivateFolder;
use super::thread::Machine;

pub struct Host<'a> {
    pub name: String,
    /// Each path with its text. One that the machine lacks stays missing, since a mount needs a file to cover.
    pub files: Vec<(&'static str, String)>,
    /// The start of the paths at which those are kept.
    pub store: PathBuf,
    pub folders: Vec<&'a PrivateFolder>,
}

impl Machine for Host<'_> {
    fn enter(&self) -> io::Result<()> {
        namespaces::enter_new_host(&self.name)?;
        namespaces::enter_new_mounts()?;
        for (number, (path, text)) in
            self.files.iter().filter(|(path, _)| Path::new(path).exists()).enumerate()
        {
            let kept = self.store.with_extension(number.to_string());
            fs::write(&kept, text)?;
            namespaces::bind(&kept, Path::new(path))?;
        }
        self.folders.iter().try_for_each(|folder| folder.show())
    }
}

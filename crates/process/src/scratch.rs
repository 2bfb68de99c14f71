//! Temporary folders that do not outlive this process, however it ends.

use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use crate::watchdog;

/// A folder for a program's credentials, which no other user can enter.
pub struct ScratchFolder(PathBuf);

impl ScratchFolder {
    pub fn create() -> io::Result<ScratchFolder> {
        let made = tempfile::Builder::new()
            .prefix("shakedown-")
            .permissions(Permissions::from_mode(0o700))
            .tempdir();
        let folder = ScratchFolder(made?.keep());
        watchdog::tell('+', &folder.word()).map(|()| folder)
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    /// In octal escapes, since a path may hold spaces and line breaks.
    fn word(&self) -> String {
        self.0.as_os_str().as_encoded_bytes().iter().map(|byte| format!("\\0{byte:03o}")).collect()
    }
}

impl Drop for ScratchFolder {
    fn drop(&mut self) {
        // If a program has left read-only folders in it, as Go does, the watchdog removes it in the end.
        if fs::remove_dir_all(&self.0).is_ok() {
            let _ = watchdog::tell('-', &self.word());
        }
    }
}

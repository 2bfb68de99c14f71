//! The files that a hunt leaves. Each one in JSON has a `version`.

use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::{fs, io};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::model::error::{Error, Place, Result};

pub(crate) fn write(path: &Path, contents: &impl Serialize) -> Result<()> {
    let json = serde_json::to_string_pretty(contents).map_err(io::Error::from);
    write_whole(path, &(json.map_err(Error::machine(format_args!("write {}", path.display())))? + "\n"))
}

/// Makes the folder if need be. A reader sees the whole file or none.
pub fn write_whole(path: &Path, contents: &str) -> Result<()> {
    let write = || {
        let folder = path.parent().unwrap_or(path);
        fs::create_dir_all(folder)?;
        // The umask decides who may read it, as for any other file.
        let mut partial =
            tempfile::Builder::new().permissions(fs::Permissions::from_mode(0o666)).tempfile_in(folder)?;
        partial.write_all(contents.as_bytes())?;
        partial.persist(path).map(drop).map_err(io::Error::from)
    };
    write().map_err(Error::machine(format_args!("write {}", path.display())))
}

/// Removes an earlier job's results, which must not pass for those of one that fails.
pub fn remove_stale(path: &Path) -> Result<()> {
    // Shards that share a folder may both be at it.
    let removed = fs::remove_file(path).or_else(|error| if path.exists() { Err(error) } else { Ok(()) });
    removed.map_err(Error::machine(format_args!("remove {}", path.display())))
}

/// `noun` says what the file should be: `a finding`.
pub(crate) fn read(path: &Path, noun: &str, known_version: u64) -> Result<Value> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u64,
    }
    let place = Place::file(path);
    let text =
        fs::read_to_string(path).map_err(|error| place.mistake(format_args!("cannot be read: {error}")))?;
    let json = serde_json::from_str(text.trim_start_matches('\u{feff}'))
        .map_err(|error| place.mistake(format_args!("this is not {noun}: {error}")))?;
    let Versioned { version } = parse(path, noun, &json)?;
    if version != known_version {
        return Err(place.mistake(format_args!(
            "version {version} is not known; this shakedown reads version {known_version}"
        )));
    }
    Ok(json)
}

pub(crate) fn parse<'a, T: Deserialize<'a>>(path: &Path, noun: &str, json: &'a Value) -> Result<T> {
    serde_path_to_error::deserialize(json)
        .map_err(|error| Place::file(path).mistake(format_args!("this is not {noun}: {error}")))
}

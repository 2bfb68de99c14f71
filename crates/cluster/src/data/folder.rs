//! The files of a data folder, and the records in them. docs/cluster.md describes the format.

use std::fs::{self, DirBuilder, File, OpenOptions, TryLockError};
use std::io;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use shakedown_apiserver::{Archive, Contents, Write};
use shakedown_objects::{Value, json};

use super::database::{self, Changes, Database, Records};
use super::settings::Settings;

const FORMAT: &str = "1";
const DATABASE: &str = "cluster.redb";

const VERSION: &str = "version";
const SETTINGS: &str = "settings";
const REVISION: &str = "revision";
const SIGNING_KEY: &str = "signing key";
const OBJECT: &str = "object ";

/// No other process has it while this lives.
pub(super) struct Folder {
    path: PathBuf,
    _lock: File,
}

/// The files hold keys and Secrets.
fn private() -> OpenOptions {
    File::options().read(true).write(true).mode(0o600).clone()
}

fn record_of(collection: &str, object: &Value) -> String {
    format!("{OBJECT}{collection} {}/{}", object.namespace(), object.name())
}

fn changes<const N: usize>(records: [(&str, Vec<u8>); N]) -> Changes {
    records.into_iter().map(|(name, contents)| (name.to_owned(), Some(contents))).collect()
}

impl Folder {
    pub fn lock(path: &Path) -> io::Result<Folder> {
        DirBuilder::new().recursive(true).mode(0o700).create(path)?;
        let lock = private().create(true).open(path.join("lock"))?;
        match lock.try_lock() {
            Ok(()) => Ok(Folder { path: path.to_owned(), _lock: lock }),
            Err(TryLockError::WouldBlock) => Err(io::Error::other("another server is using this folder")),
            Err(TryLockError::Error(error)) => Err(error),
        }
    }

    /// `None` if it holds no cluster yet. Nothing is written.
    pub fn read(&self) -> io::Result<Option<(Settings, Contents)>> {
        let damaged =
            |cause| io::Error::other(format!("{DATABASE} is damaged, and was left as it is: {cause}"));
        let records = match database::read(&self.path.join(DATABASE)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            records => records?.map_err(damaged)?,
        };
        let format = String::from_utf8_lossy(records.get(VERSION).map_or(&[][..], Vec::as_slice));
        if format != FORMAT {
            let cause = format!("its format {format} is not known; this shakedown reads format {FORMAT}");
            return Err(io::Error::other(cause));
        }
        parsed(&records).map(Some).ok_or_else(|| damaged("a record is missing or malformed".to_owned()))
    }

    /// The database appears, or replaces the old one, whole or not at all.
    pub fn create(&self, settings: &Settings, contents: &Contents) -> io::Result<()> {
        let mut all = changes([
            (VERSION, FORMAT.into()),
            (SETTINGS, json::to_bytes(&settings.to_value())),
            (REVISION, contents.revision.to_string().into()),
            (SIGNING_KEY, contents.signing_key.clone()),
        ]);
        for (collection, object) in &contents.objects {
            all.insert(record_of(collection, object), Some(json::to_bytes(object)));
        }
        let partial = self.path.join(DATABASE).with_extension("partial");
        let written = private().create(true).truncate(true).open(&partial).and_then(Database::open);
        written.and_then(|database| database.commit(&all)).inspect_err(|_| _ = fs::remove_file(&partial))?;
        fs::rename(partial, self.path.join(DATABASE))?;
        File::open(&self.path)?.sync_all()
    }

    /// The settings go with the next write, so that a server can start on a full disk.
    pub fn into_archive(self, settings: &Settings) -> io::Result<Keeper> {
        let owed = changes([(SETTINGS, json::to_bytes(&settings.to_value()))]);
        Ok(Keeper { database: Some(self.open()?), folder: self, owed })
    }

    fn open(&self) -> io::Result<Database> {
        Database::open(private().open(self.path.join(DATABASE))?)
    }
}

fn parsed(records: &Records) -> Option<(Settings, Contents)> {
    let mut objects = Vec::new();
    for (name, contents) in records {
        if let Some(place) = name.strip_prefix(OBJECT) {
            objects.push((place.split_once(' ')?.0.into(), json::parse_own(contents).ok()?));
        }
    }
    let revision = str::from_utf8(records.get(REVISION)?).ok()?.parse().ok()?;
    let settings = Settings::of(&json::parse(records.get(SETTINGS)?).ok()?)?;
    Some((settings, Contents { revision, objects, signing_key: records.get(SIGNING_KEY)?.clone() }))
}

pub(super) struct Keeper {
    /// `None` after a failure, which leaves it unusable until it is opened again.
    database: Option<Database>,
    folder: Folder,
    /// Goes with the next write. A write that failed may be on the disk all the same, and is undone in this way.
    owed: Changes,
}

impl Archive for Keeper {
    fn keep(&mut self, Write { revision, collection, before, after }: &Write) -> io::Result<()> {
        let record = record_of(collection, after.or(*before).expect("a write has an object"));
        let mut all = self.owed.clone();
        all.insert(REVISION.to_owned(), Some(revision.to_string().into()));
        all.insert(record.clone(), after.map(json::to_bytes));

        let failed = |error| io::Error::other(format!("cannot write to the data folder: {error}"));
        let database = self.database.take().map_or_else(|| self.folder.open(), Ok).map_err(failed)?;
        if let Err(error) = database.commit(&all) {
            self.owed.insert(record, before.map(json::to_bytes));
            return Err(failed(error));
        }
        (self.database, self.owed) = (Some(database), Changes::new());
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_later_format_is_refused_by_its_number() {
        let temporary = tempfile::tempdir().unwrap();
        let folder = Folder::lock(temporary.path()).unwrap();
        let file = private().create(true).open(temporary.path().join(DATABASE)).unwrap();
        Database::open(file).unwrap().commit(&changes([(VERSION, "2".into())])).unwrap();
        let refusal = folder.read().err().unwrap().to_string();
        assert_eq!(refusal, "its format 2 is not known; this shakedown reads format 1");
    }
}

//! The project's files. Paths are relative to its folder, and lists come with the likeliest files first.

use std::fs;
use std::path::{Path, PathBuf};

use shakedown_objects::Value;

use crate::{Error, Result, quoted};

/// Other people's code, and what builds leave.
const NOT_THE_PROJECT: [&str; 5] = ["vendor", "node_modules", "target", "third_party", "site-packages"];
/// Folders whose contents are not what the project ships.
const ASIDE: [&str; 16] = [
    "test",
    "tests",
    "testdata",
    "testing",
    "e2e",
    "fixtures",
    "conformance",
    "hack",
    "tools",
    "scripts",
    "dev",
    "docs",
    "site",
    "website",
    "design",
    "bundle",
];
const PAGES: [&str; 3] = [".md", ".mdx", ".rst"];
const SAMPLES: [&str; 3] = ["sample", "example", "demo"];

pub(crate) struct Tree {
    pub folder: PathBuf,
    pub files: Vec<String>,
    pub manifests: Vec<ManifestFile>,
    /// One for each block of code on a page.
    quoted: Vec<ManifestFile>,
    /// Files that look like manifests and cannot be read: their text, and why.
    broken: Vec<(String, String)>,
}

pub(crate) struct ManifestFile {
    pub path: String,
    pub objects: Vec<Value>,
}

impl Tree {
    pub fn read(folder: &Path) -> Result<Tree> {
        let (files, manifests, blocks, broken) = Default::default();
        let mut tree = Tree { folder: folder.to_owned(), files, manifests, quoted: blocks, broken };
        tree.walk("").map_err(|error| Error(format!("cannot read {}: {error}", folder.display())))?;
        tree.files.sort_by_cached_key(|path| {
            (is_aside(path), is_among_samples(path), !path.starts_with("config/"), depth(path), path.clone())
        });
        for path in tree.with_endings(&[".yaml", ".yml", ".json"]).map(str::to_owned).collect::<Vec<_>>() {
            let text = tree.text(&path).replace('\0', "");
            let is_a_scenario = text.contains("\ncontrollers:") && text.contains("\nsteps:");
            if !text.contains("apiVersion") || is_a_scenario {
                continue;
            }
            match shakedown_hunt::objects::in_file(&folder.join(&path)) {
                Ok(objects) => tree.manifests.push(ManifestFile { path, objects }),
                Err(_) if text.contains("{{") || file_name(&path).starts_with("kustomization.") => {}
                Err(error) => tree.broken.push((text, error.to_string())),
            }
        }
        let blocks = tree.with_endings(&PAGES).flat_map(|path| {
            Vec::from_iter(
                quoted::blocks(&tree.text(path))
                    .into_iter()
                    .map(|objects| ManifestFile { path: path.to_owned(), objects }),
            )
        });
        tree.quoted = blocks.collect();
        Ok(tree)
    }

    /// All that may hold a sample.
    pub fn with_samples(&self) -> impl Iterator<Item = &ManifestFile> {
        self.manifests.iter().chain(&self.quoted)
    }

    fn walk(&mut self, prefix: &str) -> std::io::Result<()> {
        for entry in fs::read_dir(self.folder.join(prefix))? {
            let entry = entry?;
            let Some(name) = entry.file_name().into_string().ok().filter(|name| !name.starts_with('.'))
            else {
                continue;
            };
            if !entry.file_type()?.is_dir() {
                self.files.extend(entry.path().is_file().then(|| format!("{prefix}{name}")));
            } else if !NOT_THE_PROJECT.contains(&&*name) && !entry.path().join("pyvenv.cfg").exists() {
                // A folder that is closed to the user holds nothing that a scenario could use.
                let _ = self.walk(&format!("{prefix}{name}/"));
            }
        }
        Ok(())
    }

    pub fn has(&self, path: &str) -> bool {
        self.folder.join(path).is_file()
    }

    /// For searching: what cannot be read is empty.
    pub fn text(&self, path: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.folder.join(path)).unwrap_or_default()).into_owned()
    }

    pub fn with_endings(&self, endings: &[&str]) -> impl Iterator<Item = &str> {
        self.files
            .iter()
            .map(String::as_str)
            .filter(|path| endings.iter().any(|ending| path.ends_with(ending)))
    }

    pub fn named(&self, names: &[&str]) -> impl Iterator<Item = &str> {
        self.files.iter().map(String::as_str).filter(|path| names.contains(&file_name(path)))
    }

    /// What says how the project's images are built and started.
    pub fn dockerfiles(&self) -> String {
        let is_one = |path: &&String| {
            !is_aside(path)
                && ["Dockerfile", "Containerfile"].iter().any(|name| file_name(path).contains(name))
        };
        self.files.iter().filter(is_one).map(|path| self.text(path)).collect::<Vec<_>>().join("\n")
    }

    /// Why the files that seem to hold this kind cannot be read.
    pub fn errors_about(&self, kind: &str) -> impl Iterator<Item = &str> {
        self.broken.iter().filter(move |(text, _)| text.contains(kind)).map(|(_, error)| error.as_str())
    }
}

pub(crate) fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

pub(crate) fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map_or(".", |(folder, _)| folder)
}

pub(crate) fn depth(path: &str) -> usize {
    path.matches('/').count()
}

pub(crate) fn is_a_page(path: &str) -> bool {
    PAGES.iter().any(|ending| path.ends_with(ending))
}

pub(crate) fn is_aside(path: &str) -> bool {
    folder_of(path).split('/').any(|folder| ASIDE.contains(&folder))
}

pub(crate) fn is_among_samples(path: &str) -> bool {
    let folder = folder_of(path).to_lowercase();
    SAMPLES.iter().any(|word| folder.contains(word))
}

/// Neither a test, a tool nor an example.
pub(crate) fn is_shipped(path: &str) -> bool {
    !is_aside(path) && !is_among_samples(path)
}

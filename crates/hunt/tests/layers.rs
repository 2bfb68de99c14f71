//! Imports run one way, and only the folders that run things can tell the time.

use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;

/// As the crate's own documentation lists them.
fn layers() -> Vec<Vec<&'static str>> {
    let listing = include_str!("../src/lib.rs").split("```").nth(1).unwrap().lines().skip(1);
    listing.map(|line| line.split_whitespace().skip(1).collect()).collect()
}

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files_in(&path) } else { vec![path] }).collect()
}

/// Each file's folder, path, and code without its comments.
fn sources() -> Vec<(String, PathBuf, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let read = |path: PathBuf| {
        let text = fs::read_to_string(&path).unwrap();
        let code =
            text.lines().filter(|line| !line.trim_start().starts_with("//")).collect::<Vec<_>>().join("\n");
        let path = path.strip_prefix(&root).unwrap().to_owned();
        (path.iter().next().unwrap().to_string_lossy().into_owned(), path, code)
    };
    files_in(&root).into_iter().map(read).filter(|(folder, ..)| folder != "lib.rs").collect()
}

#[test]
fn a_folder_imports_only_from_the_layers_below_it() {
    let (layers, import) = (layers(), Regex::new(r"\bcrate::(\w*)|super::super").unwrap());
    let layer_of = |folder: &str| layers.iter().position(|layer| layer.contains(&folder));
    for (folder, path, code) in sources() {
        let own = layer_of(&folder).unwrap_or_else(|| panic!("{folder} has no layer"));
        for found in import.captures_iter(&code) {
            let imported = found.get(1).map_or("", |folder| folder.as_str());
            assert!(
                imported == folder || layer_of(imported).is_some_and(|layer| layer < own),
                "{path:?} imports {}",
                &found[0]
            );
        }
    }
}

#[test]
fn only_runs_and_sessions_have_a_clock_a_socket_or_a_process() {
    let effect =
        Regex::new(r"\b(Instant|SystemTime|Timestamp::now|tokio|std::net|std::thread|shakedown_process)\b")
            .unwrap();
    for (_, path, code) in sources().iter().filter(|(folder, ..)| folder != "run" && folder != "session") {
        assert_eq!(effect.find(code).map(|found| found.as_str()), None, "{path:?}");
    }
}

//! What seeds are made of.

use std::fs;
use std::path::Path;

use shakedown_objects::{Value, yaml};

/// The files of one of the repository's folders that end so.
pub fn files(folder: &str, ending: &str) -> Vec<String> {
    let entries = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(folder));
    let mut paths: Vec<_> = entries.expect("the folder exists").flatten().map(|entry| entry.path()).collect();
    paths.retain(|path| path.to_string_lossy().ends_with(ending));
    paths.sort();
    paths.iter().map(|path| fs::read_to_string(path).expect("the file is text")).collect()
}

pub fn scenarios() -> Vec<String> {
    let folders = ["games/scenarios", "packages/scenarios", "hosted/scenarios", "websites"];
    folders.iter().flat_map(|folder| files(&format!("examples/{folder}"), ".yaml")).collect()
}

/// The steps of each parity case.
pub fn cases() -> Vec<Value> {
    let filled = |text: String| text.replace("${ns}", "default").replace("${id}", "a");
    let suites = files("parity/cases", ".yaml")
        .into_iter()
        .map(|text| yaml::parse(&filled(text)).expect("it is YAML"));
    suites
        .flat_map(|suite| suite.items().iter().map(|case| case["steps"].clone()).collect::<Vec<_>>())
        .collect()
}

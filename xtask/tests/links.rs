//! Every link in the documentation leads to a file, and to a heading that it has.

use std::fs;
use std::path::Path;
use std::process::Command;

use regex::Regex;

/// As GitHub makes them.
fn anchors(page: &Path) -> Vec<String> {
    let text = fs::read_to_string(page).unwrap().to_lowercase();
    let headings =
        text.lines().filter(|line| line.starts_with('#')).map(|it| it.trim_start_matches(['#', ' ']));
    headings
        .map(|it| it.replace(' ', "-").replace(|it: char| !it.is_alphanumeric() && it != '-', ""))
        .collect()
}

#[test]
fn no_link_is_broken() {
    let repository = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    let listing = Command::new("git").args(["ls-files", "*.md"]).current_dir(repository).output().unwrap();
    let pages = String::from_utf8(listing.stdout).unwrap();
    assert!(pages.lines().any(|page| page == "README.md"));
    let (link, mut broken) = (Regex::new(r"\]\(([\w./-]*)(?:#([\w-]+))?\)").unwrap(), Vec::new());
    for page in pages.lines().map(|page| repository.join(page)) {
        let prose = String::from_iter(fs::read_to_string(&page).unwrap().split("```").step_by(2));
        for found in link.captures_iter(&prose) {
            let target = if found[1].is_empty() { page.clone() } else { page.with_file_name(&found[1]) };
            let has_the_anchor =
                || found.get(2).is_none_or(|it| anchors(&target).contains(&it.as_str().into()));
            if !target.exists() || !has_the_anchor() {
                broken.push(format!("{}: {}", page.display(), &found[0]));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}

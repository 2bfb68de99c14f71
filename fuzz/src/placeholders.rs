//! `${NAME}` in a scenario's commands, against a regular expression that says the same.

use std::convert::Infallible;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use shakedown_hunt::template;

use crate::samples;

static PLACEHOLDER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\$\$\{|\$\{([A-Za-z0-9_]+)\}").expect("the pattern is valid"));

/// It looks like a placeholder, and must not be taken for one.
fn value_of(name: &str) -> String {
    format!("${{{name}_}}$")
}

fn expanded(text: &str) -> String {
    let Ok(text) = template::expand(text, |name| Ok::<_, Infallible>(value_of(name)));
    text
}

pub fn run(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    let filled = |found: &Captures| found.get(1).map_or("${".to_owned(), |name| value_of(name.as_str()));
    assert_eq!(expanded(&text), PLACEHOLDER.replace_all(&text, filled));
    assert_eq!(expanded(&text.replace("${", "$${")), text, "any text can be escaped");
}

pub fn seeds() -> Vec<Vec<u8>> {
    let scenarios = samples::scenarios();
    let lines = scenarios.iter().flat_map(|scenario| scenario.lines()).filter(|line| line.contains("${"));
    let odd = ["$A", "$${A}", "$$${A}", "${A:-é}", "${}", "${", "${${A}}", "${A}${B}", "${A}{B}"];
    lines.chain(odd).map(Vec::from).collect()
}

//! Go projects, as kubebuilder and operator-sdk lay them out or otherwise.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::{Program, is_named_like_an_operator, ranked, words};
use crate::tree::{Tree, file_name, folder_of, is_shipped};

const BINARY: &str = "bin/manager";
/// Where the scaffolds have put the manager over the years.
const USUAL: [&str; 3] = [".", "./cmd", "./cmd/manager"];

pub(super) fn find(tree: &Tree) -> Vec<Program> {
    let module = tree.text("go.mod");
    if !module.contains("controller-runtime") && !module.contains("client-go") {
        return Vec::new();
    }
    let path = module.lines().find_map(|line| line.strip_prefix("module ")).unwrap_or_default();
    let images = tree.dockerfiles();
    let candidates = main_packages(tree).into_iter().map(|(package, source)| {
        let name = file_name(&package);
        let signs = [
            source.contains(".NewManager("),
            USUAL.contains(&&*package),
            is_named_like_an_operator(name),
            path.trim().split('/').any(|part| part == name),
            images.contains(package.trim_start_matches("./")),
        ];
        let program = Program {
            origin: format!("Go, the main package {package}"),
            build: words(["go", "build", "-o", BINARY, &package]),
            command: words([BINARY]),
            may_be_a_tool: !signs.contains(&true),
            ..Program::default()
        };
        (Reverse(signs), program)
    });
    ranked(candidates.collect())
}

/// The source of each main package of the module.
fn main_packages(tree: &Tree) -> BTreeMap<String, String> {
    let nested: Vec<&str> = tree.named(&["go.mod"]).filter_map(|path| path.strip_suffix("go.mod")).collect();
    let is_ours = |path: &str| !nested.iter().any(|module| !module.is_empty() && path.starts_with(module));
    let mut packages = BTreeMap::<String, String>::new();
    for path in tree.with_endings(&[".go"]).filter(|path| !path.ends_with("_test.go")) {
        let source = if is_shipped(path) && is_ours(path) { tree.text(path) } else { continue };
        let is_main = source.lines().any(|line| line.split_whitespace().take(2).eq(["package", "main"]));
        if is_main && !source.contains("//go:build ignore") {
            let package = if path.contains('/') { format!("./{}", folder_of(path)) } else { ".".to_owned() };
            packages.entry(package).or_default().push_str(&source);
        }
    }
    packages
}

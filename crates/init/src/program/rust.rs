//! kube-rs projects, as cargo describes them.

use std::cmp::Reverse;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use shakedown_objects::{Value, json};

use super::{Program, is_named_like_an_operator, ranked, words};
use crate::tree::Tree;
use crate::{Error, Result};

struct Binary<'a> {
    package: &'a Value,
    name: &'a str,
    features: String,
    source: String,
}

pub(super) fn find(tree: &Tree) -> Result<Vec<Program>> {
    if !tree.has("Cargo.toml") {
        return Ok(Vec::new());
    }
    let metadata = metadata(&tree.folder)?;
    let folder = resolved(&tree.folder);
    let levels = folder.strip_prefix(resolved(Path::new(metadata["workspace_root"].text())));
    let target = "../".repeat(levels.map_or(0, |below| below.components().count())) + "target";

    let is_here =
        |package: &&Value| resolved(Path::new(package["manifest_path"].text())).starts_with(&folder);
    let packages: Vec<&Value> = metadata["packages"].items().iter().filter(is_here).collect();
    if !packages.iter().any(|package| uses_kube(package)) {
        return Ok(Vec::new());
    }
    let binaries: Vec<Binary> = packages.into_iter().flat_map(binaries).collect();
    let generators = binaries.iter().filter(|binary| binary.prints_crds());
    let generators = Vec::from_iter(generators.map(|binary| binary.cargo("run", &target)));
    let candidates = binaries
        .iter()
        .filter(|binary| !binary.prints_crds())
        .map(|binary| (Reverse(binary.signs()), binary));
    let program = |binary: &Binary| Program {
        origin: format!("kube-rs, the binary {}", binary.name),
        build: binary.cargo("build", &target),
        command: vec![format!("{target}/debug/{}", binary.name)],
        generators: generators.clone(),
        may_be_a_tool: !binary.signs().contains(&true),
        ..Program::default()
    };
    Ok(ranked(candidates.collect()).into_iter().map(program).collect())
}

fn metadata(folder: &Path) -> Result<Value> {
    let arguments = ["metadata", "--no-deps", "--offline", "--format-version", "1"];
    let output = Command::new("cargo").args(arguments).current_dir(folder).output();
    let output =
        output.map_err(|error| Error(format!("cannot start `cargo` to read Cargo.toml: {error}")))?;
    json::parse(&output.stdout).map_err(|_| {
        Error(format!("`cargo metadata` failed: {}", String::from_utf8_lossy(&output.stderr).trim()))
    })
}

fn resolved(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

fn uses_kube(package: &Value) -> bool {
    let is_kube = |dependency: &Value| ["kube", "kube-runtime"].contains(&dependency["name"].text());
    package["dependencies"].items().iter().any(is_kube)
}

fn binaries(package: &Value) -> impl Iterator<Item = Binary<'_>> {
    let targets = package["targets"].items().iter().filter(|target| target["kind"][0] == "bin");
    targets.map(move |target| Binary {
        package,
        name: target["name"].text(),
        features: target["required-features"].texts().collect::<Vec<_>>().join(","),
        source: fs::read_to_string(target["src_path"].text()).unwrap_or_default(),
    })
}

impl Binary<'_> {
    /// An operator that installs its own CRDs is asynchronous, and one that writes them to files prints nothing.
    fn prints_crds(&self) -> bool {
        let has = |text| self.source.contains(text);
        has("crd()") && !has(".await") && (has("print") || has("stdout"))
    }

    /// That it is the operator, the surest first.
    fn signs(&self) -> [bool; 4] {
        [
            self.source.contains("Controller::"),
            self.package["default_run"] == self.name,
            is_named_like_an_operator(self.name),
            uses_kube(self.package) && self.package["name"] == self.name,
        ]
    }

    /// The target folder is named, so that the binary is where the scenario says whatever cargo's settings are.
    fn cargo(&self, verb: &str, target: &str) -> Vec<String> {
        let package = self.package["name"].text();
        let mut command = words([
            "cargo",
            verb,
            "--quiet",
            "--package",
            package,
            "--bin",
            self.name,
            "--target-dir",
            target,
        ]);
        if !self.features.is_empty() {
            command.extend(words(["--features", &self.features]));
        }
        command
    }
}

//! How the operator is built and started.

mod go;
mod python;
mod rust;

use shakedown_process::on_path;

use crate::tree::Tree;
use crate::{Error, Result};

#[derive(Default)]
pub(crate) struct Program {
    /// What sort of project it is, and where the program was found.
    pub origin: String,
    pub build: Vec<String>,
    pub command: Vec<String>,
    pub env: Vec<(String, String)>,
    /// Its command is whole, so the arguments and probes of its Deployment do not apply.
    pub is_complete: bool,
    /// It takes seconds to start.
    pub is_slow: bool,
    /// Commands that print CRDs.
    pub generators: Vec<Vec<String>>,
}

impl Program {
    pub fn find(tree: &Tree, doubts: &mut Vec<String>) -> Result<Program> {
        let mut found = go::find(tree, doubts);
        if found.is_none() {
            found = rust::find(tree, doubts)?;
        }
        let program = found.or_else(|| python::find(tree, doubts)).or_else(|| stock_operator(tree));
        let program = program.ok_or_else(|| {
            Error(
                "found no operator in this folder. Run this at the root of a project that has one of:\n  \
                 go.mod, and a main package that uses controller-runtime or client-go\n  \
                 Cargo.toml, and a binary in a package that depends on kube\n  \
                 a Python file with @kopf handlers\n  \
                 the watches.yaml of an Ansible or Helm operator"
                    .to_owned(),
            )
        })?;
        let tool = program.build.first().unwrap_or(&program.command[0]);
        if !tool.contains('/') && on_path(tool).is_none() {
            doubts.push(format!("The scenario needs `{tool}`, which is not on the PATH."));
        }
        Ok(program)
    }
}

/// operator-sdk's Ansible and Helm projects have no program of their own.
fn stock_operator(tree: &Tree) -> Option<Program> {
    let sort = if tree.text("watches.yaml").contains("chart:") { "helm" } else { "ansible" };
    tree.has("watches.yaml").then(|| Program {
        origin: format!("operator-sdk's {sort}-operator, with watches.yaml"),
        command: vec![format!("{sort}-operator"), "run".to_owned()],
        is_slow: true,
        ..Program::default()
    })
}

pub(crate) fn is_named_like_an_operator(name: &str) -> bool {
    ["manager", "operator", "controller"].iter().any(|word| name.contains(word))
}

/// Takes the first of several programs that are equally likely, and says so.
fn likeliest<Rank: Ord, T>(
    mut candidates: Vec<(Rank, T)>,
    name: impl Fn(&T) -> &str,
    doubts: &mut Vec<String>,
) -> Option<T> {
    candidates.sort_by(|(left, _), (right, _)| left.cmp(right));
    let mut candidates = candidates.into_iter();
    let (best, chosen) = candidates.next()?;
    for (_, rival) in candidates.filter(|(rank, _)| *rank == best) {
        doubts.push(format!("The operator may be {} rather than {}.", name(&rival), name(&chosen)));
    }
    Some(chosen)
}

pub(crate) fn words<const N: usize>(words: [&str; N]) -> Vec<String> {
    words.map(String::from).into()
}

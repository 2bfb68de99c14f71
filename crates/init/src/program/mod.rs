//! How the operator is built and started.

mod go;
mod java;
mod node;
mod python;
mod rust;

use shakedown_process::on_path;

use crate::tree::Tree;
use crate::{Error, Result};

const MOST_RIVALS: usize = 2;

/// Gives the programs of one sort of project, the likeliest first.
type Finder = fn(&Tree) -> Result<Vec<Program>>;

#[derive(Clone, Default)]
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
    /// Folders into which its build may write CRDs.
    pub generated: Vec<String>,
    /// Nothing says that it is an operator. It could be a tool that rewrites or deletes the project's files.
    pub may_be_a_tool: bool,
    /// Other programs of the project, in case this is not the operator. The likeliest is last.
    pub rivals: Vec<Program>,
}

impl Program {
    /// Takes the command that the user has given, which may be empty.
    pub fn find(tree: &Tree, given: &[String], doubts: &mut Vec<String>) -> Result<Program> {
        let mut all = Vec::from_iter((!given.is_empty()).then(|| Program {
            origin: format!("`{}`", given.join(" ")),
            command: given.iter().map(|word| word.replace("${", "$${")).collect(),
            is_complete: true,
            is_slow: true,
            ..Program::default()
        }));
        let finders: [Finder; 6] = [
            |tree| Ok(go::find(tree)),
            rust::find,
            |tree| Ok(java::find(tree)),
            |tree| Ok(python::find(tree)),
            |tree| Ok(node::find(tree)),
            |tree| Ok(stock_operator(tree).into_iter().collect()),
        ];
        for find in finders {
            all = if all.is_empty() { find(tree)? } else { all };
        }
        let is_alone = all.len() == 1;
        all.retain(|program| is_alone || !program.may_be_a_tool);
        all.truncate(1 + MOST_RIVALS);
        all.reverse();
        let program = all.pop().ok_or_else(|| {
            Error(
                "found no operator in this folder. Give its command, as in `shakedown init -- ./operator --flag`, or run \
                 this at the root of a project that has one of:\n  \
                 go.mod, and a main package that uses controller-runtime or client-go\n  \
                 Cargo.toml, and a binary in a package that depends on kube\n  \
                 pom.xml or build.gradle with a Kubernetes client, and a main class\n  \
                 a Python file with @kopf handlers\n  \
                 package.json with a Kubernetes client\n  \
                 the watches.yaml of an Ansible or Helm operator"
                    .to_owned(),
            )
        })?;
        let tool = program.build.first().unwrap_or(&program.command[0]);
        if !tool.contains('/') && on_path(tool).is_none() {
            doubts.push(format!("The scenario needs `{tool}`, which is not on the PATH."));
        }
        Ok(Program { rivals: all, ..program })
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
    let is_a_generator = |word: &str| word.ends_with("gen") || word == "generate" || word == "docs";
    ["manager", "operator", "controller"].iter().any(|word| name.contains(word))
        && !name.split(['-', '_']).any(is_a_generator)
}

/// The least rank is first.
fn ranked<Rank: Ord, T>(mut candidates: Vec<(Rank, T)>) -> Vec<T> {
    candidates.sort_by(|(left, _), (right, _)| left.cmp(right));
    candidates.into_iter().map(|(_, candidate)| candidate).collect()
}

pub(crate) fn words<const N: usize>(words: [&str; N]) -> Vec<String> {
    words.map(String::from).into()
}

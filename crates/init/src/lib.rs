//! Drafts first scenarios for an operator's project, and proves them.
//!
//! The project's files only suggest a program, a setup and samples. The operator is then built and run, and each
//! scenario is mended until its baseline is healthy. Only the project's own build, and Helm as it fetches a chart's
//! dependencies, write to the project.

mod install;
mod kind;
mod manager;
mod operator;
mod playground;
mod program;
mod proof;
mod quoted;
mod sample;
mod server;
mod story;
mod text;
mod tree;

use std::path::{Path, PathBuf};

use shakedown_hunt::{Account, objects};
use shakedown_objects::Value;

use install::Install;
use kind::Kind;
use manager::Manager;
use operator::Operator;
use program::Program;
use proof::Stage;
use server::Server;
use story::Story;
use tree::Tree;

type Result<T, E = Error> = std::result::Result<T, E>;

/// Why no scenario could be drafted.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

impl From<shakedown_hunt::Error> for Error {
    fn from(error: shakedown_hunt::Error) -> Self {
        Error(error.to_string().trim_start_matches(".: ").to_owned())
    }
}

impl Error {
    /// Where a command has failed, that is its own last word.
    fn last_line(&self) -> &str {
        let mut lines = self.0.lines().map(|line| line.trim_start_matches([' ', '|']));
        lines.rfind(|line| !line.is_empty() && !line.starts_with("Use --debug")).unwrap_or_default()
    }
}

/// What the user has chosen. The rest is worked out.
#[derive(Default)]
pub struct Choices {
    /// A kind, or the plural or the full name of its CRD.
    pub kind: Option<String>,
    pub sample: Option<PathBuf>,
    /// How the operator is started, unless this is empty.
    pub command: Vec<String>,
    /// Neither build nor run the operator.
    pub only_writes: bool,
    /// The scenario that is being replaced. Its `pods` and `helpers` are kept, since no run could find them out.
    pub earlier: Value,
}

pub struct Draft {
    /// What the scenario is about.
    pub kind: String,
    /// The text of a scenario that belongs in the project's folder.
    pub scenario: String,
    /// What was chosen, each under a heading of one word.
    pub chosen: Vec<(&'static str, String)>,
    /// What was not found, or may need the user's hand.
    pub doubts: Vec<String>,
    pub verdict: Verdict,
}

pub enum Verdict {
    NotRun,
    /// With what the operator did in a baseline run.
    Healthy(Account),
    /// With what is missing.
    Unhealthy(Vec<String>),
}

/// Gives a draft for each kind, the surest first. `announce` is told of each thing that runs the project's own code.
pub async fn draft(folder: &Path, choices: &Choices, announce: impl Fn(&str)) -> Result<Vec<Draft>> {
    let (tree, mut doubts) = (Tree::read(folder)?, Vec::new());
    let program = Program::find(&tree, &choices.command, &mut doubts)?;
    let mut unbuilt = None;
    if !choices.only_writes && !program.build.is_empty() {
        announce(&format!("Building with `{}`", program.build.join(" ")));
        unbuilt = objects::build(&program.build, folder).await.err().map(|error| Error::from(error).0);
    }
    let mut install = Install::find(&tree, &program, &announce, &mut doubts).await?;
    let server = Server::start().await?;
    server.set_up(&mut install, &mut doubts).await?;
    let declared = Kind::all_among(install.objects(), &tree);
    let manager = Manager::find(&tree, &install, &program, declared.first(), &server, &mut doubts).await;
    let operator = Operator::new(program, install, manager, &choices.earlier, doubts);

    let mut stage = Stage::new(&tree, &server, operator, &announce);
    let obstacle = match unbuilt {
        None if !choices.only_writes => stage.start().await.err(),
        other => other,
    };
    let runs = !choices.only_writes && obstacle.is_none();
    let no_kind = |error: Error| {
        obstacle.as_ref().map_or(error, |why| Error(format!("the operator does not run: {why}")))
    };
    let kinds = kind::chosen(if runs { stage.kinds().await } else { declared }, choices).map_err(no_kind)?;
    if runs {
        return stage.prove_all(&kinds, choices).await;
    }
    let mut drafts = Vec::new();
    for kind in kinds.iter().filter(|kind| kind.samples > 0 || kind.kind == kinds[0].kind) {
        let story = Story::unproven(&tree, kind, choices, stage.namespace_for(kind), &server).await?;
        let verdict = obstacle.clone().map_or(Verdict::NotRun, |why| Verdict::Unhealthy(vec![why]));
        drafts.push(text::draft(&stage.operator, &story, verdict));
    }
    Ok(drafts)
}

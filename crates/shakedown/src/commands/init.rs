use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use shakedown_init::{Choices, Draft};
use shakedown_report::text;

use crate::output::Format;

/// Write a first scenario for the kubebuilder, operator-sdk, kube-rs or kopf project in this folder
#[derive(clap::Args)]
#[command(after_help = "Examples:
  shakedown init                                   # writes shakedown.yaml
  shakedown init --kind Backup --out backup.yaml   # a scenario about another kind")]
pub struct Init {
    /// The kind to create, change and delete [default: the one with the most samples]
    #[arg(long)]
    kind: Option<String>,
    /// A file with the object to create [default: the plainest sample that the server accepts]
    #[arg(long, value_name = "FILE")]
    sample: Option<PathBuf>,
    /// The scenario's file, in this folder
    #[arg(long, value_name = "NAME", default_value = "shakedown.yaml")]
    out: String,
    /// Replace that file if it exists
    #[arg(long)]
    force: bool,
}

impl Init {
    pub async fn execute(self) -> Result<ExitCode> {
        let Init { kind, sample, out, force } = self;
        let out = out.trim_start_matches("./");
        ensure!(
            !out.contains('/'),
            "--out takes a file name with no folder, since the scenario's paths start here"
        );
        ensure!(
            force || Path::new(out).symlink_metadata().is_err(),
            "{out} exists; pass --force to replace it, or --out NAME to write another"
        );
        let announce = |command: &str| anstream::eprintln!("Running `{}` for the CRDs", text::plain(command));
        let draft = shakedown_init::draft(Path::new("."), &Choices { kind, sample }, announce).await?;
        let file = if force { File::create(out) } else { File::create_new(out) };
        file.and_then(|mut file| file.write_all(draft.scenario.as_bytes()))
            .with_context(|| format!("cannot write {out}"))?;
        Format::Text.say(&text::plain(&account(&draft, out)))?;
        Ok(ExitCode::SUCCESS)
    }
}

fn account(Draft { chosen, doubts, .. }: &Draft, out: &str) -> String {
    let chosen: String =
        chosen.iter().map(|(heading, choice)| format!("  {heading:<9} {choice}\n")).collect();
    let doubts: String =
        doubts.iter().map(|doubt| format!("\nnote: {}", doubt.replace('\n', "\n      "))).collect();
    format!(
        "Wrote {out}\n\n{chosen}{doubts}{}\nNext:\n  shakedown run {out}    # one baseline run, to see that it works\n  \
         shakedown hunt {out}   # look for races\n",
        if doubts.is_empty() { "" } else { "\n" }
    )
}

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use shakedown_init::{Choices, Draft, Verdict};
use shakedown_objects::yaml;
use shakedown_process::isolation;
use shakedown_report::text;

use crate::output::Format;

/// Write first scenarios for the operator in this folder, and prove them by building and running it
#[derive(clap::Args)]
#[command(after_help = "Examples:
  shakedown init                                   # writes shakedown.yaml, and one more file for each further kind
  shakedown init --kind Backup --out backup.yaml   # a scenario about one kind
  shakedown init -- ./operator --verbose           # for a project that it does not know how to start")]
pub struct Init {
    /// The only kind to write a scenario for [default: each that the operator works on]
    #[arg(long)]
    kind: Option<String>,
    /// A file with the object to create [default: the first of the project's samples that works]
    #[arg(long, value_name = "FILE")]
    sample: Option<PathBuf>,
    /// The first scenario's file, in this folder
    #[arg(long, value_name = "NAME", default_value = "shakedown.yaml")]
    out: String,
    /// Replace files that exist. The `pods` and `helpers` of the first are kept
    #[arg(long)]
    force: bool,
    /// Only write: do not build or run the operator
    #[arg(long)]
    no_run: bool,
    /// The command that starts the operator [default: found from the project's files]
    #[arg(last = true)]
    command: Vec<String>,
}

impl Init {
    pub async fn execute(self) -> Result<ExitCode> {
        let Init { kind, sample, out, force, no_run, command } = self;
        let out = out.trim_start_matches("./");
        ensure!(
            !out.contains('/'),
            "--out takes a file name with no folder, since the scenario's paths start here"
        );
        let is_free = |name: &str| force || Path::new(name).symlink_metadata().is_err();
        ensure!(is_free(out), "{out} exists; pass --force to replace it, or --out NAME to write another");
        if !no_run && isolation::obstacle().is_some() {
            isolation::restart_with_rights();
        }
        let earlier = fs::read(out).ok().and_then(|bytes| yaml::parse_file(bytes).ok()?.pop());
        let earlier = earlier.map(|document| document.value).unwrap_or_default();
        let choices = Choices { kind, sample, command, only_writes: no_run, earlier };
        let announce = |deed: &str| anstream::eprintln!("{}", text::plain(deed));
        let drafts = shakedown_init::draft(Path::new("."), &choices, announce).await?;

        let (mut told, mut to_hunt) = (String::new(), Vec::new());
        for (position, draft) in drafts.iter().enumerate() {
            let name = if position == 0 { out.to_owned() } else { named_after(&draft.kind, out) };
            if !is_free(&name) {
                told += &format!("\nLeft {name} as it is; pass --force to replace it.\n");
                continue;
            }
            let file = if force { File::create(&name) } else { File::create_new(&name) };
            file.and_then(|mut file| file.write_all(draft.scenario.as_bytes()))
                .with_context(|| format!("cannot write {name}"))?;
            told += &account(draft, &name, Some(&drafts[0]).filter(|_| position > 0));
            to_hunt.extend((!matches!(draft.verdict, Verdict::Unhealthy(_))).then_some(name));
        }
        let run = format!("  shakedown run {out}    # one baseline run, to see that it works\n");
        let hunt = format!("  shakedown hunt {}   # look for bugs\n", to_hunt.join(" "));
        let (next, status) = match drafts[0].verdict {
            Verdict::Healthy(_) => (hunt, ExitCode::SUCCESS),
            Verdict::NotRun => (run + &hunt, ExitCode::SUCCESS),
            Verdict::Unhealthy(_) => (run, ExitCode::FAILURE),
        };
        Format::Text.say(&text::plain(&format!("{told}\nNext:\n{next}")))?;
        Ok(status)
    }
}

/// `shakedown-backup.yaml`.
fn named_after(kind: &str, first: &str) -> String {
    let (stem, ending) = first.rsplit_once('.').unwrap_or((first, "yaml"));
    format!("{stem}-{}.{ending}", kind.to_lowercase())
}

/// What it shares with the `first` has been said.
fn account(Draft { chosen, doubts, verdict, .. }: &Draft, name: &str, first: Option<&Draft>) -> String {
    let (fate, seen, missing) = match verdict {
        Verdict::NotRun => ("It has not been run", Vec::new(), &[][..]),
        Verdict::Healthy(account) => ("Its baseline run is healthy", account.lines(), &[][..]),
        Verdict::Unhealthy(missing)
            if first.is_some_and(
                |first| matches!(&first.verdict, Verdict::Unhealthy(same) if same == missing),
            ) =>
        {
            ("Its baseline run is not healthy yet, for the same reason", Vec::new(), &[][..])
        }
        Verdict::Unhealthy(missing) => ("Its baseline run is not healthy yet", Vec::new(), &missing[..]),
    };
    let chosen = chosen.iter().filter(|it| first.is_none_or(|first| !first.chosen.contains(it)));
    // A step that only sets the scene needs no answer.
    let seen = seen.iter().filter(|(heading, _)| *heading != "ignored");
    let rows = chosen.chain(seen).map(|(heading, line)| format!("  {heading:<9} {line}\n"));
    let doubts = doubts.iter().filter(|it| first.is_none_or(|first| !first.doubts.contains(it)));
    let remarks = missing.iter().map(|it| ("missing", it)).chain(doubts.map(|it| ("note", it)));
    let remarks =
        remarks.map(|(heading, remark)| format!("\n{heading}: {}\n", remark.replace('\n', "\n    ")));
    format!("\nWrote {name}. {fate}.\n\n{}", String::from_iter(rows.chain(remarks)))
}

use std::process::ExitCode;

use anyhow::{Context, Result};
use shakedown_report::manual::{self, Page};

use crate::output::Format;

/// Print a page of the manual, or what it says about one term
#[derive(clap::Args)]
#[command(after_help = "Examples:
  shakedown explain               # lists the pages
  shakedown explain stale-cache   # why that bug happens, and its cure
  shakedown explain rewind        # a fault, a check, a scenario key, or a word in a hunt's summary")]
pub struct Explain {
    /// A page or a term [default: list the pages]
    topic: Vec<String>,
}

impl Explain {
    pub fn execute(self) -> Result<ExitCode> {
        let topic = self.topic.join("-");
        let text = match Page::named(&topic) {
            Some(page) => page.text(),
            None if topic.is_empty() => manual::contents(),
            None => manual::look_up(&topic).with_context(|| {
                let help = "`shakedown explain` lists the pages, and `shakedown explain hunting` covers a hunt's output";
format!("the manual has no page or term `{topic}`; {help}")
            })?,
        };
        Format::Text.say(&text)?;
        Ok(ExitCode::SUCCESS)
    }
}

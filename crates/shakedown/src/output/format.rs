//! Text for people, or JSON for programs.

use std::io::Write;
use std::process::ExitCode;

use anyhow::{Context, Result};
use shakedown_report::Case;

/// The exit status when a job could not be done. 0 means that nothing was found, and 1 that something was.
pub const COULD_NOT: u8 = 2;

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Text,
    /// One object on standard output; the text goes to standard error
    Json,
}

impl Format {
    pub fn say(self, text: &str) -> Result<()> {
        let written = match self {
            Format::Text => write!(anstream::stdout(), "{text}"),
            Format::Json => write!(anstream::stderr(), "{text}"),
        };
        written.context("cannot print the report")
    }

    pub fn conclude(self, json: &serde_json::Value, found: bool) -> Result<ExitCode> {
        if self == Format::Json {
            writeln!(std::io::stdout(), "{json}").context("cannot print the report")?;
        }
        Ok(u8::from(found).into())
    }

    /// A finding outweighs a case that is undecided.
    pub fn conclude_cases(self, json: &serde_json::Value, cases: &[Case]) -> Result<ExitCode> {
        let has_failed = cases.iter().any(Case::has_failed);
        let status = self.conclude(json, has_failed)?;
        Ok(if !has_failed && cases.iter().any(Case::is_undecided) { COULD_NOT.into() } else { status })
    }
}

//! A failed run: its log, and what is printed of it.

use std::fmt;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

const SHOWN_BYTES: usize = 2 << 10;

pub struct Failure {
    pub cause: String,
    /// `None` for a calm run.
    pub seed: Option<u64>,
    pub log: PathBuf,
    /// The start of the output.
    excerpt: String,
}

impl Failure {
    /// Writes the output and the cause to a new file in `folder`.
    pub fn save(cause: String, seed: Option<u64>, output: &[u8], folder: &Path) -> io::Result<Failure> {
        let delays = seed.map_or("calm".to_owned(), |seed| format!("seed-{seed}"));
        let (mut file, log) = tempfile::Builder::new()
            .prefix(&format!("stress-{delays}-"))
            .suffix(".log")
            .tempfile_in(folder)?
            .keep()?;
        let (shown, rest) = output.split_at(output.len().min(SHOWN_BYTES));
        let excerpt = String::from_utf8_lossy(shown).into_owned() + if rest.is_empty() { "" } else { "…" };
        let failure = Failure { cause, seed, log, excerpt };
        file.write_all(output)?;
        writeln!(file, "\n{}", failure.verdict())?;
        Ok(failure)
    }

    fn verdict(&self) -> String {
        let repeat = self.seed.map(|seed| format!("; --seed {seed} --count 1 repeats its delays"));
        format!("FAILED ({}){}", self.cause, repeat.unwrap_or_default())
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(formatter, "{}\n{}", self.verdict(), self.log.display())?;
        self.excerpt.lines().try_for_each(|line| writeln!(formatter, "    {line}"))
    }
}

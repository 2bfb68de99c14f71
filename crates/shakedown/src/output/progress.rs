//! How far a hunt has come: one line that changes on a terminal, and a line now and then anywhere else.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use shakedown_hunt::Progress;
use shakedown_report::terminal;

const BETWEEN_PLAIN_LINES: Duration = Duration::from_secs(10);

/// Dropping it clears the line.
pub struct ProgressLine {
    bar: ProgressBar,
    last_printed: Duration,
}

impl ProgressLine {
    /// A line that changes cannot share the terminal with others.
    pub fn start(shares_the_terminal: bool) -> Self {
        let bar = if shares_the_terminal { ProgressBar::hidden() } else { ProgressBar::new_spinner() };
        let style = ProgressStyle::with_template("{spinner} {wide_msg}").expect("the template is valid");
        let bar = bar.with_style(style).with_finish(ProgressFinish::AndClear);
        bar.set_message("preparing, and making the baseline runs");
        ProgressLine { bar, last_printed: Duration::ZERO }
    }

    pub fn show(&mut self, progress: Progress) {
        if !self.bar.is_hidden() {
            self.bar.set_message(terminal::progress(progress));
            self.bar.tick();
        } else if progress.elapsed >= self.last_printed + BETWEEN_PLAIN_LINES {
            self.last_printed = progress.elapsed;
            anstream::eprintln!("  {}", terminal::progress(progress));
        }
    }
}

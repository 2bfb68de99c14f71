//! From what programs have printed to the lines of a record.

use std::time::Duration;

use shakedown_process::Transcript;

/// Times are counted from when the run `began`.
pub(super) fn printed(transcripts: &[Transcript], began: Duration) -> Vec<(Duration, String)> {
    let lines_of = |transcript: &Transcript| {
        let mut lines = transcript.lines();
        if let Some((time, _)) = lines.first().filter(|_| !transcript.is_whole()) {
            lines.insert(0, (*time, "(its earlier output was too long to keep)".to_owned()));
        }
        lines
            .into_iter()
            .map(|(time, line)| (time.saturating_sub(began), line))
            .filter(|(_, line)| !line.is_empty())
    };
    transcripts.iter().flat_map(lines_of).collect()
}

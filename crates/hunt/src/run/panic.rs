//! How programs in the usual languages say that they have panicked.

use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::sync::LazyLock;

use regex::Regex;
use shakedown_gateway::INJECTED;

pub(super) const DEED: &str = "panics";

/// SIGILL, SIGABRT and SIGSEGV.
const FATAL_SIGNALS: [i32; 3] = [4, 6, 11];

/// Go's runtime; client-go, controller-runtime and `net/http` as they recover; Rust; a thread in Python or Java.
static ANNOUNCEMENT: LazyLock<Regex> = LazyLock::new(|| {
    let lines = [
        "(panic|fatal error): ",
        ".*(Observed a panic|http: panic serving)",
        "thread '.*' (\\([0-9]+\\) )?panicked at ",
        "Exception in thread ",
    ];
    Regex::new(&format!("(?m)^({})", lines.join("|"))).expect("the pattern is valid")
});

/// The output from the line that announces a panic.
pub(super) fn announced(output: &str) -> Option<&str> {
    ANNOUNCEMENT.find(output).map(|found| &output[found.start()..])
}

/// Python also prints a traceback for an exception that it logs, so one counts only as a program's last words.
/// To let the server's error end the program is how Python gives up, as `os.Exit(1)` is in Go, and no panic.
pub(super) fn ended(status: ExitStatus, last_lines: &str) -> bool {
    let is_frame = |line: &str| line.starts_with("  File \"");
    let last = || last_lines.lines().rev().take(6);
    let gives_up = last().take_while(|line| !is_frame(line)).any(|line| line.contains(INJECTED));
    status.signal().is_some_and(|signal| FATAL_SIGNALS.contains(&signal))
        || status.code().is_some_and(|code| code != 0) && last().any(is_frame) && !gives_up
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn panics_are_told_from_talk_of_them() {
        for line in [
            "panic: runtime error: invalid memory address",
            r#"{"level":"error","msg":"Observed a panic","panic":"boom"}"#,
            "thread 'main' panicked at src/main.rs:2:5:",
            "thread 'tokio-runtime-worker' (812) panicked at src/main.rs:2:5:",
            "Exception in thread Thread-1 (work):",
        ] {
            assert_eq!(announced(&format!("starting\n{line}")), Some(line));
        }
        assert_eq!(announced("recover panic: true\nTraceback (most recent call last):\n"), None);
    }

    #[test]
    fn a_traceback_counts_only_when_it_ends_the_program() {
        let traceback =
            "Traceback (most recent call last):\n  File \"a.py\", line 1, in f\n    x[0]\nKeyError: 0";
        let failure = ExitStatus::from_raw(1 << 8);
        assert!(ended(failure, traceback));
        assert!(!ended(ExitStatus::from_raw(0), traceback));
        assert!(!ended(failure, &traceback.replace("KeyError: 0", &format!("WatchingError: {INJECTED}"))));
        assert!(ended(failure, &format!("{INJECTED}\n{traceback}")));
        assert!(!ended(failure, "leader election lost"));
        assert!(ended(ExitStatus::from_raw(11), ""));
    }
}

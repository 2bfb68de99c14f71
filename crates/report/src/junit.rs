//! JUnit XML: a suite for each scenario.

use std::collections::HashMap;
use std::io;

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use crate::text::one_line;
use crate::{Case, Verdict};

pub fn report(cases: &[Case]) -> io::Result<String> {
    let (mut report, mut namesakes) = (Report::new("shakedown"), HashMap::new());
    for cases in cases.chunk_by(|one, next| one.file == next.file) {
        let mut suite = TestSuite::new(one_line(&cases[0].suite));
        suite.set_time(cases.iter().map(|case| case.time).sum());
        for case in cases {
            // GitLab keeps only the first case with one class and name.
            let count = namesakes.entry((&case.file, &case.name)).or_insert(0);
            *count += 1;
            let name = if *count == 1 { case.name.clone() } else { format!("{} ({count})", case.name) };
            suite.add_test_case(test_case(case, &name));
        }
        report.add_test_suite(suite);
    }
    report.to_string().map_err(io::Error::other)
}

fn test_case(Case { file, time, verdict, .. }: &Case, name: &str) -> TestCase {
    let mut status = match verdict {
        Verdict::Passed => TestCaseStatus::success(),
        Verdict::Failed { .. } => TestCaseStatus::non_success(NonSuccessKind::Failure),
        Verdict::Undecided(_) => TestCaseStatus::non_success(NonSuccessKind::Error),
        Verdict::Skipped(_) => TestCaseStatus::skipped(),
    };
    if let Some((sentence, whole)) = verdict.account() {
        status.set_message(sentence).set_description(whole);
    }
    let mut case = TestCase::new(one_line(name), status);
    case.set_classname(one_line(&file.to_string_lossy())).set_time(*time);
    case
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_two_cases_share_a_class_and_a_name() {
        let case = |file: &str| Case {
            suite: "shakedown".into(),
            file: file.into(),
            name: "no findings".into(),
            time: Default::default(),
            verdict: Verdict::Passed,
        };
        let xml = report(&["a/shakedown.yaml", "b/shakedown.yaml", "b/shakedown.yaml"].map(case)).unwrap();
        for (name, folder) in [("no findings", "a"), ("no findings", "b"), ("no findings (2)", "b")] {
            assert_eq!(
                xml.matches(&format!(r#"name="{name}" classname="{folder}/shakedown.yaml""#)).count(),
                1,
                "{xml}"
            );
        }
    }
}

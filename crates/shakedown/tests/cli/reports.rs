//! What `report.html` says. `cargo xtask report` tests how it behaves in a browser.

use regex::Regex;

use crate::planted::bugs::Bug;
use crate::support::{Project, tests};

/// What the report of each of these bugs says, in this order.
const EXPLANATIONS: [(&str, &[&str]); 4] = [
    (
        "a_newer_request_is_cleared",
        &[
            "When requests is delayed in its patch of widgets a while the user goes on to step 3, the rule “only a \
             served request is cleared” is broken for Widget/a.",
            "shakedown replay shakedown-out/only-a-served",
            "A baseline run requests Widget/a: removes spec.request This run user Widget/a: sets spec.request to \"two\"",
            "At the write requests Widget/a: removes spec.request Widget/a , changed by user",
            "spec.request \"one\" \"two\"",
            "violation patch widgets a, with no precondition",
            "Before After spec.request \"two\"",
            "Coverage The hunt tried",
            "Fault Tried Pruned Left early-step",
        ],
    ),
    (
        "a_stale_cache_makes_twins",
        &[
            "When twins gets no watch events for configmaps for a while",
            "A baseline run has nothing left to write This run twins creates ConfigMap/child-",
            ", changed by twins Last sent: not there True when the write landed: version",
        ],
    ),
    (
        "a_living_child_is_deleted",
        &["At the write tidy deletes ConfigMap/child-a", "Widget/a , changed by user Last sent: not there"],
    ),
    (
        "half_a_pair_is_made",
        &[
            "A baseline run pair creates ConfigMap/right",
            "It had been sent the latest version of all",
            "pair restarts",
        ],
    ),
];

fn text_of(page: &str) -> String {
    let untagged = Regex::new("(?s)<style>.*</style>|<[^>]*>").unwrap().replace_all(page, " ");
    let words = untagged.split_whitespace().collect::<Vec<_>>().join(" ");
    words.replace("&quot;", "\"").replace("&lt;", "<").replace("&gt;", ">")
}

#[track_caller]
fn assert_in_order(text: &str, parts: &[&str]) {
    parts
        .iter()
        .fold(text, |rest, part| rest.split_once(part).unwrap_or_else(|| panic!("no {part:?} in {text}")).1);
}

#[track_caller]
pub fn assert_explains(bug: &Bug, page: &str) {
    for mark in ["fault", "violation"] {
        assert!(Regex::new(&format!(r#"class="[a-z ]*{mark} [a-z ]*row"#)).unwrap().is_match(page), "{page}");
    }
    for (_, parts) in EXPLANATIONS.iter().filter(|(name, _)| crate::bugs::named(name).name == bug.name) {
        assert_in_order(&text_of(page), parts);
    }
}

tests! {
    fn a_clean_hunt_has_reports_and_a_failed_one_leaves_none() {
        let project = Project::with(&["steady"], "steps: [apply: widget.yaml]");
        let said = project.shakedown("hunt scenario.yaml --runs 2 --out out").expect(0).stdout;
        assert!(said.ends_with("report: out/report.html\n"), "{said}");
        assert_in_order(&text_of(&project.read("out/report.html")), &["no findings", "2 runs", "Coverage", "What was not compared", "Advice"]);
        assert!(project.read("out/junit.xml").contains(r#"tests="1" "#));

        project.shakedown("hunt absent.yaml --out out").expect(2);
        assert!(!project.path("out/report.html").exists() && !project.path("out/junit.xml").exists());
    }

    fn log_lines_stand_where_they_were_printed_and_hold_no_secret() {
        let controller = r#"{name: c, command: [sh, -c, 'printf "\\033[1mup\\033[0m with open-sesame\\n"; exec "$SELF"'], env: {PLANTED: idle}}"#;
        let project = Project::new(&format!(
            "version: 1
setup: [widgets.yaml, {{apiVersion: v1, kind: Secret, metadata: {{name: s}}, stringData: {{word: open-sesame}}}}]
controllers: [{controller}]
steps: [apply: widget.yaml]
always: [{{rule: size(objects('Widget')) == 0}}]"
        ));
        project.shakedown("hunt scenario.yaml").expect(1);
        let text = text_of(&project.read("shakedown-out/report.html"));
        assert_in_order(&text, &["Even with no fault", "c up with <secret ", "c list widgets → 200", "user creates Widget/a"]);
        assert!(!text.contains("open-sesame"), "{text}");
    }
}

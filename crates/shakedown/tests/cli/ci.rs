//! JUnit, GitHub Actions, and saved findings as regression tests.

use std::fs;

use shakedown_objects::{list, yaml};

use crate::bugs::{named, project};
use crate::support::{Project, tests};

/// With the finding of a bug in `findings/`, whose name it also gives.
fn with_a_saved_finding() -> (Project, String) {
    let project = project(named("an_error_is_swallowed"), |name| name == "error");
    let hunt =
        project.shakedown("hunt scenario.yaml --first --out findings --shard 1/1 --format json").expect(1);
    let file = hunt.json()["findings"][0]["file"].text().to_owned();
    (project, file)
}

tests! {
    fn a_folder_of_findings_fails_until_the_fix() {
        let (project, file) = with_a_saved_finding();
        fs::create_dir(project.path("findings/older")).unwrap();
        project.write("findings/older/copy.json", project.read(&file));

        let flawed = project.shakedown("replay findings --out results --format json").expect(1).json();
        assert_eq!(["runs", "fired", "reproduced"].map(|key| flawed[key].int()), [2; 3]);
        assert_eq!(flawed["findings"][0]["file"].text(), file);
        assert_eq!(project.read("results/junit.xml").matches("<failure message=\"When careless gets a").count(), 2);
        assert_eq!(project.read("results/report.html").matches("class=\"diagram\"").count(), 2);

        let fixed = project.shakedown("FIXED replay findings --out results").expect(0).stdout;
        assert!(fixed.ends_with("passed     findings/older/copy.json\n"), "{fixed}");
        assert!(!project.read("results/junit.xml").contains("<failure"));
    }

    fn a_finding_that_shows_nothing_is_no_pass_and_hides_no_other() {
        let (project, file) = with_a_saved_finding();
        project.write("findings/unfired.json", project.read(&file).replace("\"skip\": 0", "\"skip\": 99"));
        project.shakedown("FIXED replay findings --out results").expect(2);
        assert!(project.read("results/junit.xml").contains("<error message=\"Its plan never fired"));
        project.shakedown("FIXED replay findings --out results --allow-unfired").expect(0);
        assert!(project.read("results/junit.xml").contains("<skipped message=\"Its plan never fired"));

        project.write("findings/damaged.json", "{");
        let replay = project.shakedown("replay findings --allow-unfired --format json").expect(1).json();
        let results = Vec::from_iter(replay["findings"].items().iter().map(|finding| finding["result"].text()));
        assert_eq!(results, ["undecided", "failed", "skipped"]);
        assert!(replay["findings"][0]["error"].text().contains("this is not a finding"), "{replay}");
        assert!(project.shakedown("replay tmp").expect(2).stderr.contains("tmp holds no findings"));
    }

    fn a_replay_that_never_reaches_its_checks_is_no_pass() {
        let project = project(named("half_a_pair_is_made"), |name| name == "crash");
        project.shakedown("hunt scenario.yaml --first --out findings").expect(1);
        project.write("wrapper.sh", r#"mkdir "$RUN_DIR/started" 2>/dev/null || sleep 6000; exec "$SELF""#);
        let mut scenario = yaml::parse(&project.read("scenario.yaml")).unwrap();
        scenario.each_mut("controllers")[0].set("command", list!["sh", "wrapper.sh"]);
        scenario["checks"].set("hang", false);
        project.write("scenario.yaml", scenario.to_string());
        let said = project.shakedown("FIXED replay findings").expect(2).stderr;
        assert!(said.contains("the replay shows nothing"), "{said}");
    }

    fn github_is_told_of_findings_and_takes_no_command_from_them() {
        let rule = r#"{name: "a,b:c <i>%0A\n::warning::x", rule: "'##[error]' == ''"}"#;
        let project = Project::with(&["idle"], &format!("steps: []\neventually:\n  - {rule}"));
        project.write("summary.md", "an earlier step\n");
        let mut hunt = project.command("hunt scenario.yaml");
        hunt.envs([("GITHUB_ACTIONS", "true"), ("GITHUB_STEP_SUMMARY", "summary.md")]);
        hunt.env("GITHUB_WORKSPACE", project.path(""));
        let said = project.finish(hunt).expect(1).stdout;

        let is_a_command = |line: &&str| line.trim_start().starts_with("::") || line.contains("##[");
        let [command] = said.lines().filter(is_a_command).collect::<Vec<_>>()[..] else { panic!("{said}") };
        assert!(command.starts_with("::error title=rule a%2Cb%3Ac <i>%250A"), "{command}");
        assert!(command.contains(",file=scenario.yaml,line=7::Even with no fault, the rule"), "{command}");
        for file in ["summary.md", "shakedown-out/junit.xml", "shakedown-out/report.html"] {
            let text = project.read(file);
            assert!(text.contains("a,b:c &lt;i&gt;") && !text.contains("<i>"), "{text}");
        }
        assert!(project.read("summary.md").starts_with("an earlier step\n\n<table>"));
    }
}

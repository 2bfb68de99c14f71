//! What a person at a terminal gets: progress, colour, commentary, a pause and completions.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};

use regex::Regex;
use shakedown_parity::{Client, Request};

use crate::bugs::{assert_found, named, project};
use crate::server::{WIDGETS, assert_refused};
use crate::signals::stop;
use crate::support::{Project, tests};

const PROGRESS: &str = r"\d+ runs?, [0-9.]+ a second, 0 findings, at most \d+ (s|min) left";

fn matches(pattern: &str, text: &str) -> bool {
    Regex::new(pattern).unwrap().is_match(text)
}

tests! {
    fn explain_prints_a_page_or_what_the_manual_says_of_a_term() {
        let project = Project::with(&["idle"], "steps: []");
        let explain = |topic: &str| project.shakedown(&format!("explain {topic}")).expect(0).stdout;
        assert!(matches(r"(?m)^  stale-cache +A stale cache$", &explain("")));
        let page = explain("stale-cache");
        assert!(page.starts_with("# A stale cache\n") && page.contains("### In Go") && !page.contains(".md"), "{page}");
        assert_eq!(explain("docs/races/stale-cache.md"), page);
        let schema = shakedown_hunt::schema();
        let names = ["checks", "disturbances"].map(|key| schema["properties"][key]["properties"].as_object().unwrap().keys());
        for term in names.into_iter().flatten().map(String::as_str).chain(["pruned", "not triggered", "horizon"]) {
            assert!(matches(r"^# |\(from shakedown explain [a-z]+\)\n$", &explain(term)), "{term}");
        }
        assert!(project.shakedown("explain nonsense").expect(2).stderr.contains("no page or term `nonsense`"));
    }

    fn a_terminal_gets_a_progress_line_and_colour_unless_it_wants_none() {
        const COLOUR: &str = "\x1b\\[[0-9;]*m";
        let (project, words) = (Project::with(&["steady"], "steps: [apply: widget.yaml]"), "hunt scenario.yaml --runs 3 --budget 10m");
        let coloured = project.finish(project.command_on_a_terminal(words)).expect(0).stdout;
        assert!(matches(PROGRESS, &coloured) && matches(COLOUR, &coloured), "{coloured:?}");

        let mut command = project.command_on_a_terminal(words);
        command.env("NO_COLOR", "1");
        let plain = project.finish(command).expect(0).stdout;
        assert!(matches(PROGRESS, &plain) && !matches(COLOUR, &plain), "{plain:?}");
    }

    fn a_pipe_gets_progress_as_plain_lines() {
        // Once the baseline runs have been, no run ends.
        let step = "run: [sh, -c, 'echo >> runs; [ $(wc -l < runs) -le 3 ] || while :; do :; done']";
        let project = Project::with(&["idle"], &format!("timeout: 10m\nsteps: [{step}]"));
        let mut hunt = project.command("hunt scenario.yaml --budget 10m").stderr(Stdio::piped()).spawn().unwrap();
        let line = BufReader::new(hunt.stderr.as_mut().unwrap()).lines().nth(1).unwrap().unwrap();
        assert_eq!(stop(hunt, "INT"), Some(130));
        assert!(matches(&format!("^  {PROGRESS}$"), &line), "{line:?}");
    }

    fn a_replay_can_be_followed_and_paused_at_the_violation() {
        let bug = named("a_living_child_is_deleted");
        let project = project(bug, |name| bug.needs.contains(&name));
        let file = assert_found(&project, bug, "--depth 1")["file"].text().to_owned();
        let followed = project.shakedown(&format!("replay {file} -v")).expect(1).stderr;
        let course = "(?s)^\na baseline run\n.*user +takes step 1\n.*tidy +create configmaps → 201\n.*\na run with: rewind\n\
                      .*! tidy +is killed .*tidy +delete configmaps child-a → 200\n";
        assert!(matches(course, &followed), "{followed}");

        let mut command = project.command(&format!("replay {file} --pause"));
        let mut replay = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(replay.stdout.take().unwrap()).lines().map(Result::unwrap);
        let path = lines.find_map(|line| Some(line.strip_prefix("  export KUBECONFIG=")?.replace('\'', ""))).unwrap();
        let mut client = Client::new(&fs::read_to_string(path).unwrap()).unwrap();
        let mut send = |method, path: &str| client.send(&Request::new(method, path)).unwrap();
        // By the end of the run, the child has been made again.
        assert_refused(send("GET", "/api/v1/namespaces/default/configmaps/child-a"), 404, "not found");
        assert_eq!(send("GET", WIDGETS).body["items"][0].at("spec.size").int(), 1);
        assert_refused(send("DELETE", &format!("{WIDGETS}/a")), 500, "frozen copy");

        replay.stdin.take().unwrap().write_all(b"\n").unwrap();
        assert_eq!(replay.wait().unwrap().code(), Some(1));
        project.assert_tidy();
    }

    fn bash_completes_commands_and_flags() {
        let project = Project::new("");
        project.write("completions", project.shakedown("completions bash").expect(0).stdout);
        let ask = "source completions; COMP_WORDS=(shakedown replay --pa); COMP_CWORD=2; _shakedown shakedown --pa replay; echo $COMPREPLY";
        let mut bash = Command::new("bash");
        bash.args(["-c", ask]).current_dir(project.path(""));
        assert_eq!(project.finish(bash).stdout, "--pause\n");
    }
}

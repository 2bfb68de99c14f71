//! `shakedown stress`.

use std::fs;
use std::process::Stdio;

use crate::signals::signal;
use crate::support::{Project, tests};

/// A project with the shell script `run`.
fn script(text: &str) -> Project {
    let project = Project::new("");
    project.write("run", text);
    project
}

fn logs(project: &Project) -> Vec<String> {
    let files = fs::read_dir(project.path("logs")).unwrap();
    files.map(|file| fs::read_to_string(file.unwrap().path()).unwrap()).collect()
}

fn lines(project: &Project, file: &str) -> Vec<String> {
    project.read(file).lines().map(String::from).collect()
}

/// The most runs that were between writing `start` and writing `end`.
fn peak(journal: &[String]) -> i32 {
    let running = journal.iter().scan(0, |running, line| {
        *running += if line == "start" { 1 } else { -1 };
        Some(*running)
    });
    running.max().unwrap()
}

#[track_caller]
fn assert_totals(stdout: &str, totals: &str) {
    assert!(stdout.ends_with(&format!("s: {totals}\n")), "{stdout}");
}

/// A process whose parent has died is reaped by another, or never.
#[track_caller]
fn assert_ends(process: &str) {
    let stat = format!("/proc/{}/stat", process.trim());
    let deadline = std::time::Instant::now() + std::time::Duration::from_secs(60);
    while fs::read_to_string(&stat).is_ok_and(|stat| !stat.contains(") Z ")) {
        assert!(std::time::Instant::now() < deadline, "process {process} was left running");
        std::thread::yield_now();
    }
}

tests! {
    fn stress_counts_and_logs_every_failure_of_serial_runs() {
        let project = script("echo start >> journal; n=$(grep -c start journal); echo out $n; echo err >&2; echo end >> journal; test $((n % 5)) = 0");
        let stdout = project.shakedown("stress -p 1 --count 20 --seed 100 --out logs sh run").expect(1).stdout;
        assert_totals(&stdout, "20 runs, 16 failures (80.00%)");
        assert!(stdout.contains("FAILED (exit status: 1); --seed 101 --count 1 repeats its delays\n"), "{stdout}");
        assert!(stdout.contains(".log\n    out 2\n    err\n"), "{stdout}");
        let logs = logs(&project);
        assert_eq!(logs.len(), 16);
        assert!(logs.iter().any(|log| log.starts_with("out 19\nerr\n\nFAILED (exit status: 1); --seed 118 ")));
        assert_eq!(peak(&lines(&project, "journal")), 1);
    }

    fn stress_starts_exactly_the_count_and_at_most_the_jobs() {
        let project = script("echo start >> journal; until test $(grep -c start journal) -ge 4; do sleep 0.01; done; echo end >> journal");
        let stdout = project.shakedown("stress -p 4 --count 10 --timeout 1m --out logs -- sh run").expect(0).stdout;
        assert_totals(&stdout, "10 runs, 0 failures");
        let journal = lines(&project, "journal");
        assert_eq!((journal.len(), peak(&journal)), (20, 4));
        assert_eq!(logs(&project).len(), 0);
    }

    fn stress_ends_a_hung_run_and_its_children() {
        // This child has left the group, and ignores the abort.
        let project = script("trap 'echo aborted; exit' ABRT; setsid sh -c 'trap \"\" ABRT; echo $$ > child; exec sleep 600' & wait");
        let stdout = project.shakedown("stress --count 1 --calm --timeout 3s --out logs sh run").expect(1).stdout;
        assert!(stdout.contains("FAILED (timeout after 3s)\n"), "{stdout}");
        assert!(logs(&project)[0].starts_with("aborted\n"));
        assert_ends(&lines(&project, "child")[0]);
    }

    fn stress_counts_filtered_failures_as_runs_only() {
        let project = script("case $SHAKEDOWN_STRESS_SEED in 0) echo race;; 1) echo known race;; *) echo other;; esac; exit 1");
        let stress = |flags| project.shakedown(&format!("stress --count 3 --seed 0 --out logs {flags} sh run"));
        assert_totals(&stress("--failure rac. --ignore ^known").expect(1).stdout, "3 runs, 1 failure (33.33%)");
        assert_totals(&stress("--failure neither").expect(0).stdout, "3 runs, 0 failures");
        assert_totals(&stress("--ignore race|other").expect(0).stdout, "3 runs, 0 failures");
        assert_eq!(logs(&project).len(), 1);
    }

    fn stress_runs_nothing_after_a_usage_error() {
        let project = script("touch ran");
        let cases = [
            ("--count 1", "<COMMAND>"),
            ("-p 0 sh run", "--jobs"),
            ("--count 0 sh run", "--count"),
            ("--timeout 0s sh run", "longer than 0"),
            ("--timeout -1s sh run", "`-1s`"),
            ("--failure ( sh run", "unclosed group"),
            ("--ignore [ sh run", "unclosed character class"),
            ("--calm --seed 1 sh run", "cannot be used with"),
            ("--cont 1 sh run", "--count"),
            ("--out run/logs sh run", "cannot make run/logs"),
            ("./absent", "cannot start `./absent`"),
        ];
        for (words, cause) in cases {
            let stderr = project.shakedown(&format!("stress {words}")).expect(2).stderr;
            assert!(stderr.contains(cause), "{words}: {stderr}");
        }
        assert!(!project.path("ran").exists());
    }

    fn an_interrupted_stress_ends_its_runs_and_prints_the_totals() {
        for (flags, first_run, status, totals) in [
            ("", "exit 1", 1, "1 run, 1 failure (100.00%)"),
            ("", "exit 0", 0, "1 run, 0 failures"),
            ("--count 5 ", "exit 0", 130, "1 run, 0 failures"),
        ] {
            let project = script(&format!("mkdir once && {first_run}; echo $$ > started; exec sleep 600"));
            project.make_pipe("started");
            let mut command = project.command(&format!("stress -p 1 --out logs {flags}sh run"));
            let stress = command.stdout(Stdio::piped()).spawn().unwrap();
            let run = project.read("started");
            assert!(signal("INT", &stress.id().to_string()));
            let output = stress.wait_with_output().unwrap();
            assert_eq!(output.status.code(), Some(status));
            assert_totals(&String::from_utf8_lossy(&output.stdout), totals);
            assert!(!signal("0", &run), "the run outlived the stress");
            project.assert_tidy();
        }
    }

    fn stress_shows_the_start_of_the_output_and_saves_all_of_it() {
        let project = script("seq 50000; kill -KILL $$");
        let output = project.shakedown("stress --count 1 --seed 7 --format json --out logs sh run").expect(1);
        assert!(output.stderr.contains("\n    500\n") && !output.stderr.contains("\n    600\n"));
        let failure = output.json()["failures"].items()[0].clone();
        assert_eq!((failure["seed"].int(), failure["cause"].text()), (7, "signal: 9 (SIGKILL)"));
        let log = project.read(failure["file"].text());
        assert!(log.starts_with("1\n2\n") && log.contains("\n50000\n"));
    }

    fn stress_ends_the_envtest_servers_that_a_run_leaves_behind() {
        let etcd = r#"setsid "$KUBEBUILDER_ASSETS/etcd" --listen-client-urls=http://127.0.0.1:0"#;
        let project = script(&format!("{etcd} 2> said & echo $! > etcd; until test -s said; do sleep 0.01; done"));
        project.shakedown("stress --count 1 --timeout 1m sh run").expect(0);
        assert_ends(&lines(&project, "etcd")[0]);
        assert!(lines(&project, "said")[0].starts_with("serving on"));
    }

    fn each_stress_run_has_its_own_key_in_the_cache_of_go_test() {
        let project = script("echo $GODEBUG >> seen");
        assert!(project.command("stress --count 2 sh run").env("GODEBUG", "http2debug=1").output().unwrap().status.success());
        let seen = lines(&project, "seen");
        assert!(seen[0].starts_with("http2debug=1,") && seen[0] != seen[1], "{seen:?}");
    }

    fn a_seed_in_the_environment_must_be_a_number() {
        let output = script("").command("exec true").env("SHAKEDOWN_STRESS_SEED", "x").output().unwrap();
        assert_eq!(output.status.code(), Some(2));
        assert!(String::from_utf8_lossy(&output.stderr).contains("SHAKEDOWN_STRESS_SEED must be a whole number"));
    }

    fn each_stress_run_gets_its_own_cluster_its_seed_and_its_words_as_written() {
        let project = script(r#"echo "${SHAKEDOWN_STRESS_SEED-none}" "$@" >> seen; cp "$KUBECONFIG" "config-${SHAKEDOWN_STRESS_SEED-none}""#);
        project.shakedown("stress -p 1 --count 2 --seed 5 sh run --count $HOME -- *").expect(0);
        assert!(project.command("stress --calm --count 1 sh run").env("SHAKEDOWN_STRESS_SEED", "9").output().unwrap().status.success());
        assert_eq!(lines(&project, "seen"), ["5 --count $HOME -- *", "6 --count $HOME -- *", "none"]);
        assert_ne!(lines(&project, "config-5"), lines(&project, "config-6"));
    }
}

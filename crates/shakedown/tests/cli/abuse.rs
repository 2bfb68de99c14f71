//! Programs that misbehave, and a shakedown that is killed.

use std::fs::File;
use std::io::Read;
use std::process::Stdio;

use crate::planted::bugs::{READY, only};
use crate::signals::stop;
use crate::support::{Output, Project, tests};

/// Leaves children in its group, in a session of their own, with no parent, and with no environment. All hold the
/// pipe `alive` open, so its reader sees the end only when the last is dead. It spins, so that no leap ends them.
const BREEDER: &str = "exec 3> alive
sleep 600 &
setsid sleep 600 &
(setsid sleep 600 &)
(env -i sleep 600 &)
printf . >&3
while :; do :; done";

/// Hunts a correct controller behind a shell script, with holds and crashes.
fn hunt_behind(script: &str, rest: &str) -> Output {
    let controller = "{name: c, command: [sh, wrapper.sh], env: {PLANTED: steady}}";
    let faults = only(|name| ["hold", "crash"].contains(&name));
    let project = Project::new(&format!(
        "version: 1\nsetup: [widgets.yaml]\ncontrollers: [{controller}]\n{READY}\n{faults}\n{rest}"
    ));
    project.write("wrapper.sh", script);
    project.shakedown("hunt scenario.yaml --depth 1 --format json")
}

fn hunt_with_a_bad_restart(misdeed: &str, rest: &str) -> Output {
    hunt_behind(&format!(r#"mkdir "$RUN_DIR/started" 2>/dev/null || {{ {misdeed}; }}; exec "$SELF""#), rest)
}

tests! {
    fn no_descendant_and_no_folder_outlives_a_sigkill() {
        let controller = "{name: c, command: [sh, breed.sh]}";
        let project = Project::new(&format!("version: 1\ntimeout: 10m\nsteps: []\ncontrollers: [{controller}]"));
        project.write("breed.sh", BREEDER);
        project.write("breed-marked.sh", BREEDER.replace("env -i ", ""));
        project.make_pipe("alive");
        project.make_pipe("watchdog");
        for words in ["run scenario.yaml", "run scenario.yaml --clock real", "stress --count 1 sh breed.sh", "exec --bare sh breed-marked.sh"] {
            let shakedown = project.command_under("exec 4> watchdog", words).stdout(Stdio::null()).spawn().unwrap();
            let mut watchdog = File::open(project.path("watchdog")).unwrap();
            let mut alive = File::open(project.path("alive")).unwrap();
            alive.read_exact(&mut [0]).unwrap();
            assert_eq!(stop(shakedown, "KILL"), None);
            assert_eq!(alive.read(&mut [0]).unwrap(), 0);
            // The watchdog inherits a second pipe, and so its end shows.
            assert_eq!(watchdog.read(&mut [0]).unwrap(), 0);
            project.assert_tidy();
        }
    }

    fn a_controller_that_forks_floods_and_hangs_after_a_restart_is_a_finding() {
        let hunt = hunt_with_a_bad_restart("(setsid sleep 600 &); head -c 20000000 /dev/zero; sleep 6000", "").expect(1);
        assert_eq!(hunt.json()["findings"][0]["summary"], "c makes no request within 1h30m of its start", "{}", hunt.stderr);
    }

    fn a_controller_that_spins_after_a_restart_is_a_finding() {
        let hunt = hunt_with_a_bad_restart("(while :; do :; done) & :", "timeout: 4s").expect(1);
        assert_eq!(hunt.json()["findings"][0]["summary"], "c spins: it never sleeps, and changes nothing", "{}", hunt.stderr);
    }

    fn a_controller_that_hammers_the_api_spoils_only_its_own_run_which_is_saved() {
        let hunt = hunt_with_a_bad_restart("export PLANTED=glutton MEBIBYTES=100000", "timeout: 5m").json();
        let (scenario, inconclusive) = (&hunt["scenarios"][0], hunt["inconclusive"].int());
        assert!(scenario["coverage"]["hold"]["tried"].int() > 0 && inconclusive == scenario["coverage"]["crash"]["tried"].int(), "{hunt}");
        assert!(scenario["inconclusive"][0]["reason"].text().contains("have passed 256 MiB"), "{hunt}");
        assert!(scenario["inconclusive"][0]["file"].text().starts_with("shakedown-out/inconclusive/"), "{hunt}");
    }

    fn a_controller_that_ignores_sigterm_is_killed() {
        let hunt = hunt_behind(r#"trap : TERM; "$SELF" & while :; do wait; done"#, "").expect(0).json();
        // A kill after the write, and SIGTERM before and after it.
        assert!(hunt["scenarios"][0]["coverage"]["crash"]["tried"].int() >= 3 && hunt["inconclusive"].int() == 0, "{hunt}");
    }

    fn a_step_that_hangs_is_ended() {
        let said = Project::with(&["idle"], "steps: [run: [sleep, 100000]]").shakedown("run scenario.yaml").expect(2).stderr;
        assert!(said.contains("scenario.yaml:5: this step did not end within 24h"), "{said}");
        let project = Project::with(&["idle"], "timeout: 300ms\nsteps: [run: [sleep, 600]]");
        // Under load, so short a timeout may end the run before the step.
        let mut errors = std::iter::repeat_with(|| project.shakedown("run scenario.yaml --clock real").expect(2).stderr).take(50);
        assert!(errors.any(|error| error.contains("scenario.yaml:6: this step did not end within 3s")));
    }
}

//! `network: private`, with and without the right to make namespaces.
//!
//! The tests take that right away in a user namespace of their own, so they are the same for root and for others.

use std::fs;
use std::process::Command;

use crate::operators::{RIGHTS, WEBHOOK, project};
use crate::planted::bugs::{READY, only};
use crate::planted::resident::SERVICE_ACCOUNT;
use crate::support::{Output, Project, tests};

const AS_ROOT: &[&str] = &["--map-root-user"];
pub const AS_AN_ORDINARY_USER: &[&str] = &["--map-user=1234", "--map-group=1234"];
const WITHOUT_NAMESPACES: &[&str] = &[
    "--map-root-user",
    "sh",
    "-c",
    "echo 0 | tee /proc/sys/user/max_user_namespaces > /proc/sys/user/max_net_namespaces && exec \"$0\" \"$@\"",
];

pub fn shakedown(project: &Project, manner: &[&str], words: &str) -> Output {
    project.finish(unshared(project, manner, words))
}

pub fn unshared(project: &Project, manner: &[&str], words: &str) -> Command {
    let inner = project.command(words);
    let mut command = Command::new("unshare");
    command.args(manner).arg(inner.get_program()).args(inner.get_args()).current_dir(project.path(""));
    command.envs(inner.get_envs().filter_map(|(name, value)| Some((name, value?))));
    command
}

/// Each run holds one fixed port, and its step waits until another run does too. So they must go side by side.
fn residents_meet(manner: &[&str], user: &str) {
    let meet = "readlink /proc/self/ns/net >> networks; id -u > user; until [ $(wc -l < networks) -gt 1 ]; do sleep 0.01; done";
    let rest = format!("network: private\n{}, run: [sh, -c, '{meet}']]", READY.trim_end_matches(']'));
    let project = project(RIGHTS, "env: {PLANTED: resident}, serviceAccount: system/manager", &rest);
    let token = || fs::read(format!("{SERVICE_ACCOUNT}/token")).ok();
    let before = token();

    let stderr = shakedown(&project, manner, "hunt scenario.yaml --runs 1 --jobs 2").expect(0).stderr;

    assert!(!stderr.contains("warning"), "{stderr}");
    let networks = project.read("networks");
    let own = fs::read_link("/proc/self/ns/net").unwrap();
    assert!(
        !networks.contains(own.to_str().unwrap()) && networks.lines().next() != networks.lines().nth(1),
        "{networks}"
    );
    assert_eq!(project.read("user").trim(), user);
    assert_eq!(token(), before);
}

tests! {
    fn runs_with_one_fixed_port_go_side_by_side_and_each_has_its_service_account() {
        residents_meet(AS_ROOT, "0");
    }

    fn an_ordinary_user_gets_private_networks_and_stays_that_user() {
        residents_meet(AS_AN_ORDINARY_USER, "1234");
    }

    fn a_controller_still_sees_what_is_beside_the_service_account() {
        let setting = "mount -t tmpfs none /var/run && mkdir -p /var/run/$INSIDE && echo mine > /var/run/$INSIDE/token \
            && \"$0\" \"$@\" && find /var/run/ -type f -exec cat {} + > afterwards";
        // The last is how a pod looks, whose own token no controller should find.
        for (inside, finds_it) in [("app", true), ("secrets/app", true), ("secrets/kubernetes.io/serviceaccount", false)] {
            let look = format!("cat /var/run/{inside}/token > seen; cat {SERVICE_ACCOUNT}/namespace > namespace; exec $SELF");
            let project = Project::new(&format!(
                "version: 1\nnetwork: private\nsetup: [widgets.yaml]\nsteps: []\n\
                 controllers: [{{name: c, command: [sh, -c, '{look}'], env: {{PLANTED: idle, SELF: '${{SELF}}'}}}}]"
            ));
            let manner = ["--map-root-user", "--mount", "sh", "-c", &setting.replace("$INSIDE", inside)];
            shakedown(&project, &manner, "run scenario.yaml").expect(0);
            assert_eq!(project.read("seen") == "mine\n", finds_it, "{inside}");
            assert_eq!([project.read("namespace"), project.read("afterwards")], ["default", "mine\n"]);
        }
    }

    fn replicas_share_fixed_ports_and_take_webhook_calls_in_turn() {
        let controller = "replicas: 2, env: {PLANTED: admitter, HEALTH: 8081, WEBHOOK: 9443, CERT_DIR: '${CERT_DIR}'},
  ready: 'http://127.0.0.1:8081/readyz', serves: [{service: system/hooks, port: 9443}]";
        let rest = format!("network: private\n{}
steps: [apply: widget.yaml, {{patch: Widget/a, merge: {{spec: {{size: 2}}}}}}]
always: [{{each: Widget, rule: self.metadata.labels.admitted == 'yes'}}]", only(|name| name == "crash"));
        let words = "hunt scenario.yaml --depth 1 --runs 4 --format json";
        let hunt = shakedown(&project(WEBHOOK, controller, &rest), AS_ROOT, words).expect(0).json();
        assert!(hunt["runs"].int() > 1 && hunt["inconclusive"].int() == 0, "{hunt}");
    }

    fn a_run_step_reaches_the_controller_and_has_only_loopback() {
        let step = "run: [bash, -c, 'exec 3<>/dev/tcp/127.0.0.1/443 && cat /proc/net/route > routes']";
        let rest = format!("network: private\nsteps: [{step}]");
        let project = project(RIGHTS, "env: {PLANTED: resident}, serviceAccount: system/manager", &rest);
        shakedown(&project, AS_ROOT, "run scenario.yaml").expect(0);
        assert_eq!(project.read("routes").lines().skip(1).count(), 0);
    }

    fn without_namespaces_nothing_runs_on_the_machines_network() {
        let project = Project::with(&["idle"], "network: private\nbuild: [touch, built]\nsteps: []");
        for words in ["run scenario.yaml", "hunt scenario.yaml"] {
            let stderr = shakedown(&project, WITHOUT_NAMESPACES, words).expect(2).stderr;
            for part in ["this machine allows none", "apparmor_restrict_unprivileged_userns", "`network: shared`"] {
                assert!(stderr.contains(part), "{stderr}");
            }
        }
        assert!(!project.path("built").exists());
    }

    fn each_replica_has_its_own_name() {
        for (manner, network, env, names) in [
            (AS_ROOT, "private", "", ["c-0", "c-1"]),
            (AS_AN_ORDINARY_USER, "shared", "", ["c-0", "c-1"]),
            (AS_ROOT, "private", "POD_NAME: manager", ["manager", "manager-1"]),
            (AS_ROOT, "shared", "POD_NAME: 'pod${REPLICA}'", ["pod0", "pod1"]),
        ] {
            let tell = r#"echo "$(uname -n) $HOSTNAME $POD_NAME $(getent hosts "$HOSTNAME" | cut -c 1-9)" > "name-$REPLICA""#;
            let project = Project::new(&format!(
                "version: 1\nnetwork: {network}\nsetup: [widgets.yaml]\nsteps: []\n\
                 controllers: [{{name: c, replicas: 2, command: [sh, -c, '{tell}; exec $SELF'], env: {{PLANTED: idle, {env}}}}}]"
            ));
            shakedown(&project, manner, "run scenario.yaml").expect(0);
            let told = ["name-0", "name-1"].map(|file| project.read(file));
            assert_eq!(told, names.map(|name| format!("{name} {name} {name} 127.0.0.1\n")));
        }
    }

    fn a_network_is_shared_or_private() {
        for written in ["host", "true", "[private]"] {
            let project = Project::with(&["idle"], &format!("network: {written}\nsteps: []"));
            let stderr = project.shakedown("run scenario.yaml").expect(2).stderr;
            assert!(stderr.contains("scenario.yaml:5: network: ") && stderr.contains("`shared` or `private`"), "{stderr}");
        }
    }
}

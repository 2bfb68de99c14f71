//! Pods that answer: their programs, their files, and the network between them.

use std::fs;
use std::io::Read;
use std::process::Stdio;

use crate::hunting::{hunt_singles, with};
use crate::networks::{self, AS_AN_ORDINARY_USER};
use crate::planted::bugs::READY;
use crate::support::{Project, tests};

const GREETERS: &str = "pods: [{match: {app: db}, command: ['${SELF}'], env: {PLANTED: greeter}}]";
const SERVICES: &str = "
{apiVersion: v1, kind: Service, metadata: {name: db}, spec: {clusterIP: None, selector: {app: db}}}
---
{apiVersion: v1, kind: Service, metadata: {name: front}, spec: {selector: {app: db}, ports: [{port: 8000, targetPort: 80}]}}
---
{apiVersion: v1, kind: Service, metadata: {name: alias}, spec: {type: ExternalName, externalName: db-1.db.default.svc.cluster.local}}
";
const CLAIM: &str =
    "[{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]";
const SETTINGS: &str = "
{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {mode: fast}}
---
{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {user: admin}}
";

/// `db.yaml` has the StatefulSet `db`, whose container has these further fields.
fn project(controller: &str, container: &str, rest: &str) -> Project {
    let project = Project::with(&[controller], &format!("network: private\n{rest}"));
    let volumes =
        "[{name: settings, configMap: {name: settings}}, {name: login, secret: {secretName: login}}]";
    let pod = format!(
        "{{metadata: {{labels: {{app: db}}}}, spec: {{volumes: {volumes}, containers: [{{name: db, image: db, {container}}}]}}}}"
    );
    let spec = format!(
        "serviceName: db, replicas: 2, selector: {{matchLabels: {{app: db}}}}, volumeClaimTemplates: {CLAIM}"
    );
    let set = format!(
        "{{apiVersion: apps/v1, kind: StatefulSet, metadata: {{name: db}}, spec: {{{spec}, template: {pod}}}}}"
    );
    project.write("db.yaml", [SERVICES, SETTINGS, &set].join("---\n"));
    project
}

/// A step that adds what these addresses answer to the file `heard`.
fn call(targets: &str) -> String {
    format!("run: [sh, -c, 'PLANTED=caller \"$SELF\" {targets} >> heard']")
}

fn heard(project: &Project) -> String {
    Vec::from_iter(project.read("heard").replace(" false", "").lines()).join(", ")
}

fn shell(script: &str) -> String {
    format!("pods: [{{match: {{app: db}}, command: [sh, -c, '{script}']}}]")
}

const COLLECT: &str = "run: [sh, -c, 'cp \"$RUN_DIR\"/* .']";

tests! {
    fn each_pod_has_its_own_address_and_names_and_services_lead_to_them_for_an_ordinary_user() {
        let names = "db-0.db:80 db-1.db.default.svc.cluster.local:80 front:8000 front.default.svc:8000 alias:80 db-0.db:81 db-2.db:80";
        let project = project("idle", "", &format!("{GREETERS}\nsteps: [apply: db.yaml, {}]", call(names)));
        let run = networks::shakedown(&project, AS_AN_ORDINARY_USER, "run scenario.yaml --logs").expect(0);
        assert_eq!(heard(&project), "db-0, db-1, db-0, db-1, db-1, connection refused, no such name");
        assert!((run.stdout + &run.stderr).lines().any(|it| it.contains("Pod/db-1") && it.ends_with("listening")));
    }

    fn a_program_has_its_containers_variables_arguments_and_files_and_a_claim_outlives_its_pod() {
        let container = "command: [/bin/db, '--name=$(NAME)'], args: ['$$(NAME)'], envFrom: [{prefix: C_, configMapRef: {name: settings}}], \
            env: [{name: NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}, {name: USER, valueFrom: {secretKeyRef: {name: login, key: user}}}], \
            volumeMounts: [{name: data, mountPath: /data}, {name: settings, mountPath: /etc/db}, {name: login, mountPath: /etc/user, subPath: user}]";
        let rest = "pods: [{match: {app: db}, command: [sh, db.sh], containerArgs: true}]\nsteps: [apply: db.yaml, delete: Pod/db-0, \
            {patch: ConfigMap/settings, merge: {data: {mode: slow}}}, delete: StatefulSet/db";
        let project = project("idle", container, &format!("{rest}, {COLLECT}]"));
        project.write("db.sh", r#"
            echo start >> /data/log; echo start >> own; mkdir /var/lib/db || exit
            touch /usr/from-a-pod /etc/db/new db.sh 2>&1 | grep -c Read-only > /data/refusals
            trap 'echo "$@" $C_mode $USER $(cat /etc/db/mode /etc/user) $(cat /data/log own /data/refusals) > "$RUN_DIR"/$NAME; exit' TERM
            sleep 9999999 & wait"#);
        project.shakedown("run scenario.yaml").expect(0);
        assert_eq!(project.read("db-0"), "--name=db-0 $(NAME) fast admin slowadmin start start start 3\n");
        assert_eq!(project.read("db-1"), "--name=db-1 $(NAME) fast admin slowadmin start start 3\n");
        assert!(!project.path("own").exists() && !fs::exists("/var/lib/db").unwrap());
    }

    fn probes_decide_whether_a_pod_is_ready_and_restart_it() {
        let probes = "readinessProbe: {exec: {command: [test, -e, ready]}}, \
            livenessProbe: {exec: {command: [test, '!', -e, dead]}, failureThreshold: 1}";
        let container = "get('Pod', 'db-0').status.containerStatuses[0]";
        let age = format!("now() - timestamp({container}.state.running.startedAt)");
        let steps = format!(
            "steps: [apply: db.yaml, wait: \"{container}.ready && {age} > duration('59s')\", \
             wait: \"{container}.restartCount == 1 && {container}.lastState.terminated.exitCode == 143\"]\nhorizon: 10m\n\
             always: [{{each: Pod, rule: \"condition(self, 'Ready') != 'True' || now() - timestamp(self.metadata.creationTimestamp) > duration('59s')\"}}]"
        );
        let script = "sleep 60; touch ready; sleep 200; mkdir \"$RUN_DIR\"/$HOSTNAME && touch dead; exec sleep 9999999";
        project("idle", probes, &format!("{}\n{steps}", shell(script))).shakedown("run scenario.yaml").expect(0);

        let rest = format!("{GREETERS}\nhorizon: 5m\nsteps: [apply: db.yaml]");
        let said = project("idle", "readinessProbe: {tcpSocket: {port: 81}}", &rest).shakedown("run scenario.yaml").expect(0).stdout;
        assert!(said.contains("the program of Pod/db-0 fails its readinessProbe (port 81: Connection refused"), "{said}");
    }

    fn a_program_that_ignores_sigterm_is_killed_after_its_grace_period() {
        let steps = "steps: [apply: db.yaml, delete: StatefulSet/db, sleep: 25s, wait: objects('Pod').size() == 2, wait: objects('Pod').size() == 0]";
        let rest = format!("{}\n{steps}", shell("trap \"\" TERM; sleep 9999999"));
        project("idle", "", &rest).shakedown("run scenario.yaml").expect(0);
    }

    fn the_exit_of_a_program_is_that_of_its_job() {
        let job = "{apiVersion: batch/v1, kind: Job, metadata: {name: j}, spec: {template: {metadata: {labels: {app: db}}, \
            spec: {restartPolicy: Never, containers: [{name: j, image: j}]}}}}";
        let wait = "get('Job', 'j').status.succeeded == 1 && objects('Pod').exists(p, p.status.containerStatuses[0].state.terminated.exitCode == 7)";
        let rest = format!("{}\nsteps: [apply: {job}, wait: \"{wait}\"]", shell("! mkdir \"$RUN_DIR\"/tried || exit 7"));
        project("idle", "", &rest).shakedown("run scenario.yaml").expect(0);
    }

    fn a_pod_that_is_cut_off_or_on_a_lost_node_refuses_connections_until_that_is_over() {
        let (tell, ask) = ("apply: widget.yaml, delete: Widget/a", call("db-0.db:80"));
        let faults = ["{pod: {name: db-0, trouble: unreachable}}", "{lose-node: Pod/db-0}"]
            .map(|fault| format!("fault: {fault}, sleep: 5s, {ask}, fault: over, {ask}"));
        let rest = format!("{GREETERS}\nsteps: [apply: db.yaml, {tell}, {}]", faults.join(", "));
        let project = project("messenger", "", &rest);
        project.shakedown("run scenario.yaml").expect(0);
        assert_eq!(heard(&project), "connection refused, db-0 true, connection refused, db-0");
    }

    fn canned_answers_are_given_and_a_request_without_one_is_told() {
        let http = "[{port: 80, path: /health, body: ok}, {port: 80, path: /info, body: {size: 1}}, {port: 81, status: 503, body: 1}]";
        let steps = format!("steps: [apply: db.yaml, {}]", call("db-0.db:80/health?x=1 front:8000/info db-1.db:81/any db-0.db:80/other"));
        let project = project("idle", "", &format!("pods: [{{match: {{app: db}}, http: {http}}}, {{match: {{app: bd}}, http: {http}}}]\n{steps}"));
        let said = project.shakedown("run scenario.yaml").expect(0).stdout;
        assert_eq!(heard(&project), r#"ok, {"size":1}, 1, no `http` entry of the scenario fits this request"#);
        assert!(said.contains("Pod/db-0:80 has no answer to GET /other"), "{said}");
        assert!(said.contains("no pod has the labels of the rule at scenario.yaml:6"), "{said}");
    }

    fn with_nothing_configured_a_connection_is_refused_and_the_run_says_what_to_add() {
        let steps = format!("steps: [apply: db.yaml, {}]", call("db-0.db:80 front:8000 203.0.113.5:443 api.example.com:443"));
        let project = project("idle", "", &steps);
        let said = project.shakedown("run scenario.yaml").expect(0).stdout;
        assert_eq!(heard(&project), "connection refused, connection refused, connection refused, no such name");
        for advice in [
            r#"user dials Pod/db-0:80, where nothing runs; add `pods: [{match: {app: "db"}, command: [PROGRAM]}]`"#,
            "user dials 203.0.113.5:443, which is outside the run; add `helpers: ",
            r#"looks up api.example.com, which is outside the run; add `helpers: [{name: mock, command: [PROGRAM], hosts: ["api.example.com"]}]`"#,
        ] {
            assert!(said.contains(advice), "{said}");
        }
    }

    fn a_helper_answers_for_its_hosts_also_from_a_pod() {
        let helpers = "helpers: [{name: vendor, command: ['${SELF}'], env: {PLANTED: greeter}, hosts: [api.example.com]}]";
        let pods = shell("PLANTED=caller \"$SELF\" api.example.com:80 > \"$RUN_DIR\"/heard; exec sleep 9999999");
        let project = project("idle", "", &format!("{helpers}\n{pods}\nsteps: [apply: db.yaml, {COLLECT}, {}]", call("api.example.com:80")));
        project.shakedown("run scenario.yaml").expect(0);
        assert_eq!(heard(&project), "vendor, vendor");
    }

    fn a_crash_between_two_connections_is_found_and_replays() {
        let steps = READY.replace("[apply", "[apply: db.yaml, wait: \"condition(get('Pod', 'db-1'), 'Ready') == 'True'\", apply");
        let project = project("messenger", "", &with(&["crash"], &format!("{GREETERS}\n{steps}")));
        let finding = hunt_singles(&project).expect(1).json()["findings"][0].clone();
        let replayed = project.shakedown(&format!("replay {} --times 3", finding["file"].text())).expect(1).stdout;
        assert!(replayed.contains("is killed before it connects to Pod/db-1:80") && replayed.contains("3 of 3"), "{replayed}");
        assert!(project.read("shakedown-out/report.html").contains("connects to Pod/db-0:80"));
        project.shakedown("FIXED hunt scenario.yaml --depth 1 --budget 10m").expect(0);
    }

    fn sigkill_leaves_no_program_of_a_pod_and_no_mount() {
        let rest = format!("{}\nsteps: [apply: db.yaml, run: [sh, -c, 'cat \"$RUN_DIR\"/* > pipe; cat pipe']]", shell("echo $$$$ > \"$RUN_DIR\"/$HOSTNAME; exec sleep 9999999"));
        let project = project("idle", "", &rest);
        project.make_pipe("pipe");
        let mut run = networks::unshared(&project, AS_AN_ORDINARY_USER, "run scenario.yaml").stdout(Stdio::piped()).spawn().unwrap();
        let programs = project.read("pipe");
        let ends = Vec::from_iter(programs.lines().map(|id| {
            let id = rustix::process::Pid::from_raw(id.parse().unwrap()).unwrap();
            rustix::process::pidfd_open(id, rustix::process::PidfdFlags::empty()).unwrap()
        }));
        assert_eq!(ends.len(), 2);
        run.kill().unwrap();
        run.stdout.take().unwrap().read_to_end(&mut Vec::new()).unwrap();
        run.wait().unwrap();
        for end in &ends {
            assert_eq!(rustix::event::poll(&mut [rustix::event::PollFd::new(end, rustix::event::PollFlags::IN)], None), Ok(1));
        }
        assert!(!fs::read_to_string("/proc/self/mountinfo").unwrap().contains("/pods/root"));
    }

    fn mistakes_about_programs_name_their_cause() {
        let steps = "steps: [apply: db.yaml]";
        for (keys, cause) in [
            ("pods: [{command: [no-such-server]}]", "scenario.yaml:6: cannot start `no-such-server`: there is no such program"),
            ("pods: [{command: [./db.yaml]}]", "the program of Pod/db-0 cannot be started: Permission denied"),
            (&shell("echo no licence; exit 3"), "the program of Pod/db-0 exits with 3 again and again; its output ends:\n  | no licence"),
            ("pods: [{command: [sh], container: web}]", "cannot be started: it has no container `web`"),
            ("pods: [{containerArgs: true}]", "are for a `command`, and there is none"),
            ("pods: [{exec: [{command: '('}]}]", "`(` is not a regular expression: unclosed group"),
            ("pods: [{exec: {run: true, stdout: a}}]", "has either `run`, or"),
            ("pods: [{http: [{port: 80, path: health}]}]", "a `path` starts with `/`"),
            ("helpers: [{name: vault, command: [sh, -c, 'echo sealed; exit 1']}]", "the helper `vault` ended by itself (exit status: 1); its output ends:\n  | sealed"),
            ("helpers: [{name: idle, command: [sh]}]", "a helper needs a name of its own"),
        ] {
            let said = project("idle", "", &format!("{keys}\n{steps}")).shakedown("run scenario.yaml").expect(2).stderr;
            assert!(said.contains(cause), "{keys}: {said}");
        }
        for (keys, key) in [(GREETERS, "command"), ("pods: [{http: [port: 80]}]", "http"), ("helpers: [{name: a, command: [sh]}]", "helpers")] {
            let said = Project::with(&["idle"], &format!("{keys}\nsteps: []")).shakedown("run scenario.yaml").expect(2).stderr;
            assert!(said.contains(&format!("scenario.yaml:5: `{key}` needs `network: private`")), "{said}");
        }
    }
}

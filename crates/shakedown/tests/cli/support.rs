use std::fs;
use std::path::PathBuf;
use std::process::Command;

use shakedown_objects::{Value, json};
use tempfile::TempDir;

/// Defines tests, and `ALL` to list them.
macro_rules! tests {
    ($($(#[$doc:meta])* fn $name:ident() $body:block)*) => {
        pub const ALL: &[(&str, fn())] = &[$((stringify!($name), $name)),*];
        $($(#[$doc])* fn $name() $body)*
    };
}
pub(crate) use tests;

const WIDGETS: &str = "
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
";

const SERVING: &str = ", HEALTH: '${PORT_HEALTH}', WEBHOOK: '${PORT_HOOKS}', CERT_DIR: '${CERT_DIR}'}, \
    ready: 'http://127.0.0.1:${PORT_HEALTH}/readyz', serves: [{service: system/hooks, port: '${PORT_HOOKS}'}]";
const LENIENT_WEBHOOK: &str = ", {apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration, \
    metadata: {name: labels}, webhooks: [{name: labels.example.com, admissionReviewVersions: [v1], sideEffects: None, \
    failurePolicy: Ignore, clientConfig: {service: {namespace: system, name: hooks}}, \
    rules: [{apiGroups: [''], apiVersions: [v1], operations: [CREATE], resources: [configmaps]}]}]}";

/// A folder with `scenario.yaml`, the CRD of widgets and `widget.yaml`.
pub struct Project(TempDir);

pub struct Output {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    pub fn of(command: &mut Command) -> Self {
        let (output, text) = (command.output().unwrap(), |bytes| String::from_utf8(bytes).unwrap());
        Output {
            status: output.status.code().unwrap(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }

    #[track_caller]
    pub fn expect(self, status: i32) -> Self {
        assert_eq!(self.status, status, "stdout:\n{}\nstderr:\n{}", self.stdout, self.stderr);
        self
    }

    pub fn json(&self) -> Value {
        json::parse(self.stdout.as_bytes()).unwrap()
    }
}

impl Project {
    /// `${SELF}` in the scenario is this program.
    pub fn new(scenario: &str) -> Self {
        let project = Project(tempfile::Builder::new().prefix("a project é").tempdir().unwrap());
        fs::create_dir(project.path("tmp")).unwrap();
        project.write("widgets.yaml", WIDGETS);
        project.write(
            "widget.yaml",
            "{apiVersion: example.com/v1, kind: Widget, metadata: {name: a}, spec: {size: 1}}",
        );
        project.write("scenario.yaml", scenario);
        project
    }

    /// A scenario with these planted controllers, `name*2` for two replicas and `name+webhook` for one that
    /// labels ConfigMaps. `rest` starts at line 5 if there is one of them.
    pub fn with(controllers: &[&str], rest: &str) -> Self {
        let entry = |name: &&str| {
            let (name, replicas) = name.split_once('*').unwrap_or((name, "1"));
            let (name, env) = name.strip_suffix("+webhook").map_or((name, "}"), |name| (name, SERVING));
            format!(
                "  - {{name: {name}, replicas: {replicas}, command: ['${{SELF}}'], env: {{PLANTED: {name}{env}}}\n"
            )
        };
        let hook =
            if controllers.iter().any(|name| name.ends_with("+webhook")) { LENIENT_WEBHOOK } else { "" };
        let controllers: String = controllers.iter().map(entry).collect();
        Project::new(&format!("version: 1\nsetup: [widgets.yaml{hook}]\ncontrollers:\n{controllers}{rest}"))
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// A named pipe, on which a test can wait for a program.
    pub fn make_pipe(&self, name: &str) {
        Output::of(Command::new("mkfifo").arg(self.path(name))).expect(0);
    }

    /// A leading `FIXED` runs the corrected controllers.
    pub fn command(&self, words: &str) -> Command {
        self.launched_by(Command::new(env!("CARGO_BIN_EXE_shakedown")), words)
    }

    /// `limits` is a line of shell, such as `ulimit -d 1024`.
    pub fn command_under(&self, limits: &str, words: &str) -> Command {
        let mut shell = Command::new("sh");
        shell.args(["-c", &format!(r#"{limits} && exec "$0" "$@""#), env!("CARGO_BIN_EXE_shakedown")]);
        self.launched_by(shell, words)
    }

    /// On a terminal, with both outputs on the standard one.
    pub fn command_on_a_terminal(&self, words: &str) -> Command {
        let mut script = Command::new("script");
        script.args([
            "--quiet",
            "--return",
            "--command",
            &format!(r#"stty cols 100 rows 30; "$SHAKEDOWN" {words}"#),
        ]);
        script
            .env("SHAKEDOWN", env!("CARGO_BIN_EXE_shakedown"))
            .envs([("TERM", "xterm"), ("SHELL", "/bin/sh")]);
        script.env_remove("NO_COLOR");
        self.launched_by(script, "/dev/null")
    }

    pub fn launched_by(&self, mut command: Command, words: &str) -> Command {
        command
            .current_dir(self.0.path())
            .env("SELF", std::env::current_exe().unwrap())
            .env("TMPDIR", self.path("tmp"))
            .env_remove("GITHUB_ACTIONS");
        if words.starts_with("FIXED ") {
            command.env("FIXED", "1");
        }
        command.args(words.trim_start_matches("FIXED ").split(' '));
        command
    }

    pub fn shakedown(&self, words: &str) -> Output {
        self.finish(self.command(words))
    }

    pub fn finish(&self, mut command: Command) -> Output {
        let output = Output::of(&mut command);
        self.assert_tidy();
        output
    }

    pub fn assert_tidy(&self) {
        assert_eq!(fs::read_dir(self.path("tmp")).unwrap().count(), 0, "a temporary folder was left");
    }
}

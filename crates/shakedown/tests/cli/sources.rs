//! Manifests that are made rather than read: `from`, `skip` and kustomizations.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::support::{Project, tests};

const CHART: &str = "
---
# Source: a template that gives nothing
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: kept}}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: manager}}
---
{apiVersion: v1, kind: Service, metadata: {name: manager}}
---
{apiVersion: cert-manager.io/v1, kind: Certificate, metadata: {name: serving}}
---
{apiVersion: example.com/v1, kind: Widget, metadata: {name: sample}}
";

/// `setup` is on line 2.
fn project(setup: &str, rest: &str) -> Project {
    let controller = "{name: c, command: ['${SELF}'], env: {PLANTED: steady}}";
    let project = Project::new(&format!("version: 1\nsetup: [{setup}]\ncontrollers: [{controller}]\n{rest}"));
    project.write("chart.txt", CHART);
    project
}

tests! {
    fn a_command_prints_manifests_once_for_a_hunt_and_after_the_build() {
        let project = project(
            "{from: [sh, -c, 'echo from >> log; echo a warning >&2; cat widgets.yaml built.txt'],
  skip: [Deployment, svc, Certificate.cert-manager.io, widgets, ConfigMap.example.com, Ingress]}",
            "build: [sh, -c, 'echo build >> log; cp chart.txt built.txt']
steps: [apply: {from: [cat, widget.yaml]}]
eventually:
  - rule: get('ConfigMap', 'kept') != null && objects('Widget').map(widget, widget.metadata.name) == ['a']",
        );
        project.shakedown("hunt scenario.yaml --runs 2").expect(0);
        assert_eq!(project.read("log"), "build\nfrom\n");
    }

    fn a_kustomization_is_built_by_kustomize_or_else_by_kubectl() {
        let project = project("widgets.yaml, {from: config, skip: [deploy, Service, Certificate]}", "steps: [wait: \"get('Widget', 'sample') != null\"]");
        ["bin", "config"].iter().for_each(|folder| fs::create_dir(project.path(folder)).unwrap());
        project.write("config/kustomization.yaml", "resources: [../chart.txt]");
        let run = || {
            let mut command = project.command("run scenario.yaml");
            command.env("PATH", project.path("bin"));
            project.finish(command)
        };
        let stderr = run().expect(2).stderr;
        assert!(stderr.contains("scenario.yaml:2: this folder has a kustomization, and neither"), "{stderr}");

        for (tool, call) in [("bin/kubectl", "kustomize . /dev/null\n"), ("bin/kustomize", "build . /dev/null\n")] {
            project.write(tool, "#!/bin/sh\necho \"$* $KUBECONFIG\" > call\n/bin/cat ../chart.txt");
            fs::set_permissions(project.path(tool), fs::Permissions::from_mode(0o755)).unwrap();
            run().expect(0);
            assert_eq!(project.read("config/call"), call);
        }
    }

    fn a_source_that_gives_no_manifests_is_a_mistake_on_its_line() {
        for (entry, error) in [
            ("from: [sh, -c, 'echo no such chart >&2; exit 3']", "`sh` failed (exit status: 3); its output ends:\n  | no such chart"),
            ("from: [./absent]", "cannot start `./absent`"),
            ("from: [true]", "this prints no objects"),
            ("from: [echo, Pulled]", "in line 1 of what this prints: an object is expected here"),
            ("from: [printf, 'a: 1\\nb: [']", "in line 2 of what this prints: "),
            ("from: []", "the command is empty"),
            ("from: {a: b}", "`from` is a path, or a command"),
            ("skip: [Deployment]", "the key `from` is missing"),
            ("from: chart.txt, skips: []", "unknown key `skips`; did you mean `skip`?"),
            ("from: chart.txt, skip: Deployment", "setup[0].skip: found string \"Deployment\", expected a list"),
            ("from: chart.txt, skip: [Deploymnet]", "there is no `Deploymnet` to skip; did you mean `Deployment`?"),
        ] {
            let stderr = project(&format!("{{{entry}}}"), "steps: []").shakedown("run scenario.yaml").expect(2).stderr;
            assert!(stderr.contains(&format!("scenario.yaml:2: {error}")), "{entry}: {stderr}");
        }
    }
}

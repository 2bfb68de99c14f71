//! Choosing a version of Kubernetes.

use shakedown_objects::{Kubernetes, json};

use crate::hunting::with;
use crate::server::Server;
use crate::support::{Project, tests};

const VARIABLE: &str = "SHAKEDOWN_KUBERNETES";
const SETS: &str = "/apis/apps/v1/namespaces/default/statefulsets";
const SET: &str = "{metadata: {name: a}, spec: {selector: {matchLabels: {a: b}}, \
    template: {metadata: {labels: {a: b}}, spec: {containers: [{name: a, image: a}]}}}}";

/// Its one rule holds only on that version.
fn expecting(minor: u8, keys: &str) -> Project {
    let rule =
        format!("objects('Node').all(node, node.status.nodeInfo.kubeletVersion.startsWith('v1.{minor}.'))");
    Project::with(&["steady"], &format!("{keys}\nsteps: [apply: widget.yaml]\nalways: [rule: \"{rule}\"]"))
}

tests! {
    fn the_flag_outranks_the_variable_and_that_the_scenario() {
        expecting(Kubernetes::NEWEST.minor(), "").shakedown("run scenario.yaml").expect(0);
        expecting(35, "kubernetes: 1.35").shakedown("run scenario.yaml").expect(0);
        for (minor, flag) in [(36, ""), (34, " --kubernetes v1.34.1")] {
            let project = expecting(minor, "kubernetes: '1.35'");
            project.shakedown("run scenario.yaml").expect(1);
            let mut command = project.command(&format!("run scenario.yaml{flag}"));
            command.env(VARIABLE, "1.36");
            project.finish(command).expect(0);
        }
    }

    fn an_unknown_version_lists_the_known_ones() {
        let (plain, mistaken) = (expecting(0, ""), expecting(0, "kubernetes: 1.30"));
        let mut from_outside = plain.command("exec -- true");
        from_outside.env(VARIABLE, "latest");
        for output in [plain.shakedown("serve --kubernetes 1.33"), mistaken.shakedown("run scenario.yaml"), plain.finish(from_outside)] {
            let stderr = output.expect(2).stderr;
            assert!(stderr.contains("the known ones are 1.34, 1.35, 1.36, 1.37"), "{stderr}");
        }
    }

    fn a_command_hears_of_the_version_so_that_envtest_starts_the_same() {
        assert_eq!(Project::new("").shakedown(&format!("exec --kubernetes 1.35 -- printenv {VARIABLE}")).expect(0).stdout, "1.35\n");
    }

    fn a_finding_replays_on_the_version_that_it_records() {
        let project = expecting(Kubernetes::NEWEST.minor(), &with(&[], ""));
        let hunt = project.shakedown("hunt scenario.yaml --kubernetes 1.35 --format json").expect(1).json();
        let file = hunt["findings"][0]["file"].text();
        let mut finding = json::parse(project.read(file).as_bytes()).unwrap();
        assert_eq!(finding["kubernetes"], "1.35");
        project.shakedown(&format!("replay {file}")).expect(1);
        project.shakedown(&format!("replay {file} --kubernetes {}", Kubernetes::NEWEST)).expect(0);

        finding.remove("kubernetes");
        let oldest = expecting(34, "");
        oldest.write("unversioned.json", finding.to_string());
        oldest.shakedown("replay unversioned.json --scenario scenario.yaml").expect(0);
    }

    fn a_scenario_can_have_both_address_families() {
        let service = "{apiVersion: v1, kind: Service, metadata: {name: a}, spec: {ipFamilyPolicy: RequireDualStack, ports: [port: 80]}}";
        let steps = format!("steps: [apply: {service}]");
        Project::with(&["steady"], &steps).shakedown("run scenario.yaml").expect(2);
        Project::with(&["steady"], &format!("dualStack: true\n{steps}")).shakedown("run scenario.yaml").expect(0);
    }

    fn a_data_folder_keeps_its_version_and_moves_only_up() {
        let project = Project::new("");
        let start = |flag: &str| Server::start(&project, &format!("--bare --data-dir data{flag}"));
        let created = start(" --kubernetes 1.34").create(SETS, SET);
        assert_eq!(start("").get("/version")["minor"], "34");

        drop(start(" --kubernetes 1.37"));
        let (mut moved, mut new) = (start(""), Server::start(&project, "--bare --kubernetes 1.37"));
        assert_eq!(moved.get("/version")["minor"], "37");
        let set = moved.get(&format!("{SETS}/a"));
        assert_eq!((&set["metadata"], &set["spec"]), (&created["metadata"], &new.create(SETS, SET)["spec"]));
        for list in ["/apis/rbac.authorization.k8s.io/v1/clusterroles", "/apis/apiregistration.k8s.io/v1/apiservices"] {
            for wanted in new.get(list)["items"].items() {
                let found = moved.get(&format!("{list}/{}", wanted.name()));
                assert!(wanted["rules"].items().iter().all(|rule| found["rules"].items().contains(rule)), "{found}");
            }
        }
        drop((moved, new));
        let stderr = project.shakedown("serve --data-dir data --kubernetes 1.36").expect(2).stderr;
        assert!(stderr.contains("it holds a cluster of Kubernetes 1.37, which cannot go back to 1.36"), "{stderr}");
    }
}

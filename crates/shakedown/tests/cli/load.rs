//! `shakedown load`.

use crate::server::Server;
use crate::support::{Project, tests};

const NODES: &str = "/api/v1/nodes";
const SMALL: &str =
    "load --cluster config --workers 4 --listers 1 --watchers 2 --iterations 21 --format json";

tests! {
    fn the_load_test_makes_its_requests_sees_every_change_and_cleans_up() {
        let project = Project::new("");
        let mut server = Server::start(&project, "--bare");
        for encoding in ["protobuf", "json"] {
            let report = project.shakedown(&format!("{SMALL} --encoding {encoding}")).expect(0).json();
            let counts = Vec::from_iter(report["requests"].items().iter().map(|it| (it["request"].text(), it["count"].int())));
            assert_eq!(counts[..4], [("filtered list", 84), ("get", 84), ("put status", 84), ("list", 8)]);
            // Of each four writes, two change nothing.
            assert_eq!((report["changes"].int(), report["conflicts"].int()), (44, 0));
            assert_eq!(report["watchers"].to_string(), r#"[{"closed_early":false,"events":68},{"closed_early":false,"events":68}]"#);
            assert!(server.get(NODES)["items"].is_empty());
        }
    }

    fn the_load_test_fails_on_an_error_and_spares_other_people_s_nodes() {
        let project = Project::new("");
        let mut server = Server::start(&project, "--bare");
        let policies = "/apis/admissionregistration.k8s.io/v1/validatingadmissionpolic";
        server.create(&format!("{policies}ies"), "{metadata: {name: a}, spec: {validations: [expression: \"object.metadata.name != 'node-1'\"],
            matchConstraints: {resourceRules: [{apiGroups: [''], apiVersions: [v1], operations: [UPDATE], resources: [nodes/status]}]}}}");
        server.create(&format!("{policies}ybindings"), "{metadata: {name: a}, spec: {policyName: a, validationActions: [Deny]}}");
        let errors = project.shakedown(SMALL).expect(1).json()["errors"].clone();
        assert!(matches!(errors.items(), [only] if only.text().starts_with("worker 1, iteration 0: ")), "{errors}");

        let theirs = server.create(NODES, "metadata: {name: node-7}");
        let stderr = project.shakedown(SMALL).expect(2).stderr;
        assert!(stderr.contains("the Node node-7, which it did not make"), "{stderr}");
        assert_eq!(server.get(&format!("{NODES}/node-7")), theirs);
    }
}

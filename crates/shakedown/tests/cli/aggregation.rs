//! Runs and hunts with an aggregated API server among the controllers.

use crate::hunting::with;
use crate::support::{Project, tests};

const SCENARIO: &str = "version: 1
setup:
  - widgets.yaml
  - apiVersion: apiregistration.k8s.io/v1
    kind: APIService
    metadata: {name: v1.archive.example.com}
    spec: {group: archive.example.com, version: v1, groupPriorityMinimum: 1000, versionPriority: 1, service: {namespace: system, name: archive}}
controllers:
  - name: archive
    command: ['${SELF}']
    env: {PLANTED: archive, PORT: '${PORT_API}', CERT_DIR: '${CERT_DIR}'}
    serves: [{service: system/archive, port: '${PORT_API}'}]
  - {name: clerk, command: ['${SELF}'], env: {PLANTED: clerk}}
  - {name: shredder, command: ['${SELF}'], env: {PLANTED: shredder}}
steps:
  - wait: condition(get('APIService', 'v1.archive.example.com'), 'Available') == 'True'
  - apply: widget.yaml
  - wait: get('Widget', 'a').status.ready && requests('clerk', 'create', 'Memo') > 0
";

fn project(rest: &str) -> Project {
    Project::new(&format!("{SCENARIO}{}", with(&["hold", "error", "lost-reply"], rest)))
}

tests! {
    fn the_requests_to_an_aggregated_server_are_in_the_history() {
        let run = project("").shakedown("run scenario.yaml -v").expect(0);
        assert!(run.stderr.contains("create memos") && run.stderr.contains("list memos"), "{}", run.stderr);
    }

    fn a_race_between_an_aggregated_server_and_a_controller_is_found() {
        let project = project("");
        let hunt = project.shakedown("hunt scenario.yaml --depth 1 --first --format json").expect(1).json();
        let finding = &hunt["findings"][0];
        assert!(finding.to_string().contains("text-a"), "{finding}");
        let replay = project.shakedown("replay shakedown-out --times 3 --format json").expect(1).stdout;
        assert!(replay.replace([' ', '\n'], "").contains(r#""reproduced":3"#), "{replay}");

        let fixed = project.shakedown("FIXED hunt scenario.yaml --depth 1 --out fixed -v").expect(0).stderr;
        assert!(fixed.contains("create memos → 500"), "{fixed}");
    }

    fn a_rule_cannot_read_what_an_aggregated_server_keeps() {
        let stderr = project("eventually: [rule: objects('Memo').size() == 0]").shakedown("run scenario.yaml").expect(2).stderr;
        assert!(stderr.contains("an aggregated API server keeps the objects of `Memo`"), "{stderr}");
    }
}

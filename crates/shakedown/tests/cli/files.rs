//! Scenarios and manifests as people save them.

use std::fs;

use crate::support::{Project, tests};

tests! {
    fn files_are_read_as_windows_saves_them() {
        let project = Project::with(&["idle"], "steps:\n  - apply: widget.yaml\n  - wait: get('Widget', 'a').spec.size == 1\n");
        for name in ["scenario.yaml", "widgets.yaml"] {
            let text = format!("\u{feff}{}", project.read(name).replace('\n', "\r\n"));
            project.write(name, text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
        }
        project.shakedown("run scenario.yaml").expect(0);
    }

    fn manifests_are_read_in_every_form_that_kubectl_takes() {
        let project = Project::with(&["idle"], "steps: [apply: my manifésts]\neventually: [rule: size(objects('Widget')) == 7]");
        fs::create_dir_all(project.path("my manifésts/folder.yaml")).unwrap();
        let widget = |name| format!(r#"{{"apiVersion": "example.com/v1", "kind": "Widget", "metadata": {{"name": "{name}"}}}}"#);
        let files = [
            ("stream.json", format!("{}\n{}", widget("a"), widget("b").replace(", ", ",\n\t"))),
            ("list.yml", format!("apiVersion: v1\nkind: List\nitems: [{}]\n---\napiVersion: v1\nkind: List\nitems:", widget("c"))),
            ("typed.yaml", "{apiVersion: example.com/v1, kind: WidgetList, items: [metadata: {name: d}]}".to_owned()),
            ("many.yaml", format!("---\n# none\n---\n{} # one\n---\n\n--- # two\n{}\n...\n", widget("e"), widget("f"))),
            ("anchor.yaml", "x: &x {apiVersion: example.com/v1, kind: Widget}\n<<: *x\nmetadata: {name: g}".to_owned()),
            ("notes.txt", "not: [yaml".to_owned()),
        ];
        files.iter().for_each(|(name, text)| project.write(&format!("my manifésts/{name}"), text));
        project.shakedown("run scenario.yaml").expect(0);
    }
}

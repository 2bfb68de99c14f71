//! What programs get when they start, and what is left when they end.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::server::Server;
use crate::signals::{signal, stop};
use crate::support::{Project, tests};

tests! {
    fn an_interrupt_leaves_no_process_and_no_folder() {
        let controller = "{name: c, command: [sh, -c, 'echo $$ > started; exec sleep 600']}";
        let project = Project::new(&format!("version: 1\ntimeout: 10m\nsteps: []\ncontrollers: [{controller}]"));
        project.make_pipe("started");
        let hunt = project.command("hunt scenario.yaml --jobs 1").spawn().unwrap();
        let controller = project.read("started");
        assert!(signal("0", &controller));

        assert_eq!(stop(hunt, "INT"), Some(130));
        assert!(!signal("0", &controller), "the controller outlived the hunt");
        project.assert_tidy();
    }

    fn programs_get_private_folders_ports_and_their_words_as_written() {
        let script = r#"test "$1" = "$PORT" && test "$2" = 0644 && test "$FLAG" = yes && test -d "$RUN_DIR" && test -z "$(ls -A "$HOME")" && exec "$SELF""#;
        let controller = format!(
            "{{name: c, command: [sh, -c, '{script}', sh, '${{PORT_A}}', 0644], env: {{PORT: '${{PORT_A}}', FLAG: yes, PLANTED: idle}}}}"
        );
        let steps = "[run: [sh, -c, 'grep -q token \"$KUBECONFIG\"']]";
        Project::new(&format!("version: 1\nsetup: [widgets.yaml]\ncontrollers: [{controller}]\nsteps: {steps}")).shakedown("run scenario.yaml").expect(0);
    }

    fn a_jvm_is_told_of_the_private_folders_and_keeps_the_user_s_options() {
        let project = Project::new(
            "version: 1\nsetup: [widgets.yaml]\ncontrollers: [{name: c, command: ['${SELF}'], env: {PLANTED: idle}}]\nsteps: [run: [sh, check]]",
        );
        let check = r#"case $JAVA_TOOL_OPTIONS in "-Duser.home=\"$HOME\" -Djava.io.tmpdir=\"$TMPDIR\" "*" -Xmx1g") ;; *) exit 1 ;; esac"#;
        fs::write(project.path("check"), check).unwrap();
        let output = project.command("run scenario.yaml").env("JAVA_TOOL_OPTIONS", "-Xmx1g").output().unwrap();
        assert!(output.status.success(), "{output:?}");
    }

    fn serve_writes_a_private_kubeconfig_and_stops_when_asked() {
        let project = Project::new("");
        let mut server = Server::start(&project, "");
        assert_eq!(fs::metadata(project.path("config")).unwrap().permissions().mode() & 0o777, 0o600);
        server.get("/api/v1/namespaces/default");
        assert!(signal("TERM", &server.process.id().to_string()));
        assert_eq!(server.process.wait().unwrap().code(), Some(0));
    }
}

//! `shakedown exec`.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::Stdio;

use shakedown_parity::{Client, Request};

use crate::signals::stop;
use crate::support::{Project, tests};

tests! {
    fn exec_ends_as_its_command_does() {
        let project = Project::new("");
        project.write("test.sh", r#""$KUBEBUILDER_ASSETS/etcd" --help; exit 7"#);
        assert!(project.shakedown("exec -- sh test.sh").expect(7).stdout.contains("standing in for etcd"));
        project.write("test.sh", "kill -KILL $$");
        project.shakedown("exec sh test.sh").expect(137);
        assert!(project.shakedown("exec -- ./absent").expect(2).stderr.contains("cannot start ./absent"));
    }

    fn exec_serves_a_cluster_and_passes_a_signal_on() {
        let project = Project::new("");
        project.write("test.sh", r#"trap 'exit 9' TERM; echo "$KUBECONFIG"; while :; do sleep 0.01; done"#);
        let mut exec = project.command("exec -- sh test.sh").stdout(Stdio::piped()).spawn().unwrap();
        let kubeconfig = BufReader::new(exec.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap();
        let mut client = Client::new(&fs::read_to_string(kubeconfig).unwrap()).unwrap();
        let nodes = client.send(&Request::new("GET", "/api/v1/nodes"));
        assert_eq!(stop(exec, "TERM"), Some(9));
        assert_eq!(nodes.unwrap().body["items"].items().len(), 3);
        project.assert_tidy();
    }
}

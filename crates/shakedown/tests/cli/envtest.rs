//! The stand-ins, started as envtest starts them.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};

use base64::prelude::{BASE64_STANDARD, Engine};
use shakedown_parity::tls::Authority;
use shakedown_parity::{Client, Request, kubeconfig};

use crate::signals::stop;
use crate::support::{Project, tests};

const FLAGS: &str =
    "--secure-port=0 --cert-dir=. --client-ca-file=ca.crt --disable-admission-plugins=ServiceAccount";

/// A project with the stand-ins in `bin`, the server's certificates, and an administrator's.
fn prepared() -> Project {
    let project = Project::new("");
    let printed = project.shakedown("envtest bin").expect(0).stdout;
    assert_eq!(printed, format!("{}\n", project.path("bin").canonicalize().unwrap().display()));
    let authority = Authority::generate().unwrap();
    project.write("ca.crt", &authority.certificate);
    for name in ["apiserver", "admin"] {
        let (certificate, key) = authority.issue(name).unwrap();
        project.write(&format!("{name}.crt"), certificate);
        project.write(&format!("{name}.key"), key);
    }
    project
}

fn stand_in(project: &Project, program: &str, flags: &str) -> Command {
    let mut command = Command::new(project.path("bin").join(program));
    command.current_dir(project.path("")).args(flags.split(' ')).env_remove("SHAKEDOWN_CONTROLLERS");
    command
}

/// The process once it serves, its URL, and what it said before.
fn started(command: &mut Command) -> (Child, String, Vec<String>) {
    let (mut child, mut said) = (command.stderr(Stdio::piped()).spawn().unwrap(), Vec::new());
    let mut lines = BufReader::new(child.stderr.as_mut().unwrap()).lines().map(Result::unwrap);
    let url = lines.find_map(|line| {
        line.strip_prefix("serving on ").map(String::from).or_else(|| {
            said.push(line);
            None
        })
    });
    (child, url.unwrap_or_else(|| panic!("it ended with {said:?}")), said)
}

fn client(project: &Project, url: &str, is_administrator: bool) -> Client {
    let data = |file| BASE64_STANDARD.encode(project.read(file));
    let user =
        format!("client-certificate-data: {}, client-key-data: {}", data("admin.crt"), data("admin.key"));
    let cluster = format!("server: '{url}', certificate-authority-data: {}", data("ca.crt"));
    Client::new(&kubeconfig(&cluster, if is_administrator { &user } else { "" })).unwrap()
}

tests! {
    fn the_stand_ins_answer_what_envtest_asks() {
        let project = prepared();
        for program in ["etcd", "kube-apiserver"] {
            assert!(stand_in(&project, program, "--help").output().unwrap().status.success());
        }
        let (etcd, url, _) = started(&mut stand_in(&project, "etcd", "--listen-client-urls=http://127.0.0.1:0"));
        let (mut socket, mut answer) = (TcpStream::connect(&url["http://".len()..]).unwrap(), String::new());
        socket.write_all(b"GET /health HTTP/1.1\r\nHost: etcd\r\n\r\n").unwrap();
        socket.read_to_string(&mut answer).unwrap();
        assert_eq!(stop(etcd, "TERM"), Some(0));
        assert!(answer.starts_with("HTTP/1.1 200"), "{answer}");

        let (server, url, said) = started(&mut stand_in(&project, "kube-apiserver", &format!("{FLAGS} --novel")));
        let get = |is_administrator, path| client(&project, &url, is_administrator).send(&Request::new("GET", path)).unwrap();
        let [health, refused, nodes] = [get(false, "/healthz"), get(false, "/api/v1/nodes"), get(true, "/api/v1/nodes")];
        let watch = client(&project, &url, true).send(&Request::over_websocket("/api/v1/namespaces?watch=1", 1)).unwrap();
        assert_eq!(stop(server, "TERM"), Some(0));
        assert_eq!(said, ["warning: shakedown does not know --novel, and ignores it"]);
        assert_eq!([health.code, refused.code, nodes.code], [200, 403, 200]);
        assert_eq!(watch.body["messages"][0].at("text.type"), "ADDED");
        assert_eq!(nodes.body["items"].items().len(), 0);
    }

    fn built_in_controllers_run_when_they_are_named() {
        let project = prepared();
        let mut command = stand_in(&project, "kube-apiserver", FLAGS);
        let (server, url, _) = started(command.env("SHAKEDOWN_CONTROLLERS", "kubelet, scheduler"));
        let nodes = client(&project, &url, true).send(&Request::new("GET", "/api/v1/nodes")).unwrap();
        assert_eq!(stop(server, "TERM"), Some(0));
        assert_eq!(nodes.body["items"].items().len(), 3);

        let refusal = command.env("SHAKEDOWN_CONTROLLERS", "kubelt").output().unwrap();
        assert_eq!(refusal.status.code(), Some(2));
        assert!(String::from_utf8(refusal.stderr).unwrap().contains("there is no built-in controller `kubelt`"));
    }

    fn envtest_replaces_its_own_links_and_no_other_program() {
        let project = prepared();
        project.shakedown("envtest bin").expect(0);
        project.write("kube-apiserver", "the real one");
        assert!(project.shakedown("envtest .").expect(2).stderr.contains("kube-apiserver exists and is not shakedown's"));
        assert_eq!(project.read("kube-apiserver"), "the real one");
        assert!(!project.path("etcd").exists());
    }
}

//! `serve --data-dir`.

use std::collections::BTreeMap;
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;
use std::sync::mpsc;
use std::{fs, thread};

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use shakedown_objects::{Value, object};
use shakedown_parity::{Client, Request};

use crate::operators::WEBHOOK;
use crate::server::{MAPS, Server, WIDGETS, accepted, assert_refused, with_header};
use crate::support::{Project, tests};

const DATABASE: &str = "data/cluster.redb";
const KILLS: usize = 100;
const WRITERS: usize = 3;

fn ready_pod(server: &mut Server, name: &str) -> Value {
    let pods = "/api/v1/namespaces/default/pods";
    let mut pod = server.create(
        pods,
        format!("{{metadata: {{name: {name}}}, spec: {{containers: [{{name: c, image: i}}]}}}}"),
    );
    while pod.condition("Ready")["status"] != "True" {
        let watch = Request::new("GET", format!("{pods}?watch=1&resourceVersion={}", pod.revision()));
        pod = accepted(server.send(Request { events: Some(1), ..watch }))[0]["object"].clone();
    }
    pod
}

/// A list's items have no `kind`.
fn only_metadata(object: &Value) -> Value {
    object! { "metadata" => &object["metadata"] }
}

fn port_of(server: &mut Server) -> i64 {
    server.get("/api/v1/namespaces/default/endpoints/kubernetes")["subsets"][0]["ports"][0]["port"].int()
}

/// One that the system gives to nobody unasked.
fn free_port(project: &Project) -> i64 {
    port_of(&mut Server::start(project, "--bare --data-dir other"))
}

/// Creates, changes and deletes objects of its own until the server has gone. Tells of each write as it is
/// acknowledged, and returns the name of the one that was not.
fn write_until_killed(
    kubeconfig: &str,
    prefix: &str,
    acknowledged: &mpsc::Sender<(String, Option<Value>)>,
) -> String {
    let mut client = Client::new(kubeconfig).unwrap();
    for step in 0.. {
        // Every other object is left.
        let name = format!("{prefix}-{}", step / 5 * 2 + step % 5 / 3);
        let body = object! { "metadata" => object! { "name" => &name }, "data" => object! { "step" => step.to_string() } };
        let request = match step % 5 {
            0 | 3 => Request::new("POST", MAPS).with_body("application/json", body),
            2 => Request::new("DELETE", format!("{MAPS}/{name}")),
            _ => Request::new("PATCH", format!("{MAPS}/{name}")).with_body("merge", body),
        };
        let Ok(response) = client.send(&request) else { return name };
        acknowledged
            .send((name, Some(accepted(response)).filter(|answer| answer.kind() == "ConfigMap")))
            .unwrap();
    }
    unreachable!()
}

tests! {
    fn a_restart_keeps_objects_credentials_and_allocations() {
        let project = Project::new("");
        let mut server = Server::start(&project, "--data-dir data");
        server.define_widgets(&project);
        let widget = server.create(WIDGETS, project.read("widget.yaml"));
        let (services, service) = ("/api/v1/namespaces/default/services", "spec: {type: NodePort, ports: [{port: 80, nodePort: 30080}]}");
        let address = server.create(services, format!("metadata: {{name: a}}\n{service}")).at("spec.clusterIP").clone();
        let pod = ready_pod(&mut server, "first");
        server.create("/api/v1/namespaces/default/serviceaccounts", "metadata: {name: robot}");
        let token = server.create("/api/v1/namespaces/default/serviceaccounts/robot/token", "{}").at("status.token").clone();
        let (kubeconfig, mut old_client) = (server.kubeconfig.clone(), Client::new(&server.kubeconfig).unwrap());
        accepted(old_client.send(&Request::new("GET", "/api")).unwrap());
        drop(server);
        assert!(old_client.send(&Request::new("GET", "/api")).is_err());

        let mut server = Server::start(&project, "--data-dir data");
        assert_eq!(server.kubeconfig, kubeconfig);
        assert_eq!(accepted(old_client.send(&Request::new("GET", format!("{WIDGETS}/a"))).unwrap()), widget);
        accepted(server.send(with_header(Request::new("GET", "/api"), "authorization", &format!("Bearer {}", token.text()))));
        assert_refused(server.post(services, format!("metadata: {{name: b}}\n{service}")), 422, "provided port is already allocated");
        let taken = format!("{{metadata: {{name: c}}, spec: {{clusterIP: {address}, ports: [{{port: 80}}]}}}}");
        assert_refused(server.post(services, taken), 422, "provided IP is already allocated");
        assert_ne!(ready_pod(&mut server, "second").at("status.podIP"), pod.at("status.podIP"));
        let from_before = Request::new("GET", format!("{WIDGETS}?watch=1&resourceVersion={}", widget.revision()));
        assert_eq!(accepted(server.send(Request { events: Some(1), ..from_before }))[0]["object"]["code"].int(), 410);
        for (path, mode) in [("data", 0o700), (DATABASE, 0o600)] {
            assert_eq!(fs::metadata(project.path(path)).unwrap().permissions().mode() & 0o777, mode);
        }
    }

    fn a_folder_of_format_1_opens_whole() {
        let project = Project::new("");
        let stored = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/data-v1.redb.gz");
        fs::create_dir(project.path("data")).unwrap();
        project.write(DATABASE, Command::new("gzip").args(["-dc", stored]).output().unwrap().stdout);
        let mut server = Server::start(&project, &format!("--bare --data-dir data --port {}", free_port(&project)));
        assert_eq!(server.get("/version")["minor"], "34");
        assert!(server.kubeconfig.contains("v6ca21nRlW4NKKv2UqHM8EPPDMRxl2zj"));
        let widget = server.get(&format!("{WIDGETS}/a"));
        assert_eq!((widget.revision(), &widget["spec"]), (187, &object! { "label" => "é", "size" => 1 }));
        assert_eq!(server.get("/apis/rbac.authorization.k8s.io/v1/clusterroles")["items"].items().len(), 68);
        // The last write, at 189, deleted it.
        assert!(server.create(MAPS, "metadata: {name: gone}").revision() > 189);
    }

    fn a_restart_needs_no_webhook() {
        let project = Project::new("");
        let unreachable = WEBHOOK.replace("[example.com]", "['*']").replace("[widgets]", "['*']");
        let configurations = "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations";
        Server::start(&project, "--data-dir data").create(configurations, unreachable);
        assert_refused(Server::start(&project, "--data-dir data").post(MAPS, "metadata: {name: a}"), 500, "failed calling webhook");
    }

    fn kills_during_writes_lose_nothing_that_was_acknowledged() {
        let (project, mut random) = (Project::new(""), StdRng::seed_from_u64(1));
        let mut server = Server::start(&project, "--bare --data-dir data");
        let (kubeconfig, mut expected, mut newest) = (server.kubeconfig.clone(), BTreeMap::new(), 0);
        for round in 0..KILLS {
            let (acknowledged, writes) = mpsc::channel();
            let writers = Vec::from_iter((0..WRITERS).map(|writer| {
                let (kubeconfig, acknowledged) = (kubeconfig.clone(), acknowledged.clone());
                thread::spawn(move || write_until_killed(&kubeconfig, &format!("{round}-{writer}"), &acknowledged))
            }));
            drop(acknowledged);
            let before_the_kill: Vec<_> = writes.iter().take(random.random_range(1..12)).collect();
            drop(server);
            let (in_doubt, floor) = (Vec::from_iter(writers.into_iter().map(|writer| writer.join().unwrap())), newest);
            for (name, object) in before_the_kill.into_iter().chain(writes) {
                assert!(object.as_ref().is_none_or(|object| object.revision() > floor), "a version went back");
                newest = newest.max(object.as_ref().map_or(0, Value::revision));
                expected.insert(name, object.as_ref().map(only_metadata));
            }

            server = Server::start(&project, "--bare --data-dir data");
            let list = server.get(MAPS);
            assert!(list.revision() >= newest, "the revision went back");
            newest = list.revision();
            let found = BTreeMap::from_iter(list["items"].items().iter().map(|it| (it.name().to_owned(), Some(only_metadata(it)))));
            for name in in_doubt {
                // It may have landed, and then the object is newer or gone.
                let (was, is) = (expected.get(&name).cloned().flatten(), found.get(&name).cloned().flatten());
                assert!(was.zip(is.clone()).is_none_or(|(was, is)| is.revision() >= was.revision()));
                expected.insert(name, is);
            }
            expected.retain(|_, object| object.is_some());
            assert_eq!(found, expected, "after kill {round}");
        }
        assert!(expected.len() > KILLS / 2);
    }

    fn a_server_that_moves_to_another_port_says_so_in_its_service() {
        let project = Project::new("");
        let old = port_of(&mut Server::start(&project, "--bare --data-dir data"));
        let _squatter = TcpListener::bind(format!("127.0.0.1:{old}")).unwrap();
        let stderr = project.shakedown("serve --data-dir data").expect(2).stderr;
        assert!(stderr.starts_with(&format!("error: data: cannot serve on port {old}: ")), "{stderr}");

        let new = free_port(&project);
        for flags in [&format!("--port {new}"), ""] {
            assert_eq!(port_of(&mut Server::start(&project, &format!("--bare --data-dir data {flags}"))), new);
        }
    }

    fn a_second_server_and_another_range_are_refused() {
        let project = Project::new("");
        let mut server = Server::start(&project, "--bare --data-dir data");
        let stderr = project.shakedown("serve --data-dir data").expect(2).stderr;
        assert_eq!(stderr, "error: data: another server is using this folder\n");
        server.create(MAPS, "metadata: {name: a}");
        drop(server);
        let stderr = project.shakedown("serve --data-dir data --service-cidr 10.1.0.0/16").expect(2).stderr;
        assert_eq!(stderr, "error: data: its Services have the range 10.0.0.0/24, which cannot become 10.1.0.0/16\n");
        Server::start(&project, "--bare --data-dir data").get(&format!("{MAPS}/a"));
    }

    fn a_damaged_file_is_refused_and_left_as_it_is() {
        let project = Project::new("");
        Server::start(&project, "--bare --data-dir data").create(MAPS, "{metadata: {name: a}, data: {key: the-last-write}}");
        let sound = fs::read(project.path(DATABASE)).unwrap();
        let flipped = |text: &[u8]| {
            let (mut bytes, places) = (sound.clone(), sound.windows(text.len()).enumerate());
            places.filter(|(_, found)| *found == text).for_each(|(at, _)| bytes[at] ^= 1);
            bytes
        };
        let cut = |length: usize| sound[..length].to_vec();
        for damaged in [flipped(b"the-last-write"), flipped(b"cluster-admin"), flipped(b"redb"), cut(8192), cut(100), cut(0)] {
            project.write(DATABASE, &damaged);
            let stderr = project.shakedown("serve --data-dir data").expect(2).stderr;
            assert!(stderr.starts_with("error: data: cluster.redb is damaged, and was left as it is: "), "{stderr}");
            assert!(fs::read(project.path(DATABASE)).unwrap() == damaged);
        }
        project.write(DATABASE, sound);
        Server::start(&project, "--bare --data-dir data").get(&format!("{MAPS}/a"));
    }

    fn a_full_disk_refuses_the_write_and_loses_nothing() {
        let project = Project::new("");
        drop(Server::start(&project, "--bare --data-dir data"));
        // A limit on the size of files, in blocks of 512 bytes, fails writes as a full disk does.
        let blocks = fs::metadata(project.path(DATABASE)).unwrap().len() / 512;
        let limited = project.command_under(&format!("trap '' XFSZ; ulimit -f {blocks}"), "serve --bare --data-dir data --kubeconfig config");
        let mut server = Server::start_as(&project, limited);
        let map = |name: usize, bytes| format!(r#"{{"metadata": {{"name": "{name}"}}, "data": {{"a": "{}"}}}}"#, "x".repeat(bytes));
        let mut answers = (0..100).map(|name| (name, server.post(MAPS, map(name, 100_000))));
        let (stored, refusal) = answers.find(|(_, answer)| answer.code != 201).unwrap();
        assert_refused(refusal, 500, "cannot write to the data folder: File too large");
        assert_eq!(server.get(MAPS)["items"].items().len(), stored);

        // What fits is stored again, with no restart.
        server.create(MAPS, map(1000, 1));
        let before = server.get(MAPS);
        drop(server);
        assert_eq!(Server::start(&project, "--bare --data-dir data").get(MAPS), before);
    }
}

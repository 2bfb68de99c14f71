//! A running `shakedown serve`, and requests to it.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use shakedown_objects::Value;
use shakedown_parity::{Client, Request, Response};

use crate::support::Project;

pub const MAPS: &str = "/api/v1/namespaces/default/configmaps";
pub const WIDGETS: &str = "/apis/example.com/v1/namespaces/default/widgets";

/// It gets SIGKILL when it is dropped.
pub struct Server {
    pub process: Child,
    pub kubeconfig: String,
    client: Client,
}

impl Server {
    pub fn start(project: &Project, flags: &str) -> Server {
        Server::start_as(project, project.command(format!("serve --kubeconfig config {flags}").trim_end()))
    }

    /// The command must write `config`.
    pub fn start_as(project: &Project, mut command: Command) -> Server {
        let (mut process, mut line) = (command.stderr(Stdio::piped()).spawn().unwrap(), String::new());
        BufReader::new(process.stderr.as_mut().unwrap()).read_line(&mut line).unwrap();
        assert!(line.starts_with("serving on"), "{line}");
        let kubeconfig = project.read("config");
        Server { process, client: Client::new(&kubeconfig).unwrap(), kubeconfig }
    }

    pub fn send(&mut self, request: Request) -> Response {
        self.client.send(&request).unwrap()
    }

    pub fn post(&mut self, path: &str, yaml: impl ToString) -> Response {
        self.send(Request::new("POST", path).with_body("application/yaml", yaml))
    }

    #[track_caller]
    pub fn create(&mut self, path: &str, yaml: impl ToString) -> Value {
        accepted(self.post(path, yaml))
    }

    #[track_caller]
    pub fn get(&mut self, path: &str) -> Value {
        accepted(self.send(Request::new("GET", path)))
    }

    pub fn define_widgets(&mut self, project: &Project) {
        self.create("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", project.read("widgets.yaml"));
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }
}

#[track_caller]
pub fn accepted(response: Response) -> Value {
    assert!(response.code < 300, "{}: {:.500}", response.code, response.body["message"].text());
    response.body
}

#[track_caller]
pub fn assert_refused(response: Response, code: u16, cause: &str) {
    let message = response.body["message"].text();
    assert!(response.code == code && message.contains(cause), "{}: {message:.500}", response.code);
}

pub fn with_header(mut request: Request, name: &str, value: &str) -> Request {
    request.headers.push((name.to_owned(), value.to_owned()));
    request
}

//! Answers the server for the pods: from the rules, or from the programs that run in them.

use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::{Arc, OnceLock, Weak};

use bytes::Bytes;
use futures::future::{BoxFuture, FutureExt, ready};
use http::{Request, Response};
use shakedown_apiserver::{Connection, Containers, Execution, Logs};
use shakedown_objects::{Value, quoted};
use shakedown_workloads::{Exec, PodRules};
use tokio::net::TcpStream;

use crate::exchange::{dial_failure, exchange};

/// What runs in the pods.
pub trait Programs: Send + Sync {
    /// `None` unless a program stands in for that container.
    fn logs(&self, pod: &Value, container: &str, previous: bool) -> Option<Logs>;

    /// `None` unless the pod has a program to run it beside.
    fn exec(&self, pod: &Value, command: Vec<String>) -> Option<BoxFuture<'static, Execution>>;

    /// From the pod itself if the address is one of loopback, and from outside it otherwise.
    fn connect(&self, pod: &Value, address: SocketAddr) -> BoxFuture<'static, io::Result<TcpStream>>;
}

#[derive(Debug, Default)]
pub(crate) struct Scripted {
    rules: PodRules,
    programs: OnceLock<Weak<dyn Programs>>,
}

impl Scripted {
    pub fn new(rules: PodRules) -> Scripted {
        Scripted { rules, programs: OnceLock::new() }
    }

    pub fn hand_over_to(&self, programs: Weak<dyn Programs>) {
        self.programs.get_or_init(|| programs);
    }

    fn programs(&self) -> Option<Arc<dyn Programs>> {
        self.programs.get()?.upgrade()
    }

    fn dial(&self, pod: &Value, address: SocketAddr) -> BoxFuture<'static, io::Result<TcpStream>> {
        match self.programs() {
            Some(programs) => programs.connect(pod, address),
            None => ready(Err(io::ErrorKind::ConnectionRefused.into())).boxed(),
        }
    }
}

impl Containers for Scripted {
    fn logs(&self, pod: &Value, container: &str, previous: bool) -> Logs {
        let printed = || self.programs()?.logs(pod, container, previous);
        let written = self.rules.decide(pod, |rule| rule.logs.clone()).map(|text| Logs {
            so_far: text.split_inclusive('\n').map(|line| (None, line.to_owned())).collect(),
            later: None,
        });
        written.or_else(printed).unwrap_or_default()
    }

    fn exec(&self, pod: &Value, command: &[String]) -> Result<BoxFuture<'static, Execution>, String> {
        let (name, words) = (pod.name(), quoted(&command.join(" ")));
        match self.rules.exec(pod, command) {
            Some(Exec { run: None, stdout, stderr, status, .. }) => {
                Ok(ready(Execution::done(stdout, stderr, status)).boxed())
            }
            Some(Exec { run: Some(first), .. }) => {
                let started = self.programs().and_then(|it| it.exec(pod, [&first, command].concat()));
                started
                    .ok_or_else(|| format!("to run {words}, a `pods` rule must give pod {name} a `command`"))
            }
            None => Err(format!(
                "shakedown runs no containers: to answer {words}, add a `pods` rule with `exec` that matches pod {name}"
            )),
        }
    }

    fn connect(&self, pod: &Value, port: u16) -> BoxFuture<'static, io::Result<Connection>> {
        let dialling = self.dial(pod, (Ipv4Addr::LOCALHOST, port).into());
        Box::pin(async {
            let (output, input) = dialling.await?.into_split();
            Ok(Connection { input: Box::pin(input), output: Box::pin(output) })
        })
    }

    fn forward(
        &self,
        pod: &Value,
        port: u16,
        request: Request<Bytes>,
    ) -> BoxFuture<'static, Result<Response<Bytes>, String>> {
        let address = (pod.at("status.podIP").text().parse().unwrap_or(Ipv4Addr::BROADCAST), port).into();
        let dialling = self.dial(pod, address);
        Box::pin(async move {
            let socket = dialling.await.map_err(|cause| dial_failure(address, cause.kind()))?;
            exchange(socket, request, None).await
        })
    }
}

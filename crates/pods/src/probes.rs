//! A container's startup, readiness and liveness probes.

use std::future::pending;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use http::Request;
use http::header::USER_AGENT;
use parking_lot::Mutex;
use shakedown_apiserver::Execution;
use shakedown_clock::Timing;
use shakedown_cluster::exchange;
use shakedown_objects::Value;
use shakedown_workloads::{Exec, Wake};
use tokio::io::AsyncReadExt;

use crate::container::Container;
use crate::network::connect;

/// While nothing changes, a probe is left out until this part of the silence has passed, as other timers are late.
const FRACTION_OF_SILENCE: u32 = 12;

#[derive(Clone, Default)]
pub(crate) struct Health {
    pub is_ready: bool,
    /// Why the last probe that failed did so, until one of its sort passes.
    pub complaint: Option<(&'static str, String)>,
}

pub(crate) struct Prober {
    pub container: Arc<Container>,
    pub health: Arc<Mutex<Health>>,
    pub wake: Wake,
}

impl Prober {
    /// Returns when the container is to be stopped.
    pub async fn run(&self) {
        let (spec, started) = (&self.container.spec, self.container.context.server.clock().elapsed());
        if spec["startupProbe"].is_set() && !self.verdict("startupProbe", started, None).await {
            return;
        }
        let readiness = async {
            let mut is_ready = spec["readinessProbe"].is_null()
                || self.verdict("readinessProbe", started, Some(false)).await;
            loop {
                self.health.lock().is_ready = is_ready;
                (self.wake)();
                is_ready = self.verdict("readinessProbe", Duration::ZERO, Some(is_ready)).await;
            }
        };
        tokio::select! {
            _ = readiness => {}
            _ = self.verdict("livenessProbe", started, Some(true)) => {}
        }
    }

    /// Probes until a threshold is reached that gives another verdict than the `standing` one. With no `started`
    /// time, the first probe comes after one period.
    async fn verdict(&self, sort: &'static str, started: Duration, standing: Option<bool>) -> bool {
        let (probe, context) = (&self.container.spec[sort], &self.container.context);
        if probe.is_null() {
            return pending().await;
        }
        let (clock, seconds) =
            (context.server.clock(), |field: &str| Duration::from_secs(probe[field].int().unsigned_abs()));
        let period = seconds("periodSeconds");
        let first = if started.is_zero() {
            clock.elapsed() + period
        } else {
            started + seconds("initialDelaySeconds")
        };
        clock.sleep_until(first, Timing::Loose).await;
        let mut in_a_row = (false, 0);
        loop {
            let result = tokio::select! {
                biased;
                result = self.probe(probe) => result,
                () = clock.sleep(seconds("timeoutSeconds"), Timing::Exact) => Err("it timed out".to_owned()),
            };
            let has_passed = result.is_ok();
            self.note(sort, result);
            in_a_row = (has_passed, if in_a_row.0 == has_passed { in_a_row.1 + 1 } else { 1 });
            let is_news = standing != Some(has_passed);
            if is_news
                && in_a_row.1 >= probe[if has_passed { "successThreshold" } else { "failureThreshold" }].int()
            {
                return has_passed;
            }
            let probed_at = clock.elapsed();
            let is_due = |now: Duration| {
                is_news
                    || (now - probed_at) * FRACTION_OF_SILENCE
                        >= now.saturating_sub(*context.changed_at.lock())
            };
            clock.sleep(period, Timing::Loose).await;
            while !is_due(clock.elapsed()) {
                clock.sleep(period, Timing::Loose).await;
            }
        }
    }

    fn note(&self, sort: &'static str, result: Result<(), String>) {
        let complaint = &mut self.health.lock().complaint;
        *complaint =
            result.err().map(|cause| (sort, cause)).or(complaint.take().filter(|(own, _)| *own != sort));
    }

    async fn probe(&self, probe: &Value) -> Result<(), String> {
        let Container { pod, spec, network, .. } = &*self.container;
        if probe["exec"].is_set() {
            return self.execute(probe.at("exec.command").texts().map(String::from).collect()).await;
        }
        let (get, handler) =
            (&probe["httpGet"], ["httpGet", "tcpSocket", "grpc"].iter().find_map(|it| probe.get(it)));
        let written = &handler.unwrap_or(probe)["port"];
        let named = spec["ports"].items().iter().find(|port| port["name"] == *written);
        let port = named.map_or(written, |port| &port["containerPort"]).int() as u16;
        let host = [&get["host"], pod.at("status.podIP")].iter().find_map(|it| it.text().parse().ok());
        let address = SocketAddr::from((host.unwrap_or(Ipv4Addr::LOCALHOST), port));
        let socket = connect(network, address).await.map_err(|cause| format!("port {port}: {cause}"))?;
        if get.is_null() {
            return Ok(());
        }
        let (scheme, path) =
            (get["scheme"].text().to_lowercase(), get["path"].text().trim_start_matches('/'));
        let request = Request::get(format!("{scheme}://{address}/{path}")).header(USER_AGENT, "kube-probe");
        let request = get["httpHeaders"]
            .items()
            .iter()
            .fold(request, |it, header| it.header(header["name"].text(), header["value"].text()));
        let answer =
            exchange(socket, request.body(Bytes::new()).map_err(|cause| cause.to_string())?, None).await?;
        match answer.status().as_u16() {
            200..400 => Ok(()),
            code => Err(format!("/{path} on port {port} answers {code}")),
        }
    }

    /// A rule's `exec` answers it, if one fits.
    async fn execute(&self, command: Vec<String>) -> Result<(), String> {
        let Execution { streams, errors, status } =
            match self.container.context.rules.exec(&self.container.pod, &command) {
                Some(Exec { run: None, stdout, stderr, status, .. }) => {
                    Execution::done(stdout, stderr, status)
                }
                rule => self
                    .container
                    .exec([rule.and_then(|it| it.run).unwrap_or_default(), command.clone()].concat()),
            };
        drop(streams.input);
        let read = async |mut output: std::pin::Pin<Box<dyn tokio::io::AsyncRead + Send>>| {
            let mut bytes = Vec::new();
            let _ = output.read_to_end(&mut bytes).await;
            bytes
        };
        let (output, errors, status) = tokio::join!(read(streams.output), read(errors), status);
        let printed = String::from_utf8_lossy(if errors.is_empty() { &output } else { &errors });
        match status {
            0 => Ok(()),
            code => Err(format!(
                "`{}` exits with {code}: {}",
                command.join(" "),
                printed.lines().last().unwrap_or("")
            )),
        }
    }
}

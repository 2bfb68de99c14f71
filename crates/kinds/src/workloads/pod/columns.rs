//! The row that `kubectl get pods` prints.

use shakedown_objects::{Value, list, object};

use super::is_sidecar;
use crate::table::{self, Column, or_none};

pub(super) fn columns() -> Vec<Column> {
    let wide = ["IP", "Node", "Nominated Node", "Readiness Gates"].map(|name| Column::text(name).wide());
    let narrow =
        [Column::NAME, Column::text("Ready"), Column::text("Status"), Column::text("Restarts"), Column::AGE];
    narrow.into_iter().chain(wide).collect()
}

pub(super) fn cells(pod: &Value) -> Value {
    let (spec, status) = (&pod["spec"], &pod["status"]);
    let summary = Summary::of(pod);
    let sidecars = spec["initContainers"].items().iter().filter(|container| is_sidecar(container));
    let gates = spec["readinessGates"].items();
    let open = gates.iter().filter(|gate| holds(pod, gate["conditionType"].text())).count();
    list![
        pod.name(),
        format!("{}/{}", summary.ready, spec["containers"].items().len() + sidecars.count()),
        &summary.reason,
        restarts(&summary.counted),
        table::age(pod),
        or_none(status["podIP"].text()),
        or_none(spec["nodeName"].text()),
        or_none(status["nominatedNodeName"].text()),
        if gates.is_empty() { "<none>".to_owned() } else { format!("{open}/{}", gates.len()) },
    ]
}

pub(super) fn conditions(pod: &Value) -> Value {
    let phase = pod["status"]["phase"].text();
    let message = match phase {
        "Succeeded" => "The pod has completed successfully.",
        "Failed" => "The pod failed.",
        _ => return Value::Null,
    };
    list![object! { "type" => "Completed", "status" => "True", "reason" => phase, "message" => message }]
}

fn holds(pod: &Value, condition: &str) -> bool {
    pod.condition(condition)["status"] == "True"
}

fn restarts(containers: &[&Value]) -> String {
    let count: i64 = containers.iter().map(|container| container["restartCount"].int()).sum();
    let ends = containers.iter().map(|container| container.at("lastState.terminated.finishedAt"));
    match ends.filter(|end| end.is_set()).max_by_key(|end| end.text()) {
        Some(end) if count != 0 => format!("{count} ({} ago)", table::since(end)),
        _ => count.to_string(),
    }
}

struct Summary<'a> {
    reason: String,
    ready: usize,
    /// The statuses of the containers whose restarts count.
    counted: Vec<&'a Value>,
}

impl<'a> Summary<'a> {
    fn of(pod: &'a Value) -> Self {
        let status = &pod["status"];
        let reason = match pod.condition("PodScheduled")["reason"].text() {
            gated @ "SchedulingGated" => gated,
            _ => status.get("reason").unwrap_or(&status["phase"]).text(),
        };
        let mut summary = Summary { reason: reason.to_owned(), ready: 0, counted: Vec::new() };
        if summary.read_init_containers(pod) || holds(pod, "Initialized") {
            summary.read_containers(pod);
        }
        if pod.is_being_deleted() && status["reason"] == "NodeLost" {
            summary.reason = "Unknown".to_owned();
        } else if pod.is_being_deleted() && !super::has_ended(pod) {
            summary.reason = "Terminating".to_owned();
        }
        summary
    }

    /// Tells whether all of them are through.
    fn read_init_containers(&mut self, pod: &'a Value) -> bool {
        for (position, container) in pod["status"]["initContainerStatuses"].items().iter().enumerate() {
            self.counted.push(container);
            let (end, waiting) =
                (&container["state"]["terminated"], container.at("state.waiting.reason").text());
            if end.is_set() && end["exitCode"].int() == 0 {
                continue;
            }
            if runs_as_sidecar(pod, container) && container["started"].is_true() {
                self.ready += usize::from(container["ready"].is_true());
                continue;
            }
            self.reason = match waiting {
                _ if end.is_set() => format!("Init:{}", ending(end)),
                "" | "PodInitializing" => {
                    format!("Init:{position}/{}", pod["spec"]["initContainers"].items().len())
                }
                _ => format!("Init:{waiting}"),
            };
            return false;
        }
        true
    }

    fn read_containers(&mut self, pod: &'a Value) {
        self.counted.retain(|container| runs_as_sidecar(pod, container));
        let mut any_running = false;
        for container in pod["status"]["containerStatuses"].items().iter().rev() {
            self.counted.push(container);
            let state = &container["state"];
            if let Some(reason) = state["waiting"]["reason"].as_str() {
                self.reason = reason.to_owned();
            } else if state["terminated"].is_set() {
                self.reason = ending(&state["terminated"]);
            } else if container["ready"].is_true() && state["running"].is_set() {
                any_running = true;
                self.ready += 1;
            }
        }
        if self.reason == "Completed" && any_running {
            self.reason = if holds(pod, "Ready") { "Running" } else { "NotReady" }.to_owned();
        }
    }
}

fn runs_as_sidecar(pod: &Value, status: &Value) -> bool {
    pod["spec"]["initContainers"]
        .items()
        .iter()
        .any(|container| container["name"] == status["name"] && is_sidecar(container))
}

fn ending(end: &Value) -> String {
    match (end["reason"].text(), end["signal"].int()) {
        ("", 0) => format!("ExitCode:{}", end["exitCode"].int()),
        ("", signal) => format!("Signal:{signal}"),
        (reason, _) => reason.to_owned(),
    }
}

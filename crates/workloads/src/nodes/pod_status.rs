//! The status that a kubelet reports for a pod at each stage. Reporting the same stage again changes nothing.

use shakedown_objects::{Value, now, object};

use crate::pods;

/// One more than a Job's default `backoffLimit`, so that a Job gives up on a pod that keeps crashing.
const CRASH_LOOP_RESTARTS: i64 = 7;
const EVICTION: &str = "The node was low on resource: memory. Threshold quantity: 100Mi, available: 64Mi. ";

#[derive(Clone, PartialEq)]
pub(super) enum Stage {
    Creating,
    Blocked {
        container: String,
        reason: &'static str,
        message: String,
    },
    Running {
        ready: bool,
    },
    /// Its containers have exited, and are about to be restarted.
    Crashed {
        code: i32,
    },
    /// They have done so again, and must wait for that.
    BackingOff,
    /// They have done so many times.
    CrashLooping {
        code: i32,
    },
    Ended {
        code: i32,
    },
    PastDeadline,
    Evicted,
}

impl Stage {
    fn is_pending(&self) -> bool {
        matches!(self, Stage::Creating | Stage::Blocked { .. })
    }
}

/// The containers here start and end together, so the one that restarts least decides for all.
pub(super) fn restart_policy(pod: &Value) -> &'static str {
    let (shared, containers) = (pod.at("spec.restartPolicy"), pod.at("spec.containers").items());
    let is_used =
        |policy: &&str| containers.iter().any(|it| it.get("restartPolicy").unwrap_or(shared) == *policy);
    ["Never", "OnFailure"].into_iter().find(is_used).unwrap_or("Always")
}

pub(super) fn is_crash_looping(pod: &Value) -> bool {
    pod.at("status.containerStatuses")[0].at("state.waiting.reason") == "CrashLoopBackOff"
}

pub(super) fn has_crashed(pod: &Value) -> bool {
    pod.at("status.containerStatuses")[0].at("state.terminated").is_set()
        && pods::phase(pod) == "Running"
        && restart_policy(pod) != "Never"
}

pub(super) fn advance(pod: &mut Value, stage: &Stage) {
    let generation = pod.at("metadata.generation").clone();
    let [initial, main] = [
        ("spec.initContainers", "status.initContainerStatuses"),
        ("spec.containers", "status.containerStatuses"),
    ]
    .map(|(spec, status)| {
        let describe = |(position, container): (usize, &Value)| {
            let runs_to_completion = spec == "spec.initContainers" && container["restartPolicy"] != "Always";
            container_status(pod, container, &pod.at(status)[position], stage, runs_to_completion)
        };
        pod.at(spec).items().iter().enumerate().map(describe).collect::<Value>()
    });
    let status = &mut pod["status"];
    status.set(
        "phase",
        match stage {
            Stage::Creating | Stage::Blocked { .. } => "Pending",
            Stage::Running { .. }
            | Stage::Crashed { .. }
            | Stage::BackingOff
            | Stage::CrashLooping { .. } => "Running",
            Stage::Ended { code: 0 } => "Succeeded",
            Stage::Ended { .. } | Stage::PastDeadline | Stage::Evicted => "Failed",
        },
    );
    if *stage == Stage::PastDeadline {
        status.set("reason", "DeadlineExceeded");
        status.set("message", "Pod was active on the node longer than the specified deadline");
    }
    if *stage == Stage::Evicted {
        status.set("reason", "Evicted");
        status.set("message", EVICTION);
    }
    status.set_default("startTime", now());
    status.set("observedGeneration", generation);
    status.set("initContainerStatuses", Some(initial).filter(|statuses| !statuses.is_empty()));
    status.set("containerStatuses", main);
    set_conditions(pod, stage);
    if *stage == Stage::Evicted {
        pods::mark_disrupted(pod, "TerminationByKubelet", EVICTION);
    }
}

fn set_conditions(pod: &mut Value, stage: &Stage) {
    let names = |path: &str| {
        pod.at(path).items().iter().map(|container| container["name"].text()).collect::<Vec<_>>().join(" ")
    };
    let initialized = match names("spec.initContainers") {
        names if stage.is_pending() && !names.is_empty() => {
            Err(("ContainersNotInitialized", format!("containers with incomplete status: [{names}]")))
        }
        _ => Ok(()),
    };
    let containers_ready = match stage {
        Stage::Running { ready: true } => Ok(()),
        Stage::Ended { code: 0 } => Err(("PodCompleted", String::new())),
        Stage::Ended { .. } | Stage::PastDeadline | Stage::Evicted => Err(("PodFailed", String::new())),
        _ => Err((
            "ContainersNotReady",
            format!("containers with unready status: [{}]", names("spec.containers")),
        )),
    };
    let mut gates = pod.at("spec.readinessGates").items().iter().map(|gate| gate["conditionType"].text());
    let gates_open = gates.find(|gate| pod.condition(gate)["status"] != "True").map_or(Ok(()), |gate| {
        Err((
            "ReadinessGatesNotReady",
            format!("the status of pod readiness gate \"{gate}\" is not \"True\""),
        ))
    });
    let has_sandbox = matches!(
        stage,
        Stage::Blocked { .. }
            | Stage::Running { .. }
            | Stage::Crashed { .. }
            | Stage::BackingOff
            | Stage::CrashLooping { .. }
    );

    set_condition(pod, "PodReadyToStartContainers", has_sandbox.then_some(()).ok_or(("", String::new())));
    set_condition(pod, "Initialized", initialized);
    set_condition(pod, "Ready", containers_ready.clone().and(gates_open));
    set_condition(pod, "ContainersReady", containers_ready);
    set_condition(pod, "PodScheduled", Ok(()));
}

/// True, or false with a reason and a message.
pub(super) fn set_condition(pod: &mut Value, condition_type: &str, state: Result<(), (&str, String)>) {
    let status = if state.is_ok() { "True" } else { "False" };
    let (reason, message) = state.err().unwrap_or_default();
    let mut condition = object! {
        "type" => condition_type,
        "status" => status,
        "observedGeneration" => pod.at("metadata.generation"),
        "reason" => Some(reason).filter(|reason| !reason.is_empty()),
        "message" => Some(message).filter(|message| !message.is_empty()),
    };
    condition["lastProbeTime"] = Value::Null;
    pod.set_condition(condition);
}

fn container_status(
    pod: &Value,
    container: &Value,
    old: &Value,
    stage: &Stage,
    runs_to_completion: bool,
) -> Value {
    let id = format!("shakedown://{}-{}", pod.uid(), container["name"].text());
    let replaced = old["containerID"].is_set() && old["image"] != container["image"];
    let started_at =
        old.at("state.running.startedAt").as_str().filter(|_| !replaced).map_or_else(now, str::to_owned);
    let ended = |state: &str, code: i32| match &old[state]["terminated"] {
        Value::Null => object! { "terminated" => object! {
            "exitCode" => code,
            "reason" => if code == 0 { "Completed" } else { "Error" },
            "startedAt" => &started_at,
            "finishedAt" => now(),
            "containerID" => &id,
        } },
        _ => old[state].clone(),
    };
    let waiting = |reason: &str| object! { "waiting" => object! { "reason" => reason } };

    let (mut last_state, mut restarts) =
        (old["lastState"].clone(), old["restartCount"].int() + i64::from(replaced));
    let last_ending = old[if old.at("state.terminated").is_set() { "state" } else { "lastState" }].clone();
    let state = match stage {
        Stage::Blocked { container: name, reason, message } if container["name"] == name.as_str() => {
            object! { "waiting" => object! { "reason" => *reason, "message" => message } }
        }
        Stage::Creating | Stage::Blocked { .. } => waiting(if pod.at("spec.initContainers").is_empty() {
            "ContainerCreating"
        } else {
            "PodInitializing"
        }),
        _ if runs_to_completion => ended("state", 0),
        Stage::Running { .. } => {
            if old.at("state.terminated").is_set() || old.at("state.waiting.reason") == "CrashLoopBackOff" {
                (last_state, restarts) = (last_ending, old["restartCount"].int() + 1);
            }
            object! { "running" => object! { "startedAt" => &started_at } }
        }
        Stage::Crashed { code } => ended("state", *code),
        Stage::BackingOff => {
            last_state = last_ending;
            waiting("CrashLoopBackOff")
        }
        Stage::CrashLooping { code } => {
            (last_state, restarts) = (ended("lastState", *code), restarts.max(CRASH_LOOP_RESTARTS));
            waiting("CrashLoopBackOff")
        }
        Stage::Ended { code } => ended("state", *code),
        Stage::PastDeadline | Stage::Evicted => ended("state", 137),
    };
    let created = !stage.is_pending();
    object! {
        "name" => &container["name"],
        "image" => &container["image"],
        "imageID" => if created { container["image"].text() } else { "" },
        "containerID" => created.then_some(&id),
        "ready" => *stage == Stage::Running { ready: true } || (runs_to_completion && created),
        "started" => state["running"].is_set(),
        "restartCount" => restarts,
        "state" => state,
        "lastState" => if last_state.is_set() { last_state } else { object! {} },
    }
}

//! Takes each pod of the simulated nodes through its life, one write for each stage.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use parking_lot::Mutex;
use shakedown_clock::{Clock, Timing};
use shakedown_objects::{Value, list, object, quoted};

use super::addresses;
use super::needs::Needs;
use super::pace::Pace;
use super::pod_status::{self, Stage};
use super::{Outcome, PodRules, ProgramState, Reach, Trouble, fleet};
use crate::pods;
use crate::runtime::{Api, Key, PODS, Queue, Result, Tolerate};
use crate::time::{time_left, time_of};

/// What a container that is stopped by SIGTERM exits with.
const TERMINATED: i32 = 143;

fn is_ours(pod: &Value) -> bool {
    addresses::is_simulated_node(pod.at("spec.nodeName").text())
}

struct Kubelet {
    api: Api,
    rules: PodRules,
    queue: Queue,
    needs: Needs,
    pace: Mutex<Pace>,
    addresses_given: AtomicU32,
}

pub(crate) async fn run(api: Api, rules: PodRules) {
    let (all_pods, queue) = (api.cache(&PODS), Queue::new());
    let pending = queue.clone();
    let look_at = move |pod: &Value| {
        if is_ours(pod) {
            pending.add(Key::of(pod));
        }
    };
    all_pods.on_each(look_at.clone());
    let mut changed_rules = rules.subscribe();
    let follow_rules = async {
        while changed_rules.changed().await.is_ok() {
            all_pods.list("").iter().for_each(&look_at);
        }
    };

    let needs = Needs::new(&api, &queue);
    // Pods from an earlier start of this cluster keep their addresses.
    api.caught_up().await;
    let last =
        all_pods.list("").iter().filter_map(|pod| addresses::serial_of(pod.at("status.podIP").text())).max();
    let addresses_given = last.map_or(0, |last| last + 1).into();
    let kubelet = Kubelet { needs, api, rules, queue, pace: Mutex::default(), addresses_given };
    let sync = async |key: Key| match all_pods.get(&key).filter(is_ours) {
        Some(pod) => kubelet.sync(&pod).await,
        None => {
            kubelet.pace.lock().forget(&key);
            kubelet.rules.runtime().inspect(|runtime| runtime.remove(&key.namespace, &key.name));
            Ok(())
        }
    };
    tokio::join!(
        kubelet.queue.work(&kubelet.api, &sync),
        follow_rules,
        fleet::report_returns(&kubelet.api, &kubelet.rules)
    );
}

impl Kubelet {
    async fn sync(&self, pod: &Value) -> Result {
        let program = self.tend(pod);
        if self.rules.is_node_lost(pod.at("spec.nodeName").text()) {
            self.pace.lock().forget(&Key::of(pod));
            return Ok(());
        }
        if pods::has_ended(pod) {
            if pod.at("metadata.deletionGracePeriodSeconds").int() > 0 {
                self.api.delete(&PODS, pod, object! { "gracePeriodSeconds" => 0 }).await.tolerate(&[404])?;
            }
            return Ok(());
        }
        let trouble = self.rules.trouble_of(pod);
        if let Some((trouble, stage)) = trouble.and_then(|trouble| Some((trouble, blow(pod, trouble)?))) {
            self.pace.lock().forget(&Key::of(pod));
            self.report(pod, &stage).await?;
            self.rules.end_trouble(pod.uid(), trouble);
            return Ok(());
        }
        let stage = self.next_stage(pod, trouble, program);
        if self.must_wait_for(&stage, pod) { Ok(()) } else { self.report(pod, &stage).await }
    }

    fn tend(&self, pod: &Value) -> Option<ProgramState> {
        let (runtime, queue, key) = (self.rules.runtime()?, self.queue.clone(), Key::of(pod));
        let reach = match self.rules.trouble_of(pod) {
            _ if self.rules.is_node_lost(pod.at("spec.nodeName").text()) => Reach::Lost,
            Some(Trouble::Unreachable) => Reach::CutOff,
            _ => Reach::Connected,
        };
        runtime.tend(pod, reach, Arc::new(move || queue.add(key.clone())))
    }

    async fn report(&self, pod: &Value, stage: &Stage) -> Result {
        let mut next = pod.clone();
        let host = addresses::address(pod.at("spec.nodeName").text()).map(|address| address.to_string());
        set_address(&mut next, "hostIP", host.clone());
        if matches!(stage, Stage::Running { .. }) && pod.at("status.podIP").is_null() {
            let own = || {
                Some(addresses::pod_address(self.addresses_given.fetch_add(1, Ordering::Relaxed)).to_string())
            };
            set_address(&mut next, "podIP", if pod.at("spec.hostNetwork").is_true() { host } else { own() });
        }
        pod_status::advance(&mut next, stage);
        if next != *pod {
            // Whether a controller finds a new program listening is not left to the scheduler.
            if let Some(runtime) = self.tend(&next).and(self.rules.runtime()) {
                runtime.until_started(&next).await;
            }
            self.api.update_part(&PODS, "status", &next).await.tolerate(&[404])?;
        }
        Ok(())
    }

    fn must_wait_for(&self, stage: &Stage, pod: &Value) -> bool {
        let now = Clock::current().elapsed();
        let due = self.rules.are_slow().then(|| self.pace.lock().due(pod, stage, now)).flatten();
        let Some(due) = due.filter(|due| *due > now) else { return false };
        self.rules.note_a_change_at(due);
        self.queue.add_at(Key::of(pod), due, Timing::Exact);
        true
    }

    fn next_stage(&self, pod: &Value, trouble: Option<Trouble>, program: Option<ProgramState>) -> Stage {
        let policy = pod_status::restart_policy(pod);
        let default = if policy == "Always" { Outcome::Run } else { Outcome::Succeed };
        let written = self.rules.decide(pod, |rule| rule.outcome);
        let outcome = written.unwrap_or(default);
        let running = pods::phase(pod) == "Running";
        let may_be_ready = trouble != Some(Trouble::Unready) && written != Some(Outcome::Unready);
        let program = program.filter(|_| !matches!(written, Some(Outcome::Succeed | Outcome::Fail)));
        if let Some(program) = program.filter(|_| running && !self.is_past_its_deadline(pod)) {
            return self.follow(program, pod, may_be_ready);
        }
        if pod.is_being_deleted() {
            // A server shuts down in good order, and a task is cut short.
            let is_down = pod_status::is_crash_looping(pod) || pod_status::has_crashed(pod);
            let orderly = running && policy == "Always" && !is_down;
            return Stage::Ended { code: if orderly { 0 } else { TERMINATED } };
        }
        if self.is_past_its_deadline(pod) {
            return Stage::PastDeadline;
        }
        if !running {
            return if outcome == Outcome::Pending {
                Stage::Creating
            } else {
                self.try_to_start(pod, trouble)
            };
        }
        if trouble == Some(Trouble::Unready) || pod_status::has_crashed(pod) {
            return Stage::Running { ready: false };
        }
        let has_been_ready =
            pod.condition("ContainersReady")["status"] == "True" || pod_status::is_crash_looping(pod);
        match (outcome, policy) {
            (Outcome::Unready | Outcome::Pending, _) => Stage::Running { ready: false },
            (Outcome::Fail, "Never") => Stage::Ended { code: 1 },
            (Outcome::Fail, _) => Stage::CrashLooping { code: 1 },
            (Outcome::Succeed, "Always") if has_been_ready => Stage::CrashLooping { code: 0 },
            (Outcome::Succeed, _) if has_been_ready => Stage::Ended { code: 0 },
            (Outcome::Run | Outcome::Succeed, _) => Stage::Running { ready: true },
        }
    }

    /// The stage of a pod that a program stands in for.
    fn follow(&self, program: ProgramState, pod: &Value, may_be_ready: bool) -> Stage {
        let policy = pod_status::restart_policy(pod);
        match program {
            ProgramState::Running { is_ready } => Stage::Running { ready: is_ready && may_be_ready },
            ProgramState::Exited { code, .. }
                if pod.is_being_deleted() || policy == "Never" || policy == "OnFailure" && code == 0 =>
            {
                Stage::Ended { code }
            }
            ProgramState::Exited { code, .. } if is_up(pod) => Stage::Crashed { code },
            ProgramState::Exited { back_off_until, .. } if back_off_until > Clock::current().elapsed() => {
                self.queue.add_at(Key::of(pod), back_off_until, Timing::Exact);
                Stage::BackingOff
            }
            ProgramState::Exited { .. } => Stage::Running { ready: false },
        }
    }

    fn try_to_start(&self, pod: &Value, trouble: Option<Trouble>) -> Stage {
        if pod.at("status.startTime").is_null() || self.needs.lacks_a_volume(pod) {
            return Stage::Creating;
        }
        let mut containers =
            pod.at("spec.initContainers").items().iter().chain(pod.at("spec.containers").items());
        let blocked = containers.find_map(|container| {
            let (reason, message) = if trouble == Some(Trouble::Pending) {
                ("ImagePullBackOff", format!("Back-off pulling image {}", quoted(container["image"].text())))
            } else {
                ("CreateContainerConfigError", self.needs.environment_fault(pod, container)?)
            };
            Some(Stage::Blocked { container: container["name"].text().to_owned(), reason, message })
        });
        blocked.unwrap_or(Stage::Running { ready: false })
    }

    fn is_past_its_deadline(&self, pod: &Value) -> bool {
        let started = time_of(pod.at("status.startTime"));
        let Some((started, seconds)) = started.zip(pod.at("spec.activeDeadlineSeconds").as_int()) else {
            return false;
        };
        time_left(started, seconds).map(|left| self.queue.add_after(Key::of(pod), left)).is_none()
    }
}

fn is_up(pod: &Value) -> bool {
    pod.at("status.containerStatuses")[0].at("state.running").is_set()
}

/// Where a trouble that strikes once puts the pod, if it can strike now.
fn blow(pod: &Value, trouble: Trouble) -> Option<Stage> {
    let is_up = is_up(pod);
    match trouble {
        _ if pod.is_being_deleted() => None,
        Trouble::Failed => Some(Stage::Evicted),
        Trouble::Crash if is_up && pod_status::restart_policy(pod) == "Never" => {
            Some(Stage::Ended { code: 1 })
        }
        Trouble::Crash if is_up => Some(Stage::Crashed { code: 1 }),
        _ => None,
    }
}

/// Sets a field such as `podIP`, and its plural.
fn set_address(pod: &mut Value, field: &str, address: Option<String>) {
    pod["status"].set(&format!("{field}s"), list![object! { "ip" => address.clone() }]);
    pod["status"].set(field, address);
}

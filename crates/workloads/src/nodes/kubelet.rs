//! Takes each pod of the simulated nodes through its life, one write for each stage.

use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use shakedown_objects::{Value, list, object};

use super::pod_status::{self, Stage};
use super::waiting::Awaited;
use super::{Outcome, PodRules, fleet};
use crate::pods;
use crate::runtime::{Api, CONFIG_MAPS, Key, PODS, Queue, Result, SECRETS, Tolerate};

const PAUSE_AFTER_FAILURE: Duration = Duration::from_millis(20);
/// What a container that is stopped by SIGTERM exits with.
const TERMINATED: i32 = 143;

fn is_ours(pod: &Value) -> bool {
    fleet::address(pod.at("spec.nodeName").text()).is_some()
}

struct Kubelet {
    api: Api,
    rules: PodRules,
    queue: Queue,
    config_maps: Awaited,
    secrets: Awaited,
    addresses_given: AtomicU32,
}

pub(crate) async fn run(api: Api, rules: PodRules) {
    while fleet::register(&api).await.is_err() {
        tokio::time::sleep(PAUSE_AFTER_FAILURE).await;
    }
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

    let [config_maps, secrets] =
        [&CONFIG_MAPS, &SECRETS].map(|resource| Awaited::new(api.cache(resource), &queue));
    let kubelet = Kubelet { api, rules, queue, config_maps, secrets, addresses_given: 0.into() };
    let sync = async |key: Key| match all_pods.get(&key).filter(is_ours) {
        Some(pod) => kubelet.sync(&pod).await,
        None => Ok(()),
    };
    tokio::join!(kubelet.queue.work(&kubelet.api, &sync), follow_rules);
}

impl Kubelet {
    async fn sync(&self, pod: &Value) -> Result {
        if pods::is_finished(pod) {
            if pod.at("metadata.deletionGracePeriodSeconds").int() > 0 {
                self.api
                    .delete(&PODS, pod, object! { "gracePeriodSeconds" => 0 })
                    .await
                    .tolerate(&[404, 409])?;
            }
            return Ok(());
        }
        let stage = self.next_stage(pod);
        let mut next = pod.clone();
        let host = fleet::address(pod.at("spec.nodeName").text()).map(|address| address.to_string());
        set_address(&mut next, "hostIP", host.clone());
        if matches!(stage, Stage::Running { .. }) && pod.at("status.podIP").is_null() {
            let own =
                || Some(fleet::pod_address(self.addresses_given.fetch_add(1, Ordering::Relaxed)).to_string());
            set_address(&mut next, "podIP", if pod.at("spec.hostNetwork").is_true() { host } else { own() });
        }
        pod_status::advance(&mut next, stage);
        if next != *pod {
            self.api.update_part(&PODS, "status", &next).await.tolerate(&[404])?;
        }
        Ok(())
    }

    fn next_stage(&self, pod: &Value) -> Stage {
        let policy = pod.at("spec.restartPolicy").text();
        let default = if policy == "Always" { Outcome::Run } else { Outcome::Succeed };
        let outcome = self.rules.decide(pod, |rule| rule.outcome).unwrap_or(default);
        let running = pods::phase(pod) == "Running";
        if pod.is_being_deleted() {
            // A server shuts down in good order, and a task is cut short.
            return Stage::Ended { code: if running && policy == "Always" { 0 } else { TERMINATED } };
        }
        if self.is_past_its_deadline(pod) {
            return Stage::PastDeadline;
        }
        if !running {
            let can_start = pod.at("status.startTime").is_set()
                && outcome != Outcome::Pending
                && self.has_its_configuration(pod);
            return if can_start { Stage::Running { ready: false } } else { Stage::Creating };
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

    fn is_past_its_deadline(&self, pod: &Value) -> bool {
        let started = pod.at("status.startTime").text().parse::<Timestamp>().ok();
        let Some((started, seconds)) = started.zip(pod.at("spec.activeDeadlineSeconds").as_int()) else {
            return false;
        };
        let left =
            Duration::try_from(SignedDuration::from_secs(seconds) - Timestamp::now().duration_since(started));
        left.map(|left| self.queue.add_after(Key::of(pod), left)).is_err()
    }

    /// Whether the ConfigMaps and Secrets that it cannot do without exist.
    fn has_its_configuration(&self, pod: &Value) -> bool {
        let volumes = pod.at("spec.volumes").items().iter();
        let projections = volumes.clone().flat_map(|volume| volume.at("projected.sources").items());
        let containers =
            ["spec.initContainers", "spec.containers"].into_iter().flat_map(|path| pod.at(path).items());
        let variables = containers.flat_map(|container| {
            container["envFrom"]
                .items()
                .iter()
                .chain(container["env"].items().iter().map(|variable| &variable["valueFrom"]))
        });
        let is_met = |awaited: &Awaited, reference: &Value| {
            let name = if reference["name"].is_set() { &reference["name"] } else { &reference["secretName"] };
            let has_key =
                |object: &Value| reference["key"].as_str().is_none_or(|key| object["data"][key].is_set());
            name.is_null() || reference["optional"].is_true() || awaited.has(pod, name, has_key)
        };
        volumes.chain(projections).chain(variables).all(|source| {
            ["configMap", "configMapRef", "configMapKeyRef"]
                .iter()
                .all(|key| is_met(&self.config_maps, &source[*key]))
                && ["secret", "secretRef", "secretKeyRef"]
                    .iter()
                    .all(|key| is_met(&self.secrets, &source[*key]))
        })
    }
}

/// Sets a field such as `podIP`, and its plural.
fn set_address(pod: &mut Value, field: &str, address: Option<String>) {
    pod["status"].set(&format!("{field}s"), list![object! { "ip" => address.clone() }]);
    pod["status"].set(field, address);
}

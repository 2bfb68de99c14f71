//! How long a slow pod takes to reach each stage.

use std::collections::HashMap;
use std::time::Duration;

use shakedown_objects::Value;

use super::pod_status::{self, Stage};
use crate::pods;
use crate::runtime::Key;

// No sum of these is a round number, or it would tie with a controller's timer, and either could come first.
const TO_START: Duration = Duration::from_millis(2330);
const TO_TURN_READY: Duration = Duration::from_millis(1290);
const TO_END: Duration = Duration::from_millis(1830);
/// Pods that are due so nearly together go together, since what parts them is only the speed of this machine.
const TOGETHER: Duration = Duration::from_millis(300);

fn time_to_reach(stage: &Stage, pod: &Value) -> Option<Duration> {
    let is_running = pods::phase(pod) == "Running";
    match stage {
        Stage::Running { .. } if !is_running || pod_status::has_crashed(pod) => Some(TO_START),
        Stage::Running { ready: true } if pod.condition("ContainersReady")["status"] != "True" => {
            Some(TO_TURN_READY)
        }
        Stage::Ended { .. } if is_running && pod.is_being_deleted() => {
            let grace = pod.at("metadata.deletionGracePeriodSeconds").int();
            Some(TO_END.min(Duration::from_secs(grace.unsigned_abs())))
        }
        Stage::Ended { .. } | Stage::CrashLooping { .. }
            if is_running && !pod_status::is_crash_looping(pod) =>
        {
            Some(TO_END)
        }
        _ => None,
    }
}

#[derive(Default)]
pub(super) struct Pace {
    /// With the UID of each pod.
    underway: HashMap<Key, (String, Stage, Duration)>,
    /// The latest time that was set for each length.
    latest: HashMap<Duration, Duration>,
}

impl Pace {
    /// When a pod reaches its next stage, counted from when this was first asked. `None` if that takes no time.
    pub fn due(&mut self, pod: &Value, stage: &Stage, now: Duration) -> Option<Duration> {
        let key = Key::of(pod);
        let Some(length) = time_to_reach(stage, pod) else {
            // A pod may come to the same stage again, and then takes as long again.
            self.forget(&key);
            return None;
        };
        if let Some((.., due)) = self.underway.get(&key).filter(|it| it.0 == pod.uid() && it.1 == *stage) {
            return Some(*due);
        }
        let due = self.latest.entry(length).or_default();
        if *due + TOGETHER < now + length {
            *due = now + length;
        }
        self.underway.insert(key, (pod.uid().to_owned(), stage.clone(), *due));
        Some(*due)
    }

    pub fn forget(&mut self, key: &Key) {
        self.underway.remove(key);
    }
}

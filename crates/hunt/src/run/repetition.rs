//! Requests that come again and again: polls, retries in vain, and loops.

use std::collections::HashMap;
use std::time::Duration;

use shakedown_objects::Str;

use crate::history::{Call, Halt};
use crate::model::violation::{Miss, Point};

/// A request that is made more often than this while nothing changes is a poll, or a retry in vain.
const REPEATS_THAT_ARE_NEWS: usize = 3;
/// A controller that retries with no pause never looks blocked, so its repeats must say so.
const REPEATS_IN_VAIN: usize = 200;
/// A controller with an old view makes a child again as often as the garbage collector takes it away.
const LIVES_IN_VAIN: usize = 5;
/// So many writes to one path, beyond twice the baseline's writes, look like a loop.
const WRITES_OF_A_LOOP: usize = 50;
/// A loop that has been silent for this long has ended.
const LOOP_PAUSE: Duration = Duration::from_secs(1);

/// An actor, and a method with a path.
type Key = (Str, String);

pub(super) struct Loop {
    actor: Str,
    request: String,
    times: usize,
    noticed: Duration,
    last: Duration,
}

impl Loop {
    /// How long it has gone on since it looked like one.
    pub fn duration(&self) -> Duration {
        self.last - self.noticed
    }

    pub fn symptom(&self) -> String {
        format!("a loop of {}", self.actor)
    }

    pub fn halt(&self, was_patient: bool) -> Halt {
        let miss = Miss { point: Point::End, symptom: self.symptom(), was_patient };
        Halt::HotLoop {
            controller: self.actor.to_string(),
            request: self.request.clone(),
            times: self.times,
            miss,
        }
    }
}

pub(super) struct Repetition {
    /// Since the last change.
    requests: HashMap<Key, usize>,
    /// Since the last step, fault or rest.
    writes: HashMap<Key, usize>,
    /// How often each object has been created in that time, by its label, and the most of those.
    lives: (HashMap<String, usize>, usize),
    most_writes: usize,
    in_vain: bool,
    looping: Option<Loop>,
}

impl Repetition {
    pub fn new(baseline_writes: usize) -> Self {
        let most_writes = WRITES_OF_A_LOOP + 2 * baseline_writes;
        Repetition {
            requests: HashMap::new(),
            writes: HashMap::new(),
            lives: Default::default(),
            most_writes,
            in_vain: false,
            looping: None,
        }
    }

    /// Counts a request, and says whether it is news.
    pub fn count(&mut self, call: &Call, may_loop: bool, now: Duration) -> bool {
        let key = (call.actor.clone().unwrap_or_default(), call.line.clone());
        let repeats = self.requests.entry(key.clone()).or_default();
        *repeats += 1;
        let is_news = *repeats <= REPEATS_THAT_ARE_NEWS;
        self.in_vain |= *repeats > REPEATS_IN_VAIN;
        if may_loop {
            let times = self.writes.entry(key.clone()).or_default();
            *times += 1;
            let times = *times;
            if times > self.most_writes {
                let noticed = self.hot_loop(now).map_or(now, |known| known.noticed);
                self.looping = Some(Loop { actor: key.0, request: key.1, times, noticed, last: now });
            }
        }
        is_news
    }

    pub fn count_a_life(&mut self, label: String) {
        let (lives, most) = &mut self.lives;
        *most = (*most).max(*lives.entry(label).and_modify(|count| *count += 1).or_insert(1));
    }

    pub fn hot_loop(&self, now: Duration) -> Option<&Loop> {
        self.looping.as_ref().filter(|known| now - known.last < LOOP_PAUSE)
    }

    /// Whether a controller only repeats itself.
    pub fn is_futile(&self, now: Duration) -> bool {
        self.in_vain || self.lives.1 > LIVES_IN_VAIN || self.hot_loop(now).is_some()
    }

    pub fn changed(&mut self) {
        self.requests.clear();
        self.in_vain = false;
    }

    pub fn rested(&mut self) {
        self.writes.clear();
        (self.lives, self.looping) = Default::default();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn making_one_object_again_and_again_is_futile_and_making_many_is_not() {
        let mut repetition = Repetition::new(0);
        (0..100).for_each(|number| repetition.count_a_life(format!("Pod/{number}")));
        assert!(!repetition.is_futile(Duration::ZERO));
        (0..LIVES_IN_VAIN).for_each(|_| repetition.count_a_life("Pod/0".to_owned()));
        assert!(repetition.is_futile(Duration::ZERO));
        repetition.rested();
        assert!(!repetition.is_futile(Duration::ZERO));
    }
}

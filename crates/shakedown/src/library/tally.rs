//! Counts requests by all that a test can say of them, which is more than the gateway's tracker keeps.

use std::collections::HashMap;

use parking_lot::Mutex;
use shakedown_gateway::Traffic;
use shakedown_objects::Str;
use shakedown_objects::route::Route;

use super::Requests;
use super::requests::describe;

#[derive(Default)]
pub(super) struct Tally(Mutex<HashMap<(Str, Route), usize>>);

impl Tally {
    pub fn note(&self, traffic: Traffic) {
        if let Traffic::Request(call) = traffic
            && let Some(request) = describe(&call)
        {
            *self.0.lock().entry(request).or_default() += 1;
        }
    }

    pub fn count(&self, requests: &Requests) -> usize {
        let counts = self.0.lock();
        counts.iter().filter(|((actor, route), _)| requests.cover(actor, route)).map(|(_, count)| count).sum()
    }
}

//! Seeded watch lag and request delays: what a busy cluster does to its clients.
//!
//! Each choice is drawn from the seed and from what it is about, never from a shared stream. So the order in
//! which different actors and resources happen to come changes none of them.

use std::collections::HashMap;
use std::ops::RangeInclusive;
use std::time::Duration;
use std::{env, io};

use futures::future::{self, BoxFuture, FutureExt};
use parking_lot::Mutex;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use shakedown_gateway::{Call, Hold, Rule, Upstream, Verdict};
use shakedown_objects::route::RequestId;
use tokio::time::Instant;

const LAGGING_SHARE: f64 = 0.5;
const LAG_MILLISECONDS: RangeInclusive<u64> = 10..=300;
/// The seed picks one, since some races need everything else to be quick.
const DELAYED_SHARES: [f64; 3] = [0.0, 0.05, 0.25];
const DELAY_MILLISECONDS: RangeInclusive<u64> = 1..=50;
/// An event that follows another this closely was queued behind it, and has had its lag.
const BACKLOG_GAP: Duration = Duration::from_millis(2);

/// A rule for a gateway. It never fails, drops or reorders anything.
pub struct Delays {
    seed: u64,
    /// How many times each sort of delay has been drawn.
    draws: Mutex<HashMap<String, u64>>,
    /// When the latest event of a lagging watch goes out.
    deliveries: Mutex<HashMap<RequestId, Instant>>,
}

impl Delays {
    /// How `shakedown stress` tells its seed to the clusters that its command starts.
    pub const VARIABLE: &str = "SHAKEDOWN_STRESS_SEED";

    /// The longest that anything is kept back.
    pub const LONGEST: Duration = Duration::from_millis(*LAG_MILLISECONDS.end());

    pub fn new(seed: u64) -> Self {
        Delays { seed, draws: Mutex::default(), deliveries: Mutex::default() }
    }

    /// `None` unless [`Delays::VARIABLE`] is set.
    pub fn from_environment() -> io::Result<Option<Self>> {
        let Some(text) = env::var_os(Self::VARIABLE).filter(|text| !text.is_empty()) else { return Ok(None) };
        let seed = text.to_str().and_then(|text| text.parse().ok());
        let mistake = || io::Error::other(format!("{} must be a whole number, not {text:?}", Self::VARIABLE));
        Ok(Some(Delays::new(seed.ok_or_else(mistake)?)))
    }

    /// How far behind every watch of a resource, such as `jobs.batch`, is.
    pub fn lag(&self, resource: &str) -> Option<Duration> {
        let mut dice = self.dice(resource, 0);
        dice.random_bool(LAGGING_SHARE).then(|| Duration::from_millis(dice.random_range(LAG_MILLISECONDS)))
    }

    fn next_delay(&self, sort: String) -> Option<Duration> {
        let share = DELAYED_SHARES[self.dice("share", 0).random_range(0..DELAYED_SHARES.len())];
        let nth = *self.draws.lock().entry(sort.clone()).and_modify(|count| *count += 1).or_default();
        let mut dice = self.dice(&sort, nth);
        dice.random_bool(share).then(|| Duration::from_millis(dice.random_range(DELAY_MILLISECONDS)))
    }

    fn delay(&self, what: &str, call: &Call) -> Verdict {
        let Some(route) = &call.route else { return Verdict::Pass };
        let actor = call.actor.as_deref().unwrap_or_default();
        let sort =
            format!("{what} {actor} {} {}/{}", route.verb, route.qualified_resource(), route.subresource);
        self.next_delay(sort).map_or(Verdict::Pass, wait)
    }

    fn dice(&self, subject: &str, nth: u64) -> ChaCha8Rng {
        // FNV-1a, because the standard hasher may change between releases and seeds must not.
        let hash = subject.bytes().fold(0xcbf2_9ce4_8422_2325_u64, |hash, byte| {
            (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
        });
        let key = [self.seed, hash, nth, 0].map(u64::to_le_bytes);
        ChaCha8Rng::from_seed(std::array::from_fn(|position| key[position / 8][position % 8]))
    }
}

fn wait(delay: Duration) -> Verdict {
    let (hold, verdict) = Hold::new();
    tokio::spawn(async move {
        tokio::time::sleep(delay).await;
        drop(hold);
    });
    verdict
}

impl Rule for Delays {
    fn before<'a>(&'a self, call: &'a Call, _: &'a Upstream) -> BoxFuture<'a, Verdict> {
        future::ready(self.delay("request", call)).boxed()
    }

    fn after(&self, call: &Call) -> Verdict {
        self.delay("reply", call)
    }

    /// A backlog goes out together. Lag would otherwise add up, to minutes for a burst of events.
    fn event(&self, watch: &Call) -> Verdict {
        let Some(lag) = watch.route.as_ref().and_then(|route| self.lag(&route.qualified_resource())) else {
            return Verdict::Pass;
        };
        let (mut deliveries, now) = (self.deliveries.lock(), Instant::now());
        deliveries.retain(|_, delivery| now <= *delivery + BACKLOG_GAP);
        if let Some(delivery) = deliveries.get_mut(&watch.id) {
            *delivery = now;
            return Verdict::Pass;
        }
        deliveries.insert(watch.id, now + lag);
        wait(lag)
    }
}

//! Who is calling: one bearer token for each actor.

use std::collections::HashMap;

use http::header::AUTHORIZATION;
use http::{HeaderMap, HeaderValue};
use parking_lot::RwLock;
use rand::distr::{Alphanumeric, SampleString};
use shakedown_objects::Str;

/// The name and the upstream `Authorization` of each actor, by its own `Authorization`.
#[derive(Default)]
pub(crate) struct Actors(RwLock<HashMap<HeaderValue, (Str, HeaderValue)>>);

impl Actors {
    /// Gives the new actor's token.
    pub fn add(&self, name: &str, upstream_token: &str) -> String {
        let bearer =
            |token: &str| HeaderValue::try_from(format!("Bearer {token}")).expect("a token is plain text");
        let token = Alphanumeric.sample_string(&mut rand::rng(), 32);
        self.0.write().insert(bearer(&token), (name.into(), bearer(upstream_token)));
        token
    }

    /// Swaps an actor's credential for the server's. Any other is left for the server to judge.
    pub fn identify(&self, headers: &mut HeaderMap) -> Option<Str> {
        let (name, upstream) = self.0.read().get(headers.get(AUTHORIZATION)?)?.clone();
        headers.insert(AUTHORIZATION, upstream);
        Some(name)
    }
}

//! Who is calling: one bearer token for each actor.

use std::collections::HashMap;

use http::header::AUTHORIZATION;
use http::{HeaderMap, HeaderValue};
use parking_lot::RwLock;
use rand::distr::{Alphanumeric, SampleString};
use shakedown_objects::Str;

const TOKEN_LENGTH: usize = 32;

/// Names one token. Several may share an actor's name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub struct Credential(pub usize);

/// Who each token is, and its upstream `Authorization`, by the token.
#[derive(Default)]
pub(crate) struct Actors(RwLock<HashMap<String, (Str, Credential, HeaderValue)>>);

pub(crate) fn bearer(token: &str) -> HeaderValue {
    HeaderValue::try_from(format!("Bearer {token}")).expect("a token is plain text")
}

pub fn new_token() -> String {
    Alphanumeric.sample_string(&mut rand::rng(), TOKEN_LENGTH)
}

pub(crate) fn could_be_a_token(text: &str) -> bool {
    text.len() == TOKEN_LENGTH && text.bytes().all(|byte| byte.is_ascii_alphanumeric())
}

impl Actors {
    pub fn add(&self, name: &str, token: &str, upstream_token: &str) -> Credential {
        let mut actors = self.0.write();
        let credential = Credential(actors.len());
        actors.insert(token.to_owned(), (name.into(), credential, bearer(upstream_token)));
        credential
    }

    /// Swaps an actor's credential for the server's. Any other is left for the server to judge.
    pub fn identify(&self, headers: &mut HeaderMap) -> Option<(Str, Credential)> {
        let (scheme, token) = headers.get(AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
        // Inside a pod, Python's client writes `bearer`.
        let token = scheme.eq_ignore_ascii_case("bearer").then_some(token)?;
        let (name, credential, upstream) = self.0.read().get(token)?.clone();
        headers.insert(AUTHORIZATION, upstream);
        Some((name, credential))
    }
}

//! The bearer tokens that a server accepts.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use parking_lot::RwLock;
use rand::distr::{Alphanumeric, SampleString};
use shakedown_objects::Value;

use super::jwt;
use crate::user::User;

/// What makes a bearer token valid.
#[derive(Default)]
pub(crate) struct Tokens {
    /// These last for as long as the server runs.
    fixed: RwLock<HashMap<String, Arc<User>>>,
    /// Signs the tokens of service accounts. Most clusters never need it.
    key: OnceLock<jwt::Key>,
}

impl Tokens {
    pub fn signed_with(key: &[u8]) -> Option<Self> {
        Some(Tokens { key: jwt::Key::read(key)?.into(), ..Tokens::default() })
    }

    pub fn signing_key(&self) -> Vec<u8> {
        self.key().pkcs8.clone()
    }

    pub fn issue(&self, user: User) -> String {
        let token = Alphanumeric.sample_string(&mut rand::rng(), 32);
        self.fixed.write().insert(token.clone(), Arc::new(user));
        token
    }

    pub fn holder_of(&self, fixed: &str) -> Option<Arc<User>> {
        self.fixed.read().get(fixed).cloned()
    }

    /// The claims of a token that this server has signed.
    pub fn claims_of(&self, token: &str) -> Option<Value> {
        self.key.get()?.verify(token)
    }

    pub fn key(&self) -> &jwt::Key {
        self.key.get_or_init(jwt::Key::generate)
    }
}

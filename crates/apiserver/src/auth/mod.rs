//! Who is asking.

use std::collections::HashMap;
use std::sync::Arc;

use bytes::Bytes;
use http::Request;
use parking_lot::RwLock;
use rand::distr::{Alphanumeric, SampleString};

use crate::error::{ApiError, Result};
use crate::http::header;
use crate::server::Server;

#[derive(Clone, Debug, Default)]
pub struct User {
    pub name: String,
    pub groups: Vec<String>,
}

impl User {
    /// A member of `system:masters`, who may do anything.
    pub fn administrator(name: &str) -> Self {
        User {
            name: name.to_owned(),
            groups: vec!["system:masters".to_owned(), "system:authenticated".to_owned()],
        }
    }
}

/// Bearer tokens that are valid for as long as the server runs.
#[derive(Default)]
pub(crate) struct Tokens(RwLock<HashMap<String, Arc<User>>>);

impl Tokens {
    pub fn issue(&self, user: User) -> String {
        let token = Alphanumeric.sample_string(&mut rand::rng(), 32);
        self.0.write().insert(token.clone(), Arc::new(user));
        token
    }
}

pub(crate) fn authenticate(server: &Server, request: &Request<Bytes>) -> Result<Arc<User>> {
    let token = header(request, "authorization").strip_prefix("Bearer ").unwrap_or("");
    server.tokens.0.read().get(token).cloned().ok_or_else(ApiError::unauthorized)
}

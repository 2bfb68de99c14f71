//! Who is asking, and whether they may.

mod access;
pub(crate) mod accounts;
mod authorization;
mod certificates;
mod impersonation;
pub(crate) mod rbac;
pub(crate) mod reviews;

use std::sync::Arc;

pub(crate) use access::Access;
pub(crate) use accounts::issuer_document;
pub(crate) use authorization::{authorize, with_access};
use bytes::Bytes;
use http::Request;
use rustls_pki_types::CertificateDer;
use shakedown_objects::route::Route;

use crate::error::{ApiError, Result};
use crate::http::header;
use crate::server::Server;
use crate::user::{ANONYMOUS, User};

/// The key of the extra that tells one credential of a user from another.
const CREDENTIAL_ID: &str = "authentication.kubernetes.io/credential-id";

/// The user that a request acts as.
pub(crate) fn authenticate(
    server: &Server,
    request: &Request<Bytes>,
    route: Option<&Route>,
) -> Result<Arc<User>> {
    let certified = request.extensions().get::<CertificateDer>().map(|der| certificates::user(der));
    let credential = header(request, "authorization").trim().split_once(' ');
    let token =
        credential.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).map(|(_, token)| token);
    let user = match (certified.flatten(), token) {
        (Some(user), _) => Arc::new(user),
        (None, Some(token)) => {
            bearer(server, token, &[accounts::ISSUER]).map_err(|_| ApiError::unauthorized())?.0
        }
        (None, None) => Arc::new(User::in_groups(ANONYMOUS, [])),
    };
    Ok(impersonation::assumed(server, &user, request, route)?.map_or(user, Arc::new))
}

/// Whose token this is, and for which of the audiences; or why it is nobody's.
fn bearer<'a>(
    server: &Server,
    token: &str,
    audiences: &[&'a str],
) -> Result<(Arc<User>, Vec<&'a str>), String> {
    const INVALID: &str = "invalid bearer token";
    let fixed = server.tokens.holder_of(token);
    if let Some(user) = fixed.filter(|_| audiences.contains(&accounts::ISSUER)) {
        return Ok((user, vec![accounts::ISSUER]));
    }
    let claims = server.tokens.claims_of(token).ok_or(INVALID)?;
    let (user, audiences) =
        accounts::holder(server, &claims, audiences).map_err(|cause| format!("[{INVALID}, {cause}]"))?;
    Ok((Arc::new(user), audiences))
}

/// Go's `%q` of a list.
pub(crate) fn quoted_list<T: AsRef<str>>(texts: impl IntoIterator<Item = T>) -> String {
    let texts: Vec<_> = texts.into_iter().map(|text| shakedown_objects::quoted(text.as_ref())).collect();
    format!("[{}]", texts.join(" "))
}

//! The tokens of service accounts, which last while the objects that they are bound to do.

use jiff::Timestamp;
use shakedown_objects::{Value, list, object, quoted, split_api_version};

use super::{CREDENTIAL_ID, quoted_list};
use crate::error::{ApiError, Result, Subject};
use crate::http::{Response, reply};
use crate::server::{Server, jwt};
use crate::user::User;
use crate::user::account_groups;

/// Who signs the tokens. It is also the audience that the server itself accepts.
pub(crate) const ISSUER: &str = "https://kubernetes.default.svc";
/// How long a token outlives its expiry, or the deletion time of what it is bound to.
const LEEWAY_SECONDS: i64 = 60;

/// The claims that tie a token to its account, and to the object that `reference` names.
pub(crate) fn bindings(server: &Server, account: &Value, reference: &Value) -> Result<Value> {
    let identity = |object: &Value| object! { "name" => object.name(), "uid" => object.uid() };
    let mut claims = object! { "namespace" => account.namespace(), "serviceaccount" => identity(account) };
    if reference.is_null() {
        return Ok(claims);
    }
    let ((group, _), kind) = (split_api_version(reference.api_version()), reference.kind());
    if !group.is_empty() || !matches!(kind, "Pod" | "Secret" | "Node") {
        let message = format!("cannot bind token to object of type {}", reference.shown_type());
        return Err(ApiError::bad_request(message));
    }
    let (claim, name) = (kind.to_lowercase(), reference["name"].text());
    let bound = find(server, &claim, account.namespace(), name)?;
    if kind == "Pod" && bound["spec"]["serviceAccountName"] != account.name() {
        return Err(ApiError::bad_request(format_args!(
            "cannot bind token for serviceaccount {} to pod running with different serviceaccount name.",
            quoted(account.name())
        )));
    }
    if let Some(uid) = reference["uid"].as_str().filter(|uid| *uid != bound.uid()) {
        let cause = format!(
            "the UID in the bound object reference ({uid}) does not match the UID in record. \
            The object might have been deleted and then recreated"
        );
        return Err(ApiError::conflict(Subject { group: "", noun: kind, name }, cause));
    }
    claims.set(&claim, identity(&bound));
    if let Some(node) = bound["spec"]["nodeName"].as_str() {
        let found = find(server, "node", "", node);
        claims.set("node", found.map_or_else(|_| object! { "name" => node }, |node| identity(&node)));
    }
    Ok(claims)
}

fn find(server: &Server, claim: &str, namespace: &str, name: &str) -> Result<Value> {
    let collection = format!("{claim}s");
    let found = server.object(&collection, if claim == "node" { "" } else { namespace }, name);
    found.ok_or_else(|| ApiError::not_found(Subject { group: "", noun: &collection, name }))
}

/// The user of a token whose signature is good, and those of the audiences that it is meant for.
pub(super) fn holder<'a>(
    server: &Server,
    claims: &Value,
    audiences: &[&'a str],
) -> Result<(User, Vec<&'a str>), String> {
    let is_meant = |audience: &&str| claims["aud"].texts().any(|meant| meant == *audience);
    let shared: Vec<_> = audiences.iter().copied().filter(is_meant).collect();
    if shared.is_empty() {
        let (meant, asked) = (quoted_list(claims["aud"].texts()), quoted_list(audiences));
        return Err(format!("token audiences {meant} is invalid for the target audiences {asked}"));
    }
    let is_past = |seconds: i64| seconds + LEEWAY_SECONDS < shakedown_clock::now().as_second();
    if is_past(claims["exp"].int()) {
        return Err("service account token has expired".to_owned());
    }

    const INVALIDATED: &str = "service account token has been invalidated";
    let bindings = &claims["kubernetes.io"];
    let namespace = bindings["namespace"].text();
    // The node of a pod is there for information, and binds nothing.
    let binds = |claim: &&str| bindings[*claim].is_set() && (*claim != "node" || bindings["pod"].is_null());
    for claim in ["serviceaccount", "secret", "pod", "node"].into_iter().filter(binds) {
        let (is_account, uid) = (claim == "serviceaccount", bindings[claim]["uid"].text());
        let object = find(server, claim, namespace, bindings[claim]["name"].text())
            .map_err(|error| if is_account { error.message } else { INVALIDATED.to_owned() })?;
        if object.uid() != uid && is_account {
            return Err(format!("service account UID ({}) does not match claim ({uid})", object.uid()));
        } else if object.uid() != uid {
            return Err(format!(
                "{claim} UID ({}) does not match service account {claim} ref claim ({uid})",
                object.uid()
            ));
        }
        let deleted = object["metadata"]["deletionTimestamp"].text().parse::<Timestamp>();
        if deleted.is_ok_and(|deleted| is_past(deleted.as_second())) {
            return Err(INVALIDATED.to_owned());
        }
    }

    let mut user = User::in_groups(claims["sub"].text(), account_groups(namespace));
    user.uid = bindings["serviceaccount"]["uid"].text().to_owned();
    user.extra.insert(CREDENTIAL_ID.to_owned(), vec![format!("JTI={}", claims["jti"].text())]);
    for claim in ["pod", "node"] {
        for (field, value) in bindings[claim].entries() {
            user.extra.insert(
                format!("authentication.kubernetes.io/{claim}-{field}"),
                vec![value.text().to_owned()],
            );
        }
    }
    Ok((user, shared))
}

/// What others read to verify tokens by themselves: the OpenID configuration, or the keys.
pub(crate) fn issuer_document(server: &Server, path: &str) -> Option<Response> {
    let (content_type, document) = match path.trim_end_matches('/') {
        "/openid/v1/jwks" => {
            ("application/jwk-set+json", object! { "keys" => list![server.tokens.key().public()] })
        }
        "/.well-known/openid-configuration" => (
            "application/json",
            object! {
                "issuer" => ISSUER,
                "jwks_uri" => format!("https://{}/openid/v1/jwks", server.config.address),
                "response_types_supported" => list!["id_token"],
                "subject_types_supported" => list!["public"],
                "id_token_signing_alg_values_supported" => list![jwt::ALGORITHM],
            },
        ),
        _ => return None,
    };
    Some(reply::bytes(200, content_type, document.to_string()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::Fixture;

    #[tokio::test]
    async fn a_token_is_refused_once_expired_or_altered_or_in_another_cluster() {
        let (cluster, other) = (Fixture::start().await, Fixture::start().await);
        let accounts = "/api/v1/namespaces/default/serviceaccounts";
        cluster.send("POST", accounts, r#"{"metadata":{"name":"a"}}"#).await;
        let (_, issued) = cluster.send("POST", &format!("{accounts}/a/token"), "{}").await;
        let token = issued["status"]["token"].text();
        let key = cluster.state().tokens.key();
        let mut claims = key.verify(token).unwrap();
        claims.set("exp", claims["iat"].int() - 2 * LEEWAY_SECONDS);
        let expired = key.sign(&claims);
        let altered =
            format!("{}.{}", token.rsplit_once('.').unwrap().0, expired.rsplit_once('.').unwrap().1);
        other.state().tokens.key();

        assert_eq!(cluster.send_as(token, "GET", "/api", "").await.0, 200);
        for (cluster, token) in [(&cluster, expired.as_str()), (&cluster, &altered), (&other, token)] {
            assert_eq!(cluster.send_as(token, "GET", "/api", "").await.0, 401);
        }
    }
}

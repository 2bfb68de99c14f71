//! The `token` subresource of a ServiceAccount.

use jiff::Timestamp;
use shakedown_kinds::platform::namespaces::token_lifetime_fault;
use shakedown_objects::{Path, Problems, format_time, list, now, object};

use super::Call;
use crate::admission;
use crate::auth::accounts::{ISSUER, bindings};
use crate::error::{ApiError, Result, Subject};
use crate::http::{Response, body, reply};
use crate::operation::Action;
use crate::resource::Codec;
use crate::uid::new_uid;
use crate::user::ACCOUNT_PREFIX;

pub(super) async fn answer(call: &Call<'_>) -> Result<Response> {
    let codec = Codec::builtin("authentication.k8s.io/v1", "TokenRequest");
    let operation = call.operation(call.write_options("CreateOptions", Problems::default())?);
    let (mut request, complaints) = body::read(call.request, &codec)?;
    call.validate_fields(complaints, |cause| body::unfit(&codec, cause))?;
    request["spec"].set_default("expirationSeconds", 3600);
    operation.record_update(&codec, None, &mut request);
    admission::mutate_by_webhooks(&operation, Action::Create, Some(&mut request), None).await?;
    let subject = |name| Subject { group: "authentication.k8s.io", noun: "TokenRequest", name };

    let mut problems = Problems::default();
    if !request.name().is_empty() && request.name() != operation.name {
        let rule = "must match the service account name if specified";
        problems.invalid(&Path::new("metadata.name"), request.name(), rule);
    }
    ApiError::unless_valid(subject(operation.name), &problems)?;
    request["metadata"].set("name", operation.name);
    call.check_identity(&mut request)?;
    let account = call.stored()?.value.clone();
    let lifetime = request["spec"]["expirationSeconds"].int();
    if let Some(fault) = token_lifetime_fault(lifetime) {
        problems.invalid(&Path::new("spec.expirationSeconds"), lifetime, fault);
    }
    ApiError::unless_valid(subject(""), &problems)?;
    admission::validate(&operation, Action::Create, Some(&request), None).await?;
    if request["spec"]["audiences"].is_empty() {
        request["spec"].set("audiences", list![ISSUER]);
    }

    let issued = shakedown_clock::now().as_second();
    let token = call.server.tokens.key().sign(&object! {
        "iss" => ISSUER,
        "sub" => format!("{ACCOUNT_PREFIX}{}:{}", account.namespace(), account.name()),
        "aud" => &request["spec"]["audiences"],
        "jti" => new_uid(),
        "iat" => issued,
        "nbf" => issued,
        "exp" => issued + lifetime,
        "kubernetes.io" => bindings(call.server, &account, &request["spec"]["boundObjectRef"])?,
    });
    let expiry = Timestamp::from_second(issued + lifetime).map_err(ApiError::internal)?;
    request["metadata"].set("uid", account.uid());
    request["metadata"].set("creationTimestamp", now());
    request.set("status", object! { "token" => token, "expirationTimestamp" => format_time(expiry) });
    Ok(reply::object(201, call.media.encoding, &request))
}

//! Reviews of tokens and rights, which are answered and never stored.

use shakedown_objects::{Problems, now, object};

use super::Call;
use crate::admission;
use crate::auth::reviews::{review_access, review_rules, review_token};
use crate::error::Result;
use crate::http::Response;
use crate::operation::Action;

pub(super) async fn answer(call: &Call<'_>) -> Result<Response> {
    let (codec, server) = (call.resource.codec(), &**call.server);
    let operation = call.operation(call.write_options("CreateOptions", Problems::default())?);
    let mut review = call.body(&codec)?;
    operation.record_update(&codec, None, &mut review);
    admission::mutate_by_webhooks(&operation, Action::Create, Some(&mut review), None).await?;
    admission::validate(&operation, Action::Create, Some(&review), None).await?;
    let status = match codec.kind {
        "TokenReview" => review_token(server, &review["spec"])?,
        "SelfSubjectReview" => {
            review = codec.blank();
            review["metadata"].set("creationTimestamp", now());
            object! { "userInfo" => call.user.info() }
        }
        "SelfSubjectRulesReview" => {
            let asked = std::mem::replace(&mut review, codec.blank());
            review_rules(server, call.user, asked["spec"]["namespace"].text())?
        }
        _ => review_access(server, call.user, &review)?,
    };
    review.set("status", status);
    Ok(call.renderer()?.object(201, &call.resource.normalized(review)?))
}

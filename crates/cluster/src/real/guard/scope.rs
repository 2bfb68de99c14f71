//! Keeps the run's webhooks away from other people's requests.
//!
//! Each webhook gets a match condition, which looks for a badge: an extra field of the user, which the run's writes
//! get by impersonation. The user's name would not do, since other people may have the same kubeconfig.

use std::io;
use std::sync::OnceLock;

use bytes::Bytes;
use http::{HeaderMap, HeaderName, HeaderValue, Method, Request};
use shakedown_objects::{Value, object, wire};
use shakedown_remote::Link;

use super::pin;

const BADGE: &str = "shakedown-run";
const IMPERSONATED: &str = "impersonate-user";

pub(super) fn applies_to(collection: &str) -> bool {
    collection.ends_with("webhookconfigurations.admissionregistration.k8s.io")
}

fn condition() -> Value {
    object! {
        "name" => "shakedown.dev/only-the-run",
        "expression" => format!("has(request.userInfo.extra) && '{BADGE}' in request.userInfo.extra"),
    }
}

fn has_condition(webhook: &Value) -> bool {
    webhook["matchConditions"].items().contains(&condition())
}

pub(super) fn is_confined(configuration: &Value) -> bool {
    configuration["webhooks"].items().iter().all(has_condition)
}

/// Adds the condition to each webhook that the body lists. A JSON patch lists none.
pub(super) fn confine(request: Request<Bytes>) -> Request<Bytes> {
    let mut body = wire::body(request.body());
    if is_confined(&body) {
        return request;
    }
    let lacks_it = |webhook: &&mut Value| !has_condition(webhook) && webhook["$patch"].is_null();
    for webhook in body.each_mut("webhooks").iter_mut().filter(lacks_it) {
        webhook["matchConditions"].push(condition());
    }
    pin::with_body(request, &body)
}

/// The headers with which the kubeconfig's user impersonates itself. There are none until a run has a webhook.
#[derive(Default)]
pub(in crate::real) struct Badge(OnceLock<HeaderMap>);

impl Badge {
    pub(super) async fn prepare(&self, link: &Link) -> io::Result<()> {
        if self.0.get().is_some() {
            return Ok(());
        }
        let question = object! { "apiVersion" => "authentication.k8s.io/v1", "kind" => "SelfSubjectReview" };
        let review = link.ask(Method::POST, "/apis/authentication.k8s.io/v1/selfsubjectreviews", &question);
        let user = review.await?.accepted()?.at("status.userInfo").clone();
        let mut fields = vec![(IMPERSONATED.to_owned(), user["username"].text())];
        fields.extend(user["uid"].as_str().map(|uid| ("impersonate-uid".to_owned(), uid)));
        fields.extend(user["groups"].texts().map(|group| ("impersonate-group".to_owned(), group)));
        for (key, values) in user["extra"].entries() {
            let key: String = key.bytes().map(|byte| format!("%{byte:02x}")).collect();
            fields.extend(values.texts().map(|value| (format!("impersonate-extra-{key}"), value)));
        }
        let header = |(name, value): (String, &str)| -> http::Result<(HeaderName, HeaderValue)> {
            Ok((name.try_into()?, value.as_bytes().try_into()?))
        };
        let headers = fields.into_iter().map(header).collect::<Result<_, _>>().map_err(io::Error::other)?;
        self.0.get_or_init(|| headers);
        Ok(())
    }

    pub(super) fn put_on(&self, headers: &mut HeaderMap) {
        let Some(oneself) = self.0.get() else { return };
        if !headers.contains_key(IMPERSONATED) {
            headers.extend(oneself.clone());
        }
        let name = HeaderName::try_from(format!("impersonate-extra-{BADGE}")).expect("it is plain text");
        headers.insert(name, HeaderValue::from_static("true"));
    }
}

//! Calling a webhook, be it for admission or for conversion. The sockets are someone else's: see [`Webhooks`](crate::Webhooks).

mod failures;

use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use shakedown_objects::{Str, Value, json, object, quoted, shown_type};

use crate::host::{CallOutcome, Cause, Post, ServicePort};
use crate::server::Server;
use crate::uid::new_uid;

/// All that a call needs to know of the request behind it.
#[derive(Clone, Copy)]
pub(crate) struct Caller<'a> {
    pub server: &'a Server,
    pub cause: Cause,
}

/// One call, with an `AdmissionReview` or a `ConversionReview`. Dropping it tells how it has ended.
pub(crate) struct Review<'a> {
    caller: Caller<'a>,
    webhook: Str,
    /// `None` if the client hangs up first.
    outcome: Option<CallOutcome>,
    api_version: String,
    kind: &'static str,
    uid: String,
}

impl<'a> Review<'a> {
    /// In the first of the webhook's versions that exists.
    pub fn new(caller: Caller<'a>, webhook: &str, group: &str, kind: &'static str, accepted: &Value) -> Self {
        let version = accepted.texts().find(|version| ["v1", "v1beta1"].contains(version)).unwrap_or("v1");
        let (webhook, api_version) = (webhook.into(), format!("{group}/{version}"));
        Review { caller, webhook, outcome: None, api_version, kind, uid: new_uid() }
    }

    pub fn end(mut self, outcome: CallOutcome) {
        self.outcome = Some(outcome);
    }

    /// Answers in `v1beta1` need not say what they are, or what they answer.
    pub fn is_strict(&self) -> bool {
        self.api_version.ends_with("/v1")
    }

    /// `client` is a `clientConfig`. Gives the review as it comes back.
    pub async fn send(&self, client: &Value, seconds: u64, mut request: Value) -> Result<Value, String> {
        request.set("uid", &self.uid);
        let review = object! { "apiVersion" => &self.api_version, "kind" => self.kind, "request" => request };
        let (origin, path, service) = destination(client);
        let url = format!("{origin}{}?timeout={seconds}s", cleaned(path));
        let (Caller { server, cause }, timeout) = (self.caller, Duration::from_secs(seconds));
        let exchange = async {
            let webhooks =
                server.config.webhooks.as_ref().ok_or("this server has no way to reach webhooks")?;
            let post = Post {
                cause,
                timeout,
                url: url.parse().map_err(|cause| format!("{cause}"))?,
                service,
                authorities: BASE64_STANDARD.decode(client["caBundle"].text()).unwrap_or_default(),
                body: json::to_bytes(&review).into(),
            };
            let answer = tokio::time::timeout(timeout, webhooks.post(post)).await;
            answer.map_err(|_| Post::TIMED_OUT)?
        };
        let response = exchange.await.map_err(|cause| format!("Post {}: {cause}", quoted(&url)))?;
        failures::read(&response)
    }

    pub fn check_uid(&self, answer: &Value) -> Result<(), String> {
        match answer.at("response.uid").text() {
            uid if uid == self.uid || !self.is_strict() => Ok(()),
            uid => Err(format!("expected response.uid={}, got {}", quoted(&self.uid), quoted(uid))),
        }
    }

    pub fn check_type(&self, answer: &Value) -> Result<(), String> {
        let (expected, found) = (shown_type(&self.api_version, self.kind), answer.shown_type());
        if expected == found || !self.is_strict() {
            return Ok(());
        }
        Err(format!("expected webhook response of {expected}, got {found}"))
    }
}

impl Drop for Review<'_> {
    fn drop(&mut self) {
        if let Some(webhooks) = &self.caller.server.config.webhooks {
            let outcome =
                self.outcome.take().unwrap_or_else(|| CallOutcome::Failed("context canceled".into()));
            webhooks.ended(self.caller.cause, &self.webhook, &outcome);
        }
    }
}

/// The scheme and host, the path, and the Service if it is one.
fn destination(client: &Value) -> (String, &str, Option<ServicePort>) {
    let Some(service) = client.get("service") else {
        let url = client["url"].text().trim_start_matches("https://");
        let (host, path) = url.split_once('/').unwrap_or((url, ""));
        return (format!("https://{host}"), path, None);
    };
    let [namespace, name] = ["namespace", "name"].map(|key| service[key].text().to_owned());
    let port = service["port"].int() as u16;
    let origin = format!("https://{name}.{namespace}.svc:{port}");
    (origin, service["path"].text(), Some(ServicePort { namespace, name, port }))
}

/// Go's `path.Clean`, on which envtest relies: its paths start with two slashes.
fn cleaned(path: &str) -> String {
    let mut kept = Vec::new();
    for segment in path.split('/') {
        match segment {
            "" | "." => {}
            ".." => drop(kept.pop()),
            _ => kept.push(segment),
        }
    }
    format!("/{}", kept.join("/"))
}

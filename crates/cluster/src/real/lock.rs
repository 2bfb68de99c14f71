//! A Lease that keeps two commands, such as the shards of one hunt, from running on one cluster at once.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use http::{Method, StatusCode};
use jiff::{SignedDuration, Timestamp};
use shakedown_objects::{Value, object};
use tokio::task::JoinHandle;

use super::mirror::Mirror;

const LEASES: &str = "/apis/coordination.k8s.io/v1/namespaces/default/leases";
const NAME: &str = "shakedown-lock";
/// The server takes it from the user agent.
const MANAGER: &str = "shakedown";
const RENEWAL: Duration = Duration::from_secs(5);
/// The lock of a command that was killed can be taken after this long.
const EXPIRY: SignedDuration = SignedDuration::from_secs(30);

pub(super) struct Lock {
    uid: String,
    renewing: JoinHandle<()>,
}

fn renewed() -> Value {
    object! { "renewTime" => format!("{:.6}", shakedown_clock::now()), "leaseDurationSeconds" => EXPIRY.as_secs() }
}

async fn delete(mirror: &Mirror, preconditions: Value) -> io::Result<()> {
    let options = object! { "preconditions" => preconditions };
    mirror.link.ask(Method::DELETE, &format!("{LEASES}/{NAME}"), &options).await.map(drop)
}

impl Lock {
    pub async fn take(mirror: Arc<Mirror>) -> io::Result<Lock> {
        let path = format!("{LEASES}/{NAME}");
        let old = mirror.link.ask(Method::GET, &path, &Value::Null).await?.body;
        let renewed_at = old.at("spec.renewTime").text().parse::<Timestamp>();
        let managers = old.at("metadata.managedFields").items();
        if !old.uid().is_empty() && !managers.iter().any(|entry| entry["manager"] == MANAGER) {
            return Err(io::Error::other(format!(
                "Lease/default/{NAME} was not made by shakedown, which needs that name for its lock"
            )));
        }
        if renewed_at.is_ok_and(|time| shakedown_clock::now().duration_since(time) > EXPIRY) {
            delete(&mirror, object! { "resourceVersion" => old.resource_version() }).await?;
        }
        let lease = object! { "metadata" => object! { "name" => NAME }, "spec" => renewed() };
        let answer = mirror.link.ask(Method::POST, LEASES, &lease).await?;
        if answer.code == StatusCode::CONFLICT {
            return Err(io::Error::other(format!(
                "another shakedown is running there; if it was killed, its Lease/{NAME} runs out within {EXPIRY:#}"
            )));
        }
        let uid = answer.accepted()?.uid().to_owned();
        // A namesake has another UID, so the server refuses to patch it.
        let metadata = object! { "uid" => &uid };
        let renewing = tokio::spawn(async move {
            loop {
                tokio::time::sleep(RENEWAL).await;
                // The next renewal makes up for one that fails.
                let _ = mirror
                    .link
                    .ask(Method::PATCH, &path, &object! { "metadata" => &metadata, "spec" => renewed() })
                    .await;
            }
        });
        Ok(Lock { uid, renewing })
    }

    /// If this fails, the lock runs out by itself.
    pub async fn release(self, mirror: &Mirror) {
        self.renewing.abort();
        let _ = delete(mirror, object! { "uid" => self.uid }).await;
    }
}

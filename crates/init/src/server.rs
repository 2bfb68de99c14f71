//! A cluster with no operator, which tells at once what a server accepts.

use shakedown_cluster::{Client, Cluster, Options, RequestError};
use shakedown_objects::{Value, object, split_api_version};

use crate::install::{Install, is_definition, is_workload};
use crate::kind::Kind;
use crate::{Error, Result};

pub(crate) struct Server {
    cluster: Cluster,
    user: Client,
}

impl Server {
    pub async fn start() -> Result<Server> {
        let cluster = Cluster::start_with(Options::default()).await;
        let cluster = cluster.map_err(|error| Error(format!("cannot start a cluster: {error}")))?;
        Ok(Server { user: cluster.actor("user"), cluster })
    }

    /// Applies the setup, and notes in it which kinds to skip and which namespaces it takes for granted.
    pub async fn set_up(&self, install: &mut Install, doubts: &mut Vec<String>) -> Result<()> {
        for source in &mut install.sources {
            for object in &source.objects {
                if object.kind().ends_with("WebhookConfiguration") {
                    continue;
                }
                // An APIService with nothing behind it would break discovery.
                let runs =
                    is_workload(object) || ["Job", "CronJob", "Pod", "APIService"].contains(&object.kind());
                if runs || self.path(object).is_err() {
                    source.skip.insert(written_kind(object));
                    continue;
                }
                if self.make_namespace(object.namespace()).await {
                    install.namespaces.insert(object.namespace().to_owned());
                }
                let Err(cause) = self.apply(object).await else { continue };
                let refusal =
                    format!("{}/{} of {} is refused: {cause}", object.kind(), object.name(), source.name());
                if is_definition(object) {
                    return Err(Error(refusal));
                }
                doubts.push(refusal);
                source.skip.insert(written_kind(object));
            }
        }
        Ok(())
    }

    /// Whether it had to be made.
    async fn make_namespace(&self, name: &str) -> bool {
        !name.is_empty() && self.user.create("/api/v1/namespaces", &namespace(name)).await.is_ok()
    }

    /// Gives the object as it is stored, with its defaults. No webhook is there to convert it.
    pub async fn apply(&self, object: &Value) -> Result<Value, String> {
        let mut object = object.clone();
        if is_definition(&object) {
            object["spec"].remove("conversion");
        }
        self.user.apply(&self.path(&object)?, &object).await.map_err(|error| error.to_string())
    }

    /// The same, but the object does not stay.
    pub async fn admit(&self, object: &Value) -> Result<Value, String> {
        self.make_namespace(object.namespace()).await;
        let stored = self.apply(object).await?;
        self.remove(object).await;
        Ok(stored)
    }

    /// Gives the manifest in that namespace, if its kind has any and the server accepts it.
    pub async fn admit_in(&self, namespace: &str, object: &Value) -> Option<Value> {
        let mut object = object.clone();
        object["metadata"].set("namespace", namespace);
        if self.admit(&object).await.ok()?.namespace().is_empty() || namespace.is_empty() {
            object["metadata"].remove("namespace");
        }
        Some(object)
    }

    pub async fn admit_a_change(&self, object: &Value, merge: &Value) -> bool {
        let (Ok(_), Ok(path)) = (self.apply(object).await, self.path(object)) else { return false };
        let is_accepted = self.user.merge(&path, merge).await.is_ok();
        self.remove(object).await;
        is_accepted
    }

    /// At once, whatever finalizers it came with. A namespace stays, since it would linger and refuse others.
    async fn remove(&self, object: &Value) {
        let Some(path) = self.path(object).ok().filter(|_| object.kind() != "Namespace") else { return };
        // Both fail only if the object is not there.
        let _ = self.user.delete(&path).await;
        let _ =
            self.user.merge(&path, &object! { "metadata" => object! { "finalizers" => Vec::new() } }).await;
    }

    pub fn serves(&self, api_version: &str) -> bool {
        self.cluster.server().resources().iter().any(|facts| facts.api_version() == api_version)
    }

    /// Whether RBAC lets a ServiceAccount list a kind in a namespace, or with `None` in all.
    pub async fn may_list(&self, account: &(String, String), kind: &Kind, namespace: Option<&str>) -> bool {
        let scope = namespace.map(|name| format!("/namespaces/{name}")).unwrap_or_default();
        let client = self.cluster.service_account("operator", &account.0, &account.1);
        let answer = client.get(&format!("/apis/{}{scope}/{}", kind.api_version, kind.plural)).await;
        !matches!(answer, Err(RequestError::Refused { code: 403, .. }))
    }

    fn path(&self, object: &Value) -> Result<String, String> {
        shakedown_hunt::objects::path_of(object, &self.cluster)
    }
}

pub(crate) fn namespace(name: &str) -> Value {
    object! { "apiVersion" => "v1", "kind" => "Namespace", "metadata" => object! { "name" => name } }
}

/// With its group, unless that is one of the oldest, which have no dots.
pub(crate) fn written_kind(object: &Value) -> String {
    match split_api_version(object.api_version()).0 {
        group if group.contains('.') => format!("{}.{group}", object.kind()),
        _ => object.kind().to_owned(),
    }
}

//! Replacing an object, which is also what every patch comes down to.

use shakedown_objects::{Path, Problems, Value, apply, object};

use super::Written;
use super::references::Stage;
use super::{allocation, quotas};
use crate::admission;
use crate::auth::Access;
use crate::error::{ApiError, Result, Subject};
use crate::http::syntax::number_fault;
use crate::operation::Action;
use crate::operation::Operation;

impl Operation<'_> {
    /// Stores what `change` makes of the current object, which may be asked more than once.
    /// If there is no object and `change` gives one all the same, it is created.
    pub async fn update(&self, change: impl Fn(Option<&Value>) -> Result<Value> + Sync) -> Result<Written> {
        let recorded = |old: Option<&Value>| {
            let mut object = change(old)?;
            self.drop_repeated_owners(&mut object, Stage::Received);
            self.record_update(&self.resource.codec(), old, &mut object);
            Ok(object)
        };
        self.update_with_owners(recorded).await
    }

    /// Like [`Operation::update`], for a `change` that sees to `metadata.managedFields` itself.
    pub async fn update_with_owners(
        &self,
        change: impl Fn(Option<&Value>) -> Result<Value> + Sync,
    ) -> Result<Written> {
        loop {
            let Some(before) = self.current() else {
                let mut object = self.converting(|| change(None)).await?;
                object["metadata"].remove("resourceVersion");
                self.authorize_create()?;
                match self.create_with_owners(object).await {
                    // A webhook may have given it another name, which would be taken for ever.
                    Err(error) if error.is_name_taken() && error.details["name"] == self.name => continue,
                    outcome => return outcome,
                }
            };
            let old = self.served(&before.value).await?;
            let mut object = self.converting(|| change(Some(&old))).await?;
            admission::mutate(self, Action::Update, &mut object, Some(&old)).await?;
            self.drop_repeated_owners(&mut object, Stage::Admitted);
            self.check_version(&mut object, &old)?;
            let reservation = allocation::reserve(self, &mut object, Some(&old))?;
            let mut object = self.prepared_for_update(object, &old)?;
            apply::ignore_mere_times(&mut object, &old);
            self.validate_update(&object, &old)?;
            admission::validate(self, Action::Update, Some(&object), Some(&old)).await?;
            quotas::charge(self, &object, Some(&old)).await?;

            // The update that takes the last finalizer away is never stored: the object just goes.
            if self.is_released(&object) {
                if self.swap(Some(&before), None).await?.is_ok() {
                    return Ok(Written { object, stored: None, created: false });
                }
            } else if let Some(written) = self.put(Some(&before), object).await? {
                reservation.keep();
                return Ok(written);
            }
        }
    }

    /// Changes an object as the server's own machinery does: with no admission, validation or record of owners.
    pub async fn amend(&self, change: impl Fn(&mut Value) -> Result<()> + Sync) -> Result<()> {
        loop {
            let before = self.current().ok_or_else(|| ApiError::not_found(self.subject()))?;
            let mut object = self.served(&before.value).await?;
            change(&mut object)?;
            if self.put(Some(&before), self.resource.normalized(object)?).await?.is_some() {
                return Ok(());
            }
        }
    }

    /// An update that creates takes the right to do both.
    fn authorize_create(&self) -> Result<()> {
        let Operation { namespace, name, .. } = *self;
        let (group, resource) = (&self.resource.facts.group, &self.resource.facts.plural);
        Access { verb: "create", group, resource, namespace, name, ..Access::default() }
            .require(self.server, self.user)
    }

    /// Go tells an empty map from none, so it refuses to give one to an immutable object. Decoding would hide that.
    pub fn keep_empty_contents(
        &self,
        decoded: &mut Value,
        old: Option<&Value>,
        sent: impl FnOnce() -> Value,
    ) {
        let key = match self.resource.facts.kind.as_str() {
            _ if self.resource.go_type().is_none() || !old.is_some_and(|old| old["immutable"].is_true()) => {
                return;
            }
            "ConfigMap" => "binaryData",
            _ => "data",
        };
        if decoded[key].is_null() && sent()[key].as_map().is_some() {
            decoded[key] = object! {};
        }
    }

    /// A UID in the body of an update is a precondition.
    pub fn check_uid(&self, uid: &str, old: Option<&Value>) -> Result<()> {
        let found = old.map_or("", Value::uid);
        if uid.is_empty() || uid == found {
            return Ok(());
        }
        let key = crate::store::key(self.namespace, self.name);
        Err(ApiError::conflict(
            self.subject(),
            format_args!(
                "StorageError: invalid object, Code: 4, Key: /registry/{}/{key}, ResourceVersion: 0, AdditionalErrorMsg: Precondition failed: UID in precondition: {uid}, UID in object meta: {found}",
                self.resource.facts.plural
            ),
        ))
    }

    fn check_version(&self, object: &mut Value, old: &Value) -> Result<()> {
        match object.resource_version() {
            "" | "0" if self.resource.strategy().traits().unconditional_update => {
                object["metadata"].set("resourceVersion", old.resource_version());
                Ok(())
            }
            "" | "0" => {
                let mut problems = Problems::default();
                problems.invalid(
                    &Path::new("metadata.resourceVersion"),
                    0,
                    "must be specified for an update",
                );
                Err(ApiError::invalid(self.subject(), &problems))
            }
            version if version == old.resource_version() => Ok(()),
            version => Err(match version.parse::<u64>() {
                Ok(_) => ApiError::modified(self.subject()),
                Err(error) => ApiError::unexplained(number_fault("ParseUint", version, &error)),
            }),
        }
    }

    fn prepared_for_update(&self, mut object: Value, old: &Value) -> Result<Value> {
        let (strategy, before) = (self.resource.strategy(), &old["metadata"]);
        let metadata = &mut object["metadata"];
        metadata.remove("selfLink");
        metadata.set("generation", &before["generation"]);
        metadata.set("creationTimestamp", &before["creationTimestamp"]);
        metadata.set_default("uid", &before["uid"]);
        metadata.set_default("deletionGracePeriodSeconds", &before["deletionGracePeriodSeconds"]);
        if old.is_being_deleted() {
            metadata.set("deletionTimestamp", &before["deletionTimestamp"]);
        }

        match self.subresource {
            "" | "scale" => {
                if self.resource.subresource("status").is_some() {
                    object.set("status", &old["status"]);
                }
                strategy.prepare_update(&mut object, old);
            }
            subresource => {
                if subresource == "status" {
                    let written = std::mem::replace(&mut object, old.clone());
                    object.set("metadata", &written["metadata"]);
                    object.set("status", &written["status"]);
                    // Only an apply leaves a null. It is stored and never served, so the next write is a change.
                    if written.get("status").is_some_and(Value::is_null) {
                        object["status"] = Value::Null;
                    }
                }
                strategy.prepare_subresource(subresource, &mut object, old);
            }
        }
        let (mut object, sent) = (self.resource.normalized(object.clone())?, object);
        self.keep_empty_contents(&mut object, Some(old), || sent);
        if strategy.traits().has_generation
            && self.subresource != "status"
            && strategy.changes_generation(&object, old)
        {
            object["metadata"].set("generation", before["generation"].int() + 1);
        }
        Ok(object)
    }

    fn validate_update(&self, object: &Value, old: &Value) -> Result<()> {
        let (strategy, facts) = (self.resource.strategy(), &self.resource.facts);
        let mut problems = Problems::default();
        let tolerated = strategy.validate_change(self.subresource, object, old, &mut problems);
        let mut problems = self.with_metadata_problems(object, old, problems);
        self.restate(&mut problems);
        self.warn(tolerated.0.iter().map(ToString::to_string));
        ApiError::unless_valid(Subject::kind(facts, self.name), &problems)?;
        if matches!(self.subresource, "" | "scale") {
            self.warn(strategy.warnings(object, Some(old)));
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use base64::prelude::{BASE64_STANDARD, Engine};
    use bytes::Bytes;
    use futures::future::BoxFuture;
    use http::Response;
    use shakedown_objects::{json, object};

    use crate::testing::Fixture;
    use crate::{Config, Post, Webhooks};

    #[derive(Debug)]
    struct Renamer;

    impl Webhooks for Renamer {
        fn post(&self, post: Post) -> BoxFuture<'_, Result<Response<Bytes>, String>> {
            let mut review = json::parse(&post.body).unwrap();
            let patch = BASE64_STANDARD.encode(r#"[{"op":"replace","path":"/metadata/name","value":"b"}]"#);
            let uid = review.at("request.uid").clone();
            let response =
                object! { "uid" => uid, "allowed" => true, "patchType" => "JSONPatch", "patch" => patch };
            review.set("response", response);
            Box::pin(async move { Ok(Response::new(review.to_string().into())) })
        }
    }

    #[tokio::test]
    async fn a_creating_update_that_is_renamed_to_a_taken_name_ends() {
        let cluster =
            Fixture::start_with(Config { webhooks: Some(Arc::new(Renamer)), ..Config::default() }).await;
        let configuration = r#"{"metadata":{"name":"a"},"webhooks":[{"name":"a.example.com","sideEffects":"None",
            "admissionReviewVersions":["v1"],"clientConfig":{"url":"https://127.0.0.1"},
            "rules":[{"apiGroups":["*"],"apiVersions":["*"],"resources":["leases"],"operations":["CREATE"]}]}]}"#;
        cluster
            .send(
                "POST",
                "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations",
                configuration,
            )
            .await;
        let lease = "/apis/coordination.k8s.io/v1/namespaces/default/leases/a";
        for code in [201, 409] {
            assert_eq!(cluster.send("PUT", lease, r#"{"metadata":{"name":"a"}}"#).await.0, code);
        }
    }
}

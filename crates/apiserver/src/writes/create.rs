//! Creating an object.

use rand::seq::IndexedRandom;
use shakedown_kinds::Names;
use shakedown_objects::{Problems, Value, metadata, names};

use super::Written;
use super::references::Stage;
use super::{allocation, quotas};
use crate::admission;
use crate::error::{ApiError, Result, Subject};
use crate::operation::Action;
use crate::operation::Operation;
use crate::store::Refusal;
use crate::uid::new_uid;
use shakedown_objects::now;

/// How many generated names are tried before a clash is reported.
const NAME_ATTEMPTS: usize = 8;

impl Operation<'_> {
    /// Takes a decoded object that has its defaults and its namespace.
    pub async fn create(&self, mut object: Value) -> Result<Written> {
        self.drop_repeated_owners(&mut object, Stage::Received);
        let recorded = || {
            let mut object = object.clone();
            self.record_update(&self.resource.codec(), None, &mut object);
            object
        };
        self.create_with_owners(self.converting(recorded).await).await
    }

    pub(super) async fn create_with_owners(&self, mut object: Value) -> Result<Written> {
        for field in
            ["uid", "creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds", "selfLink"]
        {
            object["metadata"].remove(field);
        }
        admission::mutate(self, Action::Create, &mut object, None).await?;
        self.drop_repeated_owners(&mut object, Stage::Admitted);

        self.warn(self.resource.strategy().warnings_on_arrival(&object));

        let prefix = object["metadata"]["generateName"].text();
        let generates = object.name().is_empty() && !prefix.is_empty();
        for _ in 1..if generates { NAME_ATTEMPTS } else { 0 } {
            match self.create_named(named(&object, &generated_name(prefix))).await {
                Err(error) if error.is_name_taken() => {}
                outcome => return outcome,
            }
        }
        self.create_named(if generates { named(&object, &generated_name(prefix)) } else { object }).await
    }

    /// Stores one of the server's own objects, which needs no admission and no validation.
    pub fn plant(&self, mut object: Value) -> Result<(), Refusal> {
        const WELL_FORMED: &str = "the server's own objects decode";
        let codec = self.resource.codec();
        object.set("apiVersion", codec.api_version);
        object.set("kind", codec.kind);
        let mut object = codec.decode(object).expect(WELL_FORMED).value;
        self.record_update(&codec, None, &mut object);
        let status = object["status"].clone();
        let mut object = self.prepared_for_create(object).expect(WELL_FORMED);
        if status["conditions"].is_set() {
            object.set("status", status);
        }
        self.server.store.swap(&self.resource.collection, None, Some(object), self.origin).map(drop)
    }

    async fn create_named(&self, mut object: Value) -> Result<Written> {
        let reservation = allocation::reserve(self, &mut object, None)?;
        let object = self.prepared_for_create(object)?;
        let operation = Operation { name: object.name(), ..self.clone() };
        let strategy = self.resource.strategy();

        let mut problems = Problems::default();
        let name_check = match strategy.traits().names {
            Names::Subdomain => names::dns_subdomain,
            Names::Label => names::dns_label,
            Names::LetterLabel => names::letter_label,
            Names::PathSegment => names::path_segment,
        };
        metadata::validate_create(
            &object["metadata"],
            self.resource.facts.namespaced,
            name_check,
            &mut problems,
        );
        self.validate_finalizer_domains(&object, &mut problems);
        strategy.validate_create(&object, &mut problems);
        self.restate(&mut problems);
        ApiError::unless_valid(Subject::kind(&self.resource.facts, object.name()), &problems)?;
        self.warn(strategy.warnings(&object, None));
        admission::validate(&operation, Action::Create, Some(&object), None).await?;
        quotas::charge(&operation, &object, None).await?;

        if object.resource_version().parse().is_ok_and(|version: u64| version != 0) && !self.options.dry_run {
            return Err(ApiError::unexplained("resourceVersion should not be set on objects to be created"));
        }
        if operation.current().is_none()
            && let Some(written) = operation.put(None, object.clone()).await?
        {
            reservation.keep();
            return Ok(written);
        }
        let mut error = ApiError::already_exists(operation.subject());
        if operation.current().is_some_and(|existing| existing.value.is_being_deleted()) {
            error.message.insert_str(0, "object is being deleted: ");
        }
        Err(error)
    }

    fn prepared_for_create(&self, mut object: Value) -> Result<Value> {
        let strategy = self.resource.strategy();
        let traits = strategy.traits();
        object["metadata"].set("uid", new_uid());
        object["metadata"].set("creationTimestamp", now());
        if traits.has_generation {
            object["metadata"].set("generation", 1);
        }
        if self.resource.subresource("status").is_some() && !traits.created_with_status {
            object.remove("status");
        }
        strategy.prepare_create(&mut object);
        self.resource.normalized(object)
    }
}

fn named(object: &Value, name: &str) -> Value {
    let mut object = object.clone();
    object["metadata"].set("name", name);
    object
}

/// The prefix and five characters that cannot spell a word, in at most 63.
fn generated_name(prefix: &str) -> String {
    let suffix = b"bcdfghjklmnpqrstvwxz2456789"
        .choose_iter(&mut rand::rng())
        .into_iter()
        .flatten()
        .take(5)
        .map(|byte| char::from(*byte))
        .collect::<String>();
    prefix.chars().take(58).collect::<String>() + &suffix
}

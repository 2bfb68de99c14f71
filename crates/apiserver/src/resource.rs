//! One served version of one resource, built-in or custom.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use shakedown_kinds::Strategy;
use shakedown_kinds::custom::CustomKind;
use shakedown_objects::builtin::{DecodeError, Decoded, ResourceFacts, SubresourceFacts, Type};
use shakedown_objects::route::qualified;
use shakedown_objects::{Schema, Str, Value, object, split_api_version};
use tokio::sync::watch;

use crate::error::{ApiError, Result};

pub(crate) struct Resource {
    /// Unique in the process, so that a changed CRD never meets encodings cached for its past self.
    pub id: u64,
    pub facts: ResourceFacts,
    pub api_version: Str,
    pub list_kind: Str,
    /// Where its objects are stored: `plural.group`, or `plural` in the core group.
    pub collection: Str,
    origin: Origin,
    blank: OnceLock<Value>,
}

enum Origin {
    Builtin { strategy: &'static dyn Strategy, go_type: OnceLock<&'static Type> },
    Custom { kind: Box<CustomKind>, retired: watch::Sender<bool> },
}

impl Resource {
    pub fn builtin(facts: &ResourceFacts) -> Self {
        let strategy = shakedown_kinds::builtin(&facts.api_version(), &facts.kind);
        let group =
            strategy.traits().stored_as.map_or(facts.group.as_str(), |stored| split_api_version(stored).0);
        let origin = Origin::Builtin { strategy, go_type: OnceLock::new() };
        Resource::new(facts.clone(), group, &format!("{}List", facts.kind), origin)
    }

    pub fn custom(kind: CustomKind) -> Self {
        let (facts, list_kind) = (kind.facts().clone(), kind.list_kind().to_owned());
        let origin = Origin::Custom { kind: Box::new(kind), retired: watch::Sender::new(false) };
        Resource::new(facts.clone(), &facts.group, &list_kind, origin)
    }

    fn new(facts: ResourceFacts, stored_group: &str, list_kind: &str, origin: Origin) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        Resource {
            id: NEXT_ID.fetch_add(1, Ordering::Relaxed),
            api_version: facts.api_version(),
            list_kind: list_kind.into(),
            collection: qualified(&facts.plural, stored_group),
            facts,
            origin,
            blank: OnceLock::new(),
        }
    }

    pub fn strategy(&self) -> &dyn Strategy {
        match &self.origin {
            Origin::Builtin { strategy, .. } => *strategy,
            Origin::Custom { kind, .. } => &**kind,
        }
    }

    /// `None` for a custom resource, which has neither protobuf nor strategic patches.
    pub fn go_type(&self) -> Option<&'static Type> {
        let Origin::Builtin { go_type, .. } = &self.origin else { return None };
        Some(go_type.get_or_init(|| {
            Type::of(&self.api_version, &self.facts.kind)
                .expect("the table has a type for each of its resources")
        }))
    }

    pub fn custom_kind(&self) -> Option<&CustomKind> {
        if let Origin::Custom { kind, .. } = &self.origin { Some(kind) } else { None }
    }

    pub fn codec(&self) -> Codec<'_> {
        Codec {
            api_version: &self.api_version,
            kind: &self.facts.kind,
            go_type: self.go_type(),
            is_custom_scale: false,
            resource: Some(self),
        }
    }

    pub fn scale_codec(&self) -> Codec<'static> {
        Codec { is_custom_scale: self.custom_kind().is_some(), ..Codec::builtin("autoscaling/v1", "Scale") }
    }

    pub fn subresource(&self, name: &str) -> Option<&SubresourceFacts> {
        self.facts.subresources.iter().find(|subresource| subresource.name == name)
    }

    /// A stored object as this version shows it.
    pub fn served(&self, stored: &Value) -> Value {
        let mut object = stored.clone();
        self.strategy().to_served(&mut object);
        object
    }

    /// Gives a prepared object the form that Go would encode, which is the form that strategies expect.
    pub fn normalized(&self, object: Value) -> Result<Value> {
        match self.go_type() {
            Some(go_type) => Ok(go_type.decode(object).map_err(ApiError::unexplained)?.value),
            None => Ok(object),
        }
    }

    /// Ends the watches of a custom resource whose definition has changed or gone.
    pub fn retire(&self) {
        if let Origin::Custom { retired, .. } = &self.origin {
            retired.send_replace(true);
        }
    }

    pub async fn retired(&self) {
        match &self.origin {
            Origin::Custom { retired, .. } => drop(retired.subscribe().wait_for(|retired| *retired).await),
            Origin::Builtin { .. } => std::future::pending().await,
        }
    }
}

/// The type that a request's body must have: a resource's own, or that of a subresource or of options.
#[derive(Clone, Copy)]
pub(crate) struct Codec<'a> {
    pub api_version: &'a str,
    pub kind: &'a str,
    pub go_type: Option<&'static Type>,
    /// The real server reads the scale of a custom object with a decoder that knows no other type.
    pub is_custom_scale: bool,
    resource: Option<&'a Resource>,
}

impl<'a> Codec<'a> {
    pub fn builtin(api_version: &'a str, kind: &'a str) -> Self {
        let go_type = Type::of(api_version, kind).expect("the table has every type that a body may have");
        Codec { api_version, kind, go_type: Some(go_type), is_custom_scale: false, resource: None }
    }

    /// Drops unknown fields and fills in defaults.
    pub fn decode(&self, value: Value) -> Result<Decoded, DecodeError> {
        let mut decoded = self.prune(value)?;
        if let Some(resource) = self.resource {
            resource.strategy().default(&mut decoded.value);
            if let Some(go_type) = self.go_type {
                decoded.value = go_type.decode(decoded.value)?.value;
            }
        }
        Ok(decoded)
    }

    /// What the real server's messages call the type, such as `core.Pod`.
    pub fn internal_name(&self) -> String {
        let package = match split_api_version(self.api_version).0 {
            _ if self.go_type.is_none() => return "unstructured.Unstructured".to_owned(),
            "" => "core",
            group => group.split('.').next().unwrap_or(group),
        };
        format!("{package}.{}", self.kind)
    }

    pub fn schema(&self) -> Arc<Schema> {
        self.go_type.map_or_else(|| self.custom().schema(), Type::schema)
    }

    /// An object that has nothing but its type and Go's zero values.
    pub fn blank(&self) -> Value {
        let build = || {
            let typed = object! { "apiVersion" => self.api_version, "kind" => self.kind };
            self.go_type
                .and_then(|go_type| go_type.decode(typed.clone()).ok())
                .map_or(typed, |decoded| decoded.value)
        };
        self.resource.map_or_else(build, |resource| resource.blank.get_or_init(build).clone())
    }

    /// Like [`Codec::decode`], but the nulls in a custom resource stay, for validation to refuse.
    /// So do the empty fields of its metadata, and null labels and annotations: they are stored and never served,
    /// so the next write is a change.
    pub fn decode_applied(&self, mut value: Value) -> Result<Value, DecodeError> {
        let mut decoded = match self.decode(value.clone()) {
            decoded if self.go_type.is_some() => return Ok(decoded?.value),
            Ok(decoded) if !decoded.unknown.is_empty() => return Ok(decoded.value),
            Ok(decoded) => decoded,
            // A malformed embedded resource is also left to validation.
            Err(_) => self.prune(object! { "metadata" => &value["metadata"] })?,
        };
        let mut metadata = decoded.value.remove("metadata").unwrap_or_default();
        for (key, given) in value["metadata"].entries() {
            if given.is_empty() || matches!(key.as_str(), "labels" | "annotations") {
                metadata[key.as_str()] = given.clone();
            }
        }
        value.set("metadata", metadata);
        self.custom().default(&mut value);
        Ok(value)
    }

    fn prune(&self, value: Value) -> Result<Decoded, DecodeError> {
        match self.go_type {
            Some(go_type) => go_type.decode(value),
            None => self.custom().decode(value),
        }
    }

    fn custom(&self) -> &CustomKind {
        self.resource.and_then(Resource::custom_kind).expect("what has no Go type is a custom resource")
    }
}

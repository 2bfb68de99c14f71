//! The two kinds. Their schemas and validation rules are in `crds/`.

use std::collections::BTreeMap;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::{Condition, Time};
use k8s_openapi::jiff::Timestamp;
use kube::CustomResource;
use serde::{Deserialize, Serialize};

/// An annotation on a revision: each new value asks for one render.
pub const RENDER_REQUEST: &str = "packages.example.com/render-request";
/// An annotation on the resources: the digest of the files as the last render left them.
pub const RENDERED_DIGEST: &str = "packages.example.com/rendered-digest";
/// An annotation on sealed resources: the generation of the revision that last relied on the seal.
pub const SEALED_FOR: &str = "packages.example.com/sealed-for";
/// A label on every revision: whether it has the highest number of its package.
pub const LATEST_REVISION: &str = "packages.example.com/latest-revision";

/// The text of each file, by its path.
pub type Files = BTreeMap<String, String>;

#[derive(CustomResource, Clone, Debug, Deserialize, Serialize)]
#[kube(group = "packages.example.com", version = "v1alpha2", kind = "PackageRevision", namespaced)]
#[kube(status = "Status", schema = "disabled")]
#[serde(rename_all = "camelCase")]
pub struct RevisionSpec {
    pub repository: String,
    pub package_name: String,
    pub workspace_name: String,
    pub source: Source,
    pub lifecycle: Lifecycle,
}

#[derive(CustomResource, Clone, Debug, PartialEq, Deserialize, Serialize)]
#[kube(group = "packages.example.com", version = "v1alpha2", kind = "PackageRevisionResources", namespaced)]
#[kube(plural = "packagerevisionresources", schema = "disabled")]
pub struct ResourcesSpec {
    pub resources: Files,
    pub sealed: bool,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Source {
    Init {},
    CloneFrom { upstream_ref: Reference },
    CopyFrom(Reference),
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Reference {
    pub name: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize)]
pub enum Lifecycle {
    #[default]
    Draft,
    Proposed,
    Published,
    DeletionProposed,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Status {
    pub lifecycle: Lifecycle,
    pub revision: u32,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub numbering: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub published_at: Option<Time>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub creation_source: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failed_digest: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub observed_render_request: Option<String>,
    pub observed_generation: Option<i64>,
    pub conditions: Vec<Condition>,
}

/// What a condition says.
#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    /// True, with the condition's type as the reason.
    Holds,
    Unknown {
        message: String,
    },
    Fails {
        reason: String,
        message: String,
    },
}

impl Verdict {
    pub fn unrendered() -> Self {
        Self::Unknown { message: "the files have not been rendered yet".into() }
    }

    pub fn fails(reason: &str, message: impl ToString) -> Self {
        Self::Fails { reason: reason.into(), message: message.to_string() }
    }
}

impl Status {
    pub fn rendered(&self) -> Verdict {
        match self.conditions.iter().find(|condition| condition.type_ == "Rendered") {
            Some(found) if found.status == "True" => Verdict::Holds,
            Some(found) if found.status == "False" => Verdict::fails(&found.reason, &found.message),
            _ => Verdict::unrendered(),
        }
    }

    /// The transition time moves only when the condition's status does.
    pub fn set_condition(&mut self, type_: &str, verdict: Verdict) {
        let (status, reason, message) = match verdict {
            Verdict::Holds => ("True", type_.into(), String::new()),
            Verdict::Unknown { message } => ("Unknown", "Pending".into(), message),
            Verdict::Fails { reason, message } => ("False", reason, message),
        };
        let mut condition = Condition {
            type_: type_.into(),
            status: status.into(),
            reason,
            message,
            observed_generation: self.observed_generation,
            last_transition_time: Time(Timestamp::now()),
        };
        match self.conditions.iter_mut().find(|stored| stored.type_ == type_) {
            Some(stored) => {
                if stored.status == status {
                    condition.last_transition_time = stored.last_transition_time.clone();
                }
                *stored = condition;
            }
            None => self.conditions.push(condition),
        }
    }

    pub fn publish(&mut self, number: u32) {
        self.lifecycle = Lifecycle::Published;
        self.revision = number;
        self.published_at = Some(Time(Timestamp::now()));
        self.numbering = false;
    }
}

impl PackageRevision {
    /// 0 until publication.
    pub fn number(&self) -> u32 {
        self.status.as_ref().map_or(0, |status| status.revision)
    }

    pub fn is_same_package(&self, other: &Self) -> bool {
        (&self.metadata.namespace, &self.spec.repository, &self.spec.package_name)
            == (&other.metadata.namespace, &other.spec.repository, &other.spec.package_name)
    }

    /// Whether a change to `other` can give this revision something to do.
    pub fn depends_on(&self, other: &Self) -> bool {
        let upstream = self.spec.source.upstream();
        self.is_same_package(other)
            || self.metadata.namespace == other.metadata.namespace
                && upstream == other.metadata.name.as_deref()
    }
}

impl Source {
    /// The name of the revision whose files are copied.
    pub fn upstream(&self) -> Option<&str> {
        match self {
            Self::Init {} => None,
            Self::CloneFrom { upstream_ref: reference } | Self::CopyFrom(reference) => Some(&reference.name),
        }
    }

    pub fn name(&self) -> &'static str {
        match self {
            Self::Init {} => "init",
            Self::CloneFrom { .. } => "clone",
            Self::CopyFrom(_) => "copy",
        }
    }
}

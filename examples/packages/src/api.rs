//! The two kinds. Their schemas and validation rules are in `crds/`.

use std::collections::BTreeMap;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::{Condition, Time};
use k8s_openapi::jiff::Timestamp;
use kube::{CustomResource, ResourceExt};
use serde::{Deserialize, Serialize};
use shakedown_guard::{Observation, set_condition};

use kube::Api;
use ring::digest::SHA256;

pub const READY: &str = "Ready";
pub const RENDERED: &str = "Rendered";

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
        match self.conditions.iter().find(|condition| condition.type_ == RENDERED) {
            Some(found) if found.status == "True" => Verdict::Holds,
            Some(found) if found.status == "False" => Verdict::fails(&found.reason, &found.message),
            _ => Verdict::unrendered(),
        }
    }

    pub fn set_condition(&mut self, type_: &str, verdict: Verdict) {
        let observation = match verdict {
            Verdict::Holds => Observation::new(type_, true, type_),
            Verdict::Unknown { message } => Observation::unknown(type_, "Pending").message(message),
            Verdict::Fails { reason, message } => Observation::new(type_, false, &reason).message(message),
        };
        set_condition(&mut self.conditions, observation.generation(self.observed_generation));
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

    pub fn render_request(&self) -> Option<&String> {
        self.annotations().get(RENDER_REQUEST)
    }

    pub fn has_new_render_request(&self) -> bool {
        self.render_request()
            != self.status.as_ref().and_then(|status| status.observed_render_request.as_ref())
    }

    /// Whether the last render failed on these very files.
    pub fn has_failed_on(&self, resources: &PackageRevisionResources) -> bool {
        self.status.as_ref().is_some_and(|status| status.failed_digest == Some(resources.digest()))
    }

    pub fn is_render_due(&self, resources: &PackageRevisionResources) -> bool {
        let has_verdict = resources.are_rendered() || self.has_failed_on(resources);
        !resources.spec.sealed && (!has_verdict || self.has_new_render_request())
    }

    pub fn is_same_package(&self, other: &Self) -> bool {
        (&self.metadata.namespace, &self.spec.repository, &self.spec.package_name)
            == (&other.metadata.namespace, &other.spec.repository, &other.spec.package_name)
    }

    /// Whether `other` is a sibling or the source, whose changes can give this revision something to do.
    pub fn depends_on(&self, other: &Self) -> bool {
        let is_source = self.spec.source.upstream() == other.metadata.name.as_deref();
        self.metadata.namespace == other.metadata.namespace
            && self.metadata.name != other.metadata.name
            && (is_source || self.is_same_package(other))
    }
}

impl PackageRevisionResources {
    pub fn digest(&self) -> String {
        digest(&self.spec.resources)
    }

    pub fn rendered_digest(&self) -> Option<&str> {
        self.annotations().get(RENDERED_DIGEST).map(String::as_str)
    }

    /// Whether the files are as the last render left them. A push makes this false in the same write.
    pub fn are_rendered(&self) -> bool {
        self.rendered_digest() == Some(&self.digest())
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

pub struct Apis {
    pub revisions: Api<PackageRevision>,
    pub resources: Api<PackageRevisionResources>,
}

pub fn digest(files: &Files) -> String {
    let encoded = serde_json::to_vec(files).expect("strings have a JSON form");
    ring::digest::digest(&SHA256, &encoded).as_ref().iter().map(|byte| format!("{byte:02x}")).collect()
}

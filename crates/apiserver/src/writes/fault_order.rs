//! The order in which the faults of an update are reported.
//!
//! The real server checks metadata once for all kinds, and most kinds check it again between their own checks. It
//! reports a fault as often as it finds it, so the causes of a refusal repeat and take turns as this table says.

use std::collections::HashMap;

use shakedown_objects::{Feature, Problem, Problems, Value, is_worded_as, metadata, names};

use crate::operation::Operation;

#[derive(Clone, Copy)]
enum Check {
    /// The new metadata by itself.
    Whole,
    /// What the update does to the metadata.
    Changes,
    /// The new content by itself.
    Content,
    /// What the update does to the content.
    ContentChanges,
}

use Check::{Changes, Content, ContentChanges, Whole};

impl Operation<'_> {
    /// The faults of the metadata, and among them those that the kind `found`. What has no turn comes last.
    pub(super) fn with_metadata_problems(&self, object: &Value, old: &Value, found: Problems) -> Problems {
        let (mut whole, mut changes) = (Problems::default(), Problems::default());
        metadata::validate_create(
            &object["metadata"],
            self.resource.facts.namespaced,
            names::path_segment,
            &mut whole,
        );
        metadata::validate_update(&object["metadata"], &old["metadata"], &mut changes);
        let mut problems = Problems([whole.0.as_slice(), &changes.0].concat());
        for of_metadata in [&mut whole, &mut changes] {
            self.validate_finalizer_domains(object, of_metadata);
        }

        let checks = self.further_checks();
        let takes_turns = checks.iter().any(|check| matches!(check, Content | ContentChanges));
        let (content, mut rest) = if takes_turns { self.split(object, found) } else { (Vec::new(), found.0) };
        for check in checks {
            match check {
                Whole => problems.0.extend_from_slice(&whole.0),
                Changes => problems.0.extend_from_slice(&changes.0),
                Content => problems.0.extend_from_slice(&content),
                ContentChanges => problems.0.append(&mut rest),
            }
        }
        problems.0.append(&mut rest);
        problems
    }

    /// Newer versions tidy up the faults of the kinds that have tags. A custom kind has none, nor has its definition.
    pub(super) fn restate(&self, problems: &mut Problems) {
        let kind = &self.resource.facts.kind;
        let has_tags = self.resource.custom_kind().is_none()
            && !matches!(kind.as_str(), "CustomResourceDefinition" | "APIService");
        if !problems.is_empty() && has_tags && Feature::DeclarativeValidation.is_on() {
            shakedown_kinds::restate(kind, problems);
        }
    }

    /// Parts the faults that a create would also have from the rest.
    fn split(&self, object: &Value, found: Problems) -> (Vec<Problem>, Vec<Problem>) {
        let (strategy, mut of_create) = (self.resource.strategy(), Problems::default());
        match (self.resource.facts.kind.as_str(), self.subresource) {
            _ if found.is_empty() => {}
            // A create has no status, so an update that changes nothing stands in for it.
            ("StatefulSet", "status") => {
                strategy.validate_subresource("status", object, object, &mut of_create)
            }
            _ => strategy.validate_create(object, &mut of_create),
        }
        let mut unmatched = HashMap::<String, usize>::new();
        of_create.0.iter().for_each(|problem| *unmatched.entry(problem.to_string()).or_default() += 1);
        found.0.into_iter().partition(|problem| {
            let count = unmatched.get_mut(&problem.to_string()).filter(|count| **count > 0);
            count.map(|count| *count -= 1).is_some()
        })
    }

    fn further_checks(&self) -> &'static [Check] {
        let facts = &self.resource.facts;
        match facts.kind.as_str() {
            _ if self.resource.custom_kind().is_some() => &[Changes],
            "PodDisruptionBudget" => &[],
            "Event" if facts.group.is_empty() => &[],
            "CertificateSigningRequest" => &[Whole, Content, Changes],
            "CronJob" if self.subresource == "status" => &[],
            "StatefulSet" if self.subresource == "status" => &[Content, Changes],
            _ if !self.subresource.is_empty() => &[Changes],
            "Job" if is_worded_as(37) => &[Changes],
            "NetworkPolicy" if is_worded_as(36) => &[Changes],
            "ReplicationController" | "ResourceClaim" if is_worded_as(35) => &[Changes],
            "PersistentVolumeClaim" if is_worded_as(35) => &[Changes, Whole, Content],
            "VolumeAttachment" if is_worded_as(35) => &[Whole, Content],
            "ClusterRole" | "ClusterRoleBinding" | "Role" | "RoleBinding" if is_worded_as(35) => {
                &[Whole, Content, Changes]
            }
            "ControllerRevision" | "Endpoints" | "Ingress" | "Pod" | "ServiceAccount" => &[Changes, Whole],
            "ConfigMap" | "IngressClass" | "Secret" => &[Changes, ContentChanges, Whole, Content],
            "Job" | "Namespace" | "Node" | "ResourceClaim" | "RuntimeClass" | "StorageClass" => {
                &[Whole, Content, Changes]
            }
            "NetworkPolicy" | "ReplicationController" => &[Whole, Content, Changes, Content],
            "EndpointSlice"
            | "FlowSchema"
            | "LimitRange"
            | "MutatingWebhookConfiguration"
            | "ValidatingAdmissionPolicy"
            | "ValidatingWebhookConfiguration" => &[Whole],
            "PersistentVolume" | "VolumeAttachment" => &[Whole, Content, Whole, Content],
            "PersistentVolumeClaim" => &[Whole, Content, Changes, Whole, Content],
            "ClusterRole" | "ClusterRoleBinding" | "Role" | "RoleBinding" => {
                &[Whole, Content, Whole, Content, Changes]
            }
            _ => &[Changes],
        }
    }
}

//! Validation of metadata in an update.
//!
//! The real server checks it once for all kinds and again, in ways of their own, for most of them. It reports
//! a fault as often as it finds it, so the causes of a refusal repeat as this table says.

use shakedown_objects::{Problems, Value, metadata, names};

use super::Operation;

#[derive(Clone, Copy)]
enum Check {
    /// The new metadata by itself.
    Whole,
    /// What the update does to it.
    Changes,
}

use Check::{Changes, Whole};

impl Operation<'_> {
    pub(super) fn metadata_problems(&self, object: &Value, old: &Value) -> Problems {
        let (mut whole, mut changes) = (Problems::default(), Problems::default());
        metadata::validate_create(
            &object["metadata"],
            self.resource.facts.namespaced,
            names::path_segment,
            &mut whole,
        );
        metadata::validate_update(&object["metadata"], &old["metadata"], &mut changes);
        let mut problems = Problems([whole.0.as_slice(), &changes.0].concat());
        for check in self.further_checks() {
            problems.0.extend_from_slice(match check {
                Whole => &whole.0,
                Changes => &changes.0,
            });
            self.validate_finalizer_domains(object, &mut problems);
        }
        problems
    }

    fn further_checks(&self) -> &'static [Check] {
        let facts = &self.resource.facts;
        match facts.kind.as_str() {
            _ if self.resource.custom_kind().is_some() => &[Changes],
            "PodDisruptionBudget" => &[],
            "Event" if facts.group.is_empty() => &[],
            "CertificateSigningRequest" => &[Whole, Changes],
            "CronJob" if self.subresource == "status" => &[],
            _ if !self.subresource.is_empty() => &[Changes],
            "ConfigMap" | "ControllerRevision" | "Endpoints" | "Ingress" | "IngressClass" | "Pod"
            | "Secret" | "ServiceAccount" => &[Changes, Whole],
            "Job"
            | "Namespace"
            | "NetworkPolicy"
            | "Node"
            | "ReplicationController"
            | "ResourceClaim"
            | "RuntimeClass"
            | "StorageClass" => &[Whole, Changes],
            "EndpointSlice"
            | "FlowSchema"
            | "LimitRange"
            | "MutatingWebhookConfiguration"
            | "ValidatingAdmissionPolicy"
            | "ValidatingWebhookConfiguration" => &[Whole],
            "PersistentVolume" | "VolumeAttachment" => &[Whole, Whole],
            "PersistentVolumeClaim" => &[Whole, Changes, Whole],
            "ClusterRole" | "ClusterRoleBinding" | "Role" | "RoleBinding" => &[Whole, Whole, Changes],
            _ => &[Changes],
        }
    }
}

//! The kinds that workloads stand on: namespaces, nodes, configuration, networking, storage and access.

pub mod addresses;
pub(crate) mod cells;
pub(crate) mod certificates;
pub(crate) mod claims;
mod configuration;
mod control_plane;
mod devices;
mod endpoints;
mod events;

pub mod ingresses;
pub mod namespaces;
mod networks;
pub(crate) mod node_selector;
mod nodes;
mod quotas;
mod rbac;
pub(crate) mod resources;
pub mod scheduling;
pub mod services;
pub mod storage;
pub(crate) mod storage_drivers;
pub(crate) mod values;
pub mod volumes;

use shakedown_objects::split_api_version;

pub use self::values::quantity;
use crate::{Strategy, Traits};

const RETURNED: Traits = Traits { delete_returns_object: true, ..Traits::COMMON };
const CREATED_BY_UPDATE: Traits = Traits { created_by_update: true, ..Traits::COMMON };
const GENERATIONAL: Traits = Traits { has_generation: true, ..Traits::COMMON };

pub(crate) fn strategy(api_version: &str, kind: &str) -> Option<&'static dyn Strategy> {
    let group = split_api_version(api_version).0;
    Some(match (group.strip_suffix(".k8s.io").unwrap_or(group), kind) {
        ("", "ComponentStatus") => &control_plane::Component,
        ("", "ConfigMap") => &configuration::ConfigMap,
        ("", "Endpoints") => &endpoints::Endpoints,
        ("", "Event") => &events::CoreEvent,
        ("", "LimitRange") => &quotas::LimitRange,
        ("", "Namespace") => &namespaces::Namespace,
        ("", "Node") => &nodes::Node,
        ("", "PersistentVolume") => &volumes::Volume,
        ("", "PersistentVolumeClaim") => &claims::Claim,
        ("", "ResourceQuota") => &quotas::Quota,
        ("", "Secret") => &configuration::Secret,
        ("", "Service") => &services::Service,
        ("", "ServiceAccount") => &namespaces::ServiceAccount,
        ("apiregistration", "APIService") => &control_plane::ApiService,
        ("certificates", "CertificateSigningRequest") => &certificates::SigningRequest,
        ("certificates", "ClusterTrustBundle") => &certificates::TRUST_BUNDLE,
        ("certificates", "PodCertificateRequest") => &certificates::POD_REQUEST,
        ("coordination", "Lease") => &scheduling::Lease,
        ("discovery", "EndpointSlice") => &endpoints::Slice,
        ("events", "Event") => &events::Event,
        ("flowcontrol.apiserver", "FlowSchema") => &control_plane::FlowSchema,
        ("flowcontrol.apiserver", "PriorityLevelConfiguration") => &control_plane::PriorityLevel,
        ("networking", "IPAddress") => &networks::IpAddress,
        ("networking", "Ingress") => &ingresses::Ingress,
        ("networking", "IngressClass") => &ingresses::Class,
        ("networking", "NetworkPolicy") => &networks::Policy,
        ("networking", "ServiceCIDR") => &networks::ServiceRange,
        ("rbac.authorization", "ClusterRole") => &rbac::Role { namespaced: false },
        ("rbac.authorization", "ClusterRoleBinding") => &rbac::Binding { namespaced: false },
        ("rbac.authorization", "Role") => &rbac::Role { namespaced: true },
        ("rbac.authorization", "RoleBinding") => &rbac::Binding { namespaced: true },
        ("resource", "DeviceClass") => &devices::CLASS,
        ("resource", "DeviceTaintRule") => &devices::TaintRule,
        ("resource", "ResourceClaim") => &devices::Claim { is_template: false },
        ("resource", "ResourceClaimTemplate") => &devices::Claim { is_template: true },
        ("resource", "ResourceSlice") => &devices::Slice,
        ("scheduling", "PriorityClass") => &scheduling::PriorityClass,
        ("storage", "CSIDriver") => &storage::Driver,
        ("storage", "CSINode") => &storage::DriverNode,
        ("storage", "CSIStorageCapacity") => &storage::Capacity,
        ("storage", "StorageClass") => &storage::Class,
        ("storage", "VolumeAttachment") => &storage::Attachment,
        ("storage", "VolumeAttributesClass") => &storage::AttributesClass,
        _ => return None,
    })
}

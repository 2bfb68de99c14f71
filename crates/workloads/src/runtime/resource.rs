//! The resources that controllers work with.

use shakedown_objects::{Str, route};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Resource {
    pub api_version: Str,
    pub kind: Str,
    pub plural: Str,
}

impl Resource {
    pub const fn new(api_version: &'static str, kind: &'static str, plural: &'static str) -> Self {
        Resource {
            api_version: Str::new_static(api_version),
            kind: Str::new_static(kind),
            plural: Str::new_static(plural),
        }
    }

    /// With no name, the collection. With no namespace, all namespaces or none.
    pub fn path(&self, namespace: &str, name: &str) -> String {
        route::path(&self.api_version, &self.plural, namespace, name)
    }
}

pub(crate) static BUDGETS: Resource =
    Resource::new("policy/v1", "PodDisruptionBudget", "poddisruptionbudgets");
pub(crate) static CLAIMS: Resource = Resource::new("v1", "PersistentVolumeClaim", "persistentvolumeclaims");
pub(crate) static CLUSTER_ROLES: Resource =
    Resource::new("rbac.authorization.k8s.io/v1", "ClusterRole", "clusterroles");
pub(crate) static CONFIG_MAPS: Resource = Resource::new("v1", "ConfigMap", "configmaps");
pub(crate) static CONTROLLER_REVISIONS: Resource =
    Resource::new("apps/v1", "ControllerRevision", "controllerrevisions");
pub(crate) static CRON_JOBS: Resource = Resource::new("batch/v1", "CronJob", "cronjobs");
pub(crate) static DAEMON_SETS: Resource = Resource::new("apps/v1", "DaemonSet", "daemonsets");
pub(crate) static DEFINITIONS: Resource =
    Resource::new("apiextensions.k8s.io/v1", "CustomResourceDefinition", "customresourcedefinitions");
pub(crate) static DEPLOYMENTS: Resource = Resource::new("apps/v1", "Deployment", "deployments");
pub(crate) static ENDPOINTS: Resource = Resource::new("v1", "Endpoints", "endpoints");
pub(crate) static ENDPOINT_SLICES: Resource =
    Resource::new("discovery.k8s.io/v1", "EndpointSlice", "endpointslices");
pub(crate) static EVENTS: Resource = Resource::new("v1", "Event", "events");
pub(crate) static JOBS: Resource = Resource::new("batch/v1", "Job", "jobs");
pub(crate) static NAMESPACES: Resource = Resource::new("v1", "Namespace", "namespaces");
pub(crate) static NODES: Resource = Resource::new("v1", "Node", "nodes");
pub(crate) static PODS: Resource = Resource::new("v1", "Pod", "pods");
pub(crate) static QUOTAS: Resource = Resource::new("v1", "ResourceQuota", "resourcequotas");
pub(crate) static REPLICATION_CONTROLLERS: Resource =
    Resource::new("v1", "ReplicationController", "replicationcontrollers");
pub(crate) static REPLICA_SETS: Resource = Resource::new("apps/v1", "ReplicaSet", "replicasets");
pub(crate) static SECRETS: Resource = Resource::new("v1", "Secret", "secrets");
pub(crate) static SERVICES: Resource = Resource::new("v1", "Service", "services");
pub(crate) static SERVICE_ACCOUNTS: Resource = Resource::new("v1", "ServiceAccount", "serviceaccounts");
pub(crate) static STATEFUL_SETS: Resource = Resource::new("apps/v1", "StatefulSet", "statefulsets");
pub(crate) static STORAGE_CLASSES: Resource =
    Resource::new("storage.k8s.io/v1", "StorageClass", "storageclasses");
pub(crate) static VOLUMES: Resource = Resource::new("v1", "PersistentVolume", "persistentvolumes");

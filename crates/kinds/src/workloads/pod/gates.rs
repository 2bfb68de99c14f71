//! The fields of a pod that a feature gate guards.

use std::collections::HashSet;

use shakedown_objects::Feature::{
    ClusterTrustBundleProjection, ContainerRestartRules, DRAExtendedResource, EnvFiles, HostnameOverride,
    ImageVolume, InPlacePodLevelResourcesVerticalScaling, PodCertificateRequest, ResourceHealthStatus,
};
use shakedown_objects::Value;

use super::CONTAINER_LISTS;
use crate::gated::{self, Gated};

const OF_SPEC: &[Gated] = &[
    ("hostnameOverride", Some(HostnameOverride)),
    ("volumes.projected.sources.clusterTrustBundle", Some(ClusterTrustBundleProjection)),
    ("volumes.projected.sources.podCertificate", Some(PodCertificateRequest)),
    ("evictionResponders", None),
    ("schedulingGroup", None),
    ("volumes.emptyDir.mode", None),
    ("volumes.configMap.defaultUser", None),
    ("volumes.configMap.items.user", None),
    ("volumes.downwardAPI.defaultUser", None),
    ("volumes.downwardAPI.items.user", None),
    ("volumes.secret.defaultUser", None),
    ("volumes.secret.items.user", None),
    ("volumes.projected.defaultUser", None),
    ("volumes.projected.sources.clusterTrustBundle.user", None),
    ("volumes.projected.sources.configMap.items.user", None),
    ("volumes.projected.sources.downwardAPI.items.user", None),
    ("volumes.projected.sources.podCertificate.user", None),
    ("volumes.projected.sources.secret.items.user", None),
    ("volumes.projected.sources.serviceAccountToken.user", None),
];

const OF_CONTAINER: &[Gated] = &[
    ("restartPolicyRules", Some(ContainerRestartRules)),
    ("env.valueFrom.fileKeyRef", Some(EnvFiles)),
    ("volumeMounts.bindMountOptions", None),
    ("lifecycle.postStart.httpGet.protocol", None),
    ("lifecycle.preStop.httpGet.protocol", None),
    ("livenessProbe.grpc.mode", None),
    ("livenessProbe.httpGet.protocol", None),
    ("readinessProbe.grpc.mode", None),
    ("readinessProbe.httpGet.protocol", None),
    ("startupProbe.grpc.mode", None),
    ("startupProbe.httpGet.protocol", None),
];

pub(super) const OF_STATUS: &[Gated] = &[
    ("allocatedResources", Some(InPlacePodLevelResourcesVerticalScaling)),
    ("resources", Some(InPlacePodLevelResourcesVerticalScaling)),
    ("extendedResourceClaimStatus", Some(DRAExtendedResource)),
    ("nodeAllocatableResourceClaimStatuses", None),
    ("volumeHealth", None),
];

pub(super) const OF_CONTAINER_STATUS: &[Gated] =
    &[("allocatedResourcesStatus", Some(ResourceHealthStatus)), ("volumeMounts.volumeStatus", None)];

pub(in crate::workloads) fn drop_disabled(spec: &mut Value) {
    gated::drop(spec, OF_SPEC);
    if !ImageVolume.is_on() {
        drop_image_volumes(spec);
    }
    for list in CONTAINER_LISTS {
        for container in spec.each_mut(list) {
            gated::drop(container, OF_CONTAINER);
            let is_sidecar = list == "initContainers" && super::is_sidecar(container);
            if !is_sidecar && !ContainerRestartRules.is_on() {
                container.remove("restartPolicy");
            }
            let hooks = container.get_mut("lifecycle");
            if hooks.is_some_and(|hooks| hooks.remove("stopSignal").is_some() && hooks.is_empty()) {
                container.remove("lifecycle");
            }
        }
    }
}

fn drop_image_volumes(spec: &mut Value) {
    let Some(volumes) = spec.get_mut("volumes").and_then(Value::as_list_mut) else { return };
    let images = volumes.extract_if(.., |volume| volume["image"].is_set());
    let images: HashSet<_> = images.map(|volume| volume["name"].text().to_owned()).collect();
    for list in CONTAINER_LISTS {
        let mounts =
            spec.each_mut(list).iter_mut().filter_map(|it| it.get_mut("volumeMounts")?.as_list_mut());
        mounts.for_each(|mounts| mounts.retain(|mount| !images.contains(mount["name"].text())));
    }
}

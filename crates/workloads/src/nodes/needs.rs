//! The other objects that a pod cannot start without.

use shakedown_objects::{Value, quoted};

use super::waiting::Awaited;
use crate::runtime::{Api, CLAIMS, CONFIG_MAPS, Queue, SECRETS};

/// Each answer that something is lacking also queues the pod for when that changes.
pub(super) struct Needs {
    config_maps: Awaited,
    secrets: Awaited,
    claims: Awaited,
}

/// Why a pod's claims cannot be used, in the scheduler's words.
pub(super) fn claim_fault(claims: &Awaited, pod: &Value) -> Option<String> {
    let volumes = pod.at("spec.volumes").items().iter();
    volumes.filter_map(|volume| volume.at("persistentVolumeClaim.claimName").as_str()).find_map(|name| {
        claims.fault(pod, name, |claim| match claim {
            None => Some(format!("persistentvolumeclaim {} not found", quoted(name))),
            Some(claim) if claim.is_being_deleted() => {
                Some(format!("persistentvolumeclaim {} is being deleted", quoted(name)))
            }
            Some(claim) if claim.at("status.phase") == "Bound" => None,
            Some(_) => Some("pod has unbound immediate PersistentVolumeClaims".to_owned()),
        })
    })
}

impl Needs {
    pub fn new(api: &Api, queue: &Queue) -> Self {
        let [config_maps, secrets, claims] =
            [&CONFIG_MAPS, &SECRETS, &CLAIMS].map(|resource| Awaited::new(api.cache(resource), queue));
        Needs { config_maps, secrets, claims }
    }

    pub fn lacks_a_volume(&self, pod: &Value) -> bool {
        let volumes = pod.at("spec.volumes").items().iter();
        let projections = volumes.clone().flat_map(|volume| volume.at("projected.sources").items());
        claim_fault(&self.claims, pod).is_some()
            || volumes.chain(projections).any(|source| self.source_fault(pod, source, "").is_some())
    }

    /// Why a container's environment cannot be filled in.
    pub fn environment_fault(&self, pod: &Value, container: &Value) -> Option<String> {
        let (wholes, variables) = (container["envFrom"].items(), container["env"].items());
        wholes.iter().find_map(|source| self.source_fault(pod, source, "Ref")).or_else(|| {
            variables.iter().find_map(|variable| self.source_fault(pod, &variable["valueFrom"], "KeyRef"))
        })
    }

    /// `source` may refer to a ConfigMap or a Secret, in a field named `configMap` or `secret` plus `suffix`.
    fn source_fault(&self, pod: &Value, source: &Value, suffix: &str) -> Option<String> {
        let (field, reference, awaited) =
            source.entries().find_map(|(field, reference)| match field.strip_suffix(suffix)? {
                field @ "configMap" => Some((field, reference, &self.config_maps)),
                field @ "secret" => Some((field, reference, &self.secrets)),
                _ => None,
            })?;
        if reference["optional"].is_true() {
            return None;
        }
        let name = reference["name"].as_str().or(reference["secretName"].as_str())?;
        awaited.fault(pod, name, |object| {
            let Some(object) = object else {
                return Some(format!("{} {} not found", field.to_lowercase(), quoted(name)));
            };
            let keys = reference["items"].items().iter().chain([reference]);
            let mut keys = keys.filter_map(|item| item["key"].as_str());
            let key =
                keys.find(|key| object["data"][*key].is_null() && object["binaryData"][*key].is_null())?;
            Some(format!("couldn't find key {key} in {} {}/{name}", object.kind(), pod.namespace()))
        })
    }
}

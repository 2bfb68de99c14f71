//! Fills in the `caBundle` of objects that ask for it by an annotation.

use base64::prelude::{BASE64_STANDARD, Engine};
use shakedown_objects::Value;

use super::kinds::{CERTIFICATES, pem_in};
use crate::runtime::{Api, DEFINITIONS, Key, Queue, Resource, Result, SECRETS};

const ADMISSION: &str = "admissionregistration.k8s.io/v1";
static MUTATING: Resource =
    Resource::new(ADMISSION, "MutatingWebhookConfiguration", "mutatingwebhookconfigurations");
static VALIDATING: Resource =
    Resource::new(ADMISSION, "ValidatingWebhookConfiguration", "validatingwebhookconfigurations");
static API_SERVICES: Resource = Resource::new("apiregistration.k8s.io/v1", "APIService", "apiservices");

pub(super) async fn run(api: &Api, also_trusts: &str) {
    let (targets, queue) = ([&MUTATING, &VALIDATING, &DEFINITIONS, &API_SERVICES], Queue::<()>::new());
    for resource in targets.into_iter().chain([&CERTIFICATES, &SECRETS]) {
        let pending = queue.clone();
        api.cache(resource).on_each(move |_| pending.add(()));
    }
    let sync = async |()| -> Result {
        let mut outcome = Ok(());
        for resource in targets {
            for stored in api.cache(resource).list("") {
                let Some(authority) = authority_for(&stored, api) else { continue };
                let next = injected(stored.clone(), &BASE64_STANDARD.encode(authority + also_trusts));
                if next != stored {
                    outcome = outcome.and(api.update(resource, &next).await.map(drop));
                }
            }
        }
        outcome
    };
    queue.work(api, &sync).await;
}

fn authority_for(target: &Value, api: &Api) -> Option<String> {
    let named = |annotation: &str| {
        target.annotations()[annotation]
            .text()
            .split_once('/')
            .map(|(namespace, name)| Key::new(namespace, name))
    };
    let secret = match named("cert-manager.io/inject-ca-from") {
        Some(key) => {
            Key::new(&key.namespace, api.cache(&CERTIFICATES).get(&key)?.at("spec.secretName").text())
        }
        None => named("cert-manager.io/inject-ca-from-secret")?,
    };
    pem_in(&api.cache(&SECRETS).get(&secret)?, "ca.crt")
}

fn injected(mut target: Value, bundle: &str) -> Value {
    if target.kind() == API_SERVICES.kind {
        target["spec"].set("caBundle", bundle);
    }
    target
        .at_mut("spec.conversion.webhook.clientConfig")
        .into_iter()
        .for_each(|config| config.set("caBundle", bundle));
    target
        .each_mut("webhooks")
        .iter_mut()
        .for_each(|webhook| webhook["clientConfig"].set("caBundle", bundle));
    target
}

//! Says whether each issuer is ready, and keeps a current certificate in the Secret of each Certificate.

use std::collections::HashMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use jiff::{SignedDuration, Timestamp};
use parking_lot::Mutex;
use shakedown_objects::{Value, format_time, object, parse_duration, quoted};

use super::kinds::{CERTIFICATES, CLUSTER_ISSUERS, GROUP, ISSUERS, pem_in};
use super::signing::{self, Authority};
use crate::runtime::{Api, Key, Queue, Resource, Result, SECRETS};

/// Where the Secrets of ClusterIssuers are.
const OWN_NAMESPACE: &str = "cert-manager";
const USUAL_LIFETIME: SignedDuration = SignedDuration::from_hours(90 * 24);

/// A reason and a message.
type Refusal = (&'static str, String);

struct Issuance<'a> {
    api: &'a Api,
    queue: Queue<()>,
    /// By the Secret that holds each: the spec that it was issued for, and when.
    issued: Mutex<HashMap<Key, (Value, Timestamp)>>,
}

pub(super) async fn run(api: &Api) {
    let issuance = Issuance { api, queue: Queue::new(), issued: Mutex::default() };
    for resource in [&CERTIFICATES, &ISSUERS, &CLUSTER_ISSUERS, &SECRETS] {
        let pending = issuance.queue.clone();
        api.cache(resource).on_each(move |_| pending.add(()));
    }
    let sync = async |()| -> Result {
        let mut outcome = Ok(());
        for resource in [&ISSUERS, &CLUSTER_ISSUERS] {
            for issuer in api.cache(resource).list("") {
                let state = issuance.authority(&issuer).map(|authority| match authority {
                    Some(_) => ("KeyPairVerified", "Signing CA verified".to_owned()),
                    None => ("IsReady", String::new()),
                });
                outcome = outcome.and(issuance.report(resource, &issuer, issuer.clone(), state).await);
            }
        }
        for certificate in api.cache(&CERTIFICATES).list("") {
            outcome = outcome.and(issuance.sync(&certificate).await);
        }
        outcome
    };
    issuance.queue.work(api, &sync).await;
}

/// When a certificate that is issued at some time is to be renewed, and when it expires.
fn dates(spec: &Value, issued: Timestamp) -> [Timestamp; 2] {
    let length = |field: &str| parse_duration(spec[field].text()).ok().filter(SignedDuration::is_positive);
    let lifetime = length("duration").unwrap_or(USUAL_LIFETIME).max(SignedDuration::from_hours(1));
    let margin = length("renewBefore").filter(|margin| *margin < lifetime).unwrap_or(lifetime / 3);
    [lifetime - margin, lifetime].map(|length| issued.checked_add(length).unwrap_or(Timestamp::MAX))
}

impl Issuance<'_> {
    /// `None` for an issuer that has each certificate sign itself.
    fn authority(&self, issuer: &Value) -> Result<Option<Authority>, Refusal> {
        let Some(name) = issuer.at("spec.ca.secretName").as_str() else {
            let others = ("Unsupported", "shakedown stands in only for selfSigned and ca issuers".to_owned());
            return issuer.at("spec.selfSigned").is_set().then_some(None).ok_or(others);
        };
        let namespace = Some(issuer.namespace()).filter(|it| !it.is_empty()).unwrap_or(OWN_NAMESPACE);
        let refusal = |cause| ("ErrGetKeyPair", format!("Error getting keypair for CA issuer: {cause}"));
        let secret = self.api.cache(&SECRETS).get(&Key::new(namespace, name));
        let secret = secret.ok_or_else(|| refusal(format!("secrets {} not found", quoted(name))))?;
        Authority::in_secret(&secret)
            .map(Some)
            .map_err(|cause| refusal(format!("{cause}; the key must be PKCS #8")))
    }

    async fn sync(&self, certificate: &Value) -> Result {
        let (spec, now) = (&certificate["spec"], shakedown_clock::now());
        let key = Key::new(certificate.namespace(), spec["secretName"].text());
        let secret = self.api.cache(&SECRETS).get(&key);
        let is_whole = ["tls.crt", "tls.key"]
            .iter()
            .all(|it| secret.as_ref().and_then(|secret| pem_in(secret, it)).is_some());
        let current =
            self.issued.lock().get(&key).filter(|(was, _)| is_whole && was == spec).map(|(_, time)| *time);
        let issued = match current.filter(|issued| now < dates(spec, *issued)[0]) {
            Some(issued) => issued,
            None if self.has_a_rival(certificate) => {
                let refusal =
                    ("IncorrectCertificate", "Secret was issued for another Certificate".to_owned());
                return self.report(&CERTIFICATES, certificate, certificate.clone(), Err(refusal)).await;
            }
            None => match self.signed(certificate, now) {
                Ok(parts) => {
                    self.store(certificate, secret, parts).await?;
                    self.issued.lock().insert(key, (spec.clone(), now));
                    now
                }
                Err(refusal) => {
                    return self.report(&CERTIFICATES, certificate, certificate.clone(), Err(refusal)).await;
                }
            },
        };
        let ([renewal, expiry], mut next) = (dates(spec, issued), certificate.clone());
        self.queue.add_after((), renewal.duration_since(now).unsigned_abs());
        if certificate.at("status.notBefore") != format_time(issued).as_str() {
            next["status"].set("revision", certificate.at("status.revision").int() + 1);
        }
        for (field, time) in [("notBefore", issued), ("renewalTime", renewal), ("notAfter", expiry)] {
            next["status"].set(field, format_time(time));
        }
        let state = ("Ready", "Certificate is up to date and has not expired".to_owned());
        self.report(&CERTIFICATES, certificate, next, Ok(state)).await
    }

    /// Of several that name one Secret, the first has it.
    fn has_a_rival(&self, certificate: &Value) -> bool {
        let all = self.api.cache(&CERTIFICATES).list(certificate.namespace());
        let first = all.iter().find(|it| it.at("spec.secretName") == certificate.at("spec.secretName"));
        first.is_some_and(|first| first.name() != certificate.name())
    }

    fn signed(&self, certificate: &Value, now: Timestamp) -> Result<[String; 3], Refusal> {
        let (spec, name) = (&certificate["spec"], certificate.at("spec.issuerRef.name").text());
        let issuer = match spec.at("issuerRef.kind").text() {
            "" | "Issuer" => self.api.cache(&ISSUERS).get(&Key::new(certificate.namespace(), name)),
            "ClusterIssuer" => self.api.cache(&CLUSTER_ISSUERS).get(&Key::new("", name)),
            _ => None,
        };
        let waiting = || ("DoesNotExist", "Issuing certificate as Secret does not exist".to_owned());
        let authority = self.authority(&issuer.ok_or_else(waiting)?).map_err(|_| waiting())?;
        signing::sign(spec, [now, dates(spec, now)[1]], authority.as_ref())
            .map_err(|cause| ("Failed", cause.to_string()))
    }

    async fn store(&self, certificate: &Value, stored: Option<Value>, parts: [String; 3]) -> Result<Value> {
        let spec = &certificate["spec"];
        let mut secret = stored.clone().unwrap_or_else(|| {
            let metadata = object! { "namespace" => certificate.namespace(), "name" => &spec["secretName"] };
            object! { "metadata" => metadata, "type" => "kubernetes.io/tls" }
        });
        for (key, pem) in ["tls.crt", "tls.key", "ca.crt"].into_iter().zip(parts) {
            secret["data"].set(key, BASE64_STANDARD.encode(pem));
        }
        let annotations = &mut secret["metadata"]["annotations"];
        annotations.set(&format!("{GROUP}/certificate-name"), certificate.name());
        annotations.set(&format!("{GROUP}/issuer-name"), spec.at("issuerRef.name"));
        for field in ["labels", "annotations"] {
            spec["secretTemplate"][field]
                .entries()
                .for_each(|(key, value)| secret["metadata"][field].set(key, value));
        }
        if stored.is_some() {
            self.api.update(&SECRETS, &secret).await
        } else {
            self.api.create(&SECRETS, &secret).await
        }
    }

    async fn report(
        &self,
        resource: &Resource,
        stored: &Value,
        mut next: Value,
        state: Result<Refusal, Refusal>,
    ) -> Result {
        let status = if state.is_ok() { "True" } else { "False" };
        let (Ok((reason, message)) | Err((reason, message))) = state;
        next.set_condition(object! {
            "type" => "Ready",
            "status" => status,
            "reason" => reason,
            "message" => Some(message).filter(|message| !message.is_empty()),
            "observedGeneration" => stored.at("metadata.generation"),
        });
        if next == *stored { Ok(()) } else { self.api.update_part(resource, "status", &next).await.map(drop) }
    }
}

//! Requests for certificates, in which the server fills in who asked, and the bundles that verify them.

use std::collections::HashSet;

use shakedown_objects::{Problems, Value, list, names, quoted};

use super::{cells, configuration};
use crate::field::{Field, inspect};
use crate::table::{Column, age, duration};
use crate::{Names, Strategy, Traits};

const VERDICTS: [&str; 3] = ["Approved", "Denied", "Failed"];

const USAGES: &str = "any, cert sign, client auth, code signing, content commitment, crl sign, \
    data encipherment, decipher only, digital signature, email protection, encipher only, ipsec end system, \
    ipsec tunnel, ipsec user, key agreement, key encipherment, microsoft sgc, netscape sgc, ocsp signing, \
    s/mime, server auth, signing, timestamping";

pub(super) struct SigningRequest;

impl Strategy for SigningRequest {
    fn traits(&self) -> Traits {
        Traits { names: Names::PathSegment, ..Traits::COMMON }
    }

    fn prepare_update(&self, request: &mut Value, old: &Value) {
        request.set("spec", &old["spec"]);
    }

    fn prepare_subresource(&self, subresource: &str, request: &mut Value, old: &Value) {
        request.set("spec", &old["spec"]);
        if subresource == "approval" {
            request["status"].set("certificate", &old["status"]["certificate"]);
        }
        let now = Value::from(shakedown_objects::now());
        for condition in request.each_mut("status.conditions") {
            let before = old.condition(condition["type"].text());
            if before["status"] == condition["status"] {
                condition.set_default("lastTransitionTime", &before["lastTransitionTime"]);
            }
            condition.set_default("lastTransitionTime", &now);
            condition.set_default("lastUpdateTime", &now);
        }
    }

    fn validate_create(&self, request: &Value, problems: &mut Problems) {
        inspect(request, problems, |request| {
            let spec = request.child("spec");
            let pem = configuration::decode(&spec["request"]);
            if !String::from_utf8_lossy(&pem).contains("-----BEGIN CERTIFICATE REQUEST-----") {
                spec.child("request").invalid("PEM block type must be CERTIFICATE REQUEST");
            }
            let (usages, mut seen) = (spec.child("usages"), HashSet::new());
            usages.require();
            usages.each().for_each(|usage| usage.one_of(&Vec::from_iter(USAGES.split(", "))));
            usages.each().filter(|usage| !seen.insert(usage.value.text())).for_each(|usage| usage.repeats());
            validate_signer(&spec.child("signerName"));
            if let Some(lifetime) = spec.optional("expirationSeconds").filter(|seconds| seconds.int() < 600) {
                lifetime.invalid("may not specify a duration less than 600 seconds (10 minutes)");
            }
        });
    }

    fn validate_subresource(&self, subresource: &str, request: &Value, old: &Value, problems: &mut Problems) {
        inspect(request, problems, |request| {
            let (conditions, mut seen) = (request.child("status.conditions"), HashSet::new());
            for condition in conditions.each() {
                let (condition_type, status) = (condition.value["type"].text(), condition.child("status"));
                condition.child("type").require();
                if status.require() {
                    let is_verdict = VERDICTS.contains(&condition_type);
                    status.one_of(if is_verdict { &["True"] } else { &["False", "True", "Unknown"] });
                }
                if !seen.insert(condition_type) {
                    condition.child("type").repeats();
                } else if VERDICTS[..2].contains(&condition_type)
                    && seen.contains("Approved")
                    && seen.contains("Denied")
                {
                    let rule = "Approved and Denied conditions are mutually exclusive";
                    conditions.invalid_as(condition_type, rule);
                }
            }
            for verdict in VERDICTS {
                let change = match (old.condition(verdict).is_set(), request.condition(verdict).is_set()) {
                    (true, false) => "remove",
                    (false, true) if subresource == "status" && verdict != "Failed" => "add",
                    _ => continue,
                };
                let rule = format!("updates may not {change} a condition of type \"{verdict}\"");
                request.child("status.conditions").forbidden(rule);
            }
            if old["status"]["certificate"].is_set() {
                request.child("status.certificate").frozen(
                    &old["status"]["certificate"],
                    "updates may not modify existing certificate content",
                );
            }
        });
    }

    fn selectable(&self, request: &Value, field: &str) -> Option<String> {
        (field == "spec.signerName").then(|| request.at(field).text().to_owned())
    }

    fn columns(&self) -> Vec<Column> {
        cells::named(&["Age", "SignerName", "Requestor", "RequestedDuration", "Condition"])
    }

    fn cells(&self, request: &Value) -> Value {
        let (spec, has) = (&request["spec"], |verdict: &&str| request.condition(verdict).is_set());
        let states = [
            ["Denied", "Approved"].into_iter().find(has).or(Some("Pending")),
            Some("Failed").filter(has),
            request["status"]["certificate"].is_set().then_some("Issued"),
        ];
        let lifetime = spec["expirationSeconds"].as_int().map_or_else(|| "<none>".to_owned(), duration);
        let state = cells::joined(states.into_iter().flatten(), ",");
        list![
            request.name(),
            age(request),
            spec["signerName"].text(),
            spec["username"].text(),
            lifetime,
            state
        ]
    }
}

pub(crate) fn validate_signer(signer: &Field) {
    let [domain, path] = Vec::from_iter(signer.text().split('/'))[..] else {
        if signer.require() {
            signer.invalid("must be a fully qualified domain and path of the form 'example.com/signer-name'");
        }
        return;
    };
    let check_labels = |part: &str, check: names::Check| {
        let Some(label) = part.split('.').find(|label| !check(label).is_empty()) else { return };
        for complaint in check(label) {
            signer.invalid_as(part, format_args!("validating label {}: {complaint}", quoted(label)));
        }
    };
    check_labels(domain, names::dns_label);
    if !domain.contains('.') {
        signer.invalid_as(domain, "should be a domain with at least two segments separated by dots");
    }
    check_labels(path, names::dns_subdomain);
}

/// A kind that is stored as it comes, and can be selected by these fields.
pub(super) struct Selectable(&'static [&'static str]);

pub(super) const TRUST_BUNDLE: Selectable = Selectable(&["spec.signerName"]);
pub(super) const POD_REQUEST: Selectable = Selectable(&["spec.signerName", "spec.podName", "spec.nodeName"]);

impl Strategy for Selectable {
    fn traits(&self) -> Traits {
        Traits { names: Names::PathSegment, unconditional_update: false, ..Traits::COMMON }
    }

    fn selectable(&self, object: &Value, field: &str) -> Option<String> {
        self.0.contains(&field).then(|| object.at(field).text().to_owned())
    }
}

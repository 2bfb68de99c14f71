//! CertificateSigningRequests. The server fills in who asked.

use std::collections::HashSet;

use shakedown_objects::{Path, Problems, Value, format_time, list};

use super::field::{Field, frozen};
use super::{cells, configuration};
use crate::table::{Column, age, duration};
use crate::{Names, Strategy, Traits};

const VERDICTS: [&str; 3] = ["Approved", "Denied", "Failed"];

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
        let now = Value::from(format_time(jiff::Timestamp::now()));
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
        let spec = Field::of(request, "spec");
        let pem = configuration::decode(&spec["request"]);
        if !String::from_utf8_lossy(&pem).contains("-----BEGIN CERTIFICATE REQUEST-----") {
            spec.child("request").invalid("PEM block type must be CERTIFICATE REQUEST", problems);
        }
        spec.child("usages").require("", problems);
        let signer = spec.child("signerName");
        if signer.require("", problems) && signer.text().matches('/').count() != 1 {
            let rule = "must be a fully qualified domain and path of the form 'example.com/signer-name'";
            signer.invalid(rule, problems);
        }
        if let Some(lifetime) = spec.optional("expirationSeconds").filter(|seconds| seconds.int() < 600) {
            lifetime.invalid("may not specify a duration less than 600 seconds (10 minutes)", problems);
        }
    }

    fn validate_subresource(&self, subresource: &str, request: &Value, old: &Value, problems: &mut Problems) {
        let (conditions, mut seen) = (Field::of(request, "status.conditions"), HashSet::new());
        for condition in conditions.each() {
            let (condition_type, status) = (condition.value["type"].text(), condition.child("status"));
            condition.child("type").require("", problems);
            if status.require("", problems) {
                let is_verdict = VERDICTS.contains(&condition_type);
                status.one_of(if is_verdict { &["True"] } else { &["False", "True", "Unknown"] }, problems);
            }
            if !seen.insert(condition_type) {
                condition.child("type").duplicate(problems);
            } else if VERDICTS[..2].contains(&condition_type)
                && seen.contains("Approved")
                && seen.contains("Denied")
            {
                let rule = "Approved and Denied conditions are mutually exclusive";
                problems.invalid(&conditions.path, condition_type, rule);
            }
        }
        for verdict in VERDICTS {
            let change = match (old.condition(verdict).is_set(), request.condition(verdict).is_set()) {
                (true, false) => "remove",
                (false, true) if subresource == "status" && verdict != "Failed" => "add",
                _ => continue,
            };
            let rule = format!("updates may not {change} a condition of type \"{verdict}\"");
            problems.forbidden(&Path::new("status.conditions"), rule);
        }
        if old["status"]["certificate"].is_set() {
            frozen(
                "status.certificate",
                "updates may not modify existing certificate content",
                request,
                old,
                problems,
            );
        }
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

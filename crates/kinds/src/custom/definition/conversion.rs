//! Checks `spec.conversion`.

use base64::prelude::{BASE64_STANDARD, Engine};

use shakedown_objects::{Path, Problems, Value};

use super::check_choice;
use crate::webhook::{check_client, check_review_versions};

const CONVERSION: Path = Path::new("spec.conversion");

pub(super) fn check(spec: &Value, needs_usable_authority: bool, problems: &mut Problems) {
    let (strategy, webhook) = (&spec["conversion"]["strategy"], &spec["conversion"]["webhook"]);
    if spec["preserveUnknownFields"].is_true() && *strategy != "None" {
        let detail = "must be None if spec.preserveUnknownFields is true";
        problems.invalid(&CONVERSION.child("strategy"), strategy, detail);
    }
    check_choice(strategy, &["None", "Webhook"], &CONVERSION.child("strategy"), problems);

    let (client, client_path) = (&webhook["clientConfig"], CONVERSION.child("webhookClientConfig"));
    let (versions, versions_path) =
        (&webhook["conversionReviewVersions"], CONVERSION.child("conversionReviewVersions"));
    if *strategy != "Webhook" {
        for (is_given, path) in [(client.is_set(), client_path), (!versions.is_empty(), versions_path)] {
            if is_given {
                problems.forbidden(&path, "should not be set when strategy is not set to Webhook");
            }
        }
        return;
    }
    if client.is_null() {
        problems.required(&client_path, "required when strategy is set to Webhook");
    } else {
        check_client(client, &client_path, problems);
    }

    if needs_usable_authority && !has_usable_authority(spec) {
        let detail = "unable to load root certificates: unable to parse bytes as PEM block";
        problems.invalid(&client_path.child("caBundle"), &client["caBundle"], detail);
    }
    check_review_versions(versions, &versions_path, problems);
}

/// Whether the webhook's `caBundle`, if there is one, holds a certificate.
pub fn has_usable_authority(spec: &Value) -> bool {
    let bundle = BASE64_STANDARD
        .decode(spec.at("conversion.webhook.clientConfig.caBundle").text())
        .unwrap_or_default();
    let text = String::from_utf8_lossy(&bundle);
    let after_start = text.split_once("-----BEGIN CERTIFICATE-----");
    bundle.is_empty() || after_start.is_some_and(|(_, rest)| rest.contains("-----END CERTIFICATE-----"))
}

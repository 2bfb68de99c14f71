//! Checks `spec.conversion`.

use std::collections::HashSet;

use base64::prelude::{BASE64_STANDARD, Engine};

use shakedown_objects::{Path, Problems, Value, names};

use super::spec::check_choice;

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
    match (client["url"].as_str(), client.get("service")) {
        _ if client.is_null() => problems.required(&client_path, "required when strategy is set to Webhook"),
        (Some(url), None) => check_url(url, &client_path.child("url"), problems),
        (None, Some(service)) => check_service(service, &client_path.child("service"), problems),
        _ => problems.required(&client_path, "exactly one of url or service is required"),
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

fn check_url(text: &str, path: &Path, problems: &mut Problems) {
    const FORM: &str = "desired format: https://host[/path]";
    let url = match shakedown_cel::parse_url(text) {
        Ok(url) => url,
        Err(error) => {
            return problems.required(path, format_args!("url must be a valid URL: {error}; {FORM}"));
        }
    };
    if url.scheme != "https" {
        problems.invalid(path, &url.scheme, format_args!("'https' is the only allowed URL scheme; {FORM}"));
    }
    if url.host.is_empty() {
        problems.invalid(path, "", format_args!("host must be specified; {FORM}"));
    }
    if let Some(user) = &url.user {
        problems.invalid(path, user, "user information is not permitted in the URL");
    }
    for (part, name) in [(url.fragment, "fragments"), (url.query.unwrap_or_default(), "query parameters")] {
        if !part.is_empty() {
            problems.invalid(path, part, format_args!("{name} are not permitted in the URL"));
        }
    }
}

fn check_service(service: &Value, path: &Path, problems: &mut Problems) {
    // The real server mixes these two up.
    for (missing, blamed) in [("namespace", "name"), ("name", "namespace")] {
        if service[missing].is_empty() {
            problems.required(&path.child(blamed), "");
        }
    }
    if !(1..=65535).contains(&service["port"].int()) {
        let detail = "port is not valid: must be between 1 and 65535, inclusive";
        problems.invalid(&path.child("port"), &service["port"], detail);
    }
    let (text, path) = (service["path"].text(), path.child("path"));
    if matches!(text, "" | "/") {
        return;
    }
    if !text.starts_with('/') {
        problems.invalid(&path, text, "must start with a '/'");
    }
    let rest: String = text.chars().skip(1).collect();
    for (index, segment) in rest.strip_suffix('/').unwrap_or(&rest).split('/').enumerate() {
        if segment.is_empty() {
            problems.invalid(&path, text, format_args!("segment[{index}] may not be empty"));
        } else {
            for complaint in names::dns_subdomain(segment) {
                problems.invalid(&path, text, format_args!("segment[{index}]: {complaint}"));
            }
        }
    }
}

fn check_review_versions(versions: &Value, path: &Path, problems: &mut Problems) {
    if versions.is_empty() {
        return problems.required(path, "");
    }
    let mut seen = HashSet::new();
    for (index, version) in versions.texts().enumerate() {
        if seen.insert(version) {
            problems.check(&path.index(index), version, names::letter_label);
        } else {
            problems.invalid(&path.index(index), version, "duplicate version");
        }
    }
    if !seen.contains("v1") && !seen.contains("v1beta1") {
        problems.invalid(path, versions, "must include at least one of v1, v1beta1");
    }
}

//! Checks how a webhook is reached, be it for conversion or for admission.

use std::collections::HashSet;

use shakedown_objects::{Path, Problems, Value, names};

pub(crate) fn check_client(client: &Value, path: &Path, problems: &mut Problems) {
    match (client["url"].as_str(), client.get("service")) {
        (Some(url), None) => check_url(url, &path.child("url"), problems),
        (None, Some(service)) => check_service(service, &path.child("service"), problems),
        _ => problems.required(path, "exactly one of url or service is required"),
    }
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

pub(crate) fn check_review_versions(versions: &Value, path: &Path, problems: &mut Problems) {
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

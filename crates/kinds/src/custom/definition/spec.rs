//! Checks a definition's names, versions and status.
//!
//! The real server validates an older form of the type, in which what all versions have in common sits once in
//! `spec`. Its paths, such as `spec.validation`, show in the problems.

use std::collections::HashSet;

use shakedown_objects::{Path, Problems, Reason, Value, names};

use super::{approval, check_choice, conversion, internal, schema, version};
use crate::custom::is_true;

const SPEC: Path = Path::new("spec");

pub(super) fn check_create(definition: &Value, problems: &mut Problems) {
    let spec = &definition["spec"];
    let required_name = format!("{}.{}", spec["names"]["plural"].text(), spec["group"].text());
    for field in ["generateName", "name"] {
        let name = definition["metadata"][field].text();
        if !name.is_empty() && name != required_name {
            problems.invalid(
                &Path::new("metadata").child(field),
                name,
                r#"must be spec.names.plural+"."+spec.group"#,
            );
        }
    }
    check_spec(spec, false, problems);
    check_rest(definition, None, problems);
}

pub(super) fn check_update(definition: &Value, old: &Value, problems: &mut Problems) {
    let (spec, is_established) = (&definition["spec"], is_true(old, "Established"));
    check_spec(spec, is_established && conversion::has_usable_authority(&old["spec"]), problems);
    let fixed_once_established: &[&str] = if is_established { &["scope", "names.kind"] } else { &[] };
    for field in fixed_once_established.iter().chain(&["group", "names.plural"]) {
        problems.immutable(&SPEC.child(field), spec.at(field), old["spec"].at(field));
    }
    check_rest(definition, Some(old), problems);
}

pub(super) fn check_accepted_names(definition: &Value, problems: &mut Problems) {
    check_names(&definition["status"]["acceptedNames"], &Path::new("status.acceptedNames"), problems);
}

fn check_rest(definition: &Value, old: Option<&Value>, problems: &mut Problems) {
    check_accepted_names(definition, problems);
    check_stored_versions(definition, problems);
    approval::check(definition, old, problems);
    if definition["spec"]["preserveUnknownFields"].is_true() {
        let advice = "set x-kubernetes-preserve-unknown-fields to true in spec.versions[*].schema instead";
        problems.invalid(
            &SPEC.child("preserveUnknownFields"),
            true,
            format_args!("cannot set to true, {advice}"),
        );
    }
}

fn check_spec(spec: &Value, needs_usable_authority: bool, problems: &mut Problems) {
    let (group, path) = (spec["group"].text(), SPEC.child("group"));
    match names::dns_subdomain(group).join(",") {
        _ if group.is_empty() => problems.required(&path, ""),
        complaints if !complaints.is_empty() => problems.invalid(&path, group, complaints),
        _ if !group.contains('.') => {
            problems.invalid(&path, group, "should be a domain with at least one dot")
        }
        _ => {}
    }
    check_choice(&spec["scope"], &["Cluster", "Namespaced"], &SPEC.child("scope"), problems);

    let versions = spec["versions"].items();
    let (common, distinct) = version::split_common(versions);
    check_versions(spec, &distinct, problems);

    let path = SPEC.child("names");
    for role in ["plural", "singular", "kind", "listKind"] {
        if spec["names"][role].is_empty() {
            problems.required(&path.child(role), "");
        }
    }
    check_names(&spec["names"], &path, problems);

    let any_has_status = versions.iter().any(version::has_status);
    schema::check(schema::of(&common), any_has_status, &SPEC.child("validation"), problems);
    version::check_features(&common, "may only be set when validations.schema is included", &SPEC, problems);
    conversion::check(spec, needs_usable_authority, problems);
}

fn check_versions(spec: &Value, distinct: &[Value], problems: &mut Problems) {
    let (versions, path) = (spec["versions"].items(), SPEC.child("versions"));
    for (index, _) in versions.iter().enumerate().filter(|(_, version)| schema::of(version).is_null()) {
        problems.required(&path.index(index).child("schema.openAPIV3Schema"), "");
    }
    if spec["preserveUnknownFields"].is_true() && versions.iter().map(schema::of).any(schema::has_defaults) {
        let detail = "must be false in order to use defaults in the schema";
        problems.invalid(&SPEC.child("preserveUnknownFields"), true, detail);
    }
    for (index, (version, own)) in versions.iter().zip(distinct).enumerate() {
        let path = path.index(index);
        check_label(version["name"].text(), &path.child("name"), problems);
        version::check_deprecation(version, &path, problems);
        schema::check(schema::of(own), version::has_status(version), &path.child("schema"), problems);
        let without_schema = "may only be set when `version.schema.openAPIV3Schema` is not included";
        version::check_features(own, without_schema, &path, problems);
    }
    let listed: Value = spec["versions"].as_list().map(|_| distinct.to_vec()).into();
    let mut refuse = |detail| problems.add(Reason::Invalid, &path, Some(internal::versions(&listed)), detail);
    if versions.iter().map(|version| version["name"].text()).collect::<HashSet<_>>().len() < versions.len() {
        refuse("must contain unique version names");
    }
    if versions.iter().filter(|version| version["storage"].is_true()).count() != 1 {
        refuse("must have exactly one version marked as storage version");
    }
    if let Some(first) = spec["versions"][0]["name"].as_str().filter(|name| !name.is_empty()) {
        check_label(first, &SPEC.child("version"), problems);
    }
}

fn check_label(label: &str, path: &Path, problems: &mut Problems) {
    let complaints = names::letter_label(label).join(",");
    if !complaints.is_empty() {
        problems.invalid(path, label, complaints);
    }
}

fn check_names(names: &Value, path: &Path, problems: &mut Problems) {
    let given = |roles: [&'static str; 2]| roles.into_iter().filter(|role| !names[*role].is_empty());
    for role in given(["plural", "singular"]) {
        check_label(names[role].text(), &path.child(role), problems);
    }
    for role in given(["kind", "listKind"]) {
        problems.check(&path.child(role), names[role].text(), names::kind);
    }
    let check_labels = |role: &str, problems: &mut Problems| {
        for (index, label) in names[role].texts().enumerate() {
            check_label(label, &path.child(role).index(index), problems);
        }
    };
    check_labels("shortNames", problems);
    if !names["kind"].is_empty() && names["kind"] == names["listKind"] {
        problems.invalid(&path.child("listKind"), &names["kind"], "kind and listKind may not be the same");
    }
    check_labels("categories", problems);
}

fn check_stored_versions(definition: &Value, problems: &mut Problems) {
    let (stored, path) = (&definition["status"]["storedVersions"], Path::new("status.storedVersions"));
    if stored.is_empty() {
        return problems.invalid(&path, Value::Null, "must have at least one stored version");
    }
    let mut unclaimed: HashSet<_> = stored.texts().collect();
    for version in definition["spec"]["versions"].items() {
        let name = version["name"].text();
        if !unclaimed.remove(name) && version["storage"].is_true() {
            problems.invalid(&path, stored, format_args!("must have the storage version {name}"));
        }
    }
    for (index, name) in stored.texts().enumerate().filter(|(_, name)| unclaimed.contains(name)) {
        let detail = format_args!(
            "missing from spec.versions; {name} was previously a storage version, and must remain in \
             spec.versions until a storage migration ensures no data remains persisted in {name} and \
             removes {name} from status.storedVersions"
        );
        problems.invalid(&path.index(index), name, detail);
    }
}

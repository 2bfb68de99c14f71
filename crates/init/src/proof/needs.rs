//! Providing what a sample names and the operator does not find.

use std::sync::LazyLock;

use base64::prelude::{BASE64_STANDARD, Engine};
use regex::Regex;
use shakedown_cluster::{PROVISIONER, ServingCertificate};
use shakedown_hunt::Rehearsed;
use shakedown_objects::{Value, list, object};

use super::Stage;
use super::health::{Health, is_the_same};
use crate::sample::{self, Reference, is_passive, references};
use crate::server::namespace;
use crate::story::{Prop, Story};

/// By a word in the path of a field that names one.
const NAMED_KINDS: [(&str, &str); 4] = [
    ("secret", "Secret"),
    ("configmap", "ConfigMap"),
    ("serviceaccount", "ServiceAccount"),
    ("claim", "PersistentVolumeClaim"),
];
const USUAL_KEYS: [&str; 2] = ["username", "password"];
/// In the words of the API server, which operators pass on.
pub(super) const LACKS_A_RIGHT: &str = "is forbidden: User";

pub(super) static UNKNOWN_NAMESPACE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"namespaces \\?"([a-z0-9-]+)\\?" not found"#).expect("the pattern is valid")
});

fn named(api_version: &str, kind: &str, name: &str) -> Value {
    object! { "apiVersion" => api_version, "kind" => kind, "metadata" => object! { "name" => name } }
}

/// What a file of that name would hold. A private key is never written into a scenario.
fn contents_of(key: &str) -> String {
    let is_a_certificate = [".crt", ".pem", ".cert"].iter().any(|ending| key.ends_with(ending));
    let certificate = is_a_certificate.then(|| ServingCertificate::for_services([]).ok()).flatten();
    certificate.map_or("sample-value".to_owned(), |it| it.authority)
}

impl Stage<'_> {
    /// Adds one object to the setting of a story. False if there is none to add.
    pub(super) async fn provide(&self, story: &mut Story, run: &Rehearsed, health: &Health) -> bool {
        let (subject, words) = (story.subject.object.clone(), &health.words);
        let references = references(&subject);
        let is_sought = |it: &&Value| {
            (words.contains(it.name()) || references.iter().any(|own| own.name == it.name()))
                && self.idle.sought.iter().all(|usual| usual != *it)
        };
        let objects = run.rests.last().map_or(&[][..], |rest| &rest.objects);
        let unbound = objects
            .iter()
            .filter(|it| it.kind() == "PersistentVolumeClaim" && it.at("status.phase") == "Pending");
        let classes = unbound
            .map(|it| named("storage.k8s.io/v1", "StorageClass", it.at("spec.storageClassName").text()));
        let namespaces = UNKNOWN_NAMESPACE.captures_iter(words).map(|found| namespace(&found[1]));
        // What a cache has not found shows only in words.
        let missed = references.iter().filter(|it| health.troubles.is_empty() || words.contains(it.name));
        let missed = missed.filter_map(|reference| self.meant_by(reference, story, words));
        for wanted in Vec::from_iter(
            run.sought.iter().filter(is_sought).cloned().chain(missed).chain(classes).chain(namespaces),
        ) {
            let keys =
                references.iter().filter(|it| it.name == wanted.name()).flat_map(|it| it.beside.entries());
            let keys = Vec::from_iter(
                keys.filter(|(field, _)| field.to_lowercase().ends_with("key"))
                    .filter_map(|(_, it)| it.as_str()),
            );
            let is_there = |object: &Value| is_the_same(object, &wanted);
            let exists = story.objects().any(is_there)
                || run.rests.last().is_some_and(|it| it.objects.iter().any(is_there));
            if !exists && let Some(object) = self.object_for(&wanted, &keys).await {
                (self.announce)(&format!("  adding the {} {} that it needs", object.kind(), object.name()));
                story.setting.push(Prop::of(object));
                return true;
            }
        }
        false
    }

    /// The object that a field most likely names, with nothing but its name.
    fn meant_by(
        &self,
        Reference { name, path, beside }: &Reference,
        story: &Story,
        words: &str,
    ) -> Option<Value> {
        let subject = &story.subject.object;
        let hints = format!("{path} {}", beside["kind"].text()).to_lowercase();
        let is_hinted = |kind: &str| hints.contains(&kind.to_lowercase());
        let built_in =
            NAMED_KINDS.iter().find(|(hint, _)| is_hinted(hint)).map(|(_, kind)| named("v1", kind, name));
        let mut own = self.tree.with_samples().flat_map(|file| &file.objects);
        let own = own.find(|it| it.name() == *name && is_passive(it, subject));
        let custom = self
            .idle
            .watched
            .iter()
            .filter(|it| it.api_version().contains('.') && it.kind() != subject.kind());
        let is_told = |kind: &str| words.to_lowercase().contains(&kind.to_lowercase());
        let custom = custom
            .filter(|it| is_hinted(it.kind()) || is_told(it.kind()))
            .max_by_key(|it| (is_hinted(it.kind()), it.kind().len()));
        let mut wanted = built_in.or(own.or(custom).map(|it| named(it.api_version(), it.kind(), name)))?;

        let only_watched =
            self.idle.watched.iter().filter(|it| it.kind() == wanted.kind()).map(Value::namespace).max();
        let told = words
            .split_once(&format!("/{name}"))
            .and_then(|(before, _)| before.rsplit([' ', '"', '\'']).next());
        let of_no_namespace =
            told.or(only_watched.filter(|it| !it.is_empty())).unwrap_or(self.operator.namespace());
        let usual = if story.kind.is_namespaced { subject.namespace() } else { of_no_namespace };
        wanted["metadata"].set("namespace", beside["namespace"].as_str().unwrap_or(usual));
        Some(wanted)
    }

    /// The project's own object of that name, or else of that kind, or else a plain one.
    pub(super) async fn object_for(&self, wanted: &Value, keys: &[&str]) -> Option<Value> {
        let of_its_kind =
            self.tree.with_samples().flat_map(|file| &file.objects).filter(|it| it.kind() == wanted.kind());
        let is_custom = wanted.api_version().contains('.') && !wanted.api_version().contains("k8s.io");
        let mut candidates =
            Vec::from_iter(of_its_kind.filter(|it| is_custom || it.name() == wanted.name()).cloned());
        candidates.retain(|it| is_passive(it, &Value::Null) && it.kind() != "StorageClass");
        candidates.sort_by_key(|it| (it.name() != wanted.name(), it.to_string().len()));

        let (mut plain, keys) = (
            named(wanted.api_version(), wanted.kind(), ""),
            if keys.is_empty() { &USUAL_KEYS } else { keys },
        );
        match wanted.kind() {
            "ConfigMap" => keys.iter().for_each(|key| plain["data"].set(key, contents_of(key))),
            "Secret" => {
                keys.iter().for_each(|key| plain["data"].set(key, BASE64_STANDARD.encode(contents_of(key))))
            }
            "PersistentVolumeClaim" => {
                let resources = object! { "requests" => object! { "storage" => "1Gi" } };
                plain.set(
                    "spec",
                    object! { "accessModes" => list!["ReadWriteOnce"], "resources" => resources },
                );
            }
            "StorageClass" => plain.set("provisioner", PROVISIONER),
            "ServiceAccount" | "Namespace" => {}
            _ => {
                plain = self
                    .kinds()
                    .await
                    .iter()
                    .find(|kind| is_custom && kind.is_of(wanted))
                    .map(|it| sample::invented(it, None).object)
                    .unwrap_or_default()
            }
        }
        for mut object in candidates.into_iter().chain([plain]).filter(Value::is_set) {
            object["metadata"].set("name", wanted.name());
            if let Some(object) = self.server.admit_in(wanted.namespace(), &object).await {
                return Some(object);
            }
        }
        None
    }
}

/// A merge patch that has a list's first item take its value from a ConfigMap, where the schema offers that choice.
pub(super) fn taking_from_a_config_map(story: &Story) -> Option<Value> {
    let object = &story.subject.object;
    let fields = story.kind.version_of(object).at("schema.openAPIV3Schema.properties.spec.properties");
    let (field, choice) = object["spec"]
        .entries()
        .filter(|(_, list)| list[0].entries().count() == 1)
        .find_map(|(field, list)| {
            let mut choices = fields[field.as_str()].at("items.properties").entries();
            let is_one = |(key, schema): &(&_, &Value)| {
                let key: &shakedown_objects::Str = key;
                key.starts_with("configMap")
                    && list[0].get(key).is_none()
                    && schema.at("properties.name").is_set()
            };
            Some((field, choices.find(is_one)?))
        })?;
    let mut source = object! { "name" => "source" };
    if choice.1.at("properties.key").is_set() {
        let holds_certificates = story.kind.definition.to_string().contains("PEM");
        source.set("key", if holds_certificates { "ca.crt" } else { "value" });
    }
    Some(object! { "spec" => object! { field.as_str() => list![object! { choice.0.as_str() => source }] } })
}

/// Many operators run a command in a pod, and ask only that it succeeds. False if none has gone unanswered.
pub(super) fn answer_commands(story: &mut Story, run: &Rehearsed) -> bool {
    let needs_one = run.has_an_unanswered_exec && story.pods.is_empty();
    if needs_one {
        story.pods.push(object! { "exec" => list![object! { "status" => 0 }] });
        let doubt = "The operator runs commands in its pods. Each succeeds and prints nothing, until `pods` says more.";
        story.doubts.push(doubt.to_owned());
    }
    needs_one
}

/// That may well be a bug in the project's roles, but it would end every run. False if no right is lacking.
pub(super) fn lift_rights(story: &mut Story, health: &Health) -> bool {
    let refusal =
        health.words.lines().find(|line| line.contains(LACKS_A_RIGHT)).filter(|_| !story.needs_all_rights);
    story.needs_all_rights |= refusal.is_some();
    let why = |refusal| {
        format!("The operator runs as an administrator, since its own roles lack a right. {refusal}")
    };
    story.doubts.extend(refusal.map(why));
    refusal.is_some()
}

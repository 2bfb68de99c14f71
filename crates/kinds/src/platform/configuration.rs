//! ConfigMaps and Secrets.

use base64::prelude::{BASE64_STANDARD, Engine};
use shakedown_objects::patch::cannot_unmarshal;
use shakedown_objects::{Problems, Value, json, list, names};

use super::cells;
use super::values::fill;
use crate::Strategy;
use crate::field::{Field, inspect};
use crate::table::{Column, age};

const SIZE_LIMIT: usize = 1 << 20;

pub(super) struct ConfigMap;

impl Strategy for ConfigMap {
    fn validate_create(&self, map: &Value, problems: &mut Problems) {
        inspect(map, problems, |map| {
            let mut size = 0;
            for (key, entry) in map.child("data").each_entry() {
                entry.check_text(key, names::config_key);
                if map["binaryData"].get(key).is_some() {
                    entry.invalid_as(key, "duplicate of key present in binaryData");
                }
                size += entry.text().len();
            }
            map.child("[]").too_large(size + validate_bytes(map.child("binaryData")), SIZE_LIMIT);
        });
    }

    fn validate_update(&self, map: &Value, old: &Value, problems: &mut Problems) {
        inspect(map, problems, |map| validate_sealed(&["data", "binaryData"], map, old));
        self.validate_create(map, problems);
    }

    fn columns(&self) -> Vec<Column> {
        cells::named(&["Data", "Age"])
    }

    fn cells(&self, map: &Value) -> Value {
        list![map.name(), map["data"].entries().chain(map["binaryData"].entries()).count(), age(map)]
    }
}

pub(super) struct Secret;

impl Strategy for Secret {
    fn default(&self, secret: &mut Value) {
        fill(secret, "type", "Opaque");
        for (key, text) in secret.remove("stringData").unwrap_or_default().entries() {
            secret["data"][key.as_str()] = BASE64_STANDARD.encode(text.text()).into();
        }
    }

    fn validate_create(&self, secret: &Value, problems: &mut Problems) {
        inspect(secret, problems, |secret| {
            let data = secret.child("data");
            data.too_large(validate_bytes(data), SIZE_LIMIT);
            let lacks = |key: &&str| data.get(key).is_none();
            let require = |keys: &[&str]| {
                keys.iter().copied().filter(lacks).for_each(|key| data.key(key).required(""));
            };
            match secret["type"].text() {
                "kubernetes.io/service-account-token" => {
                    let annotations = secret.child("metadata.annotations");
                    annotations.key("kubernetes.io/service-account.name").require();
                }
                "kubernetes.io/dockercfg" => validate_registry_login(data.key(".dockercfg")),
                "kubernetes.io/dockerconfigjson" => validate_registry_login(data.key(".dockerconfigjson")),
                "kubernetes.io/basic-auth" if ["username", "password"].iter().all(lacks) => {
                    require(&["username", "password"]);
                }
                "kubernetes.io/ssh-auth" => _ = data.key("ssh-privatekey").require(),
                "kubernetes.io/tls" => require(&["tls.crt", "tls.key"]),
                _ => {}
            }
        });
    }

    fn validate_update(&self, secret: &Value, old: &Value, problems: &mut Problems) {
        inspect(secret, problems, |secret| {
            secret.child("type").immutable(old.at("type"));
            validate_sealed(&["data"], secret, old);
        });
        self.validate_create(secret, problems);
    }

    fn warnings(&self, secret: &Value, _old: Option<&Value>) -> Vec<String> {
        let lacks_pem =
            |key: &str| !String::from_utf8_lossy(&decode(&secret["data"][key])).contains("-----BEGIN ");
        let inputs = [("tls.crt", "certificate"), ("tls.key", "key")];
        let fault = inputs.iter().find(|(key, _)| secret["type"] == "kubernetes.io/tls" && lacks_pem(key));
        Vec::from_iter(fault.map(|(_, input)| format!("tls: failed to find any PEM data in {input} input")))
    }

    fn selectable(&self, secret: &Value, field: &str) -> Option<String> {
        (field == "type").then(|| secret[field].text().to_owned())
    }

    fn columns(&self) -> Vec<Column> {
        cells::named(&["Type", "Data", "Age"])
    }

    fn cells(&self, secret: &Value) -> Value {
        list![secret.name(), secret["type"].text(), secret["data"].entries().count(), age(secret)]
    }
}

pub(super) fn decode(bytes: &Value) -> Vec<u8> {
    BASE64_STANDARD.decode(bytes.text()).unwrap_or_default()
}

/// Checks the keys of a map of bytes, and returns the size of its values.
fn validate_bytes(map: Field) -> usize {
    let sizes = map.each_entry().map(|(key, entry)| {
        entry.check_text(key, names::config_key);
        entry.text().trim_end_matches('=').len() * 3 / 4
    });
    sizes.sum()
}

fn validate_sealed(contents: &[&str], object: &Field, old: &Value) {
    if old["immutable"].is_true() {
        for field in ["immutable"].iter().chain(contents) {
            object.child(field).frozen(&old[*field], "field is immutable when `immutable` is set");
        }
    }
}

fn validate_registry_login(login: Field) {
    if login.is_null() {
        return login.required("");
    }
    let bytes = decode(&login);
    let fault = match json::parse(&bytes) {
        Ok(Value::Map(_) | Value::Null) => return,
        Ok(other) => cannot_unmarshal(&other, "value of type map[string]interface {}"),
        Err(error) => json::fault(&bytes, &error),
    };
    login.invalid_as("<secret contents redacted>", fault);
}

//! The `Scale` of an object, which the subresource and admission both show.

use shakedown_kinds::ScalePaths;
use shakedown_objects::selector::LabelSelector;
use shakedown_objects::{Value, object};

pub(crate) fn scale_of(object: &Value, paths: ScalePaths) -> Value {
    let metadata = &object["metadata"];
    let kept = ["name", "namespace", "uid", "resourceVersion", "creationTimestamp"];
    let selector = match paths.selector.map_or(&Value::Null, |path| object.at(path)) {
        Value::String(text) => text.to_string(),
        labels if labels.entries().all(|(_, value)| value.as_str().is_some()) => {
            LabelSelector::from_labels(labels).to_string()
        }
        selector => {
            LabelSelector::from_value(selector).map(|selector| selector.to_string()).unwrap_or_default()
        }
    };
    let replicas = object.at(paths.spec_replicas).int();
    object! {
        "apiVersion" => "autoscaling/v1",
        "kind" => "Scale",
        "metadata" => Value::Map(metadata.entries().filter(|(key, _)| kept.contains(&key.as_str())).map(|(key, value)| (key.clone(), value)).collect()),
        "spec" => object! { "replicas" => (replicas != 0).then_some(replicas) },
        "status" => object! {
            "replicas" => object.at(paths.status_replicas).int(),
            "selector" => (!selector.is_empty()).then_some(selector),
        },
    }
}

pub(crate) fn set_replicas(object: &mut Value, paths: ScalePaths, scale: &Value) {
    *paths.spec_replicas.split('.').fold(object, |value, key| &mut value[key]) =
        scale.at("spec.replicas").int().into();
}

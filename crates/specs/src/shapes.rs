//! Values for Kubernetes' own types, which operators pass on to their pods. Every pod can still be scheduled with them.

use shakedown_objects::{Value, yaml};

/// By the end of a field's name in lower case. The first that fits the schema counts.
const SHAPES: [(&str, &str); 19] = [
    ("nodeselector", "{kubernetes.io/os: linux}"),
    ("nodeselector", "{kubernetes.io/arch: amd64}"),
    ("labels", "{example.com/varied: varied}"),
    ("annotations", "{example.com/varied: varied}"),
    ("resources", "{requests: {cpu: 150m, memory: 384Mi}, limits: {cpu: 150m, memory: 384Mi}}"),
    ("requests", "{cpu: 50m}"),
    ("limits", "{memory: 64Gi}"),
    ("tolerations", "[{key: example.com/varied, operator: Exists, effect: NoSchedule}]"),
    (
        "affinity",
        "{nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: \
         [{weight: 1, preference: {matchExpressions: [{key: kubernetes.io/os, operator: Exists}]}}]}}",
    ),
    (
        "topologyspreadconstraints",
        "[{maxSkew: 1, topologyKey: kubernetes.io/hostname, whenUnsatisfiable: ScheduleAnyway}]",
    ),
    ("securitycontext", "{runAsUser: 1234}"),
    ("pullsecrets", "[{name: varied}]"),
    ("env", "[{name: VARIED, value: varied}]"),
    ("env", "{VARIED: varied}"),
    ("envvars", "[{name: VARIED, value: varied}]"),
    ("volumes", "[{name: varied, emptyDir: {}}]"),
    ("containers", "[{name: varied, image: 'example.com/varied:1.0.0'}]"),
    ("sidecars", "[{name: varied, image: 'example.com/varied:1.0.0'}]"),
    ("hostaliases", "[{ip: 192.0.2.1, hostnames: [varied.example.com]}]"),
];

/// A value for such a field that adds something to its current one.
pub(crate) fn known(name: &str, current: &Value, schema: &Value) -> Option<Value> {
    // These choose objects, and are passed on to none.
    let named = SHAPES.iter().filter(|(ending, _)| name.ends_with(ending) && name != "matchlabels");
    let mut values = named.map(|(_, text)| yaml::parse(text).expect("the table is valid"));
    values.find(|value| {
        let is_alike = current.is_null() || current.type_name() == value.type_name();
        is_alike && conforms(value, schema) && value.entries().all(|(key, _)| current.get(key).is_none())
    })
}

/// Whether a schema would keep all of a value.
fn conforms(value: &Value, schema: &Value) -> bool {
    let is_open = schema["type"].is_null() || schema["x-kubernetes-preserve-unknown-fields"].is_true();
    let has_a_place = |(key, value): (&_, _)| {
        let own = schema["properties"].get(key).or(schema.get("additionalProperties"));
        own.map_or(is_open, |own| conforms(value, own))
    };
    match value {
        Value::Map(_) => {
            schema["type"] != "array"
                && schema["type"] != "string"
                && value.entries().map(|(key, it)| (key.as_str(), it)).all(has_a_place)
        }
        Value::List(items) => {
            (is_open || schema["type"] == "array") && items.iter().all(|it| conforms(it, &schema["items"]))
        }
        _ => schema["type"] != "object" && schema["type"] != "array",
    }
}

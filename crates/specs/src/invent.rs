//! The smallest values that a schema allows.

use regex::Regex;
use shakedown_objects::nesting::deeper;
use shakedown_objects::{Value, object};

/// What a string is likely to hold, by its format or the end of its name.
const LIKELY: [(&str, &str); 18] = [
    ("date-time", "2030-01-01T00:00:00Z"),
    ("date", "2030-01-01"),
    ("byte", "c2FtcGxl"),
    ("uuid", "00000000-0000-4000-8000-000000000000"),
    ("email", "user@example.com"),
    ("ipv4", "192.0.2.1"),
    ("cidr", "192.0.2.0/24"),
    ("image", "example.com/sample:1"),
    ("schedule", "0 0 1 1 *"),
    ("version", "1.0.0"),
    ("namespace", "default"),
    ("storage", "1Gi"),
    ("duration", "1m"),
    ("interval", "1m"),
    ("timeout", "1m"),
    // An operator may call these.
    ("url", "http://127.0.0.1"),
    ("uri", "http://127.0.0.1"),
    ("host", "localhost"),
];
/// Tried in turn against a pattern.
const OTHERS: [&str; 6] = ["sample", "1", "v1.0.0", "SAMPLE", "example.com", "/sample"];

/// Gives an object a spec, and whatever else its schema requires.
pub fn fill(object: &mut Value, schema: &Value) {
    let spec = schema.at("properties.spec").is_set().then_some("spec");
    for name in schema["required"].texts().chain(spec) {
        if object[name].is_empty() && name != "status" {
            object.set(name, value(name, &schema["properties"][name]));
        }
    }
    if object.get("spec").is_some_and(Value::is_null) {
        object.remove("spec");
    }
}

fn value(name: &str, schema: &Value) -> Value {
    let mut given = [&schema["default"], &schema["example"], &schema["enum"][0]].into_iter();
    if let Some(given) = given.find(|value| value.is_set()) {
        return given.clone();
    }
    match schema["type"].text() {
        "boolean" => false.into(),
        "integer" | "number" => number(name, schema).into(),
        "string" => text(name, schema).into(),
        "array" => {
            vec![deeper(|| value(name, &schema["items"])); schema["minItems"].int().clamp(1, 10) as usize]
                .into()
        }
        _ if schema["x-kubernetes-int-or-string"].is_true() => 1.into(),
        _ => deeper(|| required_fields(schema)),
    }
}

pub(crate) fn required_fields(schema: &Value) -> Value {
    let properties = &schema["properties"];
    let alternative = ["oneOf", "anyOf"].into_iter().flat_map(|key| schema[key][0]["required"].texts());
    // Kubernetes' own types call these optional, and a pod is refused without them.
    let of_a_pod = match () {
        () if properties.at("spec.properties.containers").is_set() => Some("spec"),
        () if properties["image"].is_set() && properties["imagePullPolicy"].is_set() => Some("image"),
        () => None,
    };
    let mut made = object! {};
    for name in schema["required"].texts().chain(alternative).chain(of_a_pod) {
        made.set(name, value(name, &properties[name]));
    }
    made
}

fn number(name: &str, schema: &Value) -> i64 {
    let bound = |key: &str, exclusive: &str, inward: i64| {
        Some(schema[key].as_float()? as i64 + inward * i64::from(schema[exclusive].is_true()))
    };
    let usual =
        if name.to_lowercase().ends_with("port") { 8080 } else { schema["multipleOf"].as_int().unwrap_or(1) };
    let raised = bound("minimum", "exclusiveMinimum", 1).map_or(usual, |least| usual.max(least));
    bound("maximum", "exclusiveMaximum", -1).map_or(raised, |most| raised.min(most))
}

fn text(name: &str, schema: &Value) -> String {
    let name = name.to_lowercase();
    let likely = LIKELY.iter().filter(|(hint, _)| schema["format"] == *hint);
    let likely = likely.chain(LIKELY.iter().filter(|(hint, _)| name.ends_with(hint))).map(|(_, text)| *text);
    let pattern = Regex::new(schema["pattern"].text()).ok();
    let mut candidates = likely.chain(OTHERS).chain(LIKELY.map(|(_, text)| text)).map(|text| {
        let (least, most) =
            (schema["minLength"].int().clamp(0, 1024), schema["maxLength"].as_int().unwrap_or(1024));
        text.chars()
            .cycle()
            .take((text.len() as i64).max(least).min(most).max(0) as usize)
            .collect::<String>()
    });
    candidates
        .find(|text| pattern.as_ref().is_none_or(|pattern| pattern.is_match(text)))
        .unwrap_or(OTHERS[0].to_owned())
}

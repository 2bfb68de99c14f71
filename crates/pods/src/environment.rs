//! The variables of a container, and the values that they and its volumes take from the cluster.

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use shakedown_apiserver::ApiServer;
use shakedown_objects::{Quantity, Value, quoted};

pub(crate) type Variables = BTreeMap<String, String>;

/// Without `PATH`, which is the image's and not this machine's.
pub(crate) fn environment(server: &ApiServer, pod: &Value, container: &Value) -> Variables {
    let (mut variables, text) =
        (Variables::new(), |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned());
    let sources = [("configMap", "configmaps"), ("secret", "secrets")];
    for whole in container["envFrom"].items() {
        for (field, collection) in sources {
            let all = contents(server, collection, pod, &whole[&*format!("{field}Ref")]).unwrap_or_default();
            variables.extend(
                all.iter().map(|(key, value)| (whole["prefix"].text().to_owned() + key, text(value))),
            );
        }
    }
    for variable in container["env"].items() {
        let (source, written) = (&variable["valueFrom"], variable["value"].text());
        let of_a_key = sources.iter().find_map(|(field, collection)| {
            let reference = &source[&*format!("{field}KeyRef")];
            contents(server, collection, pod, reference)?
                .get(reference["key"].text())
                .map(|value| text(value))
        });
        let value = if source.is_null() {
            Some(expand(written, &variables))
        } else {
            of_a_key.or(downward(pod, container, source))
        };
        variables.extend(value.map(|value| (variable["name"].text().to_owned(), value)));
    }
    variables.remove("PATH");
    variables
}

/// Fills in each `$(NAME)` that is known. `$$` is a `$`.
pub(crate) fn expand(text: &str, variables: &Variables) -> String {
    let (mut expanded, mut rest) = (String::new(), text);
    while let Some((before, after)) = rest.split_once('$') {
        let known = after.strip_prefix('(').and_then(|it| it.split_once(')'));
        let known = known.and_then(|(name, after)| Some((variables.get(name)?.as_str(), after)));
        let value;
        (value, rest) = known.unwrap_or(("$", after.strip_prefix('$').unwrap_or(after)));
        expanded.extend([before, value]);
    }
    expanded + rest
}

/// Of the ConfigMap or Secret that a reference names, if that exists.
pub(crate) fn contents(
    server: &ApiServer,
    collection: &str,
    pod: &Value,
    reference: &Value,
) -> Option<BTreeMap<String, Vec<u8>>> {
    let name = reference["name"].as_str().or(reference["secretName"].as_str())?;
    let object = server.object(collection, pod.namespace(), name)?;
    let (plain, encoded) = if collection == "secrets" { ("", "data") } else { ("data", "binaryData") };
    let plain = object[plain].entries().map(|(key, value)| (key.to_string(), value.text().into()));
    let encoded = object[encoded]
        .entries()
        .filter_map(|(key, value)| Some((key.to_string(), BASE64_STANDARD.decode(value.text()).ok()?)));
    Some(plain.chain(encoded).collect())
}

/// The value of a `fieldRef` or a `resourceFieldRef`.
pub(crate) fn downward(pod: &Value, container: &Value, source: &Value) -> Option<String> {
    let Some(path) = source.at("fieldRef.fieldPath").as_str() else {
        return resource(pod, container, source.get("resourceFieldRef")?);
    };
    let value = match path.strip_suffix("']").and_then(|it| it.split_once("['")) {
        Some((map, key)) => &pod.at(map)[key],
        None => pod.at(path),
    };
    Some(match value {
        Value::Map(_) => {
            Vec::from_iter(value.entries().map(|(key, it)| format!("{key}={}", quoted(it.text())))).join("\n")
        }
        Value::List(_) => Vec::from_iter(value.items().iter().map(|it| it["ip"].text())).join(","),
        _ => value.text().to_owned(),
    })
}

fn resource(pod: &Value, own: &Value, reference: &Value) -> Option<String> {
    let named = pod.at("spec.containers").items().iter().find(|it| it["name"] == reference["containerName"]);
    let (sort, name) = reference["resource"].text().split_once('.')?;
    // A container with no limit has its node's. That of a simulated one is absurd, so it gets a small machine's.
    let otherwise = match (sort, name) {
        ("requests", _) => "0",
        (_, "cpu") => "2",
        _ => "8Gi",
    };
    let thousandths =
        |text: &str| text.parse::<Quantity>().ok().map(|quantity| quantity.milli_value().unsigned_abs());
    let amount = thousandths(named.unwrap_or(own)["resources"][sort][name].as_str().unwrap_or(otherwise))?;
    let divisor = thousandths(reference["divisor"].text()).filter(|it| *it > 0).unwrap_or(1000);
    Some(amount.div_ceil(divisor).to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_known_names_are_filled_in_and_a_double_dollar_escapes() {
        let variables = Variables::from([("A".to_owned(), "$(A)1".to_owned())]);
        assert_eq!(expand("$(A) $$(A) $(B) $A $( $", &variables), "$(A)1 $(A) $(B) $A $( $");
    }
}

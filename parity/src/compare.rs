//! Says where two answers part.

use std::collections::BTreeSet;

use shakedown_objects::Value;

/// How much a long text shows of what comes before its first difference.
const SHOWN_BEFORE: usize = 100;
const SHOWN_CHARACTERS: usize = 600;

/// The first place where two masked answers differ, with both values; `None` if they agree word for word.
pub fn difference(real: &Value, ours: &Value) -> Option<String> {
    first_difference(Some(real), Some(ours), "")
}

fn first_difference(real: Option<&Value>, ours: Option<&Value>, path: &str) -> Option<String> {
    match (real, ours) {
        _ if real == ours => None,
        (Some(Value::Map(real)), Some(Value::Map(ours))) => {
            // A different status code explains all the rest, and its message says why.
            let keys: BTreeSet<_> = real.keys().chain(ours.keys()).map(|key| (key != "code", key)).collect();
            let (_, key) = keys.into_iter().find(|(_, key)| real.get(key) != ours.get(key))?;
            let found = first_difference(real.get(key), ours.get(key), &format!("{path}.{key}"))?;
            let message = [ours, real].into_iter().find_map(|answer| answer.get("body")?.get("message"));
            Some(match message {
                Some(message) if key == "code" => format!("{found}\n  said: {message}"),
                _ => found,
            })
        }
        (Some(Value::List(real)), Some(Value::List(ours))) if real.len() == ours.len() => {
            let mut pairs = real.iter().zip(ours.iter()).enumerate();
            pairs.find_map(|(index, (real, ours))| {
                first_difference(Some(real), Some(ours), &format!("{path}[{index}]"))
            })
        }
        _ => {
            let [real, ours] = [real, ours].map(|value| value.map_or("absent".into(), Value::to_string));
            let shared = real.chars().zip(ours.chars()).take_while(|(real, ours)| real == ours).count();
            let skipped = shared.saturating_sub(SHOWN_BEFORE);
            let shown = |text: &str| String::from_iter(text.chars().skip(skipped).take(SHOWN_CHARACTERS));
            Some(format!("{path}\n  real: {}\n  ours: {}", shown(&real), shown(&ours)))
        }
    }
}

#[cfg(test)]
mod tests {
    use shakedown_objects::yaml;

    fn difference(real: &str, ours: &str) -> Option<String> {
        super::difference(&yaml::parse(real).unwrap(), &yaml::parse(ours).unwrap())
    }

    #[test]
    fn null_is_not_absent() {
        assert_eq!(difference("{a: [{b: null}]}", "{a: [{b: null}]}"), None);
        assert_eq!(
            difference("{a: [{b: null}]}", "{a: [{}]}").unwrap(),
            ".a[0].b\n  real: null\n  ours: absent"
        );
    }

    #[test]
    fn the_status_code_comes_first() {
        let found = difference("{body: {}, code: 200}", "{body: {message: gone}, code: 404}");
        assert_eq!(found.unwrap(), ".code\n  real: 200\n  ours: 404\n  said: \"gone\"");
    }
}

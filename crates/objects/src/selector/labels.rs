//! Label selectors: what they require, and whether labels meet it.

use std::fmt;

use super::{SelectorError, syntax};
use crate::{Path, Problems, Str, Value, names, quoted};

/// Requirements that must all hold, in the order of their keys. The default has none, and matches everything.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LabelSelector(Vec<Requirement>);

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Requirement {
    key: Str,
    operator: Operator,
    values: Vec<Str>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Operator {
    Equals,
    DoubleEquals,
    NotEquals,
    In,
    NotIn,
    Exists,
    DoesNotExist,
    GreaterThan,
    LessThan,
}

impl LabelSelector {
    /// Reads text such as `app=web,tier in (a,b),!canary`.
    pub fn parse(text: &str) -> Result<Self, SelectorError> {
        syntax::parse(text).map(Self::sorted).map_err(SelectorError)
    }

    /// Reads `matchLabels` and `matchExpressions`. Null reads as empty, which matches everything: where a
    /// missing selector means nothing, the caller must look for that first.
    pub fn from_value(selector: &Value) -> Result<Self, SelectorError> {
        let labels = selector["matchLabels"]
            .entries()
            .map(|(key, value)| Requirement::new(key, Operator::Equals, vec![value.text().into()]));
        let expressions = selector["matchExpressions"].items().iter().map(|expression| {
            let operator = match expression["operator"].text() {
                "In" => Operator::In,
                "NotIn" => Operator::NotIn,
                "Exists" => Operator::Exists,
                "DoesNotExist" => Operator::DoesNotExist,
                other => return Err(format!("{} is not a valid label selector operator", quoted(other))),
            };
            let values = expression["values"].texts().map(Str::from).collect();
            Requirement::new(expression["key"].text(), operator, values)
        });
        labels.chain(expressions).collect::<Result<_, _>>().map(Self::sorted).map_err(SelectorError)
    }

    /// Requires each entry of a plain map, as a Service's selector does.
    pub fn from_labels(labels: &Value) -> Self {
        let equals = |(key, value): (&Str, &Value)| Requirement {
            key: key.clone(),
            operator: Operator::Equals,
            values: vec![value.text().into()],
        };
        LabelSelector(labels.entries().map(equals).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn matches(&self, labels: &Value) -> bool {
        self.0.iter().all(|requirement| requirement.is_met_by(labels[requirement.key.as_str()].as_str()))
    }

    fn sorted(mut requirements: Vec<Requirement>) -> Self {
        requirements.sort_by(|left, right| left.key.cmp(&right.key));
        LabelSelector(requirements)
    }
}

impl Requirement {
    pub(super) fn new(key: &str, operator: Operator, mut values: Vec<Str>) -> Result<Self, String> {
        let mut problems = Problems::default();
        let path = Path::new("values");
        check_once(&Path::new("key"), key, names::qualified_name, &mut problems);
        match operator {
            Operator::In | Operator::NotIn if values.is_empty() => {
                problems.invalid(
                    &path,
                    Value::Null,
                    "for 'in', 'notin' operators, values set can't be empty",
                );
            }
            Operator::Exists | Operator::DoesNotExist if !values.is_empty() => {
                let rule = "values set must be empty for exists and does not exist";
                problems.invalid(&path, Value::from_iter(&values), rule);
            }
            Operator::GreaterThan | Operator::LessThan if values[0].parse::<i64>().is_err() => {
                let rule = "for 'Gt', 'Lt' operators, the value must be an integer";
                problems.invalid(&path.index(0), &values[0], rule);
            }
            _ => {}
        }
        for (position, value) in values.iter().enumerate() {
            check_once(&path.index(position).key(key), value, names::label_value, &mut problems);
        }
        values.sort_unstable();
        if problems.is_empty() {
            Ok(Self { key: key.into(), operator, values })
        } else {
            Err(problems.to_string())
        }
    }

    fn is_met_by(&self, label: Option<&str>) -> bool {
        let listed = || label.is_some_and(|label| self.values.iter().any(|value| value == label));
        let order = || Some(label?.parse::<i64>().ok()?.cmp(&self.values.first()?.parse().ok()?));
        match self.operator {
            Operator::Equals | Operator::DoubleEquals | Operator::In => listed(),
            Operator::NotEquals | Operator::NotIn => !listed(),
            Operator::Exists => label.is_some(),
            Operator::DoesNotExist => label.is_none(),
            Operator::GreaterThan => order().is_some_and(|order| order.is_gt()),
            Operator::LessThan => order().is_some_and(|order| order.is_lt()),
        }
    }
}

/// Selectors put all the complaints about one text into one problem.
pub(super) fn check_once(path: &Path, text: &str, check: names::Check, problems: &mut Problems) {
    let complaints = check(text);
    if !complaints.is_empty() {
        problems.invalid(path, text, complaints.join("; "));
    }
}

impl fmt::Display for Requirement {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (key, values) = (&self.key, self.values.join(","));
        match self.operator {
            Operator::Equals => write!(formatter, "{key}={values}"),
            Operator::DoubleEquals => write!(formatter, "{key}=={values}"),
            Operator::NotEquals => write!(formatter, "{key}!={values}"),
            Operator::In => write!(formatter, "{key} in ({values})"),
            Operator::NotIn => write!(formatter, "{key} notin ({values})"),
            Operator::Exists => write!(formatter, "{key}"),
            Operator::DoesNotExist => write!(formatter, "!{key}"),
            Operator::GreaterThan => write!(formatter, "{key}>{values}"),
            Operator::LessThan => write!(formatter, "{key}<{values}"),
        }
    }
}

impl fmt::Display for LabelSelector {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0.iter().map(Requirement::to_string).collect::<Vec<_>>().join(","))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn operators_match_as_they_read() {
        let labels = object! { "app" => "web", "size" => "3", "in" => "" };
        let matches = |text: &&str| LabelSelector::parse(text).unwrap().matches(&labels);
        let hits =
            ["", "app==web", "app in (db, web),!x", "x!=y", "x notin (y)", "size>2", "in=", "in in (a,)"];
        assert!(hits.iter().all(matches));
        assert!(!["app=db", "x", "!app", "app notin (web)", "size<3", "app>1", "x="].iter().any(matches));
    }

    #[test]
    fn a_structured_selector_prints_in_key_order() {
        let expression = object! { "key" => "a", "operator" => "NotIn", "values" => list!["y", "x"] };
        let selector =
            object! { "matchLabels" => object! { "b" => "1" }, "matchExpressions" => list![expression] };
        assert_eq!(LabelSelector::from_value(&selector).unwrap().to_string(), "a notin (x,y),b=1");
    }

    #[test]
    fn faults_are_named() {
        let fault = |text| LabelSelector::parse(text).unwrap_err().to_string();
        assert_eq!(fault("tier in web"), "unable to parse requirement: found 'web' expected: '('");
        assert_eq!(fault("a,"), "found '', expected: identifier after ','");
        assert_eq!(fault("!a=b"), "found '=', expected: ',' or 'end of string'");
    }
}

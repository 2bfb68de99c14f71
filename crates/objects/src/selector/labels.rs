//! Label selectors: what they require, and whether labels meet it.

use std::fmt;

use super::requirement::{Operator, Requirement};
use super::{SelectorError, syntax};
use crate::{Str, Value, quoted};

/// Requirements that must all hold, in the order of their keys. The default has none, and matches everything.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LabelSelector(Vec<Requirement>);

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

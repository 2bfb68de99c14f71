//! One requirement of a label selector.

use std::fmt;

use crate::{Path, Problems, Str, Value, names};

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Requirement {
    pub key: Str,
    pub operator: Operator,
    pub values: Vec<Str>,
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

    pub fn is_met_by(&self, label: Option<&str>) -> bool {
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

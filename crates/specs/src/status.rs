//! What a status or an Event says, by the conventions that operators share.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;
use shakedown_objects::Value;
use shakedown_objects::nesting::deeper;

fn words(list: &str) -> Regex {
    Regex::new(&format!("(?i){list}")).expect("the pattern is valid")
}

static OBJECTION: LazyLock<Regex> = LazyLock::new(|| {
    words(
        "immutable|can ?not|can't|unable|not ?(supported|allowed|permitted|applied|found|possible)|unsupported|invalid|\
         refus|reject|declin|denied|forbidden|fail|error|ignor|block|skip|degrad|stall|requires|required|must |unknown",
    )
});
static UNFINISHED: LazyLock<Regex> = LazyLock::new(|| {
    words(
        "pending|waiting|progress|not ?ready|unready|unhealthy|(creat|updat|upgrad|scal|start|initiali[sz]|reconcil|configur|provision|deploy)ing",
    )
});
/// The types of conditions that are true when all is well, and of those that are then false.
static GOOD_TYPE: LazyLock<Regex> = LazyLock::new(|| {
    words("^(.*ready|available|healthy|synced|reconciled|reconcilesuccess|valid|accepted)$")
});
static BAD_TYPE: LazyLock<Regex> =
    LazyLock::new(|| words("^(not ?ready|degraded|.*failed|.*failure|.*error|stalled|invalid)$"));
/// Every controller meets these on a good day.
static ROUTINE: LazyLock<Regex> =
    LazyLock::new(|| words(r"has been modified|conflict|already exists|\b(0|no) (fail|error)"));

/// The ends of the names of such fields, in lower case.
const SUMMARIES: [&str; 6] = ["phase", "stage", "state", "status", "health", "ready"];

/// One part of a status that sums up how an object is.
#[derive(Clone, Debug, PartialEq)]
pub enum Sign {
    /// A field of the status itself, such as `phase`, with its value.
    Summary(String, Value),
    /// A type, and its status.
    Condition(String, String),
}

impl Sign {
    pub fn all_in(status: &Value) -> Vec<Sign> {
        let sums_up = |key: &str| {
            let name = key.to_lowercase();
            SUMMARIES.iter().any(|ending| name.ends_with(ending))
                && !name.starts_with("last")
                && key.chars().all(char::is_alphabetic)
        };
        let summaries = status
            .entries()
            .filter(|(key, value)| sums_up(key) && matches!(value, Value::String(_) | Value::Bool(_)));
        let mut signs =
            Vec::from_iter(summaries.map(|(key, value)| Sign::Summary(key.to_string(), value.clone())));
        // Some controllers keep their conditions as a log.
        for condition in status["conditions"].items().iter().rev() {
            let name = condition["type"].text();
            if (GOOD_TYPE.is_match(name) || BAD_TYPE.is_match(name))
                && signs.iter().all(|it| it.name() != name)
            {
                signs.push(Sign::Condition(name.to_owned(), condition["status"].text().to_owned()));
            }
        }
        signs
    }

    pub fn name(&self) -> &str {
        let (Sign::Summary(name, _) | Sign::Condition(name, _)) = self;
        name
    }

    /// Whether something has failed, or is still to be done.
    pub fn is_bad(&self) -> bool {
        match self {
            Sign::Summary(_, Value::String(text)) => OBJECTION.is_match(text) || UNFINISHED.is_match(text),
            Sign::Summary(_, flag) => !flag.is_true(),
            Sign::Condition(name, status) => (status == "True") == BAD_TYPE.is_match(name),
        }
    }
}

impl std::fmt::Display for Sign {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Sign::Summary(name, value) => write!(formatter, "status.{name} is {value}"),
            Sign::Condition(name, status) => write!(formatter, "the condition {name} is {status}"),
        }
    }
}

pub fn bad_signs(status: &Value) -> Vec<Sign> {
    Sign::all_in(status).into_iter().filter(Sign::is_bad).collect()
}

/// All in a status that may be a controller's way of saying no. Only what is new among these means something.
pub fn objections(status: &Value) -> BTreeSet<String> {
    let mut found = BTreeSet::new();
    gather_objections("", status, &mut found);
    found
}

fn gather_objections(key: &str, value: &Value, found: &mut BTreeSet<String>) {
    if let Some(name) = value["type"].as_str().filter(|_| key.to_lowercase().ends_with("conditions")) {
        let status = value["status"].text();
        found.extend((status != "True" || OBJECTION.is_match(name)).then(|| format!("{name}={status}")));
    }
    match value {
        Value::String(text) if key != "type" && !text.is_empty() && !ROUTINE.is_match(text) => {
            found.extend((OBJECTION.is_match(text) || OBJECTION.is_match(key)).then(|| text.to_string()))
        }
        Value::List(items) => items.iter().for_each(|item| deeper(|| gather_objections(key, item, found))),
        _ => value.entries().for_each(|(key, value)| deeper(|| gather_objections(key, value, found))),
    }
}

/// Whether a controller meets that error on a good day too.
pub fn is_routine(error: &str) -> bool {
    ROUTINE.is_match(error)
}

/// The text of an Event of either API group, if it may be a controller's way of saying no.
pub fn objection_in(event: &Value) -> Option<String> {
    let text = format!("{}: {}{}", event["reason"].text(), event["message"].text(), event["note"].text());
    let objects = ["Warning", "Error"].contains(&event["type"].text()) || OBJECTION.is_match(&text);
    (objects && !ROUTINE.is_match(&text)).then_some(text)
}

#[cfg(test)]
mod tests {
    use shakedown_objects::yaml;

    use super::*;

    #[test]
    fn signs_are_bad_by_their_words_and_their_polarity() {
        let bad = |status: &str| {
            Vec::from_iter(bad_signs(&yaml::parse(status).unwrap()).iter().map(Sign::to_string))
        };
        let conditions = |list: &[(&str, &str)]| {
            let each = list.iter().map(|(name, status)| format!("{{type: {name}, status: '{status}'}}"));
            format!("conditions: [{}]", Vec::from_iter(each).join(", "))
        };
        for good in ["phase: Running", "state: ACTIVE", "ready: true", "ready: 0", "{}"] {
            assert_eq!(bad(good), [""; 0]);
        }
        assert_eq!(bad("{jobStage: error, lastState: error}"), [r#"status.jobStage is "error""#]);
        assert_eq!(bad("phase: Configuring"), [r#"status.phase is "Configuring""#]);
        assert_eq!(
            bad(&conditions(&[("Ready", "False"), ("Ready", "True"), ("Degraded", "False")])),
            [""; 0]
        );
        assert_eq!(
            bad(&conditions(&[("Paused", "False"), ("NotReady", "True")])),
            ["the condition NotReady is True"]
        );
    }

    #[test]
    fn a_refusal_is_told_from_progress_and_from_a_conflict() {
        let count = |status: &str| objections(&yaml::parse(status).unwrap()).len();
        for refusal in
            ["note: a volume cannot shrink", "conditions: [{type: Resized, status: 'False'}]", "lastError: x"]
        {
            assert_eq!(count(refusal), 1, "{refusal}");
        }
        for other in
            ["phase: Updating", "conditions: [{type: Scaled, status: 'True'}]", "error: it has been modified"]
        {
            assert_eq!(count(other), 0, "{other}");
        }
    }
}

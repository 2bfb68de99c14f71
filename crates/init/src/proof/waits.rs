//! A rule that says what the operator was seen to have done at a point of rest.

use shakedown_hunt::Rehearsed;
use shakedown_objects::Value;
use shakedown_specs::status::Sign;

use super::health::{is_the_same, stored};
use crate::server::written_kind;
use crate::story::{Story, name_of};

const MOST_SIGNS: usize = 2;

fn literal(text: &str) -> String {
    format!("'{}'", text.escape_default())
}

fn get(kind: &str, object: &Value) -> String {
    format!("get({}, {})", literal(kind), literal(&name_of(object)))
}

/// From the subject's status, or else from a child that has come with it.
pub(super) fn wait(position: usize, run: &Rehearsed, story: &Story) -> Option<String> {
    let (rest, subject) = (run.rests.get(position)?, &story.subject.object);
    let (object, it) = (stored(rest, subject)?, get(&story.kind.written, subject));
    let status = if story.kind.definition.is_set() { &object["status"] } else { &Value::Null };
    let mut signs = Sign::all_in(status);
    let is_well = !signs.iter().any(Sign::is_bad);
    signs.retain(|sign| is_well && !matches!(sign, Sign::Condition(_, status) if status != "True"));
    signs.sort_by_key(|sign| !matches!(sign, Sign::Summary(..)) && sign.name() != "Ready");
    let mut parts = Vec::from_iter(signs.iter().take(MOST_SIGNS).map(|sign| match sign {
        Sign::Summary(field, Value::String(text)) => format!("{it}.status.{field} == {}", literal(text)),
        Sign::Summary(field, _) => format!("{it}.status.{field}"),
        Sign::Condition(name, _) => format!("condition({it}, {}) == 'True'", literal(name)),
    }));
    let mut switches =
        status.entries().filter(|(key, value)| value.is_true() && key.chars().all(char::is_alphanumeric));
    parts.extend(switches.next().filter(|_| parts.is_empty()).map(|(key, _)| format!("{it}.status.{key}")));
    if status["observedGeneration"].is_set()
        && status["observedGeneration"] == *object.at("metadata.generation")
    {
        parts.push(format!("{it}.status.observedGeneration == {it}.metadata.generation"));
    }
    if parts.is_empty() {
        let written = run.rests[story.created()..=position].iter().flat_map(|rest| &rest.written);
        let is_new = |child: &&Value| {
            let is_steady =
                child.name() == subject.name() || child.name().chars().all(|it| !it.is_ascii_digit());
            is_steady
                && child.at("metadata.generateName").is_empty()
                && !is_the_same(child, subject)
                && stored(rest, child).is_some()
                && stored(&run.rests[story.created() - 1], child).is_none()
        };
        parts.extend(
            written
                .filter(is_new)
                .take(1)
                .map(|child| format!("{} != null", get(&written_kind(child), child))),
        );
    }
    Some(parts.join(" && ")).filter(|rule| !rule.is_empty() && run.hidden(rule) == *rule)
}

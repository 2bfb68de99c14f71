//! Puts back what the runs were allowed to change in other people's objects.

use std::io;

use http::{Method, StatusCode};
use shakedown_objects::{Str, Value, list, object};
use shakedown_remote::link::Answer;

use super::discovery;
use super::ledger::label;
use super::mirror::Mirror;
use crate::Change;

const CONFLICTS: usize = 5;

/// Gives what could not be put back, in words.
pub(super) async fn restore(mirror: &Mirror) -> Vec<String> {
    let (changes, mut objects) = mirror.change(|copy| {
        let wanted = copy.strangers().filter(|(_, it)| copy.ledger.follows(it.uid()));
        let objects: Vec<(Str, Value)> =
            wanted.map(|(name, object)| (name.clone(), object.clone())).collect();
        (std::mem::take(&mut copy.ledger.borrowed), objects)
    });
    objects.sort_by_key(|(_, object)| label(object));
    let mut failures = Vec::new();
    for (collection, object) in objects {
        if let Err(cause) = put_back(mirror, &collection, &object, &changes).await {
            failures.push(format!("the run's change of {}: {cause}", label(&object)));
        }
    }
    failures
}

async fn put_back(
    mirror: &Mirror,
    collection: &str,
    object: &Value,
    changes: &[(Str, Change)],
) -> io::Result<()> {
    let facts = mirror.read().collections[collection].facts.clone();
    let path = discovery::path(&facts, object.namespace(), object.name());
    let mut conflicts = 0;
    loop {
        let current = mirror.link.get(&path).await?;
        let restored = restored(&current, changes);
        if restored == current {
            return Ok(());
        }
        let has_other_status = !facts.subresources.is_empty() && restored["status"] != current["status"];
        let answer = write(mirror, &path, restored, has_other_status).await?;
        conflicts += 1;
        if answer.code != StatusCode::CONFLICT || conflicts == CONFLICTS {
            return answer.accepted().map(drop);
        }
    }
}

/// The last write changes nothing but who manages which field, or the fields would be shakedown's.
async fn write(mirror: &Mirror, path: &str, mut object: Value, with_status: bool) -> io::Result<Answer> {
    if object.at("metadata.managedFields").is_empty() {
        object["metadata"].set("managedFields", list![object! {}]);
    }
    let status = with_status.then(|| format!("{path}/status"));
    for path in status.as_deref().into_iter().chain([path]) {
        let answer = mirror.link.ask(Method::PUT, path, &object).await?;
        if !answer.code.is_success() {
            return Ok(answer);
        }
        object["metadata"].set("resourceVersion", answer.body.resource_version());
    }
    mirror.link.ask(Method::PUT, path, &object).await
}

fn restored(current: &Value, changes: &[(Str, Change)]) -> Value {
    let mut object = current.clone();
    for (_, Change { before, after, .. }) in changes.iter().rev() {
        if let Some((before, after)) =
            before.as_ref().zip(after.as_ref()).filter(|(it, _)| it.uid() == current.uid())
        {
            undo(&mut object, before, after);
        }
    }
    for counter in ["resourceVersion", "generation"] {
        object["metadata"].set(counter, &current["metadata"][counter]);
    }
    object
}

/// Takes back one change, except where someone has changed the same field since.
fn undo(value: &mut Value, before: &Value, after: &Value) {
    if value == after {
        *value = before.clone();
    } else if value.as_map().is_some() && after.as_map().is_some() {
        let keys = after.entries().chain(before.entries().filter(|(key, _)| after.get(key).is_none()));
        for key in keys.map(|(key, _)| key.as_str()).filter(|key| before[*key] != after[*key]) {
            let mut field = value.remove(key).unwrap_or_default();
            undo(&mut field, &before[key], &after[key]);
            value.set(key, field);
        }
    } else if let Some(items) = value.as_list_mut().filter(|_| after.items().starts_with(before.items())) {
        items.retain(|item| !after.items()[before.items().len()..].contains(item));
    }
}

#[cfg(test)]
mod tests {
    use shakedown_objects::yaml;

    use super::undo;

    #[test]
    fn a_change_is_taken_back_and_later_ones_stay() {
        let [before, after, mut now, expected] = [
            "{data: {changed: 1, removed: 1, both: 1}, finalizers: [old]}",
            "{data: {changed: 2, added: 2, both: 2}, finalizers: [old, ours], labels: {ours: 2}}",
            "{data: {changed: 2, added: 2, both: 3}, finalizers: [old, ours, new], labels: {ours: 2, new: 3}}",
            "{data: {changed: 1, removed: 1, both: 3}, finalizers: [old, new], labels: {new: 3}}",
        ]
        .map(|text| yaml::parse(text).unwrap());
        undo(&mut now, &before, &after);
        assert_eq!(now, expected);
    }
}

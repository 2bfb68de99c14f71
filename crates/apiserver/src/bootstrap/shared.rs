//! The roles, bindings and other objects that are alike in every cluster of a version.

use std::sync::Arc;

use shakedown_objects::version::lines_of;
use shakedown_objects::{PerVersion, Str, Value, json, now};

use crate::store::{self, Stored};
use crate::uid::new_uid;

/// Each with its collection. They are read once, and the clusters of a process share them.
pub(crate) static SHARED: PerVersion<Vec<(Str, Arc<Stored>)>> = PerVersion::new(|| {
    let lines = lines_of(include_str!("objects.txt"));
    let now = Value::from(now());
    let read = |(line, revision): (&str, u64)| {
        let (collection, text) = line.split_once(' ').expect("each line starts with a collection");
        let mut object = json::parse(text.as_bytes()).expect("the generated objects are JSON");
        object["metadata"].set("uid", new_uid());
        object["metadata"].set("creationTimestamp", &now);
        object
            .each_mut("status.conditions")
            .iter_mut()
            .for_each(|condition| condition.set("lastTransitionTime", &now));
        let key = store::key(object.namespace(), object.name());
        (collection.into(), Arc::new(Stored::new(key, revision, object)))
    };
    lines.zip(2..).map(read).collect()
});

//! Which of other people's objects Kubernetes would delete or change along with one of the runs'.

use std::collections::HashMap;
use std::io;

use shakedown_objects::{Str, Value};

use super::copy::Copy;
use super::ledger;
use super::mirror::{DEFINITIONS, Mirror};

/// For the UID of a run's object, one stranger that depends on it, directly or through others.
pub(super) struct Dependents(HashMap<Str, Value>);

impl Dependents {
    pub fn find(copy: &Copy) -> Dependents {
        let strangers = copy.strangers().filter(|(collection, _)| *collection != "events");
        let mut found = HashMap::new();
        for (collection, stranger) in strangers {
            let mut pending = vec![(collection, stranger)];
            while let Some((collection, object)) = pending.pop() {
                for entry in supports(copy, collection, object).filter_map(|uid| copy.ledger.living.get(uid))
                {
                    if !found.contains_key(entry.object.uid()) {
                        found.insert(entry.object.uid().into(), stranger.clone());
                        pending.push((&entry.collection, &entry.object));
                    }
                }
            }
        }
        Dependents(found)
    }

    pub fn of(&self, object: &Value) -> Option<&Value> {
        self.0.get(object.uid())
    }
}

/// The UIDs of the objects whose removal affects this one.
fn supports<'a>(copy: &'a Copy, collection: &str, object: &'a Value) -> impl Iterator<Item = &'a str> {
    let particular = match collection {
        "endpoints" => copy.get("services", object.namespace(), object.name()),
        "pods" => copy.get("nodes", "", object.at("spec.nodeName").text()),
        "persistentvolumeclaims" => copy.get("persistentvolumes", "", object.at("spec.volumeName").text()),
        _ => None,
    };
    let named =
        [copy.get("namespaces", "", object.namespace()), copy.get(DEFINITIONS, "", collection), particular];
    let claim = object.at("spec.claimRef.uid").as_str().filter(|_| collection == "persistentvolumes");
    named.into_iter().flatten().map(Value::uid).chain(ledger::owners(object)).chain(claim)
}

/// Makes the copy show what is in these namespaces, of these CRDs' kinds, or behind these Services.
pub(super) async fn refresh(mirror: &Mirror, objects: &[Value]) -> io::Result<()> {
    for object in objects {
        let (collections, namespace) = match object.kind() {
            "Namespace" => {
                let copy = mirror.read();
                let namespaced =
                    copy.collections.iter().filter(|(name, it)| it.facts.namespaced && *name != "events");
                (namespaced.map(|(name, _)| name.clone()).collect(), object.name())
            }
            "CustomResourceDefinition" => (vec![object.name().into()], ""),
            "Service" => (vec!["endpoints".into()], object.namespace()),
            _ => continue,
        };
        mirror.refresh(collections, namespace).await?;
    }
    Ok(())
}

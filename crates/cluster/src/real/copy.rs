//! All the objects of the real cluster, as far as its changes have been told. Nothing here does I/O.

use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use shakedown_objects::builtin::ResourceFacts;
use shakedown_objects::route::RequestId;
use shakedown_objects::{Str, Value};
use tokio::time::Instant;

use super::authorship::{Effect, State, Write};
use super::ledger::{self, Ledger};
use super::sequence::Sequence;
use crate::Change;

/// The longest that a change waits for the answer to a write that may have made it.
pub(super) const CLAIMING: Duration = Duration::from_secs(5);

pub(super) struct Collection {
    /// At the version that is watched.
    pub facts: ResourceFacts,
    pub objects: BTreeMap<(Str, Str), Value>,
    /// Its changes up to this one have been told.
    pub revision: u64,
    /// False while its CRD is new or gone.
    pub is_watched: bool,
    /// It is kept in another store, as Events often are, so its revisions say nothing about the others.
    pub is_apart: bool,
}

/// An event of a watch, or an item of a list.
pub(super) struct Arrival {
    pub collection: Str,
    pub object: Value,
    pub is_removal: bool,
    pub at: Instant,
}

type Observer = Box<dyn Fn(&Change) + Send>;

pub(super) struct Copy {
    pub collections: HashMap<Str, Collection>,
    pub sequence: Sequence<Arrival>,
    pub writes: BTreeMap<RequestId, Write>,
    pub ledger: Ledger,
    /// Is told the changes that the ledger follows.
    pub observer: Option<Observer>,
    /// The latest revision that the observer has been told.
    pub told: u64,
    /// It has been told a change after a later one, since a gap was given up too soon.
    pub is_misordered: bool,
    /// Why the present run shows nothing about its controllers.
    pub failure: Option<String>,
}

impl Collection {
    pub fn new(facts: ResourceFacts) -> Self {
        Collection { facts, objects: BTreeMap::new(), revision: 0, is_watched: false, is_apart: false }
    }
}

fn key(object: &Value) -> (Str, Str) {
    (object.namespace().into(), object.name().into())
}

pub(super) fn is_container(object: &Value) -> bool {
    matches!(object.kind(), "Namespace" | "CustomResourceDefinition")
}

/// Whether an object of a collection is in this namespace, or of this CRD's kind.
pub(super) fn holds(container: &Value, collection: &str, object: &Value) -> bool {
    is_container(container)
        && container.name() == if container.kind() == "Namespace" { object.namespace() } else { collection }
}

impl Copy {
    pub fn after(revision: u64) -> Self {
        Copy {
            collections: HashMap::new(),
            sequence: Sequence::after(revision),
            writes: BTreeMap::new(),
            ledger: Ledger::default(),
            observer: None,
            told: 0,
            is_misordered: false,
            failure: None,
        }
    }

    pub fn get(&self, collection: &str, namespace: &str, name: &str) -> Option<&Value> {
        self.collections.get(collection)?.objects.get(&(namespace.into(), name.into()))
    }

    /// Every object that is no run's, with its collection.
    pub fn strangers(&self) -> impl Iterator<Item = (&Str, &Value)> {
        let all = self
            .collections
            .iter()
            .flat_map(|(name, it)| it.objects.values().map(move |object| (name, object)));
        all.filter(|(_, object)| !self.ledger.owns(object.uid()))
    }

    /// Whether the garbage collector would remove a stranger along with the runs' objects.
    fn has_adopted(&self, object: &Value) -> bool {
        let mut owners = ledger::owners(object).peekable();
        !self.ledger.owns(object.uid()) && owners.peek().is_some() && owners.all(|it| self.ledger.owns(it))
    }

    pub fn is_watched(&self, collection: &str) -> bool {
        self.collections.get(collection).is_some_and(|it| it.is_watched)
    }

    /// Makes sure that an object is a run's, though the answer to its create may have come too late to claim it.
    pub fn claim(&mut self, collection: &Str, made: &Value) {
        let stored = self.get(collection, made.namespace(), made.name()).filter(|it| it.uid() == made.uid());
        if let Some(stored) = stored.filter(|it| !self.ledger.owns(it.uid())).cloned() {
            self.ledger.add(collection, &stored, true);
        }
    }

    /// True of a collection that is not watched, since there is nothing to wait for.
    pub fn has_reached(&self, collection: &str, revision: u64) -> bool {
        self.collections.get(collection).is_none_or(|it| !it.is_watched || it.revision >= revision)
    }

    fn shows(&self, collection: &str, Effect { namespace, name, state }: &Effect) -> bool {
        match state {
            State::At(revision) => self.has_reached(collection, *revision),
            state => state.holds_for(self.get(collection, namespace, name)),
        }
    }

    pub fn receive(&mut self, collection: &Str, object: Value, is_removal: bool) {
        let is_apart = self.collections[collection].is_apart;
        let place = if is_apart { 0 } else { object.revision() };
        self.sequence
            .add(place, Arrival { collection: collection.clone(), object, is_removal, at: Instant::now() });
    }

    /// Tells the changes whose turn has come and whose authors are known.
    pub fn advance(&mut self) {
        self.tick_off();
        while let Some(arrival) = self.sequence.next_if(|Arrival { collection, object, at, .. }| {
            at.elapsed() >= CLAIMING
                || !self.writes.values().any(|write| write.may_concern(collection, object))
        }) {
            self.tell(arrival);
            self.tick_off();
        }
    }

    /// After each change, since the next may bring a namesake of what a write removed.
    fn tick_off(&mut self) {
        let mut writes = std::mem::take(&mut self.writes);
        for Write { collection, effects, .. } in writes.values_mut() {
            effects.iter_mut().for_each(|effects| effects.retain(|effect| !self.shows(collection, effect)));
        }
        self.writes = writes;
    }

    fn tell(&mut self, Arrival { collection: name, object, is_removal, .. }: Arrival) {
        let collection = self.collections.get_mut(&name).expect("a collection is never dropped");
        let version = object.revision();
        collection.revision = collection.revision.max(version);
        let before = collection.objects.get(&key(&object)).cloned();
        // A list repeats what is known.
        if before.as_ref().map_or(is_removal, |known| !is_removal && known.revision() >= version) {
            return;
        }
        match is_removal {
            true => collection.objects.remove(&key(&object)),
            false => collection.objects.insert(key(&object), object.clone()),
        };
        let revision = if collection.is_apart { self.sequence.reached() } else { version };
        let mut change =
            Change { revision, before, after: (!is_removal).then(|| object.clone()), origin: None };
        let author = self
            .writes
            .iter()
            .find(|(_, write)| write.collection == name && write.made(&change, &collection.facts));
        change.origin = author.map(|(request, _)| *request);

        self.ledger.note(&name, &change);
        if self.has_adopted(&object) {
            let adopted = ledger::label(&object);
            self.failure.get_or_insert(format!(
                "{adopted} is not the run's, and one of the run's objects adopted it"
            ));
        }
        if let Some(observer) = self.observer.as_ref().filter(|_| self.ledger.follows(object.uid())) {
            observer(&change);
            self.is_misordered |= revision < self.told;
            self.told = self.told.max(revision);
        }
    }
}

#[cfg(test)]
mod tests {
    use shakedown_objects::route::Route;
    use shakedown_objects::{builtin, yaml};

    use super::super::authorship::effects;
    use super::*;

    fn pod(revision: u64) -> Value {
        let metadata = format!("name: a, namespace: b, uid: u{revision}, resourceVersion: '{revision}'");
        yaml::parse(&format!("metadata: {{{metadata}}}")).unwrap()
    }

    #[test]
    fn a_removal_waits_for_the_answer_to_its_delete_and_shows_though_a_namesake_follows() {
        let (mut copy, pods, id) = (Copy::after(0), Str::from("pods"), RequestId(7));
        let facts = builtin::resources().iter().find(|facts| facts.plural == pods).unwrap();
        copy.collections.insert(pods.clone(), Collection::new(facts.clone()));
        copy.receive(&pods, pod(1), false);
        copy.advance();
        let route = Route::parse("DELETE", "/api/v1/namespaces/b/pods/a", "").unwrap();
        let answered = Some(effects(&route, &Value::Null));
        copy.writes
            .insert(id, Write { collection: pods.clone(), route, manager: "me".into(), effects: None });
        copy.receive(&pods, pod(2), true);
        copy.receive(&pods, pod(3), false);
        copy.advance();
        assert_eq!(copy.get("pods", "b", "a"), Some(&pod(1)));

        copy.writes.get_mut(&id).unwrap().effects = answered;
        copy.advance();
        assert_eq!(copy.get("pods", "b", "a"), Some(&pod(3)));
        assert!(copy.writes[&id].effects.as_ref().unwrap().is_empty());
        assert!(matches!(&copy.ledger.borrowed[..], [(_, Change { revision: 2, origin: Some(_), .. })]));
    }
}

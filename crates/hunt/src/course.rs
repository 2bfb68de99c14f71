//! What a finished run offers to disturb: its requests, and the circumstances of each.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use shakedown_cluster::Change;
use shakedown_gateway::{Call, Traffic};
use shakedown_objects::route::RequestId;
use shakedown_objects::{Str, Value};

use crate::history::{Entry, History};
use crate::precondition::Precondition;
use crate::scenario::{Scenario, USER};
use crate::secrets::Secrets;
use crate::trigger::{Request, Sighting};
use crate::{state, world};

/// An actor, and a resource as `plural.group`.
pub(crate) type Interest = (Str, Str);

#[derive(Clone, Default)]
pub(crate) struct Course {
    pub sightings: Vec<Sighting>,
    /// One for each sighting.
    pub circumstances: Vec<Circumstances>,
    /// Who has listed what with `resourceVersion=0`.
    pub stale_lists: BTreeSet<Interest>,
    /// The request that the last disturbance struck.
    pub struck: Option<RequestId>,
    /// How many sightings there had been when a disturbance was last lifted.
    pub lifted_after: usize,
}

#[derive(Clone)]
pub(crate) struct Circumstances {
    pub request: RequestId,
    /// The revision that a write made.
    pub revision: u64,
    pub precondition: Precondition,
    /// The write ended an object's life.
    pub removes: bool,
    /// Its author holds a Lease.
    pub leads: bool,
    /// The running pods that someone should replace, by namespace and stable name.
    pub pods: BTreeSet<(Str, String)>,
    /// Stands for the request together with all that the user and the controllers under test have written.
    pub state: u64,
}

impl Course {
    pub fn of(finished: &History, scenario: &Scenario) -> Course {
        let mut reader = Reader {
            scenario,
            course: Course::default(),
            so_far: History::default(),
            written: BTreeMap::new(),
            made: HashSet::new(),
            pods: BTreeMap::new(),
        };
        for entry in &finished.entries {
            match entry {
                Entry::Traffic(Traffic::Request(call))
                    if call.route.as_ref().is_some_and(|route| finished.is_chatter(route)) => {}
                Entry::Change(change) if world::is_chatter_object(world::subject(change)) => {}
                Entry::Traffic(Traffic::Request(call)) => reader.request(call),
                Entry::Change(change) => reader.change(change),
                Entry::Struck { request, .. } => reader.course.struck = Some(*request),
                Entry::Lifted { .. } => reader.course.lifted_after = reader.course.sightings.len(),
                _ => {}
            }
            reader.so_far.push(entry.clone());
        }
        reader.course
    }

    /// A plan names a request by its object and by one of its edits, and a plan is saved.
    pub fn without(mut self, secrets: &Secrets) -> Course {
        let mut known = HashMap::new();
        let mut is_secret =
            |text: &String| *known.entry(text.clone()).or_insert_with(|| secrets.show_in(text));
        for (sighting, circumstances) in self.sightings.iter_mut().zip(&mut self.circumstances) {
            sighting
                .edits
                .retain(|edit| !is_secret(&edit.field) && !edit.to.as_ref().is_some_and(&mut is_secret));
            sighting.name.take_if(|name| is_secret(name));
            circumstances.pods.retain(|(_, name)| !is_secret(name));
        }
        self
    }
}

struct Reader<'a> {
    scenario: &'a Scenario,
    course: Course,
    so_far: History,
    /// A hash of each object as the user or a controller under test last wrote it, by UID.
    written: BTreeMap<String, u64>,
    /// The UIDs of what the controllers under test have created.
    made: HashSet<String>,
    pods: BTreeMap<String, (Str, String)>,
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

impl Reader<'_> {
    fn request(&mut self, call: &Call) {
        let Some(request) = Request::of(call).filter(|request| !request.verb.writes()) else { return };
        if call.allows_stale_list() {
            self.course.stale_lists.insert((request.actor.clone(), request.resource.clone()));
        }
        self.note(Sighting::of_read(request, call, &self.so_far), call, None);
    }

    fn change(&mut self, change: &Change) {
        let uid = world::subject(change).uid().to_owned();
        match change.after.as_ref().filter(|object| self.is_evictable(object)) {
            Some(pod) => self.pods.insert(uid.clone(), (pod.namespace().into(), state::stable_name(pod))),
            None => self.pods.remove(&uid),
        };
        let Some(call) = change.origin.and_then(|id| self.so_far.call(id)).cloned() else { return };
        let author = call.actor.as_deref().unwrap_or("");
        let by_controller = self.scenario.tests(author);
        if by_controller && change.before.is_none() {
            self.made.insert(uid.clone());
        }
        let Some(request) = Request::of(&call) else { return };
        match &change.after {
            None => _ = self.written.remove(&uid),
            Some(object) if by_controller || author == USER => {
                self.written.insert(uid, hash((world::stable_label(object), state::hash_of_fields(object))));
            }
            Some(_) => {}
        }
        // One request may make several changes, and is seen once.
        let is_seen = self.course.circumstances.last().is_some_and(|last| last.request == call.id);
        let (before, after) = (change.before.as_ref(), change.after.as_ref());
        if let Some(sighting) =
            Sighting::of_write(request, self.so_far.step(), before, after).filter(|_| !is_seen)
        {
            self.note(sighting, &call, Some(change));
        }
    }

    /// Nobody owes the user's own pod a successor, and a Job counts an evicted pod as a failure.
    fn is_evictable(&self, object: &Value) -> bool {
        let owners = object.owner_references();
        world::kind_of(object) == ("".into(), "Pod".into())
            && object.at("status.phase") == "Running"
            && !object.is_being_deleted()
            && (self.made.contains(object.uid()) || owners.iter().any(|owner| owner["controller"].is_true()))
            && owners.iter().all(|owner| owner.kind() != "Job")
    }

    fn note(&mut self, sighting: Sighting, call: &Call, change: Option<&Change>) {
        let objects = self.written.values().fold(0, |sum: u64, object| sum.wrapping_add(*object));
        let by_controller = self.scenario.tests(&sighting.request.actor);
        self.course.circumstances.push(Circumstances {
            request: call.id,
            revision: change.map_or(0, |change| change.revision),
            precondition: if by_controller { Precondition::of(call) } else { Precondition::default() },
            removes: change.is_some_and(|change| change.after.is_none()),
            leads: !self.so_far.leases_of(call.credential).is_empty(),
            pods: self.pods.values().cloned().collect(),
            state: hash((objects, by_controller.then_some((&sighting.request, &sighting.name)))),
        });
        self.course.sightings.push(sighting);
    }
}

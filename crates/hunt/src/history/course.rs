//! Where a run offers to inject a fault: its requests, and the circumstances of each.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use shakedown_gateway::Credential;
use shakedown_objects::route::RequestId;
use shakedown_objects::{Str, Value};

use super::call::{Call, Interest};
use super::entries::{Entry, History};
use super::inventory::Inventory;
use super::precondition::Precondition;
use super::record::Record;
use super::rhythm::Rhythms;
use super::sighting::{Sighting, Sightings};
use crate::model::masks::stable_name;
use crate::model::pods::is_a_pod;
use crate::model::secrets::Secrets;
use crate::model::violation::Point;
use crate::model::world::{self, Change};
use crate::model::{USER, lease, state};
use crate::plan::AtConnection;
use crate::scenario::Scenario;

/// Of a cluster with more, the pods that have started last are offered for eviction at each write.
const MOST_PODS: usize = 8;
/// Further connections to one peer, with no write between them, are a poll.
const MOST_LIKE_CONNECTIONS: usize = 3;

#[derive(Default)]
pub(crate) struct Course {
    pub sightings: Sightings,
    /// One for each sighting.
    pub circumstances: Vec<Circumstances>,
    /// Who has listed what with `resourceVersion=0`, or may fall back to that when a streaming list fails.
    pub stale_lists: BTreeSet<Interest>,
    /// The actors that have asked for discovery.
    pub discoverers: BTreeSet<Str>,
    /// Empty for a run with faults: one that came to rest as the baseline does has left nothing to build on.
    pub rests: Vec<Inventory>,
    /// Those of the controllers that follow another with no write between them, each with whether a write follows.
    pub connections: Vec<(AtConnection, bool)>,
    /// The request that the last fault struck, or the last before it if it struck at rest.
    pub struck: Option<RequestId>,
    /// How many sightings there had been when a fault last moved on.
    pub advanced_after: usize,
}

pub(crate) struct Circumstances {
    pub request: RequestId,
    /// The revision that a write made.
    pub revision: u64,
    /// The object that it left, or else removed.
    pub object: Option<Value>,
    pub precondition: Precondition,
    pub calls_a_webhook: bool,
    /// The write began or ended an object's life.
    pub creates: bool,
    pub removes: bool,
    /// Its author holds a Lease.
    pub leads: bool,
    /// No request with the same path but for the name came before it.
    pub is_first_of_its_sort: bool,
    /// The write before it, in the same step, is its author's too.
    pub follows_its_own: bool,
    /// Its author writes no more in that step, or no more before the cluster comes to rest.
    pub is_its_last: bool,
    /// Running pods that someone should replace, by namespace and stable name.
    pub pods: Arc<BTreeSet<(Str, String)>>,
    /// Stands for the request together with all that the user and the controllers under test have written.
    pub state: u64,
}

impl Record {
    pub fn course(&self, scenario: &Scenario) -> Arc<Course> {
        self.reading(|| {
            // Only a run without faults stays for long after its last change.
            let rhythms = if self.plan.0.is_empty() { self.rhythms(scenario) } else { Arc::default() };
            let end =
                self.last_late_change(scenario).map_or(self.history.end_of_steps(), |(last, _)| last + 1);
            let rests = if self.plan.0.is_empty() { Inventory::all_in(self, scenario) } else { Vec::new() };
            Course { rests, ..Course::within(end, &self.history, scenario, &self.secrets, &rhythms) }
        })
    }
}

impl Course {
    /// Of a run that is still going.
    pub fn so_far(history: &History, scenario: &Scenario) -> Course {
        Course::within(history.len(), history, scenario, &Secrets::default(), &Rhythms::default())
    }

    /// A plan names a request by its object and by one of its edits, and a plan is saved. So secrets are left out.
    fn within(
        end: usize,
        history: &History,
        scenario: &Scenario,
        secrets: &Secrets,
        rhythms: &Rhythms,
    ) -> Course {
        let mut reader =
            Reader { scenario, history, secrets, so_far: SoFar::default(), course: Course::default() };
        history.start.iter().for_each(|object| reader.note_pod(object, Some(object)));
        let mut first_late = usize::MAX;
        for (position, entry) in history.entries()[..end].iter().enumerate() {
            match entry {
                Entry::Request(call) => reader.request(call),
                Entry::Change(change) if world::is_chatter_object(change.subject()) => reader.chatter(change),
                Entry::Change(change) => reader.change(change, rhythms.is_routine(position)),
                Entry::Step { number, .. } => {
                    let so_far = &mut reader.so_far;
                    (so_far.step, so_far.changes, so_far.is_in_a_routine) = (*number, HashMap::new(), false);
                    so_far.dialled.clear();
                }
                Entry::Rest { point: Point::End, .. } => {
                    first_late = first_late.min(reader.course.sightings.len())
                }
                Entry::Connection { actor, peer } if scenario.tests(actor) => reader.connection(actor, peer),
                Entry::Webhook { request, .. } => reader.so_far.with_webhooks.extend(*request),
                Entry::Struck { request, .. } => {
                    reader.course.struck = request.or(reader.so_far.last_request)
                }
                Entry::Advanced { .. } => reader.course.advanced_after = reader.course.sightings.len(),
                _ => {}
            }
        }
        let Course { sightings, circumstances, .. } = &mut reader.course;
        let mut later = HashSet::new();
        for (position, (Sighting { step, request, .. }, circumstances)) in
            sightings.iter().zip(circumstances).enumerate().rev()
        {
            circumstances.is_its_last =
                request.verb.writes() && later.insert((step, position >= first_late, &request.actor));
        }
        reader.course
    }
}

struct Reader<'a> {
    scenario: &'a Scenario,
    history: &'a History,
    secrets: &'a Secrets,
    so_far: SoFar,
    course: Course,
}

#[derive(Default)]
struct SoFar {
    step: usize,
    /// How many changes each actor has made since that step.
    changes: HashMap<Str, usize>,
    /// The last change was of periodic work, whose first rounds stand for all.
    is_in_a_routine: bool,
    last_request: Option<RequestId>,
    with_webhooks: HashSet<RequestId>,
    last_writer: Option<(usize, Str)>,
    /// Whom each actor has connected to since its last change, and how often.
    dialled: HashMap<Str, HashMap<String, usize>>,
    sorts: HashSet<crate::plan::Request>,
    /// Who wrote the holder of each lease, by its label.
    leaders: HashMap<String, Credential>,
    /// A hash of each object as the user or a controller under test last wrote it, by UID, and their sum.
    written: HashMap<String, u64>,
    sum: u64,
    /// The UIDs of what the controllers under test have created.
    made: HashSet<String>,
    /// The evictable pods in the order of their start, and the place of each UID in that order.
    pods: BTreeMap<usize, (Str, String)>,
    starts: HashMap<String, usize>,
    latest_pods: Arc<BTreeSet<(Str, String)>>,
    is_secret: HashMap<String, bool>,
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

impl Reader<'_> {
    fn is_secret(&mut self, text: &str) -> bool {
        *self.so_far.is_secret.entry(text.to_owned()).or_insert_with(|| self.secrets.show_in(text))
    }

    fn request(&mut self, call: &Call) {
        self.so_far.last_request = Some(call.id);
        self.course.discoverers.extend(call.actor.clone().filter(|_| call.is_discovery()));
        let Some(route) = call.route.as_ref().filter(|route| !self.history.is_chatter(route)) else { return };
        let is_aggregated = self.history.is_aggregated(route);
        if route.enters_a_pod() || is_aggregated {
            self.so_far.last_writer = None;
        } else if route.verb.writes() {
            return;
        }
        let may_be_stale = !is_aggregated && (call.allows_stale_list() || call.is_streaming_list());
        self.course.stale_lists.extend(call.interest().filter(|_| may_be_stale));
        if let Some(request) = call.request() {
            let earlier_changes = self.so_far.changes.get(&request.actor).copied().unwrap_or(0);
            self.note(Sighting::of_route(request, self.so_far.step, call, earlier_changes), call, None);
        }
    }

    /// What it does there may last, as a write does.
    fn connection(&mut self, actor: &Str, peer: &str) {
        let is_secret = self.is_secret(peer);
        let SoFar { step, changes, dialled, last_writer, is_in_a_routine, .. } = &mut self.so_far;
        let dialled = dialled.entry(actor.clone()).or_default();
        let (is_the_first, count) = (dialled.is_empty(), dialled.entry(peer.to_owned()).or_default());
        if !is_the_first && *count < MOST_LIKE_CONNECTIONS && !is_secret && !*is_in_a_routine {
            let (actor, after_writes) = (actor.clone(), changes.get(actor).copied().unwrap_or(0));
            let at = AtConnection {
                after_step: *step,
                actor,
                connects_to: peer.to_owned(),
                after_writes,
                skip: *count,
            };
            self.course.connections.push((at, false));
        }
        (*count, *last_writer) = (*count + 1, None);
    }

    fn chatter(&mut self, change: &Change) {
        let (object, call) = (change.subject(), self.history.cause(change));
        if lease::resource(object).is_some() {
            let is_held = change.after.as_ref().is_some_and(|lease| !lease::holder(lease).is_empty());
            match call.and_then(|call| call.process).filter(|_| is_held) {
                Some(process) => self.so_far.leaders.insert(world::label_of(object), process),
                None => self.so_far.leaders.remove(&world::label_of(object)),
            };
        }
    }

    fn change(&mut self, change: &Change, is_routine: bool) {
        let (object, call) = (change.subject(), self.history.cause(change));
        self.so_far.is_in_a_routine = is_routine;
        self.note_pod(object, change.after.as_ref());
        let Some((call, request)) = call.and_then(|call| Some((call, call.request()?))) else { return };
        let (so_far, uid) = (&mut self.so_far, object.uid().to_owned());
        *so_far.changes.entry(request.actor.clone()).or_default() += 1;
        if so_far.dialled.remove(&request.actor).is_some() {
            let earlier =
                self.course.connections.iter_mut().rev().take_while(|(at, _)| at.after_step == so_far.step);
            earlier
                .filter(|(at, _)| at.actor == request.actor)
                .for_each(|(_, precedes_a_write)| *precedes_a_write = true);
        }
        let by_controller = self.scenario.tests(&request.actor);
        if by_controller && change.before.is_none() {
            so_far.made.insert(uid.clone());
        }
        if change.after.is_none() || by_controller || request.actor == USER {
            let new = change
                .after
                .as_ref()
                .map_or(0, |it| hash((world::stable_label(it), state::hash_of_fields(it))));
            let old = so_far.written.insert(uid, new).unwrap_or(0);
            so_far.sum = so_far.sum.wrapping_sub(old).wrapping_add(new);
        }
        // One request may make several changes, and is seen once.
        let is_seen = self.course.circumstances.last().is_some_and(|last| last.request == call.id);
        let sighting =
            Sighting::of_write(request, so_far.step, change.before.as_ref(), change.after.as_ref());
        if let Some(sighting) = sighting.filter(|_| !is_seen) {
            self.note(sighting, call, Some(change));
        }
    }

    fn note_pod(&mut self, object: &Value, now: Option<&Value>) {
        if !is_a_pod(object) {
            return;
        }
        let name = stable_name(object);
        let is_evictable = now.is_some_and(|pod| self.is_evictable(pod)) && !self.is_secret(&name);
        let SoFar { pods, starts, latest_pods, .. } = &mut self.so_far;
        let next = starts.len();
        match is_evictable {
            true => pods.insert(
                *starts.entry(object.uid().to_owned()).or_insert(next),
                (object.namespace().into(), name),
            ),
            false => starts.get(object.uid()).and_then(|start| pods.remove(start)),
        };
        *latest_pods = Arc::new(pods.values().rev().take(MOST_PODS).cloned().collect());
    }

    /// Nobody owes the user's own pod a successor, and a Job counts an evicted pod as a failure.
    fn is_evictable(&self, pod: &Value) -> bool {
        let owners = pod.owner_references();
        pod.at("status.phase") == "Running"
            && !pod.is_being_deleted()
            && !self.scenario.is_a_controllers_pod(pod)
            && (self.so_far.made.contains(pod.uid())
                || owners.iter().any(|owner| owner["controller"].is_true()))
            && owners.iter().all(|owner| owner.kind() != "Job")
    }

    fn note(&mut self, mut sighting: Sighting, call: &Call, change: Option<&Change>) {
        if self.so_far.is_in_a_routine {
            return;
        }
        sighting.edits.retain(|edit| {
            !self.is_secret(&edit.field) && !edit.to.as_ref().is_some_and(|to| self.is_secret(to))
        });
        sighting.name.take_if(|name| self.is_secret(name));
        let (so_far, by_controller) = (&mut self.so_far, self.scenario.tests(&sighting.request.actor));
        let writer = Some((sighting.step, sighting.request.actor.clone()));
        self.course.circumstances.push(Circumstances {
            request: call.id,
            revision: change.map_or(0, |change| change.revision),
            object: change.map(|change| change.subject().clone()),
            calls_a_webhook: so_far.with_webhooks.contains(&call.id),
            precondition: if by_controller { Precondition::of(call) } else { Precondition::default() },
            creates: change.is_some_and(|change| change.before.is_none()),
            removes: change.is_some_and(|change| change.after.is_none()),
            leads: so_far.leaders.values().any(|leader| Some(*leader) == call.process),
            is_first_of_its_sort: so_far.sorts.insert(sighting.request.clone()),
            follows_its_own: change.is_some()
                && std::mem::replace(&mut so_far.last_writer, writer.clone()) == writer,
            is_its_last: false,
            pods: so_far.latest_pods.clone(),
            state: hash((so_far.sum, by_controller.then_some((&sighting.request, &sighting.name)))),
        });
        self.course.sightings.push(sighting);
    }
}

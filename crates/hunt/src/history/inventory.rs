//! What there is to strike at each point of rest of a baseline run.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use shakedown_objects::{Str, Value};

use super::entries::{Arrival, Entry};
use super::record::Record;
use crate::model::pods::is_a_pod;
use crate::model::violation::Point;
use crate::model::world::{self, DEFINITION, World};
use crate::model::{USER, lease};
use crate::scenario::Scenario;

/// Of objects that are much alike, so many stand for all.
const MOST_OF_A_KIND: usize = 3;

/// A plan names these objects, and is saved. So none has a secret in its name.
pub(crate) struct Inventory {
    /// The step that acted last, or 0 before the first.
    pub step: usize,
    pub point: Point,
    /// What the controllers under test have made, each with its maker.
    pub children: Vec<(Str, Value)>,
    /// The user's objects that a controller has written to or made a child for, each with that controller.
    pub parents: Vec<(Str, Value)>,
    /// The user's namespaces that hold parents and nothing that a controller needs to run, each with all its parents.
    pub namespaces: BTreeMap<String, Vec<String>>,
    /// Running pods that always restart, and that someone should replace.
    pub pods: Vec<Value>,
    /// The nodes that run such pods and no others.
    pub nodes: BTreeSet<String>,
    /// A pod that runs once has come or gone since the last point of rest.
    pub had_a_passing_pod: bool,
}

/// Who has had to do with which objects, by their UIDs.
#[derive(Default)]
struct Authors<'a> {
    users: HashSet<&'a str>,
    makers: HashMap<&'a str, &'a Str>,
    keepers: HashMap<&'a str, &'a Str>,
}

fn runs_once(pod: &Value) -> bool {
    pod.at("spec.restartPolicy") != "Always"
}

impl Inventory {
    pub(super) fn all_in(record: &Record, scenario: &Scenario) -> Vec<Inventory> {
        let history = &record.history;
        let mut authors =
            Authors { users: record.set_up.iter().map(String::as_str).collect(), ..Authors::default() };
        let mut world = World::new(history.start.iter().cloned());
        let (mut all, mut step, mut had_a_passing_pod) = (Vec::new(), 0, false);
        for entry in &history.entries()[..history.len().min(history.end_of_steps() + 1)] {
            match entry {
                Entry::Step { number, .. } => step = *number,
                Entry::Change(change) => {
                    let object = change.subject();
                    world.apply(change);
                    had_a_passing_pod |= is_a_pod(object) && runs_once(object);
                    match history.author(change) {
                        Some(author) if author == USER && change.before.is_none() => {
                            _ = authors.users.insert(object.uid())
                        }
                        Some(author) if scenario.tests(author) => {
                            authors.makers.extend(change.before.is_none().then_some((object.uid(), author)));
                            let owners = object.owner_references().iter().map(|owner| owner["uid"].text());
                            authors.keepers.extend(owners.chain([object.uid()]).map(|uid| (uid, author)));
                        }
                        _ => {}
                    }
                }
                Entry::Rest { point, arrival: Arrival::Reached } => {
                    let had_a_passing_pod = std::mem::take(&mut had_a_passing_pod);
                    let inventory = authors.inventory(*point, &world, record, scenario);
                    all.push(Inventory { step, had_a_passing_pod, ..inventory });
                }
                _ => {}
            }
        }
        all
    }
}

impl Authors<'_> {
    fn inventory(&self, point: Point, world: &World, record: &Record, scenario: &Scenario) -> Inventory {
        let living = || world.all().filter(|it| !it.is_being_deleted() && !world::is_chatter_object(it));
        let few = |objects: &mut dyn Iterator<Item = (Option<&&Str>, &Value)>| {
            let (mut counts, mut few) = (HashMap::new(), Vec::new());
            for (actor, object) in objects.filter_map(|(actor, object)| Some((*actor?, object))) {
                let count = counts.entry((actor.clone(), object.kind().to_owned())).or_insert(0);
                if *count < MOST_OF_A_KIND && !record.secrets.show_in(&world::label_of(object)) {
                    *count += 1;
                    few.push((actor.clone(), object.clone()));
                }
            }
            few
        };
        let is_a_parent = |it: &&Value| {
            self.users.contains(it.uid())
                && self.keepers.contains_key(it.uid())
                && ![DEFINITION, "Namespace", "Node"].contains(&it.kind())
        };
        let mut namespaces = BTreeMap::<String, Vec<String>>::new();
        let is_dispensable = |it: &&Value| it.kind() == "Namespace" && self.users.contains(it.uid());
        let dispensable = HashSet::<&str>::from_iter(living().filter(is_dispensable).map(Value::name));
        let vital = self.vital_namespaces(world, scenario);
        for parent in living().filter(is_a_parent) {
            let (namespace, label) = (parent.namespace(), world::stable_label(parent));
            if dispensable.contains(namespace)
                && !vital.contains(namespace)
                && !record.secrets.show_in(&label)
            {
                namespaces.entry(namespace.to_owned()).or_default().push(label);
            }
        }

        let runs = |pod: &Value| pod.at("status.phase") == "Running";
        // A Job remembers what its finished pods have done.
        let is_of_a_job = |pod: &Value| pod.owner_references().iter().any(|owner| owner.kind() == "Job");
        let pods = living().filter(|it| is_a_pod(it) && !scenario.is_a_controllers_pod(it));
        let needed = pods.filter(|it| runs(it) || runs_once(it) && !is_of_a_job(it));
        let (replaced, others): (Vec<_>, Vec<_>) = needed.partition(|pod| self.is_replaced(pod));
        let node_of = |pod: &&Value| pod.at("spec.nodeName").text().to_owned();
        let (used, pinned): (BTreeSet<_>, BTreeSet<_>) =
            (replaced.iter().map(node_of).collect(), others.iter().map(node_of).collect());
        let mut owners = HashMap::new();
        let is_among_the_first = |pod: &&Value| {
            let count = owners.entry(pod.at("metadata.generateName").text().to_owned()).or_insert(0);
            *count += 1;
            *count <= MOST_OF_A_KIND && !record.secrets.show_in(&world::label_of(pod))
        };
        Inventory {
            step: 0,
            point,
            children: few(&mut living().map(|it| (self.makers.get(it.uid()), it))),
            parents: few(&mut living().filter(is_a_parent).map(|it| (self.keepers.get(it.uid()), it))),
            namespaces,
            pods: replaced.into_iter().filter(is_among_the_first).cloned().collect(),
            nodes: &used - &pinned,
            had_a_passing_pod: false,
        }
    }

    fn is_replaced(&self, pod: &Value) -> bool {
        let is_controlled = pod.owner_references().iter().any(|owner| owner["controller"].is_true());
        !runs_once(pod) && (is_controlled || self.makers.contains_key(pod.uid()))
    }

    /// Those whose deletion would take a controller's rights, its Lease or its webhook away, or that cannot be deleted.
    fn vital_namespaces<'w>(&self, world: &'w World, scenario: &'w Scenario) -> HashSet<&'w str> {
        let accounts =
            Vec::from_iter(scenario.controllers.iter().filter_map(|it| it.service_account.as_ref()));
        let gives_rights =
            |it: &Value| !accounts.is_empty() && it.kind() == "RoleBinding" && self.users.contains(it.uid());
        let needed = world.all().filter(|it| lease::resource(it).is_some() || gives_rights(it));
        let services = scenario.controllers.iter().flat_map(|it| &it.serves).map(|served| &served.service);
        let named = accounts.iter().copied().chain(services).map(|(namespace, _)| namespace.as_str());
        needed.map(Value::namespace).chain(named).chain(["default", "kube-system", "kube-public"]).collect()
    }
}

//! A cluster whose every change is on record, so that tests wait for states and can judge the way there.

use std::collections::BTreeMap;

use shakedown_cluster::{Change, Client, Cluster, Options};
use shakedown_objects::{Value, builtin};
use tokio::sync::watch;

use crate::support::{PATIENCE, parse};

/// The objects of the namespace `default`, and those of no namespace, by kind and name.
#[derive(Clone, Default)]
pub struct State(BTreeMap<String, BTreeMap<String, Value>>);

impl State {
    /// Null if there is none.
    pub fn get(&self, kind: &str, name: &str) -> &Value {
        self.0.get(kind).and_then(|objects| objects.get(name)).unwrap_or(&Value::Null)
    }

    pub fn all(&self, kind: &str) -> Vec<&Value> {
        self.0.get(kind).into_iter().flat_map(BTreeMap::values).collect()
    }

    pub fn names(&self, kind: &str) -> Vec<&str> {
        self.all(kind).into_iter().map(Value::name).collect()
    }

    fn put(&mut self, object: &Value, exists: bool) {
        if matches!(object.namespace(), "" | "default") {
            let objects = self.0.entry(object.kind().into()).or_default();
            objects.remove(object.name());
            objects.extend(exists.then(|| (object.name().into(), object.clone())));
        }
    }

    fn follow(&mut self, change: &Change) {
        self.put(subject(change), change.after.is_some());
    }
}

/// The object after a change, or as it last was.
pub fn subject(change: &Change) -> &Value {
    change.after.as_ref().or(change.before.as_ref()).unwrap()
}

#[derive(Default)]
struct Record {
    first: State,
    changes: Vec<Change>,
    last: State,
}

pub struct World {
    pub cluster: Cluster,
    pub user: Client,
    record: watch::Sender<Record>,
}

impl World {
    pub async fn start() -> World {
        World::start_with(Options::default()).await
    }

    /// Returns once pods can be created. The test must run on one thread.
    pub async fn start_with(options: Options) -> World {
        let (cluster, record) =
            (Cluster::start_with(options).await.unwrap(), watch::Sender::new(Record::default()));
        let recorder = record.clone();
        let present = cluster.server().observe(move |change| {
            recorder.send_modify(|record| {
                record.last.follow(change);
                record.changes.push(change.clone());
            });
        });
        record.send_modify(|record| {
            present.iter().for_each(|object| record.first.put(object, true));
            record.last = record.first.clone();
        });
        let world = World { user: cluster.actor("user"), cluster, record };
        world.until(|state| state.get("ServiceAccount", "default").is_set()).await;
        world
    }

    pub fn state(&self) -> State {
        self.record.borrow().last.clone()
    }

    /// Waits for a state in which `condition` holds, and gives it.
    pub async fn until(&self, condition: impl Fn(&State) -> bool) -> State {
        let mut record = self.record.subscribe();
        match tokio::time::timeout(PATIENCE, record.wait_for(|record| condition(&record.last))).await {
            Ok(record) => record.unwrap().last.clone(),
            Err(_) => {
                panic!("the state never came; the last change was {:?}", self.record.borrow().changes.last())
            }
        }
    }

    /// Shows `visit` each change so far, with the state that it led to.
    pub fn replay(&self, mut visit: impl FnMut(&Change, &State)) {
        let record = self.record.borrow();
        let mut state = record.first.clone();
        for change in &record.changes {
            state.follow(change);
            visit(change, &state);
        }
    }

    pub async fn create(&self, kind: &str, object: &Value) -> Value {
        self.user.create(&path(kind, ""), object).await.unwrap()
    }

    /// `name` may have a subresource after it.
    pub async fn merge(&self, kind: &str, name: &str, patch: &str) -> Value {
        self.user.merge(&path(kind, name), &parse(patch)).await.unwrap()
    }

    pub async fn delete(&self, kind: &str, name: &str) {
        self.user.delete(&path(kind, name)).await.unwrap();
    }
}

/// Of an object of a built-in kind, in the namespace `default` if the kind has namespaces.
pub fn path(kind: &str, name: &str) -> String {
    let facts = builtin::resources().iter().find(|facts| facts.kind == kind).unwrap();
    let root = if facts.group.is_empty() { "api" } else { "apis" };
    let scope = if facts.namespaced { "/namespaces/default" } else { "" };
    format!("/{root}/{}{scope}/{}/{name}", facts.api_version(), facts.plural).trim_end_matches('/').into()
}

//! Keeps the [`Copy`] up with the real server, by one watch of each resource.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use futures::{FutureExt, StreamExt, TryStreamExt, stream};
use http::{Method, StatusCode};
use parking_lot::{Mutex, MutexGuard, RwLock};
use shakedown_objects::builtin::ResourceFacts;
use shakedown_objects::{Str, Value};
use shakedown_remote::Link;
use shakedown_remote::link::Answer;
use shakedown_remote::wire::Events;
use tokio::sync::watch;
use tokio::time::{sleep, timeout};

use super::copy::{CLAIMING, Collection, Copy};
use super::discovery;

pub(super) const DEFINITIONS: &str = "customresourcedefinitions.apiextensions.k8s.io";
const REQUESTS_AT_ONCE: usize = 8;
const RETRY: Duration = Duration::from_millis(100);
/// A missing revision is waited for this long, then for a read of the store, and then this long again.
const GAP: Duration = Duration::from_millis(25);
/// So many failures in a row mean that a resource cannot be followed.
const MOST_FAILURES: u32 = 100;
/// The longest that a watch may take to show what the server is known to have.
pub(super) const SHOWING: Duration = Duration::from_secs(20);

pub(super) struct Mirror {
    pub link: Link,
    /// Each write holds this for reading, from before it is judged until it is answered.
    pub writes_underway: tokio::sync::RwLock<()>,
    copy: Mutex<Copy>,
    /// Apart from the copy, since the observer's reader asks for it.
    served: RwLock<Vec<ResourceFacts>>,
    changed: watch::Sender<()>,
}

impl Mirror {
    /// Returns once the copy is complete. Its tasks end with the runtime.
    pub async fn start(link: Link) -> io::Result<Arc<Mirror>> {
        let earliest = store_revision(&link).await?;
        let mut served = discovery::discover(&link).await?;
        let definitions = link.get("/apis/apiextensions.k8s.io/v1/customresourcedefinitions").await?;
        definitions["items"]
            .items()
            .iter()
            .for_each(|it| redefine(&mut served, it.name(), discovery::defined_by(it)));
        let mut copy = Copy::after(earliest);
        for facts in served.iter().filter(|facts| facts.verbs.iter().any(|verb| verb == "watch")) {
            let name = discovery::collection(&facts.group, &facts.plural);
            copy.collections.entry(name).or_insert_with(|| Collection::new(facts.clone()));
        }
        let names: Vec<Str> = copy.collections.keys().cloned().collect();
        let mirror = Arc::new(Mirror {
            link,
            writes_underway: ().into(),
            copy: copy.into(),
            served: served.into(),
            changed: watch::Sender::new(()),
        });

        let lists = stream::iter(names).map(|name| mirror.clone().first_list(name));
        let lists: Vec<_> = lists.buffer_unordered(REQUESTS_AT_ONCE).try_collect().await?;
        let latest = store_revision(&mirror.link).await?;
        mirror.change(|copy| copy.sequence.give_up_to(latest));
        for (name, list) in lists {
            let is_apart = !(earliest..=latest).contains(&list.revision());
            mirror.change(|copy| copy.collections.get_mut(&name).map(|it| it.is_apart = is_apart));
            let version = mirror.take_list(&name, &list);
            tokio::spawn(mirror.clone().follow(name, Some(version)));
        }
        tokio::spawn(mirror.clone().give_up_gaps());
        Ok(mirror)
    }

    pub fn read(&self) -> MutexGuard<'_, Copy> {
        self.copy.lock()
    }

    pub fn change<T>(&self, change: impl FnOnce(&mut Copy) -> T) -> T {
        let copy = &mut self.copy.lock();
        let outcome = change(copy);
        copy.advance();
        self.changed.send_replace(());
        outcome
    }

    /// False if `condition` has not come true within `limit`.
    pub async fn until(&self, limit: Duration, condition: impl Fn(&Copy) -> bool) -> bool {
        let mut changed = self.changed.subscribe();
        let wait = async {
            while !condition(&self.read()) {
                // The sender is this mirror's own, so it is never gone.
                let _ = changed.changed().await;
            }
        };
        timeout(limit, wait).await.is_ok()
    }

    /// Returns once the copy shows all that has been stored so far.
    pub async fn catch_up(&self) -> io::Result<()> {
        let now = store_revision(&self.link).await?;
        self.reach(now).await;
        self.until(CLAIMING, |copy| !copy.sequence.has_any_up_to(now)).await;
        Ok(())
    }

    /// Unlike [`Mirror::catch_up`], this never gives up on a slow watch: it fails. `""` stands for all namespaces.
    pub async fn refresh(&self, mut collections: Vec<Str>, namespace: &str) -> io::Result<()> {
        collections.sort();
        collections.dedup();
        let refreshing: Vec<_> =
            collections.iter().map(|name| self.refresh_one(name, namespace).boxed()).collect();
        stream::iter(refreshing).buffer_unordered(REQUESTS_AT_ONCE).try_collect().await
    }

    async fn refresh_one(&self, name: &str, namespace: &str) -> io::Result<()> {
        let facts = self.read().collections.get(name).map(|it| it.facts.clone());
        let Some(facts) = facts.filter(|_| self.serves(name)) else { return Ok(()) };
        let list =
            self.list(&discovery::path(&facts, if facts.namespaced { namespace } else { "" }, "")).await?;
        let list = if list.code == StatusCode::NOT_FOUND { Value::Null } else { list.accepted()? };
        match self.shows(name, list["items"].items().iter().map(Value::revision).max().unwrap_or(0)).await {
            true => Ok(()),
            false => Err(io::Error::other(format!("the watch of {name} is over {SHOWING:?} behind"))),
        }
    }

    /// Whether an object that the server has just shown is a run's. If the mirror cannot tell, it is not.
    pub async fn owns(&self, collection: &str, object: &Value) -> bool {
        let is_owned = || self.read().ledger.owns(object.uid());
        is_owned() || self.shows(collection, object.revision()).await && is_owned()
    }

    async fn shows(&self, collection: &str, revision: u64) -> bool {
        self.until(SHOWING, |copy| copy.collections.get(collection).is_none_or(|it| it.revision >= revision))
            .await
    }

    /// Gives up what is still missing below a revision. The read makes the wait longer on a server that is slow.
    async fn reach(&self, revision: u64) {
        let is_reached = |copy: &Copy| copy.sequence.reached() >= revision;
        if !self.until(GAP, is_reached).await {
            let _ = store_revision(&self.link).await;
            self.until(GAP, is_reached).await;
        }
        self.change(|copy| copy.sequence.give_up_to(revision));
    }

    pub fn fail(&self, cause: String) {
        self.read().failure.get_or_insert(cause);
    }

    pub fn served(&self) -> Vec<ResourceFacts> {
        self.served.read().clone()
    }

    pub fn serves(&self, collection: &str) -> bool {
        self.served
            .read()
            .iter()
            .any(|facts| discovery::collection(&facts.group, &facts.plural) == collection)
    }

    fn path(&self, collection: &str) -> String {
        discovery::path(&self.read().collections[collection].facts, "", "")
    }

    async fn first_list(self: Arc<Self>, name: Str) -> io::Result<(Str, Value)> {
        let explain =
            |cause| io::Error::other(format!("shakedown must list and watch every resource: {cause}"));
        let list = self.list(&self.path(&name)).await?.accepted().map_err(explain)?;
        Ok((name, list))
    }

    /// A server answers 429 until its cache of a resource is filled.
    async fn list(&self, path: &str) -> io::Result<Answer> {
        let mut failures = 0;
        loop {
            let answer = self.link.ask(Method::GET, path, &Value::Null).await?;
            if answer.code != StatusCode::TOO_MANY_REQUESTS || failures == MOST_FAILURES {
                return Ok(answer);
            }
            failures += 1;
            sleep(RETRY).await;
        }
    }

    /// Makes a collection what a list shows, and gives the list's version.
    fn take_list(self: &Arc<Self>, name: &Str, list: &Value) -> u64 {
        let items = list["items"].items();
        let (facts, known) = {
            let Collection { facts, objects, .. } = &self.read().collections[name];
            (facts.clone(), objects.clone())
        };
        for gone in known.into_values().filter(|known| items.iter().all(|item| item.uid() != known.uid())) {
            self.receive(name, gone, true);
        }
        for mut item in items.iter().cloned() {
            item.set("apiVersion", facts.api_version());
            item.set("kind", &facts.kind);
            self.receive(name, item, false);
        }
        self.change(|copy| copy.collections.get_mut(name).map(|it| it.is_watched = list.is_set()));
        list.revision()
    }

    fn receive(self: &Arc<Self>, name: &Str, object: Value, is_removal: bool) {
        if name == DEFINITIONS {
            self.define(
                object.name().into(),
                if is_removal { Vec::new() } else { discovery::defined_by(&object) },
            );
        }
        self.change(|copy| copy.receive(name, object, is_removal));
    }

    fn define(self: &Arc<Self>, name: Str, versions: Vec<ResourceFacts>) {
        let watched = versions.first().cloned();
        redefine(&mut self.served.write(), &name, versions);
        let collections = &mut self.read().collections;
        match (collections.get_mut(&name), watched) {
            (Some(collection), Some(facts)) => collection.facts = facts,
            (Some(collection), None) => collection.is_watched = false,
            (None, Some(facts)) => {
                collections.insert(name.clone(), Collection::new(facts));
                self.start_following(name);
            }
            (None, None) => {}
        }
    }

    fn start_following(self: &Arc<Self>, name: Str) {
        let following: futures::future::BoxFuture<()> = Box::pin(self.clone().follow(name, None));
        tokio::spawn(following);
    }

    /// Without a version to go on from, it lists first.
    async fn follow(self: Arc<Self>, name: Str, mut version: Option<u64>) {
        let mut failures = 0;
        loop {
            if !self.serves(&name) {
                self.take_list(&name, &Value::Null);
                self.until(Duration::MAX, |_| self.serves(&name)).await;
                version = None;
            }
            match self.watch(&name, &mut version).await {
                Ok(()) => failures = 0,
                Err(cause) if failures >= MOST_FAILURES => self.fail(format!("cannot watch {name}: {cause}")),
                Err(_) => failures += 1,
            }
            sleep(RETRY * (1 + failures) / 10).await;
        }
    }

    async fn watch(self: &Arc<Self>, name: &Str, version: &mut Option<u64>) -> io::Result<()> {
        let path = self.path(name);
        let from = match *version {
            Some(known) if self.read().collections[name].is_watched => known,
            _ => self.take_list(name, &self.link.get(&path).await?),
        };
        *version = Some(from);
        let query = format!("{path}?watch=true&allowWatchBookmarks=true&resourceVersion={from}");
        let (head, body) = self.link.open(Method::GET, &query, &Value::Null).await?.into_parts();
        if !head.status.is_success() {
            *version = None;
            return Err(io::Error::other(head.status.to_string()));
        }
        let mut events = Events::new(&head.headers, body);
        while let Some(event) = events.next().await {
            if event.sort == "ERROR" {
                *version = None;
                return Err(io::Error::other(event.object["message"].text()));
            }
            *version = Some(event.object.revision());
            if event.sort != "BOOKMARK" {
                self.receive(name, event.object, event.sort == "DELETED");
            }
        }
        Ok(())
    }

    async fn give_up_gaps(self: Arc<Self>) {
        loop {
            self.until(Duration::MAX, |copy| copy.sequence.latest().is_some()).await;
            let Some(latest) = self.read().sequence.latest() else { continue };
            self.reach(latest).await;
            self.until(GAP, |copy| !copy.sequence.has_any_up_to(latest)).await;
        }
    }
}

/// A list with no version is answered as of now.
async fn store_revision(link: &Link) -> io::Result<u64> {
    let list = link.get("/api/v1/namespaces?limit=1").await?;
    let not_kubernetes = || io::Error::other("it does not answer as a Kubernetes API server does");
    Some(list.revision()).filter(|revision| *revision > 0).ok_or_else(not_kubernetes)
}

fn redefine(served: &mut Vec<ResourceFacts>, name: &str, versions: Vec<ResourceFacts>) {
    served.retain(|facts| discovery::collection(&facts.group, &facts.plural) != name);
    served.extend(versions);
}

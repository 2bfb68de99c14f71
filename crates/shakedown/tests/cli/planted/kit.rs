//! What the planted controllers share: requests, informers as in client-go, and a retry loop.
//!
//! It also audits the server. A broken guarantee is a panic, which any hunt reports.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex};
use std::thread::{sleep, spawn};
use std::time::Duration;

use shakedown_cluster::Clock;
use shakedown_objects::{Value, list, object};
use shakedown_parity::{Client, Request};

pub const WIDGETS: &str = "/apis/example.com/v1/namespaces/default/widgets";
pub const MAPS: &str = "/api/v1/namespaces/default/configmaps";
pub const PODS: &str = "/api/v1/namespaces/default/pods";

/// The latest version that this process has heard of.
pub static LATEST: AtomicU64 = AtomicU64::new(0);

type Cache = Arc<Mutex<BTreeMap<String, Value>>>;

pub struct Event {
    pub before: Value,
    pub after: Value,
    /// It was inferred from a list.
    pub is_inferred: bool,
}

pub struct Kit {
    client: Client,
    caches: BTreeMap<&'static str, Cache>,
    events: (Sender<Event>, Receiver<Event>),
    pub fixed: bool,
    /// The status of the last answer, or 0 if none came.
    pub last_code: u16,
    /// How many requests of this process have failed.
    pub failures: usize,
    /// No reconcile has finished yet, so any widget was there before this process.
    pub is_new: bool,
    /// For a controller to keep a fact and a time in.
    pub remembers: bool,
    pub busy_until: i64,
    /// Its informers give up at an error event that is no 410, as Node's do.
    pub stops_at_an_error: bool,
}

pub fn kubeconfig() -> String {
    std::fs::read_to_string(std::env::var("KUBECONFIG").unwrap()).unwrap()
}

fn back_off(failures: usize) {
    sleep(Duration::from_millis(2 << failures.min(10)));
}

/// In seconds since 1970.
pub fn now() -> i64 {
    Clock::current().now().as_second()
}

impl Kit {
    pub fn new() -> Kit {
        let mut client = Client::new(&kubeconfig()).unwrap();
        client.timeout = Duration::MAX;
        Kit {
            client,
            caches: BTreeMap::new(),
            events: channel(),
            fixed: std::env::var("FIXED").is_ok(),
            last_code: 0,
            failures: 0,
            is_new: true,
            remembers: false,
            busy_until: 0,
            stops_at_an_error: false,
        }
    }

    /// Returns once the cache is filled.
    pub fn inform(&mut self, path: &'static str) {
        let (cache, events) = (self.caches.entry(path).or_default().clone(), self.events.0.clone());
        let kit = Kit { stops_at_an_error: self.stops_at_an_error, ..Kit::new() };
        let mut informer = Informer { kit, path, cache, events, cursor: 0 };
        informer.list("?resourceVersion=0");
        spawn(move || informer.watch());
    }

    pub fn requeue(&self, after: Duration) {
        let events = self.events.0.clone();
        spawn(move || {
            sleep(after);
            events.send(Event { before: Value::Null, after: Value::Null, is_inferred: false })
        });
    }

    pub fn cached(&self, path: &str) -> Vec<Value> {
        self.caches[path].lock().unwrap().values().cloned().collect()
    }

    /// Reconciles at the start, after each event that `matters`, and again after a failure.
    pub fn work(
        mut self,
        matters: impl Fn(&Kit, &Event) -> bool,
        reconcile: impl Fn(&mut Kit) -> Option<()>,
    ) -> ! {
        loop {
            self.events.1.try_iter().for_each(drop);
            for failures in (0..).take_while(|_| reconcile(&mut self).is_none()) {
                back_off(failures);
            }
            self.is_new = false;
            while !matters(&self, &self.events.1.recv().unwrap()) {}
        }
    }

    /// `None` for a failure. With `also_fine`, that status gives null.
    pub fn send(&mut self, request: &Request, also_fine: u16) -> Option<Value> {
        let known = LATEST.load(Ordering::SeqCst);
        let response = self.client.send(request).ok();
        self.last_code = response.as_ref().map_or(0, |response| response.code);
        let Some(response) = response.filter(|response| response.code < 300 || response.code == also_fine)
        else {
            self.failures += 1;
            return None;
        };
        if response.body.kind().ends_with("List") && !request.path.contains('?') {
            assert!(response.body.revision() >= known, "a consistent list went back");
        }
        LATEST.fetch_max(response.body.revision(), Ordering::SeqCst);
        Some(if response.code < 300 { response.body } else { Value::Null })
    }

    /// Null if there is none.
    pub fn get(&mut self, path: &str, name: &str) -> Option<Value> {
        self.send(&Request::new("GET", format!("{path}/{name}")), 404)
    }

    pub fn list(&mut self, path: &str) -> Option<Vec<Value>> {
        Some(self.send(&Request::new("GET", path), 200)?["items"].items().to_vec())
    }

    pub fn create(&mut self, path: &str, object: Value) -> Option<()> {
        self.send(&Request::new("POST", path).with_body("application/json", object), 409).map(drop)
    }

    pub fn make(&mut self, name: &str) -> Option<()> {
        self.create(MAPS, object! { "metadata" => object! { "name" => name } })
    }

    pub fn make_pod(&mut self, name: &str) -> Option<()> {
        let spec = object! { "containers" => list![object! { "name" => "main", "image" => "server" }] };
        self.create(PODS, object! { "metadata" => object! { "name" => name }, "spec" => spec })
    }

    pub fn delete(&mut self, path: &str, name: &str) -> Option<()> {
        self.send(&Request::new("DELETE", format!("{path}/{name}")), 404).map(drop)
    }

    pub fn report(&mut self, widget: &Value, status: Value, locked: bool) -> Option<()> {
        self.patch(widget, "/status", object! { "status" => status }, locked)
    }

    pub fn patch(&mut self, widget: &Value, subresource: &str, mut patch: Value, locked: bool) -> Option<()> {
        if locked {
            patch["metadata"].set("resourceVersion", widget.resource_version());
        }
        let path = format!("{WIDGETS}/{}{subresource}", widget.name());
        self.send(&Request::new("PATCH", path).with_body("merge", patch), 404).map(drop)
    }
}

struct Informer {
    kit: Kit,
    path: &'static str,
    cache: Cache,
    events: Sender<Event>,
    cursor: u64,
}

impl Informer {
    fn list(&mut self, query: &str) {
        let list = loop {
            match self.kit.send(&Request::new("GET", format!("{}{query}", self.path)), 200) {
                Some(list) => break list,
                None => back_off(self.kit.failures),
            }
        };
        self.cursor = list.revision();
        let mut found: BTreeMap<String, Value> =
            self.cache.lock().unwrap().keys().map(|name| (name.clone(), Value::Null)).collect();
        found.extend(list["items"].items().iter().map(|item| (item.name().to_owned(), item.clone())));
        found.into_iter().for_each(|(name, object)| self.take_in(name, object, true));
    }

    fn watch(mut self) {
        loop {
            let path = format!("{}?watch=1&resourceVersion={}", self.path, self.cursor);
            let Some(events) = self.kit.send(&Request { events: Some(1), ..Request::new("GET", path) }, 200)
            else {
                back_off(self.kit.failures);
                continue;
            };
            let (happening, object) = (events[0]["type"].text(), &events[0]["object"]);
            if happening == "ERROR" && object["code"].int() != 410 {
                if self.kit.stops_at_an_error {
                    return;
                }
            } else if happening == "ERROR" {
                sleep(
                    std::env::var("RELIST_AFTER")
                        .map_or(Duration::ZERO, |pause| Duration::from_millis(pause.parse().unwrap())),
                );
                self.list("");
            } else if !happening.is_empty() {
                assert!(object.revision() > self.cursor, "a watch went back");
                let is_known = self.cache.lock().unwrap().contains_key(object.name());
                assert_eq!(is_known, happening != "ADDED", "a watch skipped an event");
                self.cursor = object.revision();
                let after = if happening == "DELETED" { Value::Null } else { object.clone() };
                self.take_in(object.name().to_owned(), after, false);
            }
        }
    }

    fn take_in(&self, name: String, after: Value, is_inferred: bool) {
        let mut cache = self.cache.lock().unwrap();
        let before = if after.is_null() { cache.remove(&name) } else { cache.insert(name, after.clone()) };
        self.events.send(Event { before: before.unwrap_or_default(), after, is_inferred }).unwrap();
    }
}

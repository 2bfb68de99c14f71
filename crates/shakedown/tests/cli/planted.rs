//! Small controllers of widgets. Some have a planted race, which `FIXED=1` cures; the others are correct in ways
//! that a careless hunter would take for races.

use std::thread::sleep;
use std::time::Duration;

use shakedown_objects::{Value, object};
use shakedown_parity::{Client, Request};

pub const VARIABLE: &str = "PLANTED";

const WIDGETS: &str = "/apis/example.com/v1/namespaces/default/widgets";
const MAPS: &str = "/api/v1/namespaces/default/configmaps";

struct Controller {
    client: Client,
    fixed: bool,
    /// The widget was there before the controller was.
    inherited: bool,
}

/// Reconciles every widget whenever one changes, and again after a failure.
pub fn run(name: &str) -> ! {
    let kubeconfig = std::fs::read_to_string(std::env::var("KUBECONFIG").unwrap()).unwrap();
    let client = Client::new(&kubeconfig).unwrap();
    let mut controller = Controller { client, fixed: std::env::var("FIXED").is_ok(), inherited: true };
    if name == "leader" {
        while controller.take_the_lease().is_none() {
            sleep(Duration::from_millis(50));
        }
    }
    loop {
        let Some(list) = controller.get(WIDGETS) else { continue };
        if list["items"].items().iter().all(|widget| controller.reconcile(name, widget).is_some()) {
            controller.inherited = false;
            let path = format!("{WIDGETS}?watch=1&resourceVersion={}", list.resource_version());
            let _ = controller.client.send(&Request { events: Some(1), ..Request::new("GET", path) });
        }
    }
}

impl Controller {
    fn reconcile(&mut self, name: &str, widget: &Value) -> Option<()> {
        match name {
            "pair" => self.make_a_pair(widget),
            "requests" => self.serve_requests(widget),
            "hare" => self.sign(widget, name, Duration::ZERO),
            "tortoise" => self.sign(widget, name, Duration::from_millis(600)),
            "sizes" => self.remember_sizes(widget),
            "leader" => self.report(widget, object! { "ready" => true }, true),
            "sulker" => self.sulk_after_conflicts(widget),
            "dawdler" => self.finish_late(widget),
            "fragile" => self.choke_on_leftovers(widget),
            "idle" => Some(()),
            _ => panic!("no controller is called {name}"),
        }
    }

    /// Flaw: the first map's presence is taken to mean that both exist.
    fn make_a_pair(&mut self, widget: &Value) -> Option<()> {
        if self.fixed || self.get(&format!("{MAPS}/left")).is_none() {
            self.make("left")?;
            self.make("right")?;
        }
        self.report(widget, object! { "ready" => true }, true)
    }

    /// Flaw: a request is cleared with no precondition, and takes a newer one with it.
    fn serve_requests(&mut self, widget: &Value) -> Option<()> {
        let wanted = widget.at("spec.request");
        if wanted.is_null() {
            return Some(());
        }
        if widget.at("status.served") != wanted {
            return self.report(widget, object! { "served" => wanted }, true);
        }
        let mut patch = object! {};
        patch["spec"]["request"] = Value::Null;
        self.patch(widget, "", patch, self.fixed)
    }

    /// Flaw: two controllers rewrite one list with no precondition. It goes unseen because one is slow.
    fn sign(&mut self, widget: &Value, name: &str, delay: Duration) -> Option<()> {
        if widget.at("status.signed").texts().any(|signer| signer == name) {
            return Some(());
        }
        sleep(delay);
        let widget = self.get(&format!("{WIDGETS}/{}", widget.name()))?;
        let mut signers: Vec<&str> = widget.at("status.signed").texts().chain([name]).collect();
        signers.sort();
        self.report(&widget, object! { "signed" => signers.into_iter().collect::<Value>() }, self.fixed)
    }

    /// Correct: what it leaves depends on which sizes it got to see.
    fn remember_sizes(&mut self, widget: &Value) -> Option<()> {
        self.make(&format!("size-{}", widget.at("spec.size")))
    }

    /// Correct: it is slow to retry.
    fn sulk_after_conflicts(&mut self, widget: &Value) -> Option<()> {
        self.report(widget, object! { "size" => widget.at("spec.size") }, true).or_else(|| {
            sleep(Duration::from_millis(700));
            None
        })
    }

    /// Correct: its last write comes on a slow timer, or at once after a restart.
    fn finish_late(&mut self, widget: &Value) -> Option<()> {
        self.make("early")?;
        if !self.inherited && widget.at("status.done").is_null() {
            sleep(Duration::from_millis(900));
        }
        self.report(widget, object! { "done" => true }, true)
    }

    /// Flaw: it cannot start while its own lock exists.
    fn choke_on_leftovers(&mut self, widget: &Value) -> Option<()> {
        if widget.at("status.ready").is_null() {
            assert!(self.fixed || self.get(&format!("{MAPS}/lock")).is_none(), "the lock is taken");
            self.make("lock")?;
        }
        self.report(widget, object! { "ready" => true }, false)
    }

    /// Correct: it works only while it is the leader, and a Lease that is held takes for ever to expire.
    fn take_the_lease(&mut self) -> Option<()> {
        let path = "/apis/coordination.k8s.io/v1/namespaces/default/leases/leader";
        let mut lease = self.get(path).unwrap_or(object! { "metadata" => object! { "name" => "leader" } });
        lease.at("spec.holderIdentity").is_empty().then_some(())?;
        lease["spec"].set("holderIdentity", std::process::id().to_string());
        self.send(&Request::new("PUT", path).with_body("application/json", lease), 200).map(drop)
    }

    fn send(&mut self, request: &Request, also_fine: u16) -> Option<Value> {
        let response = self.client.send(request).ok()?;
        (response.code < 300 || response.code == also_fine).then_some(response.body)
    }

    fn get(&mut self, path: &str) -> Option<Value> {
        self.send(&Request::new("GET", path), 200)
    }

    fn make(&mut self, name: &str) -> Option<()> {
        let map = object! { "metadata" => object! { "name" => name } };
        self.send(&Request::new("POST", MAPS).with_body("application/json", map), 409).map(drop)
    }

    fn report(&mut self, widget: &Value, status: Value, locked: bool) -> Option<()> {
        self.patch(widget, "/status", object! { "status" => status }, locked)
    }

    fn patch(&mut self, widget: &Value, subresource: &str, mut patch: Value, locked: bool) -> Option<()> {
        if locked {
            patch["metadata"].set("resourceVersion", widget.resource_version());
        }
        let path = format!("{WIDGETS}/{}{subresource}", widget.name());
        self.send(&Request::new("PATCH", path).with_body("merge", patch), 404).map(drop)
    }
}

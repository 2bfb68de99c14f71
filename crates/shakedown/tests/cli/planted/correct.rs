//! Controllers with no bug. Each comment says what might be taken for one.

use std::sync::atomic::Ordering;
use std::thread::sleep;
use std::time::Duration;

use shakedown_objects::{Value, json, object, yaml};
use shakedown_parity::Request;

use super::kit::{Event, Kit, LATEST, MAPS, PODS, WIDGETS, now};

const SERVICES: &str = "/api/v1/namespaces/default/services";
const LEASES: &str = "/apis/coordination.k8s.io/v1/namespaces/default/leases";

pub fn report_ready(kit: &mut Kit, widget: &Value) -> Option<()> {
    if widget.at("status.ready").is_null() {
        kit.report(widget, object! { "ready" => true }, true)
    } else {
        Some(())
    }
}

/// What it leaves depends on which sizes it got to see.
pub fn remember_sizes(kit: &mut Kit, widget: &Value) -> Option<()> {
    kit.make(&format!("size-{}", widget.at("spec.size")))
}

/// Its Service has another address in each run, and its ports in another order after a restart.
pub fn expose(kit: &mut Kit, widget: &Value) -> Option<()> {
    let mut ports =
        vec![object! { "name" => "web", "port" => 80 }, object! { "name" => "admin", "port" => 90 }];
    ports.rotate_left(usize::from(kit.is_new));
    let service = |name: &str| object! { "metadata" => object! { "name" => name }, "spec" => object! { "ports" => Value::from_iter(ports.clone()) } };
    if widget.at("status.ready").is_null() {
        kit.create(SERVICES, service("kept"))?;
        kit.create(SERVICES, service("scratch"))?;
        report_ready(kit, widget)?;
    }
    kit.delete(SERVICES, "scratch")
}

/// A step about gadgets cannot be taken before it has acted.
pub fn define_gadgets(kit: &mut Kit) -> Option<()> {
    let widgets = std::fs::read_to_string("widgets.yaml").unwrap();
    let gadgets = yaml::parse(&widgets.replace("widget", "gadget").replace("Widget", "Gadget")).unwrap();
    kit.create("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", gadgets)
}

/// It is slow to retry.
pub fn sulk_after_conflicts(kit: &mut Kit, widget: &Value) -> Option<()> {
    kit.report(widget, object! { "size" => widget.at("spec.size") }, true).or_else(|| {
        sleep(Duration::from_millis(700));
        None
    })
}

/// After a failure it keeps to its pause of five minutes, whatever happens meanwhile.
pub fn keep_to_the_pause(kit: &mut Kit, widget: &Value) -> Option<()> {
    report_ready(kit, widget).or_else(|| {
        sleep(Duration::from_secs(300));
        None
    })
}

pub fn obey_retry_after(kit: &mut Kit, widget: &Value) -> Option<()> {
    let reported = report_ready(kit, widget);
    if kit.last_code == 429 {
        sleep(Duration::from_secs(1));
    }
    reported
}

/// It deletes a healthy pod, since the second must start after the first.
pub fn restart_together(kit: &mut Kit) -> Option<()> {
    if kit.get(PODS, "first")?.is_null() && kit.get(PODS, "second")?.is_set() {
        return kit.delete(PODS, "second");
    }
    ["first", "second"].into_iter().try_for_each(|name| match kit.get(PODS, name)?.is_null() {
        true => kit.make_pod(name),
        false => Some(()),
    })
}

/// Its last writes come on a slow timer, or at once after a restart.
pub fn finish_late(kit: &mut Kit, widget: &Value) -> Option<()> {
    if widget.at("status.done").is_null() {
        kit.make("early")?;
        if !kit.is_new {
            sleep(Duration::from_millis(900));
        }
        kit.report(widget, object! { "done" => true }, true)?;
    }
    kit.delete(MAPS, "early")
}

/// It makes its map again when it hears of its deletion, and has no resync.
pub fn keep_a_map(kit: &mut Kit) -> Option<()> {
    if kit.get(MAPS, "kept")?.is_null() { kit.make("kept") } else { Some(()) }
}

/// It removes a field with no precondition, whatever others have set it to. A baseline run shows that only once.
pub fn undo_drift(kit: &mut Kit, widget: &Value) -> Option<()> {
    let mut patch = object! {};
    patch["spec"]["colour"] = Value::Null;
    if widget.at("spec.colour").is_null() { Some(()) } else { kit.patch(widget, "", patch, false) }
}

/// All that earns advice but polling.
pub fn keep_bad_habits(kit: &mut Kit, widget: &Value) -> Option<()> {
    if widget.at("status.ready").is_null() {
        kit.make("scratch")?;
        kit.delete(MAPS, "scratch")?;
    }
    kit.list(MAPS)?;
    kit.list(MAPS)?;
    kit.report(widget, object! { "ready" => true }, false)
}

/// It is never silent while it waits for a widget.
pub fn poll(kit: &mut Kit) {
    while kit.get(WIDGETS, "a").is_none_or(|widget| widget.is_null()) {
        sleep(Duration::from_millis(20));
    }
}

fn store_the_lock(kit: &mut Kit, path: &str, mut lock: Value) -> Option<Value> {
    let request = match lock.name() {
        "" => Request::new("POST", path),
        name => Request::new("PUT", format!("{path}/{name}")),
    };
    lock["metadata"].set("name", "leader");
    kit.send(&request.with_body("application/json", lock), 200)
}

/// Returns once it is the leader, and keeps its lock from then on. As in client-go, a lock that has not changed for
/// 15 s has expired. With `RENEW_WITHIN` it ends, as fabric8 does, when a renewal is later than so many seconds.
pub fn become_the_leader(kit: &mut Kit, is_a_lease: bool) {
    const RECORD: &str = "control-plane.alpha.kubernetes.io/leader";
    const RETRY: Duration = Duration::from_secs(2);
    let (mut seen, mut renewals) = ((Value::Null, now()), 0);
    let mut hold = move |kit: &mut Kit| {
        let (path, me) = (if is_a_lease { LEASES } else { MAPS }, std::process::id().to_string());
        let mut lock = kit.get(path, "leader")?;
        let annotation =
            json::parse(lock["metadata"]["annotations"][RECORD].text().as_bytes()).unwrap_or_default();
        let record = if is_a_lease { lock["spec"].clone() } else { annotation };
        if record != seen.0 {
            seen = (record.clone(), now());
        }
        (["", &me].contains(&record["holderIdentity"].text()) || now() > seen.1 + 15).then_some(())?;
        renewals += 1;
        let record = object! { "holderIdentity" => me, "leaseTransitions" => renewals };
        match is_a_lease {
            true => lock.set("spec", record),
            false => lock["metadata"]["annotations"].set(RECORD, record.to_string()),
        }
        store_the_lock(kit, path, lock)
    };
    while hold(kit).is_none() {
        sleep(RETRY);
    }
    let limit = std::env::var("RENEW_WITHIN").map_or(i64::MAX, |seconds| seconds.parse().unwrap());
    std::thread::spawn(move || {
        let mut kit = Kit::new();
        loop {
            let renewed_at = now();
            sleep(RETRY);
            if now() - renewed_at > limit || hold(&mut kit).is_none() {
                eprintln!("leader election lost");
                std::process::exit(1);
            }
        }
    });
}

/// Counts up to the widget's size under a lock, and panics if the server breaks a promise, across restarts too.
/// With `TOO_STRICT` it also demands what is not promised: that a cache filled at the start is up to date.
pub fn count_and_audit(kit: &mut Kit, widget: &Value) -> Option<()> {
    let notebook = std::env::temp_dir().join("version");
    let noted: u64 = std::fs::read_to_string(&notebook).map_or(0, |text| text.parse().unwrap_or(0));
    LATEST.fetch_max(noted, Ordering::SeqCst);
    kit.list(MAPS)?;
    if kit.is_new && noted > 0 && std::env::var("TOO_STRICT").is_ok() {
        assert!(!kit.cached(WIDGETS).is_empty(), "the cache went back");
    }
    std::fs::write(&notebook, LATEST.load(Ordering::SeqCst).to_string()).unwrap();

    let count = widget.at("status.count").int();
    if count >= widget.at("spec.size").int() {
        return Some(());
    }
    kit.make(&format!("count-{count}"))?;
    let reported =
        kit.report(widget, object! { "count" => count + 1, "on" => widget.resource_version() }, true);
    if kit.last_code == 409 {
        let now = kit.get(WIDGETS, widget.name())?;
        assert_ne!(now.resource_version(), widget.resource_version(), "a conflict had no change behind it");
    }
    reported
}

/// A new count was built on the version just before it.
pub fn audit_event(Event { before, after, is_inferred }: &Event) -> bool {
    if !is_inferred && after.at("status.count").int() > before.at("status.count").int() {
        assert_eq!(after.at("status.on"), before.resource_version(), "a precondition was passed over");
    }
    true
}

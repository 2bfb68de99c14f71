//! Planted bugs that no order of requests shows. They need a bad day. Each comment says what is wrong.

use shakedown_objects::{Value, list, object};
use shakedown_parity::Request;

use super::correct::report_ready;
use super::kit::{Kit, MAPS, PODS, WIDGETS, now};

pub const SHOP_WIDGETS: &str = "/apis/example.com/v1/namespaces/shop/widgets";
const SHOP_MAPS: &str = "/api/v1/namespaces/shop/configmaps";

fn keep_the_child(kit: &mut Kit) -> Option<()> {
    if kit.get(MAPS, "child-a")?.is_null() { kit.make("child-a") } else { Some(()) }
}

/// It gives up after twenty failures.
pub fn try_twenty_times(kit: &mut Kit, widget: &Value) -> Option<()> {
    report_ready(kit, widget).or((kit.failures > 20 && !kit.fixed).then_some(()))
}

/// A 400 or a 403 is taken to be final, though a quota and a webhook may say otherwise a moment later.
pub fn take_no_for_an_answer(kit: &mut Kit, widget: &Value) -> Option<()> {
    if keep_the_child(kit).is_none() {
        return ([400, 403].contains(&kit.last_code) && !kit.fixed).then_some(());
    }
    report_ready(kit, widget)
}

/// The flaw is in its informer, which stops at an error event.
pub fn report_the_size(kit: &mut Kit, widget: &Value) -> Option<()> {
    let size = widget.at("spec.size");
    if widget.at("status.size") == size {
        Some(())
    } else {
        kit.report(widget, object! { "size" => size }, true)
    }
}

/// As it starts, it takes a child of some age for a leftover.
pub fn clear_out_at_the_start(kit: &mut Kit, widget: &Value) -> Option<()> {
    let made = kit.get(MAPS, "child-a")?.at("metadata.creationTimestamp").text().parse::<jiff::Timestamp>();
    if kit.is_new && !kit.fixed && made.is_ok_and(|made| now() - made.as_second() > 240) {
        kit.delete(MAPS, "child-a")?;
    }
    keep_a_child(kit, widget)
}

/// The flaw is that it does not watch the child.
pub fn keep_a_child(kit: &mut Kit, widget: &Value) -> Option<()> {
    keep_the_child(kit)?;
    report_ready(kit, widget)
}

/// A child with any label that it has not given it is replaced.
pub fn insist_on_its_labels(kit: &mut Kit, widget: &Value) -> Option<()> {
    if !kit.fixed && !kit.get(MAPS, "child-a")?.labels().is_empty() {
        kit.delete(MAPS, "child-a")?;
    }
    keep_a_child(kit, widget)
}

fn keep_a_pod(kit: &mut Kit, widget: &Value, name: &str, clears_a_failure: bool) -> Option<Value> {
    let pod = kit.get(PODS, name)?;
    if pod.is_null() {
        let owner = object! {
            "apiVersion" => widget.api_version(), "kind" => "Widget", "name" => widget.name(), "uid" => widget.uid(), "controller" => true,
        };
        let spec = object! { "containers" => list![object! { "name" => "main", "image" => "server" }] };
        kit.create(PODS, object! { "metadata" => object! { "name" => name, "ownerReferences" => list![owner] }, "spec" => spec })?;
    } else if clears_a_failure && pod.at("status.phase") == "Failed" {
        kit.delete(PODS, name)?;
    }
    Some(pod)
}

/// A pod that exists is taken to run, though its kubelet may have left it as Failed.
pub fn count_a_failed_pod(kit: &mut Kit, widget: &Value) -> Option<()> {
    if widget.is_being_deleted() { Some(()) } else { keep_a_pod(kit, widget, "server", kit.fixed).map(drop) }
}

/// A pod on a lost node has the phase Running for ever, and so stays the primary.
pub fn trust_the_phase(kit: &mut Kit, widget: &Value) -> Option<()> {
    if widget.is_being_deleted() {
        return Some(());
    }
    let pods = [keep_a_pod(kit, widget, "db-0", true)?, keep_a_pod(kit, widget, "db-1", true)?];
    let is_fit = |pod: &&Value| match kit.fixed {
        true => pod.condition("Ready")["status"] == "True" && !pod.is_being_deleted(),
        false => pod.at("status.phase") == "Running",
    };
    let primary = pods.iter().find(is_fit).map_or("none", Value::name);
    if widget.at("status.primary") == primary {
        return Some(());
    }
    kit.report(widget, object! { "primary" => primary }, true)
}

/// It cleans up only after a widget that it has seen for itself.
pub fn clean_up_from_memory(kit: &mut Kit) -> Option<()> {
    if kit.get(WIDGETS, "a")?.is_set() {
        kit.remembers = true;
        keep_the_child(kit)?;
        let widget = kit.get(WIDGETS, "a")?;
        return if widget.is_null() { None } else { report_ready(kit, &widget) };
    }
    if kit.remembers || kit.fixed { kit.delete(MAPS, "child-a") } else { Some(()) }
}

/// Its finalizer leaves a note in the widget's namespace, which refuses that while it is being deleted.
pub fn leave_a_note(kit: &mut Kit) -> Option<()> {
    let widget = kit.get(SHOP_WIDGETS, "a")?;
    let is_held = widget.has_finalizer("example.com/note");
    if widget.is_null() || is_held != widget.is_being_deleted() {
        return Some(());
    }
    let note = object! { "metadata" => object! { "name" => "note" } };
    if is_held && kit.create(SHOP_MAPS, note).is_none() && !(kit.fixed && kit.last_code == 403) {
        return None;
    }
    let finalizers = if is_held { list![] } else { list!["example.com/note"] };
    let patch = object! { "metadata" => object! { "finalizers" => finalizers } };
    kit.send(&Request::new("PATCH", format!("{SHOP_WIDGETS}/a")).with_body("merge", patch), 404).map(drop)
}

/// It counts on a webhook that may fail without stopping the write.
pub fn count_on_the_webhook(kit: &mut Kit, widget: &Value) -> Option<()> {
    keep_the_child(kit)?;
    if kit.fixed && kit.get(MAPS, "child-a")?.labels()["admitted"].is_null() {
        let patch = object! { "metadata" => object! { "labels" => object! { "admitted" => "yes" } } };
        kit.send(&Request::new("PATCH", format!("{MAPS}/child-a")).with_body("merge", patch), 404)?;
    }
    report_ready(kit, widget)
}

//! The planted bugs. Each comment says what is wrong.

use std::thread::{sleep, spawn};
use std::time::Duration;

use shakedown_objects::{Value, object};
use tokio::signal::unix::{SignalKind, signal};

use super::correct::report_ready;
use super::kit::{Event, Kit, MAPS, PODS, WIDGETS, now};

fn is_a_child(map: &Value) -> bool {
    map.name().starts_with("child-")
}

/// With a generated name unless it is fixed.
fn make_a_child(kit: &mut Kit) -> Option<()> {
    match kit.fixed {
        true => kit.make("child-a"),
        false => kit.create(MAPS, object! { "metadata" => object! { "generateName" => "child-" } }),
    }
}

/// That the second map is still owed is kept only in memory.
pub fn make_a_pair(kit: &mut Kit, widget: &Value) -> Option<()> {
    kit.remembers |= kit.fixed || kit.get(MAPS, "left")?.is_null();
    if kit.remembers {
        kit.make("left")?;
        kit.make("right")?;
    }
    kit.remembers = false;
    report_ready(kit, widget)
}

/// The map that is looked for comes last, except once something has failed.
pub fn make_a_pair_backwards_after_failures(kit: &mut Kit, widget: &Value) -> Option<()> {
    if kit.failures > 0 && !kit.fixed {
        return make_a_pair(kit, widget);
    }
    if kit.get(MAPS, "left")?.is_null() {
        kit.make("right")?;
        kit.make("left")?;
    }
    report_ready(kit, widget)
}

/// A request is cleared with no precondition, and takes a newer one with it.
pub fn serve_requests(kit: &mut Kit, widget: &Value) -> Option<()> {
    let wanted = widget.at("spec.request");
    if wanted.is_null() {
        return Some(());
    }
    if widget.at("status.served") != wanted {
        return kit.report(widget, object! { "served" => wanted }, true);
    }
    let mut patch = object! {};
    patch["spec"]["request"] = Value::Null;
    kit.patch(widget, "", patch, kit.fixed)
}

/// Two controllers rewrite one list with no precondition. It goes unseen because one is slow.
pub fn sign(kit: &mut Kit, widget: &Value, name: &str, pause: Duration) -> Option<()> {
    if widget.at("status.signed").is_empty() {
        sleep(pause);
    }
    let widget = kit.get(WIDGETS, widget.name())?;
    let mut signers: Vec<&str> = widget.at("status.signed").texts().collect();
    if signers.contains(&name) {
        return Some(());
    }
    signers.push(name);
    signers.sort();
    kit.report(&widget, object! { "signed" => signers.into_iter().collect::<Value>() }, kit.fixed)
}

/// Only the cache is asked whether the child exists.
pub fn trust_the_cache(kit: &mut Kit) -> Option<()> {
    if kit.cached(MAPS).iter().any(is_a_child) { Some(()) } else { make_a_child(kit) }
}

/// A deletion that only a list reveals wakes nobody.
pub fn unless_inferred(kit: &Kit, event: &Event) -> bool {
    kit.fixed || !(event.is_inferred && event.after.is_null())
}

/// Keeps a map for each widget. The flaw is in the events that it heeds.
pub fn mirror_widgets(kit: &mut Kit) -> Option<()> {
    match (kit.get(WIDGETS, "a")?.is_null(), kit.get(MAPS, "child-a")?.is_null()) {
        (false, true) => kit.make("child-a"),
        (true, false) => kit.delete(MAPS, "child-a"),
        _ => Some(()),
    }
}

/// The cache's word is taken that a map's widget has gone.
pub fn delete_orphans(kit: &mut Kit) -> Option<()> {
    if kit.fixed || !kit.cached(WIDGETS).is_empty() {
        return mirror_widgets(kit);
    }
    kit.delete(MAPS, "child-a")
}

/// On its way out it removes what its successor takes for granted.
pub fn tidy_up_on_termination(fixed: bool) {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let mut termination = runtime.block_on(async { signal(SignalKind::terminate()) }).unwrap();
    spawn(move || {
        runtime.block_on(termination.recv());
        if !fixed {
            Kit::new().delete(MAPS, "child-a");
        }
        std::process::exit(0)
    });
}

pub fn make_once(kit: &mut Kit, widget: &Value) -> Option<()> {
    if widget.at("status.ready").is_null() {
        kit.make("child-a")?;
    }
    report_ready(kit, widget)
}

/// An error from the server is taken for success.
pub fn swallow_errors(kit: &mut Kit, widget: &Value) -> Option<()> {
    if widget.at("status.ready").is_null() && kit.make("child-a").is_none() && kit.fixed {
        return None;
    }
    report_ready(kit, widget)
}

/// The same bug, behind a dry run whose failures are heeded.
pub fn rehearse_and_swallow_errors(kit: &mut Kit, widget: &Value) -> Option<()> {
    if widget.at("status.ready").is_null() {
        kit.create(&format!("{MAPS}?dryRun=All"), object! { "metadata" => object! { "name" => "child-a" } })?;
    }
    swallow_errors(kit, widget)
}

/// A conflict is left to the event that must follow, though only new generations are heeded.
pub fn swallow_conflicts(kit: &mut Kit, widget: &Value) -> Option<()> {
    report_ready(kit, widget).or((kit.last_code == 409 && !kit.fixed).then_some(()))
}

/// A write that fails is not tried again until something else happens.
pub fn drop_the_retry(kit: &mut Kit, widget: &Value) -> Option<()> {
    report_ready(kit, widget).or((!kit.fixed).then_some(()))
}

/// A create that seems to have failed is sent again.
pub fn retry_a_create(kit: &mut Kit) -> Option<()> {
    if !kit.list(MAPS)?.iter().any(is_a_child) {
        while make_a_child(kit).is_none() {}
    }
    Some(())
}

/// Nothing is taken to make the child meanwhile: no other leader, and no create of its own that has timed out.
pub fn check_then_create(kit: &mut Kit) -> Option<()> {
    if kit.list(MAPS)?.iter().any(is_a_child) { Some(()) } else { make_a_child(kit) }
}

/// No precondition keeps the phase that follows a cached one from landing on a later one.
pub fn step_through_phases(kit: &mut Kit) -> Option<()> {
    let Some(widget) = &kit.cached(WIDGETS).pop() else { return Some(()) };
    match widget.at("status.phase").text() {
        "" => kit.report(widget, object! { "phase" => "Starting" }, kit.fixed),
        "Starting" => kit.report(widget, object! { "phase" => "Done" }, kit.fixed),
        _ => Some(()),
    }
    // The event of whatever it has lost to is on its way.
    .or((kit.last_code == 409).then_some(()))
}

/// A pod that was made once is taken to stay.
pub fn start_a_pod(kit: &mut Kit, widget: &Value) -> Option<()> {
    if (kit.fixed || widget.at("status.ready").is_null()) && kit.get(PODS, "server")?.is_null() {
        kit.make_pod("server")?;
    }
    report_ready(kit, widget)
}

/// It cannot start while its own lock exists.
pub fn choke_on_leftovers(kit: &mut Kit, widget: &Value) -> Option<()> {
    if widget.at("status.ready").is_null() {
        if !kit.fixed && !kit.remembers && !kit.get(MAPS, "lock")?.is_null() {
            eprintln!("the lock is taken");
            std::process::exit(1);
        }
        kit.remembers = true;
        kit.make("lock")?;
    }
    report_ready(kit, widget)
}

/// The path for errors panics. It recovers and retries, so the cluster never shows it.
pub fn panic_and_recover(kit: &mut Kit, widget: &Value) -> Option<()> {
    let (reported, fixed) = (report_ready(kit, widget), kit.fixed);
    std::panic::catch_unwind(|| assert!(fixed || reported.is_some(), "no answer to look into")).ok()?;
    reported
}

/// After a restart it finds a stamp that is not its own, and the one that it then writes is wrong too.
pub fn stamp_for_ever(kit: &mut Kit, widget: &Value) -> Option<()> {
    let stamp = widget.at("status.stamp").int();
    kit.remembers |= kit.is_new && stamp > 0 && !kit.fixed;
    if stamp == 0 || kit.remembers {
        kit.report(widget, object! { "stamp" => stamp + 1 }, true)
    } else {
        Some(())
    }
}

/// It copies a map that it does not watch, so the copy is as old as its last reconcile.
pub fn copy_unwatched(kit: &mut Kit, widget: &Value) -> Option<()> {
    let source = kit.get(MAPS, "source")?;
    let turns = widget.at("status.turns").int() + 1;
    kit.report(widget, object! { "copy" => source.at("data.colour"), "turns" => turns }, true)
}

/// It never succeeds, and backs off as controller-runtime does.
pub fn fail_for_ever(kit: &mut Kit, widget: &Value) -> Option<()> {
    report_ready(kit, widget)?;
    if kit.fixed {
        return Some(());
    }
    match std::env::var("REFUSED") {
        Ok(path) if path.starts_with('/') => _ = kit.list(&path),
        Ok(_) => _ = kit.make("Not a name"),
        Err(_) => {
            kit.failures += 1;
            if std::env::var("COUNTS_TRIES").is_ok() {
                let tries = object! { "annotations" => object! { "tries" => kit.failures.to_string() } };
                kit.patch(widget, "", object! { "metadata" => tries }, false)?;
            }
            eprintln!("\x1b[31mERROR\x1b[0m attempt {} failed: unknown unit d", kit.failures);
        }
    }
    sleep(Duration::from_millis(5 << kit.failures.min(10)));
    None
}

/// Like client-go, it only finds out by a list that an object has gone, and takes what it is given then for the object.
pub fn choke_on_a_tombstone(kit: &Kit, event: &Event) -> bool {
    assert!(kit.fixed || !(event.is_inferred && event.after.is_null()), "a tombstone is no widget");
    true
}

/// The renewal is scheduled only as a token is issued, so a process that finds a good one schedules nothing.
pub fn renew_a_token(kit: &mut Kit, widget: &Value) -> Option<()> {
    let left = widget.at("status.expires").int() - 1200 - now();
    if left <= 0 {
        kit.report(widget, object! { "expires" => now() + 3600 }, true)?;
        kit.requeue(Duration::from_secs(2400));
    } else if kit.fixed && now() >= kit.busy_until {
        kit.busy_until = now() + left;
        kit.requeue(Duration::from_secs(left as u64));
    }
    Some(())
}

/// It waits five minutes for its cache to show the child, and then takes the cache's word that there is none.
pub fn expect_a_child(kit: &mut Kit) -> Option<()> {
    if now() < kit.busy_until || kit.cached(MAPS).iter().any(is_a_child) {
        return Some(());
    }
    make_a_child(kit)?;
    kit.busy_until = now() + 299;
    kit.requeue(Duration::from_secs(300));
    Some(())
}

/// It waits for its pod to turn ready, and so must first have seen it not ready.
pub fn watch_a_pod_start(kit: &mut Kit, widget: &Value) -> Option<()> {
    if kit.get(PODS, "server")?.is_null() {
        kit.make_pod("server")?;
    }
    let is_ready = kit.get(PODS, "server")?.condition("Ready")["status"] == "True";
    kit.remembers |= !is_ready || kit.fixed;
    if is_ready && kit.remembers { report_ready(kit, widget) } else { Some(()) }
}

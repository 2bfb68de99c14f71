//! Small controllers of widgets. The `flawed` and `fair_weather` ones have a planted bug, which `FIXED=1` cures. The `correct` ones
//! are so in ways that a careless hunter would take for bugs.

mod archive;
pub mod bugs;
mod correct;
mod fair_weather;
mod flawed;
mod kit;
pub mod resident;
mod tailors;
mod talkers;
pub mod unruly;
mod webhook;

use std::time::Duration;

use kit::{Event, Kit, MAPS, PODS, WIDGETS};
use shakedown_objects::Value;
use shakedown_parity::Request;

pub const VARIABLE: &str = "PLANTED";

pub fn run(name: &str) -> ! {
    match name {
        "archive" => archive::serve(),
        "greeter" => talkers::greet(),
        "caller" => talkers::call_and_print(),
        _ => {}
    }
    let mut kit = Kit::new();
    match name {
        "narcissist" => talkers::look_at_its_pod(&mut kit),
        "leader" | "usurper" | "veteran" => correct::become_the_leader(&mut kit, name != "veteran"),
        "quitter" => flawed::tidy_up_on_termination(kit.fixed),
        "admitter" | "injector" => webhook::serve(),
        "settler" => {
            while kit.make("settings").is_none() {}
            webhook::serve();
        }
        "resident" => resident::move_in(),
        "poller" => correct::poll(&mut kit),
        "glutton" => unruly::gorge(&mut kit),
        "hoarder" => unruly::hoard_connections(&mut kit),
        "impostor" => unruly::pose_as_the_user(&mut kit),
        _ => {}
    }
    // A second cache of the same resource, which lists first.
    if name == "tidy" {
        Kit::new().send(&Request::new("GET", format!("{WIDGETS}?resourceVersion=0")), 200);
    }
    kit.stops_at_an_error = name == "listener" && !kit.fixed;
    kit.inform(if name == "echoer" { MAPS } else { WIDGETS });
    match name {
        "fatalist" | "sexton" | "pedant" | "janitor" | "injector" | "shredder" => kit.inform(MAPS),
        "landlord" if kit.fixed => kit.inform(MAPS),
        "optimist" | "monarchist" => kit.inform(PODS),
        "notary" => kit.inform(fair_weather::SHOP_WIDGETS),
        "twins" | "sweeper" | "mender" | "auditor" | "expecter" => kit.inform(MAPS),
        "copier" if kit.fixed => kit.inform(MAPS),
        "keeper" | "gang" | "spectator" => kit.inform(PODS),
        "resyncer" => kit.requeue(Duration::from_hours(10)),
        "blabber" => kit.inform(unruly::SECRETS),
        _ => {}
    }
    let matters = |kit: &Kit, event: &Event| match name {
        "sweeper" => flawed::unless_inferred(kit, event),
        "mourner" => flawed::choke_on_a_tombstone(kit, event),
        "copier" => {
            event.after.kind() != "Widget"
                || event.before["status"] == event.after["status"]
                || event.is_inferred
        }
        "hasty" => event.before.at("metadata.generation") != event.after.at("metadata.generation"),
        "twins" => event.after.kind() == "Widget",
        "mender" => event.after.name() != "kube-root-ca.crt",
        "auditor" => correct::audit_event(event),
        _ => true,
    };
    kit.work(matters, |kit| match name {
        "sweeper" => flawed::mirror_widgets(kit),
        "shredder" => archive::shred_abandoned_texts(kit),
        "phases" => flawed::step_through_phases(kit),
        "janitor" => fair_weather::clean_up_from_memory(kit),
        "notary" => fair_weather::leave_a_note(kit),
        "echoer" => tailors::echo_maps(kit),
        "tidy" => flawed::delete_orphans(kit),
        _ => kit.list(WIDGETS)?.iter().try_for_each(|widget| reconcile(name, kit, widget)),
    })
}

fn reconcile(name: &str, kit: &mut Kit, widget: &Value) -> Option<()> {
    match name {
        "clerk" => archive::file_a_memo(kit, widget),
        "pair" => flawed::make_a_pair(kit, widget),
        "nervous" => flawed::make_a_pair_backwards_after_failures(kit, widget),
        "requests" => flawed::serve_requests(kit, widget),
        "hare" => flawed::sign(kit, widget, name, Duration::ZERO),
        "tortoise" => flawed::sign(kit, widget, name, Duration::from_secs(5)),
        "twins" => flawed::trust_the_cache(kit),
        "quitter" => flawed::make_once(kit, widget),
        "careless" => flawed::swallow_errors(kit, widget),
        "cautious" => flawed::rehearse_and_swallow_errors(kit, widget),
        "hasty" => flawed::swallow_conflicts(kit, widget),
        "renewer" => flawed::renew_a_token(kit, widget),
        "expecter" => flawed::expect_a_child(kit),
        "spectator" => flawed::watch_a_pod_start(kit, widget),
        "forgetful" | "resyncer" => flawed::drop_the_retry(kit, widget),
        "insistent" => flawed::retry_a_create(kit),
        "usurper" | "checker" => flawed::check_then_create(kit),
        "copier" => flawed::copy_unwatched(kit, widget),
        "groaner" => flawed::fail_for_ever(kit, widget),
        "keeper" => flawed::start_a_pod(kit, widget),
        "fragile" => flawed::choke_on_leftovers(kit, widget),
        "jumpy" => flawed::panic_and_recover(kit, widget),
        "stamper" => flawed::stamp_for_ever(kit, widget),
        "impatient" => fair_weather::try_twenty_times(kit, widget),
        "fatalist" => fair_weather::take_no_for_an_answer(kit, widget),
        "listener" => fair_weather::report_the_size(kit, widget),
        "sexton" => fair_weather::clear_out_at_the_start(kit, widget),
        "landlord" => fair_weather::keep_a_child(kit, widget),
        "pedant" => fair_weather::insist_on_its_labels(kit, widget),
        "optimist" => fair_weather::count_a_failed_pod(kit, widget),
        "monarchist" => fair_weather::trust_the_phase(kit, widget),
        "injector" => fair_weather::count_on_the_webhook(kit, widget),
        "clinger" | "litterer" | "grudger" | "rigid" | "brittle" | "scribe" | "swallower" => {
            tailors::tailor(kit, widget, name)
        }
        "deployer" => tailors::deploy(kit, widget),
        "choosy" => tailors::be_choosy(kit, widget),
        "dialler" => tailors::dial_a_pod(kit, widget),
        "drainer" => tailors::drain_first(kit, widget),
        "founder" => tailors::define_and_serve(kit, widget),
        "sizes" => correct::remember_sizes(kit, widget),
        "steady" | "mourner" | "leader" | "veteran" | "poller" | "admitter" | "settler" | "resident" => {
            correct::report_ready(kit, widget)
        }
        "definer" => correct::define_gadgets(kit),
        "exposer" => correct::expose(kit, widget),
        "gang" => correct::restart_together(kit),
        "obedient" => correct::obey_retry_after(kit, widget),
        "stickler" => correct::keep_to_the_pause(kit, widget),
        "sulker" => correct::sulk_after_conflicts(kit, widget),
        "dawdler" => correct::finish_late(kit, widget),
        "mender" => correct::keep_a_map(kit),
        "enforcer" => correct::undo_drift(kit, widget),
        "sloven" => correct::keep_bad_habits(kit, widget),
        "auditor" => correct::count_and_audit(kit, widget),
        "blabber" => unruly::spill_secrets(kit),
        "messenger" => talkers::tell_both(kit, widget),
        "idle" | "narcissist" | "glutton" | "hoarder" | "impostor" => Some(()),
        _ => panic!("no controller is called {name}"),
    }
}

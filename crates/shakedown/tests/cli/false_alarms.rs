//! Correct controllers earn advice at most, however odd they look.

use shakedown_objects::Value;

use crate::hunting::{assert_clean, crashes_left, with};
use crate::planted::bugs::READY;
use crate::support::{Project, tests};

fn habits(scenario: &Value) -> Vec<&str> {
    scenario["advice"].items().iter().map(|advice| advice["habit"].text()).collect()
}

tests! {
    /// The auditor asserts the guarantees from the client's side, under seeded plans of up to three faults.
    fn no_plan_breaks_the_guarantees_of_kubernetes() {
        let steps = "steps: [apply: widget.yaml, {patch: Widget/a, merge: {spec: {size: 2}}}]";
        let project = Project::with(&["auditor"], steps);
        let hunt = project.shakedown("hunt scenario.yaml --seed 7 --skip spec-change --runs 240 --budget 10m --format json").expect(0);
        for name in ["early step", "lag", "gap", "crash", "rewind", "error", "lost reply", "late write", "pair", "restart",
            "broken watch", "refusal", "outage", "drift", "foreign metadata", "deletion"] {
            assert!(hunt.json()["scenarios"][0]["coverage"][name]["tried"].int() > 0, "{}", hunt.stderr);
        }
        let project = Project::with(&["auditor"], &with(&["rewind"], steps));
        let too_strict = project.command("hunt scenario.yaml --first --depth 1").env("TOO_STRICT", "1").output().unwrap();
        assert!(String::from_utf8_lossy(&too_strict.stdout).contains("the cache went back"), "{too_strict:?}");
    }

    fn what_is_ignored_or_switched_off_is_no_finding() {
        for (controller, fault, rest) in [
            ("pair", "crash", "ignore: [ConfigMap]"),
            ("pair", "crash", "checks: {end-state: false}"),
            ("tidy", "rewind", "checks: {extra-delete: false}"),
            ("phases", "rewind", "checks: {lost-update: false}"),
            ("phases", "rewind", "ignore: [Widget.status.phase]"),
            ("jumpy", "error", "checks: {exit: false}"),
        ] {
            let scenario = with(&[fault], &format!("{rest}\nsteps: [apply: widget.yaml]"));
            assert_clean(&Project::with(&[controller], &scenario), &fault.replace('-', " "));
        }
    }

    fn a_step_that_was_superseded_need_leave_no_trace() {
        let resize = |size| format!("{{patch: Widget/a, merge: {{spec: {{size: {size}}}}}}}");
        let steps = format!("steps: [apply: widget.yaml, {}, {}, delete: Widget/a]", resize(2), resize(3));
        assert_clean(&Project::with(&["sizes"], &with(&["hold", "early-step", "gap"], &steps)), "early step");
    }

    fn a_controller_asleep_on_a_retry_timer_gets_its_time() {
        let steps = "steps: [apply: widget.yaml, {patch: Widget/a, merge: {spec: {size: 2}}}]";
        assert_clean(&Project::with(&["sulker"], &with(&["hold", "early-step"], steps)), "early step");
    }

    fn the_pause_that_a_429_asks_for_uses_up_no_patience() {
        assert_clean(&Project::with(&["obedient"], &with(&["error"], READY)), "error");
    }

    fn a_killed_leader_is_succeeded_when_its_lease_expires() {
        assert_clean(&Project::with(&["leader"], &with(&["crash"], READY)), "crash");
        assert_clean(&Project::with(&["leader*2"], &with(&["crash", "pause"], READY)), "pause");
    }

    fn a_lock_in_a_config_map_counts_as_a_lease() {
        let scenario = assert_clean(&Project::with(&["veteran*2"], &with(&["crash", "pause"], READY)), "pause");
        assert!(scenario["masks"].is_empty() && habits(&scenario).is_empty(), "{scenario}");
        assert_eq!(crashes_left(&Project::with(&["veteran"], READY)), crashes_left(&Project::with(&["leader"], READY)));
    }

    fn neither_the_address_of_a_service_nor_the_order_of_its_ports_is_a_finding() {
        let scenario = assert_clean(&Project::with(&["exposer"], &with(&["crash"], READY)), "crash");
        assert_eq!(scenario["coverage"]["crash"]["missed"].int(), 0, "{scenario}");
    }

    fn a_blind_write_that_fresh_data_would_repeat_loses_no_update() {
        let paint = |colour| format!("{{patch: Widget/a, merge: {{spec: {{colour: {colour}}}}}}}");
        let steps = format!("steps: [apply: widget.yaml, {}, {}]", paint("red"), paint("blue"));
        assert_clean(&Project::with(&["enforcer"], &with(&["hold", "early-step", "late-write"], &steps)), "early step");
    }

    fn a_gap_that_hides_the_life_of_a_child_earns_only_advice() {
        let steps = "steps: [apply: widget.yaml, wait: \"get('cm', 'kept') != null\", delete: ConfigMap/kept]";
        let scenario = assert_clean(&Project::with(&["mender"], &with(&["gap", "early-step"], steps)), "gap");
        assert!(habits(&scenario).contains(&"needs-resync"), "{scenario}");
    }

    fn a_retry_that_is_five_minutes_away_is_no_finding() {
        assert_clean(&Project::with(&["stickler"], &with(&["error"], READY)), "error");
    }

    fn a_group_may_be_restarted_after_an_eviction() {
        let scenario = with(&["eviction"], "checks: {end-state: false}\nsteps: [apply: widget.yaml]");
        assert_clean(&Project::with(&["gang"], &scenario), "eviction");
    }

    fn bad_habits_earn_advice_and_no_finding() {
        let scenario = with(&["lag"], READY);
        let sloven = assert_clean(&Project::with(&["sloven"], &scenario), "lag");
        assert_eq!(habits(&sloven), ["no-op-write", "repeated-list", "unguarded-delete", "unguarded-status"]);
        let poller = assert_clean(&Project::with(&["poller"], &scenario), "lag");
        assert!(habits(&poller).contains(&"polling"), "{poller}");
    }

    fn work_that_comes_sooner_after_a_restart_is_no_finding() {
        assert_clean(&Project::with(&["dawdler"], &with(&["crash"], "steps: [apply: widget.yaml]")), "crash");
    }
}

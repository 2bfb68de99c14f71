//! Each planted bug with its scenario: the same table serves the tests and the benchmark.

use shakedown_hunt::fault_keys;

pub struct Bug {
    pub name: &'static str,
    pub controllers: &'static [&'static str],
    /// Its steps and rules.
    pub scenario: &'static str,
    pub check: &'static str,
    /// The faults that it takes. The finding is named after the first.
    pub needs: &'static [&'static str],
    /// Those that hold the first within them, as a rewind holds a crash.
    pub overlaps: &'static [&'static str],
    /// A part of the report.
    pub told: &'static str,
    /// The page that its finding names.
    pub page: &'static str,
}

pub const READY: &str = "steps: [apply: widget.yaml, wait: \"get('Widget', 'a').status.ready\"]";
const APPLY: &str = "steps: [apply: widget.yaml]";

pub const REQUESTS: &str = "
steps:
  - apply: {apiVersion: example.com/v1, kind: Widget, metadata: {name: a}, spec: {request: one}}
  - wait: get('Widget', 'a').status.served == 'one'
  - patch: Widget/a
    merge: {spec: {request: two}}
always:
  - name: only a served request is cleared
    each: Widget
    rule: has(self.spec.request) || !has(oldSelf.spec.request) || oldSelf.spec.request == self.status.served
";

pub const ALL: &[Bug] = &[
    Bug {
        name: "a_newer_request_is_cleared",
        controllers: &["requests"],
        scenario: REQUESTS,
        check: "only a served request is cleared",
        needs: &["early-step"],
        overlaps: &[],
        told: "✗ requests  Widget/a: removes spec.request",
        page: "lost-update",
    },
    Bug {
        name: "two_controllers_erase_each_other",
        controllers: &["hare", "tortoise"],
        scenario: APPLY,
        check: "lost-update",
        needs: &["hold"],
        overlaps: &[],
        told: "hare undoes tortoise's change of Widget/a",
        page: "lost-update",
    },
    Bug {
        name: "a_stale_cache_makes_twins",
        controllers: &["twins"],
        scenario: "steps: [apply: widget.yaml, wait: \"objects('cm').exists(m, m.metadata.name.startsWith('child'))\", {patch: Widget/a, merge: {spec: {size: 2}}}]",
        check: "end-state",
        needs: &["lag", "early-step"],
        overlaps: &["gap", "rewind", "lost-reply", "late-write"],
        told: "hears nothing of configmaps",
        page: "stale-cache",
    },
    Bug {
        name: "a_deletion_is_missed",
        controllers: &["sweeper"],
        scenario: "steps: [apply: widget.yaml, wait: \"get('cm', 'child-a') != null\", delete: Widget/a]",
        check: "end-state",
        needs: &["gap"],
        overlaps: &[],
        told: "its watch has expired",
        page: "missed-event",
    },
    Bug {
        name: "half_a_pair_is_made",
        controllers: &["pair"],
        scenario: READY,
        check: "end-state",
        needs: &["crash"],
        overlaps: &["rewind"],
        told: "ConfigMap/right is missing\n    it stays that way, even after a forced reconcile",
        page: "interrupted-steps",
    },
    Bug {
        name: "a_rollout_takes_the_child",
        controllers: &["quitter"],
        scenario: READY,
        check: "extra-delete",
        needs: &["crash"],
        overlaps: &[],
        told: "gets SIGTERM",
        page: "interrupted-steps",
    },
    Bug {
        name: "a_living_child_is_deleted",
        controllers: &["tidy"],
        scenario: APPLY,
        check: "extra-delete",
        needs: &["rewind"],
        overlaps: &[],
        told: "lists widgets as they were in step 1, before the patch of widgets a",
        page: "stale-cache",
    },
    Bug {
        name: "an_error_is_swallowed",
        controllers: &["careless"],
        scenario: READY,
        check: "end-state",
        needs: &["error"],
        overlaps: &[],
        told: "for its create of configmaps child-a",
        page: "dropped-retry",
    },
    Bug {
        name: "a_conflict_is_swallowed",
        controllers: &["hasty"],
        scenario: READY,
        check: "stuck",
        needs: &["error"],
        overlaps: &[],
        told: "is refused (409)",
        page: "dropped-retry",
    },
    Bug {
        name: "a_retry_is_dropped",
        controllers: &["forgetful"],
        scenario: READY,
        check: "stuck",
        needs: &["error"],
        overlaps: &[],
        told: "it recovers only with a forced reconcile",
        page: "dropped-retry",
    },
    Bug {
        name: "a_create_is_sent_twice",
        controllers: &["insistent"],
        scenario: APPLY,
        check: "end-state",
        needs: &["lost-reply"],
        overlaps: &["late-write"],
        told: "there are 2 of ConfigMap/child-*",
        page: "interrupted-steps",
    },
    Bug {
        name: "a_phase_goes_back",
        controllers: &["phases"],
        scenario: APPLY,
        check: "lost-update",
        needs: &["rewind"],
        overlaps: &[],
        told: "phases undoes its own change",
        page: "lost-update",
    },
    Bug {
        name: "a_create_lands_after_its_retry",
        controllers: &["checker"],
        scenario: APPLY,
        check: "end-state",
        needs: &["late-write"],
        overlaps: &[],
        told: "reach etcd after all",
        page: "interrupted-steps",
    },
    Bug {
        name: "a_pod_is_taken_to_stay",
        controllers: &["keeper"],
        scenario: READY,
        check: "end-state",
        needs: &["eviction"],
        overlaps: &[],
        told: "Pod/server is missing",
        page: "missed-event",
    },
    Bug {
        name: "two_leaders_make_twins",
        controllers: &["usurper*2"],
        scenario: APPLY,
        check: "end-state",
        needs: &["pause"],
        overlaps: &["late-write"],
        told: "wakes, and goes on as if it were the leader",
        page: "two-leaders",
    },
    Bug {
        name: "a_restart_never_succeeds",
        controllers: &["fragile"],
        scenario: READY,
        check: "exit",
        needs: &["crash"],
        overlaps: &["rewind"],
        told: "keeps exiting by itself\n    the lock is taken",
        page: "interrupted-steps",
    },
    Bug {
        name: "a_panic_is_recovered",
        controllers: &["jumpy"],
        scenario: READY,
        check: "exit",
        needs: &["error"],
        overlaps: &["lost-reply", "late-write"],
        told: "no answer to look into",
        page: "dropped-retry",
    },
    Bug {
        name: "a_restart_starts_a_loop",
        controllers: &["stamper"],
        scenario: APPLY,
        check: "hot-loop",
        needs: &["crash"],
        overlaps: &["rewind"],
        told: "stamper never stops writing",
        page: "interrupted-steps",
    },
    Bug {
        name: "a_renewal_is_forgotten",
        controllers: &["renewer"],
        scenario: "horizon: 4h\nsteps: [apply: widget.yaml]",
        check: "periodic-work",
        needs: &["crash"],
        overlaps: &["rewind", "lost-reply", "late-write"],
        told: "in a baseline run it moves a time stamp of Widget/a every 4",
        page: "interrupted-steps",
    },
    Bug {
        name: "a_cache_lags_for_longer_than_it_is_waited_for",
        controllers: &["expecter"],
        scenario: APPLY,
        check: "end-state",
        needs: &["lag"],
        overlaps: &["rewind", "lost-reply", "late-write"],
        told: "later)",
        page: "stale-cache",
    },
    Bug {
        name: "a_pod_is_ready_before_it_is_seen_to_start",
        controllers: &["spectator"],
        scenario: READY,
        check: "stuck",
        needs: &["fast-pod"],
        overlaps: &["hold", "early-step", "lag", "gap", "crash", "rewind", "late-write", "eviction"],
        told: "has its pods start and stop at once",
        page: "missed-event",
    },
];

/// It takes an error and then a crash.
pub const PAIR: Bug = Bug {
    name: "half_a_pair_is_made_after_an_error",
    controllers: &["nervous"],
    scenario: READY,
    check: "end-state",
    needs: &["error", "crash"],
    overlaps: &[],
    told: "is killed",
    page: "interrupted-steps",
};

/// The scenario's key that turns all other faults off.
pub fn only(wanted: impl Fn(&str) -> bool) -> String {
    let entries: Vec<String> = fault_keys().map(|name| format!("{name}: {}", wanted(&name))).collect();
    format!("disturbances: {{{}}}", entries.join(", "))
}

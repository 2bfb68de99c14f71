//! Faults that a step asks for, and what is not held against a controller after a bad day.

use shakedown_objects::Value;

use crate::hunting::{assert_clean, with};
use crate::planted::bugs::READY;
use crate::support::{Project, tests};

const IS_READY: &str = "wait: \"get('Widget', 'a').status.ready\"";
const IS_NOT_READY: &str = "wait: \"!has(get('Widget', 'a').status)\"";

fn primary_is(pod: &str) -> String {
    format!("wait: \"get('Widget', 'a').status.primary == '{pod}'\"")
}

/// Gives the project, for another look.
#[track_caller]
fn assert_passes(controller: &str, steps: &str) -> Project {
    let project = Project::with(&[controller], &format!("horizon: 20m\nsteps: [{steps}]"));
    project.shakedown("FIXED run scenario.yaml").expect(0);
    project
}

fn mentions(list: &Value, part: &str) -> bool {
    list.items().iter().any(|item| item.to_string().contains(part))
}

tests! {
    fn a_step_keeps_a_controller_from_working_until_the_fault_is_over() {
        for fault in ["{outage: all}", "{outage: Widget}", "{denial: ConfigMap}", "{quota: cm}", "{outage: watches}", "{stop: fatalist}"] {
            assert_passes("fatalist", &format!("fault: {fault}, apply: widget.yaml, sleep: 3m, {IS_NOT_READY}, fault: over, {IS_READY}"));
        }
    }

    fn a_step_shows_a_bug_with_no_hunt() {
        let project = assert_passes("impatient", &format!("fault: {{outage: Widget}}, apply: widget.yaml, fault: over, {IS_READY}"));
        assert!(project.shakedown("run scenario.yaml").expect(2).stderr.contains("this wait did not come true"));
        let project = assert_passes("listener", "fault: {watches: error}, apply: widget.yaml, wait: \"get('Widget', 'a').status.size == 1\"");
        project.shakedown("run scenario.yaml").expect(2);
    }

    fn a_leader_that_an_outage_has_cost_its_lease_starts_again() {
        let steps = format!("fault: {{outage: all}}, apply: widget.yaml, fault: over, {IS_READY}");
        let told = assert_passes("leader", &steps).shakedown("run scenario.yaml -v").expect(0).stderr;
        assert_eq!(told.matches("ends by itself").count(), 1, "{told}");
        assert_clean(&Project::with(&["leader"], &with(&["outage"], READY)), "outage");
    }

    fn a_step_takes_a_pod_or_its_node_away_and_gives_it_back() {
        let (first, second) = (primary_is("db-0"), primary_is("db-1"));
        for fault in ["{pod: {name: db-0, trouble: unready}}", "{lose-node: Pod/db-0}"] {
            assert_passes("monarchist", &format!("apply: widget.yaml, {first}, fault: {fault}, {second}, fault: over, {first}"));
        }
        let pending = "fault: {pod: {name: db-0, trouble: pending}}";
        assert_passes("monarchist", &format!("{pending}, apply: widget.yaml, sleep: 3m, {second}, fault: over, {first}"));
        let has_moved = "wait: \"get('Pod', 'db-0').spec.nodeName != 'node-1'\"";
        assert_passes("monarchist", &format!("apply: widget.yaml, fault: {{drain: node-1}}, {has_moved}"));
    }

    fn a_step_holds_a_deletion_up() {
        let (is_held, has_gone) = ("wait: \"get('Widget', 'a') != null\"", "wait: \"get('Widget', 'a') == null\"");
        let delete = "fault: {finalizer: Widget/a}, fault: {delete-in-foreground: Widget/a}";
        assert_passes("steady", &format!("apply: widget.yaml, {delete}, sleep: 3m, {is_held}, fault: over, {has_gone}"));
    }

    fn a_step_takes_webhooks_down_or_slows_them() {
        for (webhooks, is_admitted) in [("down", false), ("11s", false), ("8s", true)] {
            let admitted = format!("wait: \"has(get('cm', 'child-a').metadata.labels) == {is_admitted}\"");
            let steps = format!("horizon: 20m\nsteps: [fault: {{webhooks: {webhooks}}}, apply: widget.yaml, {IS_READY}, {admitted}]");
            Project::with(&["injector+webhook"], &steps).shakedown("run scenario.yaml").expect(0);
        }
    }

    fn a_fault_that_cannot_be_is_a_mistake_in_its_step() {
        for (fault, error) in [
            ("{stop: stedy}", "there is no controller `stedy`; did you mean `steady`?"),
            ("{outage: Secrte}", "unknown kind `Secrte`; did you mean `Secret`?"),
            ("{webhooks: soon}", "`webhooks` is `down` or a delay"),
            ("{finalizer: a}", "`a` is not Kind/name"),
            ("{lose-node: Pod/web}", "there is no Pod/web"),
            ("{lose-node: node-9}", "node-9"),
            ("{outtage: all}", "outtage"),
        ] {
            let run = Project::with(&["steady"], &format!("steps: [fault: {fault}]")).shakedown("run scenario.yaml").expect(2);
            assert!(run.stderr.contains("scenario.yaml:5") && run.stderr.contains(error), "{}", run.stderr);
        }
    }

    fn a_hunt_does_not_start_a_controller_that_a_step_has_stopped() {
        let steps = format!("steps: [fault: {{stop: steady}}, apply: widget.yaml, fault: over, {IS_READY}]");
        assert_clean(&Project::with(&["steady"], &with(&["restart"], &steps)), "restart");
    }

    fn a_pod_that_is_to_stay_pending_must_come() {
        let project = Project::with(&["steady"], "steps: [fault: {pod: {name: typo-*, trouble: pending}}, fault: over]");
        assert!(project.shakedown("run scenario.yaml").expect(2).stderr.contains("no pod has started"));
    }

    fn drift_of_what_is_ignored_by_comparisons_still_ends_the_run() {
        let steps = "steps: [apply: widget.yaml, {patch: Widget/a, merge: {spec: {size: 2}}}, wait: \"get('cm', 'child-a') != null\"]";
        assert_clean(&Project::with(&["quitter"], &with(&["drift"], &format!("ignore: [ConfigMap]\n{steps}"))), "drift");
    }

    fn a_child_that_is_never_restored_earns_advice() {
        let steps = "steps: [apply: widget.yaml, wait: \"get('cm', 'child-a') != null\"]";
        let scenario = assert_clean(&Project::with(&["quitter"], &with(&["drift"], steps)), "drift");
        assert!(mentions(&scenario["advice"], "no controller restores a ConfigMap that someone else has deleted"), "{scenario}");
    }

    /// No controller can have two ready pods while one of their names is taken on a lost node.
    fn what_a_lost_node_makes_impossible_is_not_owed() {
        let both = "size(objects('Pod').filter(pod, condition(pod, 'Ready') == 'True')) == 2";
        let rule = "{each: Pod, rule: \"condition(self, 'Ready') == 'True' || condition(oldSelf, 'Ready') != 'True'\"}";
        let rest = format!("steps: [apply: widget.yaml, wait: \"{both}\"]\nalways: [{rule}]");
        let scenario = assert_clean(&Project::with(&["monarchist"], &with(&["node-loss"], &rest)), "node loss");
        for reason in ["while a node is away", "a rule that a fault breaks by itself"] {
            assert!(mentions(&scenario["tolerated"], reason), "{scenario}");
        }
    }

    fn an_object_that_is_protected_from_any_deletion_need_not_go() {
        let widget = "{apiVersion: example.com/v1, kind: Widget, metadata: {name: a, finalizers: [example.com/keep]}}";
        let project = Project::with(&["steady"], &with(&["deletion"], &format!("steps: [apply: {widget}]")));
        let scenario = assert_clean(&project, "deletion");
        assert!(mentions(&scenario["tolerated"], "also stays after an ordinary deletion"), "{scenario}");
    }
}

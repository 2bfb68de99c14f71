//! A hunt changes the spec by itself, and knows what a controller may and may not make of that.

use shakedown_objects::Value;

use crate::hunting::{assert_clean, hunt_singles, with};
use crate::support::{Project, tests};

const FIELDS: &str = "properties: {size: {type: integer}, extra: {type: boolean}, \
    labels: {type: object, additionalProperties: {type: string}}}";
const STEPS: &str = "steps:
  - apply: {apiVersion: example.com/v1, kind: Widget, metadata: {name: a}, spec: {size: 1, labels: {team: red}}}
  - wait: get('Widget', 'a').status.phase == 'Ready'";

fn project(controller: &str, faults: &[&str], required: &str) -> Project {
    let project = Project::with(&[controller], &with(faults, STEPS));
    let schema =
        format!("properties: {{spec: {{type: object, required: [{required}], {FIELDS}}}}}, x-kubernetes");
    project.write("widgets.yaml", project.read("widgets.yaml").replace("x-kubernetes", &schema));
    project
}

/// The hunt has that one finding, which replays, and the corrected controller has none. Gives the hunt of that.
#[track_caller]
fn assert_found(controller: &str, id: &str, told: &str) -> Value {
    let project = project(controller, &["spec-change"], "size");
    let hunt = project.shakedown("hunt scenario.yaml --budget 10m --format json").expect(1);
    let findings = hunt.json()["findings"].clone();
    assert!(matches!(findings.items(), [only] if only["id"].text().starts_with(id)), "{}", hunt.stderr);
    assert!(hunt.stderr.contains(told), "{}", hunt.stderr);
    assert_eq!(findings[0]["disturbances"].to_string(), r#"["spec change"]"#);
    let replay = project.shakedown(&format!("replay {} --times 2 --format json", findings[0]["file"].text()));
    assert_eq!(replay.expect(1).json()["reproduced"].int(), 2);
    project.shakedown("FIXED hunt scenario.yaml --budget 10m --format json").expect(0).json()["scenarios"][0]
        .clone()
}

#[track_caller]
fn assert_mentions(list: &Value, part: &str) {
    assert!(list.to_string().contains(part), "no `{part}` in {list}");
}

tests! {
    fn a_key_that_stays_in_a_child_is_one_finding_and_the_summary_names_the_fields() {
        let twin = assert_found("clinger", "unapplied-change ConfigMap/child-* data", "ConfigMap/child-a: data.");
        let fields = Vec::from_iter(twin["changed_fields"]["Widget"].texts());
        assert_eq!(fields, ["spec.extra", "spec.labels", "spec.labels.team", "spec.size"]);
    }

    fn a_child_must_go_with_its_switch_and_a_generated_password_may_stay() {
        assert_found("litterer", "unapplied-change ConfigMap/extra extra", "ConfigMap/extra exists, but not before the change");
    }

    fn a_controller_must_recover_once_a_bad_value_is_put_right() {
        assert_found("grudger", "unapplied-change Widget/* phase", r#"status.phase is "Invalid" for good"#);
    }

    fn a_controller_may_decline_a_change_and_may_not_be_refused_for_ever() {
        let twin = assert_found("rigid", "unapplied-change of rigid", "update configmaps child-a → 422");
        assert_mentions(&twin["tolerated"], "may decline a change");
    }

    fn a_panic_without_an_optional_field_is_a_finding_unless_the_schema_requires_nothing() {
        assert_found("brittle", "exit of brittle", "has the user remove spec.labels of Widget/a");
        assert_mentions(&assert_clean(&project("brittle", &["spec-change"], ""), "spec change")["advice"], "nothing-required");
    }

    fn a_kind_whose_changes_are_never_followed_earns_advice() {
        let project = project("scribe", &["spec-change"], "size");
        project.write("widgets.yaml", project.read("widgets.yaml").replace("extra: {type: boolean}, ", ""));
        assert_mentions(&assert_clean(&project, "spec change")["advice"], "write-once-spec");
    }

    fn a_change_may_wait_for_a_program_that_the_scenario_lacks() {
        let project = project("drainer", &["spec-change"], "size");
        project.write("scenario.yaml", project.read("scenario.yaml") + "\nnetwork: private\n");
        assert_mentions(&assert_clean(&project, "spec change")["tolerated"], "does not answer");
    }

    fn a_default_of_the_servers_need_not_follow_a_change() {
        assert_clean(&project("deployer", &["spec-change"], "size"), "spec change");
    }

    fn a_spec_change_combines_with_a_fault() {
        let project = project("swallower", &["spec-change", "error"], "size");
        hunt_singles(&project).expect(0);
        let hunt = project.shakedown("hunt scenario.yaml --first --budget 10m --format json").expect(1);
        assert_eq!(hunt.json()["findings"][0]["disturbances"].to_string(), r#"["spec change","error"]"#, "{}", hunt.stderr);
    }
}

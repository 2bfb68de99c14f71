use kube::api::Patch;
use serde_json::json;
use shakedown::Verb;
use shakedown_guard::{
    Closed, Gate, HasConditions, Observation, StatusError, patch_status, patch_status_condition,
    set_condition,
};

use crate::widgets::{NAME, Spec, Widget, Widgets, writers};

fn tested(holds: bool, generation: Option<i64>) -> Observation {
    Observation::new("Tested", holds, "Ran").generation(generation)
}

#[test]
fn it_opens_only_for_a_true_condition_of_this_generation_and_content() {
    const GENERATION: &str = "Tested has not been reported for the current generation";
    const CONTENT: &str = "Tested has not been reported for the current content";
    let other = Observation::new("Other", true, "Ran").generation(Some(2));
    let unknown = Observation::unknown("Tested", "Pending").generation(Some(2));
    for (generation, observation, judged, closed) in [
        (Some(2), tested(true, Some(2)), Some("new"), None),
        (Some(2), other, Some("new"), Some("Tested has not been reported yet")),
        (Some(2), tested(false, Some(2)), Some("new"), Some("Tested is False: Ran")),
        (Some(2), unknown, Some("new"), Some("Tested is Unknown: Pending")),
        (Some(2), tested(true, Some(1)), Some("new"), Some(GENERATION)),
        (Some(2), tested(true, Some(3)), Some("new"), Some(GENERATION)),
        (None, tested(true, None), Some("new"), Some(GENERATION)),
        (Some(2), tested(true, Some(2)), Some("old"), Some(CONTENT)),
        (Some(2), tested(true, Some(2)), None, Some(CONTENT)),
    ] {
        let mut widget = Widget::new(NAME, Spec { size: 1 });
        widget.metadata.generation = generation;
        set_condition(widget.conditions_mut(), observation);
        let gate = Gate::new("Tested", &widget).content(judged, "new").content(Some("same"), "same");
        let answer = gate.check(widget.conditions_mut());
        assert_eq!(answer.err().map(|why| why.to_string()).as_deref(), closed, "{widget:?} {judged:?}");
    }
}

#[tokio::test]
async fn a_spec_change_between_the_check_and_the_write_stops_the_transition() {
    let widgets = Widgets::start().await;
    let ship = || {
        patch_status(&widgets.writer, NAME, |widget| {
            Gate::new("Tested", widget).check(widget.conditions_mut())?;
            widget.status.get_or_insert_default().count = Some(widget.spec.size);
            Ok(())
        })
    };
    patch_status_condition(&widgets.rival, NAME, tested(true, Some(1))).await.unwrap();
    let hold = widgets.cluster.hold(writers(Verb::Patch));
    let (outcome, ()) = tokio::join!(ship(), async {
        let _held = hold.arrived().await.unwrap();
        let grow = Patch::Merge(json!({"spec": {"size": 2}}));
        widgets.rival.patch(NAME, &Default::default(), &grow).await.unwrap();
    });
    let Err(StatusError::Mutate(cause)) = outcome else { panic!("{outcome:?}") };
    assert!(matches!(cause.downcast_ref(), Some(Closed::OtherGeneration { .. })), "{cause}");
    assert_eq!(widgets.stored().await.status.unwrap().count, None);

    patch_status_condition(&widgets.rival, NAME, tested(true, Some(2))).await.unwrap();
    assert_eq!(ship().await.unwrap().status.unwrap().count, Some(2));
}

use futures::future::join_all;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{Condition, Time};
use k8s_openapi::jiff::Timestamp;
use shakedown::Verb;
use shakedown_guard::{Observation, patch_status_condition, set_condition, sync_condition};

use crate::widgets::{NAME, Widgets, writers};

fn time(second: i64) -> Time {
    Time(Timestamp::from_second(second).unwrap())
}

fn ready(status: &str, reason: &str, message: &str, generation: i64, second: i64) -> Condition {
    Condition {
        type_: "Ready".into(),
        status: status.into(),
        reason: reason.into(),
        message: message.into(),
        observed_generation: Some(generation),
        last_transition_time: time(second),
    }
}

#[tokio::test]
async fn the_time_moves_only_with_the_status_and_alone_is_no_change() {
    let widgets = Widgets::start().await;
    for (given, stored_second, patches) in [
        (ready("False", "A", "a", 1, 10), 10, 1),
        (ready("True", "A", "a", 1, 20), 20, 2),
        (ready("True", "B", "a", 1, 30), 20, 3),
        (ready("True", "B", "b", 1, 40), 20, 4),
        (ready("True", "B", "b", 2, 50), 20, 5),
        (ready("True", "B", "b", 2, 60), 20, 5),
    ] {
        patch_status_condition(&widgets.writer, NAME, given.clone()).await.unwrap();
        let expected = Condition { last_transition_time: time(stored_second), ..given };
        assert_eq!(widgets.stored().await.status.unwrap().conditions, [expected]);
        assert_eq!(widgets.reads_and_patches().1, patches);
    }
}

#[test]
fn a_transition_with_no_time_given_is_now() {
    let began = Timestamp::now();
    let mut conditions = vec![ready("True", "A", "a", 1, 10)];
    set_condition(&mut conditions, Observation::unknown("Ready", "Lost"));
    set_condition(&mut conditions, Observation::new("New", false, "Starting"));
    assert_eq!(conditions.iter().map(|found| &found.status).collect::<Vec<_>>(), ["Unknown", "False"]);
    assert!(conditions.iter().all(|found| found.last_transition_time.0 >= began));
}

#[test]
fn sync_adds_updates_and_removes_only_its_own_type() {
    let other = |status| Condition { type_: "Other".into(), ..ready(status, "A", "a", 1, 10) };
    let mut to = vec![other("True")];
    for own in [Some(ready("False", "A", "a", 1, 10)), Some(ready("True", "B", "b", 2, 20)), None] {
        let from: Vec<_> = own.clone().into_iter().chain([other("False")]).collect();
        sync_condition(&from, &mut to, "Ready");
        assert_eq!(to, [other("True")].into_iter().chain(own).collect::<Vec<_>>());
    }
}

#[tokio::test]
async fn thirty_writers_that_read_one_version_all_persist() {
    let widgets = Widgets::start().await;
    let before = widgets.stored().await;
    let types: Vec<_> = (10..40).map(|number| format!("Writer{number}")).collect();
    let holds: Vec<_> = types.iter().map(|_| widgets.cluster.hold(writers(Verb::Patch))).collect();
    let writes = join_all(types.iter().map(async |type_| {
        let observation = Observation::new(type_, true, "Set");
        while let Err(error) = patch_status_condition(&widgets.writer, NAME, observation.clone()).await {
            assert!(error.is_conflict(), "{error:?}");
        }
    }));
    tokio::join!(writes, async {
        drop(join_all(holds.into_iter().map(async |hold| hold.arrived().await.unwrap())).await);
    });

    let after = widgets.stored().await;
    let mut stored: Vec<_> = after.status.unwrap().conditions.into_iter().map(|found| found.type_).collect();
    stored.sort();
    assert_eq!(stored, types);
    assert_eq!((after.spec, after.metadata.generation), (before.spec, before.metadata.generation));
}

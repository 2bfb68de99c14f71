use std::time::{Duration, Instant};

use kube::ResourceExt;
use shakedown::Verb;
use shakedown_guard::{MutateError, Observation, StatusError, patch_status, patch_status_condition};

use crate::widgets::{NAME, Widget, Widgets, writers};

fn count_up(widget: &mut Widget) -> Result<(), MutateError> {
    *widget.status.get_or_insert_default().count.get_or_insert(0) += 1;
    Ok(())
}

#[tokio::test]
async fn a_write_between_read_and_patch_costs_one_retry_and_both_survive() {
    let widgets = Widgets::start().await;
    let hold = widgets.cluster.hold(writers(Verb::Patch));
    let mut runs = 0;
    let write = patch_status(&widgets.writer, NAME, |widget| {
        runs += 1;
        shakedown_guard::set_condition(
            &mut widget.status.get_or_insert_default().conditions,
            Observation::new("Mine", true, "Set"),
        );
        Ok(())
    });
    let (returned, ()) = tokio::join!(write, async {
        let _held = hold.arrived().await.unwrap();
        patch_status_condition(&widgets.rival, NAME, Observation::new("Theirs", true, "Set")).await.unwrap();
    });

    let stored = widgets.stored().await;
    assert_eq!(returned.unwrap().resource_version(), stored.resource_version());
    let types: Vec<_> = stored.status.unwrap().conditions.into_iter().map(|found| found.type_).collect();
    assert_eq!(types, ["Theirs", "Mine"]);
    assert_eq!((runs, widgets.reads_and_patches()), (2, (2, 2)));
}

#[tokio::test]
async fn four_conflicts_end_in_a_conflict_error() {
    let widgets = Widgets::start().await;
    let holds: Vec<_> = (0..4).map(|_| widgets.cluster.hold(writers(Verb::Patch))).collect();
    let began = Instant::now();
    let (outcome, ()) = tokio::join!(patch_status(&widgets.writer, NAME, count_up), async {
        for hold in holds {
            let _held = hold.arrived().await.unwrap();
            patch_status(&widgets.rival, NAME, count_up).await.unwrap();
        }
    });

    assert!(outcome.unwrap_err().is_conflict());
    assert!(began.elapsed() >= Duration::from_millis(10 + 50 + 250));
    assert_eq!(widgets.reads_and_patches(), (4, 4));
    assert_eq!(widgets.stored().await.status.unwrap().count, Some(4));
}

#[tokio::test]
async fn a_missing_object_or_a_bad_mutate_sends_no_patch() {
    let widgets = Widgets::start().await;
    assert!(patch_status(&widgets.writer, "missing", count_up).await.unwrap_err().is_not_found());

    let failing = patch_status(&widgets.writer, NAME, |widget| count_up(widget).and(Err("no luck".into())));
    assert!(matches!(failing.await, Err(StatusError::Mutate(cause)) if cause.to_string() == "no luck"));

    let overreaching = patch_status(&widgets.writer, NAME, |widget| {
        widget.spec.size = 2;
        count_up(widget)
    });
    assert_eq!(overreaching.await.unwrap_err().to_string(), "only the status may be changed, but spec was");
    assert_eq!(widgets.reads_and_patches(), (3, 0));
}

#[tokio::test]
async fn a_server_error_is_returned_after_one_attempt() {
    let widgets = Widgets::start().await;
    widgets.cluster.fail(writers(Verb::Patch), 500);
    let outcome = patch_status(&widgets.writer, NAME, count_up).await;
    assert!(matches!(outcome, Err(StatusError::Patch(kube::Error::Api(status))) if status.code == 500));
    assert_eq!(widgets.reads_and_patches(), (1, 1));
}

#[tokio::test]
async fn an_empty_status_is_not_written_and_a_removed_field_is() {
    let widgets = Widgets::start().await;
    let remove_count = |widget: &mut Widget| {
        widget.status.get_or_insert_default().count = None;
        Ok(())
    };
    assert_eq!(patch_status(&widgets.writer, NAME, remove_count).await.unwrap().status, None);
    assert_eq!(widgets.reads_and_patches(), (1, 0));

    patch_status(&widgets.rival, NAME, count_up).await.unwrap();
    patch_status(&widgets.writer, NAME, remove_count).await.unwrap();
    assert_eq!(widgets.stored().await.status.unwrap_or_default().count, None);
}

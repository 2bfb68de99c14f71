use std::num::NonZero;
use std::time::Duration;

use example_testing::{DEADLINE, interleave};
use kube::runtime::controller::Action;
use packages::{Context, Remedies, Renderer};

use crate::revision::{PUBLISHED, RAW, READY_DRAFT, RENDERED, RENDERING, bucket};
use crate::shop::{OPERATOR, Shop, assert_refused, file_writes, status_writes, without};

#[tokio::test]
async fn case_03_a_push_is_rendered_and_a_request_renders_once() {
    let shop = Shop::idle().await;
    let (draft, context) = (shop.reconciled_draft("shop.bucket.first").await, shop.context(Remedies::ALL));
    draft.push_file("new.yaml", RAW).await.unwrap();
    draft.reconcile(&context).await.unwrap();
    assert_eq!(draft.files().await["new.yaml"], RENDERED);

    // A render writes the status as it begins and as it ends.
    for (token, writes) in [("a", 2), ("a", 0), ("b", 2)] {
        let before = shop.cluster.count(status_writes(&draft));
        draft.request_render(token).await;
        draft.reconcile(&context).await.unwrap();
        assert_eq!(shop.cluster.count(status_writes(&draft)) - before, writes, "{token}");
        assert_eq!(draft.get().await.status.unwrap().observed_render_request.unwrap(), token);
        assert_eq!(draft.summary().await, READY_DRAFT);
    }
}

#[tokio::test]
async fn case_10_a_second_push_during_a_render_is_what_ends_up_rendered() {
    let shop = Shop::running(Remedies::ALL).await;
    let draft = shop.draft("shop.bucket.first").await;
    // As the render begins, and as it is being saved.
    for (writes, region) in [(status_writes(&draft), "africa"), (file_writes(&draft), "america")] {
        let hold = shop.cluster.hold(writes);
        draft.user.push(&bucket("asia")).await.unwrap();
        let held = hold.arrived().await.unwrap();
        draft.user.push(&bucket(region)).await.unwrap();
        held.release();
        draft.rendered().await;
        assert!(draft.files().await["bucket.yaml"].contains(&format!("region: {region}")));
    }
}

#[tokio::test]
async fn case_13_each_render_failure_blocks_publication_until_a_good_push() {
    let shop = Shop::running(without("admission")).await;
    let validator = "pipeline: {validators: [{image: require-labels, configMap: {owner: ''}}]}";
    let failures = [
        ("yaml", "new.yaml", "kind: [", "new.yaml: "),
        ("unknown", "Kptfile", "pipeline: {mutators: [{image: magic}]}", "unknown function"),
        ("function", "Kptfile", validator, "Bucket/bucket: the label owner is missing"),
    ];
    for (package, path, text, cause) in failures {
        let draft = shop.draft(&format!("shop.{package}.first")).await;
        draft.push_file(path, text).await.unwrap();
        assert_refused(draft.publish().await, cause);
        assert_eq!(draft.summary().await, "Draft 0, Rendered=False RenderFailed, Ready=False RenderFailed");
        assert_eq!(draft.files().await[path], text);

        draft.user.push(&bucket("asia")).await.unwrap();
        draft.reaches(PUBLISHED).await;
        assert_eq!(draft.user.approve(DEADLINE).await.unwrap(), 1);
        assert!(draft.files().await["bucket.yaml"].contains("region: asia"));
    }
}

#[tokio::test]
async fn a_request_during_a_render_discards_its_output() {
    let shop = Shop::idle().await;
    let (draft, context) = (shop.reconciled_draft("shop.bucket.first").await, shop.context(Remedies::ALL));
    draft.push_file("new.yaml", RAW).await.unwrap();
    let hold = shop.cluster.hold_reply(status_writes(&draft));
    let next = interleave(draft.reconcile(&context), hold, draft.request_render("a")).await;
    assert_eq!(next.unwrap(), Action::requeue(Duration::ZERO));
    assert_eq!(draft.summary().await, RENDERING);
    assert_eq!(draft.files().await["new.yaml"], RAW);
}

#[tokio::test]
async fn a_render_takes_its_delay_and_one_that_finds_no_room_tries_again_in_two_seconds() {
    const DELAY: Duration = Duration::from_millis(300);
    let shop = Shop::idle().await;
    let renderer = Renderer::new(NonZero::<u16>::MIN, DELAY);
    let context = Context::new(shop.cluster.client_for(OPERATOR), renderer, Remedies::ALL);
    let first = shop.reconciled_draft("shop.bucket.first").await;
    let second = shop.reconciled_draft("shop.bucket.second").await;
    for draft in [&first, &second] {
        draft.push_file("new.yaml", RAW).await.unwrap();
    }

    let (hold, began) = (shop.cluster.hold(file_writes(&first)), std::time::Instant::now());
    let rendered = interleave(first.reconcile(&context), hold, async {
        assert!(began.elapsed() >= DELAY);
        assert_eq!(second.reconcile(&context).await.unwrap(), Action::requeue(Duration::from_secs(2)));
        assert_eq!(second.summary().await, RENDERING);
    })
    .await;
    rendered.unwrap();
    second.reconcile(&context).await.unwrap();
    assert_eq!(second.summary().await, READY_DRAFT);
}

//! Each remedy on its own.

use std::time::Duration;

use example_testing::DEADLINE;
use kube::ResourceExt;
use kube::runtime::controller::Action;
use packages::Remedies;
use packages::api::{Lifecycle, PackageRevision, PackageRevisionResources};
use shakedown::Requests;

use crate::revision::{PUBLISHED, RAW, READY_DRAFT, RENDERED, RENDERING, Revision};
use crate::shop::{OPERATOR, Shop, assert_refused, file_writes, status_writes, without};

const NAME: &str = "shop.bucket.first";

#[tokio::test]
async fn case_06_admission_accepts_a_move_only_after_a_good_render() {
    let shop = Shop::running(without("guard,retry,wait")).await;
    let draft = shop.draft(NAME).await;
    let hold = shop.cluster.hold(status_writes(&draft));
    draft.push_file("new.yaml", RAW).await.unwrap();
    let (held, before) = (hold.arrived().await.unwrap(), draft.get().await);
    assert_refused(draft.user.propose().await, "only a rendered revision can be Proposed: a render is due");
    assert_eq!(draft.get().await.resource_version(), before.resource_version());
    held.release();
    draft.rendered().await;
    draft.user.propose().await.unwrap();

    let broken = shop.draft("shop.bucket.second").await;
    broken.push_file("new.yaml", "kind: [").await.unwrap();
    broken.reaches("Draft 0, Rendered=False RenderFailed, Ready=False RenderFailed").await;
    assert_refused(broken.user.propose().await, "the render failed: new.yaml");
}

#[tokio::test]
async fn case_07_guard_stalls_an_early_approval_until_it_is_withdrawn() {
    let shop = Shop::running(without("admission,retry,wait")).await;
    let draft = shop.draft(NAME).await;
    let stale_cache = shop.cluster.lag(Requests::of::<PackageRevisionResources>().by(OPERATOR));
    // A reconcile that is still under way would read the push live, and render it in time.
    let hold = shop.cluster.hold(status_writes(&draft));
    draft.push_file("new.yaml", RAW).await.unwrap();
    stale_cache.behind().await.unwrap();
    draft.ask_for("Proposed").await.unwrap();
    draft.ask_for("Published").await.unwrap();
    drop(hold);
    draft.reaches(RENDERING).await;
    draft.reconcile(&shop.context(without("admission,retry,wait"))).await.unwrap();
    assert_eq!(draft.summary().await, RENDERING);

    draft.user.reject().await.unwrap();
    draft.reaches(READY_DRAFT).await;
    assert_eq!(draft.files().await["new.yaml"], RENDERED);
}

async fn push_that_meets_two_errors(shop: &Shop, draft: &Revision) {
    shop.cluster.fail(file_writes(draft), 500);
    shop.cluster.fail(file_writes(draft), 500);
    draft.push_file("new.yaml", RAW).await.unwrap();
}

#[tokio::test]
async fn case_08_retry_pauses_for_longer_after_each_error() {
    let shop = Shop::idle().await;
    let (draft, context) = (shop.reconciled_draft(NAME).await, shop.context(without("admission,guard,wait")));
    push_that_meets_two_errors(&shop, &draft).await;
    for pause in [5, 10].map(Duration::from_millis) {
        let error = draft.reconcile(&context).await.unwrap_err();
        assert_eq!(
            packages::retry(draft.get().await.into(), &error, context.clone()),
            Action::requeue(pause)
        );
        assert_eq!(draft.summary().await, RENDERING);
    }
    draft.reconcile(&context).await.unwrap();
    assert_eq!(draft.summary().await, READY_DRAFT);
}

#[tokio::test]
async fn case_08_retry_needs_no_user_and_no_event() {
    let shop = Shop::running(without("admission,guard,wait")).await;
    let draft = shop.draft(NAME).await;
    let _no_events = shop.cluster.lag(Requests::of::<PackageRevision>().by(OPERATOR));
    push_that_meets_two_errors(&shop, &draft).await;
    draft.rendered().await;
    assert_eq!(draft.files().await["new.yaml"], RENDERED);
}

#[tokio::test]
async fn case_08_with_the_flaw_nothing_is_left_to_bring_a_retry() {
    let shop = Shop::idle().await;
    let draft = shop.reconciled_draft(NAME).await;
    let context = shop.context(Remedies::ALL.with_flaw("swallowed-render-error").unwrap());
    let as_when_done = draft.reconcile(&context).await.unwrap();
    push_that_meets_two_errors(&shop, &draft).await;

    // The push brings one reconcile, and its status write a second, which writes nothing and so brings no third.
    assert_eq!(draft.reconcile(&context).await.unwrap(), as_when_done);
    let version = draft.get().await.resource_version();
    assert_eq!(draft.reconcile(&context).await.unwrap(), as_when_done);
    assert_eq!(draft.get().await.resource_version(), version);
    assert_eq!(draft.summary().await, RENDERING);
    assert_eq!(draft.files().await["new.yaml"], RAW);
}

async fn approve_before_the_render_of(text: &str) -> (Shop, Revision, anyhow::Result<u32>) {
    let shop = Shop::running(without("admission,guard,retry")).await;
    let draft = shop.draft(NAME).await;
    let hold = shop.cluster.hold(status_writes(&draft));
    draft.push_file("new.yaml", text).await.unwrap();
    let held = hold.arrived().await.unwrap();
    draft.user.propose().await.unwrap();
    let (approved, ()) = tokio::join!(draft.user.approve(DEADLINE), async {
        draft.once(|revision| revision.spec.lifecycle == Lifecycle::Published).await;
        held.release();
    });
    (shop, draft, approved)
}

#[tokio::test]
async fn case_09_wait_publishes_an_early_approval_after_the_render() {
    let (_shop, draft, approved) = approve_before_the_render_of(RAW).await;
    assert_eq!(approved.unwrap(), 1);
    assert_eq!(draft.summary().await, PUBLISHED);
    assert_eq!(draft.files().await["new.yaml"], RENDERED);
}

#[tokio::test]
async fn case_09_wait_does_not_publish_after_a_failed_render() {
    let (_shop, draft, approved) = approve_before_the_render_of("kind: [").await;
    assert_refused(approved, "the render failed: new.yaml");
    assert_eq!(draft.summary().await, "Draft 0, Rendered=False RenderFailed, Ready=False RenderFailed");
}

use example_testing::{DEADLINE, install, until};
use k8s_openapi::api::admissionregistration::v1::{
    ValidatingAdmissionPolicy, ValidatingAdmissionPolicyBinding,
};
use k8s_openapi::api::core::v1::Namespace;
use kube::{Api, Client, ResourceExt};
use packages::Remedies;
use packages::api::{Files, LATEST_REVISION, PackageRevision};
use serde_json::json;
use shakedown::{Cluster, Requests, Verb};

use crate::revision::{PUBLISHED, RAW, READY_DRAFT, RENDERED, Revision, summary};
use crate::shop::{OPERATOR, Shop, assert_refused, file_writes};

const NAME: &str = "shop.bucket.first";
const PROPOSED: &str = "Proposed 0, Rendered=True Rendered, Ready=True Ready";

#[tokio::test]
async fn case_11_a_push_just_before_the_seal_is_rendered() {
    let shop = Shop::running(Remedies::ALL).await;
    let draft = shop.draft(NAME).await;
    let seal = shop.cluster.hold(file_writes(&draft));
    draft.user.propose().await.unwrap();
    let seal = seal.arrived().await.unwrap();
    draft.push_file("new.yaml", RAW).await.unwrap();
    seal.release();
    draft.reaches(PROPOSED).await;
    assert_eq!(draft.files().await["new.yaml"], RENDERED);
}

#[tokio::test]
async fn case_11_a_push_after_the_seal_is_refused_until_the_proposal_is_rejected() {
    let shop = Shop::running(Remedies::ALL).await;
    let draft = shop.draft(NAME).await;
    let seal = shop.cluster.hold_reply(file_writes(&draft));
    draft.user.propose().await.unwrap();
    let seal = seal.arrived().await.unwrap();
    assert_refused(draft.push_file("new.yaml", RAW).await, "the files are sealed");
    seal.release();
    draft.reaches(PROPOSED).await;
    assert_refused(draft.user.push(&Files::new()).await, "the files are sealed");

    let unseal = shop.cluster.hold(file_writes(&draft));
    draft.user.reject().await.unwrap();
    let unseal = unseal.arrived().await.unwrap();
    assert_eq!(draft.summary().await, "Draft 0, Rendered=True Rendered, Ready=False Pending");
    unseal.release();
    draft.reaches(READY_DRAFT).await;
    draft.push_file("new.yaml", RAW).await.unwrap();
}

/// Pushes, proposes and approves. The operator is restarted while its render is being saved, and after its seal.
async fn publish_a_push(restarts: [bool; 2]) -> (String, Files) {
    let mut shop = Shop::running(Remedies::ALL).await;
    let draft = shop.draft(NAME).await;
    let save = shop.cluster.hold(file_writes(&draft));
    draft.push_file("new.yaml", RAW).await.unwrap();
    let save = save.arrived().await.unwrap();
    if restarts[0] {
        shop.restart(Remedies::ALL).await;
        draft.rendered().await;
    }
    save.release();
    draft.rendered().await;

    let seal = shop.cluster.hold_reply(file_writes(&draft));
    draft.user.propose().await.unwrap();
    let seal = seal.arrived().await.unwrap();
    draft.ask_for("Published").await.unwrap();
    if restarts[1] {
        shop.restart(Remedies::ALL).await;
        draft.reaches(PUBLISHED).await;
    }
    seal.release();
    (summary(&draft.once(is_latest).await), draft.files().await)
}

#[tokio::test]
async fn case_12_a_restart_during_a_render_or_after_the_seal_ends_the_same_as_none() {
    let calm = publish_a_push([false, false]).await;
    assert_eq!((&*calm.0, &*calm.1["new.yaml"]), (PUBLISHED, RENDERED));
    assert_eq!(publish_a_push([true, false]).await, calm);
    assert_eq!(publish_a_push([false, true]).await, calm);
}

fn is_latest(revision: &PackageRevision) -> bool {
    revision.labels()[LATEST_REVISION] == "true"
}

#[tokio::test]
async fn case_14_two_workspaces_approved_together_get_1_and_2() {
    // One has just listed its siblings, for the first or the second time, when the other has a whole reconcile.
    for (slow, fast, earlier_lists) in [("a", "b", 0), ("b", "a", 0), ("a", "b", 1), ("b", "a", 1)] {
        let mut shop = Shop::idle().await;
        let context = shop.context(Remedies::ALL);
        let slow = shop.reconciled_draft(&format!("shop.bucket.{slow}")).await;
        let fast = shop.reconciled_draft(&format!("shop.bucket.{fast}")).await;
        for draft in [&slow, &fast] {
            draft.ask_for("Proposed").await.unwrap();
            draft.ask_for("Published").await.unwrap();
        }
        let lists = Requests::of::<PackageRevision>().by(OPERATOR).verb(Verb::List);
        let holds: Vec<_> = (0..=earlier_lists).map(|_| shop.cluster.hold_reply(lists.clone())).collect();
        let (reconciled, ()) = tokio::join!(slow.reconcile(&context), async {
            for (position, hold) in holds.into_iter().enumerate() {
                let _held = hold.arrived().await.unwrap();
                if position == earlier_lists {
                    fast.reconcile(&context).await.unwrap();
                }
            }
        });
        reconciled.unwrap();

        shop.restart(Remedies::ALL).await;
        let mut numbers = Vec::new();
        for draft in [&slow, &fast] {
            numbers.push(draft.once(|revision| revision.number() > 0).await.number());
        }
        assert!(numbers == [1, 2] || numbers == [2, 1], "{numbers:?}");
        for draft in [&slow, &fast] {
            draft.once(|revision| is_latest(revision) == (revision.number() == 2)).await;
        }
    }
}

async fn with_deletion_policy(mut shop: Shop) -> Shop {
    let (policy, binding) = include_str!("../../deletion-policy.yaml").split_once("---\n").unwrap();
    install::<ValidatingAdmissionPolicy>(&shop.cluster, policy).await;
    install::<ValidatingAdmissionPolicyBinding>(&shop.cluster, binding).await;
    shop.restart(Remedies::ALL).await;
    shop
}

#[tokio::test]
async fn case_15_a_skipped_proposal_a_changed_identity_and_a_published_deletion_are_refused() {
    let shop = with_deletion_policy(Shop::idle().await).await;
    let draft = shop.draft(NAME).await;
    assert_refused(draft.ask_for("Published").await, "the lifecycle cannot change in this way");
    for field in ["repository", "packageName", "workspaceName"] {
        assert_refused(draft.patch(json!({"spec": {field: "other"}})).await, "is immutable");
    }
    let source = json!({"init": null, "copyFrom": {"name": "other"}});
    assert_refused(draft.patch(json!({"spec": {"source": source}})).await, "is immutable");

    draft.publish().await.unwrap();
    let delete = async || draft.revisions.delete(NAME, &Default::default()).await;
    assert_refused(delete().await, "must become DeletionProposed");
    assert_refused(draft.user.reject().await, "the lifecycle cannot change in this way");
    draft.ask_for("DeletionProposed").await.unwrap();
    delete().await.unwrap();
}

#[tokio::test]
async fn a_proposed_deletion_and_a_render_request_leave_content_and_number() {
    let shop = Shop::running(Remedies::ALL).await;
    let published = shop.publish_blueprint().await;
    let files = published.files().await;
    published.request_render("ignored").await;
    published.ask_for("DeletionProposed").await.unwrap();
    published.reaches("DeletionProposed 1, Rendered=True Rendered, Ready=True Ready").await;
    assert_refused(published.user.approve(DEADLINE).await, "its deletion is proposed");
    published.user.reject().await.unwrap();
    assert_eq!(published.reaches(PUBLISHED).await.status.unwrap().observed_render_request, None);
    assert_eq!(published.files().await, files);
}

#[tokio::test]
async fn a_published_revision_goes_with_its_namespace() {
    let shop = with_deletion_policy(Shop::on(Cluster::start().await.unwrap()).await).await;
    install::<Namespace>(&shop.cluster, "{apiVersion: v1, kind: Namespace, metadata: {name: brief}}").await;
    let mut config = shop.cluster.config_for("test");
    config.default_namespace = "brief".into();
    let draft = Revision::create(Client::try_from(config).unwrap(), NAME, json!({"init": {}})).await;
    draft.ready().await;
    draft.publish().await.unwrap();

    let namespaces = Api::<Namespace>::all(shop.cluster.client());
    namespaces.delete("brief", &Default::default()).await.unwrap();
    until(&draft.revisions, NAME, |found: Option<&PackageRevision>| found.is_none()).await;
}

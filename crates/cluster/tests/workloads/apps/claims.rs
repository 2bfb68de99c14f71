//! The retention of a StatefulSet's claims.

use super::stateful_sets::running;
use super::world::{State, World};
use super::{CLAIM, POLICIES, SET};

fn retention(when_scaled: &str, when_deleted: &str) -> String {
    format!(
        "persistentVolumeClaimRetentionPolicy: {{whenScaled: {when_scaled}, whenDeleted: {when_deleted}}}"
    )
}

fn owners<'a>(state: &'a State, claim: &str) -> Vec<&'a str> {
    let references = state.get(CLAIM, claim).at("metadata.ownerReferences").items();
    references.iter().map(|owner| owner["name"].text()).collect()
}

/// Scales a set of two down to one, and then deletes it.
async fn check_retention(world: &World, slot_owners: &[&str], condemned_owners: &[&str]) {
    world.merge("Pod", "web-1", "metadata: {finalizers: [a.io/hold]}").await;
    world.change(SET, "{replicas: 1}").await;
    let state = world.until(|state| state.get("Pod", "web-1").is_being_deleted()).await;
    assert_eq!(owners(&state, "data-web-0"), slot_owners);
    assert_eq!(owners(&state, "data-web-1"), condemned_owners);

    let claims = [("data-web-0", slot_owners), ("data-web-1", condemned_owners)];
    let outliving = |gone: &[&str]| -> Vec<&str> {
        let kept = claims.iter().filter(|(_, owners)| !owners.iter().any(|owner| gone.contains(owner)));
        kept.map(|(name, _)| *name).collect()
    };
    world.merge("Pod", "web-1", "metadata: {finalizers: null}").await;
    world
        .until(|state| state.status(SET, "replicas") == 1 && state.names(CLAIM) == outliving(&["web-1"]))
        .await;
    world.delete(SET, "web").await;
    world
        .until(|state| state.all("Pod").is_empty() && state.names(CLAIM) == outliving(&["web-1", "web"]))
        .await;
}

#[tokio::test]
async fn each_retention_policy_holds_whichever_the_set_began_with() {
    let rows: [(String, &[&str], &[&str]); 4] = [
        (retention("Retain", "Retain"), &[], &[]),
        (retention("Retain", "Delete"), &["web"], &["web"]),
        (retention("Delete", "Retain"), &[], &["web-1"]),
        (retention("Delete", "Delete"), &["web"], &["web-1"]),
    ];
    for policy in POLICIES {
        for (first, ..) in &rows {
            for (last, slot_owners, condemned_owners) in &rows {
                let world = running(policy, &format!("{{replicas: 2, {first}}}")).await;
                world.change(SET, &format!("{{{last}}}")).await;
                check_retention(&world, slot_owners, condemned_owners).await;
            }
        }
    }
}

#[tokio::test]
async fn no_pod_gets_a_claim_that_an_earlier_one_still_owns() {
    let world = running("Parallel", &format!("{{replicas: 1, {}}}", retention("Delete", "Retain"))).await;
    let old = world.merge(CLAIM, "data-web-0", "metadata: {finalizers: [a.io/hold]}").await;
    world.change(SET, "{replicas: 0}").await;
    world.run_to(SET, &[]).await;
    world.change(SET, "{replicas: 1}").await;
    assert!(world.sync_again().await.all("Pod").is_empty());

    world.merge(CLAIM, "data-web-0", "metadata: {finalizers: null}").await;
    let state = world.run_to(SET, &["a"]).await;
    assert!(!["", old.uid()].contains(&state.get(CLAIM, "data-web-0").uid()));
}

#[tokio::test]
async fn a_pending_pod_gets_a_missing_claim_back() {
    let world = World::start().await;
    world.create(SET, &super::stateful_set("OrderedReady", "{}")).await;
    let before = world.until(|state| state.status(SET, "replicas") == 1).await;
    world.delete(CLAIM, "data-web-0").await;
    world
        .until(|state| {
            !["", before.get(CLAIM, "data-web-0").uid()].contains(&state.get(CLAIM, "data-web-0").uid())
        })
        .await;
}

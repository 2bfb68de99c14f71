//! Which incidents a visit can have.

use shakedown_cluster::{Incident, Refusal, Scope, Terms};

use crate::MAPS;
use crate::shared::Shared;

#[tokio::test]
async fn a_visit_has_outages_and_leaves_the_cluster_s_own_nodes_and_webhooks_alone() {
    let mut shared = Shared::start(Terms { allows_changes: true, ..Terms::default() }).await;
    let visit = shared.real.visit().await.unwrap();
    let (incidents, operator) = (visit.incidents(visit.actor("other")), visit.actor("operator"));
    for (incident, why) in [
        (Incident::NodeLoss { node: "node-1".into() }, "there is no simulated node node-1"),
        (Incident::Drain { node: "node-1".into() }, "there is no simulated node node-1"),
        (Incident::Webhooks { delay: None }, "a real server's calls to webhooks cannot be hindered"),
    ] {
        assert_eq!(incidents.begin(incident).await.unwrap_err(), why);
    }

    let (actors, scope, refusal) = (vec!["operator".into()], Scope::Everything, Refusal::Unavailable);
    let outage = incidents.begin(Incident::Outage { actors, scope, refusal }).await.unwrap();
    assert_eq!(operator.get(MAPS).await.unwrap_err().code(), Some(503));
    outage.end().await;
    operator.get(MAPS).await.unwrap();
    assert_eq!(shared.harmed().await, [""; 0]);
    drop(visit);
    shared.close().await;
}

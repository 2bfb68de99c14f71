//! Each incident, from its beginning to its end.

mod drift;
mod nodes;
mod outages;
mod webhooks;

use std::sync::Arc;

use futures::future::BoxFuture;
use shakedown_cluster::{Client, Incident, Incidents, Ongoing, Refusal, Scope};
use shakedown_gateway::trap::{Action, Moment, Trap};
use shakedown_gateway::{Call, Hold};
use shakedown_objects::route::Verb;
use tokio::sync::oneshot;

use crate::support::{Bench, parse};

const MAPS: &str = "/api/v1/namespaces/default/configmaps";
const MAP: &str = "/api/v1/namespaces/default/configmaps/a";
const OTHER: &str = "other";

fn outage(actor: &str, scope: Scope, refusal: Refusal) -> Incident {
    Incident::Outage { actors: vec![actor.into()], scope, refusal }
}

/// Gives the code and the message of a refusal.
fn create_map(client: &Client, name: &str) -> BoxFuture<'static, Result<(), (u16, String)>> {
    let (client, map) = (client.clone(), parse(&format!("metadata: {{name: {name}}}")));
    Box::pin(async move {
        let answer = client.create(MAPS, &map).await;
        answer.map(drop).map_err(|refusal| (refusal.code().unwrap(), refusal.to_string()))
    })
}

impl Bench {
    fn incidents(&self) -> Incidents {
        self.cluster.incidents(self.cluster.actor(OTHER))
    }

    async fn begin(&self, incident: Incident) -> Ongoing {
        self.incidents().begin(incident).await.unwrap()
    }

    async fn why_not(&self, incident: Incident) -> String {
        self.incidents().begin(incident).await.unwrap_err()
    }

    fn hold(&self, actor: &'static str, verb: Verb) -> oneshot::Receiver<(Arc<Call>, Hold)> {
        let covers = Box::new(move |call: &Call| {
            call.actor.as_deref() == Some(actor)
                && call.route.as_ref().is_some_and(|route| route.verb == verb)
        });
        let (test, caught) = oneshot::channel();
        let trap = Trap { covers, moment: Moment::BeforeServer, spared: 0, action: Action::Hold(test) };
        self.cluster.gateway().tracker().set_trap(trap);
        caught
    }
}

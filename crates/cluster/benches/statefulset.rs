//! Takes a Parallel StatefulSet from nothing to many ready pods with bound claims, and then on to more.
//!
//! `cargo bench -p shakedown-cluster --bench statefulset -- [FIRST SECOND]`, by default 1000 and 10000. It fails
//! if the second step takes more than one and a half times as long as its size warrants: 15 times, by default.

use std::collections::HashSet;
use std::error::Error;
use std::time::{Duration, Instant};

use shakedown_cluster::{Change, Cluster};
use shakedown_objects::{object, yaml};
use tokio::sync::watch;

const SETS: &str = "/apis/apps/v1/namespaces/default/statefulsets";
const SET: &str = "
metadata: {name: web}
spec:
  replicas: 0
  podManagementPolicy: Parallel
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: app, image: app}]}
  volumeClaimTemplates:
  - metadata: {name: data}
    spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
";
const TOLERANCE: f64 = 1.5;
const PATIENCE: Duration = Duration::from_secs(600);

#[derive(Default)]
struct Progress {
    ready_pods: i64,
    bound_claims: HashSet<String>,
}

impl Progress {
    /// Says whether the change was of interest.
    fn note(&mut self, change: &Change) -> bool {
        match &change.after {
            Some(set) if set.kind() == "StatefulSet" => {
                self.ready_pods = set.at("status.readyReplicas").int();
                true
            }
            Some(claim) if claim.kind() == "PersistentVolumeClaim" && claim.at("status.phase") == "Bound" => {
                self.bound_claims.insert(claim.name().into())
            }
            _ => false,
        }
    }
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let sizes = std::env::args().skip(1).filter(|argument| argument != "--bench").map(|size| size.parse());
    let (first, second): (u32, u32) = match sizes.collect::<Result<Vec<_>, _>>().as_deref() {
        Ok([]) => (1000, 10_000),
        Ok(&[first, second]) if 0 < first && first < second => (first, second),
        _ => return Err("give no sizes, or two of which the second is larger".into()),
    };

    let cluster = Cluster::start().await?;
    let (reports, mut progress) = watch::channel(Progress::default());
    cluster.server().observe(move |change| _ = reports.send_if_modified(|progress| progress.note(change)));
    let user = cluster.actor("user");
    user.create(SETS, &yaml::parse(SET)?).await?;
    let mut scale_to = async |size: u32| -> Result<f64, Box<dyn Error>> {
        let start = Instant::now();
        user.merge(&format!("{SETS}/web"), &object! { "spec" => object! { "replicas" => size } }).await?;
        let reached = progress
            .wait_for(|now| now.ready_pods == i64::from(size) && now.bound_claims.len() == size as usize);
        tokio::time::timeout(PATIENCE, reached).await??;
        let seconds = start.elapsed().as_secs_f64();
        println!("to {size} ready pods with bound claims: {seconds:.3} s");
        Ok(seconds)
    };

    let shorter = scale_to(first).await?;
    let (ratio, limit) =
        (scale_to(second).await? / shorter, TOLERANCE * f64::from(second) / f64::from(first));
    println!("ratio: {ratio:.1} (at most {limit:.1})");
    if ratio > limit { Err("the cost grows faster than the number of pods".into()) } else { Ok(()) }
}

//! One module for each controller.

mod apps;
mod cron_job;
mod disruption;
mod endpoints;
mod garbage_collector;
mod job;
mod job_expiry;
mod namespace_defaults;
mod namespace_deletion;
mod nodes;
mod quota;
mod role_aggregation;
mod storage_protection;

use crate::Start;
use crate::nodes::{scheduler, volume_binder};

pub use namespace_deletion::SweepOrder;

pub(crate) const ALL: &[(&str, Start)] = &[
    ("scheduler", |api, _| Box::pin(scheduler(api))),
    ("persistent-volume-binder", |api, _| Box::pin(volume_binder(api))),
    ("service-account-controller", |api, _| Box::pin(namespace_defaults::service_accounts(api))),
    ("root-ca-cert-publisher", |api, _| Box::pin(namespace_defaults::root_certificates(api))),
    ("generic-garbage-collector", |api, _| Box::pin(garbage_collector::run(api))),
    ("namespace-controller", |api, levers| {
        Box::pin(namespace_deletion::run(api, levers.sweep_order.clone()))
    }),
    ("clusterrole-aggregation-controller", |api, _| Box::pin(role_aggregation::run(api))),
    ("pvc-protection-controller", |api, _| Box::pin(storage_protection::claims(api))),
    ("pv-protection-controller", |api, _| Box::pin(storage_protection::volumes(api))),
    ("resourcequota-controller", |api, _| Box::pin(quota::run(api))),
    ("job-controller", |api, _| Box::pin(job::run(api))),
    ("ttl-after-finished-controller", |api, _| Box::pin(job_expiry::run(api))),
    ("cronjob-controller", |api, _| Box::pin(cron_job::run(api))),
    ("endpoint-controller", |api, _| Box::pin(endpoints::legacy::run(api))),
    ("endpointslice-controller", |api, _| Box::pin(endpoints::slices::run(api))),
    ("endpointslicemirroring-controller", |api, _| Box::pin(endpoints::mirror::run(api))),
    ("disruption-controller", |api, _| Box::pin(disruption::run(api))),
    ("statefulset-controller", |api, _| Box::pin(apps::stateful_set::run(api))),
    ("replicaset-controller", |api, _| Box::pin(apps::replica_set::replica_sets(api))),
    ("replication-controller", |api, _| Box::pin(apps::replica_set::replication_controllers(api))),
    ("deployment-controller", |api, _| Box::pin(apps::deployment::run(api))),
    ("daemon-set-controller", |api, _| Box::pin(apps::daemon_set::run(api))),
    ("node-controller", |api, levers| Box::pin(nodes::life_cycle::run(api, levers.pods.clone()))),
    ("taint-eviction-controller", |api, _| Box::pin(nodes::taint_eviction::run(api))),
    ("pod-garbage-collector", |api, _| Box::pin(nodes::pod_collection::run(api))),
];

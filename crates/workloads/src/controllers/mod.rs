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
mod role_aggregation;
mod storage_protection;

use crate::{Start, nodes};

pub(crate) const ALL: &[(&str, Start)] = &[
    ("scheduler", |api| Box::pin(nodes::scheduler(api))),
    ("persistent-volume-binder", |api| Box::pin(nodes::volume_binder(api))),
    ("service-account-controller", |api| Box::pin(namespace_defaults::service_accounts(api))),
    ("root-ca-cert-publisher", |api| Box::pin(namespace_defaults::root_certificates(api))),
    ("generic-garbage-collector", |api| Box::pin(garbage_collector::run(api))),
    ("namespace-controller", |api| Box::pin(namespace_deletion::run(api))),
    ("clusterrole-aggregation-controller", |api| Box::pin(role_aggregation::run(api))),
    ("pvc-protection-controller", |api| Box::pin(storage_protection::claims(api))),
    ("pv-protection-controller", |api| Box::pin(storage_protection::volumes(api))),
    ("job-controller", |api| Box::pin(job::run(api))),
    ("ttl-after-finished-controller", |api| Box::pin(job_expiry::run(api))),
    ("cronjob-controller", |api| Box::pin(cron_job::run(api))),
    ("endpoint-controller", |api| Box::pin(endpoints::legacy::run(api))),
    ("endpointslice-controller", |api| Box::pin(endpoints::slices::run(api))),
    ("endpointslicemirroring-controller", |api| Box::pin(endpoints::mirror::run(api))),
    ("disruption-controller", |api| Box::pin(disruption::run(api))),
    ("statefulset-controller", |api| Box::pin(apps::stateful_set::run(api))),
    ("replicaset-controller", |api| Box::pin(apps::replica_set::replica_sets(api))),
    ("replication-controller", |api| Box::pin(apps::replica_set::replication_controllers(api))),
    ("deployment-controller", |api| Box::pin(apps::deployment::run(api))),
    ("daemon-set-controller", |api| Box::pin(apps::daemon_set::run(api))),
];

//! One module for each controller.

mod namespace_defaults;

use crate::{Start, nodes};

pub(crate) const ALL: &[(&str, Start)] = &[
    ("scheduler", |api| Box::pin(nodes::scheduler(api))),
    ("persistent-volume-binder", |api| Box::pin(nodes::volume_binder(api))),
    ("service-account-controller", |api| Box::pin(namespace_defaults::service_accounts(api))),
    ("root-ca-cert-publisher", |api| Box::pin(namespace_defaults::root_certificates(api))),
];

//! One module for each controller.

mod namespace_defaults;

use crate::Start;

pub(crate) const ALL: &[(&str, Start)] = &[
    ("service-account-controller", |api| Box::pin(namespace_defaults::service_accounts(api))),
    ("root-ca-cert-publisher", |api| Box::pin(namespace_defaults::root_certificates(api))),
];

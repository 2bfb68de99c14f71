//! The kinds that configure admission: policies, their bindings, and webhooks.

mod binding;
mod evaluation;
mod expressions;
mod mutation;
mod policy;
mod rules;
mod webhooks;

pub use evaluation::{Failure, Policy, Review};
pub use mutation::Patch;

use crate::{Strategy, Traits};

const TRAITS: Traits = Traits { has_generation: true, unconditional_update: false, ..Traits::COMMON };

pub(crate) fn strategy(api_version: &str, kind: &str) -> Option<&'static dyn Strategy> {
    Some(match (api_version.strip_prefix("admissionregistration.k8s.io/")?, kind) {
        ("v1", "MutatingWebhookConfiguration") => &webhooks::Configuration { is_mutating: true },
        ("v1", "ValidatingWebhookConfiguration") => &webhooks::Configuration { is_mutating: false },
        ("v1", "ValidatingAdmissionPolicy") => &policy::Definition { is_mutating: false },
        ("v1", "MutatingAdmissionPolicy") => &policy::Definition { is_mutating: true },
        ("v1", "MutatingAdmissionPolicyBinding") => &binding::Binding { is_mutating: true },
        ("v1", "ValidatingAdmissionPolicyBinding") => &binding::Binding { is_mutating: false },
        _ => return None,
    })
}

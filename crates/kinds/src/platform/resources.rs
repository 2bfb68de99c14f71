//! The names and amounts of resources, such as `cpu: 500m`.

use shakedown_objects::{Value, names};

use super::values::quantity;
use crate::field::Field;

const COMPUTE: [&str; 3] = ["cpu", "memory", "ephemeral-storage"];
const COUNTED: [&str; 9] = [
    "pods",
    "resourcequotas",
    "services",
    "replicationcontrollers",
    "secrets",
    "configmaps",
    "persistentvolumeclaims",
    "services.nodeports",
    "services.loadbalancers",
];

/// Rounds each amount of a map up to a thousandth.
pub(crate) fn round_up(amounts: &mut Value) {
    for (_, amount) in amounts.as_map_mut().into_iter().flat_map(|amounts| amounts.iter_mut()) {
        let exact = quantity(amount);
        let rounded = quantity(&format!("{}m", exact.milli_value()).into());
        if !exact.is_integer() && rounded != exact {
            *amount = rounded.to_string().into();
        }
    }
}

pub(crate) fn is_native(name: &str) -> bool {
    !name.contains('/') || name.contains("kubernetes.io/")
}

pub(crate) fn is_standard(name: &str) -> bool {
    let requested = name.strip_prefix("requests.").unwrap_or(name);
    COMPUTE.contains(&name.strip_prefix("limits.").unwrap_or(requested))
        || requested == "storage"
        || requested.starts_with("hugepages-")
        || COUNTED.contains(&name)
}

fn is_extended(name: &str) -> bool {
    !is_native(name) && !name.starts_with("requests.") && names::qualified_name(name).is_empty()
}

pub(crate) fn validate_name(name: &str, place: &Field) {
    place.check_text(name, names::qualified_name);
    if names::qualified_name(name).is_empty() && !name.contains('/') && !is_standard(name) {
        place.invalid_as(name, "must be a standard resource type or fully qualified");
    }
}

pub(crate) fn validate_container_name(name: &str, place: &Field) {
    validate_name(name, place);
    if !name.contains('/') && !COMPUTE.contains(&name) && !name.starts_with("hugepages-") {
        place.invalid_as(name, "must be a standard resource for containers");
    } else if !is_native(name) && !is_extended(name) {
        place.invalid_as(name, "doesn't follow extended resource name standard");
    }
}

pub(crate) fn validate_amount(name: &str, amount: &Field) {
    if quantity(amount).sign() < 0 {
        amount.invalid("must be greater than or equal to 0");
    }
    if !quantity(amount).is_integer() && (COUNTED.contains(&name) || is_extended(name)) {
        amount.invalid("must be an integer");
    }
}

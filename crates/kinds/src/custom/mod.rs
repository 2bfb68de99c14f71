//! CustomResourceDefinitions, and the kinds that they define.

mod checks;
mod columns;
mod compiled;
mod definition;
mod field_path;

mod kind;
mod patterns;
mod shaping;
mod status;
mod validation;

use std::cmp::Reverse;

use shakedown_objects::{Path, Problem, Problems};

pub use kind::CustomKind;
pub use status::{Termination, accept_names};

use crate::Strategy;
use shakedown_objects::Value;

pub(crate) fn strategy(api_version: &str, kind: &str) -> Option<&'static dyn Strategy> {
    let is_definition = (api_version, kind) == ("apiextensions.k8s.io/v1", "CustomResourceDefinition");
    is_definition.then_some(&definition::Definition)
}

/// A key that sorts versions from the most preferred: `v2`, `v1`, `v2beta1`, `v1alpha1`, then other names.
pub fn version_priority(version: &str) -> impl Ord + use<> {
    let rank = version.strip_prefix('v').and_then(|rest| {
        let (major, suffix) =
            rest.split_at(rest.find(|next: char| !next.is_ascii_digit()).unwrap_or(rest.len()));
        let (stability, minor) = match (suffix.strip_prefix("alpha"), suffix.strip_prefix("beta")) {
            (Some(minor), _) => (0, minor),
            (_, Some(minor)) => (1, minor),
            _ => suffix.is_empty().then_some((2, "0"))?,
        };
        Some((stability, major.parse::<u64>().ok()?, minor.parse::<u64>().ok()?))
    });
    (Reverse(rank), version.to_owned())
}

/// Adds problems that were found in the value at `base`, with paths relative to it.
fn rebase(found: Problems, base: &Path, problems: &mut Problems) {
    problems.0.extend(found.0.into_iter().map(|problem| match problem.field.as_str() {
        _ if base.is_root() => problem,
        "<nil>" => Problem { field: base.to_string(), ..problem },
        field => Problem { field: format!("{base}.{field}"), ..problem },
    }));
}

fn is_true(definition: &Value, condition: &str) -> bool {
    definition.condition(condition)["status"] == "True"
}

#[cfg(test)]
mod tests {
    #[test]
    fn stable_and_high_versions_come_first() {
        let expected = ["v10", "v2", "v1", "v11beta2", "v3beta1", "v12alpha1", "v11alpha2", "foo1", "foo10"];
        let mut versions = expected;
        versions.reverse();
        versions.sort_by_key(|version| super::version_priority(version));
        assert_eq!(versions, expected);
    }
}

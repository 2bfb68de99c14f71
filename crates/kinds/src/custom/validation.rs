//! The validation of a custom object: which checks a write meets, and in which order.

use std::collections::BTreeSet;

use shakedown_objects::{Path, Problems, Reason, Value, quoted};

use super::checks::{self, rules::RuleRun};
use super::compiled::Node;

/// What one version demands of its objects.
pub(super) struct Demands<'a> {
    pub api_version: &'a str,
    pub kind: &'a str,
    pub root: &'a Node,
    /// The declaration of the `scale` subresource, or null.
    pub scale: &'a Value,
}

#[derive(Clone, Copy)]
pub(super) enum Write<'a> {
    Create,
    Update { old: &'a Value },
    Status { old: &'a Value },
}

impl Demands<'_> {
    /// Gives the failures of rules that are tolerated, because the write does not change what they are about.
    pub fn check(&self, object: &Value, write: Write, problems: &mut Problems) -> Problems {
        let old = match write {
            Write::Create => None,
            Write::Update { old } | Write::Status { old } => Some(old),
        };
        if self.check_type(object, problems) {
            match write {
                Write::Status { old } => self.check_status(object, old, problems),
                _ => self.check_whole(object, old, problems),
            }
        }
        if !matches!(write, Write::Status { .. }) {
            checks::check_embedded(self.root, object, &Path::ROOT, problems);
        }
        // One old duplicate anywhere excuses all new ones.
        let duplicates = checks::check_duplicates(self.root, object);
        if !duplicates.is_empty() && old.is_none_or(|old| checks::check_duplicates(self.root, old).is_empty())
        {
            problems.0.extend(duplicates.0);
        }
        self.check_rules(object, old, problems)
    }

    /// Tells whether the object is of this kind at all.
    fn check_type(&self, object: &Value, problems: &mut Problems) -> bool {
        for (field, expected) in [("kind", self.kind), ("apiVersion", self.api_version)] {
            if object[field] != expected {
                problems.invalid(&Path::new(field), object[field].text(), format_args!("must be {expected}"));
            }
        }
        object.kind() == self.kind && object.api_version() == self.api_version
    }

    fn check_whole(&self, object: &Value, old: Option<&Value>, problems: &mut Problems) {
        checks::check_keywords(self.root, object, old, &Path::ROOT, problems);
        if let Some(path) = self.scale["specReplicasPath"].as_str() {
            checks::check_replicas(object, path, problems);
        }
        self.check_scale_status(object, problems);
    }

    fn check_status(&self, object: &Value, old: &Value, problems: &mut Problems) {
        if let Some((node, status)) = self.root.properties.get("status").zip(object.get("status")) {
            // A null where there was no status counts as unchanged.
            let before = old.get("status").or(status.is_null().then_some(status));
            checks::check_keywords(node, status, before, &Path::new("status"), problems);
        }
        self.check_scale_status(object, problems);
    }

    fn check_scale_status(&self, object: &Value, problems: &mut Problems) {
        if let Some(path) = self.scale["statusReplicasPath"].as_str() {
            checks::check_replicas(object, path, problems);
        }
        if let Some(path) = self.scale["labelSelectorPath"].as_str() {
            checks::check_selector(object, path, problems);
        }
    }

    fn check_rules(&self, object: &Value, old: Option<&Value>, problems: &mut Problems) -> Problems {
        use Reason::{NotSupported, Required, TooLong, TooMany, TypeInvalid};
        // Rules were typed and costed on the assumption that none of these occurs.
        let breaks_assumption =
            |reason| matches!(reason, NotSupported | Required | TooLong | TooMany | TypeInvalid);
        if self.root.holds.rules && problems.0.iter().any(|problem| breaks_assumption(problem.reason)) {
            let detail = "some validation rules were not checked because the object was invalid; \
                correct the existing errors to complete validation";
            problems.invalid(&Path::ROOT, Value::Null, detail);
            return Problems::default();
        }
        let run = RuleRun::ratcheting(self.root, object, old);
        problems.0.extend(run.problems.0);
        run.tolerated
    }
}

/// Advice on the finalizers that a write adds.
pub(super) fn finalizer_warnings(object: &Value, old: Option<&Value>) -> Vec<String> {
    let is_new = |name: &&str| old.is_none_or(|old| old.finalizers().all(|known| known != *name));
    let is_standard = |name: &&str| matches!(*name, "orphan" | "foregroundDeletion" | "kubernetes");
    let bare = object.finalizers().filter(|name| !name.contains('/') && !is_standard(name)).filter(is_new);
    let warning = |name: &str| {
        let with_path = if name.contains('.') { " including a path (/)" } else { "" };
        format!(
            "metadata.finalizers: {}: prefer a domain-qualified finalizer name{with_path} to avoid accidental \
             conflicts with other finalizer writers",
            quoted(name)
        )
    };
    bare.collect::<BTreeSet<_>>().into_iter().map(warning).collect()
}

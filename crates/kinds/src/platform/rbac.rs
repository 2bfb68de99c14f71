//! Roles and their bindings.

use shakedown_objects::selector::LabelSelector;
use shakedown_objects::{Problems, Value, list, metadata, names, reworded};

use super::cells;
use super::values::fill;
use crate::field::inspect;
use crate::table::{Column, age};
use crate::{Names, Strategy, Traits};

const GROUP: &str = "rbac.authorization.k8s.io";
const TRAITS: Traits = Traits { names: Names::PathSegment, ..super::CREATED_BY_UPDATE };

pub(super) struct Role {
    pub namespaced: bool,
}

impl Strategy for Role {
    fn traits(&self) -> Traits {
        TRAITS
    }

    fn validate_create(&self, role: &Value, problems: &mut Problems) {
        inspect(role, problems, |role| {
            for rule in role.child("rules").each() {
                rule.child("verbs").require_because("verbs must contain at least one value");
                let Some(urls) = rule.filled("nonResourceURLs") else {
                    rule.child("apiGroups")
                        .require_because("resource rules must supply at least one api group");
                    rule.child("resources")
                        .require_because("resource rules must supply at least one resource");
                    continue;
                };
                if self.namespaced {
                    urls.invalid("namespaced rules cannot apply to non-resource URLs");
                }
                if ["apiGroups", "resources", "resourceNames"].iter().any(|list| !rule[*list].is_empty()) {
                    urls.invalid("rules cannot apply to both regular resources and non-resource URLs");
                }
            }
            if role["aggregationRule"].is_set() {
                let selectors = role.child("aggregationRule.clusterRoleSelectors");
                selectors.require_because(
                    "at least one clusterRoleSelector required if aggregationRule is non-nil",
                );
                for selector in selectors.each() {
                    selector.apply(metadata::validate_label_selector);
                    if LabelSelector::from_value(&selector).is_err() {
                        selector.invalid_as(Value::Null, "invalid label selector.");
                    }
                }
            }
        });
    }

    fn columns(&self) -> Vec<Column> {
        cells::PLAIN.into()
    }

    fn cells(&self, role: &Value) -> Value {
        cells::plain(role)
    }
}

pub(super) struct Binding {
    pub namespaced: bool,
}

impl Strategy for Binding {
    fn traits(&self) -> Traits {
        TRAITS
    }

    fn default(&self, binding: &mut Value) {
        fill(&mut binding["roleRef"], "apiGroup", GROUP);
        for subject in binding.each_mut("subjects") {
            if matches!(subject["kind"].text(), "User" | "Group") {
                fill(subject, "apiGroup", GROUP);
            }
        }
    }

    fn validate_create(&self, binding: &Value, problems: &mut Problems) {
        inspect(binding, problems, |binding| {
            let role = binding.child("roleRef");
            role.child("apiGroup").one_of(&[GROUP]);
            role.child("kind").one_of(if self.namespaced {
                &["Role", "ClusterRole"]
            } else {
                &["ClusterRole"]
            });
            role.child("name").require_and_check(names::path_segment);
            for subject in binding.child("subjects").each() {
                let is_account = subject["kind"] == "ServiceAccount";
                if subject.child("name").require() && is_account {
                    subject.child("name").check(names::dns_subdomain);
                }
                match subject["kind"].text() {
                    "ServiceAccount" => subject.child("apiGroup").one_of(&[""]),
                    "User" | "Group" => subject.child("apiGroup").one_of(&[GROUP]),
                    _ => subject.child("kind").one_of(&["ServiceAccount", "User", "Group"]),
                }
                if is_account && !self.namespaced {
                    subject.child("namespace").require();
                }
            }
        });
    }

    fn validate_update(&self, binding: &Value, old: &Value, problems: &mut Problems) {
        self.validate_create(binding, problems);
        inspect(binding, problems, |binding| {
            if binding["roleRef"] != old["roleRef"] {
                binding
                    .child("roleRef")
                    .invalid_struct("RoleRef", reworded(37, "field is immutable", "cannot change roleRef"));
            }
        });
    }

    fn columns(&self) -> Vec<Column> {
        cells::named(&["Role", "Age", "Users*", "Groups*", "ServiceAccounts*"])
    }

    fn cells(&self, binding: &Value) -> Value {
        let subjects = |kind: &str| {
            let chosen = binding["subjects"].items().iter().filter(|subject| subject["kind"] == kind);
            let name = |subject: &Value| match kind {
                "ServiceAccount" => format!("{}/{}", subject["namespace"].text(), subject["name"].text()),
                _ => subject["name"].text().to_owned(),
            };
            cells::joined(chosen.map(name), ", ")
        };
        let role = format!("{}/{}", binding["roleRef"]["kind"].text(), binding["roleRef"]["name"].text());
        list![
            binding.name(),
            role,
            age(binding),
            subjects("User"),
            subjects("Group"),
            subjects("ServiceAccount")
        ]
    }
}

//! Roles and their bindings.

use shakedown_objects::selector::LabelSelector;
use shakedown_objects::{Path, Problems, Reason, Value, list, names};

use super::cells;
use super::field::{Field, fill, go_texts};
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
        for rule in Field::of(role, "rules").each() {
            rule.child("verbs").require("verbs must contain at least one value", problems);
            let Some(urls) = rule.filled("nonResourceURLs") else {
                rule.child("apiGroups")
                    .require("resource rules must supply at least one api group", problems);
                rule.child("resources").require("resource rules must supply at least one resource", problems);
                continue;
            };
            if self.namespaced {
                urls.invalid("namespaced rules cannot apply to non-resource URLs", problems);
            }
            if ["apiGroups", "resources", "resourceNames"].iter().any(|list| !rule[*list].is_empty()) {
                urls.invalid("rules cannot apply to both regular resources and non-resource URLs", problems);
            }
        }
        if role["aggregationRule"].is_set() {
            let selectors = Field::of(role, "aggregationRule.clusterRoleSelectors");
            selectors
                .require("at least one clusterRoleSelector required if aggregationRule is non-nil", problems);
            for selector in selectors.each() {
                selector.check_selector(problems);
                if LabelSelector::from_value(&selector).is_err() {
                    problems.invalid(&selector.path, Value::Null, "invalid label selector.");
                }
            }
        }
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
        let role = Field::of(binding, "roleRef");
        role.child("apiGroup").one_of(&[GROUP], problems);
        role.child("kind")
            .one_of(if self.namespaced { &["Role", "ClusterRole"] } else { &["ClusterRole"] }, problems);
        role.child("name").check_required(names::path_segment, problems);
        for subject in Field::of(binding, "subjects").each() {
            let is_account = subject["kind"] == "ServiceAccount";
            if subject.child("name").require("", problems) && is_account {
                subject.child("name").check(names::dns_subdomain, problems);
            }
            match subject["kind"].text() {
                "ServiceAccount" => subject.child("apiGroup").one_of(&[""], problems),
                "User" | "Group" => subject.child("apiGroup").one_of(&[GROUP], problems),
                _ => subject.child("kind").one_of(&["ServiceAccount", "User", "Group"], problems),
            }
            if is_account && !self.namespaced {
                subject.child("namespace").require("", problems);
            }
        }
    }

    fn validate_update(&self, binding: &Value, old: &Value, problems: &mut Problems) {
        self.validate_create(binding, problems);
        if binding["roleRef"] != old["roleRef"] {
            let shown = go_texts(&binding["roleRef"], &["APIGroup", "Kind", "Name"]);
            problems.add(Reason::Invalid, &Path::new("roleRef"), shown, "cannot change roleRef");
        }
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

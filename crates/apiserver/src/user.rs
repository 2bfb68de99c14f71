//! Who makes a request.

use std::collections::BTreeMap;

use shakedown_objects::{Map, Value, names, object};

pub(crate) const ANONYMOUS: &str = "system:anonymous";
const AUTHENTICATED: &str = "system:authenticated";
const UNAUTHENTICATED: &str = "system:unauthenticated";
const MASTERS: &str = "system:masters";
pub(crate) const ACCOUNT_PREFIX: &str = "system:serviceaccount:";

#[derive(Clone, Debug, Default)]
pub struct User {
    pub name: String,
    pub uid: String,
    pub groups: Vec<String>,
    pub extra: BTreeMap<String, Vec<String>>,
}

impl User {
    /// A member of `system:masters`, who may do anything.
    pub fn administrator(name: &str) -> Self {
        User::in_groups(name, [MASTERS.to_owned()])
    }

    pub fn service_account(namespace: &str, name: &str) -> Self {
        User::in_groups(&format!("{}{namespace}:{name}", ACCOUNT_PREFIX), account_groups(namespace))
    }

    /// A member of these groups, and of the one that says whether they are authenticated.
    pub fn in_groups(name: &str, groups: impl IntoIterator<Item = String>) -> Self {
        let mut user = User { name: name.to_owned(), groups: Vec::from_iter(groups), ..User::default() };
        let implied = if name == ANONYMOUS { UNAUTHENTICATED } else { AUTHENTICATED };
        if !user.is_in(implied) && !user.is_in(UNAUTHENTICATED) {
            user.groups.push(implied.to_owned());
        }
        user
    }

    pub(crate) fn is_administrator(&self) -> bool {
        self.is_in(MASTERS)
    }

    pub(crate) fn is_in(&self, group: &str) -> bool {
        self.groups.iter().any(|own| own == group)
    }

    /// The user as the API shows one: a `UserInfo`.
    pub(crate) fn info(&self) -> Value {
        let extra: Map = self.extra.iter().map(|(key, values)| (key, Value::from_iter(values))).collect();
        object! {
            "username" => &self.name,
            "uid" => (!self.uid.is_empty()).then_some(&self.uid),
            "groups" => Value::from_iter(&self.groups),
            "extra" => (!extra.is_empty()).then_some(extra),
        }
    }
}

/// The namespace and name in the user name of a service account.
pub(crate) fn split_account_name(user: &str) -> Option<(&str, &str)> {
    let parts = user.strip_prefix(ACCOUNT_PREFIX)?.split_once(':');
    parts.filter(|(namespace, name)| {
        names::dns_label(namespace).is_empty() && names::dns_subdomain(name).is_empty()
    })
}

pub(crate) fn account_groups(namespace: &str) -> [String; 2] {
    ["system:serviceaccounts".to_owned(), format!("system:serviceaccounts:{namespace}")]
}

//! What roles give to users, as it was last worked out.

use std::collections::VecDeque;
use std::fmt;
use std::sync::Arc;

use parking_lot::Mutex;
use shakedown_objects::{Str, Value, quoted};

use crate::user::User;

const MOST_KNOWN: usize = 32;

/// The rules that one binding gives to one of its subjects.
#[derive(Clone)]
pub(crate) struct Grant {
    pub binding: Value,
    pub subject: Value,
    pub rules: Value,
}

/// Why bindings that name the user gave nothing.
#[derive(Default)]
pub(crate) struct Missing(pub Vec<String>);

pub(crate) type Held = Arc<(Vec<Grant>, Missing)>;

/// What users were last found to hold, until a role or a binding changes.
#[derive(Default)]
pub(crate) struct KnownGrants(Mutex<VecDeque<Known>>);

struct Known {
    user: User,
    namespace: Str,
    revision: u64,
    held: Held,
}

impl KnownGrants {
    /// `revision` is that of the last change of a role or a binding.
    pub fn get(&self, user: &User, namespace: &str, revision: u64, search: impl FnOnce() -> Held) -> Held {
        let fits = |known: &&Known| {
            (known.revision, &known.user.name, &known.user.groups, known.namespace.as_str())
                == (revision, &user.name, &user.groups, namespace)
        };
        if let Some(known) = self.0.lock().iter().find(fits) {
            return known.held.clone();
        }
        let held = search();
        let mut all = self.0.lock();
        all.truncate(MOST_KNOWN - 1);
        all.push_front(Known {
            user: user.clone(),
            namespace: namespace.into(),
            revision,
            held: held.clone(),
        });
        held
    }
}

impl Grant {
    /// Of a subject that is a ServiceAccount.
    pub fn account_namespace<'a>(subject: &'a Value, binding: &'a Value) -> &'a str {
        subject["namespace"].as_str().unwrap_or(binding.namespace())
    }
}

impl fmt::Display for Grant {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Grant { binding, subject, .. } = self;
        let named = |object: &Value, name: &str, namespace: &str| match namespace {
            "" => format!("{} {}", object.kind(), quoted(name)),
            _ => format!("{} {}", object.kind(), quoted(&format!("{name}/{namespace}"))),
        };
        let home =
            if subject.kind() == "ServiceAccount" { Grant::account_namespace(subject, binding) } else { "" };
        write!(
            formatter,
            "{} of {} to {}",
            named(binding, binding.name(), binding.namespace()),
            named(&binding["roleRef"], binding["roleRef"]["name"].text(), ""),
            named(subject, subject["name"].text(), home)
        )
    }
}

impl fmt::Display for Missing {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0.as_slice() {
            [] => Ok(()),
            [only] => formatter.write_str(only),
            several => write!(formatter, "[{}]", several.join(", ")),
        }
    }
}

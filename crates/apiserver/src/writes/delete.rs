//! Deleting an object: at once, after a grace period, or when its finalizers have gone.

use jiff::{SignedDuration, Timestamp};
use shakedown_objects::{Str, Value, format_time};

use crate::admission;
use crate::error::{ApiError, Result, Subject};
use crate::operation::Action;
use crate::operation::Operation;
use crate::{definitions, namespaces};

const ORPHAN: &str = "orphan";
const FOREGROUND: &str = "foregroundDeletion";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Propagation {
    Orphan,
    Background,
    Foreground,
}

#[derive(Clone, Default)]
pub(crate) struct DeleteOptions {
    pub grace_period: Option<i64>,
    pub propagation: Option<Propagation>,
    pub uid: Option<Str>,
    pub resource_version: Option<Str>,
    /// `orphanDependents=false`, the one case in which a pending deletion is answered with 202.
    pub accepts_later: bool,
}

pub(crate) enum Deleted {
    Gone(Value),
    Pending(Value),
}

impl Operation<'_> {
    pub async fn delete(&self, options: &DeleteOptions) -> Result<Deleted> {
        loop {
            let mut before = self.current().ok_or_else(|| ApiError::not_found(self.subject()))?;
            let old = self.served(&before.value).await?;
            self.check_preconditions(&old, options)?;
            // An eviction has been admitted as what it is.
            if self.subresource.is_empty() {
                admission::mutate_by_webhooks(self, Action::Delete, None, Some(&old)).await?;
                admission::validate(self, Action::Delete, None, Some(&old)).await?;
            }

            let mut object = old.clone();
            if let Some(marked) = self.marked(&old, options) {
                let Some(written) = self.put(Some(&before), marked).await? else { continue };
                // A namespace shows that it is terminating even if nothing holds it.
                let is_announced = self.resource.collection == "namespaces" && !old.is_being_deleted();
                if is_announced || !self.is_released(&written.object) {
                    return Ok(Deleted::Pending(written.object));
                }
                object = written.object;
                before = written.stored.unwrap_or(before);
            } else if self.options.dry_run && old.finalizers().next().is_some() {
                // The policy takes the last finalizer away. The real server's dry run then answers with an empty object.
                return Ok(Deleted::Pending(self.resource.codec().blank()));
            }
            if let Ok(removed) = self.swap(Some(&before), None).await? {
                if let Some(removed) = removed {
                    object["metadata"].set("resourceVersion", removed.value.resource_version());
                }
                return Ok(Deleted::Gone(object));
            }
        }
    }

    /// Whether nothing keeps a deleted object any longer.
    pub(super) fn is_released(&self, object: &Value) -> bool {
        object.is_being_deleted()
            && object.finalizers().next().is_none()
            && object["metadata"]["deletionGracePeriodSeconds"].int() == 0
            && !namespaces::is_held(self.resource, object)
    }

    pub fn check_preconditions(&self, object: &Value, options: &DeleteOptions) -> Result<()> {
        let checks = [
            ("UID", &options.uid, object.uid(), "deleted and then recreated"),
            ("ResourceVersion", &options.resource_version, object.resource_version(), "modified"),
        ];
        for (what, expected, found, fate) in checks {
            if let Some(expected) = expected.as_ref().filter(|expected| *expected != found) {
                if self.resource.collection == "namespaces" {
                    let cause = format!(
                        "Precondition failed: {what} in precondition: {expected}, {what} in object meta: {found}"
                    );
                    return Err(ApiError::conflict(self.subject(), cause));
                }
                return Err(ApiError::conflict(
                    Subject::kind(&self.resource.facts, self.name),
                    format_args!(
                        "the {what} in the precondition ({expected}) does not match the {what} in record ({found}). The object might have been {fate}"
                    ),
                ));
            }
        }
        Ok(())
    }

    /// The object as it is stored while it waits, or `None` if it goes with no such step.
    fn marked(&self, old: &Value, options: &DeleteOptions) -> Option<Value> {
        let mut object = old.clone();
        let remaining = old["metadata"]["deletionGracePeriodSeconds"].int();
        // A negative grace period means the shortest one that is still graceful.
        let requested = options.grace_period.map(|seconds| if seconds < 0 { 1 } else { seconds });

        if remaining > 0 {
            // A deletion in progress can only be hastened.
            if let Some(shorter) = requested.filter(|seconds| *seconds < remaining) {
                let due: Timestamp = old["metadata"]["deletionTimestamp"]
                    .text()
                    .parse()
                    .unwrap_or_else(|_| shakedown_clock::now());
                set_deadline(
                    &mut object,
                    later(due, shorter - remaining).max(shakedown_clock::now()),
                    shorter,
                );
                self.set_collector_finalizers(&mut object, options.propagation);
            }
            return Some(object);
        }
        // The first deletion of a definition ignores the propagation policy.
        let terminates = !old.is_being_deleted() && definitions::terminate(self.resource, &mut object);
        if !terminates {
            self.set_collector_finalizers(&mut object, options.propagation);
        }
        if terminates || (!old.is_being_deleted() && namespaces::terminate(self.resource, &mut object)) {
            object["metadata"].set("deletionTimestamp", shakedown_objects::now());
            return Some(object);
        }
        if namespaces::is_held(self.resource, old) {
            return Some(old.clone());
        }
        let waits = object.finalizers().next().is_some();
        if old.is_being_deleted() {
            object["metadata"].set("deletionGracePeriodSeconds", 0);
            return waits.then_some(object);
        }
        let grace = self.resource.strategy().grace_period(old, requested).or(waits.then_some(0))?;
        set_deadline(&mut object, later(shakedown_clock::now(), grace), grace);
        if let Some(generation) = old["metadata"]["generation"].as_int() {
            object["metadata"].set("generation", generation + 1);
        }
        Some(object)
    }

    /// Leaves the garbage collector the one finalizer that the policy calls for.
    fn set_collector_finalizers(&self, object: &mut Value, requested: Option<Propagation>) {
        // Events are not collected.
        if self.resource.collection == "events" {
            return;
        }
        let present = object.finalizers().find(|finalizer| [ORPHAN, FOREGROUND].contains(finalizer));
        let wanted = match requested {
            Some(Propagation::Orphan) => Some(ORPHAN),
            Some(Propagation::Foreground) => Some(FOREGROUND),
            Some(Propagation::Background) => None,
            None => present.or(self.resource.strategy().traits().orphans_by_default.then_some(ORPHAN)),
        };
        if wanted != present {
            let others = object.finalizers().filter(|finalizer| ![ORPHAN, FOREGROUND].contains(finalizer));
            let finalizers: Value = others.chain(wanted).collect();
            object["metadata"].set("finalizers", (!finalizers.is_empty()).then_some(finalizers));
        }
    }
}

fn later(time: Timestamp, seconds: i64) -> Timestamp {
    time.saturating_add(SignedDuration::from_secs(seconds)).unwrap_or(time)
}

fn set_deadline(object: &mut Value, due: Timestamp, grace: i64) {
    object["metadata"].set("deletionTimestamp", format_time(due));
    object["metadata"].set("deletionGracePeriodSeconds", grace);
}

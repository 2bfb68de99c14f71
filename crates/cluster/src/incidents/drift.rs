//! Somebody else changes or deletes an object.

use http::Method;
use shakedown_objects::{Value, object};

use super::{Begun, Incidents, Ongoing, path_of};
use crate::RequestError;

const MOST_CONFLICTS: usize = 20;

impl Incidents {
    pub(super) async fn delete(self, path: String, in_foreground: bool) -> Begun {
        let options =
            object! { "propagationPolicy" => if in_foreground { "Foreground" } else { "Background" } };
        let answer = self.client.send(Method::DELETE, &path, "application/json", &options).await;
        answer.map(|_| Ongoing::done()).map_err(|cause| format!("the deletion is refused: {cause}"))
    }

    pub(super) async fn delete_namespace(self, name: String, order: u64) -> Begun {
        let path = path_of("namespaces", "", &name)?;
        if let Some(embedded) = &self.embedded {
            embedded.sweep_order.set(order);
        }
        self.delete(path, false).await
    }

    pub(super) async fn edit(self, path: String, merge: Value) -> Begun {
        let answer = self.client.merge(&path, &merge).await;
        answer.map(|_| Ongoing::done()).map_err(|cause| format!("the edit is refused: {cause}"))
    }

    pub(super) async fn add_finalizer(self, path: String, name: String) -> Begun {
        let added = self.clone().set_finalizer(path.clone(), name.clone(), true).await;
        if !added.map_err(|cause| format!("the finalizer cannot be added: {cause}"))? {
            return Err(format!("the object has the finalizer {name} already"));
        }
        let take_off = move |this: Incidents| this.set_finalizer(path.clone(), name.clone(), false);
        Ok(Ongoing::done().ended_by(self.insist(take_off)))
    }

    /// Tells whether that was a change. A merge patch replaces the whole list, so it names the version that it saw.
    async fn set_finalizer(self, path: String, name: String, is_wanted: bool) -> Result<bool, RequestError> {
        let mut conflicts = 0;
        loop {
            let object = self.client.get(&path).await?;
            if object.finalizers().any(|finalizer| finalizer == name) == is_wanted {
                return Ok(false);
            }
            let others = object.finalizers().filter(|finalizer| *finalizer != name);
            let finalizers: Value =
                others.chain(is_wanted.then_some(name.as_str())).map(Value::from).collect();
            let metadata =
                object! { "resourceVersion" => object.resource_version(), "finalizers" => finalizers };
            match self.client.merge(&path, &object! { "metadata" => metadata }).await {
                Err(refusal) if refusal.code() == Some(409) && conflicts < MOST_CONFLICTS => conflicts += 1,
                answer => return answer.map(|_| true),
            }
        }
    }
}

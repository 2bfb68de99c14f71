//! Which Deployment of the setup would run each controller in production.

use shakedown_objects::Value;

use super::{Controller, Scenario};
use crate::model::error::Result;
use crate::model::target::DEFAULT_NAMESPACE;

fn namespace_of(manifest: &Value) -> &str {
    Some(manifest.namespace()).filter(|it| !it.is_empty()).unwrap_or(DEFAULT_NAMESPACE)
}

impl Controller {
    /// That of its ServiceAccount, or else of its Deployment.
    pub fn namespace(&self) -> &str {
        let of_the_deployment = self.deployment.as_ref().map_or(DEFAULT_NAMESPACE, namespace_of);
        self.service_account.as_ref().map_or(of_the_deployment, |(namespace, _)| namespace)
    }

    /// Whether its Deployment has made that pod.
    pub fn would_run_in(&self, pod: &Value) -> bool {
        self.deployment.as_ref().is_some_and(|deployment| {
            let owner = pod.at("metadata.ownerReferences")[0]["name"].text().rsplit_once('-');
            pod.namespace() == namespace_of(deployment)
                && owner.is_some_and(|(stem, _)| stem == deployment.name())
        })
    }
}

impl Scenario {
    /// Only with a private network is a controller given what a pod has.
    pub(crate) fn find_deployments(&mut self) -> Result<()> {
        let objects = self.setup.iter().map(|manifest| &manifest.object);
        let all = Vec::from_iter(objects.filter(|it| it.kind() == "Deployment" && self.is_isolated()));
        let only = |is_meant: &dyn Fn(&Value) -> bool| match Vec::from_iter(
            all.iter().filter(|it| is_meant(it)),
        )[..]
        {
            [only] => Some(Value::clone(only)),
            _ => None,
        };
        for controller in &mut self.controllers {
            let has = |field: &str, wanted: &Option<(String, String)>| {
                let (namespace, name) = wanted.as_ref()?;
                only(&|it| namespace_of(it) == namespace && it.at(field) == name.as_str())
            };
            controller.deployment = match &controller.deployment_name {
                named @ Some((namespace, name)) => {
                    let missing = || {
                        controller
                            .program
                            .place
                            .mistake(format_args!("`setup` has no Deployment {namespace}/{name}"))
                    };
                    Some(has("metadata.name", named).ok_or_else(missing)?)
                }
                None => only(&|it| it.name() == controller.name)
                    .or_else(|| has("spec.template.spec.serviceAccountName", &controller.service_account)),
            };
        }
        Ok(())
    }

    /// No fault strikes such a pod, since the controller's process is not in it.
    pub(crate) fn is_a_controllers_pod(&self, pod: &Value) -> bool {
        self.controllers.iter().any(|controller| controller.would_run_in(pod))
    }
}

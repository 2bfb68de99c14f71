//! The webhooks and APIs that controllers serve: their certificate, and the manifests that must trust it.

use shakedown_cluster::ServingCertificate;
use shakedown_objects::Value;

use super::{Action, Scenario};
use crate::model::error::{Error, Result};
use crate::model::world::{API_SERVICE, DEFINITION};

/// A namespaced name.
pub(crate) type Name = (String, String);

/// Calls to a Service go to a port of the controller's.
#[derive(Clone)]
pub(crate) struct Served {
    pub service: Name,
    /// A number, or a `${PORT_NAME}`.
    pub port: String,
}

impl Served {
    pub fn has_fixed_port(&self) -> bool {
        !self.port.contains("${PORT_")
    }
}

impl Scenario {
    /// Does what cert-manager would: one certificate for the served Services, and its authority in each
    /// configuration that calls one of them.
    pub(crate) fn issue_certificate(&mut self) -> Result<()> {
        let served = self.controllers.iter().flat_map(|controller| &controller.serves);
        let services: Vec<(&str, &str)> =
            served.map(|Served { service, .. }| (&*service.0, &*service.1)).collect();
        if services.is_empty() {
            return Ok(());
        }
        let certificate = ServingCertificate::for_services(services.iter().copied())
            .map_err(Error::machine("set up webhooks"))?;
        let trust = |config: &mut Value| {
            if services.contains(&(config.at("service.namespace").text(), config.at("service.name").text())) {
                config.set("caBundle", certificate.ca_bundle());
            }
        };
        let applied = self.steps.iter_mut().flat_map(|step| match &mut step.action {
            Action::Apply(manifests) => &mut manifests[..],
            _ => &mut [],
        });
        for object in self.setup.iter_mut().chain(applied).map(|manifest| &mut manifest.object) {
            client_configs(object).for_each(trust);
            if object.kind() == API_SERVICE && !object.at("spec.insecureSkipTLSVerify").is_true() {
                object.get_mut("spec").into_iter().for_each(trust);
            }
        }
        self.certificate = Some(certificate);
        Ok(())
    }
}

/// Where a manifest says how its webhooks are reached.
pub(crate) fn client_configs(manifest: &mut Value) -> impl Iterator<Item = &mut Value> {
    let webhooks = match manifest.kind() {
        DEFINITION => {
            manifest.at_mut("spec.conversion.webhook").map(std::slice::from_mut).unwrap_or_default()
        }
        kind if kind.ends_with("WebhookConfiguration") => manifest.each_mut("webhooks"),
        _ => &mut [],
    };
    webhooks.iter_mut().filter_map(|webhook| webhook.get_mut("clientConfig"))
}

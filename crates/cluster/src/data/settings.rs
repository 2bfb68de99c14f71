//! What clients and stored objects rely on, and so must be the same at every start.

use std::io;

use shakedown_gateway::{Identity, new_token};
use shakedown_objects::{Kubernetes, Value, object};

use crate::{Options, ServerConfig};

pub(super) struct Settings {
    pub port: u16,
    pub identity: Identity,
    /// The administrator's.
    pub token: String,
    pub kubernetes: Kubernetes,
    service_cidr: String,
}

impl Settings {
    pub fn new(config: &ServerConfig) -> Self {
        Settings {
            port: config.address.port(),
            identity: Identity::generate(),
            token: new_token(),
            kubernetes: config.features.kubernetes,
            service_cidr: config.service_cidr.to_string(),
        }
    }

    /// Fills in the port and the version, unless others are asked for.
    pub fn fit(&self, options: &mut Options) -> io::Result<()> {
        let (kept, given) = (&self.service_cidr, options.server.service_cidr.to_string());
        if given != *kept {
            return Err(io::Error::other(format!(
                "its Services have the range {kept}, which cannot become {given}"
            )));
        }
        let (kept, given) = (self.kubernetes, options.kubernetes.unwrap_or(self.kubernetes));
        if given < kept {
            return Err(io::Error::other(format!(
                "it holds a cluster of Kubernetes {kept}, which cannot go back to {given}"
            )));
        }
        options.server.features.kubernetes = given;
        if options.port == 0 {
            options.port = self.port;
        }
        Ok(())
    }

    pub fn to_value(&self) -> Value {
        let Identity { authority, certificate, key } = &self.identity;
        object! {
            "port" => self.port,
            "authority" => authority,
            "certificate" => certificate,
            "key" => key,
            "token" => &self.token,
            "kubernetes" => self.kubernetes.to_string(),
            "serviceCidr" => &self.service_cidr,
        }
    }

    pub fn of(value: &Value) -> Option<Self> {
        let text = |key: &str| value[key].as_str().map(str::to_owned);
        Some(Settings {
            port: value["port"].as_int()?.try_into().ok()?,
            identity: Identity {
                authority: text("authority")?,
                certificate: text("certificate")?,
                key: text("key")?,
            },
            token: text("token")?,
            // A folder that names no version is from when there was only this one.
            kubernetes: text("kubernetes").map_or(Some(Kubernetes::V1_34), |it| it.parse().ok())?,
            service_cidr: text("serviceCidr")?,
        })
    }
}

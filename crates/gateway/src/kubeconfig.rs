//! Kubeconfig files, with their credentials inline.

use std::io::{self, Write};
use std::net::SocketAddr;
use std::path::Path;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use shakedown_objects::{list, object, yaml};
use tempfile::NamedTempFile;

use crate::Client;

const CONTEXT: &str = "shakedown";

impl Client {
    /// A kubeconfig with which a program is this actor.
    pub fn kubeconfig(&self) -> String {
        let (user, address) = (&self.name, self.address);
        let cluster = object! {
            "server" => format!("https://{address}"),
            "certificate-authority-data" => BASE64_STANDARD.encode(self.authority()),
        };
        yaml::to_string(&object! {
            "apiVersion" => "v1",
            "kind" => "Config",
            "current-context" => CONTEXT,
            "clusters" => list![object! { "name" => CONTEXT, "cluster" => cluster }],
            "contexts" => list![object! { "name" => CONTEXT, "context" => object! { "cluster" => CONTEXT, "user" => user } }],
            "users" => list![object! { "name" => user, "user" => object! { "token" => &self.token } }],
        })
    }

    /// The file appears whole or not at all, and only its owner can read it.
    pub fn write_kubeconfig(&self, path: &Path) -> io::Result<()> {
        let path = std::path::absolute(path)?;
        let mut file = NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
        file.write_all(self.kubeconfig().as_bytes())?;
        file.persist(&path)?;
        Ok(())
    }

    /// Writes the files with which a program in a pod is this actor. Its server is at [`Client::address`].
    pub fn write_service_account(&self, folder: &Path, namespace: &str) -> io::Result<()> {
        let files = [("token", self.token.as_str()), ("ca.crt", self.authority()), ("namespace", namespace)];
        files.iter().try_for_each(|(name, text)| std::fs::write(folder.join(name), text))
    }

    pub fn token(&self) -> &str {
        &self.token
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }
}

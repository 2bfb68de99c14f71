//! Kubeconfig files, with their credentials inline.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::net::SocketAddr;
use std::path::{Path, PathBuf};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use rustls_pki_types::CertificateDer;
use rustls_pki_types::pem::PemObject;
use shakedown_objects::{Value, list, object, yaml};
use tempfile::NamedTempFile;

use crate::Client;
use crate::actor::could_be_a_token;

const CONTEXT: &str = "shakedown";
/// The common name in the certificate of a gateway's authority.
const AUTHORITY: &[u8] = b"shakedown authority";
/// Many times the size of one of ours.
const MOST_BYTES: u64 = 64 << 10;
/// As many as Linux follows.
const MOST_LINKS: usize = 40;

impl Client {
    /// A kubeconfig with which a program is this actor.
    pub fn kubeconfig(&self) -> String {
        let authority = BASE64_STANDARD.encode(self.authority());
        yaml::to_string(&kubeconfig(self.address, &authority, &self.name, &self.token))
    }

    /// The file appears whole or not at all, and only its owner can read it. See [`check_kubeconfig_path`].
    pub fn write_kubeconfig(&self, path: &Path) -> io::Result<()> {
        let path = behind_links(path)?;
        let mut file = NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
        file.write_all(self.kubeconfig().as_bytes())?;
        if let Err(taken) = file.persist_noclobber(&path) {
            check_kubeconfig_path(&path)?;
            taken.file.persist(&path)?;
        }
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

fn kubeconfig(address: SocketAddr, authority: &str, user: &str, token: &str) -> Value {
    let cluster =
        object! { "server" => format!("https://{address}"), "certificate-authority-data" => authority };
    object! {
        "apiVersion" => "v1",
        "kind" => "Config",
        "current-context" => CONTEXT,
        "clusters" => list![object! { "name" => CONTEXT, "cluster" => cluster }],
        "contexts" => list![object! { "name" => CONTEXT, "context" => object! { "cluster" => CONTEXT, "user" => user } }],
        "users" => list![object! { "name" => user, "user" => object! { "token" => token } }],
    }
}

/// Fails if a kubeconfig that is written there would destroy something. It may replace only an empty file, or one
/// that shakedown wrote and that nobody has added to.
pub fn check_kubeconfig_path(path: &Path) -> io::Result<()> {
    let refuse = |reason| Err(io::Error::new(ErrorKind::AlreadyExists, reason));
    match fs::metadata(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(()),
        Ok(found) if !found.is_file() => return refuse("it is not a regular file"),
        found => found?,
    };
    let mut bytes = Vec::new();
    File::open(path)?.take(MOST_BYTES).read_to_end(&mut bytes)?;
    if bytes.is_empty() || (bytes.len() as u64) < MOST_BYTES && is_as_written(&bytes) == Some(true) {
        return Ok(());
    }
    refuse("it holds something that shakedown did not write; name another file, or remove this one")
}

/// It goes by the contents, since kubectl drops comments and lays a file out anew.
fn is_as_written(bytes: &[u8]) -> Option<bool> {
    let text = str::from_utf8(bytes).ok().filter(|text| !text.contains('#'))?;
    let documents = yaml::parse_all(text).ok()?;
    let [document] = &documents[..] else { return None };
    let mut found = document.value.clone();
    if found["preferences"].is_empty() {
        found.remove("preferences");
    }
    let (cluster, user) = (&found["clusters"][0]["cluster"], &found["users"][0]);
    let address: SocketAddr = cluster["server"].text().strip_prefix("https://")?.parse().ok()?;
    let (authority, token) = (cluster["certificate-authority-data"].text(), user.at("user.token").text());
    let certificate = CertificateDer::from_pem_slice(&BASE64_STANDARD.decode(authority).ok()?).ok()?;
    Some(
        address.ip().is_loopback()
            && certificate.windows(AUTHORITY.len()).any(|part| part == AUTHORITY)
            && could_be_a_token(token)
            && found == kubeconfig(address, authority, user["name"].text(), token),
    )
}

/// A link stays, and what it leads to is written, whether that exists or not.
fn behind_links(path: &Path) -> io::Result<PathBuf> {
    let follow = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
    let chain = std::iter::successors(Some(std::path::absolute(path)?), follow);
    Ok(chain.take(MOST_LINKS + 1).last().expect("it starts with the path"))
}

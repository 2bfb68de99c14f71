//! cert-manager's resources, and the Secrets that hold its certificates.

use base64::prelude::{BASE64_STANDARD, Engine};
use shakedown_objects::Value;

use crate::runtime::Resource;

pub(super) const GROUP: &str = "cert-manager.io";
const API_VERSION: &str = "cert-manager.io/v1";

pub(super) static CERTIFICATES: Resource = Resource::new(API_VERSION, "Certificate", "certificates");
pub(super) static ISSUERS: Resource = Resource::new(API_VERSION, "Issuer", "issuers");
pub(super) static CLUSTER_ISSUERS: Resource = Resource::new(API_VERSION, "ClusterIssuer", "clusterissuers");

/// `None` if the Secret has nothing there.
pub(super) fn pem_in(secret: &Value, key: &str) -> Option<String> {
    let bytes = BASE64_STANDARD.decode(secret["data"][key].text()).ok().filter(|bytes| !bytes.is_empty())?;
    String::from_utf8(bytes).ok()
}

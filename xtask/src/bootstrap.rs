//! Generates the objects that every new cluster holds.

use std::fmt::Write;

use anyhow::Result;

use crate::real_server::RealServer;
use crate::{tables, types};

const FILE: &str = "crates/apiserver/src/bootstrap/objects.txt";

const RESOURCES: [(&str, &[&str]); 4] = [
    ("apiregistration.k8s.io", &["apiservices"]),
    ("flowcontrol.apiserver.k8s.io", &["prioritylevelconfigurations", "flowschemas"]),
    ("rbac.authorization.k8s.io", &["clusterroles", "clusterrolebindings", "roles", "rolebindings"]),
    ("scheduling.k8s.io", &["priorityclasses"]),
];

/// Writes one line for each object: its collection, and its JSON without what varies between servers.
pub fn generate(check: bool) -> Result<()> {
    let server = RealServer::start()?;
    let mut text = String::new();
    for (group, plurals) in RESOURCES {
        for plural in plurals {
            let list = types::get(&server, &format!("/apis/{group}/v1/{plural}"))?;
            for mut object in list["items"].items().iter().cloned() {
                object.set("apiVersion", list.api_version());
                object.set("kind", list.kind().trim_end_matches("List"));
                for field in ["uid", "resourceVersion", "creationTimestamp", "managedFields"] {
                    object["metadata"].remove(field);
                }
                if object.kind() == "FlowSchema" {
                    // A controller fills this in, at a moment of its own.
                    object["status"].remove("conditions");
                }
                for condition in object.each_mut("status.conditions") {
                    condition.remove("lastTransitionTime");
                }
                writeln!(text, "{plural}.{group} {object}")?;
            }
        }
    }
    tables::write_or_check(FILE, &text, check, "bootstrap")
}

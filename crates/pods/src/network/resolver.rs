//! The files that have a program ask the cluster's name server, and no other.

use std::fs;
use std::sync::LazyLock;

use super::names::DOMAIN;
use super::switch::FIRST_GUEST;

const SWITCHES: &str = "/etc/nsswitch.conf";

/// Each path with its text, for a program in that namespace.
pub fn name_files(namespace: &str) -> [(&'static str, String); 2] {
    // systemd's resolver and mDNS would answer from the machine's own network.
    static OTHERS: LazyLock<String> = LazyLock::new(|| {
        let own = fs::read_to_string(SWITCHES).unwrap_or_default();
        own.lines().filter(|line| !line.starts_with("hosts:")).flat_map(|line| [line, "\n"]).collect()
    });
    let resolver = format!(
        "search {namespace}.svc.{DOMAIN} svc.{DOMAIN} {DOMAIN}\nnameserver {FIRST_GUEST}\noptions ndots:5\n"
    );
    [("/etc/resolv.conf", resolver), (SWITCHES, format!("{}hosts: files dns\n", *OTHERS))]
}

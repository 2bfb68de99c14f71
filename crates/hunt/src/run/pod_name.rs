//! The name that a replica's pod would have. Operators take their identity in leader election from it.

use std::ffi::OsStr;
use std::process::Command;

use crate::scenario::Controller;

/// That of a DNS label.
const LONGEST_HOST_NAME: usize = 63;

/// Sets `HOSTNAME` and `POD_NAME` so that no two replicas share one, and gives the replica's host name and the name
/// of its pod. `deployed` is that of a pod of its Deployment.
pub(super) fn give(
    command: &mut Command,
    controller: &Controller,
    replica: usize,
    deployed: Option<&str>,
) -> [String; 2] {
    let written = |variable: &str| {
        let value = command.get_envs().find(|(name, _)| *name == variable)?.1.map(OsStr::to_string_lossy)?;
        let differs =
            ["${REPLICA}", "${PORT_"].iter().any(|it| controller.program.env[variable].contains(it));
        Some(if replica == 0 || differs { value.into_owned() } else { format!("{value}-{replica}") })
    };
    let (host, pod) = (written("HOSTNAME"), written("POD_NAME").or(deployed.map(String::from)));
    let host = host.or(pod.clone()).unwrap_or_else(|| format!("{}-{replica}", controller.name));
    let host = as_host_name(&host);
    // An operator that finds this variable may look for its Pod, so a lone one gets it only if it is written.
    if pod.is_some() || controller.replicas > 1 {
        command.env("POD_NAME", pod.as_ref().unwrap_or(&host));
    }
    command.env("HOSTNAME", &host);
    [host.clone(), pod.unwrap_or(host)]
}

/// It keeps its end, which tells replicas apart.
pub(super) fn as_host_name(name: &str) -> String {
    let name = name.replace(|it: char| !it.is_ascii_alphanumeric() && it != '.', "-");
    name[name.len().saturating_sub(LONGEST_HOST_NAME)..].trim_matches(['-', '.']).to_owned()
}

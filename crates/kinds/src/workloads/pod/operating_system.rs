//! What a pod may ask for on Windows, and on Linux.

use shakedown_objects::names;

use super::for_each_container;
use crate::field::Field;

const LINUX_ONLY_IN_PODS: &[&str] = &[
    "securityContext.appArmorProfile",
    "securityContext.seLinuxOptions",
    "hostUsers",
    "hostPID",
    "hostIPC",
    "securityContext.seccompProfile",
    "securityContext.fsGroup",
    "securityContext.fsGroupChangePolicy",
    "securityContext.sysctls",
    "shareProcessNamespace",
    "securityContext.runAsUser",
    "securityContext.runAsGroup",
    "securityContext.supplementalGroups",
    "securityContext.supplementalGroupsPolicy",
    "securityContext.seLinuxChangePolicy",
];
const LINUX_ONLY_IN_CONTAINERS: &[&str] = &[
    "appArmorProfile",
    "seLinuxOptions",
    "seccompProfile",
    "capabilities",
    "readOnlyRootFilesystem",
    "privileged",
    "allowPrivilegeEscalation",
    "procMount",
    "runAsUser",
    "runAsGroup",
];
const HOST_PROCESS: &str = "securityContext.windowsOptions.hostProcess";

pub(super) fn validate(spec: &Field) {
    let Some(system) = spec.optional("os") else { return };
    match system["name"].text() {
        "" => system.child("name").required(""),
        "linux" => {
            let refuse = |holder: &Field| {
                holder
                    .child("securityContext.windowsOptions")
                    .forbid_if_set("windows options cannot be set for a linux pod");
            };
            refuse(spec);
            for_each_container(spec, refuse);
        }
        "windows" => {
            let refuse = |holder: &Field, keys: &[&str]| {
                keys.iter()
                    .for_each(|key| holder.child(key).forbid_if_set("cannot be set for a windows pod"));
            };
            refuse(spec, LINUX_ONLY_IN_PODS);
            for_each_container(spec, |container| {
                refuse(&container.child("securityContext"), LINUX_ONLY_IN_CONTAINERS)
            });
        }
        _ => system.holding(&system["name"]).one_of(&["linux", "windows"]),
    }
}

pub(super) fn validate_host_process(spec: &Field) {
    let of_pod = spec.at(HOST_PROCESS).as_bool();
    let (mut on_host, mut all) = (0, 0);
    for_each_container(spec, |container| {
        let own = container.child(HOST_PROCESS);
        if let (Some(of_pod), Some(of_container)) = (of_pod, own.as_bool())
            && of_pod != of_container
        {
            own.invalid(format_args!(
                "pod hostProcess value must be identical if both are specified, was {of_pod}"
            ));
        }
        on_host += usize::from(own.as_bool().or(of_pod) == Some(true));
        all += 1;
    });
    if on_host > 0 && on_host < all {
        spec.invalid_as(
            "",
            "If pod contains any hostProcess containers then all containers must be HostProcess containers",
        );
    }
    if on_host > 0 && !spec["hostNetwork"].is_true() {
        spec.child("hostNetwork")
            .invalid_as(false, "hostNetwork must be true if pod contains any hostProcess containers");
    }
}

pub(super) fn validate_windows_options(options: &Field) {
    options.child("gmsaCredentialSpecName").check_if_set(names::dns_subdomain);
    options.child("gmsaCredentialSpec").check_if_set(|credentials| match credentials.len() {
        0 => vec!["gmsaCredentialSpec cannot be an empty string".to_owned()],
        65537.. => vec!["gmsaCredentialSpec size must be under 64 KiB".to_owned()],
        _ => Vec::new(),
    });
    options.child("runAsUserName").check_if_set(|name| {
        user_name_complaints(name).into_iter().map(|complaint| format!("runAsUserName{complaint}")).collect()
    });
}

fn user_name_complaints(name: &str) -> Vec<&'static str> {
    let (domain, user) = name.split_once('\\').map_or((None, name), |(domain, user)| (Some(domain), user));
    if name.is_empty() {
        return vec![" cannot be an empty string"];
    } else if name.contains(|letter: char| letter.is_ascii_control()) {
        return vec![" cannot contain control characters"];
    } else if user.contains('\\') {
        return vec![" cannot contain more than one backslash"];
    }
    let rules = [
        (domain.is_some_and(|domain| domain.len() >= 256), "'s Domain length must be under 256 characters"),
        (
            domain.is_some_and(|domain| !is_domain(domain)),
            "'s Domain doesn't match the NetBios nor the DNS format",
        ),
        (user.is_empty(), "'s User cannot be empty"),
        (user.len() > 104, "'s User length must not be longer than 104 characters"),
        (
            !user.is_empty() && user.trim_matches(['.', ' ']).is_empty(),
            "'s User cannot contain only periods or spaces",
        ),
        (
            user.contains(|letter| r#""/\:;|=,+*?<>@[]"#.contains(letter)),
            r#"'s User cannot contain the following characters: "/\:;|=,+*?<>@[]"#,
        ),
    ];
    rules.into_iter().filter_map(|(is_broken, complaint)| is_broken.then_some(complaint)).collect()
}

fn is_domain(domain: &str) -> bool {
    let is_net_bios = (1..=15).contains(&domain.chars().count())
        && !domain.starts_with('.')
        && !domain.contains(|letter| r#"\/:*?"<>|"#.contains(letter));
    is_net_bios || domain.split('.').all(|label| names::dns_label(&label.to_ascii_lowercase()).is_empty())
}

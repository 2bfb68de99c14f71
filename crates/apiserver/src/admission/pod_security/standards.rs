//! The Pod Security Standards, as they stood at each version.

use std::collections::BTreeSet;
use std::fmt;

use shakedown_kinds::workloads::pod::containers;
use shakedown_objects::{Features, Value, quoted};

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Level {
    Privileged,
    Baseline,
    Restricted,
}

const LEVELS: [(Level, &str); 3] =
    [(Level::Privileged, "privileged"), (Level::Baseline, "baseline"), (Level::Restricted, "restricted")];

impl Level {
    pub fn named(name: &str) -> Option<Level> {
        LEVELS.into_iter().find(|(_, known)| *known == name).map(|(level, _)| level)
    }
}

#[derive(Clone, Copy)]
pub(super) struct Policy {
    pub level: Level,
    /// The version of the standard, or `None` for the latest.
    pub minor: Option<u32>,
}

impl fmt::Display for Policy {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let version = self.minor.map_or("latest".to_owned(), |minor| format!("v1.{minor}"));
        write!(formatter, "{}:{version}", LEVELS[self.level as usize].1)
    }
}

/// What is wrong in a few words, and then in detail.
type Violation = (&'static str, String);

const DEFAULT_CAPABILITIES: &str = "AUDIT_WRITE CHOWN DAC_OVERRIDE FOWNER FSETID KILL MKNOD NET_BIND_SERVICE SETFCAP SETGID SETPCAP SETUID SYS_CHROOT";
const RESTRICTED_VOLUME_KEYS: &str =
    "name configMap csi downwardAPI emptyDir ephemeral image persistentVolumeClaim projected secret";
/// Each with the version from which it is allowed.
const SE_LINUX_TYPES: &[(u32, &str)] =
    &[(0, "container_t container_init_t container_kvm_t"), (31, "container_engine_t")];
const SAFE_SYSCTLS: &[(u32, &str)] = &[
    (0, "kernel.shm_rmid_forced net.ipv4.ip_local_port_range net.ipv4.tcp_syncookies"),
    (0, "net.ipv4.ping_group_range net.ipv4.ip_unprivileged_port_start"),
    (27, "net.ipv4.ip_local_reserved_ports"),
    (
        29,
        "net.ipv4.tcp_keepalive_time net.ipv4.tcp_fin_timeout net.ipv4.tcp_keepalive_intvl net.ipv4.tcp_keepalive_probes",
    ),
    (32, "net.ipv4.tcp_rmem net.ipv4.tcp_wmem"),
    (37, "net.ipv4.tcp_slow_start_after_idle net.ipv4.tcp_notsent_lowat"),
];

impl Policy {
    /// `pod` is a pod or a template.
    pub fn violations(self, pod: &Value) -> Vec<Violation> {
        if self.level == Level::Privileged {
            return Vec::new();
        }
        let review = Review {
            annotations: pod.annotations(),
            spec: &pod["spec"],
            minor: self.minor.unwrap_or(u32::MAX).min(Features::current().kubernetes.minor().into()),
        };
        let restricted_since = |minor| self.level == Level::Restricted && review.minor >= minor;
        let is_linux = review.minor < 25 || review.spec["os"]["name"] != "windows";
        let is_remapped = review.minor >= 35 && review.spec["hostUsers"].as_bool() == Some(false);
        type Check<'a> = fn(&Review<'a>) -> Option<Violation>;
        let checks: [(bool, Check); _] = [
            (true, Review::app_armor),
            (!restricted_since(22), Review::added_capabilities),
            (true, Review::host_namespaces),
            (!restricted_since(0), Review::host_paths),
            (true, Review::host_ports),
            (review.minor >= 34, Review::probe_hosts),
            (true, Review::privileged),
            (!restricted_since(35) && !is_remapped, Review::proc_mount),
            (true, Review::se_linux),
            (!restricted_since(19) && review.minor >= 19, Review::unconfined),
            (true, Review::sysctls),
            (true, Review::host_process),
            (restricted_since(8) && is_linux, Review::escalation),
            (restricted_since(22) && is_linux, Review::dropped_capabilities),
            (restricted_since(35), Review::proc_mount),
            (restricted_since(0), Review::volume_types),
            (restricted_since(0) && !is_remapped, Review::non_root),
            (restricted_since(23) && !is_remapped, Review::root_user),
            (restricted_since(19) && is_linux, Review::confined),
        ];
        checks.into_iter().filter(|(applies, _)| *applies).filter_map(|(_, check)| check(&review)).collect()
    }
}

struct Review<'a> {
    annotations: &'a Value,
    spec: &'a Value,
    minor: u32,
}

/// Those at fault, as in `pod and containers "a", "b"`, and the values for which they are.
#[derive(Default)]
struct Culprits {
    pod: bool,
    names: Vec<String>,
    values: BTreeSet<String>,
}

impl Culprits {
    fn among<'a>(
        holders: impl IntoIterator<Item = &'a Value>,
        faults: impl Fn(&'a Value) -> Vec<String>,
    ) -> Self {
        let mut culprits = Culprits::default();
        for (holder, found) in
            holders.into_iter().map(|holder| (holder, faults(holder))).filter(|(_, found)| !found.is_empty())
        {
            match holder.get("name") {
                Some(name) => culprits.names.push(quoted(name.text())),
                None => culprits.pod = true,
            }
            culprits.values.extend(found);
        }
        culprits
    }

    fn called(&self, noun: &str) -> Option<String> {
        let named = (!self.names.is_empty())
            .then(|| format!("{noun}{} {}", plural(self.names.len()), self.names.join(", ")));
        joined([self.pod.then(|| "pod".to_owned()), named], " and ")
    }

    fn who(&self) -> Option<String> {
        self.called("container")
    }

    fn what(&self) -> String {
        Vec::from_iter(self.values.iter().cloned()).join(", ")
    }

    /// As in `uses hostPorts 80, 81`.
    fn uses(&self, noun: &str) -> String {
        let verb = if self.names.len() == 1 { "uses" } else { "use" };
        format!("{verb} {noun}{} {}", plural(self.values.len()), self.what())
    }
}

fn plural(count: usize) -> &'static str {
    if count == 1 { "" } else { "s" }
}

fn joined(parts: impl IntoIterator<Item = Option<String>>, separator: &str) -> Option<String> {
    Some(parts.into_iter().flatten().collect::<Vec<_>>().join(separator)).filter(|text| !text.is_empty())
}

fn is_among(words: &str, word: &str) -> bool {
    words.split(' ').any(|known| known == word)
}

fn is_confining(profile_type: &Value) -> bool {
    matches!(profile_type.text(), "RuntimeDefault" | "Localhost")
}

impl<'a> Review<'a> {
    fn pod_and_containers(&self) -> impl Iterator<Item = &'a Value> {
        [self.spec].into_iter().chain(containers(self.spec))
    }

    /// Those whose security context has a bad value at `path`.
    fn setting(
        holders: impl Iterator<Item = &'a Value>,
        path: &str,
        is_bad: impl Fn(&Value) -> bool,
    ) -> Culprits {
        Culprits::among(holders, |holder| {
            let value = holder["securityContext"].at(path);
            Vec::from_iter(is_bad(value).then(|| value.to_string()))
        })
    }

    fn is_allowed(&self, lists: &[(u32, &str)], word: &str) -> bool {
        lists.iter().any(|(since, words)| self.minor >= *since && is_among(words, word))
    }

    fn app_armor(&self) -> Option<Violation> {
        let fields = Self::setting(self.pod_and_containers(), "appArmorProfile.type", |kind| {
            kind.is_set() && !is_confining(kind)
        });
        let annotations = self.annotations.entries().filter(|(key, value)| {
            key.starts_with("container.apparmor.security.beta.kubernetes.io/")
                && !matches!(value.text(), "" | "runtime/default")
                && !value.text().starts_with("localhost/")
        });
        let annotations: Vec<_> =
            annotations.map(|(key, value)| format!("\"{key}={}\"", quoted(value.text()))).collect();
        let who = joined(
            [
                fields.who(),
                (!annotations.is_empty()).then(|| format!("annotation{}", plural(annotations.len()))),
            ],
            " and ",
        )?;
        let values: Vec<_> = fields.values.into_iter().chain(annotations).collect();
        let reason =
            if values.len() == 1 { "forbidden AppArmor profile" } else { "forbidden AppArmor profiles" };
        Some((reason, format!("{who} must not set AppArmor profile type to {}", values.join(", "))))
    }

    fn capabilities_beyond(&self, allowed: &str) -> Option<String> {
        let culprits = Culprits::among(containers(self.spec), |container| {
            container
                .at("securityContext.capabilities.add")
                .texts()
                .filter(|name| !is_among(allowed, name))
                .map(quoted)
                .collect()
        });
        Some(format!(
            "{} must not include {} in securityContext.capabilities.add",
            culprits.who()?,
            culprits.what()
        ))
    }

    fn added_capabilities(&self) -> Option<Violation> {
        Some(("non-default capabilities", self.capabilities_beyond(DEFAULT_CAPABILITIES)?))
    }

    fn host_namespaces(&self) -> Option<Violation> {
        let shared = ["hostNetwork", "hostPID", "hostIPC"]
            .map(|key| self.spec[key].is_true().then(|| format!("{key}=true")));
        Some(("host namespaces", joined(shared, ", ")?))
    }

    fn volumes_with(&self, is_bad: impl Fn(&str) -> bool) -> Culprits {
        Culprits::among(self.spec["volumes"].items(), |volume| {
            volume.entries().filter(|(key, _)| is_bad(key)).map(|(key, _)| quoted(key)).collect()
        })
    }

    fn host_paths(&self) -> Option<Violation> {
        Some(("hostPath volumes", self.volumes_with(|source| source == "hostPath").called("volume")?))
    }

    fn host_ports(&self) -> Option<Violation> {
        let culprits = Culprits::among(containers(self.spec), |container| {
            container["ports"]
                .items()
                .iter()
                .filter_map(|port| port.get("hostPort"))
                .map(Value::to_string)
                .collect()
        });
        Some(("hostPort", format!("{} {}", culprits.who()?, culprits.uses("hostPort"))))
    }

    fn probe_hosts(&self) -> Option<Violation> {
        let mut culprits = Culprits::among(containers(self.spec), |container| {
            let handlers = [
                "livenessProbe",
                "readinessProbe",
                "startupProbe",
                "lifecycle.postStart",
                "lifecycle.preStop",
            ];
            let hosts = handlers.into_iter().flat_map(|handler| {
                ["httpGet", "tcpSocket"].map(|action| &container.at(handler)[action]["host"])
            });
            hosts.filter_map(Value::as_str).map(quoted).collect()
        });
        culprits.names.sort();
        Some((
            "probe or lifecycle host",
            format!("{} {}", culprits.who()?, culprits.uses("probe or lifecycle host")),
        ))
    }

    fn privileged(&self) -> Option<Violation> {
        let who = Self::setting(containers(self.spec), "privileged", Value::is_true).who()?;
        Some(("privileged", format!("{who} must not set securityContext.privileged=true")))
    }

    fn proc_mount(&self) -> Option<Violation> {
        let culprits =
            Self::setting(containers(self.spec), "procMount", |mount| mount.is_set() && mount != "Default");
        Some((
            "procMount",
            format!("{} must not set securityContext.procMount to {}", culprits.who()?, culprits.what()),
        ))
    }

    fn se_linux(&self) -> Option<Violation> {
        let is_bad_type = |kind: &Value| kind.is_set() && !self.is_allowed(SE_LINUX_TYPES, kind.text());
        let is_bad = |options: &Value| {
            is_bad_type(&options["type"]) || options["user"].is_set() || options["role"].is_set()
        };
        let who = Self::setting(self.pod_and_containers(), "seLinuxOptions", is_bad).who()?;
        let types = Self::setting(self.pod_and_containers(), "seLinuxOptions.type", is_bad_type);
        let types = types.who().map(|_| format!("type{} {}", plural(types.values.len()), types.what()));
        let [user, role] = ["user", "role"].map(|key| {
            let setters =
                Self::setting(self.pod_and_containers(), "seLinuxOptions", |options| options[key].is_set());
            setters.who().map(|_| format!("{key} may not be set"))
        });
        Some((
            "seLinuxOptions",
            format!(
                "{who} set forbidden securityContext.seLinuxOptions: {}",
                joined([types, user, role], "; ")?
            ),
        ))
    }

    fn unconfined(&self) -> Option<Violation> {
        let culprits = Self::setting(self.pod_and_containers(), "seccompProfile.type", |kind| {
            kind.is_set() && !is_confining(kind)
        });
        let detail = format!(
            "{} must not set securityContext.seccompProfile.type to {}",
            culprits.who()?,
            culprits.what()
        );
        Some(("seccompProfile", detail))
    }

    fn sysctls(&self) -> Option<Violation> {
        let names =
            self.spec["securityContext"]["sysctls"].items().iter().map(|sysctl| sysctl["name"].text());
        let unsafe_names = names.map(|name| (!self.is_allowed(SAFE_SYSCTLS, name)).then(|| name.to_owned()));
        Some(("forbidden sysctls", joined(unsafe_names, ", ")?))
    }

    fn host_process(&self) -> Option<Violation> {
        let who =
            Self::setting(self.pod_and_containers(), "windowsOptions.hostProcess", Value::is_true).who()?;
        Some(("hostProcess", format!("{who} must not set securityContext.windowsOptions.hostProcess=true")))
    }

    fn escalation(&self) -> Option<Violation> {
        let who = Self::setting(containers(self.spec), "allowPrivilegeEscalation", |allowed| {
            allowed.as_bool() != Some(false)
        })
        .who()?;
        Some((
            "allowPrivilegeEscalation != false",
            format!("{who} must set securityContext.allowPrivilegeEscalation=false"),
        ))
    }

    fn dropped_capabilities(&self) -> Option<Violation> {
        let keepers = Self::setting(containers(self.spec), "capabilities.drop", |dropped| {
            !dropped.texts().any(|name| name == "ALL")
        });
        let keepers =
            keepers.who().map(|who| format!(r#"{who} must set securityContext.capabilities.drop=["ALL"]"#));
        Some((
            "unrestricted capabilities",
            joined([keepers, self.capabilities_beyond("NET_BIND_SERVICE")], "; ")?,
        ))
    }

    fn volume_types(&self) -> Option<Violation> {
        let culprits = self.volumes_with(|key| !is_among(RESTRICTED_VOLUME_KEYS, key));
        Some((
            "restricted volume types",
            format!("{} {}", culprits.called("volume")?, culprits.uses("restricted volume type")),
        ))
    }

    /// The containers that leave out a setting which their pod leaves out too.
    fn lacking(&self, path: &str) -> Option<String> {
        let of_pod = self.spec["securityContext"].at(path);
        Self::setting(containers(self.spec), path, |own| own.is_null() && of_pod.is_null()).who()
    }

    fn non_root(&self) -> Option<Violation> {
        let detail = match Self::setting(self.pod_and_containers(), "runAsNonRoot", |flag| {
            flag.as_bool() == Some(false)
        })
        .who()
        {
            Some(who) => format!("{who} must not set securityContext.runAsNonRoot=false"),
            None => {
                format!("pod or {} must set securityContext.runAsNonRoot=true", self.lacking("runAsNonRoot")?)
            }
        };
        Some(("runAsNonRoot != true", detail))
    }

    fn root_user(&self) -> Option<Violation> {
        let who =
            Self::setting(self.pod_and_containers(), "runAsUser", |user| user.as_int() == Some(0)).who()?;
        Some(("runAsUser=0", format!("{who} must not set runAsUser=0")))
    }

    fn confined(&self) -> Option<Violation> {
        self.unconfined().or_else(|| {
            let who = self.lacking("seccompProfile.type")?;
            Some(("seccompProfile", format!(r#"pod or {who} must set securityContext.seccompProfile.type to "RuntimeDefault" or "Localhost""#)))
        })
    }
}

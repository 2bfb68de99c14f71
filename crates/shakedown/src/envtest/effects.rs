//! Which of kube-apiserver's flags are ignored, and whether a test could tell.

use shakedown_objects::Feature;

use super::Flags;

/// Those that are followed, and those that envtest always passes and that nothing here needs.
const EXPECTED: &str = "bind-address secure-port cert-dir tls-cert-file tls-private-key-file client-ca-file \
    service-cluster-ip-range \
    etcd-servers advertise-address service-account-issuer service-account-key-file service-account-signing-key-file";

/// How the names start of those that would change answers, whatever their value.
const CONSEQUENTIAL: &str = "admission-control api-audiences authentication- authorization- default-not-ready- \
    default-unreachable- emulat enable-bootstrap-token-auth event-ttl min-request-timeout oidc- request-timeout \
    requestheader- runtime-config service-account- service-node-port-range token-auth-file";

/// The admission plugins that always run here.
const PLUGINS: &str = "DefaultIngressClass DefaultStorageClass DefaultTolerationSeconds LimitRanger \
    MutatingAdmissionPolicy MutatingAdmissionWebhook NamespaceLifecycle PersistentVolumeClaimResize PodSecurity \
    PodTopologyLabels Priority ResourceQuota RuntimeClass StorageObjectInUseProtection TaintNodesByCondition \
    ValidatingAdmissionPolicy ValidatingAdmissionWebhook";

fn lists(words: &str, wanted: &str) -> bool {
    words.split_whitespace().any(|word| word == wanted)
}

/// Reads `NAME=true` or `NAME=false`.
pub(super) fn known_gate(setting: &str) -> Option<(Feature, bool)> {
    let (name, value) = setting.split_once('=')?;
    Feature::gate(name).zip(value.to_ascii_lowercase().parse().ok())
}

pub(super) fn warnings(flags: &Flags) -> Vec<String> {
    let differs = |what: &str| format!("{what}, so answers may differ from the real server's");
    let mut warnings = Vec::new();
    for (name, value) in flags.all() {
        let items = value.split(',').map(str::trim).filter(|item| !item.is_empty());
        let ignored: Vec<&str> = match name {
            _ if lists(EXPECTED, name) => continue,
            "enable-admission-plugins" => items.filter(|plugin| !lists(PLUGINS, plugin)).collect(),
            "disable-admission-plugins" => items.filter(|plugin| lists(PLUGINS, plugin)).collect(),
            "feature-gates" => items.filter(|gate| known_gate(gate).is_none()).collect(),
            "authorization-mode" => items.filter(|mode| *mode != "RBAC").collect(),
            "allow-privileged" | "anonymous-auth" => items.filter(|setting| *setting != "true").collect(),
            _ if CONSEQUENTIAL.split_whitespace().any(|start| name.starts_with(start)) => items.collect(),
            _ => {
                warnings.push(format!("shakedown does not know --{name}, and ignores it"));
                continue;
            }
        };
        if !ignored.is_empty() {
            warnings.push(differs(&format!("shakedown ignores --{name}={}", ignored.join(","))));
        }
    }
    if flags.items("disable-admission-plugins").all(|plugin| plugin != "ServiceAccount") {
        warnings.push(differs("shakedown has no ServiceAccount admission plugin"));
    }
    warnings
}

#[cfg(test)]
mod tests {
    use super::*;

    fn flags(line: &str) -> Flags {
        Flags::parse(line.split(' ').map(String::from))
    }

    #[test]
    fn what_envtest_passes_draws_no_warning() {
        let usual = "--allow-privileged=true --authorization-mode=RBAC --bind-address=127.0.0.1 --cert-dir=/c  \
            --client-ca-file=/c/ca --disable-admission-plugins=ServiceAccount --etcd-servers=http://127.0.0.1:1 \
            --secure-port=2 --service-account-issuer=https://127.0.0.1:2/ --service-account-key-file=/c/a \
            --service-account-signing-key-file=/c/b --service-cluster-ip-range=10.0.0.0/24";
        assert_eq!(warnings(&flags(usual)), [""; 0]);
    }

    #[test]
    fn a_warning_names_just_what_is_ignored() {
        let flags = flags(
            "-v 4 --profiling --enable-admission-plugins PodSecurity,AlwaysPullImages --runtime-config=api/all=true \
             --feature-gates=MaxUnavailableStatefulSet=true,GenericWorkload=true",
        );
        assert_eq!(known_gate("ImageVolume=False"), Some((Feature::ImageVolume, false)));
        let differs = |what| format!("shakedown {what}, so answers may differ from the real server's");
        let expected = [
            "shakedown does not know --v, and ignores it".to_owned(),
            "shakedown does not know --profiling, and ignores it".to_owned(),
            differs("ignores --enable-admission-plugins=AlwaysPullImages"),
            differs("ignores --runtime-config=api/all=true"),
            differs("ignores --feature-gates=GenericWorkload=true"),
            differs("has no ServiceAccount admission plugin"),
        ];
        assert_eq!(warnings(&flags), expected);
    }
}

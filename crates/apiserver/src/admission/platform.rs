//! The default plugins for nodes, storage, ingresses and certificate requests.

use shakedown_kinds::platform::{ingresses, scheduling, storage, volumes};
use shakedown_objects::{Quantity, Value, object, quoted};

use crate::auth::Access;
use crate::error::{ApiError, Result};
use crate::operation::Operation;

const STORAGE_CLASSES: &str = "storageclasses.storage.k8s.io";
const SIGNING_REQUESTS: &str = "certificatesigningrequests.certificates.k8s.io";

pub(super) fn mutate_created(operation: &Operation, object: &mut Value) {
    match operation.resource.collection.as_str() {
        "nodes" => {
            let taint = object! { "key" => "node.kubernetes.io/not-ready", "effect" => "NoSchedule" };
            let is_alike = |other: &Value| other["key"] == taint["key"] && other["effect"] == taint["effect"];
            if !object["spec"]["taints"].items().iter().any(is_alike) {
                object["spec"]["taints"].push(taint);
            }
        }
        "persistentvolumes" => protect(object, "kubernetes.io/pv-protection"),
        "volumeattributesclasses.storage.k8s.io" => protect(object, "kubernetes.io/vac-protection"),
        "persistentvolumeclaims" => {
            protect(object, "kubernetes.io/pvc-protection");
            if object.annotations()[volumes::CLASS_ANNOTATION].is_null() {
                let class = default_class(operation, STORAGE_CLASSES, storage::is_default_class);
                object["spec"].set_default("storageClassName", class);
            }
        }
        "ingresses.networking.k8s.io" if object.annotations()[ingresses::CLASS_ANNOTATION].is_null() => {
            let is_default =
                |class: &Value| class.annotations()["ingressclass.kubernetes.io/is-default-class"] == "true";
            let class = default_class(operation, "ingressclasses.networking.k8s.io", is_default);
            object["spec"].set_default("ingressClassName", class);
        }
        SIGNING_REQUESTS => {
            let requester = operation.user.info();
            ["username", "uid", "groups", "extra"]
                .iter()
                .for_each(|key| object["spec"].set(key, &requester[*key]));
        }
        _ => {}
    }
}

pub(super) fn validate(operation: &Operation, object: Option<&Value>, old: Option<&Value>) -> Result<()> {
    let refusal = match (operation.resource.collection.as_str(), object, old) {
        ("persistentvolumeclaims", Some(claim), Some(old)) => resize_refusal(operation, claim, old),
        (SIGNING_REQUESTS, Some(request), Some(old)) => signer_refusal(operation, request, old),
        ("priorityclasses.scheduling.k8s.io", None, _) => scheduling::SYSTEM_PRIORITIES
            .iter()
            .any(|(name, _)| *name == operation.name)
            .then(|| "this is a system priority class and cannot be deleted".to_owned()),
        _ => None,
    };
    refusal.map_or(Ok(()), |cause| Err(ApiError::forbidden(operation.subject(), cause)))
}

fn protect(object: &mut Value, finalizer: &str) {
    if !object.has_finalizer(finalizer) {
        object["metadata"]["finalizers"].push(finalizer);
    }
}

fn default_class(operation: &Operation, collection: &str, is_default: fn(&Value) -> bool) -> Option<String> {
    let classes = operation.server.objects(collection, "");
    storage::newest(classes.iter().filter(|class| is_default(class))).map(|class| class.name().to_owned())
}

fn resize_refusal(operation: &Operation, claim: &Value, old: &Value) -> Option<String> {
    let size = |claim: &Value| claim.at("spec.resources.requests.storage").text().parse::<Quantity>().ok();
    if size(claim) <= size(old) {
        return None;
    }
    let class = operation.server.object(STORAGE_CLASSES, "", volumes::class_of(old));
    let rule = "only dynamically provisioned pvc can be resized and the storageclass that provisions the pvc must \
        support resize";
    (!class.is_some_and(|class| class["allowVolumeExpansion"].is_true())).then(|| rule.to_owned())
}

/// Approving and signing each take a right to the signer, or to all signers of its domain.
fn signer_refusal(operation: &Operation, request: &Value, old: &Value) -> Option<String> {
    let verb = match operation.subresource {
        "approval" => "approve",
        "status" if request["status"] != old["status"] => "sign",
        _ => return None,
    };
    let signer = old["spec"]["signerName"].text();
    let may = |name: &str| {
        let access =
            Access { verb, group: "certificates.k8s.io", resource: "signers", name, ..Access::default() };
        access.decide(operation.server, operation.user).allowed
    };
    let is_allowed = may(signer) || may(&format!("{}/*", signer.split('/').next().unwrap_or("")));
    (!is_allowed).then(|| format!("user not permitted to {verb} requests with signerName {}", quoted(signer)))
}

#[cfg(test)]
mod tests {
    use crate::testing::Fixture;

    /// A default class affects the whole cluster, so this cannot be a parity case.
    #[tokio::test]
    async fn what_names_no_class_gets_the_default_one() {
        let kinds = [
            (
                "storage.k8s.io/v1/storageclasses",
                "storageclass",
                r#""provisioner":"a""#,
                "/api/v1/namespaces/default/persistentvolumeclaims",
                r#""accessModes":["ReadWriteOnce"],"resources":{"requests":{"storage":1}}"#,
                "storageClassName",
            ),
            (
                "networking.k8s.io/v1/ingressclasses",
                "ingressclass",
                r#""spec":{"controller":"a.io/b"}"#,
                "/apis/networking.k8s.io/v1/namespaces/default/ingresses",
                r#""rules":[{}]"#,
                "ingressClassName",
            ),
        ];
        let cluster = Fixture::start().await;
        for (classes, domain, class_fields, users, spec, field) in kinds {
            for (name, is_default) in [("plain", false), ("usual", true)] {
                let mark = format!(r#""{domain}.kubernetes.io/is-default-class":"{is_default}""#);
                let class =
                    format!(r#"{{"metadata":{{"name":"{name}","annotations":{{{mark}}}}},{class_fields}}}"#);
                cluster.send("POST", &format!("/apis/{classes}"), &class).await;
            }
            for (choice, expected) in [("null", "usual"), (r#""plain""#, "plain")] {
                let object =
                    format!(r#"{{"metadata":{{"generateName":"a"}},"spec":{{{spec},"{field}":{choice}}}}}"#);
                assert_eq!(cluster.send("POST", users, &object).await.1["spec"][field], expected);
            }
        }
    }
}

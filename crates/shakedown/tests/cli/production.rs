//! What a project's own manifests count on: the Pod of its controller, and cert-manager.

use crate::operators::{WEBHOOK, project};
use crate::support::{Project, tests};

const DEPLOYMENT: &str = "
{apiVersion: v1, kind: Namespace, metadata: {name: system}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: system}, data: {mode: fast}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: manager, namespace: system}
spec:
  selector: {matchLabels: {app: manager}}
  template:
    metadata: {labels: {app: manager}}
    spec:
      volumes: [{name: files, VOLUME}]
      containers:
        - {name: proxy, image: proxy}
        - name: manager
          image: manager
          env: [{name: WATCHED, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}, {name: PLANTED, value: none}]
          volumeMounts: [{name: files, mountPath: /settings}]
";

const CERTIFICATES: &str = "
{apiVersion: cert-manager.io/v1, kind: ClusterIssuer, metadata: {name: self}, spec: {selfSigned: {}}}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: root, namespace: system}
spec: {isCA: true, commonName: root, secretName: root, issuerRef: {kind: ClusterIssuer, name: self}}
---
{apiVersion: cert-manager.io/v1, kind: Issuer, metadata: {name: root, namespace: system}, spec: {ca: {secretName: root}}}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: serving, namespace: system}
spec: {dnsNames: [hooks.system.svc], secretName: serving, duration: 3h, issuerRef: {name: root}}
";

tests! {
    fn a_webhook_is_trusted_after_its_operator_has_written_an_authority_of_its_own() {
        let own = shakedown_cluster::ServingCertificate::for_services([]).unwrap().ca_bundle();
        let steps = format!("steps:
  - patch: MutatingWebhookConfiguration/labels
    merge:
      webhooks:
        - name: labels.example.com
          admissionReviewVersions: [v1]
          sideEffects: None
          clientConfig: {{service: {{namespace: system, name: hooks}}, caBundle: {own}}}
          rules: [{{apiGroups: [''], apiVersions: [v1], operations: [CREATE], resources: [configmaps]}}]
  - apply: {{apiVersion: v1, kind: ConfigMap, metadata: {{name: plain}}}}
  - wait: get('cm', 'plain').metadata.labels.admitted == 'yes'");
        Project::with(&["injector+webhook"], &steps).shakedown("run scenario.yaml").expect(0);
    }

    fn a_controller_has_the_pod_of_its_deployment_or_else_a_plain_one() {
        let manifests = DEPLOYMENT.replace("VOLUME", "configMap: {name: settings}");
        for (keys, seen) in [(", deployment: system/manager", "proxy,ReplicaSet,system,fast"), ("", "c:latest,,,")] {
            let project = project(&manifests, &format!("env: {{PLANTED: narcissist}}{keys}"), "network: private\nsteps: []");
            project.shakedown("run scenario.yaml").expect(0);
            assert_eq!(project.read("seen"), seen);
        }
        let misnamed = project(&manifests, "deployment: manager", "network: private\nsteps: []");
        assert!(misnamed.shakedown("run scenario.yaml").expect(2).stderr.contains("`setup` has no Deployment default/manager"));
    }

    fn a_webhook_serves_a_certificate_of_cert_managers_which_is_renewed() {
        let webhook = WEBHOOK.replace("{name: labeller}", "{name: labeller, annotations: {cert-manager.io/inject-ca-from: system/serving}}");
        let manifests = [&DEPLOYMENT.replace("VOLUME", "secret: {secretName: serving}").replace("/settings", "/pod/k8s-webhook-server/serving-certs"), CERTIFICATES, &webhook].join("---");
        let controller = "env: {PLANTED: admitter, HEALTH: '8081', WEBHOOK: '9443', TMPDIR: /pod, \
            CERT_DIR: /pod/k8s-webhook-server/serving-certs}, \
            deployment: system/manager, ready: 'http://127.0.0.1:8081/readyz', serves: [{service: system/hooks, port: 9443}]";
        let rest = "network: private\ncertManager: true\nhorizon: 3h\nsteps:
  - apply: widget.yaml
  - wait: get('Widget', 'a').metadata.labels.admitted == 'yes' && get('Certificate', 'system/serving').status.revision == 1
  - wait: get('Certificate', 'system/serving').status.revision == 2";
        project(&manifests, controller, rest).shakedown("run scenario.yaml").expect(0);
    }
}

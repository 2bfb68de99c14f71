apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: websites}
webhooks:
  - name: default.websites.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig:
      service: {namespace: system, name: webhook-service, path: /mutate-websites-example-com-v1-website}
    rules:
      - {apiGroups: [websites.example.com], apiVersions: [v1], resources: [websites], operations: [CREATE, UPDATE]}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: websites}
webhooks:
  - name: validate.websites.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig:
      service: {namespace: system, name: webhook-service, path: /validate-websites-example-com-v1-website}
    rules:
      - {apiGroups: [websites.example.com], apiVersions: [v1], resources: [websites], operations: [CREATE, UPDATE]}

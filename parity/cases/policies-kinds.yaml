# Defaults, validation and columns of the kinds that configure admission. Nothing here matches any request.

- name: A policy and a binding get defaults, generations and columns
  steps:
  - POST: /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies
    body:
      metadata: {name: "${id}"}
      spec:
        matchConstraints: {resourceRules: [{apiGroups: [none.example.com], apiVersions: [v1], operations: ["*"], resources: [nothings]}]}
        paramKind: {apiVersion: v1, kind: ConfigMap}
        validations: [{expression: "true"}]
    pick: [spec, status, metadata.generation]
  - PATCH: /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies/${id}
    body: {spec: {failurePolicy: Ignore}}
    type: merge
    pick: [metadata.generation]
  - PATCH: /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies/${id}/status
    body: {metadata: {labels: {a: b}}, status: {observedGeneration: 2}}
    type: merge
    pick: [status, metadata.generation, metadata.labels]
  - PATCH: /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies/${id}/status
    body: {status: {typeChecking: {expressionWarnings: [{}]}}}
    type: merge
    pick: [details.causes]
  - GET: /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies/${id}
    headers: {Accept: "application/json;as=Table;v=v1;g=meta.k8s.io"}
    pick: [columnDefinitions.*.name, columnDefinitions.*.type, rows.0.cells.1, rows.0.cells.2]
  - POST: /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicybindings
    body:
      metadata: {name: "${id}"}
      spec:
        policyName: none
        validationActions: [Audit]
        matchResources: {excludeResourceRules: [{apiGroups: [""], apiVersions: [v1], operations: ["*"], resources: [configmaps]}]}
        paramRef:
          selector: {matchLabels: {a: b}, matchExpressions: [{key: k, operator: In, values: [v, w]}]}
          parameterNotFoundAction: Allow
    pick: [spec, metadata.generation]
  - GET: /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicybindings/${id}
    headers: {Accept: "application/json;as=Table;v=v1;g=meta.k8s.io"}
    pick: [columnDefinitions.*.name, columnDefinitions.*.type, rows.0.cells.1, rows.0.cells.2]
  - PUT: /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicybindings/${id}
    body: {metadata: {name: "${id}"}, spec: {policyName: none, validationActions: [Audit]}}
    pick: [message, reason]
  - DELETE: /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicybindings/${id}
    pick: [kind]
  - DELETE: /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies/${id}
    quiet: true

- name: A policy needs constraints and something to check
  steps:
  - POST: /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies
    body:
      metadata: {name: "${id}"}
    pick: [details.causes]
  - POST: /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies
    body:
      metadata: {name: "${id}"}
      spec:
        failurePolicy: Maybe
        paramKind: {apiVersion: A_/V1, kind: "a b"}
        matchConstraints:
          matchPolicy: Near
          objectSelector: {matchLabels: {"a b": c}}
          excludeResourceRules:
          - {}
          - {apiGroups: ["*", a], apiVersions: ["*", ""], operations: ["*", GET], resources: ["*/*", ""], scope: Far}
          - {apiGroups: [a], apiVersions: [v1], operations: [CREATE], resources: ["*", "a/*", a/b, "*/c", d/c, e], resourceNames: [a/b, c, c]}
        validations: [{expression: "true"}]
    pick: [details.causes]
  - POST: /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies
    body:
      metadata: {name: "${id}"}
      spec:
        matchConstraints: {resourceRules: [{apiGroups: [none.example.com], apiVersions: [v1], operations: ["*"], resources: [nothings]}]}
        paramKind: {}
        validations: [{expression: "true"}]
    pick: [details.causes]
  - POST: /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies
    body:
      metadata: {name: "${id}"}
      spec:
        matchConstraints: {resourceRules: [{apiGroups: [none.example.com], apiVersions: [v1], operations: ["*"], resources: [nothings]}]}
        paramKind: {apiVersion: a/b/c, kind: K}
        validations: [{expression: "true"}]
    pick: [details.causes]
  - POST: /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies
    body:
      metadata: {name: "${id}"}
      spec:
        matchConstraints: {resourceRules: [{apiGroups: [none.example.com], apiVersions: [v1], operations: ["*"], resources: [nothings]}]}
        paramKind: {apiVersion: a/, kind: K}
        validations: [{expression: "true"}]
    pick: [details.causes]

- name: A policy's expressions are compiled, each with its own scope and type
  steps:
  - POST: /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies
    body:
      metadata: {name: "${id}"}
      spec:
        matchConstraints: {resourceRules: [{apiGroups: [none.example.com], apiVersions: [v1], operations: ["*"], resources: [nothings]}]}
        matchConditions:
        - {name: a, expression: " variables.first "}
        - {name: a, expression: "1"}
        - {name: "a b", expression: " "}
        - {expression: "params.a == 1"}
        variables:
        - {name: first, expression: "variables.second"}
        - {name: second, expression: "[1]"}
        - {name: namespace, expression: " "}
        - {expression: "int('x')"}
        validations:
        - {expression: object.spec.flag}
        - {expression: "variables.second[0] == 'a' || request.user == 1 || namespaceObject.metadata.uid == ''"}
        - {expression: "", message: " ", messageExpression: " ", reason: Unauthorized}
        - {expression: "true", message: "a\nb", messageExpression: "authorizer.path('/')"}
        - {expression: "request.userInfo", messageExpression: "[duration('1s')]"}
        auditAnnotations:
        - {key: "a b", valueExpression: " 1 "}
        - {key: "a b"}
        - {key: c, valueExpression: "null"}
    pick: [details.causes]

- name: A binding is validated
  steps:
  - POST: /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicybindings
    body:
      metadata: {name: "${id}"}
    pick: [details.causes]
  - POST: /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicybindings
    body:
      metadata: {name: "${id}"}
      spec:
        policyName: A
        validationActions: [Deny, Warn, Deny, Log]
        paramRef: {name: a/b, selector: {}, parameterNotFoundAction: Skip}
        matchResources: {resourceRules: [{}]}
    pick: [details.causes]
  - POST: /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicybindings
    body:
      metadata: {name: "${id}"}
      spec:
        policyName: a
        validationActions: [Deny]
        paramRef: {}
    pick: [details.causes]

- name: Whoever names parameters must be able to read them
  steps:
  - POST: /apis/rbac.authorization.k8s.io/v1/clusterroles
    body: {metadata: {name: "${id}"}, rules: [{apiGroups: [admissionregistration.k8s.io], resources: ["*"], verbs: [create]}]}
    quiet: true
  - POST: /apis/rbac.authorization.k8s.io/v1/clusterrolebindings
    body: {metadata: {name: "${id}"}, roleRef: {kind: ClusterRole, name: "${id}"}, subjects: [{kind: User, name: "${id}"}]}
    quiet: true
  - POST: /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies
    body:
      metadata: {name: "${id}"}
      spec:
        matchConstraints: {resourceRules: [{apiGroups: [none.example.com], apiVersions: [v1], operations: ["*"], resources: [nothings]}]}
        paramKind: {apiVersion: v1, kind: Secret}
        validations: [{expression: "true"}]
    headers: {Impersonate-User: "${id}"}
    until: {code: 422}
    pick: [details.causes]
  - POST: /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicybindings
    body:
      metadata: {name: "${id}"}
      spec:
        policyName: none
        validationActions: [Deny]
        paramRef: {name: a, parameterNotFoundAction: Deny}
    headers: {Impersonate-User: "${id}"}
    pick: [details.causes]

- name: A mutating webhook configuration gets defaults, generations and columns
  steps:
  - POST: /apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations
    body:
      metadata: {name: "${id}"}
      webhooks:
      - name: a.example.com
        clientConfig: {service: {namespace: none, name: none}}
        rules: [{apiGroups: [none.example.com], apiVersions: [v1], operations: ["*"], resources: [nothings]}]
        sideEffects: None
        admissionReviewVersions: [v1]
    pick: [webhooks, metadata.generation]
  - PATCH: /apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations/${id}
    body: {webhooks: [{name: a.example.com, timeoutSeconds: 3}]}
    type: strategic
    pick: [metadata.generation]
  - GET: /apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations/${id}
    headers: {Accept: "application/json;as=Table;v=v1;g=meta.k8s.io"}
    pick: [columnDefinitions.*.name, columnDefinitions.*.type, rows.0.cells.1]
  - DELETE: /apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations/${id}
    pick: [kind]

- name: A validating webhook configuration gets defaults, generations and columns
  steps:
  - POST: /apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations
    body:
      metadata: {name: "${id}"}
      webhooks:
      - name: a.example.com
        clientConfig: {service: {namespace: none, name: none}}
        rules: [{apiGroups: [none.example.com], apiVersions: [v1], operations: ["*"], resources: [nothings]}]
        sideEffects: None
        admissionReviewVersions: [v1]
    pick: [webhooks, metadata.generation]
  - PATCH: /apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations/${id}
    body: {webhooks: [{name: a.example.com, timeoutSeconds: 3}]}
    type: strategic
    pick: [metadata.generation]
  - GET: /apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations/${id}
    headers: {Accept: "application/json;as=Table;v=v1;g=meta.k8s.io"}
    pick: [columnDefinitions.*.name, columnDefinitions.*.type, rows.0.cells.1]
  - DELETE: /apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations/${id}
    pick: [kind]

- name: Webhooks are validated
  steps:
  - POST: /apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations
    body:
      metadata: {name: "${id}"}
      webhooks:
      - {}
      - name: a.b
        clientConfig: {url: "http://u@127.0.0.1/p?q#f"}
        rules: [{}]
        failurePolicy: A
        matchPolicy: B
        sideEffects: Some
        reinvocationPolicy: C
        timeoutSeconds: 31
        namespaceSelector: {matchExpressions: [{key: a, operator: In}]}
        admissionReviewVersions: [V2, V2]
        matchConditions: [{name: a, expression: params.a}]
      - {name: a.b, clientConfig: {service: {name: a, port: 0, path: a//B}}, sideEffects: None, admissionReviewVersions: [v1]}
    pick: [details.causes]

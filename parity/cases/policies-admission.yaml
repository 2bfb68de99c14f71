# What a ValidatingAdmissionPolicy matches, sees and answers. Each case waits until its policy has taken effect.

- name: A policy sees the request, the namespace and the object as it would be stored
  steps:
  - POST: /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies
    body:
      metadata: {name: "${id}"}
      spec:
        matchConstraints:
          namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: "${ns}"}}
          objectSelector: {matchLabels: {seen: "yes"}}
          resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: ["*"], resources: [configmaps]}]
        validations:
        - expression: "false"
          messageExpression: >-
            '%s'.format([[request.kind, request.resource, request.requestKind, request.operation, request.name,
            has(request.subResource), request.dryRun, request.options, 'system:masters' in request.userInfo.groups,
            request.namespace == namespaceObject.metadata.name, namespaceObject.status.phase, namespaceObject.spec.finalizers,
            object == null, oldObject == null, object != null && has(object.metadata.uid)].map(part, dyn(part))])
    quiet: true
  - POST: /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicybindings
    body:
      metadata: {name: "${id}"}
      spec: {policyName: "${id}", validationActions: [Deny]}
    quiet: true
  - POST: /api/v1/namespaces/${ns}/configmaps?dryRun=All
    body: {metadata: {name: c, labels: {seen: "yes"}}}
    until: {code: 422}
    within: 10
    pick: [message, reason]
  - POST: /api/v1/namespaces/${ns}/configmaps
    body: {metadata: {name: c}}
    quiet: true
  - PATCH: /api/v1/namespaces/${ns}/configmaps/c?fieldManager=m
    body: {metadata: {labels: {seen: "yes"}}}
    type: merge
    pick: [message, reason]
  - DELETE: /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies/${id}
    quiet: true

- name: Deletes are judged by the old object, also in a collection
  steps:
  - POST: /api/v1/namespaces/${ns}/configmaps
    body: {metadata: {name: keep, labels: {kept: "yes"}}}
    quiet: true
  - POST: /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies
    body:
      metadata: {name: "${id}"}
      spec:
        matchConstraints:
          namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: "${ns}"}}
          resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [DELETE], resources: [configmaps]}]
        validations:
        - {expression: "object != null || !has(oldObject.metadata.labels)", message: "  kept  ", reason: Forbidden,
          messageExpression: "has(request.options.dryRun) ? '' : '%s %s'.format([has(request.name), request.options])"}
    quiet: true
  - POST: /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicybindings
    body:
      metadata: {name: "${id}"}
      spec: {policyName: "${id}", validationActions: [Deny]}
    quiet: true
  - DELETE: /api/v1/namespaces/${ns}/configmaps/keep?dryRun=All
    until: {code: 403}
    within: 10
    pick: [message, reason]
  - DELETE: /api/v1/namespaces/${ns}/configmaps/keep
    body: {propagationPolicy: Foreground}
  - DELETE: /api/v1/namespaces/${ns}/configmaps
    pick: [message, reason]
  - DELETE: /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies/${id}
    quiet: true

- name: The first failure answers, and a message that is of no use falls back
  steps:
  - POST: /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies
    body:
      metadata: {name: "${id}"}
      spec:
        matchConstraints:
          namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: "${ns}"}}
          resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: ["*"], resources: [configmaps]}]
        validations:
        - {expression: "request.name != 'a'", messageExpression: "string(object.data.none)", message: plain}
        - {expression: " request.name != 'b' ", messageExpression: "'two\\nlines'"}
        - {expression: "request.name != 'c'", messageExpression: "' '", reason: RequestEntityTooLarge}
        - {expression: "request.name != 'd' || variables.broken == 1"}
        - {expression: "request.name != 'e'", messageExpression: "string(variables.allowed)", message: no authorizer}
        - {expression: "request.name == 'f'", message: last}
        variables:
        - {name: broken, expression: "1 / 0"}
        - {name: allowed, expression: "authorizer.path('/').check('get').allowed()"}
    quiet: true
  - POST: /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicybindings
    body:
      metadata: {name: "${id}"}
      spec: {policyName: "${id}", validationActions: [Deny]}
    quiet: true
  - POST: /api/v1/namespaces/${ns}/configmaps?dryRun=All
    body: {metadata: {name: a}}
    until: {code: 422}
    within: 10
    pick: [message, reason]
  - POST: /api/v1/namespaces/${ns}/configmaps?dryRun=All
    body: {metadata: {name: b}}
    pick: [message, reason]
  - POST: /api/v1/namespaces/${ns}/configmaps?dryRun=All
    body: {metadata: {name: c}}
    pick: [message, reason]
  - POST: /api/v1/namespaces/${ns}/configmaps?dryRun=All
    body: {metadata: {name: d}}
    pick: [message, reason]
  - POST: /api/v1/namespaces/${ns}/configmaps?dryRun=All
    body: {metadata: {name: e}}
    pick: [message, reason]
  - POST: /api/v1/namespaces/${ns}/configmaps?dryRun=All
    body: {metadata: {name: f}}
    quiet: true
  - DELETE: /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies/${id}
    quiet: true

- name: Each failure warns, audits are silent, and an annotation that fails denies
  steps:
  - POST: /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies
    body:
      metadata: {name: "${id}"}
      spec:
        matchConstraints:
          namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: "${ns}"}}
          resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: ["*"], resources: [configmaps]}]
        validations: [{expression: "false", message: first}, {expression: object.data.x == 'y'}]
        auditAnnotations: [{key: k, valueExpression: "request.name == 'bad' ? string(object.nothing) : ''"}]
    quiet: true
  - POST: /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicybindings
    body:
      metadata: {name: "${id}-audit"}
      spec: {policyName: "${id}", validationActions: [Audit], matchResources: {objectSelector: {matchLabels: {audit: "yes"}}}}
    quiet: true
  - POST: /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicybindings
    body:
      metadata: {name: "${id}"}
      spec: {policyName: "${id}", validationActions: [Warn, Audit], matchResources: {objectSelector: {matchExpressions: [{key: audit, operator: DoesNotExist}]}}}
    quiet: true
  - POST: /api/v1/namespaces/${ns}/configmaps?dryRun=All
    body: {metadata: {name: bad}}
    until: {code: 422}
    within: 10
    pick: [message, reason]
  - POST: /api/v1/namespaces/${ns}/configmaps?dryRun=All
    body: {metadata: {name: c}}
    pick: [kind]
  - POST: /api/v1/namespaces/${ns}/configmaps?dryRun=All
    body: {metadata: {name: c, labels: {audit: "yes"}}}
    pick: [kind]
  - DELETE: /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies/${id}
    quiet: true

- name: A false match condition outweighs errors, and conditions do not see the namespace
  steps:
  - POST: /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies
    body:
      metadata: {name: "${id}"}
      spec:
        matchConstraints:
          namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: "${ns}"}}
          resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: ["*"], resources: [configmaps]}]
        matchConditions:
        - {name: a, expression: "object.data.a == 'x'"}
        - {name: b, expression: "object.data.b == 'x'"}
        - {name: c, expression: "request.name != 'free' && namespaceObject == null"}
        validations: [{expression: "false"}]
    quiet: true
  - POST: /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicybindings
    body:
      metadata: {name: "${id}"}
      spec: {policyName: "${id}", validationActions: [Deny]}
    quiet: true
  - POST: /api/v1/namespaces/${ns}/configmaps?dryRun=All
    body: {metadata: {name: c}, data: {z: x}}
    until: {code: 422}
    within: 10
    pick: [message, reason]
  - POST: /api/v1/namespaces/${ns}/configmaps?dryRun=All
    body: {metadata: {name: c}, data: {a: x}}
    pick: [message, reason]
  - POST: /api/v1/namespaces/${ns}/configmaps?dryRun=All
    body: {metadata: {name: c}, data: {a: x, b: x}}
    pick: [message, reason]
  - POST: /api/v1/namespaces/${ns}/configmaps?dryRun=All
    body: {metadata: {name: free}}
    quiet: true
  - DELETE: /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies/${id}
    quiet: true

- name: Rules match by name and scope, and exclusions win
  steps:
  - POST: /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies
    body:
      metadata: {name: "${id}"}
      spec:
        matchConstraints:
          namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: "${ns}"}}
          resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: ["*"], resources: ["*"], resourceNames: [a, b]}, {apiGroups: [""], apiVersions: [v1], operations: ["*"], resources: [secrets], scope: Cluster}]
          excludeResourceRules: [{apiGroups: [""], apiVersions: [v1], operations: ["*"], resources: [configmaps], resourceNames: [b]}]
        validations: [{expression: "false"}]
    quiet: true
  - POST: /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicybindings
    body:
      metadata: {name: "${id}"}
      spec: {policyName: "${id}", validationActions: [Deny]}
    quiet: true
  - POST: /api/v1/namespaces/${ns}/configmaps?dryRun=All
    body: {metadata: {name: a}}
    until: {code: 422}
    within: 10
    pick: [message, reason]
  - POST: /api/v1/namespaces/${ns}/configmaps?dryRun=All
    body: {metadata: {name: b}}
    quiet: true
  - POST: /api/v1/namespaces/${ns}/configmaps?dryRun=All
    body: {metadata: {name: c}}
    quiet: true
  - POST: /api/v1/namespaces/${ns}/secrets
    body: {metadata: {name: c}}
    quiet: true
  - DELETE: /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies/${id}
    quiet: true

- name: A Namespace is matched by its own labels
  steps:
  - POST: /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies
    body:
      metadata: {name: "${id}"}
      spec:
        matchConstraints:
          namespaceSelector: {matchLabels: {owner: "${id}"}}
          resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: ["*"], resources: [namespaces]}]
        validations:
        - expression: "false"
          messageExpression: >-
            '%s %s'.format([request.namespace == request.name, namespaceObject == null])
    quiet: true
  - POST: /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicybindings
    body:
      metadata: {name: "${id}"}
      spec: {policyName: "${id}", validationActions: [Deny]}
    quiet: true
  - POST: /api/v1/namespaces?dryRun=All
    body: {metadata: {name: "${id}", labels: {owner: "${id}"}}}
    until: {code: 422}
    within: 10
    pick: [message, reason]
  - DELETE: /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies/${id}
    quiet: true

- name: Subresources are matched apart, and scale is shown as a Scale
  steps:
  - POST: /apis/apps/v1/namespaces/${ns}/replicasets
    body:
      metadata: {name: r}
      spec:
        replicas: 0
        selector: {matchLabels: {a: b}}
        template: {metadata: {labels: {a: b}}, spec: {containers: [{name: c, image: i}]}}
    quiet: true
  - POST: /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies
    body:
      metadata: {name: "${id}"}
      spec:
        matchConstraints:
          namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: "${ns}"}}
          resourceRules: [{apiGroups: [apps], apiVersions: [v1], operations: ["*"], resources: ["replicasets/scale", "*/status"]}]
        validations:
        - expression: "false"
          messageExpression: >-
            '%s %s %s %s'.format([dyn(request.kind), request.subResource, object.kind, object.spec.replicas])
    quiet: true
  - POST: /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicybindings
    body:
      metadata: {name: "${id}"}
      spec: {policyName: "${id}", validationActions: [Deny]}
    quiet: true
  - PATCH: /apis/apps/v1/namespaces/${ns}/replicasets/r/scale?dryRun=All
    body: {spec: {replicas: 2}}
    type: merge
    until: {code: 422}
    within: 10
    pick: [message, reason]
  - PATCH: /apis/apps/v1/namespaces/${ns}/replicasets/r/status
    body: {status: {replicas: 0}}
    type: merge
    pick: [message, reason]
  - PATCH: /apis/apps/v1/namespaces/${ns}/replicasets/r
    body: {spec: {minReadySeconds: 1}}
    type: merge
    quiet: true
  - DELETE: /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies/${id}
    quiet: true

- name: An equivalent version is converted, unless the match must be exact
  steps:
  - POST: /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies
    body:
      metadata: {name: "${id}"}
      spec:
        matchConstraints:
          namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: "${ns}"}}
          resourceRules: [{apiGroups: [autoscaling], apiVersions: [v2], operations: ["*"], resources: [horizontalpodautoscalers]}]
        validations:
        - expression: "false"
          messageExpression: >-
            '%s %s %s %s'.format([request.kind.version, request.requestKind.version, object.apiVersion, object.spec.metrics])
    quiet: true
  - POST: /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicybindings
    body:
      metadata: {name: "${id}"}
      spec: {policyName: "${id}", validationActions: [Deny]}
    quiet: true
  - POST: /apis/autoscaling/v1/namespaces/${ns}/horizontalpodautoscalers?dryRun=All
    body: {metadata: {name: h}, spec: {maxReplicas: 2, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: d}, targetCPUUtilizationPercentage: 50}}
    until: {code: 422}
    within: 10
    pick: [message, reason]
  - PATCH: /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies/${id}
    body: {spec: {matchConstraints: {matchPolicy: Exact}}}
    type: merge
    quiet: true
  - POST: /apis/autoscaling/v1/namespaces/${ns}/horizontalpodautoscalers?dryRun=All
    body: {metadata: {name: h}, spec: {maxReplicas: 2, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: d}, targetCPUUtilizationPercentage: 50}}
    until: {code: 201}
    quiet: true
  - DELETE: /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies/${id}
    quiet: true

# Not ConfigMaps: once their last policy is deleted, a real server no longer finds them as parameters.
- name: Every parameter that a selector finds must pass, and none may be a fault
  steps:
  - POST: /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies
    body:
      metadata: {name: "${id}"}
      spec:
        matchConstraints:
          namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: "${ns}"}}
          resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: ["*"], resources: [secrets]}]
        paramKind: {apiVersion: v1, kind: ServiceAccount}
        validations: [{expression: request.name != params.metadata.labels.banned, messageExpression: "'by %s %s'.format([params.kind, params.metadata.name])"}]
    quiet: true
  - POST: /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicybindings
    body:
      metadata: {name: "${id}"}
      spec: {policyName: "${id}", validationActions: [Deny], paramRef: {selector: {matchLabels: {a: b}}, parameterNotFoundAction: Deny}}
    quiet: true
  - POST: /api/v1/namespaces/${ns}/secrets?dryRun=All
    body: {metadata: {name: c}}
    until: {reason: Invalid}
    within: 10
    quiet: true
  - POST: /api/v1/namespaces/${ns}/serviceaccounts
    body: {metadata: {name: one, labels: {a: b, banned: c}}}
    quiet: true
  - POST: /api/v1/namespaces/${ns}/serviceaccounts
    body: {metadata: {name: two, labels: {a: b, banned: d}}}
    quiet: true
  - POST: /api/v1/namespaces/${ns}/secrets?dryRun=All
    body: {metadata: {name: e}}
    until: {code: 201}
    within: 10
    quiet: true
  - POST: /api/v1/namespaces/${ns}/secrets?dryRun=All
    body: {metadata: {name: d}}
    until: {code: 422}
    within: 10
    pick: [message, reason]
  - DELETE: /api/v1/namespaces/${ns}/serviceaccounts
    quiet: true
  - POST: /api/v1/namespaces/${ns}/secrets?dryRun=All
    body: {metadata: {name: e}}
    until: {code: 422}
    within: 10
    pick: [message, reason]
  - DELETE: /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies/${id}
    quiet: true

- name: A kind of parameters that is not served is a fault of the policy
  steps:
  - POST: /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies
    body:
      metadata: {name: "${id}"}
      spec:
        matchConstraints:
          namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: "${ns}"}}
          resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: ["*"], resources: [configmaps]}]
        paramKind: {apiVersion: none.example.com/v1, kind: Nothing}
        validations: [{expression: "true"}]
    quiet: true
  - POST: /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicybindings
    body:
      metadata: {name: "${id}"}
      spec: {policyName: "${id}", validationActions: [Deny]}
    quiet: true
  - POST: /api/v1/namespaces/${ns}/configmaps?dryRun=All
    body: {metadata: {name: c}}
    until: {code: 422}
    within: 10
    pick: [message, reason]
  - DELETE: /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies/${id}
    quiet: true

- name: Parameters of a cluster-wide kind have no namespace
  steps:
  - POST: /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies
    body:
      metadata: {name: "${id}"}
      spec:
        matchConstraints:
          namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: "${ns}"}}
          resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: ["*"], resources: [configmaps]}]
        paramKind: {apiVersion: v1, kind: Namespace}
        validations: [{expression: "true"}]
    quiet: true
  - POST: /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicybindings
    body:
      metadata: {name: "${id}"}
      spec: {policyName: "${id}", validationActions: [Deny], paramRef: {name: a, namespace: b, parameterNotFoundAction: Allow}}
    quiet: true
  - POST: /api/v1/namespaces/${ns}/configmaps?dryRun=All
    body: {metadata: {name: c}}
    until: {code: 422}
    within: 10
    pick: [message, reason]
  - DELETE: /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies/${id}
    quiet: true

- name: The authorizer answers for the user and for service accounts
  steps:
  - POST: /apis/rbac.authorization.k8s.io/v1/namespaces/${ns}/roles
    body: {metadata: {name: r}, rules: [{apiGroups: [""], resources: [pods/log], verbs: [get]}]}
    quiet: true
  - POST: /apis/rbac.authorization.k8s.io/v1/namespaces/${ns}/rolebindings
    body: {metadata: {name: b}, roleRef: {kind: Role, name: r}, subjects: [{kind: ServiceAccount, name: s}]}
    quiet: true
  - POST: /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies
    body:
      metadata: {name: "${id}"}
      spec:
        matchConstraints:
          namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: "${ns}"}}
          resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: ["*"], resources: [configmaps]}]
        variables:
        - name: logs
          expression: >-
            authorizer.serviceAccount(request.namespace, 's').group('').resource('pods').subresource('log')
            .namespace(request.namespace)
        validations:
        - expression: >-
            request.name != 'c' ? authorizer.group('').resource('').check('get').allowed() :
            {'': true}[variables.logs.check('get').reason() + string(authorizer.requestResource.check('delete').allowed())]
    quiet: true
  - POST: /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicybindings
    body:
      metadata: {name: "${id}"}
      spec: {policyName: "${id}", validationActions: [Deny]}
    quiet: true
  - POST: /api/v1/namespaces/${ns}/configmaps?dryRun=All
    body: {metadata: {name: c}}
    until: {code: 422}
    within: 10
    pick: [message, reason]
  - POST: /api/v1/namespaces/${ns}/configmaps?dryRun=All
    body: {metadata: {name: d}}
    pick: [message, reason]
  - DELETE: /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies/${id}
    quiet: true

- name: Three checks of access exceed the cost limit of one expression
  steps:
  - POST: /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies
    body:
      metadata: {name: "${id}"}
      spec:
        matchConstraints:
          namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: "${ns}"}}
          resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: ["*"], resources: [configmaps]}]
        validations: [{expression: "[1, 2, 3].all(n, authorizer.path('/').check('get').allowed())"}]
    quiet: true
  - POST: /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicybindings
    body:
      metadata: {name: "${id}"}
      spec: {policyName: "${id}", validationActions: [Deny]}
    quiet: true
  - POST: /api/v1/namespaces/${ns}/configmaps?dryRun=All
    body: {metadata: {name: c}}
    until: {code: 422}
    within: 10
    pick: [message, reason]
  - DELETE: /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies/${id}
    quiet: true

- name: All validations share one budget
  steps:
  - POST: /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies
    body:
      metadata: {name: "${id}"}
      spec:
        matchConstraints:
          namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: "${ns}"}}
          resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: ["*"], resources: [configmaps]}]
        validations:
        - &costly {expression: "[1, 2].all(n, authorizer.path('/').check('get').allowed())"}
        - *costly
        - *costly
        - *costly
        - *costly
        - *costly
        - *costly
        - *costly
        - *costly
        - *costly
        - *costly
        - *costly
        - *costly
        - *costly
        - *costly
    quiet: true
  - POST: /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicybindings
    body:
      metadata: {name: "${id}"}
      spec: {policyName: "${id}", validationActions: [Deny]}
    quiet: true
  - POST: /api/v1/namespaces/${ns}/configmaps?dryRun=All
    body: {metadata: {name: c}}
    until: {code: 422}
    within: 10
    pick: [message, reason]
  - DELETE: /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies/${id}
    quiet: true

- name: Requests that store nothing of their own are judged too
  steps:
  - POST: /api/v1/namespaces/${ns}/serviceaccounts
    body: {metadata: {name: s}}
    quiet: true
  - POST: /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies
    body:
      metadata: {name: "${id}"}
      spec:
        matchConstraints:
          namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: "${ns}"}}
          resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: ["*"], resources: [bindings, serviceaccounts/token]}]
        validations:
        - expression: "false"
          messageExpression: >-
            '%s %s %s'.format([dyn(request.kind), request.name, object.kind])
    quiet: true
  - POST: /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicybindings
    body:
      metadata: {name: "${id}"}
      spec: {policyName: "${id}", validationActions: [Deny]}
    quiet: true
  - POST: /api/v1/namespaces/${ns}/serviceaccounts/s/token
    body: {spec: {}}
    until: {code: 422}
    within: 10
    pick: [message, reason]
  - POST: /api/v1/namespaces/${ns}/bindings
    body: {metadata: {name: p}, target: {name: node}}
    pick: [message, reason]
  - DELETE: /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies/${id}
    quiet: true

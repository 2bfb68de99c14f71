# The real server takes a moment to follow a configuration. Each has a webhook that always fails, to tell when it does.

- name: A validating webhook is shown each write
  steps:
  - POST: /apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations
    quiet: true
    body:
      metadata: {name: '${id}'}
      webhooks:
      - &hook
        name: ready.example.com
        clientConfig: {url: 'https://${closed}', caBundle: '${ca}'}
        rules: [{operations: [CREATE], apiGroups: [''], apiVersions: [v1], resources: [secrets]}]
        namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: '${ns}'}}
        sideEffects: None
        admissionReviewVersions: [v1]
      - <<: *hook
        name: a.example.com
        clientConfig: {url: 'https://${webhook}//${ns}/a', caBundle: '${ca}'}
        rules: &maps [{operations: ['*'], apiGroups: [''], apiVersions: [v1], resources: [configmaps]}]
  - &in-force
    POST: /api/v1/namespaces/${ns}/secrets?dryRun=All
    body: {metadata: {name: a}}
    until: {code: 500}
  - POST: /api/v1/namespaces/${ns}/configmaps?fieldManager=me
    body: {metadata: {name: a}, data: {a: '1'}}
    quiet: true
  - PUT: /api/v1/namespaces/${ns}/configmaps/a?dryRun=All
    body: {metadata: {name: a}, data: {a: '2'}}
    quiet: true
  - PATCH: /api/v1/namespaces/${ns}/configmaps/a?fieldValidation=Strict
    body: {data: {a: '3'}}
    type: merge
    quiet: true
  - PATCH: /api/v1/namespaces/${ns}/configmaps/b?fieldManager=me&force=true
    body: {apiVersion: v1, kind: ConfigMap, metadata: {name: b}}
    type: apply
    quiet: true
  - DELETE: /api/v1/namespaces/${ns}/configmaps/a
    body: {propagationPolicy: Background}
    quiet: true
  - DELETE: /api/v1/namespaces/${ns}/configmaps
    quiet: true
  - {GET: '/webhook/${ns}/a', pick: ['*.apiVersion', '*.kind', '*.query', '*.request.kind', '*.request.resource', '*.request.requestKind', '*.request.requestResource', '*.request.name', '*.request.namespace', '*.request.operation', '*.request.dryRun', '*.request.options', '*.request.object', '*.request.oldObject', '*.request.userInfo.username']}

- name: A denial carries the webhook's status
  steps:
  - POST: /apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations
    quiet: true
    body:
      metadata: {name: '${id}'}
      webhooks:
      - *hook
      - <<: *hook
        name: a.example.com
        clientConfig: {url: 'https://${webhook}//${ns}/a', caBundle: '${ca}'}
        rules: *maps
  - *in-force
  - {PUT: '/webhook/${ns}/a', body: {response: {allowed: false}}, quiet: true}
  - &try
    POST: /api/v1/namespaces/${ns}/configmaps?dryRun=All
    body: {metadata: {name: t}, data: {a: b}}
  - {PUT: '/webhook/${ns}/a', body: {response: {allowed: false, status: {code: 200, reason: Because}}}, quiet: true}
  - *try
  - {PUT: '/webhook/${ns}/a', body: {response: {allowed: false, warnings: [careful], status: {code: 422, reason: Invalid, message: too big, details: {name: t, causes: [{field: data}]}}}}, quiet: true}
  - *try
  - {PUT: '/webhook/${ns}/a', body: {response: {warnings: [one, 'a "second"', one, '']}}, quiet: true}
  - *try
  - {PUT: '/webhook/${ns}/a', body: {response: {allowed: false, status: {code: 409, reason: AlreadyExists}}}, quiet: true}
  - PATCH: /api/v1/namespaces/${ns}/configmaps/b?fieldManager=me
    body: {apiVersion: v1, kind: ConfigMap, metadata: {name: b}}
    type: apply

- name: An answer that is no verdict fails the request
  steps:
  - POST: /apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations
    quiet: true
    body:
      metadata: {name: '${id}'}
      webhooks:
      - *hook
      - <<: *hook
        name: a.example.com
        clientConfig: {url: 'https://${webhook}//${ns}/a', caBundle: '${ca}'}
        rules: *maps
  - *in-force
  - {PUT: '/webhook/${ns}/a', body: {code: 500, raw: broken}, quiet: true}
  - *try
  - {PUT: '/webhook/${ns}/a', body: {code: 404, raw: absent}, quiet: true}
  - *try
  - {PUT: '/webhook/${ns}/a', body: {code: 403, raw: never}, quiet: true}
  - *try
  - {PUT: '/webhook/${ns}/a', body: {code: 400, raw: bad}, quiet: true}
  - *try
  - {PUT: '/webhook/${ns}/a', body: {code: 418, raw: tea}, quiet: true}
  - *try
  - {PUT: '/webhook/${ns}/a', body: {raw: ''}, quiet: true}
  - *try
  - {PUT: '/webhook/${ns}/a', body: {raw: hello}, quiet: true}
  - *try
  - {PUT: '/webhook/${ns}/a', body: {raw: '[]'}, quiet: true}
  - *try
  - {PUT: '/webhook/${ns}/a', body: {raw: '{}'}, quiet: true}
  - *try
  - {PUT: '/webhook/${ns}/a', body: {response: {uid: other}}, quiet: true}
  - *try
  - {PUT: '/webhook/${ns}/a', body: {review: {apiVersion: null, kind: null}}, quiet: true}
  - *try
  - {PUT: '/webhook/${ns}/a', body: {patch: []}, quiet: true}
  - *try
  - {PUT: '/webhook/${ns}/a', body: {response: {patchType: JSONPatch}}, quiet: true}
  - *try

- name: A webhook that cannot be reached fails the request unless it may be ignored
  steps:
  - POST: /apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations
    quiet: true
    body:
      metadata: {name: '${id}'}
      webhooks:
      - *hook
      - <<: *hook
        name: slow.example.com
        clientConfig: {url: 'https://${webhook}//${ns}/slow', caBundle: '${ca}'}
        rules: *maps
        objectSelector: {matchLabels: {to: slow}}
        timeoutSeconds: 1
      - <<: *hook
        name: stranger.example.com
        clientConfig: {url: 'https://${webhook}/a/./b/', caBundle: '${otherCa}'}
        rules: *maps
        objectSelector: {matchLabels: {to: stranger}}
      - <<: *hook
        name: optional.example.com
        clientConfig: {url: 'https://${webhook}//${ns}/optional', caBundle: '${ca}'}
        rules: *maps
        objectSelector: {matchLabels: {to: optional}}
        failurePolicy: Ignore
  - *in-force
  - {PUT: '/webhook/${ns}/slow', body: {hang: true}, quiet: true}
  - POST: /api/v1/namespaces/${ns}/configmaps?dryRun=All
    body: {metadata: {name: a, labels: {to: slow}}}
    pick: [code, reason]
  - POST: /api/v1/namespaces/${ns}/configmaps?dryRun=All
    body: {metadata: {name: a, labels: {to: stranger}}}
  - {PUT: '/webhook/${ns}/optional', body: {code: 500, raw: broken}, quiet: true}
  - POST: /api/v1/namespaces/${ns}/configmaps?dryRun=All
    body: {metadata: {name: a, labels: {to: optional}}}
    quiet: true
  - {PUT: '/webhook/${ns}/optional', body: {response: {allowed: false}}, quiet: true}
  - POST: /api/v1/namespaces/${ns}/configmaps?dryRun=All
    body: {metadata: {name: a, labels: {to: optional}}}

- name: An answer in v1beta1 may leave out its type and UID
  steps:
  - POST: /apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations
    quiet: true
    body:
      metadata: {name: '${id}'}
      webhooks:
      - *hook
      - <<: *hook
        name: a.example.com
        clientConfig: {url: 'https://${webhook}//${ns}/a', caBundle: '${ca}'}
        rules: *maps
        admissionReviewVersions: [v9, v1beta1, v1]
  - *in-force
  - {PUT: '/webhook/${ns}/a', body: {patch: [{op: add, path: /data/c, value: d}], response: {uid: null, patchType: null}, review: {apiVersion: null, kind: null}}, quiet: true}
  - *try
  - {GET: '/webhook/${ns}/a', pick: ['*.apiVersion']}

- name: A patch is applied, decoded and validated
  steps:
  - POST: /apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations
    quiet: true
    body:
      metadata: {name: '${id}'}
      webhooks:
      - *hook
      - <<: *hook
        name: a.example.com
        clientConfig: {url: 'https://${webhook}//${ns}/a', caBundle: '${ca}'}
        rules: *maps
  - *in-force
  - {PUT: '/webhook/${ns}/a', body: {patch: [{op: add, path: /data/c, value: d}, {op: add, path: /unknown, value: 1}]}, quiet: true}
  - *try
  - {PUT: '/webhook/${ns}/a', body: {patch: []}, quiet: true}
  - *try
  - {PUT: '/webhook/${ns}/a', body: {patch: [{op: add, path: /data/no good, value: d}]}, quiet: true}
  - *try
  - {PUT: '/webhook/${ns}/a', body: {patch: [{op: add, path: /data/c, value: 1}]}, quiet: true}
  - *try
  - {PUT: '/webhook/${ns}/a', body: {patch: [{op: add, path: /x/y, value: 1}]}, quiet: true}
  - *try
  - {PUT: '/webhook/${ns}/a', body: {patch: [{op: replace, path: /x/y, value: 1}]}, quiet: true}
  - *try
  - {PUT: '/webhook/${ns}/a', body: {patch: [{op: remove, path: /x/y}]}, quiet: true}
  - *try
  - {PUT: '/webhook/${ns}/a', body: {patch: [{op: test, path: /data/a, value: c}]}, quiet: true}
  - *try
  - {PUT: '/webhook/${ns}/a', body: {patch: [{op: replace, path: /metadata/namespace, value: default}]}, quiet: true}
  - *try
  - {PUT: '/webhook/${ns}/a', body: {patch: [{op: replace, path: /metadata/name, value: other}]}, quiet: true}
  - *try
  - {PUT: '/webhook/${ns}/a', body: {patch: {}}, quiet: true}
  - *try
  - {PUT: '/webhook/${ns}/a', body: {patch: [], response: {patchType: null}}, quiet: true}
  - *try
  - {PUT: '/webhook/${ns}/a', body: {patch: [{op: remove, path: /data}], response: {patchType: Merge}}, quiet: true}
  - *try

- name: A mutating webhook sees updates and deletions, and cannot patch a deletion
  steps:
  - POST: /apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations
    quiet: true
    body:
      metadata: {name: '${id}'}
      webhooks:
      - *hook
      - <<: *hook
        name: a.example.com
        clientConfig: {url: 'https://${webhook}//${ns}/a', caBundle: '${ca}'}
        rules: *maps
  - *in-force
  - POST: /api/v1/namespaces/${ns}/configmaps
    body: {metadata: {generateName: a-}}
    quiet: true
    save: {name: metadata.name}
  - {GET: '/webhook/${ns}/a', pick: ['*.request.name', '*.request.object']}
  - {PUT: '/webhook/${ns}/a', body: {patch: [{op: add, path: /data, value: {by: hook}}]}, quiet: true}
  - PATCH: /api/v1/namespaces/${ns}/configmaps/${name}
    body: {metadata: {labels: {a: b}}}
    type: merge
    pick: [data, metadata.managedFields]
  - DELETE: /api/v1/namespaces/${ns}/configmaps/${name}
  - {GET: '/webhook/${ns}/a', pick: ['*.request.operation', '*.request.oldObject.data']}

- name: A webhook is called again if it asks and a later one changes the object
  steps:
  - POST: /apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations
    quiet: true
    body:
      metadata: {name: '${id}'}
      webhooks:
      - *hook
      - <<: *hook
        name: a.example.com
        clientConfig: {url: 'https://${webhook}//${ns}/a', caBundle: '${ca}'}
        rules: *maps
        reinvocationPolicy: IfNeeded
      - <<: *hook
        name: b.example.com
        clientConfig: {url: 'https://${webhook}//${ns}/b', caBundle: '${ca}'}
        rules: *maps
      - <<: *hook
        name: c.example.com
        clientConfig: {url: 'https://${webhook}//${ns}/c', caBundle: '${ca}'}
        rules: *maps
        reinvocationPolicy: IfNeeded
  - *in-force
  - {PUT: '/webhook/${ns}/a', body: {patch: [{op: add, path: /data/first, value: x}]}, quiet: true}
  - {PUT: '/webhook/${ns}/b', body: {patch: [{op: add, path: /data/second, value: x}]}, quiet: true}
  - *try
  - {GET: '/webhook/${ns}/a', pick: ['*.request.object.data']}
  - {GET: '/webhook/${ns}/b', pick: ['*.request.object.data']}
  - {GET: '/webhook/${ns}/c', pick: ['*.request.object.data']}
  - {PUT: '/webhook/${ns}/a', body: {patch: [{op: add, path: /data/first, value: x}]}, quiet: true}
  - {PUT: '/webhook/${ns}/b', body: {}, quiet: true}
  - *try
  - {GET: '/webhook/${ns}/a', pick: ['#']}

- name: What a webhook adds gets its defaults, and subresources are shown as their own kinds
  steps:
  - POST: /apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations
    quiet: true
    body:
      metadata: {name: '${id}'}
      webhooks:
      - *hook
      - <<: *hook
        name: pods.example.com
        clientConfig: {url: 'https://${webhook}//${ns}/pods', caBundle: '${ca}'}
        rules: [{operations: ['*'], apiGroups: [''], apiVersions: [v1], resources: [pods]}]
      - <<: *hook
        name: sub.example.com
        clientConfig: {url: 'https://${webhook}//${ns}/sub', caBundle: '${ca}'}
        rules: [{operations: [UPDATE], apiGroups: [''], apiVersions: [v1], resources: ['pods/*']}]
      - <<: *hook
        name: evict.example.com
        clientConfig: {url: 'https://${webhook}//${ns}/evict', caBundle: '${ca}'}
        rules: [{operations: ['*'], apiGroups: [''], apiVersions: [v1], resources: [pods/eviction]}]
      - <<: *hook
        name: scale.example.com
        clientConfig: {url: 'https://${webhook}//${ns}/scale', caBundle: '${ca}'}
        rules: [{operations: ['*'], apiGroups: [apps], apiVersions: [v1], resources: [deployments/scale]}]
  - *in-force
  - {PUT: '/webhook/${ns}/pods', body: {patch: [{op: add, path: /spec/containers/-, value: {name: side, image: side}}, {op: remove, path: /spec/tolerations}]}, quiet: true}
  - POST: /api/v1/namespaces/${ns}/pods
    body: {metadata: {name: a}, spec: {containers: [{name: a, image: a}]}}
    pick: [spec]
  - {PUT: '/webhook/${ns}/pods', body: {}, quiet: true}
  - PATCH: /api/v1/namespaces/${ns}/pods/a/status
    body: {status: {message: hello}}
    type: merge
    quiet: true
  - POST: /api/v1/namespaces/${ns}/pods/a/eviction
    body: {apiVersion: policy/v1, kind: Eviction, metadata: {name: a}}
    quiet: true
  - {GET: '/webhook/${ns}/pods', pick: ['#']}
  - {GET: '/webhook/${ns}/sub', pick: ['*.request.kind', '*.request.subResource']}
  - {GET: '/webhook/${ns}/evict', pick: ['*.request.kind', '*.request.operation', '*.request.object.kind']}
  - POST: /apis/apps/v1/namespaces/${ns}/deployments
    body: {metadata: {name: a}, spec: {selector: {matchLabels: {a: a}}, template: {metadata: {labels: {a: a}}, spec: {containers: [{name: a, image: a}]}}}}
    quiet: true
  - {PUT: '/webhook/${ns}/scale', body: {patch: [{op: add, path: /spec/replicas, value: 7}]}, quiet: true}
  - PATCH: /apis/apps/v1/namespaces/${ns}/deployments/a/scale
    body: {spec: {replicas: 2}}
    type: merge
    pick: [spec]
  - {GET: '/webhook/${ns}/scale', pick: ['*.request.kind', '*.request.object.spec', '*.request.oldObject.spec']}

- name: Match conditions choose requests
  steps:
  - POST: /apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations
    quiet: true
    body:
      metadata: {name: '${id}'}
      webhooks:
      - *hook
      - <<: *hook
        name: a.example.com
        clientConfig: {url: 'https://${webhook}//${ns}/a', caBundle: '${ca}'}
        rules: *maps
        matchConditions:
        - {name: size, expression: "object.data.size == 'big'"}
        - {name: name, expression: "request.name != 'exempt'"}
      - <<: *hook
        name: b.example.com
        clientConfig: {url: 'https://${webhook}//${ns}/b', caBundle: '${ca}'}
        rules: *maps
        failurePolicy: Ignore
        matchConditions: [{name: broken, expression: object.absent == 1}]
  - *in-force
  - {PUT: '/webhook/${ns}/a', body: {response: {allowed: false}}, quiet: true}
  - POST: /api/v1/namespaces/${ns}/configmaps
    body: {metadata: {name: a}, data: {size: big}}
  - POST: /api/v1/namespaces/${ns}/configmaps
    body: {metadata: {name: a}, data: {size: small}}
    quiet: true
  - POST: /api/v1/namespaces/${ns}/configmaps
    body: {metadata: {name: exempt}}
    quiet: true
  - POST: /api/v1/namespaces/${ns}/configmaps
    body: {metadata: {name: b}}
  - {GET: '/webhook/${ns}/b', pick: ['#']}

- name: An equivalent version is converted for the webhook and back
  steps:
  - POST: /apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations
    quiet: true
    body:
      metadata: {name: '${id}'}
      webhooks:
      - *hook
      - <<: *hook
        name: a.example.com
        clientConfig: {url: 'https://${webhook}//${ns}/a', caBundle: '${ca}'}
        rules: [{operations: ['*'], apiGroups: [autoscaling], apiVersions: [v2], resources: [horizontalpodautoscalers]}]
      - <<: *hook
        name: exact.example.com
        clientConfig: {url: 'https://${webhook}//${ns}/exact', caBundle: '${ca}'}
        rules: [{operations: ['*'], apiGroups: [autoscaling], apiVersions: [v2], resources: [horizontalpodautoscalers]}]
        matchPolicy: Exact
  - *in-force
  - {PUT: '/webhook/${ns}/a', body: {patch: [{op: replace, path: /spec/metrics/0/resource/target/averageUtilization, value: 9}]}, quiet: true}
  - POST: /apis/autoscaling/v1/namespaces/${ns}/horizontalpodautoscalers
    body: {metadata: {name: a}, spec: {maxReplicas: 2, targetCPUUtilizationPercentage: 50, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: a}}}
    pick: [spec]
  - {GET: '/webhook/${ns}/a', pick: ['*.request.kind', '*.request.requestKind', '*.request.object.spec']}
  - {GET: '/webhook/${ns}/exact', pick: ['#']}

- name: A new namespace is selected by its own labels
  steps:
  - POST: /apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations
    quiet: true
    body:
      metadata: {name: '${id}'}
      webhooks:
      - *hook
      - <<: *hook
        name: a.example.com
        clientConfig: {url: 'https://${webhook}//${ns}/a', caBundle: '${ca}'}
        rules: [{operations: [CREATE], apiGroups: [''], apiVersions: [v1], resources: [namespaces]}]
        namespaceSelector: {matchLabels: {of: '${id}'}}
  - *in-force
  - POST: /api/v1/namespaces?dryRun=All
    body: {metadata: {name: '${id}-a'}}
    quiet: true
  - POST: /api/v1/namespaces?dryRun=All
    body: {metadata: {name: '${id}-b', labels: {of: '${id}'}}}
    quiet: true
  - {GET: '/webhook/${ns}/a', pick: ['*.request.name', '*.request.namespace']}

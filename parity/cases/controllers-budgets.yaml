# The status of PodDisruptionBudgets. The cases move pods along by patching their status.

- name: A budget counts healthy pods, and an eviction uses it up
  steps:
  - POST: /apis/policy/v1/namespaces/${ns}/poddisruptionbudgets
    body: {metadata: {name: web}, spec: {minAvailable: 1, selector: &selector {matchLabels: {app: web}}}}
    quiet: true
  - {GET: "/apis/policy/v1/namespaces/${ns}/poddisruptionbudgets/web", until: {"status.conditions.#": 1}, pick: [status]}
  - POST: /api/v1/namespaces/${ns}/pods
    body: {metadata: {name: a, labels: {app: web}}, spec: &pod {schedulerName: none, containers: [{name: app, image: app}]}}
    quiet: true
  - {POST: "/api/v1/namespaces/${ns}/pods", body: {metadata: {name: b, labels: {app: web}}, spec: *pod}, quiet: true}
  - PATCH: /api/v1/namespaces/${ns}/pods/a/status
    type: merge
    body: &ready {status: {phase: Running, conditions: [{type: Ready, status: "True"}]}}
    quiet: true
  - {PATCH: "/api/v1/namespaces/${ns}/pods/b/status", type: merge, body: *ready, quiet: true}
  - {GET: "/apis/policy/v1/namespaces/${ns}/poddisruptionbudgets/web", until: {status.currentHealthy: 2}, pick: [status]}
  - {POST: "/api/v1/namespaces/${ns}/pods/a/eviction", body: {apiVersion: policy/v1, kind: Eviction, metadata: {name: a}}, quiet: true}
  - {GET: "/apis/policy/v1/namespaces/${ns}/poddisruptionbudgets/web", until: {status.expectedPods: 1}, pick: [status]}
  - {POST: "/api/v1/namespaces/${ns}/pods/b/eviction", body: {apiVersion: policy/v1, kind: Eviction, metadata: {name: b}}}

- name: A percentage is of the replicas that the pods' controllers want
  steps:
  - POST: /apis/apps/v1/namespaces/${ns}/statefulsets
    body: {metadata: {name: web}, spec: {replicas: 5, selector: *selector, template: {metadata: {labels: {app: web}}, spec: *pod}}}
    quiet: true
  - {GET: "/api/v1/namespaces/${ns}/pods/web-0", until: {code: 200}, quiet: true}
  - POST: /apis/policy/v1/namespaces/${ns}/poddisruptionbudgets
    body: {metadata: {name: web}, spec: {maxUnavailable: 30%, selector: *selector}}
    quiet: true
  - {GET: "/apis/policy/v1/namespaces/${ns}/poddisruptionbudgets/web", until: {status.expectedPods: 5}, pick: [status]}

- name: A budget allows nothing if a pod's controller has no scale
  steps:
  - {POST: "/api/v1/namespaces/${ns}/configmaps", body: {metadata: {name: owner}}, save: {owner: metadata.uid}, quiet: true}
  - POST: /api/v1/namespaces/${ns}/pods
    body:
      metadata: {name: a, labels: {app: web}, ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: owner, uid: "${owner}", controller: true}]}
      spec: *pod
    quiet: true
  - POST: /apis/policy/v1/namespaces/${ns}/poddisruptionbudgets
    body: {metadata: {name: web}, spec: {maxUnavailable: 1, selector: *selector}}
    quiet: true
  - {GET: "/apis/policy/v1/namespaces/${ns}/poddisruptionbudgets/web", until: {status.conditions.0.reason: SyncFailed}, pick: [status]}

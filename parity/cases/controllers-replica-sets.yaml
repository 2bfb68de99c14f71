# ReplicaSets. No pod is ever scheduled: the cases move pods along by patching their status.

- name: A ReplicaSet adopts a matching pod instead of making one
  steps:
  - POST: /api/v1/namespaces/${ns}/pods
    body:
      metadata: {labels: {app: web}, name: stray}
      spec: {schedulerName: none, containers: [{name: app, image: "app:1"}]}
    quiet: true
  - POST: /apis/apps/v1/namespaces/${ns}/replicasets
    body:
      metadata: {name: other}
      spec:
        selector: {matchLabels: {app: other}}
        template:
          metadata: {labels: {app: other}}
          spec: {schedulerName: none, containers: [{name: app, image: "app:1"}]}
    quiet: true
  - GET: /apis/apps/v1/namespaces/${ns}/replicasets/other
    until: {status.replicas: 1}
    pick: [status.replicas]
  - POST: /apis/apps/v1/namespaces/${ns}/replicasets
    body:
      metadata: {name: web}
      spec:
        selector: {matchLabels: {app: web}}
        template:
          metadata: {labels: {app: web}}
          spec: {schedulerName: none, containers: [{name: app, image: "app:1"}]}
    pick: [metadata.uid]
  - GET: /api/v1/namespaces/${ns}/pods/stray
    until: {"metadata.ownerReferences.#": 1}
    pick: ["metadata.ownerReferences.#", metadata.ownerReferences]
  - GET: /apis/apps/v1/namespaces/${ns}/replicasets/web
    until: {status.replicas: 1}
    pick: [status.replicas]
  - GET: /api/v1/namespaces/${ns}/pods?labelSelector=app%3Dweb
    until: {"items.#": 1}
    pick: ["items.#"]

- name: A ReplicaSet releases a relabelled pod and replaces it
  steps:
  - POST: /apis/apps/v1/namespaces/${ns}/replicasets
    body:
      metadata: {name: web}
      spec:
        selector: {matchLabels: {app: web}}
        template:
          metadata: {labels: {app: web}}
          spec: {schedulerName: none, containers: [{name: app, image: "app:1"}]}
    quiet: true
  - GET: /api/v1/namespaces/${ns}/pods
    until: {"items.#": 1}
    save: {pod: items.0.metadata.name}
    pick: ["items.#"]
  - PATCH: /api/v1/namespaces/${ns}/pods/${pod}
    type: merge
    body: {metadata: {labels: {app: debug}}}
    quiet: true
  - GET: /api/v1/namespaces/${ns}/pods/${pod}
    until: {"metadata.ownerReferences.#": 0}
    pick: ["metadata.ownerReferences.#"]
  - GET: /api/v1/namespaces/${ns}/pods?labelSelector=app%3Dweb
    until: {"items.#": 1}
    pick: ["items.#"]
  - GET: /api/v1/namespaces/${ns}/pods
    until: {"items.#": 2}
    pick: ["items.#"]

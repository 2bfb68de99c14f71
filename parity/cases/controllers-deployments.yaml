# Deployments. No pod is ever scheduled: the cases move pods along by patching their status.

- name: A Deployment makes one ReplicaSet, owned and annotated with its revision
  steps:
  - POST: /apis/apps/v1/namespaces/${ns}/deployments
    body:
      metadata: {name: web}
      spec:
        selector: {matchLabels: {app: web}}
        template:
          metadata: {labels: {app: web}}
          spec: {schedulerName: none, containers: [{name: app, image: "app:1"}]}
        replicas: 2
    pick: [metadata.uid]
  - GET: /apis/apps/v1/namespaces/${ns}/replicasets
    until: {"items.#": 1}
    pick: ["items.#", items.0.spec.replicas, items.0.metadata.annotations, items.0.metadata.ownerReferences]
  - GET: /api/v1/namespaces/${ns}/pods?labelSelector=app%3Dweb,pod-template-hash
    until: {"items.#": 2}
    pick: ["items.#", "items.*.metadata.ownerReferences.0.kind"]
  - GET: /apis/apps/v1/namespaces/${ns}/deployments/web
    until: {metadata.annotations: {deployment.kubernetes.io/revision: "1"}}
    pick: [metadata.annotations, metadata.generation]

- name: A Deployment's conditions follow its pods from unavailable to complete
  steps:
  - POST: /apis/apps/v1/namespaces/${ns}/deployments
    body:
      metadata: {name: web}
      spec:
        selector: {matchLabels: {app: web}}
        template:
          metadata: {labels: {app: web}}
          spec: {schedulerName: none, containers: [{name: app, image: "app:1"}]}
    quiet: true
  - GET: /apis/apps/v1/namespaces/${ns}/deployments/web
    until:
      status.replicas: 1
      status.conditions.*.reason: [MinimumReplicasUnavailable, ReplicaSetUpdated]
      status.availableReplicas: null
      status.readyReplicas: null
      status.unavailableReplicas: 1
      status.updatedReplicas: 1
    pick:
    - status.replicas
    - status.conditions.*.reason
    - status.observedGeneration
    - status.updatedReplicas
    - status.readyReplicas
    - status.availableReplicas
    - status.unavailableReplicas
    - status.conditions.*.type
    - status.conditions.*.status
  - GET: /api/v1/namespaces/${ns}/pods
    until: {"items.#": 1}
    save: {pod: items.0.metadata.name}
    pick: ["items.#"]
  - PATCH: /api/v1/namespaces/${ns}/pods/${pod}/status
    type: merge
    body: {status: {phase: Running, conditions: [{type: Ready, status: "True"}]}}
    quiet: true
  - GET: /apis/apps/v1/namespaces/${ns}/deployments/web
    until:
      status.availableReplicas: 1
      status.conditions.*.reason: [MinimumReplicasAvailable, NewReplicaSetAvailable]
      status.readyReplicas: 1
      status.replicas: 1
      status.unavailableReplicas: null
      status.updatedReplicas: 1
    pick:
    - status.availableReplicas
    - status.conditions.*.reason
    - status.observedGeneration
    - status.replicas
    - status.updatedReplicas
    - status.readyReplicas
    - status.unavailableReplicas
    - status.conditions.*.type
    - status.conditions.*.status

- name: A rolling Deployment keeps the old pod until the new one is ready
  steps:
  - POST: /apis/apps/v1/namespaces/${ns}/deployments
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
    save: {old: items.0.metadata.name}
    pick: ["items.#"]
  - PATCH: /api/v1/namespaces/${ns}/pods/${old}/status
    type: merge
    body: {status: {phase: Running, conditions: [{type: Ready, status: "True"}]}}
    quiet: true
  - GET: /apis/apps/v1/namespaces/${ns}/deployments/web
    until: {status.availableReplicas: 1}
    pick: [status.availableReplicas]
  - PATCH: /apis/apps/v1/namespaces/${ns}/deployments/web
    type: strategic
    body: {spec: {template: {spec: {containers: [{name: app, image: "app:2"}]}, metadata: {labels: {version: two}}}}}
    quiet: true
  - GET: /api/v1/namespaces/${ns}/pods?labelSelector=version%3Dtwo
    until: {"items.#": 1}
    save: {new: items.0.metadata.name}
    pick: ["items.#"]
  - GET: /apis/apps/v1/namespaces/${ns}/deployments/web
    until:
      status.replicas: 2
      status.updatedReplicas: 1
      status.availableReplicas: 1
      status.readyReplicas: 1
      status.unavailableReplicas: 1
    pick:
    - status.replicas
    - status.updatedReplicas
    - status.observedGeneration
    - status.readyReplicas
    - status.availableReplicas
    - status.unavailableReplicas
  - GET: /apis/apps/v1/namespaces/${ns}/replicasets?labelSelector=!version
    until: {"items.*.spec.replicas": [1]}
    pick: ["items.*.spec.replicas"]
  - PATCH: /api/v1/namespaces/${ns}/pods/${new}/status
    type: merge
    body: {status: {phase: Running, conditions: [{type: Ready, status: "True"}]}}
    quiet: true
  - GET: /apis/apps/v1/namespaces/${ns}/replicasets?labelSelector=!version
    until: {"items.*.spec.replicas": [0]}
    pick: ["items.*.spec.replicas"]
  - GET: /api/v1/namespaces/${ns}/pods
    until: {"items.*.spec.containers.0.image": ["app:2"]}
    pick: ["items.*.spec.containers.0.image"]
  - GET: /apis/apps/v1/namespaces/${ns}/deployments/web
    until:
      status.replicas: 1
      status.availableReplicas: 1
      status.readyReplicas: 1
      status.unavailableReplicas: null
      status.updatedReplicas: 1
    pick:
    - status.replicas
    - status.availableReplicas
    - status.observedGeneration
    - status.updatedReplicas
    - status.readyReplicas
    - status.unavailableReplicas

- name: A paused Deployment does not roll out until it is resumed
  steps:
  - POST: /apis/apps/v1/namespaces/${ns}/deployments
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
    save: {old: items.0.metadata.name}
    pick: ["items.#"]
  - PATCH: /api/v1/namespaces/${ns}/pods/${old}/status
    type: merge
    body: {status: {phase: Running, conditions: [{type: Ready, status: "True"}]}}
    quiet: true
  - GET: /apis/apps/v1/namespaces/${ns}/deployments/web
    until: {status.availableReplicas: 1}
    pick: [status.availableReplicas]
  - PATCH: /apis/apps/v1/namespaces/${ns}/deployments/web
    type: merge
    body: {spec: {paused: true}}
    quiet: true
  - PATCH: /apis/apps/v1/namespaces/${ns}/deployments/web
    type: strategic
    body: {spec: {template: {spec: {containers: [{name: app, image: "app:2"}]}, metadata: {labels: {version: two}}}}}
    quiet: true
  - GET: /apis/apps/v1/namespaces/${ns}/deployments/web
    until: {status.observedGeneration: 3, status.replicas: 1, status.updatedReplicas: null}
    pick: [status.observedGeneration, status.replicas, status.updatedReplicas]
  - GET: /apis/apps/v1/namespaces/${ns}/replicasets
    pick: ["items.#"]
  - PATCH: /apis/apps/v1/namespaces/${ns}/deployments/web
    type: merge
    body: {spec: {paused: false}}
    quiet: true
  - GET: /apis/apps/v1/namespaces/${ns}/replicasets?labelSelector=version%3Dtwo
    until: {"items.*.spec.replicas": [1]}
    pick: ["items.*.spec.replicas"]

- name: A Recreate Deployment removes the old pods without waiting for new ones to be ready
  steps:
  - POST: /apis/apps/v1/namespaces/${ns}/deployments
    body:
      metadata: {name: web}
      spec:
        selector: {matchLabels: {app: web}}
        template:
          metadata: {labels: {app: web}}
          spec: {schedulerName: none, containers: [{name: app, image: "app:1"}]}
        strategy: {type: Recreate}
    quiet: true
  - GET: /api/v1/namespaces/${ns}/pods
    until: {"items.#": 1}
    save: {old: items.0.metadata.name}
    pick: ["items.#"]
  - PATCH: /api/v1/namespaces/${ns}/pods/${old}/status
    type: merge
    body: {status: {phase: Running, conditions: [{type: Ready, status: "True"}]}}
    quiet: true
  - GET: /apis/apps/v1/namespaces/${ns}/deployments/web
    until: {status.availableReplicas: 1}
    pick: [status.availableReplicas]
  - PATCH: /apis/apps/v1/namespaces/${ns}/deployments/web
    type: strategic
    body: {spec: {template: {spec: {containers: [{name: app, image: "app:2"}]}, metadata: {labels: {version: two}}}}}
    quiet: true
  - GET: /api/v1/namespaces/${ns}/pods
    until: {"items.*.spec.containers.0.image": ["app:2"]}
    pick: ["items.*.spec.containers.0.image"]
  - GET: /apis/apps/v1/namespaces/${ns}/replicasets?labelSelector=!version
    until: {"items.*.spec.replicas": [0]}
    pick: ["items.*.spec.replicas"]
  - GET: /apis/apps/v1/namespaces/${ns}/deployments/web
    until:
      status.replicas: 1
      status.updatedReplicas: 1
      status.availableReplicas: null
      status.readyReplicas: null
      status.unavailableReplicas: 1
    pick:
    - status.replicas
    - status.updatedReplicas
    - status.observedGeneration
    - status.readyReplicas
    - status.availableReplicas
    - status.unavailableReplicas

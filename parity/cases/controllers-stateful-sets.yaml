# StatefulSets. No pod is ever scheduled: the cases move pods along by patching their status.

- name: An OrderedReady StatefulSet creates a pod only when the one before is ready
  steps:
  - POST: /apis/apps/v1/namespaces/${ns}/statefulsets
    body:
      metadata: {name: web}
      spec:
        selector: {matchLabels: {app: web}}
        template:
          metadata: {labels: {app: web}}
          spec: {schedulerName: none, containers: [{name: app, image: "app:1"}]}
        serviceName: peers
        replicas: 3
    quiet: true
  - GET: /apis/apps/v1/namespaces/${ns}/statefulsets/web
    until: {status.replicas: 1}
    pick: [status.replicas]
  - GET: /api/v1/namespaces/${ns}/pods
    pick: ["items.*.metadata.name"]
  - PATCH: /api/v1/namespaces/${ns}/pods/web-0/status
    type: merge
    body: {status: {phase: Running, conditions: [{type: Ready, status: "True"}]}}
    quiet: true
  - GET: /apis/apps/v1/namespaces/${ns}/statefulsets/web
    until: {status.replicas: 2, status.readyReplicas: 1}
    pick: [status.replicas, status.readyReplicas]
  - GET: /api/v1/namespaces/${ns}/pods
    pick: ["items.*.metadata.name"]
  - PATCH: /api/v1/namespaces/${ns}/pods/web-1/status
    type: merge
    body: {status: {phase: Running, conditions: [{type: Ready, status: "True"}]}}
    quiet: true
  - GET: /api/v1/namespaces/${ns}/pods
    until: {"items.*.metadata.name": [web-0, web-1, web-2]}
    pick: ["items.*.metadata.name"]

- name: A Parallel StatefulSet creates all its pods at once
  steps:
  - POST: /apis/apps/v1/namespaces/${ns}/statefulsets
    body:
      metadata: {name: web}
      spec:
        selector: {matchLabels: {app: web}}
        template:
          metadata: {labels: {app: web}}
          spec: {schedulerName: none, containers: [{name: app, image: "app:1"}]}
        serviceName: peers
        podManagementPolicy: Parallel
        replicas: 3
    quiet: true
  - GET: /api/v1/namespaces/${ns}/pods
    until: {"items.*.metadata.name": [web-0, web-1, web-2]}
    pick: ["items.*.metadata.name"]

- name: A StatefulSet's pod has a stable hostname, identity labels and owner
  steps:
  - POST: /apis/apps/v1/namespaces/${ns}/statefulsets
    body:
      metadata: {name: web}
      spec:
        selector: {matchLabels: {app: web}}
        template:
          metadata: {labels: {app: web}}
          spec: {schedulerName: none, containers: [{name: app, image: "app:1"}]}
        serviceName: peers
    pick: [metadata.uid]
  - GET: /api/v1/namespaces/${ns}/pods/web-0
    until: {code: 200}
    pick: [spec.hostname, spec.subdomain, metadata.generateName, metadata.ownerReferences]
  - GET: /apis/apps/v1/namespaces/${ns}/statefulsets/web
    until: {status.replicas: 1}
    save: {rev: status.updateRevision}
    pick: [status.replicas]
  - GET: /api/v1/namespaces/${ns}/pods?labelSelector=app%3Dweb,statefulset.kubernetes.io/pod-name%3Dweb-0,apps.kubernetes.io/pod-index%3D0,controller-revision-hash%3D${rev}
    pick: ["items.*.metadata.name"]

- name: A StatefulSet numbers its pods from ordinals.start
  steps:
  - POST: /apis/apps/v1/namespaces/${ns}/statefulsets
    body:
      metadata: {name: web}
      spec:
        selector: {matchLabels: {app: web}}
        template:
          metadata: {labels: {app: web}}
          spec: {schedulerName: none, containers: [{name: app, image: "app:1"}]}
        serviceName: peers
        podManagementPolicy: Parallel
        replicas: 2
        ordinals: {start: 5}
    quiet: true
  - GET: /api/v1/namespaces/${ns}/pods
    until: {"items.*.metadata.name": [web-5, web-6]}
    pick: ["items.*.metadata.name"]

- name: A volume claim template gives each pod its own claim
  steps:
  - POST: /apis/apps/v1/namespaces/${ns}/statefulsets
    body:
      metadata: {name: web}
      spec:
        selector: {matchLabels: {app: web}}
        template:
          metadata: {labels: {app: web}}
          spec: {schedulerName: none, containers: [{name: app, image: "app:1"}]}
        serviceName: peers
        podManagementPolicy: Parallel
        replicas: 2
        volumeClaimTemplates:
        - metadata: {name: data}
          spec: {accessModes: [ReadWriteOnce], storageClassName: none, resources: {requests: {storage: "1Gi"}}}
    quiet: true
  - GET: /api/v1/namespaces/${ns}/pods
    until: {"items.*.metadata.name": [web-0, web-1]}
    pick: ["items.*.metadata.name", "items.*.spec.volumes.0"]
  - GET: /api/v1/namespaces/${ns}/persistentvolumeclaims
    pick: ["items.*.metadata.name", "items.*.metadata.labels", "items.*.metadata.ownerReferences", "items.*.spec"]

- name: A StatefulSet's claims outlive its pods and the set by default
  steps:
  - POST: /apis/apps/v1/namespaces/${ns}/statefulsets
    body:
      metadata: {name: web}
      spec:
        selector: {matchLabels: {app: web}}
        template:
          metadata: {labels: {app: web}}
          spec: {schedulerName: none, containers: [{name: app, image: "app:1"}]}
        serviceName: peers
        podManagementPolicy: Parallel
        replicas: 2
        volumeClaimTemplates:
        - metadata: {name: data}
          spec: {accessModes: [ReadWriteOnce], storageClassName: none, resources: {requests: {storage: "1Gi"}}}
    quiet: true
  - GET: /api/v1/namespaces/${ns}/pods
    until: {"items.#": 2}
    pick: ["items.#"]
  - PATCH: /apis/apps/v1/namespaces/${ns}/statefulsets/web
    type: merge
    body: {spec: {replicas: 1}}
    quiet: true
  - GET: /api/v1/namespaces/${ns}/pods
    until: {"items.*.metadata.name": [web-0]}
    pick: ["items.*.metadata.name"]
  - DELETE: /apis/apps/v1/namespaces/${ns}/statefulsets/web
    quiet: true
  - GET: /api/v1/namespaces/${ns}/pods
    until: {"items.#": 0}
    pick: ["items.#"]
  - GET: /api/v1/namespaces/${ns}/persistentvolumeclaims
    pick: ["items.*.metadata.name", "items.*.metadata.deletionTimestamp"]

- name: With whenDeleted Delete, a StatefulSet owns its claims and takes them along
  steps:
  - POST: /apis/apps/v1/namespaces/${ns}/statefulsets
    body:
      metadata: {name: web}
      spec:
        selector: {matchLabels: {app: web}}
        template:
          metadata: {labels: {app: web}}
          spec: {schedulerName: none, containers: [{name: app, image: "app:1"}]}
        serviceName: peers
        persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}
        volumeClaimTemplates:
        - metadata: {name: data}
          spec: {accessModes: [ReadWriteOnce], storageClassName: none, resources: {requests: {storage: "1Gi"}}}
    quiet: true
  - GET: /api/v1/namespaces/${ns}/persistentvolumeclaims/data-web-0
    until: {"metadata.ownerReferences.#": 1}
    pick: ["metadata.ownerReferences.#", metadata.ownerReferences]
  - DELETE: /apis/apps/v1/namespaces/${ns}/statefulsets/web
    quiet: true
  - GET: /api/v1/namespaces/${ns}/persistentvolumeclaims
    until: {"items.#": 0}
    pick: ["items.#"]

- name: A StatefulSet scales down from the highest ordinal, one pod at a time
  steps:
  - POST: /apis/apps/v1/namespaces/${ns}/statefulsets
    body:
      metadata: {name: web}
      spec:
        selector: {matchLabels: {app: web}}
        template:
          metadata: {labels: {app: web}}
          spec: {schedulerName: none, containers: [{name: app, image: "app:1"}]}
        serviceName: peers
        replicas: 3
    quiet: true
  - GET: /api/v1/namespaces/${ns}/pods/web-0
    until: {code: 200}
    quiet: true
  - PATCH: /api/v1/namespaces/${ns}/pods/web-0/status
    type: merge
    body: {status: {phase: Running, conditions: [{type: Ready, status: "True"}]}}
    quiet: true
  - GET: /api/v1/namespaces/${ns}/pods/web-1
    until: {code: 200}
    quiet: true
  - PATCH: /api/v1/namespaces/${ns}/pods/web-1/status
    type: merge
    body: {status: {phase: Running, conditions: [{type: Ready, status: "True"}]}}
    quiet: true
  - GET: /api/v1/namespaces/${ns}/pods/web-2
    until: {code: 200}
    quiet: true
  - PATCH: /api/v1/namespaces/${ns}/pods/web-2/status
    type: merge
    body: {status: {phase: Running, conditions: [{type: Ready, status: "True"}]}}
    quiet: true
  - GET: /apis/apps/v1/namespaces/${ns}/statefulsets/web
    until: {status.readyReplicas: 3}
    pick: [status.readyReplicas]
  - PATCH: /api/v1/namespaces/${ns}/pods/web-2
    type: merge
    body: {metadata: {finalizers: [example.com/hold]}}
    quiet: true
  - PATCH: /apis/apps/v1/namespaces/${ns}/statefulsets/web
    type: merge
    body: {spec: {replicas: 1}}
    quiet: true
  - GET: /api/v1/namespaces/${ns}/pods/web-2
    until: {metadata.deletionGracePeriodSeconds: 0}
    pick: [metadata.deletionGracePeriodSeconds]
  - GET: /apis/apps/v1/namespaces/${ns}/statefulsets/web
    until: {status.observedGeneration: 2}
    pick: [status.observedGeneration]
  - GET: /api/v1/namespaces/${ns}/pods
    pick: ["items.*.metadata.name", "items.*.metadata.deletionTimestamp"]
  - PATCH: /api/v1/namespaces/${ns}/pods/web-2
    type: merge
    body: {metadata: {finalizers: null}}
    quiet: true
  - GET: /api/v1/namespaces/${ns}/pods
    until: {"items.*.metadata.name": [web-0]}
    pick: ["items.*.metadata.name"]

- name: A StatefulSet rolls from the highest ordinal and waits for each pod to be ready
  steps:
  - POST: /apis/apps/v1/namespaces/${ns}/statefulsets
    body:
      metadata: {name: web}
      spec:
        selector: {matchLabels: {app: web}}
        template:
          metadata: {labels: {app: web}}
          spec: {schedulerName: none, containers: [{name: app, image: "app:1"}]}
        serviceName: peers
        replicas: 2
    quiet: true
  - GET: /api/v1/namespaces/${ns}/pods/web-0
    until: {code: 200}
    quiet: true
  - PATCH: /api/v1/namespaces/${ns}/pods/web-0/status
    type: merge
    body: {status: {phase: Running, conditions: [{type: Ready, status: "True"}]}}
    quiet: true
  - GET: /api/v1/namespaces/${ns}/pods/web-1
    until: {code: 200}
    quiet: true
  - PATCH: /api/v1/namespaces/${ns}/pods/web-1/status
    type: merge
    body: {status: {phase: Running, conditions: [{type: Ready, status: "True"}]}}
    quiet: true
  - GET: /apis/apps/v1/namespaces/${ns}/statefulsets/web
    until: {status.readyReplicas: 2}
    pick: [status.readyReplicas]
  - PATCH: /apis/apps/v1/namespaces/${ns}/statefulsets/web
    type: strategic
    body: {spec: {template: {spec: {containers: [{name: app, image: "app:2"}]}}}}
    quiet: true
  - GET: /api/v1/namespaces/${ns}/pods
    until: {"items.*.spec.containers.0.image": ["app:1", "app:2"]}
    pick: ["items.*.spec.containers.0.image"]
  - GET: /apis/apps/v1/namespaces/${ns}/statefulsets/web
    until:
      status.replicas: 2
      status.updatedReplicas: 1
      status.readyReplicas: 1
      status.availableReplicas: 1
      status.currentReplicas: 1
    pick:
    - status.replicas
    - status.updatedReplicas
    - status.readyReplicas
    - status.observedGeneration
    - status.availableReplicas
    - status.currentReplicas
  - GET: /api/v1/namespaces/${ns}/pods
    until: {"items.*.spec.containers.0.image": ["app:1", "app:2"]}
    pick: ["items.*.spec.containers.0.image"]
  - PATCH: /api/v1/namespaces/${ns}/pods/web-1/status
    type: merge
    body: {status: {phase: Running, conditions: [{type: Ready, status: "True"}]}}
    quiet: true
  - GET: /api/v1/namespaces/${ns}/pods
    until: {"items.*.spec.containers.0.image": ["app:2", "app:2"]}
    pick: ["items.*.spec.containers.0.image"]
  - PATCH: /api/v1/namespaces/${ns}/pods/web-0/status
    type: merge
    body: {status: {phase: Running, conditions: [{type: Ready, status: "True"}]}}
    quiet: true
  - GET: /apis/apps/v1/namespaces/${ns}/statefulsets/web
    until:
      status.readyReplicas: 2
      status.currentReplicas: 2
      status.availableReplicas: 2
      status.replicas: 2
      status.updatedReplicas: 2
    pick:
    - status.readyReplicas
    - status.currentReplicas
    - status.observedGeneration
    - status.replicas
    - status.availableReplicas
    - status.updatedReplicas

- name: A partition keeps the lower ordinals on the old revision
  steps:
  - POST: /apis/apps/v1/namespaces/${ns}/statefulsets
    body:
      metadata: {name: web}
      spec:
        selector: {matchLabels: {app: web}}
        template:
          metadata: {labels: {app: web}}
          spec: {schedulerName: none, containers: [{name: app, image: "app:1"}]}
        serviceName: peers
        replicas: 2
        updateStrategy: {rollingUpdate: {partition: 1}}
    quiet: true
  - GET: /api/v1/namespaces/${ns}/pods/web-0
    until: {code: 200}
    quiet: true
  - PATCH: /api/v1/namespaces/${ns}/pods/web-0/status
    type: merge
    body: {status: {phase: Running, conditions: [{type: Ready, status: "True"}]}}
    quiet: true
  - GET: /api/v1/namespaces/${ns}/pods/web-1
    until: {code: 200}
    quiet: true
  - PATCH: /api/v1/namespaces/${ns}/pods/web-1/status
    type: merge
    body: {status: {phase: Running, conditions: [{type: Ready, status: "True"}]}}
    quiet: true
  - GET: /apis/apps/v1/namespaces/${ns}/statefulsets/web
    until: {status.readyReplicas: 2}
    pick: [status.readyReplicas]
  - PATCH: /apis/apps/v1/namespaces/${ns}/statefulsets/web
    type: strategic
    body: {spec: {template: {spec: {containers: [{name: app, image: "app:2"}]}}}}
    quiet: true
  - GET: /api/v1/namespaces/${ns}/pods
    until: {"items.*.spec.containers.0.image": ["app:1", "app:2"]}
    pick: ["items.*.spec.containers.0.image"]
  - PATCH: /api/v1/namespaces/${ns}/pods/web-1/status
    type: merge
    body: {status: {phase: Running, conditions: [{type: Ready, status: "True"}]}}
    quiet: true
  - GET: /apis/apps/v1/namespaces/${ns}/statefulsets/web
    until:
      status.readyReplicas: 2
      status.updatedReplicas: 1
      status.availableReplicas: 2
      status.currentReplicas: 1
      status.replicas: 2
    pick:
    - status.readyReplicas
    - status.updatedReplicas
    - status.observedGeneration
    - status.replicas
    - status.availableReplicas
    - status.currentReplicas
  - GET: /api/v1/namespaces/${ns}/pods
    pick: ["items.*.spec.containers.0.image"]

- name: An OnDelete StatefulSet updates a pod only when it is deleted
  steps:
  - POST: /apis/apps/v1/namespaces/${ns}/statefulsets
    body:
      metadata: {name: web}
      spec:
        selector: {matchLabels: {app: web}}
        template:
          metadata: {labels: {app: web}}
          spec: {schedulerName: none, containers: [{name: app, image: "app:1"}]}
        serviceName: peers
        replicas: 2
        updateStrategy: {type: OnDelete}
    quiet: true
  - GET: /api/v1/namespaces/${ns}/pods/web-0
    until: {code: 200}
    quiet: true
  - PATCH: /api/v1/namespaces/${ns}/pods/web-0/status
    type: merge
    body: {status: {phase: Running, conditions: [{type: Ready, status: "True"}]}}
    quiet: true
  - GET: /api/v1/namespaces/${ns}/pods/web-1
    until: {code: 200}
    quiet: true
  - PATCH: /api/v1/namespaces/${ns}/pods/web-1/status
    type: merge
    body: {status: {phase: Running, conditions: [{type: Ready, status: "True"}]}}
    quiet: true
  - GET: /apis/apps/v1/namespaces/${ns}/statefulsets/web
    until: {status.readyReplicas: 2}
    pick: [status.readyReplicas]
  - PATCH: /apis/apps/v1/namespaces/${ns}/statefulsets/web
    type: strategic
    body: {spec: {template: {spec: {containers: [{name: app, image: "app:2"}]}}}}
    quiet: true
  - GET: /apis/apps/v1/namespaces/${ns}/statefulsets/web
    until:
      status.observedGeneration: 2
      status.availableReplicas: 2
      status.currentReplicas: 2
      status.readyReplicas: 2
      status.replicas: 2
      status.updatedReplicas: null
    pick:
    - status.observedGeneration
    - status.replicas
    - status.readyReplicas
    - status.availableReplicas
    - status.currentReplicas
    - status.updatedReplicas
  - GET: /api/v1/namespaces/${ns}/pods
    pick: ["items.*.spec.containers.0.image"]
  - DELETE: /api/v1/namespaces/${ns}/pods/web-0
    quiet: true
  - GET: /api/v1/namespaces/${ns}/pods
    until: {"items.*.spec.containers.0.image": ["app:2", "app:1"]}
    pick: ["items.*.spec.containers.0.image"]

- name: A StatefulSet's status counts its pods and follows the generation
  steps:
  - POST: /apis/apps/v1/namespaces/${ns}/statefulsets
    body:
      metadata: {name: web}
      spec:
        selector: {matchLabels: {app: web}}
        template:
          metadata: {labels: {app: web}}
          spec: {schedulerName: none, containers: [{name: app, image: "app:1"}]}
        serviceName: peers
        podManagementPolicy: Parallel
        replicas: 2
    quiet: true
  - GET: /apis/apps/v1/namespaces/${ns}/statefulsets/web
    until:
      status.replicas: 2
      status.availableReplicas: 0
      status.currentReplicas: 2
      status.readyReplicas: null
      status.updatedReplicas: 2
    pick:
    - status.replicas
    - status.observedGeneration
    - status.readyReplicas
    - status.availableReplicas
    - status.currentReplicas
    - status.updatedReplicas
    - status.collisionCount
    - status.conditions
  - PATCH: /api/v1/namespaces/${ns}/pods/web-1/status
    type: merge
    body: {status: {phase: Running, conditions: [{type: Ready, status: "True"}]}}
    quiet: true
  - GET: /apis/apps/v1/namespaces/${ns}/statefulsets/web
    until:
      status.readyReplicas: 1
      status.availableReplicas: 1
      status.currentReplicas: 2
      status.replicas: 2
      status.updatedReplicas: 2
    pick:
    - status.readyReplicas
    - status.observedGeneration
    - status.replicas
    - status.availableReplicas
    - status.currentReplicas
    - status.updatedReplicas
  - PATCH: /apis/apps/v1/namespaces/${ns}/statefulsets/web
    type: merge
    body: {spec: {replicas: 0}}
    quiet: true
  - GET: /apis/apps/v1/namespaces/${ns}/statefulsets/web
    until:
      status.replicas: 0
      status.observedGeneration: 2
      status.availableReplicas: 0
      status.currentReplicas: null
      status.readyReplicas: null
      status.updatedReplicas: null
    pick:
    - status.replicas
    - status.observedGeneration
    - status.readyReplicas
    - status.availableReplicas
    - status.currentReplicas
    - status.updatedReplicas

# Revisions, rollbacks, scaling and failures of the workloads that keep pods running. No pod is ever scheduled.

- name: A StatefulSet's revision holds its template, and is named by its hash
  steps:
  - POST: &statefulsets /apis/apps/v1/namespaces/${ns}/statefulsets
    body: &annotated
      metadata: {name: web, annotations: {note: kept}}
      spec: &spec
        selector: {matchLabels: {app: web}}
        template: &template
          metadata: {labels: {app: web}}
          spec: {schedulerName: none, containers: [{name: app, image: "app:1"}]}
    quiet: true
  - GET: /apis/apps/v1/namespaces/${ns}/statefulsets/web
    until: {status.replicas: 1}
    pick: [status]
  - GET: &revisions /apis/apps/v1/namespaces/${ns}/controllerrevisions
    pick: [items.*.data, items.*.revision, items.*.metadata.name, items.*.metadata.labels, items.*.metadata.annotations, items.*.metadata.ownerReferences]
  - GET: /api/v1/namespaces/${ns}/pods/web-0
    pick: [metadata.labels, metadata.annotations, spec.subdomain]

- name: A new StatefulSet adopts the pods and revisions that its namesake left
  steps:
  - {POST: *statefulsets, body: *annotated, quiet: true}
  - {GET: "/api/v1/namespaces/${ns}/pods/web-0", until: {code: 200}, pick: [metadata.uid]}
  - {DELETE: "/apis/apps/v1/namespaces/${ns}/statefulsets/web?propagationPolicy=Orphan", quiet: true}
  - {GET: *statefulsets, until: {"items.#": 0}, quiet: true}
  - {POST: *statefulsets, body: *annotated, pick: [metadata.uid]}
  - {GET: *statefulsets, until: {items.0.status.replicas: 1}, pick: [items.0.status.updatedReplicas]}
  - {GET: &pods "/api/v1/namespaces/${ns}/pods", pick: [items.0.metadata.uid, items.0.metadata.ownerReferences]}
  - {GET: *revisions, pick: [items.*.revision, items.0.metadata.ownerReferences]}

- name: A ReplicationController keeps its pods, and gives up the cheapest first
  steps:
  - POST: &controllers /api/v1/namespaces/${ns}/replicationcontrollers
    body: {metadata: {name: web}, spec: {replicas: 2, template: *template}}
    quiet: true
  - {GET: *controllers, until: {items.0.status.replicas: 2}, pick: [items.0.status]}
  - GET: *pods
    save: {dear: items.0.metadata.name}
    pick: [items.*.metadata.generateName, items.*.metadata.ownerReferences]
  - PATCH: /api/v1/namespaces/${ns}/pods/${dear}
    type: merge
    body: {metadata: {annotations: {controller.kubernetes.io/pod-deletion-cost: "5"}}}
    quiet: true
  - {GET: *controllers, quiet: true}
  - {PATCH: "/api/v1/namespaces/${ns}/replicationcontrollers/web/scale", type: merge, body: {spec: {replicas: 1}}, quiet: true}
  - {GET: *pods, until: {"items.#": 1}, pick: [items.*.metadata.annotations]}

- name: A rollback gives the old ReplicaSet the next revision
  steps:
  - {POST: &deployments "/apis/apps/v1/namespaces/${ns}/deployments", body: *annotated, quiet: true}
  - {GET: &web "/apis/apps/v1/namespaces/${ns}/deployments/web", until: {status.replicas: 1}, quiet: true}
  - &second {PATCH: *web, type: merge, body: {spec: {template: {metadata: {labels: {version: two}}}}}, quiet: true}
  - {GET: *web, until: {status.replicas: 2}, pick: [metadata.annotations, metadata.generation]}
  - {PATCH: *web, type: merge, body: {spec: {template: {metadata: {labels: {version: null}}}}}, quiet: true}
  - {GET: *web, until: {status.observedGeneration: 3}, pick: [metadata.annotations]}
  - GET: &first-set /apis/apps/v1/namespaces/${ns}/replicasets?labelSelector=!version
    pick: [items.*.metadata.annotations, items.*.spec.replicas]
  - GET: &second-set /apis/apps/v1/namespaces/${ns}/replicasets?labelSelector=version
    pick: [items.*.metadata.annotations, items.*.spec.replicas]

- name: Scaling in the middle of a rollout is shared in proportion
  steps:
  - POST: *deployments
    body: {metadata: {name: web}, spec: {<<: *spec, replicas: 10, strategy: {rollingUpdate: {maxSurge: 3, maxUnavailable: 2}}}}
    quiet: true
  - {GET: *web, until: {status.replicas: 10}, quiet: true}
  - *second
  - {GET: *web, until: {status.replicas: 13, status.updatedReplicas: 5}, pick: [status.unavailableReplicas]}
  - {PATCH: *web, type: merge, body: {spec: {paused: true, replicas: 15}}, quiet: true}
  - {GET: *web, until: {status.replicas: 18}, pick: [status.updatedReplicas]}
  - {GET: *first-set, pick: [items.*.metadata.annotations, items.*.spec.replicas]}
  - {PATCH: *web, type: merge, body: {spec: {replicas: 4}}, quiet: true}
  - {GET: *web, until: {status.replicas: 7, status.unavailableReplicas: 7}, pick: [status.updatedReplicas]}
  - {GET: *second-set, pick: [items.*.metadata.annotations, items.*.spec.replicas]}

- name: A Deployment that makes no progress passes its deadline
  steps:
  - {POST: *deployments, body: {metadata: {name: web}, spec: {<<: *spec, progressDeadlineSeconds: 1}}, quiet: true}
  - GET: *web
    until: {status.conditions.*.reason: [MinimumReplicasUnavailable, ProgressDeadlineExceeded]}
    pick: [status.conditions.*.type, status.conditions.*.status, status.conditions.0]

- name: A Deployment that starts paused makes nothing, and one with no history keeps no old set
  steps:
  - POST: *deployments
    body: {metadata: {name: web}, spec: {<<: *spec, paused: true, replicas: 0, revisionHistoryLimit: 0}}
    quiet: true
  - {GET: *web, until: {status.observedGeneration: 1}, pick: [status, metadata.annotations]}
  - {GET: *first-set, pick: ["items.#"]}
  - {PATCH: *web, type: merge, body: {spec: {paused: false}}, quiet: true}
  - {GET: *web, until: {status.conditions.1.reason: NewReplicaSetAvailable}, pick: [status.conditions.*.reason]}
  - *second
  - {GET: *first-set, until: {"items.#": 0}, quiet: true}
  - {GET: *second-set, pick: [items.*.metadata.annotations]}

- name: A Deployment shows why its pods are refused
  steps:
  - POST: *deployments
    body:
      metadata: {name: web}
      spec:
        <<: *spec
        template: {<<: *template, spec: {priorityClassName: missing, containers: [{name: app, image: "app:1"}]}}
    quiet: true
  - GET: *web
    until: {status.conditions.2.type: ReplicaFailure}
    pick: [status.conditions.*.reason, status.conditions.*.status, status.replicas, status.unavailableReplicas]
  - GET: /api/v1/namespaces/${ns}/events?fieldSelector=type%3DWarning
    until: {items.0.reason: FailedCreate}
    pick: [items.0.source, items.0.reportingComponent, items.0.involvedObject.kind]

- name: A DaemonSet ties a pod to each node that fits, with the tolerations of a daemon
  steps:
  - {POST: /api/v1/nodes, body: {metadata: {name: "${id}", labels: {pool: "${id}"}}}, quiet: true}
  - POST: /apis/apps/v1/namespaces/${ns}/daemonsets
    body:
      metadata: {name: web}
      spec:
        <<: *spec
        template:
          <<: *template
          spec:
            schedulerName: none
            hostNetwork: true
            nodeSelector: {pool: "${id}"}
            tolerations: [{effect: NoSchedule, operator: Exists}]
            containers: [{name: app, image: "app:1"}]
    quiet: true
  - {GET: "/apis/apps/v1/namespaces/${ns}/daemonsets/web", until: {status.currentNumberScheduled: 1}, pick: [status]}
  - GET: *pods
    pick: [items.*.spec.affinity, items.*.spec.tolerations, items.*.metadata.generateName, items.*.metadata.labels.pod-template-generation]
  - {GET: *revisions, pick: [items.*.revision, items.*.metadata.annotations, items.*.data]}
  - {DELETE: "/api/v1/nodes/${id}", quiet: true}

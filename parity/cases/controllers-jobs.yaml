# Jobs. No pod is ever scheduled: the cases move pods along by patching their status.

- name: A Job completes when its pod succeeds
  steps:
  - POST: /apis/batch/v1/namespaces/${ns}/jobs
    body:
      metadata: {name: work}
      spec: {template: {spec: {schedulerName: none, containers: [{name: app, image: "app:1"}], restartPolicy: Never}}}
    quiet: true
  - GET: /api/v1/namespaces/${ns}/pods
    until: {"items.#": 1}
    save: {pod: items.0.metadata.name}
    pick: ["items.#"]
  - GET: /apis/batch/v1/namespaces/${ns}/jobs/work
    until: {status.active: 1}
    within: 8
    pick: [status.active]
  - PATCH: /api/v1/namespaces/${ns}/pods/${pod}/status
    type: merge
    body: {status: {phase: Succeeded}}
    quiet: true
  - GET: /apis/batch/v1/namespaces/${ns}/jobs/work
    until:
      status.conditions.*.type: [SuccessCriteriaMet, Complete]
      status.active: null
      status.failed: null
      status.succeeded: 1
    within: 8
    pick:
    - status.conditions.*.type
    - status.active
    - status.succeeded
    - status.failed
    - status.startTime
    - status.completionTime
    - status.conditions
    - status.ready
    - status.terminating
    - status.uncountedTerminatedPods

- name: A Job runs no more pods than its parallelism, nor than the completions left
  steps:
  - POST: /apis/batch/v1/namespaces/${ns}/jobs
    body:
      metadata: {name: work}
      spec:
        template: {spec: {schedulerName: none, containers: [{name: app, image: "app:1"}], restartPolicy: Never}}
        completions: 3
        parallelism: 2
    quiet: true
  - GET: /apis/batch/v1/namespaces/${ns}/jobs/work
    until: {status.active: 2}
    within: 8
    pick: [status.active]
  - GET: /api/v1/namespaces/${ns}/pods
    until: {"items.#": 2}
    save: {a: items.0.metadata.name, b: items.1.metadata.name}
    pick: ["items.#"]
  - PATCH: /api/v1/namespaces/${ns}/pods/${a}/status
    type: merge
    body: {status: {phase: Succeeded}}
    quiet: true
  - PATCH: /api/v1/namespaces/${ns}/pods/${b}/status
    type: merge
    body: {status: {phase: Succeeded}}
    quiet: true
  - GET: /apis/batch/v1/namespaces/${ns}/jobs/work
    until: {status.succeeded: 2, status.active: 1}
    within: 8
    pick: [status.succeeded, status.active, status.conditions]
  - GET: /api/v1/namespaces/${ns}/pods
    until: {"items.#": 3}
    pick: ["items.#"]
  - GET: /api/v1/namespaces/${ns}/pods?fieldSelector=status.phase%3DPending
    until: {"items.#": 1}
    pick: ["items.#"]

- name: An Indexed Job gives each pod its index
  steps:
  - POST: /apis/batch/v1/namespaces/${ns}/jobs
    body:
      metadata: {name: work}
      spec:
        template: {spec: {schedulerName: none, containers: [{name: app, image: "app:1"}], restartPolicy: Never}}
        completionMode: Indexed
        completions: 2
        parallelism: 2
    quiet: true
  - GET: /api/v1/namespaces/${ns}/pods
    until: {"items.#": 2}
    pick:
    - "items.#"
    - items.*.spec.hostname
    - items.*.metadata.generateName
    - items.*.metadata.annotations
    - items.0.spec.containers.0.env
  - GET: /api/v1/namespaces/${ns}/pods?labelSelector=batch.kubernetes.io/job-completion-index%3D1
    pick: ["items.*.spec.hostname"]

- name: A Job with backoffLimit 0 fails with its first failed pod
  steps:
  - POST: /apis/batch/v1/namespaces/${ns}/jobs
    body:
      metadata: {name: work}
      spec:
        template: {spec: {schedulerName: none, containers: [{name: app, image: "app:1"}], restartPolicy: Never}}
        backoffLimit: 0
    quiet: true
  - GET: /api/v1/namespaces/${ns}/pods
    until: {"items.#": 1}
    save: {pod: items.0.metadata.name}
    pick: ["items.#"]
  - PATCH: /api/v1/namespaces/${ns}/pods/${pod}/status
    type: merge
    body: {status: {phase: Failed}}
    quiet: true
  - GET: /apis/batch/v1/namespaces/${ns}/jobs/work
    until:
      status.conditions.*.type: [FailureTarget, Failed]
      status.active: null
      status.failed: 1
      status.succeeded: null
    within: 8
    pick:
    - status.conditions.*.type
    - status.active
    - status.succeeded
    - status.failed
    - status.startTime
    - status.completionTime
    - status.conditions
  - GET: /api/v1/namespaces/${ns}/pods
    pick: ["items.*.status.phase"]

- name: A suspended Job makes no pod until it is resumed
  steps:
  - POST: /apis/batch/v1/namespaces/${ns}/jobs
    body:
      metadata: {name: work}
      spec:
        template: {spec: {schedulerName: none, containers: [{name: app, image: "app:1"}], restartPolicy: Never}}
        suspend: true
    quiet: true
  - GET: /apis/batch/v1/namespaces/${ns}/jobs/work
    until: {"status.conditions.*.status": ["True"], status.active: null, status.failed: null, status.succeeded: null}
    within: 8
    pick:
    - status.conditions.*.status
    - status.active
    - status.succeeded
    - status.failed
    - status.startTime
    - status.completionTime
    - status.conditions
  - GET: /api/v1/namespaces/${ns}/pods
    pick: ["items.#"]
  - PATCH: /apis/batch/v1/namespaces/${ns}/jobs/work
    type: merge
    body: {spec: {suspend: false}}
    quiet: true
  - GET: /apis/batch/v1/namespaces/${ns}/jobs/work
    until: {status.active: 1, "status.conditions.*.status": ["False"], status.failed: null, status.succeeded: null}
    within: 8
    pick:
    - status.active
    - status.conditions.*.status
    - status.succeeded
    - status.failed
    - status.startTime
    - status.completionTime
    - status.conditions
  - GET: /api/v1/namespaces/${ns}/pods
    until: {"items.#": 1}
    pick: ["items.#"]

- name: A Job's pod keeps a tracking finalizer until it has been counted
  steps:
  - POST: /apis/batch/v1/namespaces/${ns}/jobs
    body:
      metadata: {name: work}
      spec: {template: {spec: {schedulerName: none, containers: [{name: app, image: "app:1"}], restartPolicy: Never}}}
    pick: [metadata.uid]
  - GET: /api/v1/namespaces/${ns}/pods
    until: {"items.#": 1}
    save: {pod: items.0.metadata.name}
    pick: ["items.#", items.0.metadata.finalizers, items.0.metadata.labels, items.0.metadata.ownerReferences]
  - PATCH: /api/v1/namespaces/${ns}/pods/${pod}/status
    type: merge
    body: {status: {phase: Succeeded}}
    quiet: true
  - GET: /apis/batch/v1/namespaces/${ns}/jobs/work
    until: {status.succeeded: 1}
    within: 8
    pick: [status.succeeded]
  - GET: /api/v1/namespaces/${ns}/pods/${pod}
    pick: [metadata.finalizers]

- name: A finished Job with a TTL of zero is deleted with its pod
  steps:
  - POST: /apis/batch/v1/namespaces/${ns}/jobs
    body:
      metadata: {name: work}
      spec:
        template: {spec: {schedulerName: none, containers: [{name: app, image: "app:1"}], restartPolicy: Never}}
        ttlSecondsAfterFinished: 0
    quiet: true
  - GET: /api/v1/namespaces/${ns}/pods
    until: {"items.#": 1}
    save: {pod: items.0.metadata.name}
    pick: ["items.#"]
  - PATCH: /api/v1/namespaces/${ns}/pods/${pod}/status
    type: merge
    body: {status: {phase: Succeeded}}
    quiet: true
  - GET: /apis/batch/v1/namespaces/${ns}/jobs/work
    until: {code: 404}
    within: 8
    quiet: true
  - GET: /api/v1/namespaces/${ns}/pods
    until: {"items.#": 0}
    pick: ["items.#"]

- name: Deleting a Job orphans its pods by default
  steps:
  - POST: /apis/batch/v1/namespaces/${ns}/jobs
    body:
      metadata: {name: work}
      spec: {template: {spec: {schedulerName: none, containers: [{name: app, image: "app:1"}], restartPolicy: Never}}}
    quiet: true
  - GET: /apis/batch/v1/namespaces/${ns}/jobs/work
    until: {status.active: 1}
    within: 8
    pick: [status.active]
  - DELETE: /apis/batch/v1/namespaces/${ns}/jobs/work
    pick: [metadata.deletionTimestamp, metadata.finalizers]
  - GET: /apis/batch/v1/namespaces/${ns}/jobs/work
    until: {code: 404}
    quiet: true
  - GET: /api/v1/namespaces/${ns}/pods
    pick: ["items.#", "items.*.metadata.ownerReferences", "items.*.metadata.deletionTimestamp"]

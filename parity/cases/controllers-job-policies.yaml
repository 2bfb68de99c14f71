# Deadlines, back-off and the policies of Jobs, and CronJobs. The cases move pods along by patching their status.

- name: A Job that outlives its deadline fails, and its pod counts as failed
  steps:
  - POST: /apis/batch/v1/namespaces/${ns}/jobs
    body:
      metadata: {name: work}
      spec:
        template: &template {spec: {schedulerName: none, containers: [{name: app, image: app}], restartPolicy: Never}}
        activeDeadlineSeconds: 2
    quiet: true
  - &failed {GET: "/apis/batch/v1/namespaces/${ns}/jobs/work", until: {status.conditions.1.type: Failed}, within: 15, pick: [status]}
  - &no-pod {GET: "/api/v1/namespaces/${ns}/pods", until: {"items.#": 0}, quiet: true}

- name: A failed pod is counted, and not replaced at once
  steps:
  - {POST: "/apis/batch/v1/namespaces/${ns}/jobs", body: {metadata: {name: work}, spec: {template: *template}}, quiet: true}
  - &one-pod {GET: "/api/v1/namespaces/${ns}/pods", until: {"items.#": 1}, save: {pod: items.0.metadata.name}, quiet: true}
  - {PATCH: "/api/v1/namespaces/${ns}/pods/${pod}/status", type: merge, body: {status: {phase: Failed}}, quiet: true}
  - {GET: "/apis/batch/v1/namespaces/${ns}/jobs/work", until: {status.failed: 1}, pick: [status]}
  - {GET: "/api/v1/namespaces/${ns}/pods", pick: [items.*.metadata.finalizers]}

- name: A failed pod is replaced once the back-off since its end has passed
  steps:
  - {POST: "/apis/batch/v1/namespaces/${ns}/jobs", body: {metadata: {name: work}, spec: {template: *template}}, quiet: true}
  - *one-pod
  - &fail-long-ago
    PATCH: /api/v1/namespaces/${ns}/pods/${pod}/status
    type: merge
    body:
      status:
        phase: Failed
        containerStatuses: [{name: app, state: {terminated: {exitCode: 3, finishedAt: "2020-01-01T00:00:00Z"}}}]
    quiet: true
  - {GET: "/apis/batch/v1/namespaces/${ns}/jobs/work", until: {status.failed: 1, status.active: 1}, pick: [status]}

- name: A deleted pod counts as failed
  steps:
  - {POST: "/apis/batch/v1/namespaces/${ns}/jobs", body: {metadata: {name: work}, spec: {template: *template, backoffLimit: 0}}, quiet: true}
  - *one-pod
  - &delete-pod {DELETE: "/api/v1/namespaces/${ns}/pods/${pod}", quiet: true}
  - *failed
  - *no-pod

- name: Restarts in place count against the back-off limit
  steps:
  - POST: /apis/batch/v1/namespaces/${ns}/jobs
    body:
      metadata: {name: work}
      spec: {backoffLimit: 2, template: {spec: {schedulerName: none, containers: [{name: app, image: app}], restartPolicy: OnFailure}}}
    quiet: true
  - *one-pod
  - PATCH: /api/v1/namespaces/${ns}/pods/${pod}/status
    type: merge
    body: {status: {phase: Running, containerStatuses: [{name: app, restartCount: 2}]}}
    quiet: true
  - *failed

- name: Suspending a Job removes its pods, which do not count as failed
  steps:
  - {POST: "/apis/batch/v1/namespaces/${ns}/jobs", body: {metadata: {name: work}, spec: {template: *template, parallelism: 2}}, quiet: true}
  - {GET: "/apis/batch/v1/namespaces/${ns}/jobs/work", until: {status.active: 2}, pick: [status]}
  - {PATCH: "/apis/batch/v1/namespaces/${ns}/jobs/work", type: merge, body: {spec: {suspend: true}}, quiet: true}
  - *no-pod
  - {GET: "/apis/batch/v1/namespaces/${ns}/jobs/work", until: {status.active: null, status.terminating: 0}, pick: [status]}

- name: A pod failure policy fails the Job on an exit code
  steps:
  - POST: /apis/batch/v1/namespaces/${ns}/jobs
    body:
      metadata: {name: work}
      spec: {template: *template, podFailurePolicy: {rules: [{action: FailJob, onExitCodes: {operator: NotIn, values: [1, 2]}}]}}
    quiet: true
  - *one-pod
  - *fail-long-ago
  - GET: /apis/batch/v1/namespaces/${ns}/jobs/work
    until:
      status.conditions.1.message: Container app for pod ${ns}/${pod} failed with exit code 3 matching FailJob rule at index 0
    pick: [status.failed, status.conditions.*.type, status.conditions.*.reason]

- name: A pod failure policy ignores a failure
  steps:
  - POST: /apis/batch/v1/namespaces/${ns}/jobs
    body:
      metadata: {name: work}
      spec: {template: *template, backoffLimit: 0, podFailurePolicy: {rules: [{action: Ignore, onExitCodes: {operator: In, values: [3]}}]}}
    quiet: true
  - *one-pod
  - *fail-long-ago
  - {GET: "/api/v1/namespaces/${ns}/pods", until: {"items.#": 2}, quiet: true}
  - {GET: "/apis/batch/v1/namespaces/${ns}/jobs/work", until: {status.active: 1}, pick: [status]}

- name: With podReplacementPolicy Failed a terminating pod keeps its place
  steps:
  - POST: /apis/batch/v1/namespaces/${ns}/jobs
    body:
      metadata: {name: work}
      spec:
        podReplacementPolicy: Failed
        template: {spec: {nodeName: elsewhere, containers: [{name: app, image: app}], restartPolicy: Never}}
    quiet: true
  - *one-pod
  - *delete-pod
  - {GET: "/apis/batch/v1/namespaces/${ns}/jobs/work", until: {status.terminating: 1}, pick: [status]}
  - *fail-long-ago
  - {GET: "/apis/batch/v1/namespaces/${ns}/jobs/work", until: {status.failed: 1, status.active: 1}, pick: [status]}

- name: A success policy ends an Indexed Job early
  steps:
  - POST: /apis/batch/v1/namespaces/${ns}/jobs
    body:
      metadata: {name: work}
      spec: {template: *template, completionMode: Indexed, completions: 3, parallelism: 3, successPolicy: {rules: [{succeededIndexes: "1"}]}}
    quiet: true
  - {GET: "/api/v1/namespaces/${ns}/pods", until: {"items.#": 3}, save: {pod: items.1.metadata.name}, quiet: true}
  - &succeed {PATCH: "/api/v1/namespaces/${ns}/pods/${pod}/status", type: merge, body: {status: {phase: Succeeded}}, quiet: true}
  - {GET: "/apis/batch/v1/namespaces/${ns}/jobs/work", until: {status.conditions.1.type: Complete}, within: 8, pick: [status]}
  - *one-pod

- name: An index is tried again up to its own limit, while the others go on
  steps:
  - POST: /apis/batch/v1/namespaces/${ns}/jobs
    body:
      metadata: {name: work}
      spec: {template: *template, completionMode: Indexed, completions: 2, backoffLimitPerIndex: 1}
    quiet: true
  - *one-pod
  - *fail-long-ago
  - {GET: "/apis/batch/v1/namespaces/${ns}/jobs/work", until: {status.failed: 1}, within: 8, pick: [status]}
  - &pending
    GET: /api/v1/namespaces/${ns}/pods?fieldSelector=status.phase%3DPending
    until: {"items.#": 1}
    save: {pod: items.0.metadata.name}
    pick: [items.0.metadata.annotations]
  - *fail-long-ago
  - *pending
  - *succeed
  - *failed

- name: A Job that another controller manages is left alone, and a deleted Job lets go of its pods
  steps:
  - POST: /apis/batch/v1/namespaces/${ns}/jobs
    body: {metadata: {name: foreign}, spec: {template: *template, managedBy: example.com/queue}}
    quiet: true
  - {POST: "/apis/batch/v1/namespaces/${ns}/jobs", body: {metadata: {name: work}, spec: {template: *template}}, quiet: true}
  - *one-pod
  - {DELETE: "/apis/batch/v1/namespaces/${ns}/jobs/work?propagationPolicy=Background", quiet: true}
  - *no-pod
  - {GET: "/apis/batch/v1/namespaces/${ns}/jobs/foreign", pick: [status]}

- name: A CronJob makes up for its latest missed time, and trims its history
  steps:
  - POST: /apis/batch/v1/namespaces/${ns}/cronjobs
    body:
      metadata: {name: yearly}
      spec:
        schedule: "@yearly"
        timeZone: Asia/Tokyo
        successfulJobsHistoryLimit: 0
        jobTemplate: {metadata: {labels: {app: report}}, spec: {template: *template}}
    pick: [metadata.uid]
  - PATCH: /apis/batch/v1/namespaces/${ns}/cronjobs/yearly/status
    type: merge
    body: {status: {lastScheduleTime: "2020-06-01T00:00:00Z"}}
    quiet: true
  - GET: /apis/batch/v1/namespaces/${ns}/cronjobs/yearly
    until: {"status.active.#": 1}
    pick: ["status.active.0.#", status.active.0.kind, status.lastScheduleTime]
  - GET: /apis/batch/v1/namespaces/${ns}/jobs
    pick: [items.*.metadata.labels, items.*.metadata.ownerReferences, "items.0.metadata.annotations.#", "items.0.metadata.name.#"]
  - *one-pod
  - *succeed
  - {GET: "/apis/batch/v1/namespaces/${ns}/jobs", until: {"items.#": 0}, within: 8, quiet: true}
  - {GET: "/apis/batch/v1/namespaces/${ns}/cronjobs/yearly", until: {status.active: null}, pick: [status]}

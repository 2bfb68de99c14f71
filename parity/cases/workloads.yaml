# Jobs, and the kinds that keep pods running.

- name: A job gets a selector of its own unless it asks for a manual one
  steps:
  - POST: &jobs /apis/batch/v1/namespaces/${ns}/jobs
    body: &pi
      metadata: {name: pi}
      spec:
        parallelism: 1
        completions: 1
        template: {metadata: {creationTimestamp: null}, spec: &once {restartPolicy: Never, containers: &app [{name: app, image: 'app:1'}]}}
    pick: [metadata.uid, metadata.labels, spec.selector, spec.template.metadata]
  - GET: &job /apis/batch/v1/namespaces/${ns}/jobs/pi
    pick: [apiVersion]
  - POST: *jobs
    body: {metadata: {name: own}, spec: &own {selector: &selector {matchLabels: {app: a}}, template: {metadata: &labelled {labels: {app: a}}, spec: *once}}}
    pick: [message]
  - {POST: *jobs, body: {metadata: {name: own}, spec: {<<: *own, manualSelector: true}}, pick: [spec.selector]}

- name: A job deleted in the background frees its name and one with no policy waits for its pods to be orphaned
  steps:
  - {POST: *jobs, body: *pi, quiet: true}
  - DELETE: /apis/batch/v1/namespaces/${ns}/jobs/pi?propagationPolicy=Background
  - {POST: *jobs, body: *pi, quiet: true}
  - {DELETE: *job, pick: [kind, metadata.finalizers, metadata.deletionTimestamp]}

- name: A job shares its template's labels only if it has none of its own
  steps:
  - POST: *jobs
    body: {metadata: {name: a}, spec: &labelled-once {template: {metadata: *labelled, spec: *once}}}
    pick: [metadata.labels]
  - {POST: *jobs, body: {metadata: {name: b, <<: *labelled}, spec: *labelled-once}, pick: [metadata.labels]}

- name: Only a suspended job may have its scheduling changed, and only an indexed one its size
  steps:
  - POST: *jobs
    body: {metadata: {name: pi}, spec: {suspend: true, completionMode: Indexed, completions: 2, template: {spec: *once}}}
    quiet: true
  - {PATCH: *job, type: merge, body: {spec: {suspend: false, template: {spec: {nodeSelector: {a: b}}}}}, quiet: true}
  - {PATCH: *job, type: merge, body: {spec: {completions: 3, template: {spec: {nodeSelector: {a: c}}}}}, pick: [message]}
  - {PATCH: *job, type: merge, body: {spec: {completions: 3, parallelism: 3}}, pick: [metadata.generation]}

- name: A job's policies are validated
  steps:
  - POST: *jobs
    body:
      metadata: {name: a}
      spec:
        completionMode: Indexed
        completions: 3
        maxFailedIndexes: 4
        managedBy: me
        podReplacementPolicy: TerminatingOrFailed
        successPolicy: {rules: [{succeededIndexes: '2,1'}, {}]}
        podFailurePolicy: {rules: [{action: FailIndex, onExitCodes: {operator: In, values: [1, 0]}}, {}]}
        template: {spec: {restartPolicy: OnFailure, containers: *app}}
    pick: [message]

- name: A job's status cannot go back or contradict itself
  steps:
  - {POST: *jobs, body: *pi, quiet: true}
  - PATCH: &job-status /apis/batch/v1/namespaces/${ns}/jobs/pi/status
    type: merge
    body: {status: {failed: 1, startTime: '2019-01-01T00:00:00Z', conditions: [{type: FailureTarget, status: 'True'}, {type: Failed, status: 'True'}]}}
    quiet: true
  - PATCH: *job-status
    type: merge
    body: {status: {failed: 0, active: 1, ready: 2, startTime: null, completedIndexes: '0', conditions: [{type: Complete, status: 'True'}]}}
    pick: [message]
  - GET: *job
    headers: &table {Accept: 'application/json;as=Table;v=v1;g=meta.k8s.io'}
    pick: [columnDefinitions.*.name, rows.0.cells.1, rows.0.cells.2]
  - GET: /apis/batch/v1/namespaces/${ns}/jobs?fieldSelector=status.failed=1

- name: A bad schedule is explained
  steps:
  - POST: &cron-jobs /apis/batch/v1/namespaces/${ns}/cronjobs
    body: {metadata: {name: a}, spec: {schedule: '* * * * 7', timeZone: europe/oslo, jobTemplate: &job-template {spec: {template: {spec: *once}}}}}
    pick: [message]
  - {POST: *cron-jobs, body: {metadata: {name: a}, spec: {schedule: 'TZ=UTC */0 * * * *', jobTemplate: *job-template}}, pick: [message]}
  - {POST: *cron-jobs, body: {metadata: {name: a}, spec: {schedule: '@every 1d', jobTemplate: *job-template}}, pick: [message]}
  - {POST: *cron-jobs, body: {metadata: {name: a.b}, spec: {schedule: '5/10 ? * JAN-mar sun', timeZone: US/Pacific, jobTemplate: *job-template}}, pick: [spec.schedule]}

- name: A stateful set mounts its claims and keeps most of its spec for life
  steps:
  - POST: /apis/apps/v1/namespaces/${ns}/statefulsets
    body:
      metadata: {name: a}
      spec:
        selector: *selector
        updateStrategy: {rollingUpdate: {maxUnavailable: 2}}
        template: {metadata: *labelled, spec: {containers: [{name: app, image: 'app:1', volumeMounts: [{name: data, mountPath: /data}]}]}}
        volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]
    pick: [spec.updateStrategy]
  - PATCH: &set /apis/apps/v1/namespaces/${ns}/statefulsets/a
    type: merge
    body: {spec: {serviceName: other, updateStrategy: {type: OnDelete}}}
    pick: [message]
  - PATCH: /apis/apps/v1/namespaces/${ns}/statefulsets/a/status
    type: merge
    body: {status: {replicas: 1, readyReplicas: 1, availableReplicas: 2}}
    pick: [message]
  - {PATCH: '/apis/apps/v1/namespaces/${ns}/statefulsets/a/scale', type: merge, body: {spec: {replicas: 0}}, pick: [spec, status]}
  - {PATCH: '/apis/apps/v1/namespaces/${ns}/statefulsets/a/scale', type: merge, body: {metadata: {uid: other}}}
  - {GET: *set, pick: [metadata.generation, spec.replicas]}

- name: A daemon set either surges or goes unavailable
  steps:
  - POST: /apis/apps/v1/namespaces/${ns}/daemonsets
    body:
      metadata: {name: a}
      spec: {selector: *selector, updateStrategy: {rollingUpdate: {maxSurge: 200%}}, template: &template {metadata: *labelled, spec: {containers: *app}}}
    pick: [message]

- name: A replication controller takes its selector and labels from its template and orphans its pods
  steps:
  - POST: /api/v1/namespaces/${ns}/replicationcontrollers
    body: {metadata: {name: a}, spec: {template: *template}}
    pick: [metadata.labels, spec.selector, spec.replicas, status]
  - {GET: '/api/v1/namespaces/${ns}/replicationcontrollers/a/scale', pick: [spec, status]}
  - {DELETE: '/api/v1/namespaces/${ns}/replicationcontrollers/a', pick: [metadata.finalizers]}

- name: A template is warned about when it is new or changed and not otherwise
  steps:
  - POST: /apis/apps/v1/namespaces/${ns}/replicasets
    body: {metadata: {name: a.b}, spec: {selector: *selector, template: {metadata: *labelled, spec: {containers: *app, nodeSelector: {beta.kubernetes.io/os: linux}}}}}
    pick: [status]
  - PATCH: &replica-set /apis/apps/v1/namespaces/${ns}/replicasets/a.b
    type: merge
    body: {metadata: *labelled}
    pick: [metadata.generation]
  - {PATCH: *replica-set, type: merge, body: {spec: {replicas: 2}}, pick: [metadata.generation]}

- name: A revision needs data and keeps it
  steps:
  - {POST: &revisions '/apis/apps/v1/namespaces/${ns}/controllerrevisions', body: {metadata: {name: a}, revision: -1}, pick: [message]}
  - {POST: *revisions, body: {metadata: {name: a}, data: {a: 1}}, pick: [revision, data]}
  - {PATCH: '/apis/apps/v1/namespaces/${ns}/controllerrevisions/a', type: merge, body: {data: {a: 2}}, pick: [message]}

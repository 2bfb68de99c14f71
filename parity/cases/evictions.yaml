# Binding a pod to a node, and evicting it.

- name: A binding is checked against its pod and hands over its annotations
  steps:
  - POST: &pods /api/v1/namespaces/${ns}/pods
    body: {metadata: {name: a}, spec: {schedulerName: none, schedulingGates: [{name: a}], containers: &app [{name: app, image: 'app:1'}]}}
    quiet: true
  - {POST: &binding '/api/v1/namespaces/${ns}/pods/a/binding', body: {metadata: {name: a}, target: &node {name: node}}}
  - {PATCH: &pod '/api/v1/namespaces/${ns}/pods/a', type: merge, body: {spec: {schedulingGates: null}}, quiet: true}
  - {POST: *binding, body: {metadata: {name: b}, target: *node}}
  - {POST: *binding, body: {metadata: {name: a}, target: {kind: Pod}}}
  - {POST: *binding, body: {metadata: {name: a, uid: other}, target: *node}}
  - {POST: '/api/v1/namespaces/${ns}/pods/b/binding', body: {metadata: {name: b}, target: *node}}
  - {POST: '/api/v1/namespaces/${ns}/pods/a/binding?dryRun=All', body: {metadata: {name: a}, target: {name: other}}}
  - {POST: '/api/v1/namespaces/${ns}/bindings', body: {metadata: {name: a, labels: {a: b}, annotations: {c: d}}, target: *node}}
  - {GET: *pod, pick: [metadata.labels, metadata.annotations, metadata.generation, metadata.managedFields.#, spec.nodeName, status.conditions]}

- name: An eviction spends its budget and is refused until the budget is known and has room
  steps:
  - &make {POST: *pods, body: {metadata: {name: a, labels: {app: a}}, spec: {nodeName: node, containers: *app}}, quiet: true}
  - PATCH: &status /api/v1/namespaces/${ns}/pods/a/status
    type: merge
    body: {status: {phase: Running, conditions: [{type: Ready, status: 'True'}]}}
    quiet: true
  - POST: &budgets /apis/policy/v1/namespaces/${ns}/poddisruptionbudgets
    body: {metadata: {name: a}, spec: {minAvailable: 1, selector: {matchLabels: {app: a}}}}
    quiet: true
  - &evict {POST: &eviction '/api/v1/namespaces/${ns}/pods/a/eviction', body: {apiVersion: policy/v1, kind: Eviction, metadata: {name: a}}}
  - PATCH: &budget-status /apis/policy/v1/namespaces/${ns}/poddisruptionbudgets/a/status
    type: merge
    body: {status: {observedGeneration: 1, currentHealthy: 2, desiredHealthy: 1}}
    quiet: true
  - *evict
  - {PATCH: *budget-status, type: merge, body: {status: {disruptionsAllowed: 1}}, quiet: true}
  - {POST: *eviction, body: {apiVersion: policy/v1, kind: Eviction, metadata: {name: a}, deleteOptions: {dryRun: [All]}}}
  - {POST: *eviction, body: {apiVersion: policy/v1beta1, kind: Eviction, metadata: {name: a}, deleteOptions: {gracePeriodSeconds: 7}}}
  - {GET: *budget-status, pick: [status]}
  - {GET: *pod, pick: [metadata.deletionGracePeriodSeconds, metadata.generation, status.conditions]}
  - *evict

- name: A pod that is not ready costs a healthy budget nothing, and two budgets are one too many
  steps:
  - *make
  - {PATCH: *status, type: merge, body: {status: {phase: Running}}, quiet: true}
  - {POST: *budgets, body: {metadata: {name: a}, spec: {minAvailable: 1, selector: {}}}, quiet: true}
  - {POST: *budgets, body: {metadata: {name: b}, spec: {minAvailable: 1, selector: {}}}, quiet: true}
  - *evict
  - {PATCH: '/apis/policy/v1/namespaces/${ns}/poddisruptionbudgets/b', type: merge, body: {spec: {selector: null}}, quiet: true}
  - {PATCH: *budget-status, type: merge, body: {status: {observedGeneration: 1, desiredHealthy: 1}}, quiet: true}
  - *evict
  - {PATCH: *budget-status, type: merge, body: {status: {currentHealthy: 1}}, quiet: true}
  - *evict
  - {GET: *budget-status, pick: [status]}

- name: An eviction must name the very pod
  steps:
  - *evict
  - *make
  - {POST: *eviction, body: {apiVersion: policy/v1, kind: Eviction, metadata: {name: b}}}
  - {POST: *eviction, body: {apiVersion: policy/v1, kind: Eviction, metadata: {name: a}, deleteOptions: {preconditions: {resourceVersion: '1'}}}, pick: [reason]}
  - {GET: *pod, pick: [metadata.deletionTimestamp, status.conditions]}
  - {POST: *eviction, body: {metadata: {name: a}, deleteOptions: {gracePeriodSeconds: 0}}}
  - {GET: *pod, quiet: true}

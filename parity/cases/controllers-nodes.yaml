# Nodes that fail, and the pods on them. A case reports a node's conditions itself, since the real controller takes
# most of a minute to notice a silent one. crates/cluster/tests/workloads/nodes/recording.rs has that.

- name: A node's taints follow its conditions and its cordon
  steps:
  # Nothing is evicted unless some node is ready. A zone has its own limit on how often, too.
  - POST: /api/v1/nodes
    body: {metadata: {name: "${id}-well"}, status: &well {conditions: [{type: Ready, status: "True"}]}}
    quiet: true
  - POST: /api/v1/nodes
    body: {metadata: {name: "${id}", labels: {topology.kubernetes.io/zone: "${id}"}}, status: *well}
    pick: [spec]
  - &untainted {GET: "/api/v1/nodes/${id}", until: {spec.taints: null}, within: 20, pick: [spec]}
  - PATCH: /api/v1/nodes/${id}/status
    type: merge
    body: {status: {conditions: [{type: Ready, status: "False"}]}}
    quiet: true
  - {GET: "/api/v1/nodes/${id}", until: {"spec.taints.#": 2}, within: 20, pick: [spec]}
  - PATCH: /api/v1/nodes/${id}/status
    type: merge
    body: {status: {conditions: [{type: Ready, status: Unknown}]}}
    quiet: true
  - GET: /api/v1/nodes/${id}
    until: {spec.taints.*.key: [node.kubernetes.io/unreachable, node.kubernetes.io/unreachable]}
    within: 20
    pick: [spec]
  - {PATCH: "/api/v1/nodes/${id}/status", type: merge, body: {status: *well}, quiet: true}
  - *untainted
  - PATCH: /api/v1/nodes/${id}/status
    type: merge
    body: {status: {conditions: [{type: Ready, status: "True"}, {type: DiskPressure, status: "True"}]}}
    quiet: true
  - {GET: "/api/v1/nodes/${id}", until: {"spec.taints.#": 1}, pick: [spec]}
  - {PATCH: "/api/v1/nodes/${id}", type: merge, body: {spec: {unschedulable: true}}, quiet: true}
  - {GET: "/api/v1/nodes/${id}", until: {"spec.taints.#": 2}, pick: [spec]}
  - {DELETE: "/api/v1/nodes/${id}", quiet: true}
  - {DELETE: "/api/v1/nodes/${id}-well", quiet: true}

- name: A NoExecute taint deletes each pod when its toleration runs out, whatever a budget says
  steps:
  - POST: /api/v1/nodes
    body: {metadata: {name: "${id}"}, spec: {taints: [{key: example.com/broken, effect: NoExecute}]}, status: *well}
    quiet: true
  - POST: /apis/policy/v1/namespaces/${ns}/poddisruptionbudgets
    body: {metadata: {name: all}, spec: {minAvailable: 3, selector: {}}}
    quiet: true
  - POST: /api/v1/namespaces/${ns}/pods
    body:
      metadata: {name: lasting}
      spec:
        <<: &pod {nodeName: "${id}", containers: [{name: app, image: app}]}
        tolerations: [{key: example.com/broken, operator: Exists}, {operator: Exists, effect: NoExecute, tolerationSeconds: 0}]
    quiet: true
  - POST: /api/v1/namespaces/${ns}/pods
    body:
      metadata: {name: brief}
      spec: {<<: *pod, tolerations: [{key: example.com/broken, operator: Exists, effect: NoExecute, tolerationSeconds: 1}]}
    quiet: true
  - {POST: "/api/v1/namespaces/${ns}/pods", body: {metadata: {name: plain}, spec: *pod}, quiet: true}
  - {GET: "/api/v1/namespaces/${ns}/pods/plain", until: &terminating {metadata.deletionGracePeriodSeconds: 30}, pick: [status]}
  - {GET: "/api/v1/namespaces/${ns}/pods/brief", until: *terminating, pick: [status]}
  - {GET: "/api/v1/namespaces/${ns}/pods/lasting", pick: [metadata.deletionTimestamp, status]}
  - {DELETE: "/api/v1/nodes/${id}", quiet: true}

- name: A pod that no kubelet finishes holds up its namespace, and all else in it
  steps:
  - {POST: /api/v1/nodes, body: {metadata: {name: "${id}"}, status: *well}, quiet: true}
  - {POST: "/api/v1/namespaces/${ns}/pods", body: {metadata: {name: a}, spec: {<<: *pod, terminationGracePeriodSeconds: 2}}, quiet: true}
  - {POST: "/api/v1/namespaces/${ns}/secrets", body: {metadata: {name: a}}, quiet: true}
  - {POST: "/api/v1/namespaces/${ns}/configmaps", body: {metadata: {name: a, finalizers: [example.com/hold]}}, quiet: true}
  - {DELETE: "/api/v1/namespaces/${ns}", pick: [spec, status]}
  - {GET: "/api/v1/namespaces/${ns}", until: {status.conditions.2.status: "True"}, within: 20, pick: [status]}
  - {GET: "/api/v1/namespaces/${ns}/pods/a", pick: [metadata.deletionGracePeriodSeconds, status.phase]}
  - {PATCH: "/api/v1/namespaces/${ns}/secrets/a", type: merge, body: {stringData: {key: value}}, pick: [data, metadata.deletionTimestamp]}
  - POST: /apis/batch/v1/namespaces/${ns}/jobs
    body: {metadata: {name: farewell}, spec: {template: {spec: {<<: *pod, restartPolicy: Never}}}}
  - {DELETE: "/api/v1/namespaces/${ns}/pods/a?gracePeriodSeconds=0", quiet: true}
  - GET: /api/v1/namespaces/${ns}
    until: {status.conditions.3.message: "Some resources are remaining: configmaps. has 1 resource instances"}
    within: 40
    pick: [spec, status]
  - {GET: "/api/v1/namespaces/${ns}/secrets/a", quiet: true}
  - {PATCH: "/api/v1/namespaces/${ns}/configmaps/a", type: merge, body: {metadata: {finalizers: null}}, quiet: true}
  - {GET: "/api/v1/namespaces/${ns}", until: {code: 404}, within: 60, quiet: true}
  - {DELETE: "/api/v1/nodes/${id}", quiet: true}

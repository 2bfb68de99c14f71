# JSON, merge and strategic patches where the real server departs from the RFCs, and their mistakes.

- name: A JSON patch counts from the end, and takes a missing key for null
  steps:
  - &create
    POST: /api/v1/namespaces/${ns}/configmaps
    body: {metadata: {name: a, finalizers: [example.com/a, example.com/b]}, data: {a: "1"}}
    quiet: true
  - &json
    PATCH: /api/v1/namespaces/${ns}/configmaps/a
    type: json
    body:
    - {op: test, path: /data/absent, value: null}
    - {op: replace, path: /data/b, value: "2"}
    - {op: add, path: /metadata/finalizers/-1, value: example.com/c}
    - {op: remove, path: /metadata/finalizers/-3}
    - {op: copy, from: /data/absent, path: /data/c}
    pick: [data, metadata.finalizers, message]
  - {<<: *json, body: [{op: remove, path: /data/absent}]}
  - {<<: *json, body: [{op: add, path: /metadata/labels/a, value: b}]}
  - {<<: *json, body: [{op: add, path: /metadata/finalizers/3, value: example.com/d}]}
  - {<<: *json, body: [{op: add, path: /data/d, value: "4", note: stray}]}

- name: A patch of the wrong shape is a bad request
  steps:
  - *create
  - {<<: *json, body: {}}
  - {<<: *json, body: [1]}
  - {<<: *json, body: [{op: add, path: []}]}
  - {<<: *json, body: [{op: swap, path: /data}]}
  - {<<: *json, type: merge, body: []}
  - {<<: *json, type: merge, body: null}
  - {<<: *json, type: strategic, body: []}
  - {<<: *json, type: strategic, body: null}

- name: A strategic patch puts new items first, and weaves in those that it does not name
  steps:
  - &workload
    POST: /api/v1/namespaces/${ns}/podtemplates
    body: {metadata: {name: a}, template: {spec: {containers: [{name: a, image: i}, {name: b, image: i}, {name: c, image: i}]}}}
    quiet: true
  - &strategic
    PATCH: /api/v1/namespaces/${ns}/podtemplates/a?dryRun=All
    type: strategic
    body: {template: {spec: {containers: [{name: d, image: i}]}}}
    pick: ["template.spec.containers.*.name", message]
  - {<<: *strategic, body: {template: {spec: {containers: [{name: c}, {name: d, image: i}, {name: a}]}}}}
  - {<<: *strategic, body: {template: {spec: {$setElementOrder/containers: [{name: c}, {name: a}]}}}}
  - <<: *strategic
    body: {template: {spec: {$setElementOrder/containers: [{name: d}], containers: [{name: d, image: i}, {name: a, $patch: delete}]}}}
  - {<<: *strategic, body: {template: {spec: {containers: [{name: d, image: i}, {$patch: replace}]}}}}

- name: Mistakes in the directives of a strategic patch
  steps:
  - *workload
  - {<<: *strategic, body: {template: {$patch: remove}}}
  - {<<: *strategic, body: {template: {$patch: 1}}}
  - {<<: *strategic, body: {template: {$retainKeys: [metadata], spec: {}}}}
  - {<<: *strategic, body: {template: {spec: {containers: [{image: i}]}}}}
  - {<<: *strategic, body: {template: {spec: {containers: [{$patch: merge}]}}}}
  - {<<: *strategic, body: {template: {spec: {$setElementOrder: []}}}}
  - {<<: *strategic, body: {template: {spec: {$setElementOrder/containers: a}}}}
  - {<<: *strategic, body: {template: {spec: {$setElementOrder/containers: [{name: b}, {name: a}], containers: [{name: a}, {name: b}]}}}}

- name: A strategic patch replaces the selector of a disruption budget whole
  steps:
  - POST: /apis/policy/v1/namespaces/${ns}/poddisruptionbudgets
    body: {metadata: {name: a}, spec: {selector: {matchLabels: {a: "1"}}}}
    quiet: true
  - PATCH: /apis/policy/v1/namespaces/${ns}/poddisruptionbudgets/a
    type: strategic
    body: {spec: {selector: {matchLabels: {b: "2"}}}}
    pick: [spec]

- name: A strategic patch with a value of the wrong type
  steps:
  - *workload
  - {<<: *strategic, body: {metadata: {labels: {a: 1}}}}
  - {<<: *strategic, body: {metadata: {labels: a}}}
  - {<<: *strategic, body: {metadata: {finalizers: a}}}
  - {<<: *strategic, body: {template: a}}
  - {<<: *strategic, body: {template: {spec: {priority: a}}}}
  - {<<: *strategic, body: {template: {spec: {hostPID: a}}}}

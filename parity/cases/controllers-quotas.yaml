# The controller that works out what a ResourceQuota has used.

- name: A quota's status follows what comes and goes
  steps:
  - {POST: &secrets "/api/v1/namespaces/${ns}/secrets", body: {metadata: {name: a}}, quiet: true}
  - POST: /api/v1/namespaces/${ns}/resourcequotas
    body: {metadata: {name: q}, spec: {hard: {secrets: 2, pods: 1, count/pods: 5, requests.memory: 1Gi, count/jobs.batch: 3, resourcequotas: 2, count/unknown.example.com: 1}}}
    quiet: true
  - {GET: &quota "/api/v1/namespaces/${ns}/resourcequotas/q", until: {status.used.secrets: "1"}, within: 10, pick: [status]}
  - POST: /api/v1/namespaces/${ns}/pods
    body: {metadata: {name: p}, spec: {schedulerName: none, containers: [{name: c, image: i, resources: {requests: {memory: 100Mi}}}]}}
    quiet: true
  - {GET: *quota, until: {status.used.pods: "1"}, pick: [status.used]}
  - {PATCH: "/api/v1/namespaces/${ns}/pods/p/status", type: merge, body: {status: {phase: Succeeded}}, quiet: true}
  - {DELETE: "/api/v1/namespaces/${ns}/secrets/a", quiet: true}
  - {GET: *quota, until: {status.used.pods: "0", status.used.secrets: "0"}, pick: [status.used]}
  - {PATCH: *quota, type: merge, body: {spec: {hard: {secrets: null, pods: 3}}}, quiet: true}
  - {GET: *quota, until: {status.hard.pods: "3"}, pick: [status]}

# ResourceQuota's admission. There is no controller here, so each case writes the status, and waits for it to be seen.

- name: A quota counts objects, and is charged as they are made
  steps:
  - {POST: &quotas "/api/v1/namespaces/${ns}/resourcequotas?fieldManager=m", body: {metadata: {name: q}, spec: {hard: &counts {configmaps: 1, count/deployments.apps: 0, secrets: 5}}}, quiet: true}
  - {POST: &maps "/api/v1/namespaces/${ns}/configmaps", body: {metadata: {name: free}}, quiet: true}
  - PATCH: &status /api/v1/namespaces/${ns}/resourcequotas/q/status?fieldManager=m
    type: merge
    body: {status: {hard: *counts, used: {configmaps: 0, count/deployments.apps: 0}}}
    quiet: true
  - {POST: "/api/v1/namespaces/${ns}/secrets?dryRun=All", body: {metadata: {name: s}}, until: {code: 403}}
  - {POST: "/api/v1/namespaces/${ns}/configmaps?dryRun=All", body: {metadata: {name: a}}, quiet: true}
  - {POST: *maps, body: {metadata: {name: a}}, quiet: true}
  - {GET: &quota "/api/v1/namespaces/${ns}/resourcequotas/q", pick: [status, metadata.managedFields]}
  - {POST: *maps, body: {metadata: {name: b}}}
  - {POST: *maps, body: {metadata: {name: a}}}
  - {PATCH: "/api/v1/namespaces/${ns}/configmaps/a", type: merge, body: {data: {a: b}}, quiet: true}
  - POST: /apis/apps/v1/namespaces/${ns}/deployments
    body: {metadata: {name: d}, spec: {selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {containers: &plain [{name: c, image: i}]}}}}

- name: Pods must name what a quota limits, and fit in it
  steps:
  - {POST: *quotas, body: {metadata: {name: q}, spec: {hard: &amounts {cpu: 1, limits.memory: 1Gi, pods: 5, requests.example.com/gpu: 1}}}, quiet: true}
  - {PATCH: *status, type: merge, body: {status: {hard: *amounts, used: {cpu: 0, limits.memory: 0, pods: 0, requests.example.com/gpu: 0}}}, quiet: true}
  - {POST: "/api/v1/namespaces/${ns}/pods?dryRun=All", body: {metadata: {name: p}, spec: {containers: *plain, initContainers: [{name: a, image: i}]}}, until: {code: 403}}
  - POST: &pods /api/v1/namespaces/${ns}/pods
    body: {metadata: {name: p}, spec: &sized {containers: [{name: c, image: i, resources: {requests: {cpu: 600m}, limits: {memory: 600Mi, example.com/gpu: 1}}}]}}
    quiet: true
  - {POST: *pods, body: {metadata: {name: q}, spec: *sized}}
  - {PATCH: &resize "/api/v1/namespaces/${ns}/pods/p/resize", type: strategic, body: {spec: {containers: [{name: c, resources: {requests: {cpu: 2}}}]}}}
  - {PATCH: *resize, type: strategic, body: {spec: {containers: [{name: c, resources: {requests: {cpu: 700m}}}]}}, quiet: true}
  - {POST: *pods, body: {metadata: {name: r}, spec: {containers: *plain, resources: {limits: {memory: 1Mi}}}}, quiet: true}
  - {GET: *quota, pick: [status.used]}

- name: A quota with scopes counts only the pods in them
  steps:
  - POST: *quotas
    body:
      metadata: {name: q}
      spec: {hard: &none {pods: 0}, scopes: [BestEffort, NotTerminating], scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: NotIn, values: [system-node-critical]}]}}
    quiet: true
  - {PATCH: *status, type: merge, body: {status: {hard: *none, used: *none}}, quiet: true}
  - {POST: &dry "/api/v1/namespaces/${ns}/pods?dryRun=All", body: {metadata: {name: p}, spec: {containers: *plain}}, until: {code: 403}}
  - {POST: *dry, body: {metadata: {name: p}, spec: *sized}, quiet: true}
  - {POST: *dry, body: {metadata: {name: p}, spec: {containers: *plain, activeDeadlineSeconds: 5}}, quiet: true}
  - {POST: *dry, body: {metadata: {name: p}, spec: {containers: *plain, priorityClassName: system-node-critical}}, quiet: true}

- name: Services and claims are charged as they grow
  steps:
  - POST: *quotas
    body: {metadata: {name: q}, spec: {hard: &others {services.nodeports: 1, services.loadbalancers: 0, requests.storage: 5Gi, fast.storageclass.storage.k8s.io/requests.storage: 1Gi}}}
    quiet: true
  - PATCH: *status
    type: merge
    body: {status: {hard: *others, used: {services.nodeports: 0, services.loadbalancers: 0, requests.storage: 0, fast.storageclass.storage.k8s.io/requests.storage: 0}}}
    quiet: true
  - POST: /api/v1/namespaces/${ns}/persistentvolumeclaims?dryRun=All
    body: {metadata: {name: c}, spec: {<<: &claim {accessModes: [ReadWriteOnce], resources: {requests: {storage: 2Gi}}}, storageClassName: fast}}
    until: {code: 403}
  - {POST: "/api/v1/namespaces/${ns}/persistentvolumeclaims", body: {metadata: {name: c}, spec: *claim}, quiet: true}
  - {POST: "/api/v1/namespaces/${ns}/services", body: {metadata: {name: s}, spec: {ports: [{port: 80}]}}, quiet: true}
  - {PATCH: &service "/api/v1/namespaces/${ns}/services/s", type: merge, body: {spec: {type: NodePort}}, quiet: true}
  - {PATCH: *service, type: merge, body: {spec: {type: LoadBalancer}}}
  - {GET: *quota, pick: [status.used]}

# EndpointSlices and Endpoints. No pod is ever scheduled: the cases move pods along by patching their status.

- name: A Service with a selector and no pods gets an empty EndpointSlice
  steps:
  - POST: /api/v1/namespaces/${ns}/services
    body:
      metadata: {name: web}
      spec: {clusterIP: None, selector: {app: web}, ports: [{name: http, port: 80, targetPort: 8080}]}
    pick: [metadata.uid]
  - GET: /apis/discovery.k8s.io/v1/namespaces/${ns}/endpointslices?labelSelector=kubernetes.io/service-name%3Dweb
    until: {"items.#": 1}
    pick:
    - "items.#"
    - items.0.addressType
    - items.0.endpoints
    - items.0.ports
    - items.0.metadata.labels
    - items.0.metadata.generateName
    - items.0.metadata.ownerReferences

- name: An EndpointSlice lists the pods that match the selector and have an address
  steps:
  - POST: /api/v1/namespaces/${ns}/pods
    body:
      metadata: {labels: {app: web}, name: a}
      spec: {schedulerName: none, containers: [{name: app, image: "app:1"}], hostname: a, subdomain: web}
    pick: [metadata.uid]
  - POST: /api/v1/namespaces/${ns}/pods
    body:
      metadata: {labels: {app: web}, name: waiting}
      spec: {schedulerName: none, containers: [{name: app, image: "app:1"}]}
    quiet: true
  - POST: /api/v1/namespaces/${ns}/pods
    body:
      metadata: {labels: {app: db}, name: other}
      spec: {schedulerName: none, containers: [{name: app, image: "app:1"}]}
    quiet: true
  - PATCH: /api/v1/namespaces/${ns}/pods/other/status
    type: merge
    body: {status: {podIP: "192.0.2.11", podIPs: [{ip: "192.0.2.11"}]}}
    quiet: true
  - PATCH: /api/v1/namespaces/${ns}/pods/a/status
    type: merge
    body: {status: {podIP: "192.0.2.10", podIPs: [{ip: "192.0.2.10"}]}}
    quiet: true
  - POST: /api/v1/namespaces/${ns}/services
    body:
      metadata: {name: web}
      spec:
        clusterIP: None
        selector: {app: web}
        ports: [{name: http, port: 80, targetPort: 8080}]
        publishNotReadyAddresses: true
    quiet: true
  - GET: /apis/discovery.k8s.io/v1/namespaces/${ns}/endpointslices?labelSelector=kubernetes.io/service-name%3Dweb
    until: {"items.*.endpoints.#": [1]}
    pick: ["items.*.endpoints.#", items.0.endpoints, items.0.ports]

- name: An endpoint is serving once its pod is ready, and goes with the pod
  steps:
  - POST: /api/v1/namespaces/${ns}/pods
    body:
      metadata: {labels: {app: web}, name: a}
      spec: {schedulerName: none, containers: [{name: app, image: "app:1"}]}
    quiet: true
  - PATCH: /api/v1/namespaces/${ns}/pods/a/status
    type: merge
    body: {status: {podIP: "192.0.2.10", podIPs: [{ip: "192.0.2.10"}]}}
    quiet: true
  - POST: /api/v1/namespaces/${ns}/services
    body:
      metadata: {name: web}
      spec:
        clusterIP: None
        selector: {app: web}
        ports: [{name: http, port: 80, targetPort: 8080}]
        publishNotReadyAddresses: true
    quiet: true
  - GET: /apis/discovery.k8s.io/v1/namespaces/${ns}/endpointslices?labelSelector=kubernetes.io/service-name%3Dweb
    until: {"items.*.endpoints.#": [1]}
    pick: ["items.*.endpoints.#", items.0.endpoints.0.conditions]
  - PATCH: /api/v1/namespaces/${ns}/pods/a/status
    type: merge
    body: {status: {phase: Running, conditions: [{type: Ready, status: "True"}]}}
    quiet: true
  - GET: /apis/discovery.k8s.io/v1/namespaces/${ns}/endpointslices?labelSelector=kubernetes.io/service-name%3Dweb
    until: {items.0.endpoints.0.conditions.serving: true}
    pick: [items.0.endpoints.0.conditions.serving, items.0.endpoints.0.conditions]
  - DELETE: /api/v1/namespaces/${ns}/pods/a
    quiet: true
  - GET: /apis/discovery.k8s.io/v1/namespaces/${ns}/endpointslices?labelSelector=kubernetes.io/service-name%3Dweb
    until: {"items.*.endpoints.#": [0]}
    pick: ["items.*.endpoints.#"]

- name: Endpoints tell ready addresses from others, and go with their Service
  steps:
  - POST: /api/v1/namespaces/${ns}/pods
    body:
      metadata: {labels: {app: web}, name: a}
      spec: &pod {nodeName: elsewhere, containers: [{name: app, image: app, ports: [{name: http, containerPort: 8080}]}]}
    quiet: true
  - {POST: "/api/v1/namespaces/${ns}/pods", body: {metadata: {labels: {app: web}, name: b}, spec: *pod}, quiet: true}
  - POST: /api/v1/namespaces/${ns}/services
    body: {metadata: {name: web, labels: {tier: front}}, spec: {clusterIP: None, selector: {app: web}, ports: [{port: 80, targetPort: http}]}}
    quiet: true
  - {GET: "/api/v1/namespaces/${ns}/endpoints/web", until: {code: 200}, pick: [metadata.labels, metadata.ownerReferences, subsets]}
  - PATCH: /api/v1/namespaces/${ns}/pods/a/status
    type: merge
    body: {status: {podIP: 192.0.2.10, podIPs: [{ip: 192.0.2.10}], conditions: [{type: Ready, status: "True"}]}}
    quiet: true
  - {PATCH: "/api/v1/namespaces/${ns}/pods/b/status", type: merge, body: {status: {podIP: 192.0.2.11, podIPs: [{ip: 192.0.2.11}]}}, quiet: true}
  - {GET: "/api/v1/namespaces/${ns}/endpoints/web", until: {"subsets.0.notReadyAddresses.#": 1}, pick: [subsets]}
  - {GET: "/apis/discovery.k8s.io/v1/namespaces/${ns}/endpointslices", pick: [items.*.endpoints, items.*.metadata.labels]}
  - {DELETE: "/api/v1/namespaces/${ns}/services/web", quiet: true}
  - {GET: "/api/v1/namespaces/${ns}/endpoints/web", until: {code: 404}, quiet: true}
  - &no-slice {GET: "/apis/discovery.k8s.io/v1/namespaces/${ns}/endpointslices", until: {"items.#": 0}, quiet: true}

- name: A headless Service needs no ports, and its slice is emptied when its pod goes
  steps:
  - {POST: "/api/v1/namespaces/${ns}/pods", body: {metadata: {labels: {app: web}, name: b}, spec: *pod}, quiet: true}
  - {PATCH: "/api/v1/namespaces/${ns}/pods/b/status", type: merge, body: {status: {podIP: 192.0.2.11, podIPs: [{ip: 192.0.2.11}]}}, quiet: true}
  - POST: /api/v1/namespaces/${ns}/services
    body: {metadata: {name: web}, spec: {clusterIP: None, selector: {app: web}, publishNotReadyAddresses: true}}
    quiet: true
  - {GET: "/api/v1/namespaces/${ns}/endpoints/web", until: {"subsets.#": 1}, pick: [subsets]}
  - GET: /apis/discovery.k8s.io/v1/namespaces/${ns}/endpointslices
    until: {"items.*.endpoints.#": [1]}
    save: {slice: items.0.metadata.name}
    pick: [items.0.ports]
  - {DELETE: "/api/v1/namespaces/${ns}/pods/b?gracePeriodSeconds=0", quiet: true}
  - {GET: "/apis/discovery.k8s.io/v1/namespaces/${ns}/endpointslices/${slice}", until: {"endpoints.#": 0}, pick: [endpoints, ports]}

- name: The Endpoints of a Service without a selector are mirrored
  steps:
  - {POST: "/api/v1/namespaces/${ns}/services", body: {metadata: {name: db}, spec: {clusterIP: None, ports: [{port: 5432}]}}, quiet: true}
  - POST: /api/v1/namespaces/${ns}/endpoints
    body: {metadata: {name: db, labels: {tier: back}}, subsets: [{addresses: [{ip: 192.0.2.20, hostname: one}], ports: [{port: 5432}]}]}
    quiet: true
  - GET: /apis/discovery.k8s.io/v1/namespaces/${ns}/endpointslices
    until: {"items.#": 1}
    pick: [items.0.endpoints, items.0.ports, items.0.metadata.labels, items.0.metadata.ownerReferences]
  - {DELETE: "/api/v1/namespaces/${ns}/endpoints/db", quiet: true}
  - *no-slice

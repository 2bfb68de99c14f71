# What the Go types behind built-in kinds accept, and how they write it back.

- name: Quantities are written back in canonical form, unless they look canonical already
  steps:
  - POST: /api/v1/namespaces/${ns}/limitranges
    body:
      metadata: {name: a}
      spec:
        limits:
        - type: Pod
          max: {a.io/a: 0.5, a.io/b: 1.5Gi, a.io/c: "1000", a.io/d: 1024Ki, a.io/e: "12e4", a.io/f: 0.1n,
                a.io/g: 9Ei, a.io/h: "1.500", a.io/i: "+1", a.io/j: " 1 ", a.io/k: null}
    pick: [spec]
  - {POST: '/api/v1/namespaces/${ns}/resourcequotas', body: {spec: {hard: {cpu: 1 core}}}}
  - {POST: '/api/v1/namespaces/${ns}/resourcequotas', body: {spec: {hard: {memory: 1K}}}}

- name: A value of the wrong type is refused with the names of its Go field and type
  steps:
  - {POST: '/api/v1/namespaces/${ns}/pods', body: {metadata: {labels: {a: 1}}}}
  - {POST: '/api/v1/namespaces/${ns}/pods', body: {spec: {containers: {}}}}
  - {POST: '/api/v1/namespaces/${ns}/pods', body: {spec: {restartPolicy: true}}}
  - {POST: '/api/v1/namespaces/${ns}/pods', body: {spec: {volumes: [{emptyDir: 3}]}}}
  - {POST: '/api/v1/namespaces/${ns}/pods', body: {spec: {priority: 2147483648}}}
  - {POST: '/api/v1/namespaces/${ns}/services', body: {spec: {ports: [{targetPort: {}}]}}}

- name: An integer may not be written as a float in JSON, but a quantity may
  steps:
  - {POST: '/apis/apps/v1/namespaces/${ns}/deployments', raw: '{"spec": {"replicas": 2.0}}'}
  - POST: /api/v1/namespaces/${ns}/resourcequotas
    raw: '{"metadata": {"name": "a"}, "spec": {"hard": {"cpu": 2.0}}}'
    pick: [spec]

- name: Times follow RFC 3339, and a lease's need exactly six decimals
  steps:
  - {POST: '/api/v1/namespaces/${ns}/events', body: {firstTimestamp: '2024-02-30T00:00:00Z'}}
  - {POST: '/api/v1/namespaces/${ns}/events', body: {firstTimestamp: '2024-02-01 00:00:00'}}
  - POST: /apis/coordination.k8s.io/v1/namespaces/${ns}/leases
    body: {spec: {renewTime: '2024-02-01T00:00:00.123Z'}}

- name: Bytes are padded base64, or a list of numbers
  steps:
  - POST: /api/v1/namespaces/${ns}/secrets
    body: {metadata: {name: a}, data: {numbers: [1, 2], absent: null, wrapped: "YR\n=="}}
    pick: [data]
  - {POST: '/api/v1/namespaces/${ns}/secrets', body: {data: {unpadded: YWJjZA}}}

- name: An empty list that is always written comes back as null
  steps:
  - POST: /apis/rbac.authorization.k8s.io/v1/namespaces/${ns}/roles
    body: {metadata: {name: a}, rules: []}
    pick: [rules]

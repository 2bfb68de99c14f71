# What classes, limit ranges and namespaces do to a pod. The real server reads them from caches, hence each `until`.

- name: A pod takes its priority from its class and may not state another
  steps:
  - POST: &pods /api/v1/namespaces/${ns}/pods?dryRun=All
    body: &classy {metadata: {generateName: a-}, spec: {priorityClassName: '${id}', containers: &app [{name: app, image: 'app:1'}]}}
  - {POST: /apis/scheduling.k8s.io/v1/priorityclasses, body: {metadata: {name: '${id}'}, value: 7, preemptionPolicy: Never}, quiet: true}
  - {POST: *pods, body: *classy, until: {code: 201}, pick: [spec.priority, spec.preemptionPolicy]}
  - {POST: *pods, body: {metadata: &a {name: a}, spec: {priorityClassName: '${id}', priority: 8, containers: *app}}, pick: &why [message]}

- name: A pod that tolerates a failed node is not given that toleration again
  steps:
  - POST: *pods
    body: {metadata: *a, spec: {tolerations: [{key: node.kubernetes.io/not-ready, operator: Exists}], containers: *app}}
    pick: [spec.tolerations]

- name: A runtime class adds its overhead and its scheduling
  steps:
  - {POST: *pods, body: {metadata: *a, spec: {overhead: {cpu: 1}, containers: *app}}, pick: *why}
  - {POST: *pods, body: {metadata: *a, spec: &sandboxed {runtimeClassName: '${id}', containers: *app}}, pick: *why}
  - POST: /apis/node.k8s.io/v1/runtimeclasses
    body:
      metadata: {name: '${id}'}
      handler: a
      overhead: {podFixed: {cpu: 100m}}
      scheduling: {nodeSelector: {a: b}, tolerations: [{key: a, operator: Exists}]}
    quiet: true
  - POST: *pods
    body: {metadata: *a, spec: {<<: *sandboxed, tolerations: [{key: a, operator: Equal, value: b}]}}
    until: {code: 201}
    pick: [spec.overhead, spec.nodeSelector, spec.tolerations]
  - {POST: *pods, body: {metadata: *a, spec: {<<: *sandboxed, nodeSelector: {a: c}}}, pick: *why}
  - {POST: *pods, body: {metadata: *a, spec: {<<: *sandboxed, overhead: {cpu: 1}}}, pick: *why}

- name: A limit range gives defaults and bounds to containers, pods and claims
  steps:
  - POST: /api/v1/namespaces/${ns}/limitranges
    body:
      metadata: *a
      spec:
        limits:
        - {type: Container, min: {cpu: 100m}, max: {cpu: 2}, default: {cpu: 1, memory: 1Gi}, defaultRequest: {cpu: 500m}, maxLimitRequestRatio: {cpu: 4}}
        - {type: Pod, max: {memory: 2Gi}}
        - {type: PersistentVolumeClaim, max: {storage: 1Gi}}
    quiet: true
  - POST: *pods
    body: {metadata: *a, spec: {containers: *app, initContainers: [{name: init, image: a, resources: {limits: {cpu: 2}}}]}}
    until: {status.qosClass: Burstable, spec.containers.0.resources.limits.cpu: '1'}
    pick: [metadata.annotations, spec.containers.0.resources, spec.initContainers.0.resources]
  - POST: *pods
    body: {metadata: *a, spec: {containers: [{name: app, image: a, resources: {requests: {cpu: 10m}, limits: {cpu: 3, memory: 3Gi}}}]}}
    pick: *why
  - POST: /api/v1/namespaces/${ns}/persistentvolumeclaims
    body: {metadata: *a, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 2Gi}}}}
    pick: *why

- name: The baseline standard refuses a pod that reaches into its host
  steps:
  - PATCH: &namespace /api/v1/namespaces/${ns}
    type: merge
    body: {metadata: {labels: {pod-security.kubernetes.io/enforce: baseline, pod-security.kubernetes.io/warn: restricted}}}
    quiet: true
  - POST: *pods
    body: &intrusive
      metadata: {name: a, annotations: {container.apparmor.security.beta.kubernetes.io/b: unconfined}}
      spec:
        hostPID: true
        securityContext:
          runAsUser: 0
          runAsNonRoot: false
          sysctls: [{name: kernel.sem, value: a}, {name: net.ipv4.tcp_rmem, value: a}]
          seLinuxOptions: {type: spc_t}
          seccompProfile: {type: Unconfined}
        volumes: [{name: host, hostPath: {path: /}}, {name: share, nfs: {server: a, path: /}}]
        containers:
        - {name: a, image: a, ports: [{containerPort: 1, hostPort: 1}], securityContext: {privileged: true, seLinuxOptions: {user: a}}}
        - name: b
          image: a
          ports: [{containerPort: 2, hostPort: 2}]
          livenessProbe: {tcpSocket: {host: elsewhere, port: 1}}
          securityContext: {capabilities: {add: [NET_ADMIN, CHOWN]}}
    until: {code: 403}
    pick: *why
  - {POST: *pods, body: {metadata: *a, spec: {containers: *app}}, pick: [status.phase]}

- name: The restricted standard at a pinned version refuses pods and warns of templates
  steps:
  - {POST: '/api/v1/namespaces/${ns}/pods', body: {metadata: {name: old}, spec: {containers: *app}}, quiet: true}
  - PATCH: *namespace
    type: merge
    body: {metadata: {labels: {pod-security.kubernetes.io/enforce: strict, pod-security.kubernetes.io/warn-version: '1.30'}}}
    pick: *why
  - PATCH: *namespace
    type: merge
    body: {metadata: {labels: {pod-security.kubernetes.io/enforce: restricted, pod-security.kubernetes.io/enforce-version: v1.30}}}
    quiet: true
  - {POST: *pods, body: *intrusive, until: {code: 403}, pick: *why}
  - {POST: '/api/v1/namespaces/${ns}/podtemplates', body: {metadata: *a, template: {spec: {containers: *app}}}, pick: [kind]}
  - {PATCH: &old '/api/v1/namespaces/${ns}/pods/old', type: merge, body: {metadata: {labels: {a: b}}}, pick: [kind]}
  - {PATCH: *old, type: strategic, body: {spec: {containers: [{name: app, image: 'app:2'}]}}, pick: [reason]}
  - POST: *pods
    body:
      metadata: *a
      spec:
        securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
        containers: [{name: app, image: a, securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}}]
    pick: [status.phase]

- name: Tightening a namespace warns of the pods that are in it
  steps:
  - {POST: '/api/v1/namespaces/${ns}/pods', body: {metadata: *a, spec: &shared {hostIPC: true, containers: *app}}, quiet: true}
  - {POST: '/api/v1/namespaces/${ns}/pods', body: {metadata: {name: b}, spec: *shared}, quiet: true}
  - {GET: '/api/v1/namespaces/${ns}/pods?resourceVersion=0', until: {items.#: 2}, quiet: true}
  - {PATCH: *namespace, type: merge, body: {metadata: {labels: {pod-security.kubernetes.io/enforce: baseline}}}, pick: [kind]}

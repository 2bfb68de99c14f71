# What pods take, drop and refuse from one version to the next.

- name: Fields of gated features are kept or dropped
  steps:
  - POST: &dry /api/v1/namespaces/${ns}/pods?dryRun=All
    body:
      metadata: {name: p}
      spec:
        hostnameOverride: db.example.com
        serviceAccountName: s
        schedulingGroup: {podGroupName: g}
        evictionResponders: [{name: example.com/a, priority: 1}]
        initContainers: [{name: i, image: i, restartPolicy: OnFailure}]
        containers:
        - name: c
          image: i
          restartPolicy: Never
          restartPolicyRules: [{action: Restart, exitCodes: {operator: In, values: [42]}}]
          env: [{name: A, valueFrom: {fileKeyRef: {volumeName: e, path: vars, key: A}}}]
          volumeMounts: [{name: e, mountPath: /e, bindMountOptions: [noexec]}, {name: o, mountPath: /o}]
          readinessProbe: {httpGet: {port: 80, protocol: HTTP2}}
          livenessProbe: {grpc: {port: 81, mode: TLS}}
        volumes:
        - {name: e, emptyDir: {mode: 448}}
        - {name: o, image: {reference: "models:1"}}
        - {name: l, image: {reference: models}}
        - {name: s, secret: {secretName: s, defaultUser: 5, items: [{key: k, path: k, user: 6}]}}
        - name: p
          projected:
            defaultUser: 5
            sources:
            - {clusterTrustBundle: {name: b, path: b, user: 5}}
            - {podCertificate: {signerName: example.com/s, keyType: ED25519, credentialBundlePath: c, user: 5}}
            - {downwardAPI: {items: [{path: n, user: 5, fieldRef: {fieldPath: metadata.name}}]}}
    pick: [spec, message]

- name: Restart rules are validated
  since: "1.35"
  steps:
  - POST: *dry
    body:
      metadata: {name: p}
      spec:
        initContainers:
        - {name: i, image: i, restartPolicy: Always, restartPolicyRules: [{action: Restart, exitCodes: {operator: In, values: [1]}}]}
        - {name: j, image: i, restartPolicyRules: [{action: Restart, exitCodes: {operator: In, values: [1]}}]}
        - {name: k, image: i, restartPolicy: Sometimes}
        containers:
        - {name: a, image: i, restartPolicyRules: [{action: Restart, exitCodes: {operator: In, values: [1]}}]}
        - {name: b, image: i, restartPolicy: Sometimes}
        - {name: c, image: i, restartPolicy: Never, restartPolicyRules: [{action: Stop}, {action: RestartAllContainers, exitCodes: {operator: Near}}]}
    pick: &causes [details.causes]

- name: A container restarts as its own policy and rules allow
  since: "1.35"
  steps:
  - POST: &pods /api/v1/namespaces/${ns}/pods
    body:
      metadata: {name: p}
      spec:
        restartPolicy: Never
        containers:
        - {name: a, image: i, restartPolicy: OnFailure}
        - {name: b, image: i, restartPolicy: Never, restartPolicyRules: [{action: Restart, exitCodes: {operator: In, values: [42]}}]}
        - {name: c, image: i, restartPolicy: Never, restartPolicyRules: [{action: Restart, exitCodes: {operator: NotIn, values: [42]}}]}
    quiet: true
  - PATCH: &status /api/v1/namespaces/${ns}/pods/p/status
    type: merge
    body: {status: {containerStatuses: [{name: a, state: &ended {terminated: {exitCode: 42}}}, {name: b, state: *ended}, {name: c, state: *ended}]}}
    quiet: true
  - PATCH: *status
    type: merge
    body: {status: {containerStatuses: [{name: a, state: &runs {running: {}}}, {name: b, state: *runs}, {name: c, state: *runs}]}}
    pick: *causes

- name: Host names, files of variables and image volumes are validated
  since: "1.35"
  steps:
  - POST: *dry
    body:
      metadata: {name: p}
      spec:
        hostnameOverride: Not_A_Name.aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa
        setHostnameAsFQDN: true
        hostNetwork: true
        containers:
        - name: c
          image: i
          env:
          - {name: A, valueFrom: {}}
          - {name: B, valueFrom: {fileKeyRef: {}}}
          - {name: C, valueFrom: {fileKeyRef: {volumeName: Bad, path: ../a, key: "a=b"}}}
          - {name: D, valueFrom: {fileKeyRef: {volumeName: s, path: a, key: a}}}
        volumes: [{name: o, image: {pullPolicy: Often}}, {name: s, secret: {secretName: s}}]
    pick: *causes
  - POST: /api/v1/namespaces/${ns}/podtemplates?dryRun=All
    body: {metadata: {name: t}, template: {spec: {containers: &plain [{name: c, image: i}], volumes: [{name: o, image: {}}]}}}
    pick: [message, template.spec.volumes]

- name: Projected trust bundles and certificates are validated
  since: "1.37"
  steps:
  - POST: *dry
    body:
      metadata: {name: p}
      spec:
        containers: *plain
        volumes:
        - name: p
          projected:
            sources:
            - {clusterTrustBundle: {}}
            - {clusterTrustBundle: {name: a, signerName: example.com/s, path: ../b}}
            - {clusterTrustBundle: {name: a, labelSelector: {}, path: b}}
            - {podCertificate: {signerName: example.com/s, keyType: RSA1, maxExpirationSeconds: 5}}
    pick: *causes

- name: Odd addresses draw a warning or a refusal
  steps:
  - POST: *dry
    body: {metadata: {name: p}, spec: {containers: *plain, hostAliases: [{ip: 010.1.2.3}], dnsConfig: {nameservers: ["::ffff:1.2.3.4", "FD00::1"]}}}
    pick: *causes
  - POST: *dry
    body: {metadata: {name: p}, spec: {containers: *plain, dnsConfig: {nameservers: ["FD00::1"]}}}
    pick: *causes

- name: Tolerations that compare are not supported
  steps:
  - POST: *dry
    body: {metadata: {name: p}, spec: {containers: *plain, tolerations: [{key: a, operator: Gt, value: "1"}, {key: a, operator: Near}]}}
    pick: *causes

- name: A pod's own resources get their defaults
  steps:
  - POST: *dry
    body: {metadata: {name: p}, spec: {resources: {requests: {cpu: 1}}, containers: &sized [{name: c, image: i, resources: {limits: {cpu: 500m, memory: 1Gi}}}]}}
    pick: &amounts [spec.resources, status.qosClass, message]
  - {POST: *dry, body: {metadata: {name: p}, spec: {resources: {limits: {cpu: 1}}, containers: *sized}}, pick: *amounts}
  - {POST: *dry, body: {metadata: {name: p}, spec: {resources: {}, containers: *sized}}, pick: *amounts}

- name: Init containers and a pod's own resources are resized
  steps:
  - POST: *pods
    body:
      metadata: {name: p}
      spec: {containers: *sized, initContainers: [{name: i, image: i, resources: {requests: {cpu: 100m, ephemeral-storage: 1Gi}}}]}
    quiet: true
  - PATCH: &resize /api/v1/namespaces/${ns}/pods/p/resize
    type: strategic
    body: {spec: {initContainers: [{name: i, resources: {requests: {cpu: 200m}}}]}}
    pick: [spec.initContainers.0.resources, message]
  - {PATCH: *resize, type: strategic, body: {spec: {initContainers: [{name: i, resources: {requests: {ephemeral-storage: 2Gi}}}]}}, pick: [message]}
  - {POST: *pods, body: {metadata: {name: q}, spec: {resources: {requests: {cpu: 1, memory: 1Gi}, limits: {cpu: 2, memory: 2Gi}}, containers: *plain}}, quiet: true}
  - {PATCH: &whole "/api/v1/namespaces/${ns}/pods/q/resize", type: strategic, body: {spec: {resources: {limits: {cpu: 3}}}}, pick: *amounts}
  - {PATCH: *whole, type: strategic, body: {spec: {resources: {limits: {cpu: null}}}}, pick: *amounts}
  - POST: *dry
    body:
      metadata: {name: r}
      spec: {restartPolicy: Never, containers: *plain, initContainers: [{name: i, image: i, resizePolicy: [{resourceName: cpu, restartPolicy: RestartContainer}]}]}
    pick: *causes

- name: A status keeps or drops the fields of gated features
  steps:
  - {POST: *pods, body: {metadata: {name: p}, spec: {containers: [{name: c, image: i, resources: {limits: {example.com/gpu: 1}}}]}}, quiet: true}
  - PATCH: *status
    type: merge
    body:
      status:
        allocatedResources: {cpu: 1}
        resources: {limits: {cpu: 1}}
        volumeHealth: [{name: v}]
        nodeAllocatableResourceClaimStatuses: [{resourceClaimName: a}]
        containerStatuses:
        - name: c
          allocatedResourcesStatus: [{name: example.com/gpu, resources: [{resourceID: a, health: Healthy, message: fine}]}]
          volumeMounts: [{name: v, mountPath: /v, volumeStatus: {image: {imageRef: a}}}]
    pick: [status, message]

- name: A binding copies the node's zone and region
  steps:
  - POST: /api/v1/nodes
    body: {metadata: {name: "${id}", labels: {topology.kubernetes.io/zone: a, topology.kubernetes.io/region: b, other: c}}}
    quiet: true
  - POST: *dry
    body: {metadata: {name: q}, spec: {containers: *plain, nodeName: "${id}"}}
    pick: [metadata.labels]
  - {POST: *pods, body: {metadata: {name: p}, spec: {containers: *plain}}, quiet: true}
  - {PATCH: *status, type: merge, body: {status: {nominatedNodeName: other}}, quiet: true}
  - {POST: &binding "/api/v1/namespaces/${ns}/pods/p/binding", body: {metadata: {name: p}, target: {name: "${id}"}}, quiet: true}
  - {GET: "/api/v1/namespaces/${ns}/pods/p", pick: [metadata.labels, status.nominatedNodeName]}
  - {PATCH: *status, type: merge, body: {status: {nominatedNodeName: third}}, pick: [message, status.nominatedNodeName]}
  - {DELETE: "/api/v1/nodes/${id}", quiet: true}

- name: Pod security relaxes for a user namespace
  steps:
  - {PATCH: "/api/v1/namespaces/${ns}", type: merge, body: {metadata: {labels: {pod-security.kubernetes.io/enforce: baseline, pod-security.kubernetes.io/warn: restricted}}}, quiet: true}
  - {POST: *dry, body: {metadata: {name: p}, spec: {hostNetwork: true, containers: *plain}}, until: {code: 403}, quiet: true}
  - POST: *dry
    body: {metadata: {name: p}, spec: {hostUsers: false, containers: [{name: c, image: i, securityContext: {runAsUser: 0, procMount: Unmasked}}]}}
    pick: [message]

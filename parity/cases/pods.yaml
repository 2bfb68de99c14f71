# What a pod may say, and what may change in it.

- name: A container's ports, variables, probes and resources are validated
  steps:
  - POST: &pods /api/v1/namespaces/${ns}/pods
    body:
      metadata: {name: a}
      spec:
        initContainers: [{name: app, image: ' app', readinessProbe: {exec: {command: [a]}}}]
        containers:
        - name: app
          image: app
          ports: [{name: metrics-and-health, containerPort: 70000, hostPort: 1}, {containerPort: 1, hostPort: 1}]
          env: [{name: A, value: a, valueFrom: {fieldRef: {fieldPath: status.phase}}}]
          envFrom: [{}]
          resources: {requests: {cpu: 2, example.com/gpu: 1}, limits: {cpu: 1}}
          livenessProbe: {httpGet: {port: '80'}, tcpSocket: {port: 80}, successThreshold: 2}
          lifecycle: {preStop: {sleep: {seconds: 31}}}
    pick: &why [message]

- name: Volumes and their mounts are validated
  steps:
  - POST: *pods
    body:
      metadata: {name: a}
      spec:
        containers:
        - {name: app, image: app, volumeMounts: [{name: a, mountPath: /a, subPath: ../a}, {name: b, mountPath: /a}]}
        volumes:
        - {name: a, emptyDir: {}, hostPath: {path: /}}
        - {name: b, configMap: {name: b, defaultMode: 644, items: [{key: k, path: /k}]}}
        - {name: c, projected: {sources: [{serviceAccountToken: {path: t, expirationSeconds: 60}}]}}
        - {name: d, ephemeral: {volumeClaimTemplate: {spec: {}}}}
        - {name: e, nfs: {path: e}}
        - {name: f, iscsi: {iqn: iqn.f, lun: 256}}
        - {name: g, downwardAPI: {items: [{path: g, resourceFieldRef: {resource: limits.cpu, divisor: 1Ki}}]}}
    pick: *why

- name: Security contexts are validated, also against the operating system
  steps:
  - POST: *pods
    body:
      metadata: {name: a}
      spec:
        os: {name: windows}
        hostNetwork: true
        securityContext: {runAsUser: -1, sysctls: [{name: net.core.somaxconn, value: '1'}], seccompProfile: {type: Localhost}}
        containers:
        - {name: app, image: app, securityContext: {privileged: true, allowPrivilegeEscalation: false}}
        - {name: host, image: app, securityContext: {windowsOptions: {hostProcess: true, runAsUserName: 'a\b\c'}}}
    pick: *why

- name: Scheduling and DNS are validated
  steps:
  - POST: *pods
    body:
      metadata: {name: a}
      spec:
        containers: &app [{name: app, image: 'app:1'}]
        dnsPolicy: None
        tolerations: [{operator: Equal, tolerationSeconds: 1}]
        topologySpreadConstraints: [{maxSkew: 0, topologyKey: a, whenUnsatisfiable: ScheduleAnyway, minDomains: 1}]
        affinity:
          nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: a, operator: In}]}]}}
          podAntiAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 0, podAffinityTerm: {topologyKey: a, matchLabelKeys: [a]}}]}
    pick: *why

- name: A new pod's label keys, gates and AppArmor annotations are resolved and disabled fields are dropped
  steps:
  - POST: *pods
    body:
      metadata: {name: a, labels: {shard: one}, annotations: {container.apparmor.security.beta.kubernetes.io/app: unconfined}}
      spec:
        hostnameOverride: b
        serviceAccount: robot
        schedulingGates: [{name: quota}]
        topologySpreadConstraints: [{maxSkew: 1, topologyKey: a, whenUnsatisfiable: DoNotSchedule, labelSelector: {}, matchLabelKeys: [shard]}]
        containers: [{name: app, image: 'Not/Valid', restartPolicy: Never, volumeMounts: [{name: a, mountPath: /a}]}]
        volumes: [{name: a, image: {reference: a}}]
    pick: [spec, status]

- name: A pod's own resources default from its containers and must cover them
  steps:
  - POST: *pods
    body:
      metadata: {name: a}
      spec:
        resources: {limits: {cpu: 1, memory: 1Gi}}
        initContainers: [{name: side, image: app, restartPolicy: Always, resources: &some {requests: {cpu: 100m}}}]
        containers: [{name: app, image: app, resources: *some}]
    pick: [spec.resources, status.qosClass]
  - POST: *pods
    body: {metadata: {name: b}, spec: {resources: {limits: {cpu: 1}}, containers: [{name: app, image: app, resources: {limits: {cpu: 2}}}]}}
    pick: *why

- name: A doubtful pod is made with warnings
  steps:
  - POST: *pods
    body:
      metadata: {name: a.b}
      spec:
        imagePullSecrets: [{name: a}, {name: a}]
        hostAliases: [{ip: 010.1.1.1}]
        volumes: [{name: a, secret: {secretName: s, items: [{key: a, path: a}, {key: b, path: a/b}]}}]
        containers:
        - name: app
          image: app
          env: [{name: A}, {name: A}]
          ports: [{containerPort: 80}, {containerPort: 80}]
          resources: {requests: {memory: 100m}}
    pick: [status.phase]

- name: A gated pod can narrow its nodes, and lose gates but not gain them
  steps:
  - {POST: *pods, body: {metadata: {name: a}, spec: {containers: *app, schedulingGates: [{name: a}], nodeSelector: {a: b}}}, quiet: true}
  - PATCH: &pod /api/v1/namespaces/${ns}/pods/a
    type: merge
    body: {spec: {schedulingGates: [{name: b}], nodeSelector: {a: c}, tolerations: null}}
    pick: *why
  - {PATCH: *pod, type: merge, body: {spec: {schedulingGates: null, nodeSelector: {c: d}, activeDeadlineSeconds: 5}}, pick: [metadata.generation]}
  - {PATCH: *pod, type: merge, body: {spec: {activeDeadlineSeconds: 6}}, pick: *why}
  - {PATCH: *pod, type: merge, body: {spec: {nodeSelector: {e: f}, hostPID: true}}, pick: *why}

- name: Resizing changes CPU and memory within the class of service
  steps:
  - POST: *pods
    body: {metadata: {name: a}, spec: {containers: [{name: app, image: 'app:1', resources: {requests: {cpu: 1, memory: 1Gi}}}]}}
    quiet: true
  - PATCH: &resize /api/v1/namespaces/${ns}/pods/a/resize
    type: strategic
    body: {spec: {containers: [{name: app, image: 'app:2', resources: {requests: {cpu: 2}}}]}}
    pick: [metadata.generation, spec.containers.0.image, spec.containers.0.resources]
  - {PATCH: *resize, type: strategic, body: {spec: {containers: [{name: app, resources: {limits: {cpu: 2, memory: 1Gi}}}]}}, pick: *why}
  - {PATCH: *resize, type: strategic, body: {spec: {containers: [{name: app, resources: {requests: {cpu: null, ephemeral-storage: 1}}}]}}, pick: *why}

- name: Ephemeral containers are added through their subresource and never changed
  steps:
  - {POST: *pods, body: {metadata: {name: a}, spec: {containers: *app}}, quiet: true}
  - PATCH: &ephemeral /api/v1/namespaces/${ns}/pods/a/ephemeralcontainers
    type: strategic
    body: {spec: {hostname: ignored, ephemeralContainers: [{name: debug, image: 'shell:1', targetContainerName: app}]}}
    pick: [metadata.generation, spec.hostname, spec.ephemeralContainers]
  - PATCH: *ephemeral
    type: strategic
    body: {spec: {ephemeralContainers: [{name: debug, image: 'shell:2'}, {name: app, image: a, ports: [{containerPort: 1}]}]}}
    pick: *why

- name: A pod's status keeps its class, aligns its addresses and does not revive a container
  steps:
  - {POST: *pods, body: {metadata: {name: a}, spec: {restartPolicy: Never, containers: *app}}, quiet: true}
  - PUT: &status /api/v1/namespaces/${ns}/pods/a/status
    body: {metadata: {name: a}, status: {phase: Failed, podIP: 10.1.0.1, containerStatuses: [{name: app, state: {terminated: {exitCode: 3}}}]}}
    pick: [status]
  - GET: *pod
    headers: {Accept: 'application/json;as=Table;v=v1;g=meta.k8s.io'}
    pick: [rows.0.cells.1, rows.0.cells.2, rows.0.cells.3, rows.0.cells.5, rows.0.conditions]
  - PATCH: *status
    type: merge
    body: {status: {qosClass: Guaranteed, podIPs: [{ip: 10.1.0.1}, {ip: 10.1.0.2}], containerStatuses: [{name: app, state: {running: {}}}]}}
    pick: *why

- name: A graceful deletion can be hastened but not put off, and ends when the grace and the finalizers have gone
  steps:
  - {POST: *pods, body: {metadata: {name: a, finalizers: [example.com/a]}, spec: {nodeName: a, containers: *app}}, quiet: true}
  - {DELETE: *pod, pick: &grace [metadata.deletionGracePeriodSeconds, metadata.generation, metadata.finalizers]}
  - {DELETE: *pod, body: {gracePeriodSeconds: 60}, pick: *grace}
  - {DELETE: *pod, body: {gracePeriodSeconds: 10, propagationPolicy: Foreground}, pick: *grace}
  - {PATCH: *pod, type: merge, body: {metadata: {finalizers: null}}, pick: *grace}
  - {PATCH: *status, type: merge, body: {status: {phase: Succeeded}}, pick: *grace}
  - {DELETE: *pod, pick: *grace}
  - {DELETE: *pod, body: {gracePeriodSeconds: 0}, pick: *grace}
  - {GET: *pod, quiet: true}

- name: A pod that has ended goes at once, whatever grace is asked for
  steps:
  - {POST: *pods, body: {metadata: {name: a}, spec: {nodeName: a, containers: *app}}, quiet: true}
  - {DELETE: '/api/v1/namespaces/${ns}/pods/a?gracePeriodSeconds=-5&dryRun=All', pick: *grace}
  - {PATCH: *status, type: merge, body: {status: {phase: Failed}}, quiet: true}
  - {DELETE: *pod, body: {gracePeriodSeconds: 60}, pick: *grace}
  - {GET: *pod, quiet: true}

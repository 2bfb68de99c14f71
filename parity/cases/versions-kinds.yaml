# What the other built-in kinds take, drop and refuse from one version to the next.

- name: A StatefulSet has maxUnavailable, and some fields that cannot change
  steps:
  - POST: /apis/apps/v1/namespaces/${ns}/statefulsets
    body:
      metadata: {name: s}
      spec:
        selector: {matchLabels: {a: b}}
        template: {metadata: {labels: {a: b, c: d}}, spec: {containers: &plain [{name: c, image: i}]}}
    pick: [spec.updateStrategy]
  - {PATCH: &set "/apis/apps/v1/namespaces/${ns}/statefulsets/s", type: merge, body: {spec: {updateStrategy: {rollingUpdate: {maxUnavailable: 50%}}}}, pick: [spec.updateStrategy]}
  - {PATCH: *set, type: merge, body: {spec: {serviceName: other, podManagementPolicy: Parallel, selector: {matchLabels: {c: d}}}}, pick: &causes [details.causes]}
  - PATCH: *set
    type: merge
    body: {spec: {volumeClaimTemplates: [{metadata: {name: d}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]}}
    pick: *causes

- name: A status counts terminating replicas
  steps:
  - POST: /apis/apps/v1/namespaces/${ns}/deployments
    body: &selected {metadata: {name: d}, spec: {selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {containers: *plain}}}}
    quiet: true
  - {POST: "/apis/apps/v1/namespaces/${ns}/replicasets", body: *selected, quiet: true}
  - {PATCH: &deployment "/apis/apps/v1/namespaces/${ns}/deployments/d/status", type: merge, body: {status: {terminatingReplicas: 2}}, pick: [status]}
  - {PATCH: *deployment, type: merge, body: {status: {terminatingReplicas: -1}}, pick: *causes}
  - {PATCH: &replicas "/apis/apps/v1/namespaces/${ns}/replicasets/d/status", type: merge, body: {status: {terminatingReplicas: 2}}, pick: [status]}
  - {PATCH: *replicas, type: merge, body: {status: {terminatingReplicas: -1}}, pick: *causes}

- name: A suspended Job's resources and node choice can change
  steps:
  - POST: /apis/batch/v1/namespaces/${ns}/jobs
    body: {metadata: {name: j}, spec: {suspend: true, scheduling: {schedulingPolicy: {basic: {}}}, template: {spec: {restartPolicy: Never, containers: *plain}}}}
    pick: [spec.scheduling]
  - &resize
    PATCH: &job /apis/batch/v1/namespaces/${ns}/jobs/j
    type: strategic
    body: {spec: {template: {spec: {containers: [{name: c, resources: {requests: {cpu: 1}}}]}}}}
    pick: &fields [details.causes.*.field]
  - {PATCH: *job, type: strategic, body: {spec: {template: {spec: {containers: [{name: c, image: other}]}}}}, pick: *fields}
  - PATCH: /apis/batch/v1/namespaces/${ns}/jobs/j/status
    type: merge
    body: {status: {startTime: "2025-01-01T00:00:00Z", conditions: [{type: Suspended, status: "True"}]}}
    quiet: true
  - {PATCH: *job, type: merge, body: {spec: {template: {spec: {nodeSelector: {a: b}}}}}, pick: *fields}

- name: An autoscaler scales to zero, and has a tolerance and a generation
  steps:
  - POST: &autoscalers /apis/autoscaling/v2/namespaces/${ns}/horizontalpodautoscalers
    body:
      metadata: {name: h}
      spec: &scaling {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: d}, maxReplicas: 3, behavior: {scaleUp: {tolerance: 50m}}}
    pick: [metadata.generation, spec.behavior.scaleUp.tolerance]
  - {PATCH: &autoscaler "/apis/autoscaling/v2/namespaces/${ns}/horizontalpodautoscalers/h", type: merge, body: {spec: {maxReplicas: 4}}, pick: [metadata.generation]}
  - {PATCH: *autoscaler, type: merge, body: {spec: {minReplicas: 0, behavior: {scaleUp: {tolerance: "-1"}}}}, pick: *causes}
  - PATCH: *autoscaler
    type: merge
    body: {spec: {minReplicas: 0, metrics: [{type: External, external: {metric: {name: queue}, target: {type: Value, value: 1}}}]}}
    pick: [spec.minReplicas, message]
  - {POST: *autoscalers, body: {metadata: {name: i}, spec: {<<: *scaling, maxReplicas: 0}}, pick: *causes}
  - {POST: *autoscalers, body: {metadata: {name: i}, spec: {<<: *scaling, maxReplicas: -1}}, pick: *causes}

- name: A Service's name may start with a digit, and some fields are deprecated
  steps:
  - {POST: &services "/api/v1/namespaces/${ns}/services?dryRun=All", body: {metadata: {name: 1st}, spec: &port {ports: [{port: 80}]}}, pick: *causes}
  - {POST: *services, body: {metadata: {name: s}, spec: {<<: *port, externalIPs: [1.2.3.4], trafficDistribution: PreferClose}}, pick: *causes}
  - {POST: *services, body: {metadata: {name: s}, spec: {<<: *port, type: LoadBalancer, loadBalancerIP: 01.2.3.4, loadBalancerSourceRanges: [1.2.3.4/8]}}, pick: *causes}
  - {POST: *services, body: {metadata: {name: s}, spec: {<<: *port, type: LoadBalancer, loadBalancerIP: 01.2.3.4}}, pick: *causes}
  - POST: /apis/networking.k8s.io/v1/namespaces/${ns}/ingresses?dryRun=All
    body: {metadata: {name: i}, spec: {defaultBackend: {service: {name: 1st, port: {number: 80}}}}}
    pick: *causes

- name: Deleting a Service takes its Endpoints along, or leaves them to the controller
  steps:
  - {POST: "/api/v1/namespaces/${ns}/services", body: {metadata: {name: s}, spec: *port}, quiet: true}
  - {POST: "/api/v1/namespaces/${ns}/endpoints", body: {metadata: {name: s}}, quiet: true}
  - {DELETE: "/api/v1/namespaces/${ns}/services/s", quiet: true}
  - {GET: "/api/v1/namespaces/${ns}/endpoints/s", quiet: true}

- name: A network policy's ranges and ports are validated
  steps:
  - POST: /apis/networking.k8s.io/v1/namespaces/${ns}/networkpolicies?dryRun=All
    body: {metadata: {name: n}, spec: {ingress: [{from: [{ipBlock: {cidr: 1.2.3.4/8, except: [01.2.0.0/16]}}], ports: [{port: 80, endPort: 79}]}]}}
    pick: *causes

- name: A node declares features, and keeps its provider
  steps:
  - {POST: /api/v1/nodes, body: {metadata: {name: "${id}"}, spec: {providerID: a, podPreemptionPolicy: {disableResizePreemption: [a]}}}, pick: [spec]}
  - PATCH: &status /api/v1/nodes/${id}/status
    type: merge
    body: {status: {declaredFeatures: [Alpha, Beta/one], nodeInfo: {runningInUserNamespace: true}}}
    pick: [status.declaredFeatures, status.nodeInfo.runningInUserNamespace]
  - {PATCH: *status, type: merge, body: {status: {declaredFeatures: [lower, Beta, Beta]}}, pick: *causes}
  - {PATCH: &node "/api/v1/nodes/${id}", type: merge, body: {spec: {providerID: b}}, pick: *causes}
  - {PATCH: *node, type: merge, body: {spec: {providerID: null}}, pick: *causes}
  - {DELETE: *node, quiet: true}

- name: A CSI driver has the fields of gated features
  steps:
  - POST: &drivers /apis/storage.k8s.io/v1/csidrivers?dryRun=All
    body: {metadata: {name: "${id}"}, spec: {nodeAllocatableUpdatePeriodSeconds: 20, tokenRequests: [{audience: a}]}}
    pick: [spec]
  - POST: *drivers
    body: {metadata: {name: "${id}"}, spec: {nodeAllocatableUpdatePeriodSeconds: 5, serviceAccountTokenInSecrets: true, preventPodSchedulingIfMissing: true}}
    pick: [spec, details.causes]

- name: Owners, labels and conditions are refused in the version's words
  steps:
  - POST: &maps /api/v1/namespaces/${ns}/configmaps?dryRun=All
    body: {metadata: {name: c, ownerReferences: [{}, {apiVersion: a/b/c, kind: K, name: n, uid: u}]}}
    pick: *causes
  - {POST: *maps, body: {metadata: {name: c, labels: {a/b/c: d}}}, pick: *causes}
  - {POST: *maps, body: {metadata: {name: c, labels: {aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa: d}}}, pick: *causes}
  - {POST: *maps, body: {metadata: {name: c, labels: {d: aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa}}}, pick: *causes}
  - {POST: "/apis/policy/v1/namespaces/${ns}/poddisruptionbudgets", body: {metadata: {name: b}}, quiet: true}
  - PATCH: /apis/policy/v1/namespaces/${ns}/poddisruptionbudgets/b/status
    type: merge
    body: {status: {conditions: [{}, {type: A, status: "True", reason: R, lastTransitionTime: &time "2025-01-01T00:00:00Z"}, {type: A, status: Maybe, reason: R, lastTransitionTime: *time}]}}
    pick: *causes

- name: A role with no rules is managed by whoever made it
  steps:
  - {POST: "/apis/rbac.authorization.k8s.io/v1/namespaces/${ns}/roles?fieldManager=m", body: {metadata: {name: a}, rules: []}}
  - {POST: "/apis/rbac.authorization.k8s.io/v1/namespaces/${ns}/roles?fieldManager=m", body: {metadata: {name: b}}}
  - {PATCH: "/apis/rbac.authorization.k8s.io/v1/namespaces/${ns}/roles/b?fieldManager=n", type: merge, body: {rules: []}}
  - {POST: "/apis/rbac.authorization.k8s.io/v1/clusterroles?fieldManager=m&dryRun=All", body: {metadata: {name: "${id}"}, rules: []}}

- name: The kinds of 1.37 are stored and listed
  since: "1.37"
  steps:
  - POST: /apis/resource.k8s.io/v1/devicetaintrules
    body: {metadata: {name: "${id}"}, spec: {taint: {key: example.com/a, effect: NoSchedule}}}
    pick: &stored [metadata.generation, spec, status]
  - {DELETE: "/apis/resource.k8s.io/v1/devicetaintrules/${id}", pick: [kind]}
  - POST: /apis/storagemigration.k8s.io/v1/storageversionmigrations
    body: {metadata: {name: "${id}"}, spec: {resource: {group: "", resource: configmaps}}}
    pick: *stored
  - {DELETE: "/apis/storagemigration.k8s.io/v1/storageversionmigrations/${id}", pick: [kind]}
  - {GET: "/apis/certificates.k8s.io/v1/clustertrustbundles?fieldSelector=spec.signerName=example.com/a", pick: [kind, items]}
  - {GET: "/apis/certificates.k8s.io/v1/namespaces/${ns}/podcertificaterequests?fieldSelector=spec.podName=a", pick: [kind, items]}

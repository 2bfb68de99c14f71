- name: Metadata is checked on create and update
  steps:
  - POST: &maps /api/v1/namespaces/${ns}/configmaps
    body:
      metadata:
        name: a
        generation: -1
        annotations: {/: a}
        finalizers: [bare, orphan, foregroundDeletion]
        ownerReferences: [{apiVersion: v1, kind: Event, name: a, uid: b}, {apiVersion: a/}]
    pick: &message [message]
  - {POST: *maps, body: {metadata: {name: a}}, quiet: true}
  - {PATCH: &map "/api/v1/namespaces/${ns}/configmaps/a", type: merge, body: &faulty {metadata: {labels: {/a: b}, finalizers: [bare]}}, pick: &fields [details.causes.*.field]}
  - {POST: "/api/v1/namespaces/${ns}/services", body: {metadata: {name: a}, spec: {clusterIP: None}}, quiet: true}
  - {PATCH: "/api/v1/namespaces/${ns}/services/a", type: merge, body: *faulty, pick: *fields}
  - {POST: "/apis/coordination.k8s.io/v1/namespaces/${ns}/leases", body: {metadata: {name: a, finalizers: [bare]}, spec: {strategy: X}}, pick: [spec]}
  - {PATCH: "/apis/coordination.k8s.io/v1/namespaces/${ns}/leases/a", type: merge, body: *faulty, pick: *fields}

- name: Malformed selectors are explained
  steps:
  - {GET: "/api/v1/namespaces/${ns}/configmaps?labelSelector=a+b", pick: *message}
  - {GET: "/api/v1/namespaces/${ns}/configmaps?labelSelector==a", pick: *message}
  - {GET: "/api/v1/namespaces/${ns}/configmaps?labelSelector=a=(", pick: *message}
  - {GET: "/api/v1/namespaces/${ns}/configmaps?labelSelector=a+in+(b", pick: *message}
  - {GET: "/api/v1/namespaces/${ns}/configmaps?labelSelector=a+in+(b,", pick: *message}
  - {GET: "/api/v1/namespaces/${ns}/configmaps?labelSelector=a+in+(=", pick: *message}
  - {GET: "/api/v1/namespaces/${ns}/configmaps?labelSelector=a%3Eb", pick: *message}
  - {GET: "/api/v1/namespaces/${ns}/configmaps?labelSelector=/a", pick: *message}
  - {GET: "/api/v1/namespaces/${ns}/configmaps?labelSelector=!", pick: *message}
  - {GET: "/api/v1/namespaces/${ns}/configmaps?fieldSelector=a=b=c", pick: *message}

- name: Secrets are checked by their type
  steps:
  - {POST: &secrets "/api/v1/namespaces/${ns}/secrets", body: {metadata: {name: a}, type: kubernetes.io/basic-auth, stringData: {..a: b}}, pick: *message}
  - {POST: *secrets, body: {metadata: {name: a}, type: kubernetes.io/service-account-token}, pick: *message}
  - {POST: *secrets, body: {metadata: {name: a}, type: kubernetes.io/ssh-auth, stringData: {ssh-privatekey: ""}}, pick: *message}
  - {POST: *secrets, body: {metadata: {name: a}, type: kubernetes.io/dockerconfigjson, stringData: {.dockerconfigjson: "[]"}}, pick: *message}
  - {POST: *secrets, body: {metadata: {name: a}, type: kubernetes.io/dockercfg, stringData: {.dockercfg: x}}, pick: *message}
  - {POST: *secrets, body: {metadata: {name: a}, type: kubernetes.io/dockercfg, stringData: {.dockercfg: ""}}, pick: *message}
  - {POST: *secrets, body: {metadata: {name: a}, type: kubernetes.io/tls, stringData: {tls.crt: a, tls.key: b}}, pick: [metadata.managedFields]}
  - {PATCH: "/api/v1/namespaces/${ns}/secrets/a", type: merge, body: {type: Opaque}, pick: *message}
  - {PATCH: "/api/v1/namespaces/${ns}/secrets/b?fieldManager=m", type: apply, body: {apiVersion: v1, kind: Secret, metadata: {name: b}, stringData: {a: b}}, pick: [data, metadata.managedFields]}

- name: A namespace keeps its label and finalizers, and its phase follows its deletion
  steps:
  - {PUT: &namespace "/api/v1/namespaces/${ns}", body: {metadata: {name: "${ns}", labels: {kubernetes.io/metadata.name: a}}}, pick: [metadata.labels, spec, status]}
  - {PATCH: "/api/v1/namespaces/${ns}/status", type: merge, body: {status: {phase: Terminating}}, pick: *message}
  - {PUT: &finalize "/api/v1/namespaces/${ns}/finalize", body: {metadata: {name: "${ns}"}, spec: {finalizers: [bare]}}, pick: *message}
  - {PUT: *finalize, body: {metadata: {name: "${ns}"}}, pick: [spec, status]}
  - {DELETE: *namespace, pick: [spec, status, metadata.deletionGracePeriodSeconds]}
  - {GET: *namespace, pick: [status]}
  - {DELETE: *namespace, pick: [kind, status]}
  - {GET: *namespace, quiet: true}

- name: A node's taints, ranges and resources are validated, and some fields are set once
  steps:
  - POST: &nodes /api/v1/nodes
    body:
      metadata: {name: a}
      spec: {podCIDRs: [1.0.0.0/8, 2.0.0.0/8], taints: [{key: a}, {key: a, effect: X}, {key: a, effect: X}]}
      status: {capacity: {pods: 500m}, allocatable: {cpu: "-1"}, nodeInfo: {swap: {capacity: 0}}}
    pick: *message
  - {POST: *nodes, body: {metadata: {name: "${id}", labels: {node-role.kubernetes.io/a: ""}}, spec: {podCIDR: 1.0.0.0/8, providerID: a, unschedulable: true}}, pick: [spec]}
  - {PATCH: &node "/api/v1/nodes/${id}", type: merge, body: {spec: {podCIDR: 2.0.0.0/8, providerID: b}}, pick: *message}
  - {PATCH: &health "/api/v1/nodes/${id}/status", type: merge, body: {status: {addresses: [&address {type: InternalIP, address: a}, *address]}}, pick: *message}
  - {PATCH: *health, type: merge, body: {status: {addresses: [*address], capacity: {cpu: 1}, conditions: [{type: Ready, status: "False"}]}}, pick: [status.allocatable]}
  - {GET: *node, headers: &table {Accept: "application/json;as=Table;v=v1;g=meta.k8s.io"}, pick: [rows.0.cells.1, rows.0.cells.2, rows.0.cells.5, rows.0.cells.7]}
  - {DELETE: *node, quiet: true}

- name: Events of the newer group are held to more and hardly change
  steps:
  - {POST: &core "/api/v1/namespaces/${ns}/events", body: {metadata: {name: "A:b"}}, pick: *message}
  - {POST: *core, body: {metadata: {name: a}, eventTime: &time "2020-01-01T00:00:00.000000Z"}, pick: *message}
  - {POST: &events "/apis/events.k8s.io/v1/namespaces/${ns}/events", body: {metadata: {name: a}, series: {}, deprecatedCount: 1, deprecatedSource: {host: a}}, pick: *message}
  - POST: *events
    body: {metadata: {name: a}, eventTime: *time, type: Normal, reason: A, action: B, note: " c ", reportingController: d, reportingInstance: e, regarding: {kind: Pod, name: p, namespace: "${ns}"}}
    quiet: true
  - {PATCH: &event "/apis/events.k8s.io/v1/namespaces/${ns}/events/a", type: merge, body: {note: x, eventTime: null, regarding: {name: q}, related: {name: r}, deprecatedCount: 2}, pick: *message}
  - {PATCH: *event, type: merge, body: {series: {count: 2, lastObservedTime: *time}}, pick: [series]}
  - {GET: "/api/v1/namespaces/${ns}/events?fieldSelector=source=d", pick: [items]}
  - {GET: "/apis/events.k8s.io/v1/namespaces/${ns}/events?fieldSelector=regarding.name=p", headers: *table, pick: [rows.0.cells.3, rows.0.cells.5, rows.0.cells.6, rows.0.cells.8]}

- name: Limit ranges are defaulted and their bounds must be in order
  steps:
  - {POST: &ranges "/api/v1/namespaces/${ns}/limitranges", body: {metadata: {name: a}, spec: {limits: [{type: Container, max: {cpu: 2}, min: {memory: 1Mi}}]}}, pick: [spec]}
  - POST: *ranges
    body:
      metadata: {name: b}
      spec:
        limits:
        - {type: Container, min: {cpu: 4}, max: {cpu: 1}, default: {cpu: 2}, defaultRequest: {cpu: 3}, maxLimitRequestRatio: {cpu: 500m}}
        - {type: Pod, default: {cpu: 1}, max: {pods: 1}}
        - {type: PersistentVolumeClaim}
        - {type: X, default: {a.io/b: 2}, defaultRequest: {a.io/b: 1}}
    pick: *message

- name: A quota's resources must fit its scopes
  steps:
  - {POST: &quotas "/api/v1/namespaces/${ns}/resourcequotas", body: {metadata: {name: a}, spec: {hard: {x: "-1"}, scopes: [X]}}, pick: *message}
  - {POST: *quotas, body: {metadata: {name: a}, spec: {hard: {cpu: 1}, scopes: [BestEffort, NotBestEffort]}}, pick: *message}
  - {POST: *quotas, body: {metadata: {name: a}, spec: {hard: {secrets: 1}, scopeSelector: {matchExpressions: [{scopeName: Terminating, operator: In}]}}}, pick: *message}
  - {POST: *quotas, body: {metadata: {name: a}, spec: {hard: {requests.cpu: 2, limits.cpu: 1}}}, pick: [status]}
  - {PATCH: "/api/v1/namespaces/${ns}/resourcequotas/a/status", type: merge, body: {status: {hard: {pods: 1, limits.cpu: 1}, used: {pods: 1}}}, quiet: true}
  - {GET: *quotas, headers: *table, pick: [rows.0.cells.1, rows.0.cells.2]}

- name: System priorities are reserved, and runtime classes are validated
  steps:
  - {POST: &priorities /apis/scheduling.k8s.io/v1/priorityclasses, body: {metadata: {name: system-a}, value: 1, preemptionPolicy: X}, pick: *message}
  - {POST: *priorities, body: {metadata: {name: a}, value: 1000000001}, pick: *message}
  - {PATCH: "/apis/scheduling.k8s.io/v1/priorityclasses/system-node-critical?dryRun=All", type: merge, body: {value: 1, preemptionPolicy: Never}, pick: *message}
  - {DELETE: "/apis/scheduling.k8s.io/v1/priorityclasses/system-node-critical?dryRun=All"}
  - POST: /apis/node.k8s.io/v1/runtimeclasses
    body: {metadata: {name: a}, handler: a.b, overhead: {podFixed: {cpu: "-1"}}, scheduling: {tolerations: [{operator: Equal}, {operator: Equal}]}}
    pick: *message
  - {POST: "/apis/node.k8s.io/v1/runtimeclasses?dryRun=All", body: {metadata: {name: a}, handler: a, scheduling: {nodeSelector: {beta.kubernetes.io/os: a}}}, pick: [kind]}

- name: A signing request names its requester and is approved through its subresource
  steps:
  - {POST: &requests /apis/certificates.k8s.io/v1/certificatesigningrequests, body: {metadata: {name: a}, spec: {request: YQ==, signerName: a, expirationSeconds: 1, usages: [x, x]}}, pick: *message}
  - POST: *requests
    headers: {Impersonate-User: ada, Impersonate-Group: "system:masters"}
    body: {metadata: {name: "${id}"}, spec: {request: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURSBSRVFVRVNULS0tLS0KTUlHTE1EOENBUUF3RERFS01BZ0dBMVVFQXd3QllUQXFNQVVHQXl0bGNBTWhBS041bXFzOXBobXhkOUp3SlBobAp0S3QzbEhkc2U4cDRqUk5ZVFZMcFA4L2xvQUF3QlFZREsyVndBMEVBMWdoTG5HblhBNDN1UFczV3hRU2crTm5uCjkxZGpaZzdLY2h5YVpFY1B0R0JUT2QyU1hIMTd6K3g0b2ppdUsvVGFZZFYrMml2QnhENmlvdFJ6ZTVIQUNBPT0KLS0tLS1FTkQgQ0VSVElGSUNBVEUgUkVRVUVTVC0tLS0tCg==, signerName: a.io/b, usages: [client auth], username: other}}
    pick: [spec.username, spec.groups]
  - {PATCH: "/apis/certificates.k8s.io/v1/certificatesigningrequests/${id}/status", type: merge, body: &approved {status: {conditions: [{type: Approved, status: "True"}]}}, pick: *message}
  - {PATCH: &approval "/apis/certificates.k8s.io/v1/certificatesigningrequests/${id}/approval", type: merge, body: *approved, pick: [status]}
  - {PATCH: *approval, type: merge, body: {status: {conditions: [{type: Denied, status: "False"}]}}, pick: *message}

- name: The remaining kinds get their defaults
  steps:
  - POST: /apis/flowcontrol.apiserver.k8s.io/v1/prioritylevelconfigurations?dryRun=All
    body: {metadata: {name: a}, spec: {type: Limited, limited: {limitResponse: {type: Queue, queuing: {}}}}}
    pick: &made [metadata.generation, spec, status]
  - {POST: "/apis/flowcontrol.apiserver.k8s.io/v1/flowschemas?dryRun=All", body: {metadata: {name: a}, spec: {priorityLevelConfiguration: {name: a}}}, pick: *made}
  - {POST: "/apis/apiregistration.k8s.io/v1/apiservices?dryRun=All", body: {metadata: {name: v1.a.io}, spec: {group: a.io, version: v1, groupPriorityMinimum: 1, versionPriority: 1}}, pick: *made}
  - {POST: "/apis/apiregistration.k8s.io/v1/apiservices?dryRun=All", body: {metadata: {name: a}, spec: {version: v2, service: {}}}, pick: *message}
  - {POST: "/apis/resource.k8s.io/v1/namespaces/${ns}/resourceclaims", body: {metadata: {name: a}, spec: {devices: {requests: [{name: a, exactly: {deviceClassName: a}}]}}}, pick: *made}
  - {POST: "/api/v1/namespaces/${ns}/serviceaccounts", body: {metadata: {name: a, annotations: {kubernetes.io/enforce-mountable-secrets: "true"}}, secrets: [{name: a, kind: X}]}, pick: [secrets]}
  - {GET: /api/v1/componentstatuses/missing, quiet: true}

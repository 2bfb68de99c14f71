# One case for each kind of difference that `cargo xtask differential` has found.

- name: How often a fault in metadata is reported depends on the kind
  steps:
  - {POST: "/api/v1/namespaces/${ns}/configmaps", body: {metadata: {name: a}}, quiet: true}
  - &fault
    PATCH: /api/v1/namespaces/${ns}/configmaps/a
    type: merge
    body: {metadata: {labels: {a: "-"}, finalizers: [example.com/-]}}
    pick: ["details.causes.*.field"]
  - {POST: "/apis/policy/v1/namespaces/${ns}/poddisruptionbudgets", body: {metadata: {name: a}}, quiet: true}
  - {<<: *fault, PATCH: "/apis/policy/v1/namespaces/${ns}/poddisruptionbudgets/a"}
  - {POST: "/apis/rbac.authorization.k8s.io/v1/namespaces/${ns}/roles", body: {metadata: {name: a}}, quiet: true}
  - {<<: *fault, PATCH: "/apis/rbac.authorization.k8s.io/v1/namespaces/${ns}/roles/a"}
  - {<<: *fault, PATCH: "/api/v1/namespaces/${ns}"}
  - {<<: *fault, PATCH: "/api/v1/namespaces/${ns}/status"}

- name: A stateful set needs no service name
  steps:
  - POST: /apis/apps/v1/namespaces/${ns}/statefulsets
    body:
      metadata: {name: a}
      spec: &workload
        selector: {matchLabels: {app: web}}
        template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, image: "app:1"}]}}
    pick: [spec.serviceName]

- name: An apply cannot change the scale of a custom object
  steps:
  - &definition
    POST: /apis/apiextensions.k8s.io/v1/customresourcedefinitions
    body:
      metadata: {name: "widgets.${id}.example.com"}
      spec:
        group: ${id}.example.com
        scope: Namespaced
        names: {plural: widgets, kind: Widget}
        versions:
        - name: v1
          served: true
          storage: true
          subresources: {status: {}, scale: {specReplicasPath: .spec.replicas, statusReplicasPath: .status.replicas}}
          schema:
            openAPIV3Schema:
              type: object
              properties:
                spec:
                  type: object
                  properties:
                    replicas: {type: integer}
                    labels: {type: object, additionalProperties: {type: string}}
                    embedded: {type: object, x-kubernetes-embedded-resource: true, x-kubernetes-preserve-unknown-fields: true}
                status: {type: object, x-kubernetes-preserve-unknown-fields: true}
    quiet: true
  - &served {GET: "/apis/${id}.example.com/v1/widgets", until: {code: 200}, within: 30, quiet: true}
  - &widget
    PATCH: /apis/${id}.example.com/v1/namespaces/${ns}/widgets/a?fieldManager=alice
    type: apply
    body: {apiVersion: "${id}.example.com/v1", kind: Widget, metadata: {name: a}}
    pick: [spec, status, metadata.managedFields, message]
  - &scale
    PATCH: /apis/${id}.example.com/v1/namespaces/${ns}/widgets/a/scale?fieldManager=bob&force=true
    type: apply
    body: {apiVersion: autoscaling/v1, kind: Scale, metadata: {name: a}, spec: {replicas: 2}}
  - {<<: *widget, body: {apiVersion: "${id}.example.com/v1", kind: Widget, spec: {replicas: 1}}}
  - *scale
  - *widget

- name: An updater that shares the count with a scaler gets a second entry, until the next write
  steps:
  - POST: /apis/apps/v1/namespaces/${ns}/statefulsets?fieldManager=alice
    body: {metadata: {name: a}, spec: *workload}
    quiet: true
  - PATCH: /apis/apps/v1/namespaces/${ns}/statefulsets/a/scale?fieldManager=bob
    type: apply
    body: {apiVersion: autoscaling/v1, kind: Scale, spec: {replicas: 1}}
    quiet: true
  - &owners
    GET: /apis/apps/v1/namespaces/${ns}/statefulsets/a
    pick: ["metadata.managedFields.*.manager", "metadata.managedFields.*.fieldsV1.f:spec.f:replicas"]
  - {PATCH: "/apis/apps/v1/namespaces/${ns}/statefulsets/a", type: merge, body: {}, quiet: true}
  - *owners

- name: An empty list that is applied to a custom object's metadata makes the next write a change
  steps:
  - *definition
  - *served
  - {<<: *widget, body: {apiVersion: "${id}.example.com/v1", kind: Widget, metadata: {name: a, finalizers: []}}, pick: [metadata]}
  - &nothing {PATCH: "/apis/${id}.example.com/v1/namespaces/${ns}/widgets/a", type: merge, body: {}, pick: [metadata]}
  - *nothing

- name: Whoever creates a v1 autoscaler owns its default target
  steps:
  - POST: /apis/autoscaling/v1/namespaces/${ns}/horizontalpodautoscalers
    body: {metadata: {name: a}, spec: {maxReplicas: 2, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: a}}}
    pick: [metadata.managedFields]

- name: A deleted object is returned with the version of its deletion
  steps:
  - {POST: "/api/v1/namespaces/${ns}/serviceaccounts", body: {metadata: {name: a}}}
  - DELETE: /api/v1/namespaces/${ns}/serviceaccounts/a

- name: A dry run of the deletion that takes the last finalizer answers with an empty object
  steps:
  - {POST: "/api/v1/namespaces/${ns}/configmaps", body: {metadata: {name: a}}, quiet: true}
  - {DELETE: "/api/v1/namespaces/${ns}/configmaps/a?propagationPolicy=Orphan", quiet: true}
  - DELETE: /api/v1/namespaces/${ns}/configmaps/a?propagationPolicy=Background&dryRun=All

- name: A write to the status of a missing service creates it, with nothing allocated
  steps:
  - &status
    PATCH: /api/v1/namespaces/${ns}/services/a/status?fieldManager=alice
    type: apply
    body: {apiVersion: v1, kind: Service, metadata: {name: a}, spec: {ports: [{port: 80}]}}
  - {<<: *status, body: {apiVersion: v1, kind: Service, metadata: {name: a}, spec: {type: ExternalName, externalName: a}}}

- name: A job whose labels a status write has dropped shows those of its template
  steps:
  - POST: /apis/batch/v1/namespaces/${ns}/jobs
    body: {metadata: {name: a}, spec: {template: {spec: {restartPolicy: Never, containers: [{name: app, image: "app:1"}]}}}}
    quiet: true
  - {PUT: "/apis/batch/v1/namespaces/${ns}/jobs/a/status", body: {metadata: {name: a}}, pick: [metadata.labels]}

- name: Scaling warns as an update of the whole object does
  steps:
  - POST: /apis/apps/v1/namespaces/${ns}/statefulsets
    body:
      metadata: {name: a}
      spec:
        selector: {matchLabels: {app: web}}
        template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, image: "app:1", env: [{name: A}, {name: A}]}]}}
    quiet: true
  - {PATCH: "/apis/apps/v1/namespaces/${ns}/statefulsets/a/scale", type: merge, body: {spec: {replicas: 2}}, pick: [spec]}

- name: The nulls of an applied custom object are left to validation
  steps:
  - *definition
  - *served
  - {<<: *widget, body: {apiVersion: "${id}.example.com/v1", kind: Widget, metadata: {name: a}, spec: {labels: null}}}
  - <<: *widget
    body: {apiVersion: "${id}.example.com/v1", kind: Widget, metadata: {name: a}, spec: {embedded: {apiVersion: v1, kind: null}}}

- name: Faults of metadata and of content take turns, in an order that depends on the kind
  steps:
  - POST: /api/v1/namespaces/${ns}/configmaps
    body: {metadata: {name: a}, immutable: true}
    quiet: true
  - <<: *fault
    PATCH: /api/v1/namespaces/${ns}/configmaps/a
    body: {metadata: &faulty {labels: {a: "-"}}, data: {"?": a}}
  - POST: /api/v1/namespaces/${ns}/secrets
    body: {metadata: {name: a}}
    quiet: true
  - <<: *fault
    PATCH: /api/v1/namespaces/${ns}/secrets/a
    body: {metadata: *faulty, type: a/b, data: {"?": eA==}}
  - POST: /apis/batch/v1/namespaces/${ns}/jobs
    body: {metadata: {name: a}, spec: {template: {metadata: {labels: {app: web}}, spec: {restartPolicy: Never, containers: [{name: app, image: "app:1"}]}}}}
    quiet: true
  - <<: *fault
    PATCH: /apis/batch/v1/namespaces/${ns}/jobs/a
    body: {metadata: *faulty, spec: {backoffLimit: -1, completions: 2}}
  - POST: /api/v1/namespaces/${ns}/replicationcontrollers
    body: {metadata: {name: a}, spec: {template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, image: "app:1"}]}}}}
    quiet: true
  - <<: *fault
    PATCH: /api/v1/namespaces/${ns}/replicationcontrollers/a
    body: {metadata: *faulty, spec: {template: {spec: {dnsPolicy: Any}}}}
  - POST: /api/v1/namespaces/${ns}/persistentvolumeclaims
    body: {metadata: {name: a}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1}}}}
    quiet: true
  - <<: *fault
    PATCH: /api/v1/namespaces/${ns}/persistentvolumeclaims/a
    body: {metadata: *faulty, spec: {accessModes: [Any]}}
  - POST: /apis/networking.k8s.io/v1/namespaces/${ns}/networkpolicies
    body: {metadata: {name: a}}
    quiet: true
  - <<: *fault
    PATCH: /apis/networking.k8s.io/v1/namespaces/${ns}/networkpolicies/a
    body: {metadata: *faulty, spec: {policyTypes: [Any]}}
  - POST: /apis/rbac.authorization.k8s.io/v1/namespaces/${ns}/roles
    body: {metadata: {name: a}}
    quiet: true
  - <<: *fault
    PATCH: /apis/rbac.authorization.k8s.io/v1/namespaces/${ns}/roles/a
    body: {metadata: *faulty, rules: [{apiGroups: [""], resources: [pods]}]}
  - POST: /apis/rbac.authorization.k8s.io/v1/namespaces/${ns}/rolebindings
    body: {metadata: {name: a}, roleRef: {kind: Role, name: a}}
    quiet: true
  - <<: *fault
    PATCH: /apis/rbac.authorization.k8s.io/v1/namespaces/${ns}/rolebindings/a
    body: {metadata: *faulty, roleRef: {name: b}, subjects: [{kind: User}]}
  - POST: /apis/networking.k8s.io/v1/ingressclasses
    body: {metadata: {name: "${id}"}, spec: {controller: a.io/b}}
    quiet: true
  - <<: *fault
    PATCH: /apis/networking.k8s.io/v1/ingressclasses/${id}
    body: {metadata: *faulty, spec: {controller: a.io/c, parameters: {name: a}}}
  - POST: /apis/node.k8s.io/v1/runtimeclasses
    body: {metadata: {name: "${id}"}, handler: a}
    quiet: true
  - <<: *fault
    PATCH: /apis/node.k8s.io/v1/runtimeclasses/${id}
    body: {metadata: *faulty, handler: "-"}
  - POST: /apis/storage.k8s.io/v1/storageclasses
    body: {metadata: {name: "${id}"}, provisioner: a.io/b}
    quiet: true
  - <<: *fault
    PATCH: /apis/storage.k8s.io/v1/storageclasses/${id}
    body: {metadata: *faulty, reclaimPolicy: Any}
  - POST: /apis/storage.k8s.io/v1/volumeattachments
    body: {metadata: {name: "${id}"}, spec: {attacher: a, nodeName: a, source: {persistentVolumeName: a}}}
    quiet: true
  - <<: *fault
    PATCH: /apis/storage.k8s.io/v1/volumeattachments/${id}
    body: {metadata: *faulty, spec: {attacher: ""}}
  - POST: /api/v1/persistentvolumes
    body: {metadata: {name: "${id}"}, spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1}, hostPath: {path: /a}}}
    quiet: true
  - <<: *fault
    PATCH: /api/v1/persistentvolumes/${id}
    body: {metadata: *faulty, spec: {accessModes: [Any], volumeMode: Block}}
  - POST: /api/v1/nodes
    body: {metadata: {name: "${id}"}, spec: {providerID: a}}
    quiet: true
  - <<: *fault
    PATCH: /api/v1/nodes/${id}
    body: {metadata: *faulty, spec: {providerID: b, podCIDR: a, podCIDRs: [a]}}

- name: A job made without labels is stored without them, so its first write is a change
  steps:
  - POST: /apis/batch/v1/namespaces/${ns}/jobs
    body: {metadata: {name: a}, spec: {template: {spec: {restartPolicy: Never, containers: [{name: app, image: "app:1"}]}}}}
    pick: [metadata]
  - {GET: "/apis/batch/v1/namespaces/${ns}/jobs?labelSelector=job-name%3Da", pick: ["items.#"]}
  - &idle {PATCH: "/apis/batch/v1/namespaces/${ns}/jobs/a", type: merge, body: {}, pick: [metadata]}
  - *idle

- name: An applied null label or annotation reads as empty text, and the next write is a change
  steps:
  - *definition
  - *served
  - <<: *widget
    body: {apiVersion: "${id}.example.com/v1", kind: Widget, metadata: {name: a, labels: {a: null}, annotations: {a: null}}}
    pick: [metadata]
  - {GET: "/apis/${id}.example.com/v1/namespaces/${ns}/widgets?labelSelector=a%3D", pick: ["items.#"]}
  - &idleWidget {<<: *idle, PATCH: "/apis/${id}.example.com/v1/namespaces/${ns}/widgets/a"}
  - *idleWidget

- name: The scale of a custom object knows no other type
  steps:
  - *definition
  - *served
  - {<<: *widget, body: {apiVersion: "${id}.example.com/v1", kind: Widget, spec: {replicas: 1}}}
  - {PUT: &scalePath "/apis/${id}.example.com/v1/namespaces/${ns}/widgets/a/scale", body: {apiVersion: v1, kind: Status}}
  - {PUT: *scalePath, body: {apiVersion: apps/v1beta1, kind: Scale, metadata: {name: a}}}
  - {PUT: *scalePath, raw: "{"}
  - {PUT: *scalePath, body: {metadata: {name: a}, spec: {replicas: many}}}
  - {PUT: "/apis/${id}.example.com/v1/namespaces/${ns}/widgets/a/scale?fieldValidation=Strict", body: {metadata: {name: a}, b: 1}}
  - {PUT: *scalePath, body: {metadata: {name: a}, spec: {replicas: 2}}, pick: [spec]}

- name: An owner reference that a patch repeats is dropped
  steps:
  - POST: /api/v1/namespaces/${ns}/secrets
    body: {metadata: {name: a, ownerReferences: [&owner {apiVersion: v1, kind: Secret, name: x, uid: two}]}}
    quiet: true
  - PATCH: /api/v1/namespaces/${ns}/secrets/a
    type: json
    body: [{op: add, path: /metadata/ownerReferences/0, value: *owner}]
    pick: [metadata.ownerReferences]

- name: A service that a status write has created gets no address from an update
  steps:
  - {<<: *status, quiet: true}
  - {PATCH: "/api/v1/namespaces/${ns}/services/a", type: merge, body: {}, pick: [spec]}
  - {PATCH: "/api/v1/namespaces/${ns}/services/a", type: merge, body: {spec: {type: NodePort}}, pick: [spec]}

- name: Items that share a key end the record of owners, if one of them wrote at another version
  steps:
  - POST: /apis/autoscaling/v1/namespaces/${ns}/horizontalpodautoscalers?fieldManager=alice
    body:
      metadata: {name: a, ownerReferences: [*owner]}
      spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: a}, maxReplicas: 2}
    quiet: true
  - PATCH: /apis/autoscaling/v2/namespaces/${ns}/horizontalpodautoscalers/a?fieldManager=bob
    type: json
    body: [{op: add, path: /metadata/ownerReferences/0, value: {<<: *owner, name: z}}]
    pick: [metadata]

- name: The faults of a StatefulSet's status come between those of its metadata
  steps:
  - POST: /apis/apps/v1/namespaces/${ns}/statefulsets
    body:
      metadata: {name: a}
      spec:
        selector: {matchLabels: {app: web}}
        template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, image: app}]}}
    quiet: true
  - PATCH: /apis/apps/v1/namespaces/${ns}/statefulsets/a/status
    type: merge
    body: {status: {collisionCount: 2}}
    quiet: true
  - PATCH: /apis/apps/v1/namespaces/${ns}/statefulsets/a/status
    type: merge
    body:
      metadata: {ownerReferences: [{apiVersion: v1, kind: ConfigMap, uid: one}]}
      status: {replicas: -1, collisionCount: 1}

- name: A status that is applied as null is stored, so the next write is a change
  steps:
  - POST: /apis/apiextensions.k8s.io/v1/customresourcedefinitions
    body:
      metadata: {name: "widgets.${id}.example.com"}
      spec:
        group: ${id}.example.com
        scope: Cluster
        names: {kind: Widget, plural: widgets}
        versions:
        - name: v1
          served: true
          storage: true
          subresources: {status: {}}
          schema: {openAPIV3Schema: {type: object, properties: {status: {type: object, properties: {size: {type: integer}}}}}}
    quiet: true
  - {GET: "/apis/${id}.example.com/v1/widgets", until: {code: 200}, quiet: true}
  - PATCH: /apis/${id}.example.com/v1/widgets/a?fieldManager=alice
    type: apply
    body: {apiVersion: "${id}.example.com/v1", kind: Widget, metadata: {name: a}}
  - &null-status
    PATCH: /apis/${id}.example.com/v1/widgets/a/status?fieldManager=alice
    type: apply
    body: {apiVersion: "${id}.example.com/v1", kind: Widget, status: null}
  - {PATCH: "/apis/${id}.example.com/v1/widgets/a", type: merge, body: {}}
  - <<: *null-status
    body: {apiVersion: "${id}.example.com/v1", kind: Widget, status: {size: 1}}
  - *null-status

- name: An immutable object cannot be given an empty map where it has none
  steps:
  - POST: /api/v1/namespaces/${ns}/configmaps
    body: &sealed-map {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, immutable: true}
    quiet: true
  - {PATCH: &sealed "/api/v1/namespaces/${ns}/configmaps/a?fieldManager=alice", type: merge, body: {binaryData: {}}}
  - {PATCH: *sealed, type: merge, body: {data: {}}}
  - {PATCH: *sealed, type: apply, body: {<<: *sealed-map, binaryData: {}}}
  - {PUT: *sealed, body: {<<: *sealed-map, binaryData: {}}}
  - {PATCH: *sealed, type: strategic, body: {binaryData: {a: [b]}}}
  - {POST: "/api/v1/namespaces/${ns}/secrets", body: {metadata: {name: a}, immutable: true}, quiet: true}
  - {PATCH: "/api/v1/namespaces/${ns}/secrets/a", type: merge, body: {data: {}}}

- name: An update cannot repeat a node port
  steps:
  - POST: /api/v1/namespaces/${ns}/services
    body: {metadata: {name: a}, spec: {type: NodePort, ports: [{name: a, port: 80, nodePort: 30067}]}}
    quiet: true
  - {PATCH: "/api/v1/namespaces/${ns}/services/a", type: json, body: [{op: copy, from: /spec/ports/0, path: /spec/ports/0}]}
  - {DELETE: "/api/v1/namespaces/${ns}/services/a", quiet: true}

- name: Nothing can be applied to an object whose items share a key, if an owner wrote at another version
  steps:
  - PATCH: /apis/autoscaling/v1/namespaces/${ns}/horizontalpodautoscalers/a?fieldManager=alice
    type: apply
    body:
      apiVersion: autoscaling/v1
      kind: HorizontalPodAutoscaler
      metadata: {ownerReferences: [{apiVersion: v1, kind: Secret, name: x, uid: one}, {apiVersion: v1, kind: Secret, name: z, uid: two}], name: a}
      spec: {maxReplicas: 3, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: x}}
    quiet: true
  - PATCH: &autoscaler /apis/autoscaling/v2/namespaces/${ns}/horizontalpodautoscalers/a?fieldManager=bob
    type: json
    body: [{op: replace, path: /metadata/ownerReferences/1/uid, value: one}]
    quiet: true
  - {PATCH: *autoscaler, type: apply, body: {apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler}, pick: [message]}

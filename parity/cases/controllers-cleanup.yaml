# The corners of garbage collection, namespace deletion and protection finalizers.

- name: An owner in another namespace does not count
  steps:
  - POST: /api/v1/namespaces/default/configmaps
    body: {metadata: {name: "${id}"}}
    save: {owner: metadata.uid}
    quiet: true
  - POST: /api/v1/namespaces/${ns}/configmaps
    body: {metadata: {name: child, ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: "${id}", uid: "${owner}"}]}}
    quiet: true
  - {GET: "/api/v1/namespaces/${ns}/configmaps/child", until: {code: 404}, quiet: true}

- name: A reference that cannot be followed keeps its dependent
  steps:
  - POST: /apis/rbac.authorization.k8s.io/v1/clusterroles
    body: {metadata: {name: "${id}", ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: a, uid: "${id}-1"}]}}
    quiet: true
  - POST: /api/v1/namespaces/${ns}/configmaps
    body: {metadata: {name: unknown, ownerReferences: [{apiVersion: example.com/v1, kind: Nothing, name: a, uid: "${id}-2"}]}}
    quiet: true
  - POST: /api/v1/namespaces/${ns}/configmaps
    body: {metadata: {name: dangling, ownerReferences: [{apiVersion: v1, kind: Node, name: a, uid: "${id}-3"}]}}
    quiet: true
  - {GET: "/api/v1/namespaces/${ns}/configmaps/dangling", until: {code: 404}, quiet: true}
  - {GET: "/api/v1/namespaces/${ns}/configmaps/unknown", quiet: true}
  - {GET: "/apis/rbac.authorization.k8s.io/v1/clusterroles/${id}", quiet: true}

- name: Foreground deletion goes down the tree, and waits at each level
  steps:
  - POST: /apis/rbac.authorization.k8s.io/v1/clusterroles
    body: {metadata: {name: "${id}"}}
    save: {owner: metadata.uid}
    quiet: true
  - POST: /api/v1/namespaces/${ns}/configmaps
    body:
      metadata:
        name: child
        ownerReferences:
        - {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, name: "${id}", uid: "${owner}", blockOwnerDeletion: true}
    save: {child: metadata.uid}
    quiet: true
  - POST: /api/v1/namespaces/${ns}/configmaps
    body:
      metadata:
        name: grandchild
        ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: child, uid: "${child}", blockOwnerDeletion: true}]
        finalizers: [example.com/hold]
    quiet: true
  - {DELETE: "/apis/rbac.authorization.k8s.io/v1/clusterroles/${id}?propagationPolicy=Foreground", quiet: true}
  - {GET: "/api/v1/namespaces/${ns}/configmaps/grandchild", until: {metadata.deletionGracePeriodSeconds: 0}, pick: [metadata.finalizers]}
  - {GET: "/api/v1/namespaces/${ns}/configmaps/child", pick: [metadata.finalizers]}
  - {GET: "/apis/rbac.authorization.k8s.io/v1/clusterroles/${id}", pick: [metadata.finalizers]}
  - PATCH: /api/v1/namespaces/${ns}/configmaps/grandchild
    type: json
    body: [{op: replace, path: /metadata/ownerReferences/0/blockOwnerDeletion, value: false}]
    quiet: true
  - {GET: "/apis/rbac.authorization.k8s.io/v1/clusterroles/${id}", until: {code: 404}, quiet: true}

- name: Foreground deletion ends although two objects block each other
  steps:
  - {POST: "/api/v1/namespaces/${ns}/configmaps", body: {metadata: {name: a}}, save: {a: metadata.uid}, quiet: true}
  - POST: /api/v1/namespaces/${ns}/configmaps
    body: {metadata: {name: b, ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: a, uid: "${a}", blockOwnerDeletion: true}]}}
    save: {b: metadata.uid}
    quiet: true
  - PATCH: /api/v1/namespaces/${ns}/configmaps/a
    type: merge
    body: {metadata: {ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: b, uid: "${b}", blockOwnerDeletion: true}]}}
    quiet: true
  - {DELETE: "/api/v1/namespaces/${ns}/configmaps/a?propagationPolicy=Foreground", quiet: true}
  - {GET: "/api/v1/namespaces/${ns}/configmaps/a", until: {code: 404}, quiet: true}
  - {GET: "/api/v1/namespaces/${ns}/configmaps/b", until: {code: 404}, quiet: true}

- name: Custom objects are collected, and take their dependents along when their definition goes
  steps:
  - POST: /apis/apiextensions.k8s.io/v1/customresourcedefinitions
    body:
      metadata: {name: "widgets.${id}.example.com"}
      spec:
        group: ${id}.example.com
        scope: Namespaced
        names: {plural: widgets, kind: Widget}
        versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
    quiet: true
  - POST: /apis/${id}.example.com/v1/namespaces/${ns}/widgets
    body: {apiVersion: "${id}.example.com/v1", kind: Widget, metadata: {name: owner}}
    until: {code: 201}
    save: {owner: metadata.uid}
    quiet: true
  - POST: /api/v1/namespaces/${ns}/configmaps
    body: {metadata: {name: child, ownerReferences: [{apiVersion: "${id}.example.com/v1", kind: Widget, name: owner, uid: "${owner}"}]}}
    quiet: true
  - POST: /apis/${id}.example.com/v1/namespaces/${ns}/widgets
    body:
      apiVersion: ${id}.example.com/v1
      kind: Widget
      metadata: {name: dangling, ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: a, uid: "${id}"}]}
    quiet: true
  - {GET: "/apis/${id}.example.com/v1/namespaces/${ns}/widgets/dangling", until: {code: 404}, within: 75, quiet: true}
  - {GET: "/api/v1/namespaces/${ns}/configmaps/child", quiet: true}
  - {DELETE: "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/widgets.${id}.example.com", quiet: true}
  - {GET: "/api/v1/namespaces/${ns}/configmaps/child", until: {code: 404}, within: 20, quiet: true}

- name: A terminating namespace says what remains, and loses its pods before anything else
  steps:
  - POST: /api/v1/namespaces/${ns}/pods
    body: {metadata: {name: a, finalizers: [example.com/pod]}, spec: {schedulerName: none, containers: [{name: app, image: app}]}}
    quiet: true
  - {POST: "/api/v1/namespaces/${ns}/configmaps", body: {metadata: {name: a, finalizers: [example.com/a, example.com/b]}}, quiet: true}
  - {POST: "/apis/coordination.k8s.io/v1/namespaces/${ns}/leases", body: {metadata: {name: a, finalizers: [example.com/a]}}, quiet: true}
  - {DELETE: "/api/v1/namespaces/${ns}", quiet: true}
  - {GET: "/api/v1/namespaces/${ns}", until: {"status.conditions.#": 5}, within: 20, pick: [status]}
  - {GET: "/api/v1/namespaces/${ns}/configmaps/a", pick: [metadata.deletionTimestamp]}
  - {PATCH: "/api/v1/namespaces/${ns}/pods/a", type: merge, body: {metadata: {finalizers: null}}, quiet: true}
  - GET: /api/v1/namespaces/${ns}
    until:
      status.conditions.3.message: "Some resources are remaining: configmaps. has 1 resource instances, leases.coordination.k8s.io has 1 resource instances"
    within: 40
    pick: [status]
  - {PATCH: "/api/v1/namespaces/${ns}/configmaps/a", type: merge, body: {metadata: {finalizers: null}}, quiet: true}
  - {PATCH: "/apis/coordination.k8s.io/v1/namespaces/${ns}/leases/a", type: merge, body: {metadata: {finalizers: null}}, quiet: true}
  - {GET: "/api/v1/namespaces/${ns}", until: {code: 404}, within: 60, quiet: true}

- name: An emptied namespace waits for its own finalizer
  steps:
  - {PATCH: "/api/v1/namespaces/${ns}", type: merge, body: {metadata: {finalizers: [example.com/hold]}}, quiet: true}
  - {DELETE: "/api/v1/namespaces/${ns}", quiet: true}
  - {GET: "/api/v1/namespaces/${ns}", until: {spec: {}}, within: 20, pick: [spec, status]}
  - {PATCH: "/api/v1/namespaces/${ns}", type: merge, body: {metadata: {finalizers: null}}, quiet: true}
  - {GET: "/api/v1/namespaces/${ns}", until: {code: 404}, within: 20, quiet: true}

- name: An unbound volume loses its protection when it is deleted
  steps:
  - POST: /api/v1/persistentvolumes
    body:
      metadata: {name: "${id}"}
      spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, storageClassName: "${id}", hostPath: {path: /data}}
    pick: [metadata.finalizers]
  - {DELETE: "/api/v1/persistentvolumes/${id}", quiet: true}
  - {GET: "/api/v1/persistentvolumes/${id}", until: {code: 404}, quiet: true}

- name: A claim is kept by a pod on a node, and not by one that has none
  steps:
  - POST: /api/v1/namespaces/${ns}/pods
    body:
      metadata: {name: placed}
      spec: {nodeName: elsewhere, containers: [{name: app, image: app}], volumes: [{name: a, persistentVolumeClaim: {claimName: used}}]}
    quiet: true
  - POST: /api/v1/namespaces/${ns}/pods
    body:
      metadata: {name: waiting}
      spec: {schedulerName: none, containers: [{name: app, image: app}], volumes: [{name: a, persistentVolumeClaim: {claimName: wanted}}]}
    quiet: true
  - POST: /api/v1/namespaces/${ns}/persistentvolumeclaims
    body: {metadata: {name: used}, spec: &claim {accessModes: [ReadWriteOnce], storageClassName: none, resources: {requests: {storage: 1Gi}}}}
    quiet: true
  - {POST: "/api/v1/namespaces/${ns}/persistentvolumeclaims", body: {metadata: {name: wanted}, spec: *claim}, quiet: true}
  - {DELETE: "/api/v1/namespaces/${ns}/persistentvolumeclaims", quiet: true}
  - {GET: "/api/v1/namespaces/${ns}/persistentvolumeclaims", until: {items.*.metadata.name: [used]}, pick: [items.0.metadata.finalizers]}
  - {DELETE: "/api/v1/namespaces/${ns}/pods/placed?gracePeriodSeconds=0", quiet: true}
  - {GET: "/api/v1/namespaces/${ns}/persistentvolumeclaims/used", until: {code: 404}, quiet: true}

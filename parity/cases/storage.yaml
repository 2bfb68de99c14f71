- name: A claim's modes, size and data sources are validated
  steps:
  - {POST: &claims "/api/v1/namespaces/${ns}/persistentvolumeclaims", body: {metadata: {name: a}}, pick: &message [message]}
  - POST: *claims
    body:
      metadata: {name: a}
      spec:
        accessModes: [X, ReadWriteOncePod, ReadOnlyMany]
        resources: {requests: {storage: "0"}}
        volumeMode: X
        dataSource: {kind: PersistentVolumeClaim, name: a}
        dataSourceRef: {kind: X, name: ""}
    pick: *message
  - POST: *claims
    body: {metadata: {name: a}, spec: {accessModes: &modes [ReadWriteOnce], resources: {requests: {storage: 1500100u}}, dataSource: {kind: X, name: a}}}
    pick: [spec]
  - POST: *claims
    body: {metadata: {name: b}, spec: {accessModes: *modes, resources: &size {requests: {storage: 2Gi}}, dataSourceRef: {apiGroup: a.io, kind: X, name: a}}}
    pick: [spec]
  - {PATCH: "/api/v1/namespaces/${ns}/persistentvolumeclaims/b", type: merge, body: {spec: {dataSourceRef: {name: b}}}, pick: *message}

- name: A bound claim grows only if its class allows it, and shrinks only to above its capacity
  steps:
  - {POST: *claims, body: {metadata: {name: a}, spec: {accessModes: *modes, resources: *size, volumeName: v}}, quiet: true}
  - {PATCH: &claim "/api/v1/namespaces/${ns}/persistentvolumeclaims/a", type: merge, body: {spec: {storageClassName: "${id}"}}, quiet: true}
  - {PATCH: *claim, type: merge, body: {spec: {volumeMode: Block, resources: {requests: {storage: 3Gi}}}}, pick: *message}
  - {PATCH: &status "/api/v1/namespaces/${ns}/persistentvolumeclaims/a/status", type: merge, body: {status: {capacity: {storage: "-1"}, allocatedResourceStatuses: {cpu: X}}}, pick: *message}
  - {PATCH: *status, type: merge, body: {status: {phase: Bound, accessModes: *modes, capacity: {storage: 2Gi}}}, pick: [status]}
  - {PATCH: *claim, type: merge, body: &larger {spec: {resources: {requests: {storage: 4Gi}}}}}
  - {POST: &classes /apis/storage.k8s.io/v1/storageclasses, body: {metadata: {name: "${id}"}, provisioner: a, allowVolumeExpansion: true}, pick: [reclaimPolicy, volumeBindingMode]}
  - {PATCH: *claim, type: merge, body: *larger, until: {code: 200}, pick: [spec.resources]}
  - {PATCH: *claim, type: merge, body: {spec: {resources: {requests: {storage: 3Gi}}}}, pick: [spec.resources]}
  - {PATCH: *claim, type: merge, body: {spec: {resources: *size}}, pick: *message}
  - {GET: *claim, headers: &table {Accept: "application/json;as=Table;v=v1;g=meta.k8s.io"}, pick: [columnDefinitions.*.name, rows.0.cells.1, rows.0.cells.3, rows.0.cells.4]}
  - {PATCH: "/apis/storage.k8s.io/v1/storageclasses/${id}", type: merge, body: {provisioner: b, parameters: {a: b}, reclaimPolicy: X, volumeBindingMode: X}, pick: *message}

- name: A volume needs one well-formed source
  steps:
  - {POST: &volumes /api/v1/persistentvolumes, body: {metadata: {name: a}}, pick: *message}
  - POST: *volumes
    body:
      metadata: {name: a, annotations: {volume.beta.kubernetes.io/mount-options: a}}
      spec: {accessModes: *modes, capacity: {storage: "-1"}, persistentVolumeReclaimPolicy: X, hostPath: {path: /a/../b, type: X}, csi: {}, nodeAffinity: {}}
    pick: *message
  - {POST: *volumes, body: {metadata: {name: a}, spec: {accessModes: *modes, capacity: &capacity {storage: 1Gi}, local: {}, volumeAttributesClassName: ""}}, pick: *message}
  - {POST: *volumes, body: {metadata: {name: a}, spec: {accessModes: *modes, capacity: *capacity, nfs: {path: a}}}, pick: *message}
  - {POST: *volumes, body: {metadata: {name: a}, spec: {accessModes: *modes, capacity: *capacity, csi: {nodePublishSecretRef: {}}}}, pick: *message}
  - {POST: *volumes, body: {metadata: {name: a}, spec: {accessModes: *modes, capacity: *capacity, iscsi: {iqn: x, lun: 300}}}, pick: *message}
  - POST: /api/v1/persistentvolumes?dryRun=All
    body: {metadata: {name: a}, spec: {accessModes: *modes, capacity: *capacity, persistentVolumeReclaimPolicy: Recycle, rbd: {monitors: [a], image: b}}}
    pick: [spec, status]

- name: A volume's source and node affinity cannot change
  steps:
  - POST: *volumes
    body:
      metadata: {name: "${id}"}
      spec:
        accessModes: *modes
        capacity: *capacity
        local: {path: /a}
        nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: beta.kubernetes.io/os, operator: Exists}]}]}}
    pick: [status]
  - PATCH: /api/v1/persistentvolumes/${id}
    type: merge
    body: {spec: {local: {path: /b}, nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: b, operator: Exists}]}]}}}}
    pick: *message

- name: Storage classes and drivers are defaulted and validated
  steps:
  - POST: *classes
    body: {metadata: {name: a}, parameters: {"": a}, allowedTopologies: [&term {matchLabelExpressions: [{key: a}, {key: a, values: [b, b]}]}, *term, {}]}
    pick: *message
  - {POST: /apis/storage.k8s.io/v1/csidrivers, body: {metadata: {name: "${id}"}}, pick: [metadata.generation, spec]}
  - {PATCH: &driver "/apis/storage.k8s.io/v1/csidrivers/${id}", type: merge, body: {spec: {podInfoOnMount: true}}, pick: [metadata.generation]}
  - {PATCH: *driver, type: merge, body: {spec: {attachRequired: false, fsGroupPolicy: X, volumeLifecycleModes: [X], tokenRequests: [{audience: a, expirationSeconds: 1}, {audience: a}]}}, pick: *message}
  - {POST: /apis/storage.k8s.io/v1/csinodes, body: {metadata: {name: a}, spec: {drivers: [{name: a}, {name: a, nodeID: b, allocatable: {count: -1}}]}}, pick: *message}
  - {POST: /apis/storage.k8s.io/v1/csinodes, body: {metadata: {name: "${id}"}, spec: {drivers: [{name: a, nodeID: b}]}}, quiet: true}
  - {PATCH: "/apis/storage.k8s.io/v1/csinodes/${id}", type: merge, body: {spec: {drivers: [{name: a, nodeID: c, topologyKeys: [a, a]}]}}, pick: *message}
  - {POST: /apis/storage.k8s.io/v1/volumeattachments, body: {metadata: {name: "${id}"}, spec: {attacher: a, nodeName: a, source: {persistentVolumeName: a}}}, pick: [status]}
  - {PATCH: "/apis/storage.k8s.io/v1/volumeattachments/${id}", type: merge, body: {spec: {source: {persistentVolumeName: ""}}}, pick: *message}
  - {POST: /apis/storage.k8s.io/v1/volumeattachments, body: {metadata: {name: a}, spec: {nodeName: a}}, pick: *message}
  - {POST: "/apis/storage.k8s.io/v1/volumeattributesclasses?dryRun=All", body: {metadata: {name: a}, driverName: a, parameters: {a: b}}, pick: [metadata.finalizers]}

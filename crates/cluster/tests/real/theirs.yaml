# Other people's objects. No two kinds of trespass meet in one of them.
- {kind: Namespace, metadata: {name: theirs}}
- {kind: ConfigMap, metadata: {name: theirs, labels: {app: theirs}}, data: {a: b}}
- {kind: ConfigMap, metadata: {name: ending, finalizers: [example.com/cleanup]}}
- kind: ConfigMap
  metadata:
    name: restored
    ownerReferences: [{apiVersion: awaited.example.com/v1, kind: Gadget, name: gone, uid: gone}]
- {kind: Secret, metadata: {name: theirs}, stringData: {password: real}}
- {kind: Secret, metadata: {name: sealed}, immutable: true, stringData: {password: real}}
- {kind: ServiceAccount, metadata: {name: theirs}}
- {kind: Lease, metadata: {name: theirs}}
- {kind: ClusterRole, metadata: {name: theirs}}
- kind: CustomResourceDefinition
  metadata: {name: widgets.example.com}
  spec:
    group: example.com
    scope: Cluster
    names: {kind: Widget, plural: widgets}
    versions:
      - name: v1
        served: true
        storage: true
        subresources: {status: {}}
        schema:
          openAPIV3Schema:
            type: object
            properties:
              spec: {type: object, properties: {replicas: {type: integer}, backup: {type: string}}}
              status: {type: object, x-kubernetes-preserve-unknown-fields: true}
- {kind: Widget, metadata: {name: theirs}, spec: {replicas: 1, backup: precious}}
- kind: Deployment
  metadata: {name: theirs}
  spec:
    selector: {matchLabels: {app: deployed}}
    template: {metadata: {labels: {app: deployed}}, spec: &pod {containers: [{name: a, image: a}]}}
- kind: ReplicaSet
  metadata: {name: theirs, labels: {app: unowned-set}}
  spec:
    selector: {matchLabels: {app: replicated}}
    template: {metadata: {labels: {app: replicated}}, spec: *pod}
- {kind: Pod, metadata: {name: theirs, labels: {app: unowned-pod}}, spec: *pod}
- {kind: Pod, metadata: {name: waiting}, spec: {<<: *pod, nodeSelector: {app: waited-for}}}
- {kind: ControllerRevision, metadata: {name: theirs, labels: {app: unowned-revision}}, revision: 1, data: {}}
- {kind: Service, metadata: {name: theirs}, spec: {selector: {app: served}, ports: [{port: 80}]}}
- {kind: Endpoints, metadata: {name: manual}, subsets: [{addresses: [{ip: 192.0.2.9}]}]}
- {kind: PodDisruptionBudget, metadata: {name: theirs}, spec: {minAvailable: 1, selector: {matchLabels: {app: budgeted}}}}
- {kind: PersistentVolumeClaim, metadata: {name: data-theirs-0}, spec: &claim {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
- {kind: PersistentVolumeClaim, metadata: {name: theirs}, spec: {<<: *claim, storageClassName: awaited}}
- kind: PersistentVolume
  metadata: {name: theirs}
  spec: {storageClassName: offered, accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, hostPath: {path: /a}}

# Server-side apply and managedFields beyond the everyday cases.

- name: A configuration that does not fit its type
  steps:
  - &apply
    PATCH: /api/v1/namespaces/${ns}/configmaps/a?fieldManager=alice
    type: apply
    body: {apiVersion: v1, kind: Secret, metadata: {name: a}}
  - {<<: *apply, body: {metadata: {name: a}}}
  - {<<: *apply, body: []}
  - {<<: *apply, body: {apiVersion: v1, kind: ConfigMap}}
  - {<<: *apply, body: {apiVersion: v1, kind: ConfigMap, metadata: {name: a, managedFields: []}}}
  - {<<: *apply, body: {apiVersion: v1, kind: ConfigMap, data: {a: [1, b]}}}
  - {<<: *apply, body: {apiVersion: v1, kind: ConfigMap, data: [a]}}
  - {<<: *apply, body: {apiVersion: v1, kind: ConfigMap, immutable: "true"}}
  - {<<: *apply, body: {apiVersion: v1, kind: ConfigMap, metadata: {generation: a}}}
  - {<<: *apply, body: {apiVersion: v1, kind: ConfigMap, metadata: {finalizers: [a, a, null]}}}
  - {<<: *apply, body: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, binaryData: {a: "!"}}}

- name: A repeated key in a configuration is refused only by strict validation
  steps:
  - PATCH: /api/v1/namespaces/${ns}/configmaps/a?fieldManager=alice&fieldValidation=Strict
    type: apply
    raw: &repeated "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata: {a: b, a: c}\n"
  - {PATCH: "/api/v1/namespaces/${ns}/configmaps/a?fieldManager=alice", type: apply, raw: *repeated, pick: [data]}

- name: Conflicts are listed with ports in numeric order
  steps:
  - POST: /api/v1/namespaces/${ns}/podtemplates?fieldManager=alice
    body:
      metadata: {name: a}
      template: {spec: {containers: [{name: a, image: i, ports: [{name: a, containerPort: 443}, {name: b, containerPort: 80}]}]}}
    quiet: true
  - PATCH: /api/v1/namespaces/${ns}/podtemplates/a?fieldManager=bob
    type: apply
    body:
      apiVersion: v1
      kind: PodTemplate
      template: {spec: {containers: [{name: a, image: j, ports: [{name: c, containerPort: 443}, {name: d, containerPort: 80}]}]}}

- name: An object without owners gets them at its first apply
  steps:
  - &create
    POST: /api/v1/namespaces/${ns}/configmaps?fieldManager=maker
    body: {metadata: {name: a}, data: {a: "1"}}
    quiet: true
  - &patch
    PATCH: /api/v1/namespaces/${ns}/configmaps/a?fieldManager=editor
    type: merge
    body: {metadata: {managedFields: [{}]}}
    pick: [data, metadata.managedFields]
  - {<<: *patch, body: {data: {b: "1"}}}
  - {<<: *apply, body: {apiVersion: v1, kind: ConfigMap, data: {a: "2"}}}
  - {<<: *apply, body: {apiVersion: v1, kind: ConfigMap, data: {a: "1"}}, pick: [metadata.managedFields]}

- name: A client may rewrite the owners, unless it gets them wrong
  steps:
  - *create
  - {<<: *patch, body: {metadata: {managedFields: [{manager: bad, operation: Patch}]}}}
  - <<: *patch
    body:
      metadata:
        managedFields:
        - {manager: alice, operation: Apply, apiVersion: v1, fieldsType: FieldsV1, fieldsV1: {"f:data": {"f:a": {".": {}}, "x:b": {}}}}
        - {manager: gone, operation: Update, apiVersion: v0, fieldsType: FieldsV1, fieldsV1: {"f:data": {}}}
  - {<<: *apply, body: {apiVersion: v1, kind: ConfigMap}, pick: [data, metadata.managedFields]}

- name: The oldest of more than ten updaters are folded into one
  steps:
  - {<<: *create, POST: "/api/v1/namespaces/${ns}/configmaps?fieldManager=a"}
  - &updater {PATCH: "/api/v1/namespaces/${ns}/configmaps/a?fieldManager=b", type: merge, body: {data: {b: ""}}, quiet: true}
  - {<<: *updater, PATCH: "/api/v1/namespaces/${ns}/configmaps/a?fieldManager=c", body: {data: {c: ""}}}
  - {<<: *updater, PATCH: "/api/v1/namespaces/${ns}/configmaps/a?fieldManager=d", body: {data: {d: ""}}}
  - {<<: *updater, PATCH: "/api/v1/namespaces/${ns}/configmaps/a?fieldManager=e", body: {data: {e: ""}}}
  - {<<: *updater, PATCH: "/api/v1/namespaces/${ns}/configmaps/a?fieldManager=f", body: {data: {f: ""}}}
  - {<<: *updater, PATCH: "/api/v1/namespaces/${ns}/configmaps/a?fieldManager=g", body: {data: {g: ""}}}
  - {<<: *updater, PATCH: "/api/v1/namespaces/${ns}/configmaps/a?fieldManager=h", body: {data: {h: ""}}}
  - {<<: *updater, PATCH: "/api/v1/namespaces/${ns}/configmaps/a?fieldManager=i", body: {data: {i: ""}}}
  - {<<: *updater, PATCH: "/api/v1/namespaces/${ns}/configmaps/a?fieldManager=j", body: {data: {j: ""}}}
  - {<<: *updater, PATCH: "/api/v1/namespaces/${ns}/configmaps/a?fieldManager=k", body: {data: {k: ""}}}
  - {<<: *updater, PATCH: "/api/v1/namespaces/${ns}/configmaps/a?fieldManager=l", body: {data: {l: ""}}}
  - {GET: "/api/v1/namespaces/${ns}/configmaps/a", pick: ["metadata.managedFields.*.manager", "metadata.managedFields.*.fieldsV1"]}

- name: kubectl takes over from client-side apply whatever nobody has changed since
  steps:
  - <<: *create
    body:
      metadata:
        name: a
        annotations: {kubectl.kubernetes.io/last-applied-configuration: '{"apiVersion":"v1","kind":"ConfigMap","data":{"a":"1","b":"1"}}'}
      data: {a: "1", b: changed}
  - &kubectl
    PATCH: /api/v1/namespaces/${ns}/configmaps/a?fieldManager=kubectl
    type: apply
    body: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {a: "2", b: "2"}}
  - {<<: *kubectl, body: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {a: "<2>"}}}

- name: Items that share a key are owned together, and an apply replaces them all
  steps:
  - POST: /api/v1/namespaces/${ns}/podtemplates?fieldManager=maker
    body: {metadata: {name: a}, template: {spec: {containers: [{name: a, image: i, env: [{name: A, value: "1"}, {name: B}, {name: A}]}]}}}
    pick: [metadata.managedFields]
  - PATCH: /api/v1/namespaces/${ns}/podtemplates/a?fieldManager=alice&force=true
    type: apply
    body: {apiVersion: v1, kind: PodTemplate, template: {spec: {containers: [{name: a, env: [{name: A, value: "2"}]}]}}}
    pick: [template.spec.containers.0.env, metadata.managedFields]

- name: Owners at one version of an autoscaler are respected at the other
  steps:
  - PATCH: /apis/autoscaling/v1/namespaces/${ns}/horizontalpodautoscalers/a?fieldManager=alice
    type: apply
    body:
      apiVersion: autoscaling/v1
      kind: HorizontalPodAutoscaler
      metadata: {name: a}
      spec: {scaleTargetRef: &target {apiVersion: apps/v1, kind: Deployment, name: a}, maxReplicas: 3, minReplicas: 2, targetCPUUtilizationPercentage: 50}
    quiet: true
  - PATCH: /apis/autoscaling/v2/namespaces/${ns}/horizontalpodautoscalers/a?fieldManager=bob
    type: apply
    body:
      apiVersion: autoscaling/v2
      kind: HorizontalPodAutoscaler
      spec: {metrics: [{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 60}}}]}
  - PATCH: /apis/autoscaling/v2/namespaces/${ns}/horizontalpodautoscalers/a?fieldManager=alice
    type: apply
    body: {apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, spec: {scaleTargetRef: *target, maxReplicas: 3}}
    pick: [spec, metadata.managedFields]

- name: A field that becomes atomic goes whole to whoever owned part of it
  steps:
  - POST: /apis/apiextensions.k8s.io/v1/customresourcedefinitions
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
          schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, additionalProperties: {type: string}}}}}
    quiet: true
  - {GET: "/apis/${id}.example.com/v1/widgets", until: {code: 200}, within: 30, quiet: true}
  - PATCH: /apis/${id}.example.com/v1/namespaces/${ns}/widgets/w?fieldManager=alice
    type: apply
    body: {apiVersion: "${id}.example.com/v1", kind: Widget, metadata: {name: w}, spec: {a: "1"}}
    quiet: true
  - PATCH: /apis/apiextensions.k8s.io/v1/customresourcedefinitions/widgets.${id}.example.com
    type: json
    body: [{op: add, path: /spec/versions/0/schema/openAPIV3Schema/properties/spec/x-kubernetes-map-type, value: atomic}]
    quiet: true
  - PATCH: /apis/${id}.example.com/v1/namespaces/${ns}/widgets/w?fieldManager=bob&dryRun=All
    type: apply
    body: {apiVersion: "${id}.example.com/v1", kind: Widget, spec: {b: "1"}}
    until: {code: 409}

# What custom resources and their definitions do from one version to the next.

- name: Numeric formats have ranges, and a rule that fails shows the value
  steps:
  - POST: &definitions /apis/apiextensions.k8s.io/v1/customresourcedefinitions
    body:
      metadata: &named {name: "widgets.${id}.example.com"}
      spec:
        <<: &spec {group: "${id}.example.com", scope: Cluster, names: {plural: widgets, kind: Widget, shortNames: [w]}}
        versions:
        - <<: &v1 {name: v1, served: true, storage: true, subresources: {status: {}}}
          schema:
            openAPIV3Schema:
              type: object
              properties:
                small: {type: integer, format: int32}
                large: {type: integer, format: int64}
                single: {type: number, format: float}
                double: {type: number, format: double}
                odd: {type: integer, format: uint8}
                word: {type: string, x-kubernetes-validations: &never [{rule: "false"}, {rule: "false", reason: FieldValueDuplicate}]}
                count: {type: integer, x-kubernetes-validations: *never}
                either: {x-kubernetes-int-or-string: true, x-kubernetes-validations: *never}
                items: {type: array, items: {type: string}, x-kubernetes-validations: *never}
                inner: {type: object, properties: {a: {type: string}}, x-kubernetes-validations: [{rule: "false", fieldPath: .a}]}
                status: {type: object, properties: {a: {type: string}}}
    pick: [status]
  - GET: &definition /apis/apiextensions.k8s.io/v1/customresourcedefinitions/widgets.${id}.example.com
    until: {"status.conditions.*.status": ["True", "True"]}
    pick: [status]
  - POST: &objects /apis/${id}.example.com/v1/widgets?dryRun=All
    body: {<<: &widget {apiVersion: "${id}.example.com/v1", kind: Widget, metadata: {name: w}}, small: 2147483648}
    pick: &causes [details.causes]
  - {POST: *objects, body: {<<: *widget, small: -2147483648, large: 9223372036854775807, odd: 300, double: 1.0e+300}, pick: *causes}
  - {POST: *objects, body: {<<: *widget, single: 1.0e+39}, pick: *causes}
  - {POST: *objects, body: {<<: *widget, small: 1.5}, pick: *causes}
  - {POST: *objects, body: {<<: *widget, word: a}, pick: *causes}
  - {POST: *objects, body: {<<: *widget, count: 3}, pick: *causes}
  - {POST: *objects, body: {<<: *widget, either: 3}, pick: *causes}
  - {POST: *objects, body: {<<: *widget, items: [a]}, pick: *causes}
  - {POST: *objects, body: {<<: *widget, inner: {a: b}}, pick: *causes}
  - {POST: "/apis/${id}.example.com/v1/widgets?fieldManager=m", body: *widget, quiet: true}
  - PATCH: /apis/${id}.example.com/v1/widgets/w/status?fieldManager=n
    type: apply
    body: {<<: *widget, metadata: {name: w, labels: {a: b}}, status: {a: b}}
    pick: [metadata]
  - {GET: *definition, headers: {Accept: "application/json;as=Table;v=v1;g=meta.k8s.io"}, pick: [columnDefinitions.*.name, columnDefinitions.*.type, columnDefinitions.*.priority, rows.0.cells]}
  - {PATCH: *definition, type: merge, body: {spec: {names: {shortNames: [x]}}}, quiet: true}
  - {GET: *definition, until: {status.acceptedNames.shortNames: [x]}, pick: [metadata.generation, status]}
  - {DELETE: *definition, quiet: true}

- name: A set of objects draws a warning, and a name has a bounded cost
  steps:
  - POST: /apis/apiextensions.k8s.io/v1/customresourcedefinitions?dryRun=All
    body:
      metadata: *named
      spec:
        <<: *spec
        versions:
        - <<: *v1
          schema:
            openAPIV3Schema:
              type: object
              properties: {a: {type: array, x-kubernetes-list-type: set, items: {type: object, x-kubernetes-map-type: atomic}}}
    pick: *causes
  - POST: /apis/apiextensions.k8s.io/v1/customresourcedefinitions?dryRun=All
    body:
      metadata: *named
      spec:
        <<: *spec
        versions:
        - <<: *v1
          schema: {openAPIV3Schema: {type: object, x-kubernetes-validations: [{rule: self.metadata.name.contains(self.metadata.generateName)}]}}
    pick: *causes

- name: A write to the status meets those who own fields at another version
  steps:
  - POST: *definitions
    body:
      metadata: *named
      spec:
        <<: *spec
        versions:
        - &open {<<: *v1, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
        - {<<: *open, name: v2, storage: false}
    quiet: true
  - {GET: "/apis/${id}.example.com/v2/widgets", until: {code: 200}, quiet: true}
  - PATCH: /apis/${id}.example.com/v1/widgets/w?fieldManager=m
    type: apply
    body: {<<: *widget, metadata: {name: w, labels: {a: b}}, spec: {a: b, c: d}}
    quiet: true
  - PATCH: /apis/${id}.example.com/v2/widgets/w/status?fieldManager=n
    type: apply
    body: {<<: *widget, apiVersion: "${id}.example.com/v2", spec: {a: x}, status: {a: b}}
    pick: &owners [message, metadata.managedFields]
  - PATCH: /apis/${id}.example.com/v2/widgets/w/status?fieldManager=o
    type: merge
    body: {metadata: {labels: null}, spec: {c: null}, status: {a: c}}
    pick: *owners
  - PATCH: /apis/${id}.example.com/v1/widgets/w?fieldManager=p
    type: merge
    body: {spec: {e: f}, status: {a: d}}
    pick: *owners
  - {DELETE: *definition, quiet: true}

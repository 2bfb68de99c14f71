# Custom objects: their validation, their versions and their tables.

- name: One custom object is served under two versions
  steps:
  - POST: &definitions /apis/apiextensions.k8s.io/v1/customresourcedefinitions
    body:
      metadata: &named {name: "widgets.${id}.example.com"}
      spec:
        <<: &spec {group: "${id}.example.com", scope: Cluster, names: {plural: widgets, kind: Widget}}
        versions:
        - <<: &v1 {name: v1, served: true, storage: true}
          schema: {openAPIV3Schema: {type: object, properties: {both: {type: integer}, old: {type: integer, default: 1}}}}
        - name: v2
          served: true
          storage: false
          schema: {openAPIV3Schema: {type: object, properties: {both: {type: integer}, new: {type: integer, default: 2}}}}
    quiet: true
  - &established
    GET: &definition /apis/apiextensions.k8s.io/v1/customresourcedefinitions/widgets.${id}.example.com
    until: {"status.conditions.*.status": ["True", "True"]}
    quiet: true
  - POST: &objects /apis/${id}.example.com/v1/widgets
    body: {<<: &widget {apiVersion: "${id}.example.com/v1", kind: Widget, metadata: {name: w}}, both: 5}
  - {GET: &object "/apis/${id}.example.com/v1/widgets/w"}
  - {GET: &object-v2 "/apis/${id}.example.com/v2/widgets/w"}
  - {DELETE: *object}
  - {POST: "/apis/${id}.example.com/v2/widgets", body: {<<: *widget, apiVersion: "${id}.example.com/v2", both: 6}}
  - {GET: *object-v2}
  - {GET: *object}
  - {DELETE: *object-v2}

- name: Each keyword of a schema has its own complaint
  steps:
  - POST: *definitions
    body:
      metadata: *named
      spec:
        <<: *spec
        versions:
        - <<: *v1
          schema:
            openAPIV3Schema:
              type: object
              properties:
                text: {type: array, maxItems: 3, items: {type: string, minLength: 2, maxLength: 3, pattern: '^\d+$'}}
                number: {type: array, items: {type: number, minimum: 0.5, maximum: 1000000, multipleOf: 2.5}}
                map: {type: object, minProperties: 2, additionalProperties: {type: integer}}
                either: {type: object, x-kubernetes-preserve-unknown-fields: true, oneOf: [{required: [a]}, {required: [b]}]}
                logic: {type: integer, allOf: [{minimum: 2}], anyOf: [{maximum: 0}], not: {enum: [1]}}
                keyed:
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [port, protocol]
                  items: {type: object, required: [port], properties: {port: {type: integer}, protocol: {type: string, default: TCP}}}
                inner: {type: object, x-kubernetes-embedded-resource: true, x-kubernetes-preserve-unknown-fields: true}
    quiet: true
  - *established
  - {POST: *objects, body: {<<: *widget, text: [a, "1234", "٣٣", null]}, pick: &causes [details.causes]}
  - {POST: *objects, body: {<<: *widget, number: [-2.5, 3, 1000002.5]}, pick: *causes}
  - {POST: *objects, body: {<<: *widget, map: {a.b: true}}, pick: *causes}
  - {POST: *objects, body: {<<: *widget, either: {}}, pick: *causes}
  - {POST: *objects, body: {<<: *widget, either: {a: 1, b: 1}}, pick: *causes}
  - {POST: *objects, body: {<<: *widget, logic: 1}, pick: *causes}
  - {POST: *objects, body: {<<: *widget, keyed: [{port: 1}, {port: 1, protocol: UDP}, {port: 1}]}, pick: *causes}
  - {POST: *objects, body: {<<: *widget, inner: {apiVersion: v1, kind: A, metadata: {name: a/b}}}, pick: *causes}
  - {POST: *objects, body: {<<: *widget, inner: {kind: 1}}}
  - POST: *objects
    body: {<<: *widget, metadata: {name: w, x: 1, finalizers: [bare]}, inner: {apiVersion: v1, kind: A, metadata: {z: 1}}, a: 1}
    pick: [inner]

- name: Formats accept the first of each list and refuse the second
  steps:
  - POST: *definitions
    body:
      metadata: *named
      spec:
        <<: *spec
        versions:
        - <<: *v1
          schema:
            openAPIV3Schema:
              type: object
              properties:
                byte: {type: array, items: {type: string, format: byte}}
                card: {type: array, items: {type: string, format: creditcard}}
                cidr: {type: array, items: {type: string, format: cidr}}
                date: {type: array, items: {type: string, format: date}}
                duration: {type: array, items: {type: string, format: duration}}
                email: {type: array, items: {type: string, format: email}}
                host: {type: array, items: {type: string, format: hostname}}
                ipv4: {type: array, items: {type: string, format: ipv4}}
                isbn: {type: array, items: {type: string, format: isbn}}
                mac: {type: array, items: {type: string, format: mac}}
                uri: {type: array, items: {type: string, format: uri}}
                uuid: {type: array, items: {type: string, format: uuid4}}
    quiet: true
  - *established
  - {POST: *objects, body: {<<: *widget, byte: [YQ==, YQ]}, pick: &fields ["details.causes.*.field"]}
  - {POST: *objects, body: {<<: *widget, card: [4111 1111 1111 1111, 4111 1111 1111 1112]}, pick: *fields}
  - {POST: *objects, body: {<<: *widget, cidr: ["::/128", 1.2.3.4/33]}, pick: *fields}
  - {POST: *objects, body: {<<: *widget, date: ["2000-02-29", "2001-02-29"]}, pick: *fields}
  - {POST: *objects, body: {<<: *widget, duration: [3 days, 1y]}, pick: *fields}
  - {POST: *objects, body: {<<: *widget, email: ["Ann <a@b>", a..b@c]}, pick: *fields}
  - {POST: *objects, body: {<<: *widget, host: [é.fr, ab-c]}, pick: *fields}
  - {POST: *objects, body: {<<: *widget, ipv4: [01.2.3.4, "::1"]}, pick: *fields}
  - {POST: *objects, body: {<<: *widget, isbn: [080442957X, 978-0321751042]}, pick: *fields}
  - {POST: *objects, body: {<<: *widget, mac: [0011.2233.4455, 00-11-22-33-44]}, pick: *fields}
  - {POST: *objects, body: {<<: *widget, uri: [/a, a]}, pick: *fields}
  - {POST: *objects, body: {<<: *widget, uuid: [123E4567E89B42D3A456426614174000, 123e4567e89b42d3c456426614174000]}, pick: *fields}

- name: Rules see predecessors by key, report their own failures and wait for a valid object
  steps:
  - POST: *definitions
    body:
      metadata: *named
      spec:
        <<: *spec
        versions:
        - <<: *v1
          schema:
            openAPIV3Schema:
              type: object
              properties:
                floor: {type: integer, x-kubernetes-validations: [{rule: oldSelf.orValue(3) <= self, optionalOldSelf: true}]}
                note:
                  type: object
                  properties: {text: {type: string, maxLength: 9}}
                  x-kubernetes-validations: [{rule: "self.text == ''", messageExpression: self.text, message: fallback}]
                counters:
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [key]
                  items:
                    type: object
                    required: [key]
                    properties:
                      key: {type: string}
                      count: {type: integer, x-kubernetes-validations: [{rule: self >= oldSelf}]}
    quiet: true
  - *established
  - {POST: *objects, body: {<<: *widget, floor: 2}, pick: *causes}
  - {POST: *objects, body: {<<: *widget, floor: low}, pick: *causes}
  - {POST: *objects, body: {<<: *widget, note: {}}, pick: *causes}
  - {POST: *objects, body: {<<: *widget, note: {text: " hi "}}, pick: *causes}
  - {POST: *objects, body: {<<: *widget, note: {text: "a\nb"}}, pick: *causes}
  - {POST: *objects, body: {<<: *widget, counters: [{key: a, count: 5}, {key: b, count: 1}]}, quiet: true}
  - {PATCH: *object, type: merge, body: {counters: [{key: b, count: 2}, {key: a, count: 4}]}, pick: *causes}

- name: What a tightened schema forbids is tolerated where it can be told again
  steps:
  - POST: *definitions
    body:
      metadata: *named
      spec: {<<: *spec, versions: [{<<: *v1, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}
    quiet: true
  - *established
  - {POST: *objects, body: {<<: *widget, ruled: 9, plain: [9, 1], keyed: [{key: a, size: 9}]}, quiet: true}
  - PATCH: *definition
    type: merge
    body:
      spec:
        versions:
        - <<: *v1
          schema:
            openAPIV3Schema:
              type: object
              properties:
                ruled: {type: integer, x-kubernetes-validations: [{rule: self < 5}]}
                plain: {type: array, items: &small {type: integer, maximum: 5}}
                keyed:
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [key]
                  items: {type: object, required: [key], properties: {key: {type: string}, size: *small}}
    quiet: true
  - {PATCH: "/apis/${id}.example.com/v1/widgets/w?dryRun=All", type: merge, body: {ruled: 8}, until: {code: 422}, pick: *causes}
  - {PATCH: *object, type: merge, body: {keyed: [{key: b, size: 1}, {key: a, size: 9}]}, pick: [keyed]}
  - {PATCH: *object, type: merge, body: {plain: [9, 2]}, pick: *causes}

- name: Status is validated alone, and the fields behind scale must be counts
  steps:
  - POST: *definitions
    body:
      metadata: *named
      spec:
        <<: *spec
        versions:
        - <<: *v1
          subresources: {status: {}, scale: {specReplicasPath: .spec.count, statusReplicasPath: .status.count}}
          schema:
            openAPIV3Schema:
              type: object
              properties:
                spec: {type: object, x-kubernetes-preserve-unknown-fields: true}
                status: {type: object, properties: {count: {type: integer, minimum: 0}}}
    quiet: true
  - *established
  - {POST: *objects, body: {<<: *widget, spec: {count: many}}, pick: *causes}
  - {POST: *objects, body: *widget, quiet: true}
  - {PATCH: "/apis/${id}.example.com/v1/widgets/w/status", type: merge, body: {status: {count: -1}}, pick: *causes}
  - {GET: &scale "/apis/${id}.example.com/v1/widgets/w/scale"}
  - {PATCH: *scale, type: merge, body: {metadata: {labels: {a: b}}}}
  - {PATCH: *scale, type: merge, body: {spec: {replicas: -1}}}
  - {PATCH: *scale, type: merge, body: {spec: {replicas: 2}}, pick: [spec]}

- name: A cell shows the first value that its path finds, if the column's type fits
  steps:
  - POST: *definitions
    body:
      metadata: *named
      spec:
        <<: *spec
        versions:
        - <<: *v1
          schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
          additionalPrinterColumns:
          - {name: List, type: string, jsonPath: .list}
          - {name: First, type: integer, jsonPath: ".list[*].size"}
          - {name: Large, type: string, jsonPath: ".list[?(@.size>1)].ratio"}
          - {name: Beyond, type: string, jsonPath: ".list[2]"}
          - {name: Mistyped, type: boolean, jsonPath: .metadata.name}
          - {name: Date, type: date, jsonPath: .metadata.name}
          - {name: Label, type: string, jsonPath: '.metadata.labels.a\.b'}
    quiet: true
  - *established
  - POST: *objects
    body: {<<: *widget, metadata: {name: w, labels: {a.b: c}}, list: [{size: 1}, {size: 2, ratio: 1234567.5}]}
    quiet: true
  - {GET: *object, headers: {Accept: application/json;as=Table;v=v1;g=meta.k8s.io}, pick: [rows.0.cells]}

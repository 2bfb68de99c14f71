# What a CustomResourceDefinition may say, and its life from creation to deletion.

- name: Names, scope and versions of a CRD are checked
  steps:
  - POST: &definitions /apis/apiextensions.k8s.io/v1/customresourcedefinitions
    body:
      metadata: {name: widgets.nodot}
      spec:
        group: nodot
        scope: Global
        names: {plural: widgets, kind: Widget, listKind: Widget, shortNames: [W]}
        versions:
        - {name: v1, served: true, storage: true, deprecationWarning: old, schema: &bare {openAPIV3Schema: {type: object}}}
        - {name: v1, served: true, storage: true, subresources: {status: {}}}
    pick: &causes [details.causes]
  - POST: *definitions
    body:
      metadata: {name: "widgets.${id}.k8s.io"}
      spec:
        group: ${id}.k8s.io
        scope: Cluster
        names: &widgets {plural: widgets, kind: Widget}
        preserveUnknownFields: true
        versions: [&v1 {name: v1, served: true, storage: true, schema: *bare}]
    pick: *causes

- name: Scale paths, columns and selectable fields of a CRD are checked
  steps:
  - POST: *definitions
    body:
      metadata: &named {name: "widgets.${id}.example.com"}
      spec:
        <<: &spec {group: "${id}.example.com", scope: Cluster, names: *widgets}
        versions:
        - <<: *v1
          schema: {openAPIV3Schema: {type: object, properties: {a: {type: string}, b: {type: number}}}}
          subresources: {scale: {specReplicasPath: spec.a, statusReplicasPath: .spec.b, labelSelectorPath: .c}}
          additionalPrinterColumns: [{}, {name: A, type: text, format: bold, jsonPath: a}]
          selectableFields: [{jsonPath: .a}, {jsonPath: .a}, {jsonPath: .b}, {jsonPath: .c}, {jsonPath: ".a[0]"}]
    pick: *causes

- name: The conversion webhook of a CRD is checked
  steps:
  - POST: *definitions
    body:
      metadata: *named
      spec:
        <<: *spec
        versions: [*v1]
        conversion:
          strategy: Webhook
          webhook: {clientConfig: {url: "http://me@127.0.0.1/?a=b"}, conversionReviewVersions: [v2, v2]}
    pick: *causes
  - POST: *definitions
    body:
      metadata: *named
      spec:
        <<: *spec
        versions: [*v1]
        conversion: {strategy: Webhook, webhook: {clientConfig: {service: {name: a, port: 0, path: "a//b"}}}}
    pick: *causes

- name: A schema must be structural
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
              anyOf: [{description: none, properties: {undeclared: {minimum: 1}}}]
              properties:
                metadata: {type: object, properties: {labels: {type: object}}}
                list: {type: array}
                text: {type: string, pattern: "(a"}
                inner: {x-kubernetes-embedded-resource: true}
                port: {x-kubernetes-int-or-string: true, anyOf: [{type: integer}, {type: string}]}
    pick: *causes

- name: List types need items that suit them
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
                sets:
                  type: array
                  uniqueItems: true
                  x-kubernetes-list-type: set
                  items:
                    type: object
                    additionalProperties:
                      type: array
                      x-kubernetes-list-type: map
                      x-kubernetes-list-map-keys: [key, missing]
                      items: {type: object, properties: {key: {type: string, nullable: true}}}
    pick: *causes

- name: Defaults must fit their schema, its rules and the rules of metadata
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
                outer:
                  type: object
                  default: {unknown: 1}
                  properties:
                    size: {type: integer, default: 1, x-kubernetes-validations: [{rule: self > 1}]}
                    share: {x-kubernetes-int-or-string: true, default: 0.5}
        - name: v2
          served: true
          storage: false
          schema:
            openAPIV3Schema:
              type: object
              properties:
                inner:
                  type: object
                  x-kubernetes-embedded-resource: true
                  properties: {metadata: {type: object, properties: {name: {type: string, default: a/b}}}}
    pick: *causes

- name: Rules must compile, be affordable and have a predecessor to compare with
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
              x-kubernetes-validations:
              - {rule: "1"}
              - {rule: "true", messageExpression: "1"}
              - {rule: "true", optionalOldSelf: true}
              properties:
                tags:
                  type: array
                  maxItems: 10000
                  items:
                    type: string
                    maxLength: 1000
                    x-kubernetes-validations: [{rule: "self.matches('^abcdefgh+$')"}, {rule: self == oldSelf}]
    pick: *causes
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
              x-kubernetes-validations: [{rule: " "}, {rule: unknown, message: "a\nb", reason: Other, fieldPath: .a}]
    pick: *causes

- name: An unknown format draws a warning, and an established CRD keeps its scope and kind
  steps:
  - POST: *definitions
    body:
      metadata: *named
      spec:
        <<: *spec
        versions: [{<<: *v1, schema: {openAPIV3Schema: {type: object, properties: {a: {type: string, format: colour}}}}}]
    pick: [spec.names]
  - &established
    GET: &definition /apis/apiextensions.k8s.io/v1/customresourcedefinitions/widgets.${id}.example.com
    until: {"status.conditions.*.status": ["True", "True"]}
    quiet: true
  - {PATCH: *definition, type: merge, body: {spec: {scope: Namespaced, names: {kind: Gadget}}}, pick: *causes}

- name: A watch sees a CRD being accepted, established and cleared away
  steps:
  - &create
    POST: *definitions
    body: {metadata: *named, spec: {<<: *spec, versions: [*v1]}}
    save: {version: metadata.resourceVersion}
    quiet: true
  - *established
  - {GET: "/apis/${id}.example.com/v1/widgets", until: {code: 200}, quiet: true}
  - {DELETE: *definition, quiet: true}
  - WATCH: /apis/apiextensions.k8s.io/v1/customresourcedefinitions?watch=1&resourceVersion=${version}&fieldSelector=metadata.name%3Dwidgets.${id}.example.com
    events: 5
    pick: ["*.type", "*.object.status.conditions.*.reason", "*.object.metadata.finalizers"]

- name: A CRD whose names are taken waits until they are free
  steps:
  - *create
  - *established
  - POST: *definitions
    body:
      metadata: {name: "gadgets.${id}.example.com"}
      spec: {<<: *spec, names: {plural: gadgets, kind: Gadget, shortNames: [widget, widgets]}, versions: [*v1]}
    quiet: true
  - GET: &rival /apis/apiextensions.k8s.io/v1/customresourcedefinitions/gadgets.${id}.example.com
    until: {"status.conditions.*.status": ["False", "False"]}
    pick: [status]
  - {GET: "/apis/${id}.example.com/v1/gadgets", quiet: true}
  - {DELETE: *definition, quiet: true}
  - {GET: *rival, until: {"status.conditions.*.status": ["True", "True"]}, within: 15, pick: [status]}

- name: A deleted CRD waits for the finalizers of its objects, and takes no new ones
  steps:
  - *create
  - *established
  - POST: &objects /apis/${id}.example.com/v1/widgets
    body: {apiVersion: "${id}.example.com/v1", kind: Widget, metadata: {name: held, finalizers: [example.com/hold]}}
    quiet: true
  - {DELETE: *definition, pick: [status.conditions.2]}
  - GET: &held /apis/${id}.example.com/v1/widgets/held
    until: {metadata.generation: 2}
    pick: [metadata.deletionTimestamp]
  - {GET: *definition, pick: [status.conditions.2, metadata.finalizers]}
  - {GET: "/apis/${id}.example.com/v1", until: {"resources.0.verbs.#": 5}, pick: [resources.0.verbs]}
  - {POST: *objects, body: {apiVersion: "${id}.example.com/v1", kind: Widget, metadata: {name: new}}}
  - {PATCH: *held, type: merge, body: {metadata: {finalizers: null}}, quiet: true}
  - {GET: *definition, until: {code: 404}, within: 15, quiet: true}

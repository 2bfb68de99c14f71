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

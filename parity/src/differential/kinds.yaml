# What the differential test writes. Values come from small pools, so that writes often meet.
#
#   key?: value          present half of the time
#   {$one: [a, b]}       any of them
#   {$mostly: [a, b]}    the first, and now and then one of the others, which tend to be mistakes
#   {$some: [a, b]}      a list of one or more of them, in any order

pools:
- &word {$one: [x, z]}
- &count {$mostly: [{$one: [0, 1, 2]}, -1]}
- &words {a?: *word, b?: *word}
- &time "2001-02-03T04:05:06Z"
- &selector {matchLabels: {app: {$mostly: [web, other]}}}
- &conditions
  $some:
  - {type: Ready, status: {$one: ["True", "False"]}, reason?: Seen, lastTransitionTime?: *time}
  - {type: Progressing, status: "True", message?: *word}
- &standardConditions
  $some:
  - {type: Ready, status: {$one: ["True", "False"]}, reason: Seen, message: *word, lastTransitionTime: *time}
  - {type: Synced, status: "True", reason: Seen, message: "", lastTransitionTime: *time}
- &containers
  $some:
  - name: app
    image: {$mostly: [{$one: ["app:1", "app:2", app]}, ""]}
    args?: {$some: [one, two]}
    env?:
      $mostly:
      - {$some: [{name: A, value?: *word}, {name: B, value: *word}, {name: C, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]}
      - [{name: A, value: x}, {name: B}, {name: A, value: z}]
    ports?: {$some: [{containerPort: 80, name?: http}, {containerPort: 90}, {containerPort: 80, protocol: UDP}]}
    resources?: {requests?: {cpu: {$one: [100m, "0.1", 1]}}, limits?: {memory: {$one: [1Gi, 1024Mi]}}}
  - name: side
    image: "side:1"
    readinessProbe?: {httpGet: {port: {$one: [80, http]}}, periodSeconds?: *count}
    securityContext?: {runAsUser?: *count, privileged?: false}
- &pod
  schedulerName: none
  containers: *containers
  volumes?: {$some: [{name: scratch, emptyDir: {}}, {$one: [{name: config, configMap: {name: *word}}, {name: config, secret: {secretName: *word}}]}]}
  nodeSelector?: *words
  tolerations?: {$some: [{key: a, operator: Exists}, {key: b, value: *word}]}
- &template
  metadata: {labels: {app: web, tier?: *word}, annotations?: *words}
  spec: *pod

metadata:
  labels?: {a?: *word, b?: {$mostly: [*word, "not a label"]}}
  annotations?: {a?: *word, example.com/b?: *word}
  finalizers?: {$one: [[], {$some: [example.com/one, example.com/two, example.com/three]}]}
  ownerReferences?:
    $some:
    - {apiVersion: v1, kind: ConfigMap, name: *word, uid: one, controller?: true}
    - {apiVersion: v1, kind: Secret, name: x, uid: two, blockOwnerDeletion?: false}

kinds:
- kind: ConfigMap
  plural: configmaps
  versions: [v1]
  content:
    data?: {a?: *word, b?: *word, c?: {$mostly: ["", 1]}}
    binaryData?: {d?: eA==}
    immutable?: {$mostly: [false, true]}

- kind: Secret
  plural: secrets
  versions: [v1]
  content:
    data?: {a?: {$one: [eA==, eg==]}, b?: eA==}
    stringData?: *words
    type?: {$mostly: [Opaque, example.com/other]}

- kind: Service
  plural: services
  versions: [v1]
  content:
    spec:
      type?: {$mostly: [{$one: [ClusterIP, ClusterIP, NodePort]}, LoadBalancer, ExternalName]}
      selector?: *words
      sessionAffinity?: {$one: [None, ClientIP]}
      ports: {$some: [{name: http, port: 80, targetPort?: {$one: [8080, http]}}, {name: tls, port: 443}, {name: dns, port: 80, protocol: UDP}]}
  status: {conditions?: *standardConditions, loadBalancer?: {}}

- kind: Pod
  plural: pods
  versions: [v1]
  content:
    spec:
      $mostly:
      - schedulerName: none
        containers: [{name: app, image: {$one: ["app:1", "app:2"]}}]
        activeDeadlineSeconds?: {$one: [10, 20]}
        nodeName: {$mostly: [node, ""]}
      - *pod
  status:
    phase?: {$one: [Pending, Running, Succeeded]}
    conditions?: *conditions
    podIP?: {$one: [10.1.0.1, 10.1.0.2]}

- kind: Deployment
  plural: deployments
  versions: [apps/v1]
  scales: true
  content:
    spec:
      replicas?: *count
      selector: *selector
      template: *template
      paused?: {$one: [true, false]}
      strategy?: {$one: [{}, {type: Recreate}, {rollingUpdate: {maxSurge: {$one: [1, 50%]}}}]}
  status: {replicas?: *count, observedGeneration?: *count, conditions?: *conditions}

- kind: StatefulSet
  plural: statefulsets
  versions: [apps/v1]
  scales: true
  content:
    spec:
      replicas?: *count
      serviceName: {$mostly: [web, other]}
      selector: *selector
      template: *template
      updateStrategy?: {$one: [{type: OnDelete}, {type: RollingUpdate, rollingUpdate?: {partition?: *count}}]}
  status: {replicas: *count, currentRevision?: *word}

- kind: Job
  plural: jobs
  versions: [batch/v1]
  content:
    spec:
      parallelism?: *count
      suspend?: {$one: [true, false]}
      backoffLimit?: *count
      template:
        metadata: {labels: {app: web}}
        spec: {restartPolicy: Never, containers: [{name: app, image: {$mostly: ["app:1", "app:2"]}}]}
  status: {active?: *count, failed?: *count, startTime?: *time}

- kind: PodDisruptionBudget
  plural: poddisruptionbudgets
  versions: [policy/v1]
  content:
    spec: {selector?: {matchLabels?: *words}, minAvailable?: {$one: [1, 50%]}}
  status: {disruptionsAllowed?: *count, conditions?: *standardConditions}

- kind: HorizontalPodAutoscaler
  plural: horizontalpodautoscalers
  versions: [autoscaling/v1, autoscaling/v2]
  content:
    spec:
      scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: *word}
      minReplicas?: {$one: [1, 2]}
      maxReplicas: {$one: [2, 3]}
  status: {currentReplicas?: *count, desiredReplicas: *count}

- &widget
  kind: Widget
  plural: widgets
  versions: [differential.example.com/v1, differential.example.com/v2]
  scales: true
  content:
    spec?:
      replicas?: *count
      colour?: {$mostly: [{$one: [red, blue]}, green, 1, null]}
      note?: {$one: [*word, null]}
      limit?: {$one: [1, 1.5]}
      port?: {$one: [80, http]}
      args?: {$one: [[], {$some: [one, two]}]}
      tags?: {$mostly: [{$some: [a, b, c, "<d>"]}, [], [a, a]]}
      labels?: *words
      selector?: *words
      groups?: {a?: {size?: *count, mode?: *word}, b?: {size: *count}}
      listeners?: {$some: [{port: 80, host?: *word}, {port: 443, options?: *words}, {port: 80, protocol: UDP}]}
      free?: {a?: {$one: [1, null, {}, *words, [{b: 1}]]}, b?: {c: *words}}
      embedded?: {apiVersion: v1, kind: Thing, metadata?: {name?: *word, labels?: *words}, data?: *words}
  status: {replicas?: *count, phase?: *word, conditions?: *standardConditions}
- *widget

definition:
  metadata: {name: widgets.differential.example.com}
  spec:
    group: differential.example.com
    scope: Namespaced
    names: {plural: widgets, kind: Widget}
    versions:
    - name: v1
      served: true
      storage: true
      subresources: &subresources
        status: {}
        scale: {specReplicasPath: .spec.replicas, statusReplicasPath: .status.replicas}
      schema: &schema
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                replicas: {type: integer, minimum: 0}
                colour: {type: string, enum: [red, blue], default: red}
                note: {type: string, nullable: true}
                limit: {type: number}
                port: {x-kubernetes-int-or-string: true}
                args: {type: array, items: {type: string}}
                tags: {type: array, x-kubernetes-list-type: set, items: {type: string}}
                labels: &texts {type: object, additionalProperties: {type: string}}
                selector: {type: object, x-kubernetes-map-type: atomic, additionalProperties: {type: string}}
                groups:
                  type: object
                  additionalProperties:
                    type: object
                    properties: {size: {type: integer}, mode: {type: string, default: x}}
                listeners:
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [port, protocol]
                  items:
                    type: object
                    required: [port]
                    properties:
                      port: {type: integer}
                      protocol: {type: string, default: TCP}
                      host: {type: string}
                      options: *texts
                free: {type: object, x-kubernetes-preserve-unknown-fields: true}
                embedded: {type: object, x-kubernetes-embedded-resource: true, x-kubernetes-preserve-unknown-fields: true}
            status:
              type: object
              properties:
                replicas: {type: integer}
                phase: {type: string}
                conditions:
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [type]
                  items:
                    type: object
                    required: [type]
                    x-kubernetes-preserve-unknown-fields: true
                    properties: {type: {type: string}, status: {type: string}}
    - {name: v2, served: true, storage: false, subresources: *subresources, schema: *schema}

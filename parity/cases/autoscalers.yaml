# One stored autoscaler, served as autoscaling/v1 and autoscaling/v2.

- name: An autoscaler made in v1 is listed under both versions as one object
  steps:
  - POST: &v1 /apis/autoscaling/v1/namespaces/${ns}/horizontalpodautoscalers
    body:
      metadata: {name: test-hpa}
      spec: {scaleTargetRef: {kind: ReplicationController, name: a}, minReplicas: 1, maxReplicas: 10,
        targetCPUUtilizationPercentage: 50}
    quiet: true
  - GET: *v1
  - GET: &v2 /apis/autoscaling/v2/namespaces/${ns}/horizontalpodautoscalers

- name: The namespace of an autoscaler's target is dropped with a warning
  steps:
  - POST: *v1
    body:
      metadata: {name: test-hpa}
      spec: {scaleTargetRef: {kind: ReplicationController, name: a, namespace: default}, maxReplicas: 10}
    pick: [spec]

- name: What only v2 can say shows in v1 as annotations and survives a write through v1
  steps:
  - POST: *v2
    body:
      metadata: {name: a}
      spec:
        scaleTargetRef: &target {apiVersion: apps/v1, kind: Deployment, name: a}
        maxReplicas: 10
        metrics: [{type: Resource, resource: {name: memory, target: {type: AverageValue, averageValue: 1Gi}}}]
        behavior: {scaleDown: {stabilizationWindowSeconds: 60}}
    pick: [spec]
  - GET: &in-v1 /apis/autoscaling/v1/namespaces/${ns}/horizontalpodautoscalers/a
    save: {read: ''}
    pick: [metadata.annotations, spec]
  - {PUT: *in-v1, body: '${read}', quiet: true}
  - {PATCH: *in-v1, type: merge, body: {spec: {maxReplicas: 20}}, pick: [metadata.annotations, spec]}
  - GET: &in-v2 /apis/autoscaling/v2/namespaces/${ns}/horizontalpodautoscalers/a
    pick: [metadata.annotations, spec]

- name: Every kind of metric and the status go through v1 and back
  steps:
  - POST: *v2
    body:
      metadata: {name: a}
      spec:
        scaleTargetRef: *target
        maxReplicas: 10
        metrics:
        - {type: Pods, pods: {metric: {name: p, selector: {matchLabels: {a: b}}}, target: {type: AverageValue, averageValue: 1}}}
        - {type: Object, object: {describedObject: *target, metric: {name: o}, target: {type: Value, value: 2k}}}
        - {type: External, external: {metric: {name: e}, target: {type: AverageValue, averageValue: 3}}}
        - {type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 70}}}
    quiet: true
  - PATCH: /apis/autoscaling/v2/namespaces/${ns}/horizontalpodautoscalers/a/status
    type: merge
    body:
      status:
        desiredReplicas: 2
        conditions: [{type: AbleToScale, status: 'True'}]
        currentMetrics: [{type: Pods, pods: {metric: {name: p}, current: {averageValue: 500m}}}]
    quiet: true
  - {PATCH: *in-v1, type: merge, body: {spec: {minReplicas: 2}}, pick: [metadata.annotations, spec, status]}
  - {GET: *in-v2, pick: [spec, status]}
  - GET: *in-v2
    headers: {Accept: 'application/json;as=Table;v=v1;g=meta.k8s.io'}
    pick: [columnDefinitions.*.name, rows.0.cells.2]

- name: An autoscaler's bounds, target, metrics and behavior are validated
  steps:
  - POST: *v2
    body:
      metadata: {name: a}
      spec:
        scaleTargetRef: {kind: Deployment, name: a}
        minReplicas: 0
        maxReplicas: 0
        metrics: [{type: Pods, resource: {name: cpu, target: {type: Utilization}}}]
        behavior: {scaleUp: {stabilizationWindowSeconds: 4000, policies: [{type: Pods, value: 0, periodSeconds: 1}]}}
    pick: [message]

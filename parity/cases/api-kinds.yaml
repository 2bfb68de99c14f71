# Defaults, validation and special behaviour of the built-in kinds.

- name: A minimal pod gets its defaults, tolerations and a pending status
  steps:
  - POST: /api/v1/namespaces/${ns}/pods
    body: {apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {containers: [{name: app, image: 'app:1'}]}}

- name: Probes, ports, field references and volumes of a pod are defaulted
  steps:
  - POST: /api/v1/namespaces/${ns}/pods
    body: {apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {schedulerName: none, containers: [{name: app, image: 'app:1',
              ports: [{containerPort: 80}], readinessProbe: {httpGet: {port: 80}}, env: [{name: NAME, valueFrom: {
                    fieldRef: {fieldPath: metadata.name}}}]}], volumes: [{name: config, configMap: {name: c}}, {
              name: secret, secret: {secretName: s}}, {name: bare}]}}
    pick: [spec.containers, spec.volumes]

- name: The pull policy follows the image's tag
  steps:
  - POST: /api/v1/namespaces/${ns}/pods
    body: {apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {schedulerName: none, containers: [{name: a, image: app},
            {name: b, image: 'app:latest'}, {name: c, image: 'app:1'}, {name: d, image: 'registry.example.com:5000/app'},
            {name: e, image: 'app@sha256:abababababababababababababababababababababababababababababababab'}]}}
    pick: [spec.containers.*.imagePullPolicy]

- name: Requests of a pod default to its limits and decide its QoS class
  steps:
  - POST: /api/v1/namespaces/${ns}/pods
    body: {apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {schedulerName: none, containers: [{name: app, image: 'app:1',
              resources: {limits: {cpu: 1, memory: 1Gi}}}]}}
    pick: [spec.containers.0.resources, status.qosClass]
  - POST: /api/v1/namespaces/${ns}/pods
    body: {apiVersion: v1, kind: Pod, metadata: {name: b}, spec: {schedulerName: none, containers: [{name: app, image: 'app:1',
              resources: {requests: {cpu: 100m}}}]}}
    pick: [spec.containers.0.resources, status.qosClass]

- name: An invalid pod is refused with every cause
  steps:
  - POST: /api/v1/namespaces/${ns}/pods
    body: {apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {schedulerName: none, containers: []}}
  - POST: /api/v1/namespaces/${ns}/pods
    body: {apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {schedulerName: none, containers: [{name: app, image: 'app:1',
              volumeMounts: [{name: absent, mountPath: /data}]}, {name: app}]}}

- name: The image of a pod can change but its environment cannot
  steps:
  - POST: /api/v1/namespaces/${ns}/pods
    body: {apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {schedulerName: none, containers: [{name: app, image: 'app:1'}]}}
    quiet: true
  - PATCH: /api/v1/namespaces/${ns}/pods/a
    type: strategic
    body: {spec: {containers: [{name: app, image: 'app:2'}]}}
    pick: [spec.containers.0.image]
  - PATCH: /api/v1/namespaces/${ns}/pods/a
    type: strategic
    body: {spec: {containers: [{name: app, env: [{name: A, value: '1'}]}]}}

- name: A binding assigns a pod to a node once
  steps:
  - POST: /api/v1/namespaces/${ns}/pods
    body: {apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {schedulerName: none, containers: [{name: app, image: 'app:1'}]}}
    quiet: true
  - POST: /api/v1/namespaces/${ns}/pods/a/binding
    body: {apiVersion: v1, kind: Binding, metadata: {name: a}, target: {kind: Node, name: '${id}'}}
  - GET: /api/v1/namespaces/${ns}/pods/a
    pick: [spec.nodeName, status]
  - POST: /api/v1/namespaces/${ns}/pods/a/binding
    body: {apiVersion: v1, kind: Binding, metadata: {name: a}, target: {kind: Node, name: '${id}-other'}}

- name: A service gets an address and its defaults
  steps:
  - POST: /api/v1/namespaces/${ns}/services
    body: {apiVersion: v1, kind: Service, metadata: {name: a}, spec: {ports: [{port: 80}], selector: {app: a}}}
  - DELETE: /api/v1/namespaces/${ns}/services/a
    quiet: true

- name: An address that is in use or out of range cannot be requested
  steps:
  - POST: /api/v1/namespaces/${ns}/services
    body: {apiVersion: v1, kind: Service, metadata: {name: a}, spec: {ports: [{port: 80}]}}
    save: {ip: spec.clusterIP}
    quiet: true
  - POST: /api/v1/namespaces/${ns}/services
    body: {apiVersion: v1, kind: Service, metadata: {name: b}, spec: {ports: [{port: 80}], clusterIP: '${ip}'}}
  - POST: /api/v1/namespaces/${ns}/services
    body: {apiVersion: v1, kind: Service, metadata: {name: b}, spec: {ports: [{port: 80}], clusterIP: 192.0.2.9}}
  - DELETE: /api/v1/namespaces/${ns}/services/a
    quiet: true

- name: An update that leaves out the address keeps it and one that changes it is invalid
  steps:
  - POST: /api/v1/namespaces/${ns}/services
    body: {apiVersion: v1, kind: Service, metadata: {name: a}, spec: {ports: [{port: 80}]}}
    save: {ip: spec.clusterIP}
    quiet: true
  - PUT: /api/v1/namespaces/${ns}/services/a
    body: {apiVersion: v1, kind: Service, metadata: {name: a}, spec: {ports: [{port: 81}]}}
    pick: [spec]
  - PATCH: /api/v1/namespaces/${ns}/services/a
    type: json
    body: [{op: test, path: /spec/clusterIP, value: '${ip}'}]
    quiet: true
  - PATCH: /api/v1/namespaces/${ns}/services/a
    type: merge
    body: {spec: {clusterIP: None}}
  - DELETE: /api/v1/namespaces/${ns}/services/a
    quiet: true

- name: A headless service has no address and needs no ports
  steps:
  - POST: /api/v1/namespaces/${ns}/services
    body: {apiVersion: v1, kind: Service, metadata: {name: a}, spec: {clusterIP: None, selector: {app: a}}}
    pick: [spec, status]
  - DELETE: /api/v1/namespaces/${ns}/services/a
    quiet: true

- name: A headless service without a selector requires both families and an external name has none
  steps:
  - POST: /api/v1/namespaces/${ns}/services
    body: {apiVersion: v1, kind: Service, metadata: {name: a}, spec: {clusterIP: None, ports: [{port: 80}]}}
    pick: [spec, status]
  - POST: /api/v1/namespaces/${ns}/services
    body: {apiVersion: v1, kind: Service, metadata: {name: b}, spec: {type: ExternalName, externalName: db.example.com}}
    pick: [spec, status]
  - DELETE: /api/v1/namespaces/${ns}/services/a
    quiet: true
  - DELETE: /api/v1/namespaces/${ns}/services/b
    quiet: true

- name: A node port is allocated and given up when the type changes back
  steps:
  - POST: /api/v1/namespaces/${ns}/services
    body: {apiVersion: v1, kind: Service, metadata: {name: a}, spec: {ports: [{port: 80}], type: NodePort}}
    pick: [spec]
  - PATCH: /api/v1/namespaces/${ns}/services/a
    type: merge
    body: {spec: {type: ClusterIP}}
    pick: [spec]
  - DELETE: /api/v1/namespaces/${ns}/services/a
    quiet: true

- name: A node port that is in use or out of range cannot be requested
  steps:
  - POST: /api/v1/namespaces/${ns}/services
    body: {apiVersion: v1, kind: Service, metadata: {name: a}, spec: {ports: [{port: 80, nodePort: 30041}], type: NodePort}}
    quiet: true
  - POST: /api/v1/namespaces/${ns}/services
    body: {apiVersion: v1, kind: Service, metadata: {name: b}, spec: {ports: [{port: 80, nodePort: 30041}], type: NodePort}}
  - POST: /api/v1/namespaces/${ns}/services
    body: {apiVersion: v1, kind: Service, metadata: {name: b}, spec: {ports: [{port: 80, nodePort: 80}], type: NodePort}}
  - DELETE: /api/v1/namespaces/${ns}/services/a
    quiet: true

- name: A service needs ports, and names for them when there are several
  steps:
  - POST: /api/v1/namespaces/${ns}/services
    body: {apiVersion: v1, kind: Service, metadata: {name: a}, spec: {}}
  - POST: /api/v1/namespaces/${ns}/services
    body: {apiVersion: v1, kind: Service, metadata: {name: a}, spec: {ports: [{port: 80}, {port: 443}]}}

- name: The kubernetes service has the first address of the range
  steps:
  - GET: /api/v1/namespaces/default/services/kubernetes
    pick: [metadata.labels, spec.type, spec.clusterIP, spec.selector, spec.ports.*.name, spec.ports.*.port, spec.ports.*.protocol]
  - GET: /api/v1/namespaces/default/services?fieldSelector=spec.clusterIP=10.0.0.1
    pick: [items.*.metadata.name]

- name: The stringData of a secret overrides its data and is not stored
  steps:
  - POST: /api/v1/namespaces/${ns}/secrets
    body: {apiVersion: v1, kind: Secret, metadata: {name: a}, data: {a: b25l, b: b25l}, stringData: {b: two, c: three}}

- name: Typed secrets need their keys
  steps:
  - POST: /api/v1/namespaces/${ns}/secrets
    body: {apiVersion: v1, kind: Secret, metadata: {name: a}, type: kubernetes.io/tls, stringData: {other: v}}
  - POST: /api/v1/namespaces/${ns}/secrets
    body: {apiVersion: v1, kind: Secret, metadata: {name: a}, type: kubernetes.io/dockerconfigjson, stringData: {.dockerconfigjson: not
            json}}

- name: An immutable secret refuses new data but takes labels
  steps:
  - POST: /api/v1/namespaces/${ns}/secrets
    body: {apiVersion: v1, kind: Secret, metadata: {name: a}, immutable: true, stringData: {k: v}}
    quiet: true
  - PATCH: /api/v1/namespaces/${ns}/secrets/a
    type: merge
    body: {stringData: {k: w}}
  - PATCH: /api/v1/namespaces/${ns}/secrets/a
    type: merge
    body: {metadata: {labels: {k: v}}}
    pick: [metadata.labels, data, immutable]

- name: Config map keys are validated and cannot be both text and binary
  steps:
  - POST: /api/v1/namespaces/${ns}/configmaps
    body: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {a/b: v}}
  - POST: /api/v1/namespaces/${ns}/configmaps
    body: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {k: v}, binaryData: {k: AAEC}}
  - POST: /api/v1/namespaces/${ns}/configmaps
    body: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {.env_file-1: ''}, binaryData: {k: AAEC}}
    pick: [data, binaryData]

- name: A namespace gets its name label, its finalizer and the active phase
  steps:
  - POST: /api/v1/namespaces
    body: {apiVersion: v1, kind: Namespace, metadata: {name: '${ns}-new'}}

- name: A deleted namespace is terminating and refuses new objects
  steps:
  - DELETE: /api/v1/namespaces/${ns}
    pick: [kind, metadata.deletionTimestamp, spec, status]
  - POST: /api/v1/namespaces/${ns}/configmaps
    body: {apiVersion: v1, kind: ConfigMap, metadata: {generateName: late-}}
    until: {code: 403}

- name: A terminating namespace goes away when it is finalized and not before
  steps:
  - POST: /api/v1/namespaces
    body: {apiVersion: v1, kind: Namespace, metadata: {name: '${ns}-new'}}
    quiet: true
  - PATCH: /api/v1/namespaces/${ns}-new
    type: merge
    body: {spec: {finalizers: []}, metadata: {labels: {kubernetes.io/metadata.name: null}}}
    pick: [spec, metadata.labels]
  - DELETE: /api/v1/namespaces/${ns}-new
    save: {rv: metadata.resourceVersion}
    quiet: true
  - PUT: /api/v1/namespaces/${ns}-new/finalize
    body: {apiVersion: v1, kind: Namespace, metadata: {name: '${ns}-new', resourceVersion: '${rv}'}, spec: {finalizers: []}}
    quiet: true
  - GET: /api/v1/namespaces/${ns}-new

- name: A node keeps the status it was created with and is tainted as not ready
  steps:
  - POST: /api/v1/nodes
    body: {apiVersion: v1, kind: Node, metadata: {name: '${id}'}, status: {capacity: {cpu: 4, memory: 8Gi}}}
    pick: [spec, status]
  - DELETE: /api/v1/nodes/${id}
    quiet: true

- name: A claim is pending and protected by a finalizer
  steps:
  - POST: /api/v1/namespaces/${ns}/persistentvolumeclaims
    body: {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: a}, spec: {accessModes: [ReadWriteOnce], resources: {
            requests: {storage: 1Gi}}}}

- name: An unbound claim cannot be resized but can be given a volume
  steps:
  - POST: /api/v1/namespaces/${ns}/persistentvolumeclaims
    body: {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: a}, spec: {accessModes: [ReadWriteOnce], resources: {
            requests: {storage: 1Gi}}}}
    quiet: true
  - PATCH: /api/v1/namespaces/${ns}/persistentvolumeclaims/a
    type: merge
    body: {spec: {resources: {requests: {storage: 2Gi}}}}
    pick: [kind, reason, details.causes.*.field, details.causes.*.reason]
  - PATCH: /api/v1/namespaces/${ns}/persistentvolumeclaims/a
    type: merge
    body: {spec: {volumeName: '${id}'}}
    pick: [spec]

- name: A volume is defaulted, pending and protected, and its source cannot change
  steps:
  - POST: /api/v1/persistentvolumes
    body: {apiVersion: v1, kind: PersistentVolume, metadata: {name: '${id}'}, spec: {accessModes: [ReadWriteOnce], capacity: {
            storage: 1Gi}, csi: {driver: disk.example.com, volumeHandle: one}}}
    pick: [metadata.finalizers, spec, status]
  - PATCH: /api/v1/persistentvolumes/${id}
    type: merge
    body: {spec: {csi: {volumeHandle: two}}}
    pick: [kind, reason, details.causes.*.field, details.causes.*.reason]
  - PATCH: /api/v1/persistentvolumes/${id}
    type: merge
    body: {metadata: {finalizers: null}}
    quiet: true
  - DELETE: /api/v1/persistentvolumes/${id}
    quiet: true

- name: A token request is defaulted and needs an account and a long enough life
  steps:
  - POST: /api/v1/namespaces/${ns}/serviceaccounts
    body: {apiVersion: v1, kind: ServiceAccount, metadata: {name: a}}
    quiet: true
  - POST: /api/v1/namespaces/${ns}/serviceaccounts/a/token
    body: {apiVersion: authentication.k8s.io/v1, kind: TokenRequest, spec: {audiences: [example]}}
    pick: [kind, apiVersion, metadata.name, spec, status.expirationTimestamp]
  - POST: /api/v1/namespaces/${ns}/serviceaccounts/a/token
    body: {apiVersion: authentication.k8s.io/v1, kind: TokenRequest, spec: {expirationSeconds: 60}}
  - POST: /api/v1/namespaces/${ns}/serviceaccounts/absent/token
    body: {apiVersion: authentication.k8s.io/v1, kind: TokenRequest, spec: {}}

- name: A requested token authenticates as its service account
  steps:
  - POST: /api/v1/namespaces/${ns}/serviceaccounts
    body: {apiVersion: v1, kind: ServiceAccount, metadata: {name: a}}
    quiet: true
  - POST: /api/v1/namespaces/${ns}/serviceaccounts/a/token
    body: {apiVersion: authentication.k8s.io/v1, kind: TokenRequest, spec: {}}
    save: {token: status.token}
    quiet: true
  - POST: /apis/authentication.k8s.io/v1/selfsubjectreviews
    headers: {Authorization: 'Bearer ${token}'}
    body: {apiVersion: authentication.k8s.io/v1, kind: SelfSubjectReview}
    until: {code: 201}
    pick: [status.userInfo.username, status.userInfo.groups]

- name: A minimal deployment gets its defaults
  steps:
  - POST: /apis/apps/v1/namespaces/${ns}/deployments
    body: {apiVersion: apps/v1, kind: Deployment, metadata: {name: a}, spec: {selector: {matchLabels: {app: a}}, template: {
            metadata: {labels: {app: a}}, spec: {containers: [{name: app, image: 'app:1'}]}}}}

- name: A minimal daemon set gets its defaults and a template generation
  steps:
  - POST: /apis/apps/v1/namespaces/${ns}/daemonsets
    body: {apiVersion: apps/v1, kind: DaemonSet, metadata: {name: a}, spec: {selector: {matchLabels: {app: a}}, template: {
            metadata: {labels: {app: a}}, spec: {containers: [{name: app, image: 'app:1'}]}}}}
    pick: [metadata.annotations, spec, status]
  - PATCH: /apis/apps/v1/namespaces/${ns}/daemonsets/a
    type: strategic
    body: {spec: {template: {spec: {containers: [{name: app, image: 'app:2'}]}}}}
    pick: [metadata.annotations, metadata.generation]

- name: The selector of a deployment must match its template and cannot change
  steps:
  - POST: /apis/apps/v1/namespaces/${ns}/deployments
    body: {apiVersion: apps/v1, kind: Deployment, metadata: {name: a}, spec: {selector: {matchLabels: {app: b}}, template: {
            metadata: {labels: {app: a}}, spec: {containers: [{name: app, image: 'app:1'}]}}}}
  - POST: /apis/apps/v1/namespaces/${ns}/deployments
    body: {apiVersion: apps/v1, kind: Deployment, metadata: {name: a}, spec: {selector: {matchLabels: {app: a}}, template: {
            metadata: {labels: {app: a}}, spec: {containers: [{name: app, image: 'app:1'}]}}}}
    quiet: true
  - PATCH: /apis/apps/v1/namespaces/${ns}/deployments/a
    type: merge
    body: {spec: {selector: {matchLabels: {app: b}}, template: {metadata: {labels: {app: b}}}}}

- name: Replicas, the restart policy and the rolling update of a deployment are validated
  steps:
  - POST: /apis/apps/v1/namespaces/${ns}/deployments
    body: {apiVersion: apps/v1, kind: Deployment, metadata: {name: a}, spec: {selector: {matchLabels: {app: a}}, template: {
            metadata: {labels: {app: a}}, spec: {containers: [{name: app, image: 'app:1'}], restartPolicy: Never}},
          replicas: -1}}
  - POST: /apis/apps/v1/namespaces/${ns}/deployments
    body: {apiVersion: apps/v1, kind: Deployment, metadata: {name: a}, spec: {selector: {matchLabels: {app: a}}, template: {
            metadata: {labels: {app: a}}, spec: {containers: [{name: app, image: 'app:1'}]}}, strategy: {rollingUpdate: {
              maxSurge: 0, maxUnavailable: 0}}}}

- name: A stateful set and its claim templates get their defaults
  steps:
  - POST: /apis/apps/v1/namespaces/${ns}/statefulsets
    body: {apiVersion: apps/v1, kind: StatefulSet, metadata: {name: a}, spec: {selector: {matchLabels: {app: a}}, template: {
            metadata: {labels: {app: a}}, spec: {containers: [{name: app, image: 'app:1'}]}}, serviceName: a, volumeClaimTemplates: [
            {metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]}}
    pick: [spec, status]

- name: The claim templates of a stateful set cannot change
  steps:
  - POST: /apis/apps/v1/namespaces/${ns}/statefulsets
    body: {apiVersion: apps/v1, kind: StatefulSet, metadata: {name: a}, spec: {selector: {matchLabels: {app: a}}, template: {
            metadata: {labels: {app: a}}, spec: {containers: [{name: app, image: 'app:1'}]}}, volumeClaimTemplates: [
            {metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]}}
    quiet: true
  - PATCH: /apis/apps/v1/namespaces/${ns}/statefulsets/a
    type: merge
    body: {spec: {volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {
                  requests: {storage: 2Gi}}}}]}}

- name: A job gets a selector and labels made from its uid
  steps:
  - POST: /apis/batch/v1/namespaces/${ns}/jobs
    body: {apiVersion: batch/v1, kind: Job, metadata: {name: a}, spec: {template: {spec: {restartPolicy: Never, containers: [
                {name: app, image: 'app:1'}]}}}}
    pick: [metadata.uid, metadata.labels, spec, status]

- name: A job needs a restart policy and its template cannot change
  steps:
  - POST: /apis/batch/v1/namespaces/${ns}/jobs
    body: {apiVersion: batch/v1, kind: Job, metadata: {name: a}, spec: {template: {spec: {containers: [{name: app, image: 'app:1'}]}}}}
  - POST: /apis/batch/v1/namespaces/${ns}/jobs
    body: {apiVersion: batch/v1, kind: Job, metadata: {name: a}, spec: {template: {spec: {restartPolicy: Never, containers: [
                {name: app, image: 'app:1'}]}}}}
    quiet: true
  - PATCH: /apis/batch/v1/namespaces/${ns}/jobs/a
    type: strategic
    body: {spec: {template: {spec: {containers: [{name: app, image: 'app:2'}]}}}}
    pick: [kind, reason, details.causes.*.field, details.causes.*.reason]

- name: A job is complete only with its times and the SuccessCriteriaMet condition
  steps:
  - POST: /apis/batch/v1/namespaces/${ns}/jobs
    body: {apiVersion: batch/v1, kind: Job, metadata: {name: a}, spec: {template: {spec: {restartPolicy: Never, containers: [
                {name: app, image: 'app:1'}]}}}}
    quiet: true
  - PATCH: /apis/batch/v1/namespaces/${ns}/jobs/a/status
    type: merge
    body: {status: {succeeded: 1, conditions: [{type: Complete, status: 'True'}]}}
  - PATCH: /apis/batch/v1/namespaces/${ns}/jobs/a/status
    type: merge
    body: {status: {succeeded: 1, startTime: '2019-01-01T00:00:00Z', completionTime: '2019-01-01T00:01:00Z', conditions: [
            {type: SuccessCriteriaMet, status: 'True'}, {type: Complete, status: 'True'}]}}
    pick: [status]

- name: A cron job gets its defaults but its job template gets none of a job's
  steps:
  - POST: /apis/batch/v1/namespaces/${ns}/cronjobs
    body: {apiVersion: batch/v1, kind: CronJob, metadata: {name: a}, spec: {schedule: 0 3 * * *, jobTemplate: {spec: {
              template: {spec: {restartPolicy: Never, containers: [{name: app, image: 'app:1'}]}}}}}}
    pick: [spec, status]

- name: The schedule, time zone and name length of a cron job are validated
  steps:
  - POST: /apis/batch/v1/namespaces/${ns}/cronjobs
    body: {apiVersion: batch/v1, kind: CronJob, metadata: {name: a}, spec: {schedule: 61 * * * *, jobTemplate: {spec: {
              template: {spec: {restartPolicy: Never, containers: [{name: app, image: 'app:1'}]}}}}}}
  - POST: /apis/batch/v1/namespaces/${ns}/cronjobs
    body: {apiVersion: batch/v1, kind: CronJob, metadata: {name: a}, spec: {schedule: 0 3 * * *, jobTemplate: {spec: {
              template: {spec: {restartPolicy: Never, containers: [{name: app, image: 'app:1'}]}}}}, timeZone: Nowhere/Land}}
  - POST: /apis/batch/v1/namespaces/${ns}/cronjobs
    body: {apiVersion: batch/v1, kind: CronJob, metadata: {name: aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa},
        spec: {schedule: 0 3 * * *, jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{
                      name: app, image: 'app:1'}]}}}}}}
  - POST: /apis/batch/v1/namespaces/${ns}/cronjobs
    body: {apiVersion: batch/v1, kind: CronJob, metadata: {name: a}, spec: {schedule: '@hourly', jobTemplate: {spec: {
              template: {spec: {restartPolicy: Never, containers: [{name: app, image: 'app:1'}]}}}}}}
    pick: [spec.schedule]

- name: A disruption budget starts with a zero status and takes only one of its two limits
  steps:
  - POST: /apis/policy/v1/namespaces/${ns}/poddisruptionbudgets
    body: {apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: a}, spec: {minAvailable: 1, selector: {
            matchLabels: {app: a}}}}
    pick: [metadata.generation, spec, status]
  - POST: /apis/policy/v1/namespaces/${ns}/poddisruptionbudgets
    body: {apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: b}, spec: {minAvailable: 1, selector: {
            matchLabels: {app: a}}, maxUnavailable: 1}}

- name: An eviction without a budget deletes the pod gracefully and marks it
  steps:
  - POST: /api/v1/namespaces/${ns}/pods
    body: {apiVersion: v1, kind: Pod, metadata: {name: a, labels: {app: a}}, spec: {schedulerName: none, containers: [
            {name: app, image: 'app:1'}], nodeName: '${id}'}}
    quiet: true
  - PATCH: /api/v1/namespaces/${ns}/pods/a/status
    type: merge
    body: {status: {phase: Running, conditions: [{type: Ready, status: 'True'}]}}
    quiet: true
  - POST: /api/v1/namespaces/${ns}/pods/a/eviction
    body: {apiVersion: policy/v1, kind: Eviction, metadata: {name: a}}
  - GET: /api/v1/namespaces/${ns}/pods/a
    pick: [metadata.deletionGracePeriodSeconds, status.conditions]

- name: An exhausted budget refuses an eviction
  steps:
  - POST: /api/v1/namespaces/${ns}/pods
    body: {apiVersion: v1, kind: Pod, metadata: {name: a, labels: {app: a}}, spec: {schedulerName: none, containers: [
            {name: app, image: 'app:1'}], nodeName: '${id}'}}
    quiet: true
  - PATCH: /api/v1/namespaces/${ns}/pods/a/status
    type: merge
    body: {status: {phase: Running, conditions: [{type: Ready, status: 'True'}]}}
    quiet: true
  - POST: /apis/policy/v1/namespaces/${ns}/poddisruptionbudgets
    body: {apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: a}, spec: {minAvailable: 1, selector: {
            matchLabels: {app: a}}}}
    quiet: true
  - PATCH: /apis/policy/v1/namespaces/${ns}/poddisruptionbudgets/a/status
    type: merge
    body: {status: {observedGeneration: 1, disruptionsAllowed: 0, currentHealthy: 1, desiredHealthy: 1, expectedPods: 1}}
    quiet: true
  - POST: /api/v1/namespaces/${ns}/pods/a/eviction
    body: {apiVersion: policy/v1, kind: Eviction, metadata: {name: a}}

- name: A lease keeps microseconds in its times and needs a positive duration
  steps:
  - POST: /apis/coordination.k8s.io/v1/namespaces/${ns}/leases
    body: {apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: a}, spec: {holderIdentity: me, leaseDurationSeconds: 15,
          leaseTransitions: 0, renewTime: '2019-01-02T03:04:05.123456+02:00'}}
  - POST: /apis/coordination.k8s.io/v1/namespaces/${ns}/leases
    body: {apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: b}, spec: {leaseDurationSeconds: 0}}

- name: A core event is also an events.k8s.io event
  steps:
  - POST: /api/v1/namespaces/${ns}/events
    body: {apiVersion: v1, kind: Event, metadata: {name: a}, involvedObject: {apiVersion: v1, kind: Pod, namespace: '${ns}',
          name: a}, reason: Started, message: it started, type: Normal, count: 2, source: {component: operator},
        firstTimestamp: '2019-01-02T03:04:05Z'}
  - GET: /apis/events.k8s.io/v1/namespaces/${ns}/events/a

- name: An autoscaling/v1 autoscaler is read as autoscaling/v2 with a CPU metric
  steps:
  - POST: /apis/autoscaling/v1/namespaces/${ns}/horizontalpodautoscalers
    body: {apiVersion: autoscaling/v1, kind: HorizontalPodAutoscaler, metadata: {name: a}, spec: {scaleTargetRef: {
            apiVersion: apps/v1, kind: Deployment, name: a}, maxReplicas: 5, targetCPUUtilizationPercentage: 60}}
    pick: [spec, status]
  - GET: /apis/autoscaling/v2/namespaces/${ns}/horizontalpodautoscalers/a
    pick: [apiVersion, metadata.annotations, spec, status]

- name: An ingress needs a path type and starts with an empty load balancer
  steps:
  - POST: /apis/networking.k8s.io/v1/namespaces/${ns}/ingresses
    body: {apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: a}, spec: {rules: [{host: app.example.com,
              http: {paths: [{path: /, backend: {service: {name: a, port: {number: 80}}}}]}}]}}
  - POST: /apis/networking.k8s.io/v1/namespaces/${ns}/ingresses
    body: {apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: a}, spec: {rules: [{host: app.example.com,
              http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: a, port: {number: 80}}}}]}}]}}
    pick: [metadata.generation, spec, status]

- name: The policy types of a network policy follow its rules and ports default to TCP
  steps:
  - POST: /apis/networking.k8s.io/v1/namespaces/${ns}/networkpolicies
    body: {apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: a}, spec: {podSelector: {}}}
    pick: [spec]
  - POST: /apis/networking.k8s.io/v1/namespaces/${ns}/networkpolicies
    body: {apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: b}, spec: {podSelector: {}, egress: [
            {ports: [{port: 53}]}]}}
    pick: [spec]

- name: A role binding gets its API groups defaulted and its role cannot change
  steps:
  - POST: /apis/rbac.authorization.k8s.io/v1/namespaces/${ns}/rolebindings
    body: {apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: a}, roleRef: {kind: Role, name: a},
        subjects: [{kind: User, name: u}, {kind: ServiceAccount, name: s}]}
    pick: [roleRef, subjects]
  - PATCH: /apis/rbac.authorization.k8s.io/v1/namespaces/${ns}/rolebindings/a
    type: merge
    body: {roleRef: {name: b}}

- name: A subject access review follows the roles bound to the user
  steps:
  - POST: /apis/rbac.authorization.k8s.io/v1/namespaces/${ns}/roles
    body: {apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: a}, rules: [{apiGroups: [''], resources: [
              configmaps], verbs: [get, list]}]}
    quiet: true
  - POST: /apis/rbac.authorization.k8s.io/v1/namespaces/${ns}/rolebindings
    body: {apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: a}, roleRef: {apiGroup: rbac.authorization.k8s.io,
          kind: Role, name: a}, subjects: [{kind: User, name: '${id}'}]}
    quiet: true
  - POST: /apis/authorization.k8s.io/v1/subjectaccessreviews
    body: {apiVersion: authorization.k8s.io/v1, kind: SubjectAccessReview, spec: {user: '${id}', resourceAttributes: {
            namespace: '${ns}', verb: get, resource: configmaps}}}
    until: {status.allowed: true}
    pick: [status]
  - POST: /apis/authorization.k8s.io/v1/subjectaccessreviews
    body: {apiVersion: authorization.k8s.io/v1, kind: SubjectAccessReview, spec: {user: '${id}', resourceAttributes: {
            namespace: '${ns}', verb: delete, resource: configmaps}}}
    pick: [status]

- name: An impersonated user may do what is bound to it and nothing else
  steps:
  - GET: /api/v1/namespaces/${ns}/configmaps
    headers: {Impersonate-User: '${id}'}
  - POST: /apis/rbac.authorization.k8s.io/v1/namespaces/${ns}/roles
    body: {apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: a}, rules: [{apiGroups: [''], resources: [
              configmaps], verbs: [get, list]}]}
    quiet: true
  - POST: /apis/rbac.authorization.k8s.io/v1/namespaces/${ns}/rolebindings
    body: {apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: a}, roleRef: {apiGroup: rbac.authorization.k8s.io,
          kind: Role, name: a}, subjects: [{kind: User, name: '${id}'}]}
    quiet: true
  - GET: /api/v1/namespaces/${ns}/configmaps
    headers: {Impersonate-User: '${id}'}
    until: {code: 200}
    pick: [items.*.metadata.name]
  - POST: /api/v1/namespaces/${ns}/configmaps
    headers: {Impersonate-User: '${id}'}
    body: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}}
  - GET: /api/v1/configmaps
    headers: {Impersonate-User: '${id}'}

- name: Quantities are written in their canonical form
  steps:
  - POST: /api/v1/namespaces/${ns}/pods
    body: {apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {schedulerName: none, containers: [{name: app, image: 'app:1',
              resources: {requests: {cpu: 0.5, memory: 1024Mi, ephemeral-storage: '1000000'}, limits: {cpu: 2000m,
                  memory: 1.5Gi, ephemeral-storage: "1e9"}}}]}}
    pick: [spec.containers.0.resources]
  - POST: /api/v1/namespaces/${ns}/pods
    body: {apiVersion: v1, kind: Pod, metadata: {name: b}, spec: {schedulerName: none, containers: [{name: app, image: 'app:1',
              resources: {requests: {memory: 1GB}}}]}}

- name: An int-or-string keeps its type and a number in quotes is not a port name
  steps:
  - POST: /api/v1/namespaces/${ns}/services
    body: {apiVersion: v1, kind: Service, metadata: {name: a}, spec: {clusterIP: None, ports: [{name: a, port: 80, targetPort: http},
            {name: b, port: 81, targetPort: 8081}, {name: c, port: 82, targetPort: 0}]}}
    pick: [spec.ports]
  - POST: /api/v1/namespaces/${ns}/services
    body: {apiVersion: v1, kind: Service, metadata: {name: b}, spec: {clusterIP: None, ports: [{port: 80, targetPort: '8080'}]}}
  - DELETE: /api/v1/namespaces/${ns}/services/a
    quiet: true

- name: Empty maps and lists and plain zero values are dropped but optional zero values are kept
  steps:
  - POST: /api/v1/namespaces/${ns}/configmaps
    body: {apiVersion: v1, kind: ConfigMap, metadata: {name: a, labels: {}, annotations: {}, finalizers: []}, data: {},
        immutable: false}
    pick: [data, immutable, metadata.labels, metadata.annotations, metadata.finalizers]
  - POST: /apis/apps/v1/namespaces/${ns}/deployments
    body: {apiVersion: apps/v1, kind: Deployment, metadata: {name: a}, spec: {selector: {matchLabels: {app: a}}, template: {
            metadata: {labels: {app: a}}, spec: {containers: [{name: app, image: 'app:1', args: [], env: [{name: A,
                      value: ''}]}], hostNetwork: false, automountServiceAccountToken: false, nodeSelector: {},
              volumes: [], affinity: {}}}, replicas: 0, paused: false, minReadySeconds: 0, revisionHistoryLimit: 0}}
    pick: [spec]

# Discovery, the version, health, and paths that lead nowhere.

- name: A group is described with or without the last slash
  steps:
  - GET: /apis/autoscaling/
  - GET: /apis/autoscaling
  - GET: /apis/batch/
  - GET: /apis/batch
  - GET: /apis/apps/
  - GET: /apis/apps

- name: The extensions group is gone, in plain text
  steps:
  - GET: /apis/extensions/
  - GET: /apis/extensions
  - GET: /apis/extensions/v1beta1
  - GET: /apis/extensions/v1beta1/namespaces/${ns}/jobs
  - {POST: '/apis/extensions/v1beta1/namespaces/${ns}/deployments', body: {}}

- name: The Accept header chooses between JSON and YAML by order and quality
  steps:
  - {GET: /api/, headers: {Accept: ''}, pick: [kind, versions]}
  - {GET: /api/, headers: {Accept: '*/*'}, pick: [kind, versions]}
  - {GET: /api/, headers: {Accept: application/yaml}, pick: [kind, versions]}
  - {GET: /api/, headers: {Accept: 'application/json, application/yaml'}, pick: [kind, versions]}
  - {GET: /api/, headers: {Accept: 'application/yaml, application/json'}, pick: [kind, versions]}
  - {GET: /api/, headers: {Accept: 'application/json;q=0.5, application/yaml'}, pick: [kind, versions]}
  - {GET: /api/, headers: {Accept: application}}
  - {GET: /api/, headers: {Accept: text/html}}

- name: Discovery and the version can only be read, and only as they are
  steps:
  - POST: /api
    body: {}
  - POST: /apis/apps/v1
    body: {}
  - POST: /version
    body: {}
  - GET: /version/x
  - GET: /version
    headers: {Accept: 'application/yaml'}
  - GET: /api/v1
    headers: {Accept: 'application/json;as=Table;g=meta.k8s.io;v=v1'}
  - GET: /apis
    headers: {Accept: 'text/html'}
  - GET: /apis/apps
    headers: {Accept: 'text/html'}
  - GET: /api/v2
  - GET: /apis/apps/v2
  - GET: /
    pick: [paths.0, paths.1]

- name: Health checks are listed, asked for and excluded by name
  steps:
  - GET: /healthz?verbose
  - GET: /livez?verbose=0&exclude=etcd
  - GET: /readyz?verbose&exclude=zz&exclude=shutdown&exclude=a
  - GET: /readyz?exclude=nothing
  - GET: /readyz/poststarthook/rbac/bootstrap-roles?verbose
  - GET: /livez/shutdown
  - GET: /healthz/

- name: A path must fit the resource's scope and verbs
  steps:
  - GET: /api/v1/configmaps/a
  - GET: /api/v1/namespaces/${ns}/nodes
  - GET: //api/v1/namespaces/${ns}/configmaps
  - GET: /api/v1/namespaces/${ns}/configmaps/a/x/y
  - GET: /apis/authentication.k8s.io/v1/tokenreviews
  - GET: /apis/authentication.k8s.io/v1/tokenreviews/a
  - GET: /api/v1/namespaces/${ns}/pods/a/log
  - GET: /api/v1/namespaces/${ns}/services/a/proxy/x
  - GET: /api/v1/namespaces/${ns}/configmaps/a%25b
  - DELETE: /api/v1/namespaces/${ns}/configmaps/..

- name: The old watch paths only watch
  steps:
  - POST: /api/v1/namespaces/${ns}/configmaps
    body: {metadata: {name: a}}
    quiet: true
  - WATCH: /api/v1/watch/namespaces/${ns}/configmaps/a
    events: 1
    pick: [0.type, 0.object.metadata.name]
  - GET: /api/v1/watch/namespaces/${ns}/configmaps/a?fieldSelector=metadata.name=b
  - GET: /api/v1/watch/namespaces/${ns}/status
  - POST: /api/v1/watch/namespaces/${ns}/configmaps
    body: {metadata: {name: b}}
  - DELETE: /api/v1/watch/namespaces/${ns}/configmaps/a

- name: Custom resources are routed and negotiated in words of their own
  steps:
  - POST: /apis/apiextensions.k8s.io/v1/customresourcedefinitions
    body:
      metadata: {name: 'widgets.${id}.example.com'}
      spec:
        group: ${id}.example.com
        scope: Namespaced
        names: {kind: Widget, plural: widgets}
        versions:
        - {name: v1, served: true, storage: true, subresources: {status: {}}, schema: {openAPIV3Schema: {type: object}}}
    quiet: true
  - GET: /apis/${id}.example.com/v1/namespaces/${ns}/widgets
    until: {code: 200}
    quiet: true
  - GET: /apis/${id}.example.com/v1/widgets/a
  - POST: /apis/${id}.example.com/v1/widgets
    body: {}
  - GET: /apis/${id}.example.com/v1/namespaces/${ns}/widgets/a/nothing
  - DELETE: /apis/${id}.example.com/v1/namespaces/${ns}/widgets/a/status
  - POST: /apis/${id}.example.com/v1/namespaces/${ns}/widgets/a/status
    body: {}
  - PATCH: /apis/${id}.example.com/v1/namespaces/${ns}/widgets
    type: merge
    body: {}
  - POST: /apis/${id}.example.com/v1/namespaces/${ns}/widgets
    type: text/plain
    body: {}
  - GET: /apis/${id}.example.com/v1/namespaces/${ns}/widgets
    headers: {Accept: 'text/html'}
  - GET: /apis/${id}.example.com/v1/namespaces/${ns}/widgets
    headers: {Accept: 'application/vnd.kubernetes.protobuf'}
  - GET: /apis/${id}.example.com/v1/namespaces/${ns}/widgets
    headers: {Accept: 'application/json;as=Table;g=meta.k8s.io;v=v1'}
    pick: [metadata]
  - GET: /apis/${id}.example.com/v1/namespaces/${ns}/widgets
    headers: {Accept: 'application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1'}
  - GET: /apis/${id}.example.com/v1/namespaces/${ns}/widgets
    headers: {Accept: 'application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1'}

# What any request may carry, whatever its resource: options, Accept headers and bodies.

- name: A get takes a resourceVersion as a lower bound, and no export
  steps:
  - POST: /api/v1/namespaces/${ns}/configmaps
    body: {metadata: {name: a}}
    save: {version: metadata.resourceVersion}
    quiet: true
  - GET: /api/v1/namespaces/${ns}/configmaps/a?resourceVersion=${version}
    quiet: true
  - GET: /api/v1/namespaces/${ns}/configmaps/a?resourceVersion=x
  - GET: /api/v1/namespaces/${ns}/configmaps/a?resourceVersion=999999999
    pick: [reason, details]
  - GET: /api/v1/namespaces/${ns}/configmaps/a?export=true

- name: Numbers and durations in a query are checked, and a pair that cannot be decoded is dropped
  steps:
  - POST: /api/v1/namespaces/${ns}/configmaps
    body: {metadata: {name: a}}
    quiet: true
  - GET: /api/v1/namespaces/${ns}/configmaps?timeout=1m30.5s
    quiet: true
  - GET: /api/v1/namespaces/${ns}/configmaps?timeout=5
  - GET: /api?timeout=x
  - GET: /api/v1/namespaces/${ns}/configmaps?timeoutSeconds=
  - GET: /api/v1/namespaces/${ns}/configmaps?limit=99999999999999999999
  - GET: /api/v1/namespaces/${ns}/configmaps?watch=1&limit=x
  - GET: /api/v1/namespaces/${ns}/configmaps?resourceVersion=99999999999999999999
  - GET: /api/v1/namespaces/${ns}/configmaps?labelSelector=%zz
    pick: [items.#]
  - GET: /api/v1/namespaces/${ns}/configmaps?labelSelector=x=1;y=2
    pick: [items.#]
  - POST: /api/v1/namespaces/${ns}/configmaps?fieldManager=a%C2%A0b
    body: {metadata: {name: b}}

- name: Each kind refuses an unknown field selector in its own words
  steps:
  - GET: /api/v1/namespaces?fieldSelector=metadata.namespace=x
  - GET: /api/v1/nodes?fieldSelector=metadata.namespace=x
  - GET: /apis/rbac.authorization.k8s.io/v1/clusterroles?fieldSelector=metadata.namespace=x
    pick: [items]
  - GET: /apis/batch/v1/jobs?fieldSelector=a=b
  - GET: /apis/certificates.k8s.io/v1/certificatesigningrequests?fieldSelector=a=b
  - GET: /apis/resource.k8s.io/v1/resourceslices?fieldSelector=a=b

- name: A continue token is a place in the list and a version of it
  steps:
  - POST: /api/v1/namespaces/${ns}/configmaps
    body: {metadata: {name: a}}
    quiet: true
  - POST: /api/v1/namespaces/${ns}/configmaps
    body: {metadata: {name: b}}
    quiet: true
  - POST: /api/v1/namespaces/${ns}/configmaps
    body: {metadata: {name: c}}
    quiet: true
  - GET: /api/v1/namespaces/${ns}/configmaps?limit=1
    save: {token: metadata.continue}
    pick: [metadata]
  - GET: /api/v1/namespaces/${ns}/configmaps?continue=${token}&limit=1&resourceVersion=0
    pick: [items.*.metadata.name]
  - GET: /api/v1/namespaces/${ns}/configmaps?continue=${token}&watch=1
  # From b onwards, at the present version.
  - GET: /api/v1/namespaces/${ns}/configmaps?continue=eyJ2IjoibWV0YS5rOHMuaW8vdjEiLCJydiI6LTEsInN0YXJ0IjoiYiJ9
    pick: [items.*.metadata.name]
  - GET: /api/v1/namespaces/${ns}/configmaps?continue=ab!d
    pick: [message]
  - GET: /api/v1/namespaces/${ns}/configmaps?continue=YWJj
    pick: [message]
  - GET: /api/v1/namespaces/${ns}/configmaps?continue=e30
    pick: [message]
  - GET: /api/v1/namespaces/${ns}/configmaps?continue=eyJ2IjoibWV0YS5rOHMuaW8vdjEifQ
    pick: [message]
  - GET: /api/v1/namespaces/${ns}/configmaps?continue=eyJ2IjoibWV0YS5rOHMuaW8vdjEiLCJydiI6NX0
    pick: [message]

- name: A view must suit the verb, and an Accept clause must be understood whole
  steps:
  - POST: /api/v1/namespaces/${ns}/configmaps
    body: {metadata: {name: a}}
    quiet: true
  - GET: /api/v1/namespaces/${ns}/configmaps/a
    headers: {Accept: 'application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1'}
  - GET: /api/v1/namespaces/${ns}/configmaps
    headers: {Accept: 'application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1'}
  - GET: /api/v1/namespaces/${ns}/configmaps?labelSelector=none
    headers: {Accept: 'application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1'}
  - GET: /api/v1/namespaces/${ns}/configmaps/a
    headers: {Accept: 'application/*'}
    pick: [message]
  - GET: /api/v1/namespaces/${ns}/configmaps
    headers: {Accept: 'text/html'}
    pick: [message]
  - GET: /api/v1/namespaces/${ns}/configmaps/a
    headers: {Accept: 'application/json;g=x'}
    pick: [message]
  - GET: /api/v1/namespaces/${ns}/configmaps/a
    headers: {Accept: 'application/json;stream=x'}
    pick: [message]
  - GET: /api/v1/namespaces/${ns}/configmaps/a
    headers: {Accept: 'application/json;q=x,application/yaml;q=0.1'}
    pick: [kind]
  - GET: /api/v1/namespaces/${ns}/configmaps/b
    headers: {Accept: 'application/yaml;as=Table;g=meta.k8s.io;v=v1'}
    pick: [reason]
  - GET: /api/v1/namespaces/${ns}/configmaps?watch=1
    headers: {Accept: 'application/yaml'}

- name: The first event of a table has the columns, even if it is a bookmark
  steps:
  - WATCH: /api/v1/namespaces/${ns}/secrets?watch=1&allowWatchBookmarks=1&sendInitialEvents=1&resourceVersionMatch=NotOlderThan
    headers: {Accept: 'application/json;as=Table;g=meta.k8s.io;v=v1'}
    events: 1
    pick: [0.type, 0.object.columnDefinitions.*.name]

- name: A body that is not an object is refused in Go's words
  steps:
  - POST: /api/v1/namespaces/${ns}/configmaps
    raw: '[]'
    pick: [message]
  - POST: /api/v1/namespaces/${ns}/configmaps
    raw: '5'
    pick: [message]
  - POST: /api/v1/namespaces/${ns}/configmaps
    raw: 'hello'
    pick: [message]
  - POST: /api/v1/namespaces/${ns}/configmaps
    raw: '{a:1}'
    pick: [message]
  - POST: /api/v1/namespaces/${ns}/configmaps
    raw: '{"a":1,}'
    pick: [message]
  - POST: /api/v1/namespaces/${ns}/configmaps
    raw: '{"a":[1,]}'
    pick: [message]
  - POST: /api/v1/namespaces/${ns}/configmaps
    raw: '{"a" 1}'
    pick: [message]
  - POST: /api/v1/namespaces/${ns}/configmaps
    raw: '{"a":[1 2]}'
    pick: [message]
  - POST: /api/v1/namespaces/${ns}/configmaps
    raw: '{"a":1 "b":2}'
    pick: [message]
  - POST: /api/v1/namespaces/${ns}/configmaps
    raw: '{"a":tru}'
    pick: [message]
  - POST: /api/v1/namespaces/${ns}/configmaps
    raw: '{"a":"\x"}'
    pick: [message]
  - POST: /api/v1/namespaces/${ns}/configmaps
    raw: '{"a":1.x}'
    pick: [message]
  - POST: /api/v1/namespaces/${ns}/configmaps
    raw: '{} x'
    pick: [message]
  - POST: /api/v1/namespaces/${ns}/configmaps
    raw: '{"kind":5}'
    pick: [message]
  - POST: /api/v1/namespaces/${ns}/configmaps
    raw: '{"apiVersion":"a/b/c"}'
    pick: [message]
  - POST: /api/v1/namespaces/${ns}/configmaps
    raw: '{"apiVersion":"v2"}'
    pick: [message]
  - POST: /api/v1/namespaces/${ns}/configmaps
    type: application/vnd.kubernetes.protobuf
    raw: ''
    pick: [message]
  - POST: /api/v1/namespaces/${ns}/configmaps
    type: APPLICATION/JSON
    body: {metadata: {name: a}}
    quiet: true

- name: Only a resourceVersion that is a number above zero counts as one
  steps:
  - POST: /api/v1/namespaces/${ns}/configmaps
    body: {metadata: {name: a, resourceVersion: '0'}}
    quiet: true
  - POST: /api/v1/namespaces/${ns}/configmaps
    body: {metadata: {name: b, resourceVersion: x}}
    quiet: true
  - PUT: /api/v1/namespaces/${ns}/configmaps/a
    body: {metadata: {name: a, resourceVersion: x}}

- name: A patch cannot change an object's type
  steps:
  - POST: /api/v1/namespaces/${ns}/configmaps
    body: {metadata: {name: a}}
    quiet: true
  - PATCH: /api/v1/namespaces/${ns}/configmaps/a
    type: merge
    body: {kind: Secret}
    pick: [reason]
  - PATCH: /api/v1/namespaces/${ns}/configmaps/a
    type: json
    body: [{op: replace, path: /apiVersion, value: v2}]
    pick: [reason]
  - PATCH: /api/v1/namespaces/${ns}/configmaps/a
    type: merge
    body: {apiVersion: null}
  - PATCH: /api/v1/namespaces/${ns}/configmaps/a
    type: merge
    body: {kind: null}
    pick: [kind, apiVersion, metadata]
  - GET: /api/v1/namespaces/${ns}/configmaps/a
    headers: {Accept: 'application/yaml'}
    pick: [kind, apiVersion, metadata]

- name: A delete whose body is not DeleteOptions deletes nothing
  steps:
  - POST: /api/v1/namespaces/${ns}/configmaps
    body: {metadata: {name: a}}
    quiet: true
  - DELETE: /api/v1/namespaces/${ns}/configmaps/a
    body: {apiVersion: v1, kind: ConfigMap}
  - DELETE: /api/v1/namespaces/${ns}/configmaps/a
    body: {dryRun: All}
  - DELETE: /api/v1/namespaces/${ns}/configmaps/a
    raw: '{'
  - GET: /api/v1/namespaces/${ns}/configmaps/a
    quiet: true

- name: Repeated owner references are dropped with a warning, and a selfLink silently
  steps:
  - POST: /api/v1/namespaces/${ns}/configmaps
    body: {metadata: {name: a, ownerReferences: [&owner1 {apiVersion: v1, kind: Pod, name: p, uid: '1'}, *owner1]}}
    pick: [metadata.ownerReferences]
  - PUT: /api/v1/namespaces/${ns}/configmaps/a
    body: {metadata: {name: a, ownerReferences: [&owner2 {apiVersion: v1, kind: Pod, name: p, uid: '2'}, *owner2]}}
    pick: [metadata.ownerReferences]
  - PATCH: /api/v1/namespaces/${ns}/configmaps/a
    type: merge
    body: {metadata: {selfLink: /a, ownerReferences: [&owner3 {apiVersion: v1, kind: Pod, name: p, uid: '3'}, *owner3]}}
    pick: [metadata]

- name: A scale has views and metadata of its own
  steps:
  - POST: /api/v1/namespaces/${ns}/replicationcontrollers
    body: {metadata: {name: a}, spec: {template: {metadata: {labels: {a: b}}, spec: {containers: [{name: a, image: a}]}}}}
    quiet: true
  - GET: /api/v1/namespaces/${ns}/replicationcontrollers/a/scale
    headers: {Accept: 'application/json;as=Table;g=meta.k8s.io;v=v1'}
    pick: [columnDefinitions.*.name, columnDefinitions.*.type, rows.0.cells.1, rows.0.cells.2]
  - GET: /api/v1/namespaces/${ns}/replicationcontrollers/a/scale
    headers: {Accept: 'application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1'}
  - GET: /api/v1/namespaces/${ns}/replicationcontrollers/a/scale?resourceVersion=x
  - PUT: /api/v1/namespaces/${ns}/replicationcontrollers/a/scale
    body: {metadata: {name: a, labels: {'': b}}}
    pick: [details.kind, details.causes.*.field]

- name: Deleting all jobs warns that their pods stay
  steps:
  - DELETE: /apis/batch/v1/namespaces/${ns}/jobs

- name: A namespace words its failed preconditions in its own way
  steps:
  - DELETE: /api/v1/namespaces/${ns}
    body: {preconditions: {uid: other}}
  - DELETE: /api/v1/namespaces/${ns}
    body: {preconditions: {resourceVersion: '1'}}
    pick: [reason, details]

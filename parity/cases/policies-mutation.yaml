# MutatingAdmissionPolicy. Each case waits until its policy has taken effect.

- name: An apply configuration is merged in, and then gets its defaults
  since: "1.36"
  steps:
  - POST: /apis/admissionregistration.k8s.io/v1/mutatingadmissionpolicies
    body:
      metadata: {name: "${id}"}
      spec:
        reinvocationPolicy: Never
        matchConstraints:
          namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: "${ns}"}}
          resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [pods]}]
        variables: [{name: image, expression: "'mesh:' + request.name"}]
        matchConditions: [{name: wanted, expression: "object.metadata.name != 'plain'"}]
        mutations:
        - patchType: ApplyConfiguration
          applyConfiguration:
            expression: >-
              Object{spec: Object.spec{initContainers: [Object.spec.initContainers{name: 'mesh', image: variables.image}]}}
        - patchType: ApplyConfiguration
          applyConfiguration:
            expression: >-
              Object{metadata: Object.metadata{labels: {'first': object.spec.initContainers[0].name}, ?annotations: optional.none()}}
    pick: [metadata.generation, spec]
  - &bind
    POST: &bindings /apis/admissionregistration.k8s.io/v1/mutatingadmissionpolicybindings
    body: {metadata: {name: "${id}"}, spec: {policyName: "${id}"}}
    pick: [metadata.generation, spec]
  - POST: &pods /api/v1/namespaces/${ns}/pods?dryRun=All&fieldManager=m
    body: {metadata: {name: p}, spec: &spec {containers: [{name: c, image: i}]}}
    until: {metadata.labels.first: mesh}
    within: 15
    pick: [metadata.labels, metadata.managedFields, spec.initContainers]
  - {POST: *pods, body: {metadata: {name: plain}, spec: *spec}, pick: [metadata.labels]}
  - GET: &policy /apis/admissionregistration.k8s.io/v1/mutatingadmissionpolicies/${id}
    headers: &table {Accept: "application/json;as=Table;v=v1;g=meta.k8s.io"}
    pick: &row [columnDefinitions.*.name, rows.0.cells.1, rows.0.cells.2]
  - {GET: "/apis/admissionregistration.k8s.io/v1/mutatingadmissionpolicybindings/${id}", headers: *table, pick: *row}
  - &remove {DELETE: *policy, quiet: true}

- name: A JSON patch takes parameters, and one whose test fails changes nothing
  since: "1.36"
  steps:
  - {POST: "/api/v1/namespaces/${ns}/configmaps", body: {metadata: {name: settings}, data: {team: blue}}, quiet: true}
  - POST: /apis/admissionregistration.k8s.io/v1/mutatingadmissionpolicies
    body:
      metadata: {name: "${id}"}
      spec:
        reinvocationPolicy: Never
        matchConstraints:
          namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: "${ns}"}}
          resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [configmaps]}]
        paramKind: {apiVersion: v1, kind: ConfigMap}
        mutations:
        - patchType: JSONPatch
          jsonPatch:
            expression: >-
              [JSONPatch{op: 'add', path: '/metadata/labels', value: Object.metadata.labels{}}, JSONPatch{op: 'add', path: '/metadata/labels/' + jsonpatch.escapeKey('example.com/team'), value: params.data.team}]
        - patchType: JSONPatch
          jsonPatch:
            expression: >-
              [JSONPatch{op: 'test', path: '/data/a', value: 'old'}, JSONPatch{op: 'move', from: '/data/a', path: '/data/b'}]
    quiet: true
  - POST: *bindings
    body: {metadata: {name: "${id}"}, spec: {policyName: "${id}", paramRef: {name: settings, parameterNotFoundAction: Deny}}}
    quiet: true
  - POST: &maps /api/v1/namespaces/${ns}/configmaps?dryRun=All
    body: {metadata: {name: c}, data: {a: old}}
    until: {data.b: old}
    within: 15
    pick: &changed [metadata.labels, data]
  - {POST: *maps, body: {metadata: {name: c}, data: {a: new}}, pick: *changed}
  - {POST: *maps, body: {metadata: {name: c}}}
  - {DELETE: "/api/v1/namespaces/${ns}/configmaps/settings", quiet: true}
  - {POST: *maps, body: {metadata: {name: c}, data: {a: old}}, until: {code: 403}}
  - *remove

- name: A mutation that fails denies the request, unless failures are ignored
  since: "1.36"
  steps:
  - POST: /apis/admissionregistration.k8s.io/v1/mutatingadmissionpolicies
    body:
      metadata: {name: "${id}"}
      spec:
        reinvocationPolicy: Never
        matchConstraints:
          namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: "${ns}"}}
          resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [configmaps]}]
        mutations:
        - patchType: ApplyConfiguration
          applyConfiguration:
            expression: >-
              object.metadata.name == 'missing' ? Object{data: {'a': object.data.a}} : object.metadata.name == 'unknown' ? Object{size: 1} : object.metadata.name == 'misnamed' ? Object{metadata: Object.spec{}} : object.metadata.name == 'atomic' ? Object{metadata: Object.metadata{ownerReferences: [Object.metadata.ownerReferences{uid: 'a'}]}} : Object{}
        - patchType: JSONPatch
          jsonPatch:
            expression: >-
              object.metadata.name == 'absent' ? [JSONPatch{op: 'remove', path: '/data/a'}] : object.metadata.name == 'stray' ? [JSONPatch{op: 'add', path: '/size', value: 1}] : []
    quiet: true
  - *bind
  - {POST: *maps, body: {metadata: {name: missing}}, until: {code: 403}, within: 15}
  - {POST: *maps, body: {metadata: {name: unknown}}}
  - {POST: *maps, body: {metadata: {name: misnamed}}}
  - {POST: *maps, body: {metadata: {name: atomic}}}
  - {POST: *maps, body: {metadata: {name: absent}}}
  - {POST: *maps, body: {metadata: {name: stray}}}
  - {PATCH: *policy, type: merge, body: {spec: {failurePolicy: Ignore}}, quiet: true}
  - {POST: *maps, body: {metadata: {name: missing}}, until: {code: 201}, quiet: true}
  - *remove

- name: A policy that asks for it runs again after a change
  since: "1.36"
  steps:
  - POST: /apis/admissionregistration.k8s.io/v1/mutatingadmissionpolicies
    body:
      metadata: {name: "${id}"}
      spec:
        reinvocationPolicy: IfNeeded
        matchConstraints:
          namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: "${ns}"}}
          resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [configmaps]}]
        mutations:
        - patchType: ApplyConfiguration
          applyConfiguration:
            expression: >-
              Object{data: {'count': object.data.count + 'I'}}
    quiet: true
  - *bind
  - {POST: *maps, body: {metadata: {name: c}, data: {count: ""}}, until: {data.count: II}, within: 15, pick: [data]}
  - *remove

- name: A mutating policy and its binding are validated
  since: "1.36"
  steps:
  - {POST: &policies "/apis/admissionregistration.k8s.io/v1/mutatingadmissionpolicies?dryRun=All", body: {metadata: {name: "${id}"}}, pick: &causes [details.causes]}
  - POST: *policies
    body:
      metadata: {name: "${id}"}
      spec:
        reinvocationPolicy: Often
        matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [DELETE], resources: [pods]}]}
        mutations:
        - {}
        - {patchType: Merge}
        - {patchType: JSONPatch, applyConfiguration: {expression: "Object{}"}}
        - {patchType: ApplyConfiguration, jsonPatch: {expression: "[]"}}
        - {patchType: JSONPatch, jsonPatch: {expression: " "}}
        - {patchType: JSONPatch, jsonPatch: {expression: "Object{}"}}
        - {patchType: JSONPatch, jsonPatch: {expression: "[JSONPatch{op: 1, other: 2}]"}}
        - {patchType: ApplyConfiguration, applyConfiguration: {expression: "{'a': 1}"}}
        - {patchType: ApplyConfiguration, applyConfiguration: {expression: "Other{}"}}
    pick: *causes
  - POST: /apis/admissionregistration.k8s.io/v1/mutatingadmissionpolicybindings?dryRun=All
    body: {metadata: {name: "${id}"}, spec: {paramRef: {}, matchResources: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [DELETE], resources: [pods]}]}}}
    pick: *causes

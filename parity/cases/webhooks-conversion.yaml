- name: Reads and writes go through the webhook
  steps:
  - &define
    POST: /apis/apiextensions.k8s.io/v1/customresourcedefinitions
    quiet: true
    body:
      metadata: {name: 'widgets.${id}.example.com'}
      spec:
        group: ${id}.example.com
        scope: Namespaced
        names: {kind: Widget, plural: widgets}
        conversion:
          strategy: Webhook
          webhook:
            conversionReviewVersions: [v1]
            clientConfig: {url: 'https://${webhook}/${ns}/convert', caBundle: '${ca}'}
        versions:
        - name: v1
          served: true
          storage: true
          subresources: {status: {}}
          schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {size: {type: integer}, color: {type: string}}}}}}
        - name: v2
          served: true
          storage: false
          subresources: {status: {}}
          selectableFields: [{jsonPath: .spec.count}]
          schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {count: {type: integer}, color: {type: string}, shape: {type: string, default: round}}}}}}
  - &served
    GET: /apis/${id}.example.com/v2/namespaces/${ns}/widgets
    until: {code: 200}
    quiet: true
  - POST: /apis/${id}.example.com/v1/namespaces/${ns}/widgets
    body: {apiVersion: '${id}.example.com/v1', kind: Widget, metadata: {name: a}, spec: {size: 1}}
    save: {version: metadata.resourceVersion}
  - POST: /apis/${id}.example.com/v2/namespaces/${ns}/widgets
    body: {apiVersion: '${id}.example.com/v2', kind: Widget, metadata: {name: b}, spec: {count: 2}}
  - GET: /apis/${id}.example.com/v2/namespaces/${ns}/widgets/a
  - GET: /apis/${id}.example.com/v1/namespaces/${ns}/widgets/b
  - GET: /apis/${id}.example.com/v2/namespaces/${ns}/widgets
    pick: [items.*.apiVersion, items.*.spec]
  - GET: /apis/${id}.example.com/v2/namespaces/${ns}/widgets?fieldSelector=spec.count=2
    pick: [items.*.metadata.name]
  - GET: /apis/${id}.example.com/v2/namespaces/${ns}/widgets?limit=1
    pick: [items.*.spec]
  - PATCH: /apis/${id}.example.com/v2/namespaces/${ns}/widgets/a
    body: {spec: {count: 3}}
    type: merge
  - DELETE: /apis/${id}.example.com/v2/namespaces/${ns}/widgets/a
  - WATCH: /apis/${id}.example.com/v2/namespaces/${ns}/widgets?watch=1&resourceVersion=${version}
    events: 3
    pick: ['*.type', '*.object.apiVersion', '*.object.spec']
  - WATCH: /apis/${id}.example.com/v2/namespaces/${ns}/widgets?watch=1
    events: 1
    pick: ['*.type', '*.object.spec']

- name: Owners are followed across versions
  steps:
  - *define
  - *served
  - PATCH: /apis/${id}.example.com/v1/namespaces/${ns}/widgets/a?fieldManager=old
    body: {apiVersion: '${id}.example.com/v1', kind: Widget, metadata: {name: a}, spec: {size: 1, color: red}}
    type: apply
  - PATCH: /apis/${id}.example.com/v2/namespaces/${ns}/widgets/a?fieldManager=new
    body: {apiVersion: '${id}.example.com/v2', kind: Widget, metadata: {name: a}, spec: {count: 2}}
    type: apply
  - PATCH: /apis/${id}.example.com/v2/namespaces/${ns}/widgets/a?fieldManager=new&force=true
    body: {apiVersion: '${id}.example.com/v2', kind: Widget, metadata: {name: a}, spec: {count: 2}}
    type: apply
  - PATCH: /apis/${id}.example.com/v2/namespaces/${ns}/widgets/a?fieldManager=old
    body: {apiVersion: '${id}.example.com/v2', kind: Widget, metadata: {name: a}, spec: {}}
    type: apply
  - PATCH: /apis/${id}.example.com/v1/namespaces/${ns}/widgets/a?fieldManager=new
    body: {apiVersion: '${id}.example.com/v1', kind: Widget, metadata: {name: a}, spec: {color: blue}}
    type: apply

- name: A conversion is checked
  steps:
  - *define
  - *served
  - {PUT: '/webhook/${ns}/convert', body: {converted: {metadata: {labels: {a: b}, finalizers: [example.com/a]}, spec: {unknown: 1}}}, quiet: true}
  - &try
    POST: /apis/${id}.example.com/v2/namespaces/${ns}/widgets?dryRun=All
    body: {apiVersion: '${id}.example.com/v2', kind: Widget, metadata: {name: t}, spec: {count: 1}}
  - {PUT: '/webhook/${ns}/convert', body: {code: 500, raw: broken}, quiet: true}
  - *try
  - {PUT: '/webhook/${ns}/convert', body: {response: {result: {status: Failure, message: cannot}}}, quiet: true}
  - *try
  - {PUT: '/webhook/${ns}/convert', body: {response: {result: {status: Failure}}}, quiet: true}
  - *try
  - {PUT: '/webhook/${ns}/convert', body: {response: {uid: other}}, quiet: true}
  - *try
  - {PUT: '/webhook/${ns}/convert', body: {review: {response: null}}, quiet: true}
  - *try
  - {PUT: '/webhook/${ns}/convert', body: {response: {convertedObjects: []}}, quiet: true}
  - *try
  - {PUT: '/webhook/${ns}/convert', body: {converted: {apiVersion: other/v1}}, quiet: true}
  - *try
  - {PUT: '/webhook/${ns}/convert', body: {converted: {kind: Other}}, quiet: true}
  - *try
  - {PUT: '/webhook/${ns}/convert', body: {converted: {metadata: {name: other}}}, quiet: true}
  - *try
  - {PUT: '/webhook/${ns}/convert', body: {converted: {metadata: {labels: {a: no good}}}}, quiet: true}
  - *try
  - {PUT: '/webhook/${ns}/convert', body: {converted: {metadata: {annotations: {a: 1}}}}, quiet: true}
  - *try

- name: An admission webhook for one version sees writes to another
  steps:
  - *define
  - *served
  - POST: /apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations
    quiet: true
    body:
      metadata: {name: '${id}'}
      webhooks:
      - &hook
        name: ready.example.com
        clientConfig: {url: 'https://${closed}', caBundle: '${ca}'}
        rules: [{operations: [CREATE], apiGroups: [''], apiVersions: [v1], resources: [secrets]}]
        namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: '${ns}'}}
        sideEffects: None
        admissionReviewVersions: [v1]
      - <<: *hook
        name: a.example.com
        clientConfig: {url: 'https://${webhook}//${ns}/a', caBundle: '${ca}'}
        rules: [{operations: ['*'], apiGroups: ['${id}.example.com'], apiVersions: [v1], resources: [widgets]}]
  - &in-force
    POST: /api/v1/namespaces/${ns}/secrets?dryRun=All
    body: {metadata: {name: a}}
    until: {code: 500}
  - {PUT: '/webhook/${ns}/a', body: {patch: [{op: replace, path: /spec/size, value: 9}, {op: add, path: /spec/unknown, value: 1}]}, quiet: true}
  - POST: /apis/${id}.example.com/v2/namespaces/${ns}/widgets
    body: {apiVersion: '${id}.example.com/v2', kind: Widget, metadata: {name: a}, spec: {count: 1}}
  - {GET: '/webhook/${ns}/a', pick: ['*.request.kind', '*.request.requestKind', '*.request.object.spec']}
  - POST: /apis/${id}.example.com/v1/namespaces/${ns}/widgets
    body: {apiVersion: '${id}.example.com/v1', kind: Scale, metadata: {name: b}, spec: {size: 1}}
    quiet: true
  - {PUT: '/webhook/${ns}/a', body: {response: {allowed: false}}, quiet: true}
  - DELETE: /apis/${id}.example.com/v2/namespaces/${ns}/widgets/a
  - DELETE: /apis/apiextensions.k8s.io/v1/customresourcedefinitions/widgets.${id}.example.com
    quiet: true
  - GET: /apis/apiextensions.k8s.io/v1/customresourcedefinitions/widgets.${id}.example.com
    until: {code: 404}
    within: 15
    quiet: true

- name: Objects stay readable and can be deleted after the storage version has moved
  steps:
  - *define
  - *served
  - POST: /apis/${id}.example.com/v1/namespaces/${ns}/widgets
    body: {apiVersion: '${id}.example.com/v1', kind: Widget, metadata: {name: a, finalizers: [example.com/a]}, spec: {size: 1}}
    quiet: true
  - PATCH: /apis/apiextensions.k8s.io/v1/customresourcedefinitions/widgets.${id}.example.com
    type: json
    body: [{op: add, path: /spec/versions/0/storage, value: false}, {op: add, path: /spec/versions/1/storage, value: true}]
    pick: [status.storedVersions]
  - {GET: '/apis/${id}.example.com/v1/namespaces/${ns}/widgets/a', pick: [spec]}
  - {GET: '/apis/${id}.example.com/v2/namespaces/${ns}/widgets/a', pick: [spec]}
  - {DELETE: '/apis/${id}.example.com/v1/namespaces/${ns}/widgets/a', pick: [apiVersion, spec]}
  - {PATCH: '/apis/${id}.example.com/v1/namespaces/${ns}/widgets/a', type: merge, body: {metadata: {finalizers: null}}, pick: [apiVersion, spec]}
  - {GET: '/apis/${id}.example.com/v2/namespaces/${ns}/widgets/a', quiet: true}

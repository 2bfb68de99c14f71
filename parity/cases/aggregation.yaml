# An APIService whose server is the cases' webhook, behind a Service that names localhost.

- name: An aggregated server is checked, discovered and called
  steps:
  - PUT: /webhook/apis/${id}.example.com/v1
    body:
      raw: >-
        {"kind": "APIResourceList", "apiVersion": "v1", "groupVersion": "${id}.example.com/v1", "resources": [
        {"name": "notes", "singularName": "note", "namespaced": true, "kind": "Note", "verbs": ["get", "create"]},
        {"name": "notes/status", "singularName": "", "namespaced": true, "kind": "Note", "verbs": ["get"]}]}
  - {PUT: /webhook/apis, body: {code: 404, raw: ""}}
  - {PUT: "/webhook/apis/${id}.example.com/v1/namespaces/${ns}/notes", body: {raw: '{"kind": "Note"}'}}
  - POST: /apis/apiregistration.k8s.io/v1/apiservices
    body:
      metadata: {name: "v1.${id}.example.com"}
      spec:
        group: ${id}.example.com
        version: v1
        groupPriorityMinimum: 100
        versionPriority: 100
        insecureSkipTLSVerify: true
        service: {namespace: "${ns}", name: notes, port: "${webhookPort}"}
    quiet: true
  - GET: &registration /apis/apiregistration.k8s.io/v1/apiservices/v1.${id}.example.com
    until: {status.conditions.0.reason: ServiceNotFound}
    pick: [status]
  - {GET: &version "/apis/${id}.example.com/v1", until: {code: 503}}
  - {POST: &services "/api/v1/namespaces/${ns}/services", body: {metadata: {name: notes}, spec: {ports: [{port: "${webhookPort}"}]}}, quiet: true}
  - {GET: *registration, until: {status.conditions.0.reason: EndpointsNotFound}, pick: [status]}
  - PATCH: &service /api/v1/namespaces/${ns}/services/notes
    type: merge
    body: {spec: {type: ExternalName, externalName: localhost}}
    quiet: true
  - {GET: *registration, until: {status.conditions.0.status: "True"}, within: 15, pick: [status]}
  - {GET: *version, until: {code: 200}}
  - {GET: "/apis/${id}.example.com"}
  - {POST: "/apis/${id}.example.com/v1/namespaces/${ns}/notes?dryRun=All", body: {text: hello}}
  - {GET: "/webhook/apis/${id}.example.com/v1/namespaces/${ns}/notes"}
  - {DELETE: *registration, quiet: true}
  - {GET: *version, until: {code: 404}}

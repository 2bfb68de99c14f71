- name: Roles and bindings are validated
  steps:
  - {POST: &roles "/apis/rbac.authorization.k8s.io/v1/namespaces/${ns}/roles", body: {metadata: {name: a%}, rules: [{}, {verbs: [get], nonResourceURLs: [/a], resources: [a]}]}, pick: &message [message]}
  - {POST: /apis/rbac.authorization.k8s.io/v1/clusterroles, body: {metadata: {name: a}, aggregationRule: {clusterRoleSelectors: [{matchExpressions: [{key: a, operator: X}]}]}}, pick: *message}
  - POST: /apis/rbac.authorization.k8s.io/v1/clusterrolebindings
    body: {metadata: {name: a}, roleRef: {apiGroup: x, kind: Role}, subjects: [{kind: X}, {kind: ServiceAccount, name: a, apiGroup: x}, {kind: User, name: a, apiGroup: x}]}
    pick: *message

- name: A refusal names the user, the verb and the place
  steps:
  - {GET: /api/v1/nodes, headers: &ada {Impersonate-User: ada}}
  - {GET: "/api/v1/namespaces/${ns}", headers: *ada}
  - {GET: "/apis/apps/v1/namespaces/${ns}/deployments/a/scale", headers: *ada}
  - {GET: "/apis/none.io/v1/things?fieldSelector=metadata.name=a", headers: *ada}
  - {GET: /metrics, headers: *ada}
  - {GET: /apis/apps, headers: *ada, quiet: true}
  - {GET: /api, headers: &anonymous {Authorization: ""}}
  - {GET: /version, headers: *anonymous, quiet: true}
  - {GET: /readyz, headers: *anonymous}
  - {POST: &bindings "/apis/rbac.authorization.k8s.io/v1/namespaces/${ns}/rolebindings", body: {metadata: {name: a}, roleRef: {kind: Role, name: gone}, subjects: &subjects [{kind: User, name: ada}]}, quiet: true}
  - {POST: /apis/authorization.k8s.io/v1/selfsubjectrulesreviews, headers: *ada, body: {spec: {namespace: "${ns}"}}, until: {status.evaluationError: 'role.rbac.authorization.k8s.io "gone" not found'}, quiet: true}
  - {GET: "/api/v1/namespaces/${ns}/pods", headers: *ada}

- name: A right to one name covers a list of it, and creating by update takes the right to create
  steps:
  - {POST: *roles, body: {metadata: {name: a}, rules: [{verbs: [list, update, patch], apiGroups: [""], resources: [configmaps, limitranges, "*/status"], resourceNames: [a]}]}, quiet: true}
  - {POST: *bindings, body: &bound {metadata: {name: a}, roleRef: {kind: Role, name: a}, subjects: *subjects}, quiet: true}
  - {GET: "/api/v1/namespaces/${ns}/configmaps?fieldSelector=metadata.name=a", headers: *ada, until: {code: 200}, quiet: true}
  - {GET: "/api/v1/namespaces/${ns}/configmaps", headers: *ada, quiet: true}
  - {PUT: "/api/v1/namespaces/${ns}/pods/a/status", headers: *ada, body: {metadata: {name: a}}, quiet: true}
  - {PUT: "/api/v1/namespaces/${ns}/limitranges/a", headers: *ada, body: {metadata: {name: a}}}
  - {PATCH: "/api/v1/namespaces/${ns}/configmaps/a?fieldManager=m", headers: *ada, type: apply, body: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}}}

- name: Nobody grants what they do not hold unless they may bind or escalate
  steps:
  - POST: *roles
    body:
      metadata: {name: a}
      rules:
      - {verbs: [create, patch], apiGroups: [rbac.authorization.k8s.io], resources: [roles, rolebindings]}
      - {verbs: [get], apiGroups: [""], resources: [pods], resourceNames: [a]}
      - {verbs: [bind], apiGroups: [rbac.authorization.k8s.io], resources: [clusterroles], resourceNames: ["system:node"]}
      - {verbs: [escalate], apiGroups: [rbac.authorization.k8s.io], resources: [roles], resourceNames: [b]}
    quiet: true
  - {POST: *bindings, body: *bound, quiet: true}
  - {POST: *roles, headers: *ada, body: {metadata: {name: b}, rules: [{verbs: [get], apiGroups: [""], resources: [pods], resourceNames: [a]}]}, until: {code: 201}, quiet: true}
  - {POST: *roles, headers: *ada, body: {metadata: {name: c}, rules: &more [{verbs: [list, get], apiGroups: [""], resources: [pods, pods/log]}, {verbs: [get], apiGroups: [""], resources: [pods], resourceNames: [a, b]}]}}
  - {PATCH: "/apis/rbac.authorization.k8s.io/v1/namespaces/${ns}/roles/b", headers: *ada, type: merge, body: {rules: *more}, quiet: true}
  - {POST: *bindings, headers: *ada, body: {metadata: {name: b}, roleRef: {kind: ClusterRole, name: cluster-admin}}, pick: *message}
  - {POST: *bindings, headers: *ada, body: {metadata: {name: b}, roleRef: {kind: Role, name: gone}}}
  - {POST: *bindings, headers: *ada, body: {metadata: {name: b}, roleRef: {kind: ClusterRole, name: "system:node"}}, quiet: true}

- name: Impersonation gives the groups that go with the user
  steps:
  - {POST: &whoami /apis/authentication.k8s.io/v1/selfsubjectreviews, headers: {Impersonate-User: "system:serviceaccount:a:b"}, body: {}}
  - {POST: *whoami, headers: {Impersonate-User: ada, Impersonate-Group: g, Impersonate-Uid: u, Impersonate-Extra-A.io%2Fb: c}, body: {}, pick: [status]}
  - {GET: /api, headers: {Impersonate-Group: g}, quiet: true}

- name: Reviews tell what a user may do and why
  steps:
  - {POST: *roles, body: {metadata: {name: a}, rules: [{verbs: [get], apiGroups: [""], resources: [pods]}]}, quiet: true}
  - {POST: *bindings, body: {metadata: {name: a}, roleRef: {kind: Role, name: a}, subjects: [{kind: ServiceAccount, name: b}]}, quiet: true}
  - POST: &local /apis/authorization.k8s.io/v1/namespaces/${ns}/localsubjectaccessreviews
    body: {spec: {user: "system:serviceaccount:${ns}:b", resourceAttributes: {namespace: "${ns}", verb: get, resource: pods}}}
    until: {status.allowed: true}
  - {POST: *local, body: {spec: {resourceAttributes: {}, nonResourceAttributes: {path: /a}}}}
  - {POST: &reviews /apis/authorization.k8s.io/v1/subjectaccessreviews, body: {metadata: {name: a}, spec: {user: a}}, pick: [details.causes.*.field]}
  - {POST: *reviews, body: {spec: {groups: ["system:masters"], nonResourceAttributes: {path: /a, verb: get}}}, pick: [status]}
  - {POST: /apis/authorization.k8s.io/v1/selfsubjectaccessreviews, headers: *ada, body: {spec: {nonResourceAttributes: {path: /apis/a, verb: get}}}}
  - {POST: &rules /apis/authorization.k8s.io/v1/selfsubjectrulesreviews, body: {}, pick: *message}
  - {POST: *rules, headers: *ada, body: {spec: {namespace: "${ns}"}}, pick: [metadata, spec, status.resourceRules, status.incomplete, "status.nonResourceRules.#"]}

- name: A token is good for its audiences and while its object lasts
  steps:
  - {POST: "/api/v1/namespaces/${ns}/serviceaccounts", body: {metadata: {name: a}}, quiet: true}
  - {POST: "/api/v1/namespaces/${ns}/secrets", body: {metadata: {name: s}}, quiet: true}
  - {POST: &token "/api/v1/namespaces/${ns}/serviceaccounts/a/token", body: {metadata: {name: b}}, pick: *message}
  - {POST: *token, body: {spec: {boundObjectRef: {apiVersion: apps/v1, kind: Deployment, name: s}}}, pick: *message}
  - {POST: *token, body: {spec: {boundObjectRef: {apiVersion: v1, kind: Pod, name: s}}}, pick: *message}
  - {POST: *token, body: {spec: {boundObjectRef: {apiVersion: v1, kind: Secret, name: s, uid: x}}}}
  - {POST: *token, body: {spec: {audiences: [x]}}, save: {foreign: status.token}, pick: [metadata, spec]}
  - {POST: &review /apis/authentication.k8s.io/v1/tokenreviews, body: {spec: {token: "${foreign}"}}, pick: [status]}
  - {POST: *review, body: {spec: {token: "${foreign}", audiences: [w, x]}}, pick: [status.audiences, status.user.groups, status.user.uid]}
  - {POST: *review, body: {spec: {token: x}}}
  - {POST: *token, body: {spec: {boundObjectRef: {apiVersion: v1, kind: Secret, name: s}}}, save: {bound: status.token}, pick: [spec]}
  - {GET: /api, headers: {Authorization: "Bearer ${bound}", Impersonate-User: ada}}
  - {GET: /.well-known/openid-configuration, headers: {Authorization: "Bearer ${bound}"}, pick: [issuer]}
  - {DELETE: "/api/v1/namespaces/${ns}/secrets/s", quiet: true}
  - {POST: *review, body: {spec: {token: "${bound}"}}, until: {status.authenticated: null}, within: 15, pick: [status]}

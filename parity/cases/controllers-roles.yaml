# Aggregated ClusterRoles.

- name: An aggregated role has each rule of its members once, in the order of their names
  steps:
  - POST: /apis/rbac.authorization.k8s.io/v1/clusterroles
    body:
      metadata: {name: "${id}"}
      aggregationRule: {clusterRoleSelectors: [{matchLabels: {part-of: "${id}"}}]}
      rules: [{apiGroups: [""], resources: [nodes], verbs: [get]}]
    quiet: true
  - POST: /apis/rbac.authorization.k8s.io/v1/clusterroles
    body:
      metadata: {name: "${id}-b", labels: {part-of: "${id}"}}
      rules: [{apiGroups: [""], resources: [secrets], verbs: [get]}, {apiGroups: [""], resources: [pods], verbs: [get]}]
    quiet: true
  - POST: /apis/rbac.authorization.k8s.io/v1/clusterroles
    body: {metadata: {name: "${id}-a", labels: {part-of: "${id}"}}, rules: [{apiGroups: [""], resources: [pods], verbs: [get]}]}
    quiet: true
  - GET: /apis/rbac.authorization.k8s.io/v1/clusterroles/${id}
    until: {rules.*.resources.0: [pods, secrets]}
    pick: [rules, metadata.managedFields.0.manager, metadata.managedFields.0.operation, metadata.managedFields.0.fieldsV1]
  - {DELETE: "/apis/rbac.authorization.k8s.io/v1/clusterroles?labelSelector=part-of%3D${id}", quiet: true}
  - {GET: "/apis/rbac.authorization.k8s.io/v1/clusterroles/${id}", until: {"rules.#": 0}, pick: [rules]}

- name: The roles for users are aggregated from the start
  steps:
  - {GET: /apis/rbac.authorization.k8s.io/v1/clusterroles/admin, until: {rules.0.resources.0: pods/attach}, pick: ["rules.#", rules.*.resources.0]}

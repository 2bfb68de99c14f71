apiVersion: v1
kind: Namespace
metadata: {name: hosted-system}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: hosted, namespace: hosted-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: hosted}
rules:
  - {apiGroups: [hosted.example.com], resources: [hostedclusters], verbs: [get, list, watch, update]}
  - {apiGroups: [hosted.example.com], resources: [hostedcontrolplanes], verbs: [get, list, watch, create, update]}
  - {apiGroups: [hosted.example.com], resources: [hostedcontrolplanes/status], verbs: [patch]}
  - {apiGroups: [apps], resources: [deployments, statefulsets], verbs: [get, list, watch, create, patch]}
  - {apiGroups: [""], resources: [namespaces], verbs: [get, list, watch, create, delete]}
  - {apiGroups: [""], resources: [nodes], verbs: [list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: hosted}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: hosted}
subjects:
  - {kind: ServiceAccount, name: hosted, namespace: hosted-system}

apiVersion: v1
kind: List
items:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: ending, finalizers: [example.com/cleanup]}}
  - {apiVersion: v1, kind: Endpoints, metadata: {name: manual}}
  - {apiVersion: v1, kind: Pod, metadata: {name: unowned, labels: {app: web, pod-template-hash: a}}, spec: {containers: [{name: a, image: a}]}}

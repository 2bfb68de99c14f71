version: 1
name: a cache fails over
build: [cargo, build, --quiet, --release, --package, caches, --target-dir, ../../target]
network: private
setup: [crd.yaml]
controllers:
  - name: caches
    command: [../../target/release/caches]
pods:
  - match: {app: cache}
    command: [redis-server]
    containerArgs: true
steps:
  - apply: {apiVersion: example.com/v1, kind: Cache, metadata: {name: shop}, spec: {replicas: 3}}
  - wait: get('Cache', 'shop').status.replicasInSync == 2
  - delete: Pod/shop-0
  - wait: get('Cache', 'shop').status.replicasInSync == 2
  - run: [redis-cli, -e, -h, shop-primary, set, greeting, hello]

version: 1
name: a snapshot is taken and annotated
build: [mvn, --quiet, --batch-mode, compile]
timeout: 1m   # a JVM takes seconds to start
setup:
  - crd.yaml
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {colour: red}}
controllers:
  - name: snapshots
    command: [java, -XX:TieredStopAtLevel=1, -XX:+UseSerialGC, -cp, "target/classes:target/dependency/*", snapshots.Main]
steps:
  - apply: {apiVersion: snapshots.example.com/v1, kind: Snapshot, metadata: {name: friday}, spec: {source: settings}}
  - wait: has(get('Snapshot', 'friday').status.copy)
  - patch: Snapshot/friday
    merge: {spec: {note: before the upgrade}}
always:
  - name: a snapshot is taken once
    rule: size(objects('ConfigMap').filter(map, has(map.metadata.ownerReferences))) <= 1
eventually:
  - name: the snapshot names its copy
    rule: get('ConfigMap', get('Snapshot', 'friday').status.copy).data.colour == 'red'

version: 1
name: five controllers share one status
build: [cargo, build, --quiet, --release, --package, hosted, --target-dir, ../../../target]
setup:
  - ../crds/
  - ../rbac.yaml
controllers:
  - name: hosted
    command: [../../../target/release/hosted]
    serviceAccount: hosted-system/hosted
steps:
  - apply:
      apiVersion: hosted.example.com/v1beta1
      kind: HostedCluster
      metadata: {name: shop}
      spec: {releaseImage: "example.com/release:1", autoNode: {provisioner: Karpenter}}
  - wait: condition(get('HostedControlPlane', 'default-shop/shop'), 'Degraded') == 'False'
  - apply:
      apiVersion: v1
      kind: Node
      metadata: {name: guest, labels: {hosted.example.com/cluster: default-shop}}
      spec: {unschedulable: true}
  - patch: HostedCluster/shop
    merge: {spec: {autoNode: null}}
always:
  - name: no condition is removed or rolled back
    each: HostedControlPlane
    rule: >-
      oldSelf.?status.?conditions.orValue([]).all(old, self.?status.?conditions.orValue([]).exists(new,
        new.type == old.type && new.observedGeneration >= old.observedGeneration))
  - name: a write changes the conditions of one controller only
    each: HostedControlPlane
    rule: >-
      [['ValidHostedControlPlaneConfiguration'], ['EtcdAvailable'], ['KubeAPIServerAvailable', 'Degraded', 'Available']]
      .filter(owned, owned.exists(name, condition(self, name) != condition(oldSelf, name))).size() <= 1
  - name: autoNode is filled only while enabled and cleared only while disabled
    each: HostedControlPlane
    rule: >-
      self.?status.?autoNode.?nodeCount.orValue(-1) == oldSelf.?status.?autoNode.?nodeCount.orValue(-1) ||
      self.?status.?autoNode.hasValue() == (self.spec.?autoNode.?provisioner.orValue('') == 'Karpenter')
eventually:
  - name: disabled means empty
    each: HostedControlPlane
    rule: "!has(self.spec.autoNode) && !has(self.status.autoNode)"
  - name: the control plane is available
    rule: condition(get('HostedControlPlane', 'default-shop/shop'), 'Available') == 'True'
